"""What is claimed: formulas, domains, settings, claims and the catalogue."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, since they need SymPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
