"""The rows to insert, update and delete, so that reading the tables gives the repaired graph."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from hornbeam.checking.edits import FROM_NEW, NEW
from hornbeam.graph.columns import EDGE, TRIPLE
from hornbeam.repair.changes import Changes
from hornbeam.repair.refusals import Refusals
from hornbeam.repair.sql.node_rows import NodeRows, relation_name
from hornbeam.repair.sql.tables import Cells, StoredTable, cell_text

Edge = tuple[str, ...]


class Heir(NamedTuple):
    """The row that another is merged into."""

    node: str
    old: Cells
    new: Cells


@dataclass(eq=False)
class RowChange:
    table: StoredTable
    old: Cells | None
    new: Cells | None
    about: tuple[str, ...]
    """The row's node or edge, for messages."""
    heir: Heir | None = None

    @property
    def changed(self) -> list[str]:
        return [name for name, cell in (self.new or {}).items() if not self.old or self.old[name] != cell]


def row_changes(
    changes: Changes, tables: list[StoredTable], nodes: NodeRows, refusals: Refusals
) -> list[RowChange]:
    found = list(_node_changes(changes, nodes, refusals))
    rekeyed = [change.about[0] for change in found if change.new and _is_rekeyed(change)]
    edges = _EdgeRows(nodes, refusals)
    arrivals, moves = changes.arrivals.filter(kind=EDGE)[TRIPLE], changes.fates.filter(kind=EDGE)
    involved = pl.concat([moves[TRIPLE], moves[NEW].rename(FROM_NEW)[TRIPLE].drop_nulls()])
    is_involved = pl.struct(TRIPLE).is_in(involved.to_struct().implode())
    is_involved |= pl.any_horizontal(pl.col("subject", "object").is_in(rekeyed))
    for table in (table for table in tables if table.mapped.ends):
        found += edges.changed(table, table.edges.filter(is_involved))
    for edge in arrivals.iter_rows():
        found += () if edge in nodes.placed else edges.inserted(tables, edge)
    for edge in sorted(nodes.images.keys() - nodes.found):  # The graph had another source too.
        refusals.add(f"no row holds {_edge_text(edge)}", *edge)
    for change in found:
        if not change.table.is_changeable:
            refusals.add(f"{change.table.name} is a view, or is mapped twice", *change.about)
        elif change.about[0] in nodes.repeated and not change.table.mapped.ends:
            refusals.add(f"several rows have the key of {change.about[0]}", *change.about)
        elif change.new and all(cell is None for cell in change.new.values()):
            refusals.add(f"{change.about[0]} would be a blank row, which is no node", *change.about)
    return found


def _is_rekeyed(change: RowChange) -> bool:
    referred = {name for key in change.table.references if key.to == change.table.name for name in key.theirs}
    return not referred.isdisjoint(change.changed)


def _node_changes(changes: Changes, nodes: NodeRows, refusals: Refusals) -> Iterator[RowChange]:
    """A row whose key changes takes with it those that refer to it."""
    for node in changes.touched:
        nodes.check_other_facts(node)
    seen, fresh = set[str](), changes.touched
    while fresh := sorted(set(filter(nodes.rows.__contains__, fresh)) - seen):
        seen.update(fresh)
        updates = [
            RowChange(nodes.rows[node][0], nodes.old(node), nodes.new(node), (node,)) for node in fresh
        ]
        yield from (update for update in updates if update.changed)
        rekeyed = [update.about[0] for update in updates if _is_rekeyed(update)]
        fresh = changes.after.filter(pl.col("object").is_in(rekeyed), kind=EDGE)["subject"].to_list()
    for node, heir in changes.heirs.items():
        if node in nodes.rows:
            table = nodes.rows[node][0]
            nodes.found.update(nodes.edges(node))
            if heir in nodes.rows and nodes.rows[heir][0] is table:
                yield RowChange(
                    table, nodes.old(node), None, (node,), Heir(heir, nodes.old(heir), nodes.new(heir))
                )
            else:
                refusals.add(f"{node} is a row of {table.name}, and {heir} is not", node)


class _EdgeRows:
    def __init__(self, nodes: NodeRows, refusals: Refusals) -> None:
        self._nodes, self._refusals = nodes, refusals

    def changed(self, table: StoredTable, edges: pl.DataFrame) -> Iterator[RowChange]:
        """A row follows its edge. It goes if the table cannot hold that, or holds it in another row."""
        images, landed = self._nodes.images, defaultdict[Edge, list[tuple[int, Edge, str | None]]](list)
        for row, *names, properties in edges.iter_rows():
            edge = tuple(names)
            image = images.get(edge, edge)
            self._nodes.found.add(edge)
            if image == edge or (image[0] and self._holds(table, image)):
                landed[image].append((row, edge, properties))
            elif image[0] and properties:
                self._refusals.add(f"no row can hold {_edge_text(image)} with its properties", *image)
            else:
                yield RowChange(table, table.cells(row), None, edge)
        for image, rows in landed.items():
            self._nodes.placed.add(image)
            rows.sort(key=lambda row: (row[2] is None, row[1] != image))
            for row, edge, properties in rows:
                old, is_second = table.cells(row), row != rows[0][0] and properties in (None, rows[0][2])
                if is_second and table.mapped.has_one_row_an_edge:
                    yield RowChange(table, old, None, edge)
                elif (update := RowChange(table, old, self._cells(table, image, old, edge), image)).changed:
                    yield update

    def _holds(self, table: StoredTable, edge: Edge) -> bool:
        mapped = table.mapped
        is_named = bool(mapped.name_column) or edge[1] == relation_name(mapped.name)
        return is_named and all(map(self._nodes.fits, mapped.ends, edge[::2]))

    def _cells(self, table: StoredTable, edge: Edge, old: Cells, old_edge: Edge | None) -> Cells:
        cells, column = dict[str, object](), table.mapped.name_column
        for key, at in zip(table.mapped.ends, (0, 2), strict=True):
            referring = self._nodes.referring(key, edge[at], old, old_edge[at] if old_edge else None)
            if referring is None:
                self._refusals.add(f"{edge[at]} has no key by which {table.name} can refer to it", *edge)
            for name, cell in zip(key.columns, referring or (), strict=False):
                if cell_text(cells.setdefault(name, cell)) != cell_text(cell):
                    self._refusals.add(f"{_edge_text(edge)} needs two values in {table.name}.{name}", *edge)
        if column and (old_edge is None or old_edge[1] != edge[1]):
            cells[column] = edge[1]
        return old | cells

    def inserted(self, tables: list[StoredTable], edge: Edge) -> Iterator[RowChange]:
        """Its properties are null, since a default would be a fact that nobody accepted."""
        fitting = [table for table in tables if table.mapped.ends and self._holds(table, edge)]
        table = min(fitting, key=lambda table: edge[1] != relation_name(table.mapped.name), default=None)
        if table is None:
            self._refusals.add(self._why_unheld(edge), *edge)
            return
        cells = self._cells(table, edge, dict.fromkeys(table.mapped.attributes or ()), None)
        if lacking := [name for name, cell in cells.items() if cell is None and name in table.required]:
            self._refusals.add(
                f"{_edge_text(edge)} needs a value for {table.name}.{', '.join(lacking)}", *edge
            )
        yield RowChange(table, None, cells, edge)

    def _why_unheld(self, edge: Edge) -> str:
        if edge[0] in self._nodes.rows:
            table = self._nodes.rows[edge[0]][0]
            for key in table.mapped.foreign_keys:
                if relation_name(key.relation) == edge[1] and self._nodes.fits(key, edge[2]):
                    column = f"{table.name}.{', '.join(key.columns)}"
                    return f"{column} of {edge[0]} is filled, and cannot hold {edge[2]} too"
        return f"no column holds {_edge_text(edge)}"


def _edge_text(edge: Edge) -> str:
    return f"{edge[1]}({edge[0]}, {edge[2]})"
