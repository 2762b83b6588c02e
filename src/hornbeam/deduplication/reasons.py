"""In words, what two nodes agree and differ in."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.deduplication.fields import Field, Role
from hornbeam.deduplication.set_levels import NONE, OVERLAPS
from hornbeam.deduplication.shape_levels import CLASHING
from hornbeam.deduplication.text_levels import EQUAL, PARTLY
from hornbeam.runtime.arrays import Flags, Ints

_HEADINGS = SAME, SIMILAR, SHARED, DIFFERENT, AGAINST = "Same", "Similar", "Shared", "Different", "But"
_AMOUNTS = ["nearly all", "most", "some", "a few", None]
_LONGEST = 60


def pair_reasons(fields: Sequence[Field], pairs: Ints, levels: np.ndarray, has_group: Flags) -> pl.Series:
    """As in `Same: born "1855". Similar: name "Fred Oak" / "Alfred Oak". Different: city "Ely" / "Rye".`"""
    parts: dict[str, list[pl.Expr]] = defaultdict(list)
    columns = {"has_group": pl.Series(has_group)}
    for number, field in enumerate(fields):
        name = re.sub(r"\w+://\S*[/#]", "", field.name)
        columns[f"level {number}"], level = pl.Series(levels[number]), pl.col(f"level {number}")
        if field.shown is not None:
            sides = f"first {number}", f"second {number}"
            columns |= {side: field.shown.gather(end) for side, end in zip(sides, pairs, strict=True)}
            first, second = (_quoted(pl.col(side)) for side in sides)
            one = pl.concat_str(pl.lit(name), first, separator=" ")
            both = pl.concat_str(one, second, separator=" / ")
            parts[SAME].append(
                pl.when(level == EQUAL).then(
                    pl.when(first == second).then(one).otherwise(pl.lit(f"a value of {name}"))
                )
            )
            parts[SIMILAR].append(pl.when(level > EQUAL, level < PARTLY).then(both))
            parts[DIFFERENT].append(pl.when(level >= PARTLY).then(both))
        elif field.role in (Role.SHAPE, Role.LINKS):
            parts[AGAINST].append(pl.when(level == CLASHING).then(pl.lit(name)))
        else:
            overlap = pl.when(level >= 0).then(level % OVERLAPS)
            texts = {number: f"{name} ({amount})" for number, amount in enumerate(_AMOUNTS) if amount}
            parts[SHARED].append(overlap.replace_strict(texts, default=None, return_dtype=pl.String))
            if field.role != Role.HALVES:
                parts[DIFFERENT].append(pl.when(overlap == NONE).then(pl.lit(name)))
    lists = {
        heading: pl.concat_str(parts[heading], separator=", ", ignore_nulls=True)
        for heading in _HEADINGS
        if parts[heading]
    }
    sentences = [pl.lit(f"{heading}: ") + text.replace("", None) + "." for heading, text in lists.items()]
    more = pl.when("has_group").then(pl.lit("Their other duplicates count too."))
    return (
        pl.LazyFrame(columns)
        .select(pl.concat_str(*sentences, more, separator=" ", ignore_nulls=True))
        .collect()
        .to_series()
    )


def _quoted(text: pl.Expr) -> pl.Expr:
    short = pl.when(text.str.len_chars() > _LONGEST).then(text.str.head(_LONGEST - 1) + "…").otherwise(text)
    return pl.format('"{}"', short)
