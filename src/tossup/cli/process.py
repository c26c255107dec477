"""Process-wide settings that shorten the start of the `tossup` program."""

import gc
import importlib.util
import os
import sys

# Allocations between collections. Imports create many objects and almost no garbage.
_GC_THRESHOLD = 200_000
# Importing any part of SciPy reads every attribute of NumPy, which imports these subpackages.
_UNUSED_NUMPY_SUBPACKAGES = ("ctypeslib", "f2py", "polynomial", "testing")


def configure_process() -> None:
    """Make garbage collection rare, and start no BLAS threads. Call it before importing NumPy."""
    gc.set_threshold(_GC_THRESHOLD)
    # NumPy and SciPy each start a pool whose idle threads spin. The commands use one thread.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def defer_numpy_subpackages() -> None:
    """Import NumPy, and make each of `_UNUSED_NUMPY_SUBPACKAGES` load on its first use."""
    import numpy

    for name in _UNUSED_NUMPY_SUBPACKAGES:
        if name in vars(numpy) or not (spec := importlib.util.find_spec(f"numpy.{name}")):
            continue
        assert spec.loader is not None
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(numpy, name, module)
