"""GAN components for writing systems. Names load on first use, so importing this needs no torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
