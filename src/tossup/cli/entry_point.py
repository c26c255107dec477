"""The `tossup` program: run one command, print its notes or its error, and set the exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from tossup.cli.app import app
from tossup.cli.commands import register_commands
from tossup.cli.flags import get_flag_names, replace_parameter_names
from tossup.cli.process import configure_process, defer_numpy_subpackages
from tossup.cli.terminal import print_note
from tossup.errors import TossupError
from tossup.formatting import BACKTICKED_TEXT

EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as shells report it
OUT_OF_MEMORY_MESSAGE = (
    "Out of memory, so the command did not finish. Use fewer draws or a smaller input, or close "
    "other programs."
)


def run_program() -> None:
    """Run `main` as the whole process, with settings that shorten its start and exit."""
    configure_process()
    if sys.argv[1:] and not {*app.help_flags, *app.version_flags}.intersection(sys.argv):
        defer_numpy_subpackages()
    try:
        main()
    finally:
        gc.freeze()  # The interpreter would otherwise scan every object again as it exits.


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command.

    Args:
        arguments: The command and its arguments. By default `sys.argv[1:]`.

    Raises:
        SystemExit: With status 2 if the input is invalid or too large, or 130 on an interrupt.
    """
    if arguments is None:
        arguments = sys.argv[1:]
    register_commands(arguments[0] if arguments else None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe's code page may lack a name's letters.
    try:
        notes = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        if notes:
            _print_messages(notes, arguments)
    except CycloptsError as error:
        print_note(f"tossup: {error}")
        sys.exit(EXIT_INVALID_INPUT)
    except TossupError as error:
        _print_messages([f"tossup: {error}"], arguments)
        sys.exit(EXIT_INVALID_INPUT)
    except MemoryError:
        _print_messages([f"tossup: {OUT_OF_MEMORY_MESSAGE}"], arguments)
        sys.exit(EXIT_INVALID_INPUT)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_messages(messages: Sequence[str], arguments: Sequence[str]) -> None:
    """Print library messages, with the invoked command's flags in place of its parameters."""
    has_parameters = any(map(BACKTICKED_TEXT.search, messages))
    flag_names = get_flag_names(app, arguments) if has_parameters else {}
    for message in messages:
        print_note(replace_parameter_names(message, flag_names))
