"""Find what is missing from a knowledge graph, and what is wrong in it, with readable rules."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hornbeam.graph import Graph as Graph
    from hornbeam.rules.syntax import Rule as Rule
    from hornbeam.runtime.errors import HornbeamError as HornbeamError

__version__ = "0.1.0"

# Names load on first use, so that `hornbeam --help` imports neither Polars nor Numba.
_HOMES = {
    "Graph": "graph",
    "HornbeamError": "runtime.errors",
    "Rule": "rules.syntax",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    return getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
