"""Splits, the DenseNet, recipes, comparisons, model files, reports and the command line."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so importing costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
