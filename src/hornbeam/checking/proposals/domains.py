"""Constraints on an attribute's values: a range, a list, or a pattern."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import cast

import numpy as np
import polars as pl

from hornbeam.checking.proposals.attributes import Holdings
from hornbeam.checking.proposals.proposal import VALUE_READ, Proposal, X, spoken
from hornbeam.graph.values import NUMBER, TEXT, Value
from hornbeam.rules.syntax import (
    Attribute,
    Contradiction,
    Literal,
    Membership,
    Negation,
    Operator,
    ValueComparison,
    format_expression,
)
from hornbeam.runtime.arrays import Flags, Floats, run_starts

_DEGREES = {90: r"lat(itude)?", 180: r"lo?ng?|longitude"}
_RARE = 0.01
"""A larger share of odd values is a second usual kind, and no set of mistakes."""
_SURPRISE = 7
"""A gap in the tail is a mistake at this many times the usual one, which chance gives once in e^7."""
_LEAST_ROOM, _MOST_ROOM = 1.5, 20
"""As factors of the values' spread. A tail that needs more room, as populations do, has no bound."""
_LONGEST_LIST, _USES_PER_LISTED = 12, 10
_LOOKALIKE = 0.75
_ALPHABETS = ("0-9", "A-Z", "a-z", "A-Z0-9", "a-z0-9", "A-Za-z", "A-Za-z0-9")
_MAIL = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"


def _proposal(held: Holdings, says: str, is_exception: Flags, *tests: Literal) -> Proposal:
    body: tuple[Literal, ...] = (
        *held.population.scoping(X),
        ValueComparison(Attribute(X, held.name), "=", VALUE_READ),
        Negation(tests),
    )
    title = f"the {spoken(held.name)} of every {held.population.noun} {says}"
    return Proposal(title, Contradiction(), body, "node", *held.tally(is_exception))


def _few(count: int) -> int:
    """How many of some values may be taken for mistakes."""
    return max(int(_RARE * count), 1)


def of_values(held: Holdings) -> Iterator[Proposal]:
    distinct, places, uses = np.unique(held.values, return_inverse=True, return_counts=True)
    kinds, texts = held.graph.values.decode(distinct)
    if (kinds == NUMBER).all():
        yield from _range(held, texts.cast(pl.Float64).to_numpy()[places])
    elif (kinds == TEXT).all() and len(distinct) > 1:
        if listed := _listed(texts.to_list(), uses.tolist()):
            test = Membership(VALUE_READ, tuple(Value(TEXT, text) for text in sorted(listed)))
            says = (
                f"is {' or '.join(sorted(listed))}"
                if len(listed) < 4
                else f"is one of {len(listed)} known values"
            )
            yield _proposal(held, says, ~texts.is_in(listed).to_numpy()[places], test)
        elif pattern := _pattern(texts.gather(places)):
            fits = texts.str.contains(pattern).to_numpy()
            matches = ValueComparison(VALUE_READ, "matches", Value(TEXT, pattern))
            if (fitting := texts.filter(fits).sort()).is_empty():
                return
            example = fitting[len(fitting) // 2]
            says = "is an email address" if pattern == _MAIL else f"is written like {example}"
            yield _proposal(held, says, ~fits[places], matches)


def _range(held: Holdings, numbers: Floats) -> Iterator[Proposal]:
    ordered, last_word = np.sort(numbers), re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", held.name)[-1].lower()
    degrees = next((limit for limit, words in _DEGREES.items() if re.fullmatch(words, last_word)), 0)
    if degrees and np.median(np.abs(numbers)) <= degrees:
        low, high = -float(degrees), float(degrees)
    elif run_starts(ordered).sum() <= 2 or (
        run_starts(ordered).all() and np.ptp(ordered) < 2 * len(ordered) and not (ordered % 1).any()
    ):
        return  # A flag, or a serial number.
    else:
        low, high = -_upper_bound(-ordered[::-1]), _upper_bound(ordered)
    bounds: list[tuple[Operator, float]] = [(">=", low), ("<=", high)]
    if tests := [ValueComparison(VALUE_READ, sign, Value.of(k)) for sign, k in bounds if math.isfinite(k)]:
        words = [format_expression(test.right) for test in tests]
        says = f"from {words[0]} to" if len(tests) == 2 else "at least" if math.isfinite(low) else "at most"
        yield _proposal(held, f"is {says} {words[-1]}", (numbers < low) | (numbers > high), *tests)


def _upper_bound(ordered: Floats) -> float:
    """A round number with room for new values, below the few that a wide gap sets apart from the rest."""
    few = min(_few(len(ordered)), (len(ordered) - 1) // 2)
    lowest = ordered[few]
    sizes = ordered[ordered > lowest] - lowest
    if len(sizes) <= few:
        return 0 if ordered[-1] <= 0 else math.inf
    # Hill's estimate of the tail, from the values just below those that may be mistakes.
    below, tail = sizes[: len(sizes) - few][-max(2 * few, 10) :], sizes[len(sizes) - few - 1 :]
    room = max(math.exp(min(_SURPRISE * np.log(below / below[0]).mean(), 700)), _LEAST_ROOM)
    is_apart = tail[1:] > tail[:-1] * max(room, 2)
    size = float(tail[is_apart.argmax() if is_apart.any() else -1])
    if lowest + size <= 0 <= lowest + room * size:  # Zero is the natural bound of amounts.
        return 0
    if room > _MOST_ROOM:
        return math.inf
    step = 10 ** Decimal(math.floor(math.log10(size / 2)))
    step = step if (ordered % 1).any() else max(step, Decimal(1))
    return float(math.ceil(Decimal(float(lowest + room * size)) / step) * step)


def _listed(texts: list[str], uses: list[int]) -> list[str]:
    """A short list that the values keep to, without those that are rare and either far rarer or misspelt."""
    from rapidfuzz.distance.DamerauLevenshtein import normalized_similarity

    if len(texts) > _LONGEST_LIST + _few(total := sum(uses)) * 5:
        return []
    listed: dict[str, int] = {}
    for count, text in sorted(zip(uses, texts, strict=True), reverse=True):
        is_misspelt = any(
            10 * count <= usual and normalized_similarity(text.casefold(), other.casefold()) >= _LOOKALIKE
            for other, usual in listed.items()
        )
        if not (is_misspelt or count <= min(_few(total), min(listed.values(), default=0) // 25)):
            listed[text] = count
        if len(listed) > _LONGEST_LIST:
            return []
    # A value that is seen once suggests others that are not seen yet (Good and Turing).
    is_closed = min(listed.values()) > 1 and total >= _USES_PER_LISTED * len(listed)
    return list(listed) if is_closed and len(listed) > 1 else []


def _pattern(texts: pl.Series) -> str | None:
    """The fields and separators of a code. Free text has none."""
    allowed = _few(len(texts))
    if cast(float, texts.str.contains(_MAIL).mean()) > 0.5:
        return _MAIL
    skeletons = texts.str.replace_all("[A-Za-z0-9]+", "0")
    skeleton = str(skeletons.mode().min())
    if (skeletons != skeleton).sum() > allowed or len(skeleton) > 15 or "0" not in skeleton:
        return None
    fields = texts.filter(skeletons == skeleton).str.extract_all("[A-Za-z0-9]+")
    pieces, is_code = [], False
    for number in range(skeleton.count("0")):
        field = fields.list.get(number)
        alphabet = next(k for k in _ALPHABETS if (~field.str.contains(f"^[{k}]+$")).sum() <= allowed / 2)
        length = cast(int, (lengths := field.str.len_bytes()).mode().min())
        is_fixed = (lengths != length).sum() <= allowed
        pieces.append(f"[{alphabet}]" + (f"{{{length}}}" if is_fixed else "+"))
        is_code |= is_fixed
    separators = [pl.escape_regex(part).replace("\\-", "-") for part in skeleton.split("0")]
    return f"^{''.join(chain(*zip(separators, [*pieces, '$'], strict=True)))}" if is_code else None
