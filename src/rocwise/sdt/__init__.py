"""Signal detection theory: an observer's sensitivity and bias, from counts or from trials."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
