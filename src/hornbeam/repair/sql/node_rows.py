"""The cells that each row of a table of nodes has after the changes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from hornbeam.checking.edits import NEW
from hornbeam.graph.columns import EDGE, LABEL_RELATION, TRIPLE
from hornbeam.graph.iris import normal_name
from hornbeam.graph.mapped_tables import ForeignKey, row_of
from hornbeam.repair.changes import Changes, facts_by_node
from hornbeam.repair.refusals import Refusals
from hornbeam.repair.sql.tables import Cells, StoredTable, cell_text
from hornbeam.repair.sql.values import NewValues


def relation_name(name: str) -> str:
    return normal_name(name.strip())


class NodeRows:
    def __init__(self, changes: Changes, tables: list[StoredTable], refusals: Refusals) -> None:
        self._changes, self._refusals, self.values = changes, refusals, NewValues(refusals)
        self._mapping = [table.mapped for table in tables]
        self.rows, self.repeated = dict[str, tuple[StoredTable, int]](), set[str]()
        for table in (table for table in tables if not table.mapped.ends):
            for row, node in enumerate(table.names):
                if node and self.rows.setdefault(node, (table, row)) != (table, row):
                    self.repeated.add(node)
        edges = changes.fates.filter(kind=EDGE).select(*TRIPLE, *NEW[:3])
        self.images = {row[:3]: row[3:] for row in edges.iter_rows()}
        """What each changed edge becomes. It is all `None` for one that goes."""
        self._arriving = defaultdict[str, list[tuple[str, ...]]](list)
        for edge in changes.arrivals.filter(kind=EDGE)[TRIPLE].iter_rows():
            self._arriving[edge[0]].append(edge)
        self.placed = set[tuple[str, ...]]()
        """The edges that a foreign key took."""
        self.found = set[tuple[str | None, ...]]()
        """The earlier edges that some row was seen to hold."""
        nodes = {*changes.touched, *changes.heirs}
        self._old, self._new = (facts_by_node(facts, nodes) for facts in (changes.before, changes.after))
        self.old, self._targets = cache(self._old_cells), cache(self._new_targets)
        self._cells: dict[tuple[str, str], Any] = {}

    def _old_cells(self, node: str) -> Cells:
        table, row = self.rows[node]
        return table.cells(row)

    def new(self, node: str) -> Cells:
        """A cell is worked out when it is asked for, since it may depend on the cells of other rows."""
        table, old = self.rows[node][0], self.old(node)
        cells = {column: self._cell(node, column) for column in old}
        for key, target in zip(table.mapped.foreign_keys, self._targets(node), strict=True):
            has_changed = any(cells[name] != old[name] for name in key.columns)
            is_filled = all(cell_text(cells[name]) for name in key.columns)
            if target is None and is_filled and (has_changed or self._old_target(node, key)):
                cause = (
                    f"{table.name}.{', '.join(key.columns)} cannot be null, so {node} needs a {key.relation}"
                )
                self._refusals.add(cause, node, key.relation)
        return cells

    def check_other_facts(self, node: str) -> None:
        """Refuse the changed labels and values that no column holds."""
        old, new, (table, _) = self._old[node], self._new[node], self.rows.get(node, (None, 0))
        columns = set(map(relation_name, table.mapped.attributes or ())) if table else set()
        for name in sorted({*old.values, *new.values} - columns):
            if old.values[name] != new.values[name]:
                self._refusals.add(f"no column holds the {name} of {node}", node, name)
        if old.labels != new.labels:
            is_held = table and relation_name(table.mapped.name) in new.labels and table.mapped.name_column
            if not is_held or len(new.labels) > 2:
                labels = " and ".join(sorted(set(old.labels) ^ set(new.labels)))
                self._refusals.add(f"no column holds the label {labels} of {node}", node, LABEL_RELATION)

    def _old_target(self, node: str, key: ForeignKey) -> str | None:
        table, row = self.rows[node]
        return table.targets[table.mapped.foreign_keys.index(key)][row]

    def edges(self, node: str) -> list[tuple[str | None, ...]]:
        """The earlier edge of each foreign key. A null one leads to `None`."""
        keys = self.rows[node][0].mapped.foreign_keys
        return [(node, relation_name(key.relation), self._old_target(node, key)) for key in keys]

    def fits(self, key: ForeignKey, target: str) -> bool:
        """Whether the node is of the table that the key refers to."""
        table = (
            self.rows[target][0].mapped
            if target in self.rows
            else (row_of(self._mapping, target) or [None])[0]
        )
        return key.to is None or (table is not None and table.name == key.to)

    def _new_targets(self, node: str) -> list[str | None]:
        """Each foreign key keeps what its own edge became. An edge that is left over takes a free key."""
        keys, targets = self.rows[node][0].mapped.foreign_keys, list[str | None]()
        for key, edge in zip(keys, self.edges(node), strict=True):
            image = self.images.get(edge, edge)
            self.found.add(edge)
            stays = image == edge or (image[:2] == edge[:2] and self.fits(key, image[2]))
            targets.append(image[2] if stays else None)
            self.placed.update([image] if stays else [])
        for edge in self._arriving.get(node, ()):
            for at, key in enumerate(keys):
                is_free = targets[at] is None and edge not in self.placed
                if is_free and relation_name(key.relation) == edge[1] and self.fits(key, edge[2]):
                    targets[at] = edge[2]
                    self.placed.add(edge)
        return targets

    def referring(self, key: ForeignKey, target: str, own: Cells, old_target: str | None) -> list[Any] | None:
        """The cells by which a row refers to a node. `own` stay as they are if they still do."""
        kept = [own[name] for name in key.columns] if target == old_target else None
        if key.to is None:
            return kept or [target]
        if target not in self.rows:  # It dangles.
            parts = (row_of(self._mapping, target) or (None, {}))[1]
            return kept or (list(parts.values()) if parts and not key.references else None)
        columns = key.references or self.rows[target][0].mapped.key
        cells = [self._cell(target, name) for name in columns]
        if kept and cells == [self.old(target)[name] for name in columns]:
            return kept
        return cells if all(map(cell_text, cells)) else None

    def _cell(self, node: str, column: str) -> Any:
        if (node, column) not in self._cells:
            table, old = self.rows[node][0], self.old(node)[column]
            self._cells[node, column] = old  # Keys that refer to each other end the search here.
            wanted = list(self._wanted(node, column))
            if len(set(map(cell_text, wanted))) > 1:
                self._refusals.add(f"the facts of {node} need two values in {table.name}.{column}", node)
            cell = wanted[0] if wanted else self._unclaimed(node, column)
            if cell is None and old is not None and column in table.required:
                self._refusals.add(
                    f"{table.name}.{column} of {node} cannot be null", node, relation_name(column)
                )
            self._cells[node, column] = cell
        return self._cells[node, column]

    def _wanted(self, node: str, column: str) -> Iterator[Any]:
        """The cell by each fact that it holds."""
        mapped, cells = self.rows[node][0].mapped, self.old(node)
        for key, target in zip(mapped.foreign_keys, self._targets(node), strict=True):
            if target is not None and column in key.columns:
                if referring := self.referring(key, target, cells, self._old_target(node, key)):
                    yield referring[key.columns.index(column)]
                else:
                    self._refusals.add(f"{target} has no key by which {node} can refer to it", target)
        old, new, name = self._old[node], self._new[node], relation_name(column)
        if column == mapped.name_column and old.labels != new.labels:
            yield next((label for label in new.labels if label != relation_name(mapped.name)), None)
        elif column in (mapped.attributes or ()) and old.values[name] == new.values[name]:
            yield cells[column]
        elif column in (mapped.attributes or ()):
            donors = [k for k in self._absorbed(node) if self._old[k].values[name] == new.values[name] != []]
            table = self.rows[node][0]
            yield (
                self.old(donors[0])[column]
                if donors
                else self.values.cell(table, column, node, new.values[name])
            )

    def _unclaimed(self, node: str, column: str) -> Any:
        """A cell that holds no fact: of a foreign key that refers to nothing, or outside the graph."""
        table, cell = self.rows[node][0], self.old(node)[column]
        if keys := [key for key in table.mapped.foreign_keys if column in key.columns]:
            was_used = any(self._old_target(node, key) for key in keys)
            return None if was_used and column not in table.required else cell
        others = (
            self.old(other)[column] for other in self._absorbed(node) if column != table.mapped.name_column
        )
        return next((own for own in (cell, *others) if own is not None), None)

    def _absorbed(self, node: str) -> list[str]:
        others = self._changes.absorbed.get(node, ())
        return [other for other in others if other in self.rows and self.rows[other][0] is self.rows[node][0]]
