"""A real-time auditory filterbank whose filters widen as sound gets louder.

What is computed is in `model`, and the signal processing in `kernels`. The public names are listed in `__init__.pyi`.
"""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that importing the package costs neither numpy nor numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
