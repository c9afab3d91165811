"""Signals and what is done to them: reading, preprocessing, selection and dot patterns."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so importing costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
