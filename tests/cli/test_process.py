import subprocess
import sys

DEFERRED_IMPORT_SCRIPT = """
import sys
from tossup.cli.process import defer_numpy_subpackages
defer_numpy_subpackages()
import numpy, scipy.special
assert "numpy.f2py.crackfortran" not in sys.modules
numpy.testing.assert_equal(numpy.polynomial.Polynomial([1, 2])(3), 7)
"""


def test_deferred_numpy_subpackages_load_on_first_use():
    subprocess.run([sys.executable, "-c", DEFERRED_IMPORT_SCRIPT], check=True)
