"""Gathering a graph's sources into one facts table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS, NODE, concat_facts, fact_rows
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import Notation
from hornbeam.graph.origins import Origin
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.files import RDF_FORMATS, check_input, ending_of
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA, plain_edges
from hornbeam.io.graphs.column_kinds import as_text, decide_kinds, turned_to_text
from hornbeam.io.graphs.edge_properties import property_kinds
from hornbeam.io.graphs.elements import Elements
from hornbeam.io.graphs.graphml import add_graphml, is_graphml
from hornbeam.io.graphs.json_graphs import add_apoc_json, is_apoc_json
from hornbeam.io.graphs.marked_headers import id_prefixes
from hornbeam.io.graphs.networks import add_network
from hornbeam.io.graphs.nodes import NodeTable, read_node_table
from hornbeam.io.graphs.opening import TableOpener
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.graphs.source_scopes import SourceScopes, StoredNames
from hornbeam.io.graphs.triples import table_facts
from hornbeam.io.sources import flatten, is_folder, is_network, is_path, is_relational, node_tables
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice


class Existing(StoredNames, Protocol):
    """The stored facts that an update's sources will join."""

    notation: Notation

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
        self._scopes, self._tables = SourceScopes(existing, is_removal, removed), list[pl.DataFrame]()
        self.denied_rows = 0
        self.origins: list[Origin] = []
        self._rdf_files = 0

    def read(self, sources: Iterable[Any], node_sources: Iterable[Any] = ()) -> Reading:
        by_source, grids = list[list[TableFacts]](), list[Grid]()
        for for_nodes, group in enumerate((sources, node_sources)):
            opener = TableOpener(self._options, bool(for_nodes))
            for source in group:
                parts = None if for_nodes else self._whole_graph(source)
                by_source.append(parts or [])
                for grid, is_of_nodes in opener.grids(source) if parts is None else ():
                    if is_of_nodes:
                        grids.append(grid)
                    else:
                        by_source[-1].append(self._table_facts(grid))
        parts = self._finished(by_source)
        tables = [read_node_table(grid, self._options.null_words) for grid in grids]
        spaces = {space for part in parts for space in part.id_spaces.values()}
        spaces |= {table.id_space for table in tables if table.id_space is not None}
        prefixes = id_prefixes(spaces, self._notation.id_spaces)
        facts = concat_facts(
            [pl.DataFrame(schema=FACTS_SCHEMA), *(self._taken(part, prefixes) for part in parts)]
        )
        if self._rdf_files:
            self._scopes.notice_shared_blanks(self._tables)
        del parts, by_source, self._tables[:]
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

    def _whole_graph(self, source: Any) -> list[TableFacts] | None:
        """The parts of a source that is not a table."""
        options = self._options
        if isinstance(source, Graph):
            return [TableFacts(self._graph_facts(source))]
        if is_relational(source):
            from hornbeam.io.graphs.relational.reading import mapped_facts, mapping_of

            parts, tables = mapped_facts(mapping_of(source), options)
            self._notation = replace(self._notation, tables=(*self._notation.tables, *tables))
            return parts
        if is_network(source):
            add_network(
                source, elements := Elements(BadRows("the NetworkX graph", "item"), options.default_relation)
            )
            return [self._settled(elements)._replace(origin=None)]
        if not is_path(source) or is_folder(source):
            return None
        path, elements = check_input(source), Elements(BadRows(str(source)), options.default_relation)
        if is_graphml(path):
            add_graphml(path, elements)
        elif is_apoc_json(path, options.encoding):
            add_apoc_json(path, options.encoding, elements)
        elif ending_of(path) in RDF_FORMATS:
            return [TableFacts(self._rdf_facts(source), origin=Origin(str(source), "", NO_FACTS, None))]
        else:
            return None
        return [self._settled(elements)]

    def _settled(self, elements: Elements) -> TableFacts:
        found = elements.facts()
        elements.bad.settle(self._options.skip_bad_rows)
        return found

    def _finished(self, by_source: list[list[TableFacts]]) -> list[TableFacts]:
        """The parts with their edge properties, and with each source's own unknown values."""
        columns = [column for parts in by_source for part in parts for column in part.columns]
        kinds = property_kinds(columns)
        groups = [
            self._scopes.with_own_unknowns([part.with_properties(kinds) for part in parts])
            for parts in by_source
        ]
        for bad in dict.fromkeys(column.grid.bad for column in columns):
            bad.settle(self._options.skip_bad_rows)
        return [part for parts in groups for part in parts]

    def _taken(self, part: TableFacts, prefixes: Mapping[str, str]) -> pl.DataFrame:
        """A part's facts under their final names."""
        facts = part.prefixed(prefixes).facts
        if part.origin:
            self.origins.append(part.origin._replace(facts=facts[FACT_COLUMNS]))
        return facts if self._options.edge_properties else facts[FACT_COLUMNS]

    def _table_facts(self, grid: Grid) -> TableFacts:
        found = table_facts(grid, self._options)
        grid.bad.settle(self._options.skip_bad_rows)
        self.denied_rows += found.denied
        self._tables.append(found.facts)
        return found

    def _graph_facts(self, graph: Graph) -> pl.DataFrame:
        self._notation = replace(
            self._notation,
            schemes=self._notation.schemes | graph.notation.schemes,
            id_spaces={**graph.notation.id_spaces, **self._notation.id_spaces},
            tables=(*self._notation.tables, *graph.notation.tables),
            prefixes={**graph.notation.prefixes, **self._notation.prefixes},
        )
        self.origins += graph.notation.origins
        listed = fact_rows(graph.nodes.decode(graph.listed_nodes), "", "", NODE)
        facts = concat_facts([graph.to_frame(), listed]).unique(maintain_order=True).cast(FACTS_SCHEMA)
        return self._scopes.with_own_blank_nodes(facts, 1)

    def _rdf_facts(self, path: Any) -> pl.DataFrame:
        from hornbeam.io.graphs.rdf import rdf_facts

        bad, options = BadRows(str(path)), self._options
        facts, schemes, prefixes, anonymous = rdf_facts(check_input(path), options, bad)
        bad.settle(options.skip_bad_rows)
        require(
            not (anonymous and self._is_removal),
            f"{path} has a blank node without a label, which names no stored node. Write its label as the "
            "store's results do, or give the whole new graph with `to=`.",
        )
        self._notation = replace(
            self._notation,
            schemes=self._notation.schemes | schemes,
            prefixes={**prefixes, **self._notation.prefixes},
        )
        self._rdf_files += 1
        return self._scopes.with_own_blank_nodes(facts, self._rdf_files)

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
            parts.append(self._taken(table.facts(kinds), prefixes))
            table.grid.bad.settle(self._options.skip_bad_rows)
        return concat_facts(parts), replaced
