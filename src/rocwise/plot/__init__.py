"""One function per figure. Each draws stored numbers, returns its Axes and never shows."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
