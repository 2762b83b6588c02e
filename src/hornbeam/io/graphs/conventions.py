"""The tables of APOC, GraphRAG and KGX, turned into tables whose headers mark each column's role."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from hornbeam.graph.values import BOOLEAN, TEXT
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import TOP_ROWS, Grid, Row
from hornbeam.io.tables.json_lines import decode_json, json_value

_APOC = ("_id", "_labels", "_start", "_end", "_type")
_GRAPHRAG_FILES = ({"entities", "relationships"}, {"create_final_entities", "create_final_relationships"})
_GRAPHRAG_OWN = {"id", "human_readable_id", "degree", "combined_degree", "x", "y"}
"""GraphRAG's row numbers, and what it computes from the edges."""
_GRAPHRAG_RELATION = "related"
_KGX_LISTS = re.compile(
    r"category|provided_by|xref|same_as|publications|qualifiers|has_evidence|subsets|equivalent_identifiers"
    r"|aggregator_knowledge_source|supporting_data_source|\w*synonym"
)


def by_convention(grid: Grid, options: ReadOptions) -> list[Grid]:
    """Any other table, or one whose `columns` the user chose, stays as it is."""
    for header in grid.possible_headers[:5] if options.header is not False else ():
        words = [cell.lower() for cell in header.cells]
        names = set(words)
        is_chosen = options.columns is not None
        if (
            tuple(word for name in words if (word := name.partition(":")[0]) in _APOC) == _APOC
            and not is_chosen
        ):
            return _apoc_tables(grid, header)
        if {"human_readable_id", "text_unit_ids"} <= names:
            own = dict.fromkeys(_GRAPHRAG_OWN, ":IGNORE")
            if {"source", "target"} <= names and not is_chosen:
                relation = pl.lit(options.default_relation or _GRAPHRAG_RELATION).alias(
                    str(len(header.cells))
                )
                edges = _marked(grid, header, own | {"source": "~from", "target": "~to"})
                names_after = [*(edges.names or ()), "~label"]
                return [replace(edges, rows=edges.rows.with_columns(relation), names=names_after)]
            if {"title", "type"} <= names:
                return [_marked(grid, header, own | {"title": "~id", "type": "~label"})]
        if (
            {"subject", "predicate", "object"} <= names
            and not is_chosen
            and ("relation" in names or _is_kgx(grid, header, "predicate"))
        ):
            marks = {"id": "~id", "subject": "~from", "predicate": "~label", "object": "~to"}
            return [_with_kgx_lists(_marked(grid, header, marks), header)]
        if {"id", "category"} <= names and "subject" not in names and _is_kgx(grid, header, "category"):
            return [_with_kgx_lists(_marked(grid, header, {"id": "~id", "category": "~label"}), header)]
    return [grid]


def graphrag_files(files: list[Path]) -> list[Path]:
    """Of GraphRAG's output folder, the two files that are its graph. Of any other folder, all."""
    stems = {file.stem for file in files}
    wanted = next((pair for pair in _GRAPHRAG_FILES if pair <= stems), stems)
    return [file for file in files if file.stem in wanted]


def _marked(grid: Grid, header: Row, marks: Mapping[str, str]) -> Grid:
    names = [marks.get(name.lower(), name) for name in header.cells]
    return Grid(grid.text_below(header).lazy(), grid.bad, names, grid.kinds)


def _is_kgx(grid: Grid, header: Row, column: str) -> bool:
    at = [cell.lower() for cell in header.cells].index(column)
    first_rows = replace(grid, rows=grid.rows.head(header.line + TOP_ROWS), bad=BadRows(""))
    cells = first_rows.body({}, header.line, len(header.cells), others=[at]).to_series(1)
    return (cells.list.first() if cells.dtype == pl.List else cells).str.starts_with("biolink:").any()


def _with_kgx_lists(grid: Grid, header: Row) -> Grid:
    lists = [
        str(at)
        for at, name in enumerate(header.cells)
        if _KGX_LISTS.fullmatch(name.lower()) and not grid.holds_lists(at)
    ]
    return replace(grid, rows=grid.rows.with_columns(pl.col(lists).str.split("|")))


def _apoc_tables(grid: Grid, header: Row) -> list[Grid]:
    """One table holds the nodes, in the columns before `_start`, and then the relationships."""
    at = {cell.lower().partition(":")[0]: position for position, cell in enumerate(header.cells)}
    cells, start = grid.text_below(header), at["_start"]
    cells = cells.with_columns(pl.col(str(at["_labels"])).str.split(":"))
    is_edge = pl.any_horizontal(
        pl.col(str(at[name])).str.strip_chars().fill_null("") != "" for name in _APOC[2:]
    )
    marks = dict(zip((at[name] for name in _APOC), ["~id", "~label", "~from", "~to", "~label"], strict=True))

    def table(rows: pl.DataFrame, positions: range) -> Grid:
        columns = [(rows[str(p)], None) if p in marks else _apoc_column(rows[str(p)]) for p in positions]
        frame = rows.select("line", *(column.alias(str(p)) for p, (column, _) in enumerate(columns)))
        names = [marks.get(p, header.cells[p]) for p in positions]
        return Grid(frame.lazy(), grid.bad, names, {p: kind for p, (_, kind) in enumerate(columns) if kind})

    return [
        table(cells.filter(~is_edge), range(start)),
        table(cells.filter(is_edge), range(start, len(header.cells))),
    ]


def _apoc_column(cells: pl.Series) -> tuple[pl.Series, str | None]:
    """APOC writes a list as JSON, and a boolean as `true` or `false`."""
    filled = cells.filter(cells != "")
    if len(filled) and filled.str.to_lowercase().is_in(["true", "false"]).all():
        return cells, BOOLEAN
    if len(filled) and filled.str.starts_with("[").all():
        with suppress(ValueError, RecursionError):
            lists = [[json_value(item) for item in decode_json(cell or "[]")] for cell in cells]
            kinds = {value.kind for values in lists for value in values}
            texts = pl.Series(
                [[value.text for value in values] for values in lists], dtype=pl.List(pl.String)
            )
            return texts, kinds.pop() if len(kinds) == 1 else TEXT
    return cells, None
