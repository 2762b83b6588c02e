"""A table of nodes: its ids, its labels, and the cells of its attributes."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import LABEL, LABEL_RELATION, NODE
from hornbeam.graph.values import TEXT
from hornbeam.io.graphs.cleaning import clean_names, clean_rows
from hornbeam.io.graphs.column_kinds import AttributeColumn, attribute_column
from hornbeam.io.graphs.marked_headers import IGNORED, LABELS, NODE_ID, parse_heading
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.graphs.totals import without_totals
from hornbeam.io.tables.delimited import FENCE
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice

_ROWS_TO_SHOW_NAMES, _ROWS_TO_DOUBT_LABELS = 20, 4
_MOST_RARE_LABELS = 100
"""More labels than this, with about three nodes each or fewer, are captions of which some repeat."""


class NodeTable(NamedTuple):
    """The kinds of its attributes are decided later, together with those of the graph's other tables."""

    grid: Grid
    id_space: str | None
    listing: pl.DataFrame
    """A `node` row for each id, and then the labels and any `name:ID`, each with its `line`."""
    attributes: list[AttributeColumn]

    def facts(self, kinds: dict[str, str]) -> TableFacts:
        """Bad rows are left in `grid.bad`."""
        values = (_facts(column.cells, column.name, kinds[column.name]) for column in self.attributes)
        found = TableFacts.of(clean_rows(pl.concat([self.listing, *values]), self.grid.bad), self.grid.bad)
        return found._replace(id_spaces={"subject": self.id_space} if self.id_space else {})


def read_node_table(grid: Grid, null_words: Sequence[str]) -> NodeTable:
    header, id_position = _find_header(grid)
    if grid.holds_lists(id_position):
        raise HornbeamError(f"{grid.source}: the id column holds lists. Give a row one id.")
    ids = parse_heading(header.cells[id_position])
    headings = {
        position: heading
        for position, cell in enumerate(header.cells)
        if cell and position != id_position and (heading := parse_heading(cell)).role != IGNORED
    }
    rows = grid.below(header, {"id": id_position} | {str(position): position for position in headings})
    rows = without_totals(clean_names(rows, ["id"], grid.bad), grid)
    is_fence = pl.col("id").cast(pl.String).str.contains(FENCE)
    rows = grid.bad.remove(rows, is_fence, "this is a Markdown fence, and what follows it may be no table")
    listing = [_facts(rows.select("line", "id", object=pl.lit("")), "", NODE)]
    if ids.label:
        listing.append(_facts(rows.select("line", "id", object=pl.lit(ids.label)), LABEL_RELATION, LABEL))
    if ids.role == NODE_ID and (stored_as := ids.name.strip().replace("\\:", ":")):
        listing.append(
            _facts(rows.select("line", "id", object=pl.col("id").cast(pl.String)), stored_as, TEXT)
        )
    has_marked_labels = bool(ids.label) or any(heading.role == LABELS for heading in headings.values())
    attributes = []
    for position, heading in headings.items():
        column = attribute_column(grid, rows, position, heading, null_words)
        cells = column.cells
        may_be_labels = header.cells[position].lower() == "label" and not has_marked_labels
        if may_be_labels and _are_names(grid, header, heading.name, cells):
            attributes.append(AttributeColumn("name", cells, grid, None, TEXT))
        elif may_be_labels or heading.role == LABELS:
            listing.append(_facts(cells, LABEL_RELATION, LABEL))
        else:
            attributes.append(
                column if heading.role is None else column._replace(name=header.cells[position])
            )
    return NodeTable(grid, ids.id_space, pl.concat(listing), attributes)


def _facts(cells: pl.DataFrame, relation: str, kind: str) -> pl.DataFrame:
    return cells.select("line", subject="id", relation=pl.lit(relation), object="object", kind=pl.lit(kind))


def _find_header(grid: Grid) -> tuple[Row, int]:
    if grid.names is None:
        grid.first_row()
    rows = grid.possible_headers
    for row in rows:
        headings = list(map(parse_heading, row.cells))
        ids = [at for at, heading in enumerate(headings) if heading.role == NODE_ID]
        ids = ids or [at for at, cell in enumerate(row.cells) if cell.lower().partition(":")[0] == "id"]
        require(len(ids) < 2, f"{grid.place(row.line)}: two columns could be the id. Rename one.")
        if ids:
            return row, ids[0]
    raise HornbeamError(
        f"{grid.place(rows[0].line)}: a table of nodes needs a header with a column named id, ~id or :ID, "
        f"and this has: {', '.join(rows[0].cells)[:200]}. Rename the column of the nodes' names."
    )


def _are_names(grid: Grid, header: Row, heading: str, cells: pl.DataFrame) -> bool:
    """Whether a `label` column holds captions, as Gephi's does. A small table is read as labels."""
    pairs = cells.select("id", "object").unique()
    nodes = pairs["id"].n_unique()
    distinct = pairs["object"].n_unique()
    is_too_varied = distinct >= 0.9 * nodes or distinct > max(0.3 * nodes, _MOST_RARE_LABELS)
    if nodes < _ROWS_TO_DOUBT_LABELS or len(pairs) >= 1.1 * nodes or not is_too_varied:
        return False
    has_numeric_ids = pairs["id"].cast(pl.String).str.contains(r"^\d+$").all()
    is_gephis = header.cells[:2] == ["Id", "Label"] and has_numeric_ids
    are_names = nodes >= _ROWS_TO_SHOW_NAMES or (is_gephis and "name" not in map(str.lower, header.cells))
    reading = (
        "so the column is read as the attribute name. If they are labels, rename it :LABEL"
        if are_names
        else "and they are read as labels. If they are captions, rename the column name"
    )
    share = "nearly every" if distinct >= 0.9 * nodes else "many a"
    notice(f'{grid.source}: {share} "{heading}" is different, {reading}.')
    return are_names
