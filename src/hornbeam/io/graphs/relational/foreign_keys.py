"""Which table a column refers to.

A foreign key is an inclusion dependency with evidence that it is meant. Small integers are included in many
keys by chance, so their name must speak for one table. Codes and sparse integers can speak for themselves.
"""

import math
import re
from collections.abc import Mapping
from enum import IntEnum

import polars as pl

from hornbeam.io.graphs.relational.naming import singular, table_stem, words_of
from hornbeam.io.graphs.relational.profiles import DATE, FRACTION, INTEGER, Profiles, share_among

NAMED_SHARE, _UNNAMED_SHARE = 0.5, 0.95
"""The least share of a column's values that a key must have, if the column names it, and otherwise."""
_CHANCE, _VALUES_TO_COVER, _FIRST_VALUES = 1e-6, 20, 50
_SUPERIOR = re.compile(r"parent|manager|mgr|boss|supervisor|superior|mentor|predecessor|(reports|reply)to")
_AGENT = re.compile(
    r"(by|owner|author|creator|assignee|assignedto|rep|manager|sender|recipient|buyer|seller|friend|followe[erd])$"
)
_PEOPLE = ("user", "employee", "person", "staff", "member", "account")
_LINK = re.compile(r"(to|by|via)$")


class Grounds(IntEnum):
    NONE = 0
    COVERING = 1
    """An id whose values are nearly all of one key's."""
    ROLE = 2
    """`parent` in its own table, or `created_by` and a table of people."""
    ALIKE = 3
    """`shipVia` and `shippers`."""
    VALUES = 4
    NAMED = 5


def target_of(profiles: Profiles, table: str, column: str, keys: Mapping[str, str]) -> str | None:
    """`keys` has each table whose key is one column. A tie gives `None`."""
    found = sorted(
        ((_evidence(profiles, table, column, target, keys), target) for target in keys), reverse=True
    )
    found = [item for item in found if item[0][0]]
    if len(found) > 1 and (found[0][0] == found[1][0] or found[0][0][0] == Grounds.COVERING):
        return None
    return found[0][1] if found else None


def _evidence(
    profiles: Profiles, table: str, column: str, target: str, keys: Mapping[str, str]
) -> tuple[Grounds, float]:
    """With a measure that breaks ties."""
    stem, is_id = profiles.stem(table, column)
    is_key, nothing = keys.get(table) == column, (Grounds.NONE, 0)
    if is_key and (target == table or singular(stem) in ("", table_stem(table))):
        return nothing
    values, theirs = profiles.distinct(table, column), profiles.distinct(target, keys[target])
    are_integers = profiles.share_like(table, column, INTEGER) == 1
    # The key's own name counts too, as `custkey` does for `customer`, unless it is a word like `name`.
    name, key = table_stem(target), profiles.stem(target, keys[target])
    spellings = [word for word in (name, key.text if key.is_id else "") if word]
    endings = [word for word in spellings if (singular(stem) if is_id else stem).endswith(word)]
    if endings and (is_id or stem in spellings or not are_integers):
        share = share_among(values, theirs)
        if share >= NAMED_SHARE or (is_id and stem in spellings and (share > 0 or math.isnan(share))):
            return Grounds.NAMED, max(len(word) + (word == name) / 2 for word in endings)
    is_included = share_among(values.head(_FIRST_VALUES), theirs) >= NAMED_SHARE
    if is_key or not (is_included and share_among(values, theirs) >= _UNNAMED_SHARE):
        return nothing
    cells = profiles.texts(table, column)
    if target == table and 2 * (cells == profiles.texts(table, keys[table])).sum() > cells.count():
        return nothing  # A copy of the key.
    coverage = len(values) / len(theirs)
    if _are_telling(values, theirs, are_integers) and not profiles.share_like(
        table, column, f"{FRACTION}|{DATE}"
    ):
        return Grounds.VALUES, coverage
    words = [word for word in (*words_of(column), _LINK.sub("", stem)) if len(word) > 3]
    if (is_id or _LINK.search(stem)) and name.startswith((*words, *([stem] if len(stem) > 2 else []))):
        return Grounds.ALIKE, coverage
    if target == table and _SUPERIOR.search(stem):
        return Grounds.ROLE, 1
    if name.endswith(_PEOPLE) and _AGENT.search(stem):
        return Grounds.ROLE, 0
    is_covering = is_id and stem and coverage >= _UNNAMED_SHARE and len(values) >= _VALUES_TO_COVER
    return (Grounds.COVERING, coverage) if is_covering else nothing


def _are_telling(values: pl.Series, keys: pl.Series, are_integers: bool) -> bool:
    """Whether chance would seldom put all these values among the keys."""
    if not are_integers:
        return len(values) >= 3 and (values.str.len_chars() > 1).all()
    numbers, own = (texts.cast(pl.Int64, strict=False).drop_nulls().to_numpy() for texts in (keys, values))
    low, high = int(own.min()), int(own.max())
    density = int(((numbers >= low) & (numbers <= high)).sum()) / (high - low + 1)
    return density < NAMED_SHARE and bool(density ** len(own) < _CHANCE)
