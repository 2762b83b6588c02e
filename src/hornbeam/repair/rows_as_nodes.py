"""What follows for nodes that are rows: a unique key joins rows, and a row is named by its cells."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from hornbeam.checking.merges import merged
from hornbeam.graph.columns import EDGE
from hornbeam.graph.edge_properties import VALUES_SCHEMA, packed
from hornbeam.graph.mapped_tables import (
    KEYLESS,
    ForeignKey,
    MappedTable,
    key_text,
    keyless_stem,
    keyless_text,
    row_of,
)
from hornbeam.repair.changes import Changes, NodeFacts, as_merges, facts_by_node
from hornbeam.runtime.messages import counted, listing, notice


def with_implied_merges(changes: Changes) -> Changes:
    """Two rows are one if merges make them agree on a unique set of foreign keys, as in a junction table."""
    original = changes.review.original
    while names := dict(_collisions(changes)):
        lines = (f"{name} into {heir}" for name, heir in names.items())
        notice(listing("These rows now share a unique key, and were merged too:", lines, len(names)))
        changes = changes.then(as_merges(names), merged(changes.graph, as_merges(names), original))
    return changes


def _collisions(changes: Changes) -> Iterator[tuple[str, str]]:
    for table in changes.graph.notation.tables if changes.heirs else ():
        for columns in map(set, table.unique):
            keys = [key for key in table.foreign_keys if set(key.columns) <= columns]
            if {name for key in keys for name in key.columns} != columns:
                continue
            relations = [key.relation for key in keys]
            is_own = pl.col("subject").str.starts_with(table.node_prefix) & pl.col("relation").is_in(
                relations
            )
            moved = changes.fates.filter(is_own, pl.col("object").is_in(list(changes.heirs)))["subject"]
            is_moved = pl.col("subject").is_in(moved.implode())
            rows = (
                changes.after.filter(is_own, kind=EDGE)
                .group_by("subject", maintain_order=True)
                .agg("object")
                .filter(pl.col("object").list.len() == len(keys))
                .sort(is_moved, "subject")
                .with_columns(heir=pl.col("subject").first().over("object"))
                .filter(is_moved, pl.col("subject") != pl.col("heir"))
            )
            if len(rows):
                yield from rows["subject", "heir"].iter_rows()
                return


def new_row_names(changes: Changes) -> dict[str, str]:
    """The names that reading the changed tables would give. A row whose new name is taken keeps its own."""
    tables = changes.graph.notation.tables
    nodes = _named_by_facts(changes, tables) if tables else []
    if not nodes:
        return {}
    edges = (
        facts.filter(pl.col("subject").is_in(nodes), kind=EDGE) for facts in (changes.before, changes.after)
    )
    around = {*nodes, *pl.concat(edges)["object"]}
    old = _RowTexts(tables, facts_by_node(changes.before, around), None)
    new = _RowTexts(tables, facts_by_node(changes.after, around), old)
    names, keyless = {}, defaultdict[str, list[str]](list)
    for node in nodes:
        table, parts = old.row(node)
        if not parts:
            keyless[table.node_prefix].append(node)
        elif None not in new.key(node):
            names[node] = table.node_prefix + key_text(new.key(node))
    for prefix, rows in keyless.items():
        names |= _renumbered(changes, prefix, dict(zip(rows, new.hashes(rows), strict=True)))
    names = {node: name for node, name in names.items() if name != node}
    while blocked := _blocked(names, changes):
        lines = (f"{node} would be {names[node]}" for node in sorted(blocked))
        notice(listing("These rows keep their names, since their new keys are taken:", lines, len(blocked)))
        names = {node: name for node, name in names.items() if node not in blocked}
    if names:
        heading = f"Renamed {counted(len(names), 'row')}, whose name is made of cells that changed:"
        notice(listing(heading, (f"{node} is now {name}" for node, name in names.items()), len(names), 3))
    return names


def _blocked(names: dict[str, str], changes: Changes) -> set[str]:
    uses, nodes = Counter(names.values()), changes.graph.nodes
    return {node for node, name in names.items() if uses[name] > 1 or (name in nodes and name not in names)}


def _named_by_facts(changes: Changes, tables: Sequence[MappedTable]) -> list[str]:
    """The rows that were touched or refer to such a row, less those whose key is a column of its own."""

    def may_change(node: str) -> bool:
        table, parts = row_of(tables, node) or (None, {})
        if table is None:
            return False
        others = {*(table.attributes or ()), *(name for key in table.foreign_keys for name in key.columns)}
        return not others.isdisjoint(parts) if parts else node.startswith(table.node_prefix + KEYLESS)

    found, fresh = set(filter(may_change, changes.touched)), set(changes.touched)
    while fresh:
        referring = changes.after.filter(pl.col("object").is_in(list(fresh)), kind=EDGE)["subject"].unique()
        fresh = set(filter(may_change, referring)) - found
        found |= fresh
    # A row that was merged away may leave a gap among the numbers of its twins.
    twins = {keyless_stem(node) for node in changes.heirs if (row := row_of(tables, node)) and not row[1]}
    nodes = changes.graph.nodes.series
    found.update(node for node in (nodes if twins else ()) if keyless_stem(node) in twins)
    return sorted(nodes.filter(nodes.is_in(list(found))))


def _renumbered(changes: Changes, prefix: str, hashes: dict[str, str]) -> dict[str, str]:
    nodes, twins = changes.graph.nodes.series, defaultdict(list)
    for node in nodes.filter(nodes.str.starts_with(prefix + KEYLESS)):
        twins[prefix + hashes[node] if node in hashes else keyless_stem(node)].append(node)
    return {
        node: stem if number == 1 else f"{stem}-{number}"
        for stem, rows in twins.items()
        for number, node in enumerate(
            sorted(rows, key=lambda row: (keyless_stem(row) != stem, len(row), row)), 1
        )
    }


class _RowTexts:
    """The texts of rows' cells, as far as the facts give them. `earlier` is the same before the changes."""

    def __init__(
        self, tables: Sequence[MappedTable], facts: dict[str, NodeFacts], earlier: "_RowTexts | None"
    ) -> None:
        self._tables, self._facts, self._earlier = tables, facts, earlier
        self._keys: dict[str, list[str | None]] = {}

    def row(self, node: str) -> tuple[MappedTable, dict[str, str]]:
        return row_of(self._tables, node) or (MappedTable(""), {})

    def key(self, node: str) -> list[str | None]:
        """A part stays as the name has it, unless the facts behind it changed."""
        if node not in self._keys:
            parts, earlier = self.row(node)[1], self._earlier
            self._keys[node] = list(parts.values())
            if earlier and self._facts[node].labels:
                self._keys[node] = [
                    part if (text := self._cell(node, name)) == earlier._cell(node, name) else text
                    for name, part in parts.items()
                ]
        return self._keys[node]

    def _cell(self, node: str, column: str) -> str | None:
        for key in self.row(node)[0].foreign_keys:
            if column in key.columns and len(texts := self._reference(node, key)) == len(key.columns):
                return texts[key.columns.index(column)]
        return next((value.text for value in self._facts[node].values[column]), None)

    def _reference(self, node: str, key: ForeignKey) -> Sequence[str | None]:
        for target in self._facts[node].targets[key.relation]:
            table, parts = self.row(target)
            if key.to is None:
                return [target]
            if table.name == key.to and key.references and not self._facts[target].labels:
                return [target.partition("=")[2]]  # It dangles.
            if table.name == key.to:
                known = dict(zip(parts, self.key(target), strict=True))
                return [known.get(name) or self._cell(target, name) for name in key.references or parts]
        return []

    def hashes(self, nodes: list[str]) -> Iterator[str]:
        values = [
            (row, name, *value)
            for row, node in enumerate(nodes)
            for name, own in self._facts[node].values.items()
            for value in own
        ]
        texts = packed(pl.DataFrame(values, VALUES_SCHEMA, orient="row"), len(nodes))
        for node, text in zip(nodes, texts, strict=True):
            references = (self._reference(node, key) for key in self.row(node)[0].foreign_keys)
            yield keyless_text(text, (key_text(own) if own and all(own) else None for own in references))
