"""Everything that a graph can be read from, gathered into one facts table."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import polars as pl

from hornbeam.formats.bad_rows import BadRows
from hornbeam.formats.cleaning import FACTS_SCHEMA
from hornbeam.formats.files import RDF_FORMATS, check_input, ending_of
from hornbeam.formats.frames import frame_grid, pandas_grid, triples_grid
from hornbeam.formats.grid import Grid
from hornbeam.formats.headers import Columns
from hornbeam.formats.networks import network_facts
from hornbeam.formats.nodes import node_facts
from hornbeam.formats.tables import open_grid
from hornbeam.formats.triples import table_facts
from hornbeam.graph import NODE, Graph, fact_rows
from hornbeam.runtime.errors import HornbeamError
from hornbeam.values import UNKNOWN


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_instance(source: object, module: str, name: str) -> bool:
    """Without importing the module: if the user has such an object, it is loaded already."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def is_frame(source: object) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or _is_instance(source, "pandas", "DataFrame")


def _is_whole(source: object) -> bool:
    is_graph = isinstance(source, Graph) or _is_instance(source, "networkx", "Graph")
    return is_graph or is_path(source) or is_frame(source)


def flatten(sources: Iterable[Any]) -> Iterator[Any]:
    """Open up lists of sources. Any other iterable is one source, of triples."""
    for source in sources:
        if _is_whole(source):
            yield source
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


def grid_of(source: Any, encoding: str, triples: bool = False) -> Grid:
    if is_path(source):
        return open_grid(check_input(source), encoding, triples)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = source.collect() if isinstance(source, pl.LazyFrame) else source
        return frame_grid(frame.get_columns(), frame.columns, BadRows("the Polars frame", "row"))
    return pandas_grid(source) if _is_instance(source, "pandas", "DataFrame") else triples_grid(source)


@dataclass
class Reader:
    """Reads the sources of one graph, and keeps their blank nodes and unknown values apart."""

    columns: Columns | None
    header: bool | None
    encoding: str
    skip_bad_rows: bool
    _rdf_files: Iterator[int] = field(default_factory=count, init=False)
    _last_unknown: int = field(default=0, init=False)

    def read(self, sources: Iterable[Any], node_tables: Iterable[Any]) -> pl.DataFrame:
        """The clean facts, in the order of the sources and their rows, in categorical columns."""
        parts = [self._number_unknowns(self._facts(source)) for source in sources]
        for table in node_tables:
            grid = grid_of(table, self.encoding)
            parts.append(node_facts(grid))
            grid.bad.settle(self.skip_bad_rows)
        return pl.concat(parts) if parts else pl.DataFrame(schema=FACTS_SCHEMA)

    def _facts(self, source: Any) -> pl.DataFrame:
        if isinstance(source, Graph):
            listed = fact_rows(source.nodes.decode(source.listed_nodes), "", "", NODE)
            return pl.concat([source.to_frame(), listed]).unique(maintain_order=True).cast(pl.Categorical)
        if _is_instance(source, "networkx", "Graph"):
            bad = BadRows("the NetworkX graph", "fact")
            facts = network_facts(source, bad)
        elif is_path(source) and ending_of(source) in RDF_FORMATS:
            from hornbeam.formats.rdf import rdf_facts

            bad = BadRows(str(source))
            facts = rdf_facts(check_input(source), self.encoding, bad, next(self._rdf_files))
        else:
            grid = grid_of(source, self.encoding, triples=True)
            facts, bad = table_facts(grid, self.columns, self.header), grid.bad
        bad.settle(self.skip_bad_rows)
        return facts

    def _number_unknowns(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Shift `#n` past the numbers of earlier sources, and give each bare `#` a number of its own."""
        unknown = facts["kind"] == UNKNOWN
        if not unknown.any():
            return facts
        digits = facts["object"].filter(unknown).cast(pl.String).str.slice(1)
        numbers = digits.cast(pl.Int64, strict=False) + self._last_unknown
        highest = max(numbers.drop_nulls().to_list(), default=self._last_unknown - 1)
        numbers = numbers.fill_null(
            numbers.is_null().cum_sum().cast(pl.Int64) + max(highest, self._last_unknown)
        )
        self._last_unknown = int(numbers.to_numpy().max()) + 1
        objects = facts["object"].cast(pl.String).scatter(unknown.arg_true(), "#" + numbers.cast(pl.String))
        return facts.with_columns(objects.cast(pl.Categorical))
