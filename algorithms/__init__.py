"""Learners, losses and projections: the papers' equations, knowing nothing of claims."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, since most of them need JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide the domains that have the same names.
__all__ = [name for name in __all__ if name not in ("Ball", "Box", "Simplex")]
