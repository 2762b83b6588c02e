"""Find what is missing from a knowledge graph, and what is wrong in it, with readable rules."""

import lazy_loader

__version__ = "0.1.0"
# The names in `__init__.pyi` load on first use, so that `hornbeam --help` imports neither Polars nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
