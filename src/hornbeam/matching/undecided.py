"""Warnings of comparisons between incomparable values, which are false and usually a mistake in the data."""

import re
from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.ordering import SCALE, can_compare
from hornbeam.graph.rows import TARGET
from hornbeam.graph.values import BOOLEAN, NUMBER, NUMERAL, TAGGED_TEXT, TEXT, UNKNOWN, Value
from hornbeam.matching.matches import all_matches
from hornbeam.matching.pattern import OR_UNDECIDED, UNEQUAL, Pattern
from hornbeam.matching.translate import Translation
from hornbeam.rules.syntax import Comparison, format_literal, format_value, place_of
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.messages import notice
from hornbeam.storage.fact_base import FactBase

_ISO_DATE = r"^-?[0-9]{4}(?:-[0-9]{2}(?:-[0-9]{2}(?:[T ][0-9]{2}.*|Z|[+-][0-9:]+)?)?)?$"
_FIGURES = r"^[+-]?[0-9]+(?: days?,)?[0-9 .,:/-]*$"
_YEAR_LAST = r"^[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{2,4}\b"


def warn_of_undecided(translations: Sequence[Translation], arcs: Container[int] | None = None) -> int:
    """Warn of each undecided comparison in these rules' bodies, and return their number.

    With `arcs`, only the comparisons of those attributes are looked at.
    """
    finder, found = cache(_Finder), 0
    for translation in translations:
        for literal, part in translation.comparisons.items():
            is_wanted = arcs is None or any(link.arc in arcs for link in part.links)
            if is_wanted and (pair := finder(translation.base).undecided(translation.body, literal, part)):
                notice(f"Warning: {place_of(translation.rule)}\n  {_explained(literal, *pair)}")
                found += 1
    faults = taken_faults(translations)
    for fault in faults:
        notice(fault)
    return found + len(faults)


def taken_faults(translations: Sequence[Translation]) -> list[str]:
    """A warning for each formula that has lacked a value since the last call."""
    warnings = []
    for translation in translations:
        for site in translation.sites.values():
            if site.fault:
                warnings.append(f"Warning: {place_of(translation.rule)}\n  `{site.text}` {site.fault}.")
                site.fault = ""
    return warnings


def _explained(comparison: Comparison, ours: Value, theirs: Value) -> str:
    left, right = format_value(ours)[:120], format_value(theirs)[:120]
    said = f"`{format_literal(comparison)}` cannot compare {left} with {right}."
    text, other, side = (
        (ours, theirs, comparison.left) if ours.kind == TEXT else (theirs, ours, comparison.right)
    )
    if ours.kind == theirs.kind == TEXT:
        return (
            f"{said} Both are text, and their order as text may not be the one that is meant. Write dates as "
            "2020-12-31 and amounts as numbers, and pass `null=` for a word that stands for no value."
        )
    if text.kind == TEXT and other.kind == BOOLEAN and text.text.lower() in ("true", "false"):
        return f"{said} To read such text as booleans, name its column NAME:boolean."
    if text.kind == TEXT and other.kind == NUMBER and re.fullmatch(NUMERAL, text.text):
        return f"{said} One is text and one a number. Give both one kind, as with a column NAME:string."
    if text.kind == TEXT and other.kind in (NUMBER, BOOLEAN) and not isinstance(side, Value):
        column = f"{side.name}:{'float' if other.kind == NUMBER else BOOLEAN}"
        return (
            f'{said} If that stands for no value, pass `null="{text.text[:80]}"`. Otherwise correct '
            f"the cells that are no {other.kind}s, which naming the column {column} lists."
        )
    return f"{said} Correct the value, or compare values of one kind."


class _Values(NamedTuple):
    ids: Ints
    kinds: pl.Series


class _Finder:
    def __init__(self, base: FactBase) -> None:
        self._base, self._table = base, base.vocabulary.values
        self._values_of = cache(self._list_values)

    def _list_values(self, arc: int) -> _Values:
        """The known values of an attribute. Non-numeric text comes first, as the likeliest fault."""
        ids = np.unique(self._base.rows(arc)[:, TARGET])
        ids = ids[ids < len(self._table)]
        values = self._table.decode(ids).with_columns(id=ids).filter(pl.col("kind") != UNKNOWN)
        is_numeral = values["text"].str.contains(f"^{NUMERAL}$")
        values = values.sort(is_numeral, maintain_order=True)
        return _Values(values["id"].to_numpy(), values["kind"])

    def _is_plain_text(self, arc: int) -> bool:
        """A quick test for the usual key. A graph's own values are numbered by kind, so two ids decide."""
        ids = self._base.rows(arc)[:, TARGET]
        are_stored = len(ids) > 0 and ids.max() < len(self._base.graph.values)
        return bool(are_stored) and self._table[ids.min()].kind == self._table[ids.max()].kind == TEXT

    def undecided(self, body: Pattern, comparison: Comparison, part: Pattern) -> tuple[Value, Value] | None:
        """Two values that a comparison meets and cannot compare, if there are any."""
        arcs = [link.arc for link in part.links]
        if comparison.operator == "=" and len(arcs) == 2 and all(map(self._is_plain_text, arcs)):
            return None
        ours = self._values_of(part.links[0].arc)
        if isinstance(comparison.right, Value):
            constant = self._table.add(comparison.right)
            theirs = _Values(np.array([constant], np.int32), pl.Series([self._table[constant].kind]))
        else:
            theirs = self._values_of(part.links[1].arc)
        if not (len(ours.ids) and len(theirs.ids)):
            return None
        kinds = [set(side.kinds.unique()) for side in (ours, theirs)]
        are_tagged = [all(kind.startswith(TAGGED_TEXT) for kind in side) for side in kinds]
        in_languages = all(any(kind.startswith(TAGGED_TEXT) for kind in side) for side in kinds)
        is_plain_against_tagged = any(are_tagged) and TEXT in kinds[0] | kinds[1] and not in_languages
        # Values of two kinds are simply not equal. But if no two share a kind, `=` could never hold.
        if is_plain_against_tagged or (
            comparison.operator == "=" and kinds[0].isdisjoint(kinds[1]) and not in_languages
        ):
            return self._table[ours.ids[0]], self._table[theirs.ids[0]]
        if comparison.operator == "=":
            return self._equal_but_for_kind(ours, theirs) or self._equal_but_for_kind(theirs, ours)
        met = self._met(body, comparison, part, ours, theirs)
        return met or (None if comparison.operator == "!=" else self._misordered_texts(ours, theirs))

    def _texts(self, values: _Values, kind: str = TEXT) -> pl.Series:
        return self._table.decode(values.ids[(values.kinds == kind).to_numpy()])["text"]

    def _equal_but_for_kind(self, ours: _Values, theirs: _Values) -> tuple[Value, Value] | None:
        if TEXT not in ours.kinds or NUMBER not in theirs.kinds:
            return None
        texts = self._texts(ours)
        shared = texts.filter(texts.is_in(self._texts(theirs, NUMBER).implode()))
        return (Value(TEXT, shared[0]), Value(NUMBER, shared[0])) if len(shared) else None

    def _misordered_texts(self, ours: _Values, theirs: _Values) -> tuple[Value, Value] | None:
        """Two texts that may sort wrongly: amounts or dates that are neither ISO nor of one fixed layout."""
        left, right = self._texts(ours), self._texts(theirs)
        texts = pl.concat([left, right])
        is_iso, layouts = texts.str.contains(_ISO_DATE), texts.str.replace_all("[0-9]", "0")
        is_figure = is_iso | texts.str.contains(_FIGURES)
        if left.is_empty() or right.is_empty() or is_iso.all() or 2 * is_figure.sum() < len(texts):
            return None
        is_year_last = texts.str.contains(_YEAR_LAST)
        if layouts.n_unique() == 1 and not is_year_last.any():
            return None
        usual = is_iso if 2 * is_iso.sum() >= len(texts) else layouts == layouts.mode().min()
        odd = int((~usual | is_year_last).arg_max() or 0)
        pair = (texts[odd], right[-1]) if odd < len(left) else (left[-1], texts[odd])
        return Value(TEXT, pair[0]), Value(TEXT, pair[1])

    def _met(
        self, body: Pattern, comparison: Comparison, part: Pattern, ours: _Values, theirs: _Values
    ) -> tuple[Value, Value] | None:
        ordering, needs_order = self._base.facts.ordering, comparison.operator != "!="
        texts = [side.ids[side.kinds.str.starts_with(TEXT).to_numpy()] for side in (ours, theirs)]
        text_scales = np.unique(ordering[np.concatenate(texts), SCALE])

        def are_undecided(left: Ints, right: Ints) -> Flags:
            # Unknown values, and texts in different languages, are not faults.
            scales = np.stack(np.broadcast_arrays(ordering[left, SCALE], ordering[right, SCALE]))
            is_exempt = (scales < 0).any(axis=0) | np.isin(scales, text_scales).all(axis=0)
            undecided: Flags = ~(is_exempt | can_compare(ordering[left], ordering[right], needs_order))
            return undecided

        def one_of_each_sort(ids: Ints) -> Ints:
            sorts = 4 * ordering[ids, SCALE] + (ordering[ids, 1:] >= 0) @ [2, 1]
            return ids[np.unique(sorts, return_index=True)[1]]

        if not are_undecided(one_of_each_sort(ours.ids)[:, None], one_of_each_sort(theirs.ids)[None]).any():
            return None
        tests = tuple(
            t._replace(operator=t.operator + OR_UNDECIDED) if t.operator >= UNEQUAL else t for t in body.tests
        )
        compared = part.tests[0].ends[::-1] if comparison.operator.startswith(">") else part.tests[0].ends
        for rows in all_matches(self._base, body._replace(tests=tests), compared):
            if len(found := rows[are_undecided(rows[:, 1], rows[:, 2]), 1:]):
                is_numeral = spell_numbers(self._table.decode(found[:, 0])["text"]).is_not_null()
                left, right = found[is_numeral.to_numpy().argmin()]
                return self._table[left], self._table[right]
        return None
