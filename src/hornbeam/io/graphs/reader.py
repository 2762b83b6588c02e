"""Gathering a graph's sources into one facts table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS, NODE, concat_facts, fact_rows
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import Notation
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, UNKNOWN
from hornbeam.io.files import RDF_FORMATS, check_input, ending_of
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA, plain_edges
from hornbeam.io.graphs.column_kinds import as_text, decide_kinds, turned_to_text
from hornbeam.io.graphs.edge_properties import property_kinds
from hornbeam.io.graphs.headers import looks_like_headings
from hornbeam.io.graphs.marked_headers import NODE_ID, id_prefixes, is_marked, parse_heading
from hornbeam.io.graphs.networks import network_facts
from hornbeam.io.graphs.nodes import NodeTable, read_node_table
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.scopes import apart_from, blank_nodes, numbered_unknowns, renamed_nodes
from hornbeam.io.graphs.triples import TableFacts, table_facts
from hornbeam.io.sources import flatten, grid_of, is_folder, is_network, is_path, node_tables
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import Grid
from hornbeam.io.tables.parquet import parquet_files
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice


class Existing(Protocol):
    """The stored facts that an update's sources will join."""

    notation: Notation

    def blank_nodes(self) -> set[str]: ...

    def highest_unknown(self) -> int: ...

    def values_of(self, attributes: list[str]) -> pl.DataFrame: ...


class Reading(NamedTuple):
    facts: pl.DataFrame
    """Clean, in the order of the sources and their rows, in categorical columns."""
    notation: Notation
    """Without spellings, since `facts` is as it was written."""
    replaced: pl.DataFrame
    """Existing facts whose values `facts` holds again as text."""


class Reader:
    """Reads the sources of one graph or of one batch, and keeps their blank nodes and unknown values apart.

    With `is_removal`, blank nodes and unknown values refer to stored ones, and are not renamed.
    """

    def __init__(
        self,
        options: ReadOptions,
        existing: Existing | None = None,
        is_removal: bool = False,
        removed: pl.DataFrame = NO_FACTS,
    ) -> None:
        """`removed` is what the same batch removes. These sources may name its blank nodes too."""
        notation = existing.notation if existing else Notation()
        self._is_plain, self._existing, self._is_removal = options == ReadOptions(), existing, is_removal
        self._options = replace(
            options, base=options.base or notation.base, null=[*notation.null_words, *options.null_words]
        )
        self._notation = replace(
            notation, base=self._options.base, null_words=frozenset(self._options.null_words)
        )
        self._removed, self._tables = removed, list[pl.DataFrame]()
        self.denied_rows = 0
        self._rdf_files = 0
        self._free_unknown: int | None = None

    def read(self, sources: Iterable[Any], node_sources: Iterable[Any] = ()) -> Reading:
        parts = list(self._edge_parts(sources))
        tables = [read_node_table(grid, self._options.null_words) for grid in self._node_grids(node_sources)]
        spaces = {space for part in parts for space in part.id_spaces.values()}
        spaces |= {table.id_space for table in tables if table.id_space is not None}
        prefixes = id_prefixes(spaces, self._notation.id_spaces)
        facts = concat_facts(
            [pl.DataFrame(schema=FACTS_SCHEMA), *(_prefixed(part, prefixes) for part in parts)]
        )
        if self._rdf_files:
            self._notice_shared_blanks()
        del parts, self._tables[:]
        replaced = NO_FACTS
        if tables:
            facts, replaced = self._with_nodes(facts, tables, prefixes)
        return Reading(facts, replace(self._notation, id_spaces=prefixes), replaced)

    def read_as_text(self, sources: Sequence[Any], nodes: Any = None) -> Reading:
        """`read` with text columns. Plain triples take a fast path, for small updates."""
        is_simple = len(sources) == 1 and nodes is None and self._is_plain
        if is_simple and (plain := plain_edges(sources[0])) is not None:
            return Reading(plain, self._notation, NO_FACTS)
        reading = self.read(flatten(sources), node_tables(nodes))
        return reading._replace(facts=reading.facts.cast(pl.String))

    def _edge_parts(self, sources: Iterable[Any]) -> Iterator[TableFacts]:
        headers, by_source = _HeaderFiles(), []
        for source in sources:
            if isinstance(source, Graph):
                parts = [TableFacts(self._graph_facts(source), {})]
            elif is_network(source):
                parts = [TableFacts(network_facts(source, bad := BadRows("the NetworkX graph", "fact")), {})]
                bad.settle(self._options.skip_bad_rows)
            elif is_path(source) and ending_of(source) in RDF_FORMATS:
                parts = [TableFacts(self._rdf_facts(source), {})]
            else:
                parts = list(map(self._table_facts, headers.grids(source, self._options, triples=True)))
            by_source.append(parts)
        columns = [column for parts in by_source for part in parts for column in part.columns]
        kinds = property_kinds(columns)
        for parts in by_source:
            yield from self._with_own_unknowns([part.with_properties(kinds) for part in parts])
        for bad in dict.fromkeys(column.grid.bad for column in columns):
            bad.settle(self._options.skip_bad_rows)

    def _node_grids(self, sources: Iterable[Any]) -> Iterator[Grid]:
        headers = _HeaderFiles()
        for source in sources:
            yield from headers.grids(source, self._options, triples=False)

    def _table_facts(self, grid: Grid) -> TableFacts:
        found = table_facts(grid, self._options)
        grid.bad.settle(self._options.skip_bad_rows)
        self.denied_rows += found.denied
        self._tables.append(found.facts)
        return found

    def _notice_shared_blanks(self) -> None:
        if shared := self._taken_blank_nodes & set[str]().union(*map(blank_nodes, self._tables)):
            notice(
                f"A table names {counted(len(shared), 'blank node')} of the RDF, such as {min(shared)}, "
                "and is taken to mean the same. If it came from another RDF file, give that file instead."
            )

    def _graph_facts(self, graph: Graph) -> pl.DataFrame:
        self._notation = replace(
            self._notation,
            schemes=self._notation.schemes | graph.notation.schemes,
            id_spaces={**graph.notation.id_spaces, **self._notation.id_spaces},
        )
        listed = fact_rows(graph.nodes.decode(graph.listed_nodes), "", "", NODE)
        facts = concat_facts([graph.to_frame(), listed]).unique(maintain_order=True).cast(FACTS_SCHEMA)
        return self._with_own_blank_nodes(facts, 1)

    def _rdf_facts(self, path: Any) -> pl.DataFrame:
        from hornbeam.io.graphs.rdf import rdf_facts

        bad, options = BadRows(str(path)), self._options
        facts, schemes, anonymous = rdf_facts(check_input(path), options.encoding, options.base, bad)
        bad.settle(options.skip_bad_rows)
        require(
            not (anonymous and self._is_removal),
            f"{path} has a blank node without a label, which names no stored node. Write its label as the "
            "store's results do, or give the whole new graph with `to=`.",
        )
        self._notation = replace(self._notation, schemes=self._notation.schemes | schemes)
        self._rdf_files += 1
        return self._with_own_blank_nodes(facts, self._rdf_files)

    @cached_property
    def _taken_blank_nodes(self) -> set[str]:
        return self._existing.blank_nodes() - blank_nodes(self._removed) if self._existing else set()

    def _with_own_blank_nodes(self, facts: pl.DataFrame, first_suffix: int) -> pl.DataFrame:
        if self._is_removal or not (own := blank_nodes(facts)):
            return facts
        names = apart_from(own, self._taken_blank_nodes, first_suffix)
        self._taken_blank_nodes.update(names.values())
        if own == set(names.values()):
            return facts
        if self._existing:
            first = min(own)
            notice(f"The added blank nodes are new ones, with new names: {first} is now {names[first]}.")
        return renamed_nodes(facts, names)

    def _with_own_unknowns(self, parts: list[TableFacts]) -> list[TableFacts]:
        """The parts of one source share their unknown values. A table with any has no id spaces."""
        if self._is_removal or not any((part.facts["kind"] == UNKNOWN).any() for part in parts):
            return parts
        if self._free_unknown is None:
            highest = self._existing.highest_unknown() if self._existing else -1
            self._free_unknown = highest + 1
        facts = concat_facts(part.facts for part in parts)
        facts, self._free_unknown = numbered_unknowns(facts, self._free_unknown)
        return [TableFacts(facts, {})]

    def _with_nodes(
        self, facts: pl.DataFrame, tables: list[NodeTable], prefixes: Mapping[str, str]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The facts with those of the tables of nodes, and the existing facts that had to become text."""
        declared = self._notation.declared_kinds
        columns = [
            column._replace(declared=column.declared or declared.get(column.name))
            for table in tables
            for column in table.attributes
        ]
        declared = {**declared, **{column.name: column.declared for column in columns if column.declared}}
        self._notation = replace(self._notation, declared_kinds=declared)
        names = sorted({column.name for column in columns if len(column.cells)})
        existing = self._existing.values_of(names) if self._existing and names else NO_FACTS
        is_plain_value = pl.col("kind").is_in([TEXT, NUMBER, BOOLEAN]) & pl.col("relation").is_in(names)
        others = pl.concat(
            part.filter(is_plain_value)[FACT_COLUMNS].cast(pl.String) for part in (existing, facts)
        )
        kinds = decide_kinds(columns, dict(others.group_by("relation").agg(pl.col("kind").unique()).rows()))

        texts = [name for name in names if kinds[name] == TEXT]
        for name in others.filter(turned_to_text(texts))["relation"].unique(maintain_order=True):
            source = next(column.grid.source for column in columns if column.name == name)
            # As text, the number that was read from `1.10` would be `1.1`.
            stored = existing.filter(turned_to_text([name]))["object"]
            require(
                not stored.str.contains(".", literal=True).any(),
                f'{source}: "{name}" holds text here, and fractions in the store. Pass `null=` for a word '
                "that means nothing, correct the cells, or give the whole new graph with `to=`.",
            )
            notice(f'{source}: "{name}" holds text, so its values from elsewhere are text too.')
        replaced = existing.filter(turned_to_text(texts))
        facts = as_text(facts, texts) if len(others) else facts
        parts = [facts, as_text(replaced, texts).cast(pl.Categorical)]
        for table in tables:
            spaces = {"subject": table.id_space} if table.id_space else {}
            parts.append(_prefixed(TableFacts(table.facts(kinds), spaces), prefixes))
            table.grid.bad.settle(self._options.skip_bad_rows)
        return concat_facts(parts), replaced


class _HeaderFiles:
    """Neo4j's loader lets a file hold only a header, which the files after it share."""

    def __init__(self) -> None:
        self._names: list[str] | None = None

    def grids(self, source: Any, options: ReadOptions, triples: bool) -> Iterator[Grid]:
        for part in parquet_files(source) if is_folder(source) else [source]:
            grid = grid_of(part, options.encoding, triples)
            if grid.names is None and grid.top and is_marked(grid.top[0].cells):
                self._names = grid.top[0].cells if len(grid.top) == 1 else None
            elif grid.names is None and self._names is not None and not _has_header(grid, self._names):
                grid = replace(grid, names=self._names)
            yield grid


def _has_header(grid: Grid, shared: list[str]) -> bool:
    """Whether a table after a header file has a header of its own."""
    cells = [cell.lower() for row in grid.top[:1] for cell in row.cells]
    ids = [at for at, cell in enumerate(shared) if parse_heading(cell).role == NODE_ID]
    names_ids = "id" in cells and (len(cells) != len(shared) or cells.index("id") in ids)
    return names_ids if ids else looks_like_headings(cells)


def _prefixed(part: TableFacts, prefixes: Mapping[str, str]) -> pl.DataFrame:
    return part.facts.with_columns(
        (prefixes[space] + pl.col(end).cast(pl.String)).cast(pl.Categorical).alias(end)
        for end, space in part.id_spaces.items()
        if prefixes[space]
    )
