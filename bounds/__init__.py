"""Sympy formulas for the papers' bounds, turned into certified numbers.

The names in `__init__.pyi` load on first use, so that a run with its own m never imports sympy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
