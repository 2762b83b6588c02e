"""Facts from a table of triples, or from a facts table."""

import polars as pl

from hornbeam.graph.columns import EDGE, PROPERTIES
from hornbeam.io.graphs.cleaning import clean_names, clean_rows
from hornbeam.io.graphs.column_kinds import attribute_column
from hornbeam.io.graphs.edge_properties import with_json_properties
from hornbeam.io.graphs.headers import DENYING, ROLES, find_layout, looks_like_headings, other_columns
from hornbeam.io.graphs.marked_headers import Heading, parse_heading
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.io.tables.result_headers import is_review_header
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice


class ReviewTableError(HornbeamError):
    """A table with a column of decisions was given as a graph."""


def table_facts(grid: Grid, options: ReadOptions) -> TableFacts:
    """The facts in row order. Bad rows are left in `grid.bad` for the caller to settle."""
    default = options.default_relation
    positions, header, width = find_layout(grid, options.columns, options.header, default is not None)
    for role, position in positions.items():
        message = f"{grid.source}: the {role} column holds lists. Give each fact a row of its own."
        require(not grid.holds_lists(position), message)
    spaces, denied, others = {}, 0, list[int]()
    if header:
        if options.columns is None and is_review_header(header.cells):
            raise ReviewTableError(
                f"{grid.source} is a table for review, and its rejected and open rows are no facts. Pass it "
                "with `decisions=` to `complete` or `report`. To take every row, pass `columns=`."
            )
        rows, denied, others = _affirmed(grid, header, positions, options.edge_properties)
        if (packed := _json_column(header, rows, others, "kind" in positions)) is not None:
            rows, others = with_json_properties(rows.rename({str(packed): PROPERTIES}), grid.bad), []
        ends = {end: parse_heading(header.cells[positions[end]]) for end in ("subject", "object")}
        spaces = {end: heading.id_space for end, heading in ends.items() if heading.id_space}
    else:
        rows = grid.body(positions, 0, width, pl.Categorical)
    if "kind" in positions:
        if PROPERTIES in rows.columns:
            is_edge = pl.col("kind").cast(pl.String).str.strip_chars().str.to_lowercase() == EDGE
            rows = grid.bad.remove(
                rows, pl.col(PROPERTIES).is_not_null() & ~is_edge, "only an edge has properties"
            )
        return TableFacts.of(clean_rows(rows, grid.bad), grid.bad)._replace(id_spaces=spaces, denied=denied)
    if default is not None:
        given = pl.col("relation").cast(pl.String) if "relation" in positions else pl.lit("")
        relation = pl.when(given.str.strip_chars() != "").then(given).otherwise(pl.lit(default))
        rows = rows.with_columns(relation=relation)
    rows = clean_names(rows, ROLES, grid.bad)
    if header is None and options.header is None and _starts_with_headings(rows["line", *ROLES]):
        line, *cells = rows["line", *ROLES].row(0)
        notice(
            f"{grid.place(line)} ({', '.join(cells)}) was read as a fact, but looks like a header. "
            "Pass `header=True` to skip it, or `header=False` to keep it without this notice."
        )
    found = TableFacts.of(rows.with_columns(kind=pl.lit(EDGE, pl.Categorical)), grid.bad)
    found = found._replace(id_spaces=spaces, denied=denied)
    if not (header and others):
        return found
    rows, words = rows.with_row_index("id"), options.null_words
    headings = {at: parse_heading(header.cells[at]) for at in others}
    columns = [
        attribute_column(grid, rows, at, Heading(header.cells[at]) if heading.role else heading, words)
        for at, heading in headings.items()
    ]
    return found._replace(columns=[column for column in columns if len(column.cells)])


def _affirmed(
    grid: Grid, header: Row, positions: dict[str, int], with_others: bool
) -> tuple[pl.DataFrame, int, list[int]]:
    """The rows below a header that no column denies, how many were denied, and the other columns."""
    denying = {
        name: at
        for at, cell in enumerate(header.cells)
        if (name := parse_heading(cell).name.lower()) in DENYING
        and at not in positions.values()
        and not grid.holds_lists(at)
    }
    others = other_columns(grid, header, positions) if with_others else []
    rows = grid.below(header, positions | denying, pl.Categorical, others)
    written = len(rows)
    for name, at in denying.items():
        words, contrary, what = DENYING[name]
        cells = rows.drop_in_place(name).cast(pl.String).str.strip_chars().str.to_lowercase()
        if at in others and cells.is_in([*words, *contrary, ""]).all():
            others.remove(at)
        if denied := int((is_denied := cells.is_in(words).fill_null(False)).sum()):
            notice(f'{grid.source}: left out {counted(denied, what)}, by the column "{name}".')
            rows = rows.filter(~is_denied)
    return rows, written - len(rows), others


def _json_column(header: Row, rows: pl.DataFrame, others: list[int], is_facts_table: bool) -> int | None:
    """The position of `properties`, if that is the only other column and holds JSON objects."""
    if [header.cells[at].lower() for at in others] != [PROPERTIES] or rows[str(others[0])].dtype == pl.List:
        return None
    return others[0] if is_facts_table or rows[str(others[0])].str.contains(r"^\s*(?:\{|$)").all() else None


def _starts_with_headings(rows: pl.DataFrame) -> bool:
    """Whether the first row has usual headings, or names unique to it in a file whose relations recur."""
    if rows.is_empty():
        return False
    _, subject, relation, target = rows.row(0)
    if looks_like_headings([subject, relation, target]):
        return True
    if (rows["relation"] == relation).sum() > 1 or rows["relation"].n_unique() * 3 > len(rows):
        return False
    ends = pl.col("subject", "object").is_in([subject, target]).sum()
    return bool(sum(rows.select(ends).row(0)) == 2)
