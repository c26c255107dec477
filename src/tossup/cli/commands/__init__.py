"""The commands, one to a module. A signature and docstring are the arguments and help text.

A command prints its result to standard output, and returns the notes for standard error. Its
parameters have the same names as in the Python function that it calls, so that a parameter named
in a message can be replaced by its flag. Imports are local, so that `tossup --help` loads no
numerical library.
"""

import importlib
import pkgutil


def register_commands(invoked_name: str | None = None) -> None:
    """Import the modules of this package, each of which registers its command.

    Args:
        invoked_name: The first argument of the command line. If it is a command, no other is
            registered.
    """
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in [invoked_name] if invoked_name in names else names:
        importlib.import_module(f"{__name__}.{name}")
