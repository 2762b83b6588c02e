"""Telling new violations from those that an earlier `check` listed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.names import Names
from hornbeam.io.files import check_input, ending_of
from hornbeam.io.sources import grid_of, is_path
from hornbeam.io.tables.formats import columns_under
from hornbeam.matching import pairing
from hornbeam.matching.groups import Sides
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Flags
from hornbeam.runtime.errors import HornbeamError

RESULT_KEYS = ["rule", "focus", "path", "value"]


def read_baseline(source: Any) -> pl.DataFrame:
    """`RESULT_KEYS` and the variables' columns of an earlier result. An empty cell is `""`."""
    if is_path(source) and ending_of(source) == ".jsonl" and not check_input(source).stat().st_size:
        return pl.DataFrame(schema={"rule": pl.String})  # JSON Lines has no header without a row.
    grid = grid_of(source, "utf-8")
    for header in grid.possible_headers:
        names = [cell if cell.startswith("?") else cell.lower() for cell in header.cells]
        is_other = {"pca_confidence", "exceptions", "facts"}.intersection(names)
        if "rule" in names and not is_other and ("support" in names or "score" not in names):
            kept = [name if name in RESULT_KEYS or name.startswith("?") else "" for name in names]
            table = columns_under(grid, header, kept)
            grid.bad.settle(skip=False, remedy="Correct the file.")
            cells = table.drop("line").rename({str(at): name for at, name in enumerate(kept) if name})
            return cells.select(pl.all().str.strip_chars())
    raise HornbeamError(f"{grid.source} is no baseline. Give a table that `check` wrote, with its header.")


def are_known(rule: Rule, sides: Sequence[Sides], found: pl.DataFrame, earlier: pl.DataFrame) -> Flags:
    """For one rule's violations, with a column for each variable: whether the baseline's rows cover each."""
    columns = [f"?{variable.name}" for variable in rule.variables if not variable.is_anonymous]
    in_any_case = {name.lower(): name for name in earlier.columns}
    earlier = earlier.with_columns(
        pl.col(in_any_case[name.lower()]).alias(name)
        for name in set(columns) - set(earlier.columns)
        if name.lower() in in_any_case
    )
    if earlier.is_empty() or not set(columns) <= set(earlier.columns):
        return np.zeros(len(found), np.bool_)
    known: Flags = _keys(found, columns).is_in(_keys(earlier, columns).implode()).to_numpy()
    for left, right, shared, compares_values in sides:
        names = [
            [columns[~variable] for variable in side if ~variable < len(columns)]
            for side in (left, right, shared)
        ]
        known = known | _are_connected(names[0], names[1], names[2], compares_values, found, earlier)
    return known


def are_known_results(results: pl.DataFrame, earlier: pl.DataFrame) -> pl.Series:
    """Whether the baseline has each result of a shape."""
    both = pl.concat([results[RESULT_KEYS], earlier], how="diagonal")
    keys = _keys(both.select(pl.col(RESULT_KEYS).fill_null("").str.strip_chars()), RESULT_KEYS[1:])
    return keys[: len(results)].is_in(keys[len(results) :].implode())


def _keys(table: pl.DataFrame, columns: list[str]) -> pl.Series:
    return table.select(pl.concat_str("rule", *columns, separator="\0").str.normalize("NFC")).to_series()


def _are_connected(
    left: list[str],
    right: list[str],
    shared: list[str],
    compares_values: bool,
    found: pl.DataFrame,
    earlier: pl.DataFrame,
) -> Flags:
    """In a large group the listed pairs vary, so a pair is known if earlier pairs link its two members.

    Members that an even path joins may have had one value, so between values the path must be odd.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def members(table: pl.DataFrame, side: list[str]) -> pl.Series:
        # Sorted, so that a member is the same on either side of a symmetric rule.
        own = pl.concat_list("rule", *side).list.sort().list.join("\0")
        return _keys(table.with_columns(rule=own), shared)

    names, ids = Names.numbered(
        *(members(table, side) for table in (earlier, found) for side in (left, right))
    )
    # Each member has a vertex for even paths, and one for odd paths.
    size, odd = 2 * len(names), len(names) if compares_values else 0
    ends = np.concatenate(ids[:2]), np.concatenate(ids[1::-1]) + odd
    parts = connected_components(coo_array((np.ones(len(ends[0])), ends), (size, size)), directed=False)[1]
    is_large = np.bincount(parts)[parts[ids[2]]] > pairing.SMALL_GROUP
    connected: Flags = (parts[ids[2]] == parts[ids[3] + odd]) & is_large
    return connected
