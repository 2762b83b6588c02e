"""Writing findings over a file that may have been reviewed, without losing a decision."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike
from hornbeam.io.findings.columns import DECISION, ID, REPLACES, VIOLATION
from hornbeam.io.findings.decisions import LINE, WRITTEN, open_review, review_cells, review_header
from hornbeam.io.findings.ids import restored_names, violation_in, with_actions, with_ids
from hornbeam.io.tables.formats import write_table
from hornbeam.io.tables.result_headers import ANNOTATIONS, is_of_violations
from hornbeam.runtime.errors import HornbeamError


def is_among(path: PathLike | None, files: Sequence[PathLike]) -> bool:
    resolved = [Path(file).expanduser().resolve() for file in files]
    return path is not None and Path(path).expanduser().resolve() in resolved


def write_for_review(findings: pl.DataFrame, path: PathLike, graph: Graph) -> int:
    """Replace a reviewed file with new findings and then its decided rows. Return how many those are.

    Columns that the reviewer added stay too, as do the rows that have something in them.
    """
    grid = open_review(path)
    header = review_header(grid)
    if header is None:
        raise HornbeamError(f"{path} changed during the run, and has lost its header. It was left as it is.")
    old = review_cells(grid, header)
    others = [name for name in old.columns if name not in (*WRITTEN, *ANNOTATIONS, LINE)]
    added = [name for name in others if not ("next_support" in others and is_of_violations(name))]
    is_decided = pl.col(DECISION).str.strip_chars() != ""
    has_notes = (pl.nth(old.columns.index(name)) != "" for name in added)
    old = old.filter(pl.any_horizontal(is_decided, *has_notes))
    old = restored_names(with_actions(old, grid.bad, LINE), graph, grid.bad, LINE).drop(LINE)
    grid.bad.settle(skip=False, remedy="The file was left as it is. Correct it.")
    old = with_ids(old).drop(VIOLATION)
    old = old.drop(REPLACES) if REPLACES not in findings.columns and old[REPLACES].is_null().all() else old
    numbers = pl.col("^(score|support|next_support)$")
    old = old.with_columns(numbers.str.replace(",", ".").cast(pl.Float64, strict=False))
    decided, noted = old.filter(is_decided), old.filter(~is_decided)
    key = pl.coalesce(violation_in(pl.col(ID)), pl.concat_str(FACT_COLUMNS, separator="\0"))
    fresh = findings.join(decided, ID, "anti", maintain_order="left").with_columns(key.alias(LINE))
    noted = noted.with_columns(key.alias(LINE))
    fresh = fresh.join(noted[[LINE, *added]], LINE, "left", maintain_order="left")
    unsuggested = noted.join(fresh, LINE, "anti", maintain_order="left")
    table = pl.concat([fresh, unsuggested, decided], how="diagonal_relaxed").drop(LINE)
    table = table.select(table[name] for name in sorted(table.columns, key=added.__contains__))
    write_table(table.with_columns(pl.col(pl.String).replace("", None)), path)
    return len(decided)
