"""Everything that a graph can be read from."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.addresses import DatabaseUrl, located
from hornbeam.io.files import check_input, ending_of, is_sqlite
from hornbeam.io.mappings import MAPPING_ENDINGS, TableMapping
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.formats import open_grid
from hornbeam.io.tables.frames import frame_grid, pandas_grid, triples_grid
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import HornbeamError, require


def is_path(source: object) -> bool:
    """A database's URL is none, so that no message names it as it would a file."""
    is_url = isinstance(source, str) and isinstance(located(source), DatabaseUrl)
    return isinstance(source, str | os.PathLike) and not is_url


def is_folder(source: Any) -> bool:
    return is_path(source) and Path(source).expanduser().is_dir()


def is_relational(source: Any) -> bool:
    """Whether it is a database or a mapping. Their readers are imported only then."""
    if is_path(source):
        return ending_of(source) in MAPPING_ENDINGS or is_sqlite(Path(source).expanduser())
    return isinstance(source, DatabaseUrl | TableMapping)


def is_network(source: object) -> bool:
    return _is_instance(source, "networkx", "Graph")


def _is_instance(source: object, module: str, name: str) -> bool:
    """`isinstance` without an import: if the user has such an object, its module is loaded."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def is_frame(source: object) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or _is_instance(source, "pandas", "DataFrame")


def _is_whole(source: object) -> bool:
    is_graph = isinstance(source, str | Graph | DatabaseUrl | TableMapping) or is_network(source)
    return is_graph or is_path(source) or is_frame(source)


def flatten(sources: Iterable[Any]) -> Iterator[Any]:
    """Flatten lists of sources. Any other iterable is one source, of triples."""
    for source in sources:
        if _is_whole(source):
            yield located(source) if isinstance(source, str) and "://" in source else source
            continue
        if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or hasattr(source, "read"):
            raise HornbeamError(
                f"A graph cannot be read from a {type(source).__name__}. Pass a path, a Polars or "
                "pandas frame, a NetworkX graph, or an iterable of triples."
            )
        items = iter(source)
        for first in items:
            whole = chain([first], items)
            yield from flatten(whole) if _is_whole(first) else [whole]
            break


def node_tables(nodes: Any) -> list[Any]:
    return [] if nodes is None else list(flatten([nodes]))


def grid_of(source: Any, encoding: str, triples: bool = False, separator: str | None = None) -> Grid:
    require(
        is_path(source) or not isinstance(source, str | DatabaseUrl | TableMapping),
        "A database or a mapping is a graph, and no table.",
    )
    if is_path(source):
        return open_grid(check_input(source), encoding, triples, separator)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = source.collect() if isinstance(source, pl.LazyFrame) else source
        return frame_grid(frame.get_columns(), frame.columns, BadRows("the Polars frame", "row"))
    return pandas_grid(source) if _is_instance(source, "pandas", "DataFrame") else triples_grid(source)
