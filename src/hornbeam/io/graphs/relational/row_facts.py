"""The facts of loaded tables: a row is a node or an edge, and a foreign key is an edge."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, NODE, PROPERTIES
from hornbeam.graph.edge_properties import VALUES_SCHEMA, packed
from hornbeam.graph.iris import normal_name
from hornbeam.graph.mapped_tables import KEYLESS, ForeignKey, keyless_text
from hornbeam.graph.origins import Origin
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA, clean_names
from hornbeam.io.graphs.column_kinds import decide_kinds
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.graphs.relational.cells import TableCells, typed_values
from hornbeam.io.graphs.relational.loading import LoadedTable
from hornbeam.runtime.messages import counted, notice

_NO_VALUES = pl.DataFrame(schema={"line": pl.UInt32(), **VALUES_SCHEMA})


class Targets(NamedTuple):
    names: pl.Series
    """The node that each row refers to, or null."""
    dangling: pl.Series
    """Whether no row has that name."""


class RowFacts:
    def __init__(self, tables: list[LoadedTable]) -> None:
        self.tables = tables
        self.values, self.names = cache(self._typed_values), cache(self._node_names)

    def parts(self) -> Iterator[TableFacts]:
        for number, table in enumerate(self.tables):
            for part, cells in enumerate(table.parts):
                cells.grid.bad.settle(table.options.skip_bad_rows)
                rows = self.edges(number, part) if table.mapped.ends else self._nodes(number, part)
                cells.grid.bad.settle(table.options.skip_bad_rows)
                found = TableFacts.of(rows, cells.grid.bad)
                if table.mapped.table is not None:
                    keys = pl.DataFrame({name: cells.texts(name) for name in table.mapped.identifying})
                    found = found._replace(
                        origin=Origin(
                            table.mapped.table, "row", found.facts, rows["line"], keys if keys.width else None
                        )
                    )
                yield found

    def targets(self, cells: TableCells, key: ForeignKey) -> Targets:
        texts = cells.keys(key.columns)
        owners = [
            (n, table)
            for n, table in enumerate(self.tables)
            if table.mapped.name == key.to and not table.mapped.ends
        ]
        if not owners:
            return Targets(texts, pl.repeat(False, len(texts), eager=True))
        listed = pl.concat(self.names(n, part) for n, table in owners for part in range(len(table.parts)))
        prefix = owners[0][1].mapped.node_prefix
        if not key.references:
            names = prefix + texts
            return Targets(names, ~names.is_in(listed.implode()).fill_null(True))
        theirs = pl.concat(part.keys(key.references) for _, table in owners for part in table.parts)
        known = (
            pl.DataFrame({"text": theirs, "name": listed})
            .drop_nulls()
            .sort("name")
            .unique("text", keep="first")
        )
        names = texts.replace_strict(known["text"], known["name"], default=None, return_dtype=pl.String)
        return Targets(
            names.fill_null(f"{prefix}{','.join(key.references)}=" + texts),
            names.is_null() & texts.is_not_null(),
        )

    def _typed_values(self, number: int) -> list[list[pl.DataFrame]]:
        """For each part, the values of each attribute. A column has one kind in all the parts."""
        mapped, parts, _ = self.tables[number]
        columns = [
            [cells.column(name, mapped.types.get(name)) for name in mapped.attributes or ()]
            for cells in parts
        ]
        kinds = decide_kinds((column for own in columns for column in own), {})
        return [[typed_values(column, kinds[column.name]) for column in own] for own in columns]

    def _node_names(self, number: int, part: int) -> pl.Series:
        """A row without a key is named by a hash of its cells, which stays when other rows change."""
        mapped, cells = self.tables[number].mapped, self.tables[number].parts[part]
        texts = (
            cells.keys(mapped.key)
            if mapped.key
            else pl.repeat(None, len(cells.rows), dtype=pl.String, eager=True)
        )
        if len(keyless := texts.is_null().arg_true()):
            values = pl.concat([_NO_VALUES, *self.values(number)[part]]).filter(
                pl.col("row").is_in(keyless.implode())
            )
            columns = [packed(values, len(texts)), *(cells.keys(key.columns) for key in mapped.foreign_keys)]
            contents = zip(*(column.gather(keyless) for column in columns), strict=True)
            hashes = pl.Series("hash", [keyless_text(own, keys) for own, *keys in contents])
            repeat = (
                hashes.to_frame()
                .select(pl.int_range(1, pl.len() + 1).over("hash"))
                .to_series()
                .cast(pl.String)
            )
            texts = texts.scatter(keyless, hashes + ("-" + repeat).replace("-1", ""))
        return mapped.node_prefix + texts

    def _nodes(self, number: int, part: int) -> pl.DataFrame:
        mapped, cells = self.tables[number].mapped, self.tables[number].parts[part]
        names, lines, bad = self.names(number, part), cells.rows["line"], cells.grid.bad
        if mapped.key:
            _notice_rows(
                cells,
                cells.keys(mapped.key).is_null(),
                "row",
                f"without a key, named {mapped.node_prefix}{KEYLESS}...",
            )
            _notice_rows(
                cells,
                ~names.is_first_distinct(),
                "row",
                "with the key of an earlier one, and read as that node",
                names,
            )
        nodes = clean_names(
            pl.DataFrame({"line": lines, "subject": names}).with_row_index("row"), ["subject"], bad
        )

        def facts(
            rows: pl.DataFrame, relation: str, target: str | pl.Series, kind: str | pl.Series
        ) -> pl.DataFrame:
            named = {"relation": normal_name(relation.strip()), "object": target, "kind": kind}
            return rows.select(
                "line",
                "subject",
                *(pl.lit(cell).cast(pl.Categorical).alias(name) for name, cell in named.items()),
            )

        def links(relation: str, targets: pl.Series, kind: str) -> pl.DataFrame:
            targets = targets.gather(nodes["row"])
            return clean_names(
                facts(nodes.filter(targets.is_not_null()), relation, targets.drop_nulls(), kind),
                ["object"],
                bad,
            )

        found = [
            facts(nodes, "", "", NODE),
            facts(nodes, LABEL_RELATION, normal_name(mapped.name.strip()), LABEL),
        ]
        if mapped.name_column:
            found.append(links(LABEL_RELATION, cells.texts(mapped.name_column), LABEL))
        found += [links(key.relation, self._counted(cells, key), EDGE) for key in mapped.foreign_keys]
        for name, values in zip(mapped.attributes or (), self.values(number)[part], strict=True):
            values = (
                values.join(nodes["row", "subject"], "row", maintain_order="left")
                if len(nodes) < len(names)
                else values.with_columns(nodes["subject"].gather(values["row"]))
            )
            found.append(facts(values, name, values["text"], values["kind"]))
        return pl.concat(found)

    def edges(self, number: int, part: int) -> pl.DataFrame:
        mapped, cells = self.tables[number].mapped, self.tables[number].parts[part]
        subjects, objects = (self._counted(cells, end) for end in mapped.ends)
        relations = (
            cells.texts(mapped.name_column).fill_null(mapped.name)
            if mapped.name_column
            else pl.lit(mapped.name)
        )
        properties = packed(pl.concat([_NO_VALUES, *self.values(number)[part]]), len(cells.rows))
        rows = cells.rows.select(
            "line",
            subject=subjects,
            relation=relations,
            object=objects,
            kind=pl.lit(EDGE),
            **{PROPERTIES: properties},
        )
        lacks_end = subjects.is_null() | objects.is_null()
        _notice_rows(cells, lacks_end, "row", "with a null end left out")
        return clean_names(rows.filter(~lacks_end), ["subject", "relation", "object"], cells.grid.bad).cast(
            FACTS_SCHEMA
        )

    def _counted(self, cells: TableCells, key: ForeignKey) -> pl.Series:
        names, dangling = self.targets(cells, key)
        _notice_rows(
            cells,
            dangling,
            "dangling reference",
            f'in "{", ".join(key.columns)}" kept as edges to nodes without a label',
            names,
        )
        return names


def _notice_rows(
    cells: TableCells, chosen: pl.Series, noun: str, what: str, names: pl.Series | None = None
) -> None:
    if len(rows := chosen.arg_true()):
        example = f"{cells.grid.bad.unit} {cells.rows['line'][rows[0]]}"
        example += "" if names is None else f" ({names[rows[0]][:80]})"
        notice(f"{cells.grid.source}: {counted(len(rows), noun)} {what}. The first is in {example}.")
