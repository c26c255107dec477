"""Forecast US elections from polls, as one joint distribution, and score anyone's forecast.

>>> import tossup
>>> forecast = tossup.forecast("president-2016", as_of="2016-10-01")
>>> forecast.races.height
56
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, so that `import tossup`
# and `tossup --help` load no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
