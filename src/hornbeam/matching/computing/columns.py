"""A formula's result for each of many matches, and how two such columns compare."""

from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from hornbeam.graph.ordering import INSTANT, ORDERS, PLACE, SCALE, can_compare, order_values
from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, UNKNOWN
from hornbeam.matching.computing.arithmetic import Numbers, parsed_numbers, signs, spelled_numbers
from hornbeam.runtime.arrays import Flags, Floats, Longs
from hornbeam.runtime.sorted_keys import Ids, dense_codes, pair_keys


class TermColumn(NamedTuple):
    """Values or nodes, each listed once, so that a function is worked out once for each."""

    table: pl.DataFrame
    """`kind text`. A node has the kind `NODE`, and a result that has no value has a null text."""
    rows: Ids

    @property
    def are_defined(self) -> Flags:
        return self.table["text"].is_not_null().to_numpy().take(self.rows)

    def take(self, rows: Ids) -> "TermColumn":
        return TermColumn(self.table, self.rows.take(rows))

    def spread(self, per_entry: pl.Series) -> Any:
        """An array with an element for each row, from one for each entry of `table`."""
        return per_entry.to_numpy().take(self.rows)

    def texts_where(self, condition: pl.Expr) -> pl.Series:
        """For each entry, its text, or null if it fails the condition."""
        return self.table.select(pl.when(condition).then("text")).to_series()


Column = Numbers | TermColumn
IS_NUMBER = pl.col("kind") == NUMBER
IS_TEXT = (pl.col("kind") == TEXT) | pl.col("kind").str.starts_with(TAGGED_TEXT)


def terms_with(kind: str, texts: pl.Series, rows: Ids | None = None) -> TermColumn:
    table = texts.to_frame("text").select(kind=pl.lit(kind), text="text")
    return TermColumn(table, np.arange(len(texts)) if rows is None else rows)


def as_fractions(column: Column) -> Numbers:
    if isinstance(column, Numbers):
        return column
    return parsed_numbers(column.texts_where(IS_NUMBER)).take(column.rows)


def as_floats(column: Column) -> Floats:
    if isinstance(column, Numbers):
        return column.floats()
    return cast(Floats, column.spread(column.texts_where(IS_NUMBER).cast(pl.Float64)))


def as_terms(column: Column) -> TermColumn:
    if isinstance(column, TermColumn):
        return column
    rows = firsts = np.arange(len(column.top))
    if column.top.dtype == np.int64:
        rows, firsts = dense_codes([column.top - column.top.min(initial=0), column.bottom], len(rows))
    return terms_with(NUMBER, spelled_numbers(column.take(firsts)), rows)


def term_codes(left: TermColumn, right: TermColumn) -> tuple[Longs, Longs]:
    """Numbers that are equal for equal terms, and only for those."""
    both = pl.concat([left.table, right.table]).select(key=pl.format("{} {}", "kind", "text")).to_series()
    codes = both.rank("dense").fill_null(0).cast(pl.Int64)
    return left.spread(codes[: len(left.table)]), right.spread(codes[len(left.table) :])


def truths(holds: Flags, are_decided: Flags) -> Numbers:
    """The result of a test: 1, 0, or no value."""
    return Numbers((holds & are_decided).astype(np.int64), are_decided.astype(np.int64))


def compare_columns(left: Column, operator: str, right: Column) -> Numbers:
    """`truths`, by the same rules as the matcher's own tests."""
    if all(isinstance(side, Numbers) or (side.table["kind"] == NUMBER).all() for side in (left, right)):
        found = signs(as_fractions(left), as_fractions(right))
        return truths(ORDERS[operator](found, 0), ~np.isnan(found))
    left, right = as_terms(left), as_terms(right)
    are_defined, (our_codes, their_codes) = left.are_defined & right.are_defined, term_codes(left, right)
    if operator == "=":
        return truths(our_codes == their_codes, are_defined & ~_differ_in_kind_alone(left, right))
    both = pl.concat([left.table, right.table])
    ordering = order_values(
        both.with_columns(kind=pl.when(pl.col("text").is_null()).then(pl.lit(UNKNOWN)).otherwise("kind"))
    )
    ours, theirs = ordering.take(left.rows, axis=0), ordering.take(len(left.table) + right.rows, axis=0)
    is_comparable = can_compare(ours, theirs, needs_order=operator != "!=")
    is_shared, steps = np.minimum(ours, theirs) >= 0, ours - theirs
    are_placed, are_dated = is_shared[:, PLACE] & (steps[:, SCALE] == 0), is_shared[:, INSTANT]
    by_instant = are_dated & ~are_placed if operator == "!=" else are_dated
    step = np.select([by_instant, are_placed], [steps[:, INSTANT], steps[:, PLACE]], our_codes - their_codes)
    # Texts in two languages are simply not compared.
    are_texts = [side.spread(side.texts_where(IS_TEXT).is_not_null()) for side in (left, right)]
    are_decided = are_defined & (is_comparable | are_texts[0] & are_texts[1])
    return truths(ORDERS[operator](step, 0) & is_comparable, are_decided)


def _differ_in_kind_alone(left: TermColumn, right: TermColumn) -> Flags:
    """Such as "12" and 12, which is likelier a column of the wrong kind than an answer."""
    tables = (
        side.table.with_columns(kind=pl.col("kind").replace([NUMBER, BOOLEAN], TEXT))
        for side in (left, right)
    )
    alike = np.equal(*term_codes(TermColumn(next(tables), left.rows), TermColumn(next(tables), right.rows)))
    return alike & np.not_equal(*term_codes(left, right))


def extremes(column: TermColumn, groups: Ids, count: int, highest: bool) -> Longs:
    """For each group, the entry of its least or highest value; -1 if it is empty or cannot be ordered."""
    ordering = order_values(column.table).take(column.rows, axis=0).astype(np.int64)

    def least(keys: Longs) -> Longs:
        found = np.full(count, 2**62)
        np.minimum.at(found, groups, keys)
        return found

    are_dated, scales = least(ordering[:, INSTANT]) >= 0, least(ordering[:, SCALE])
    are_placed = (least(ordering[:, PLACE]) >= 0) & (scales == -least(-ordering[:, SCALE]))
    # Spellings of one instant are told apart by their texts, so that the choice is the same on every run.
    by_text = column.table.select(pl.arg_sort_by("kind", "text")).to_series().to_numpy().astype(np.int64)
    places = np.where(are_dated[groups], ordering[:, INSTANT], ordering[:, PLACE])
    best = least(pair_keys(-places if highest else places, np.argsort(by_text)[column.rows]))
    is_found = (are_dated | are_placed) & (best < 2**62)
    return np.append(by_text, -1)[np.where(is_found, best & 0xFFFFFFFF, -1)]


def is_short_decimal(column: Column) -> bool:
    """Whether every row is a number that spelling would not round."""
    if not (isinstance(column, Numbers) and column.top.dtype == np.int64):
        return False
    return bool((column.bottom == 1).all() or (column.bottom.all() and not (10**15 % column.bottom).any()))
