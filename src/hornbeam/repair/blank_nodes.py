"""Telling a blank node from the others by its facts, since its label means nothing outside its file."""

from collections import defaultdict, deque
from collections.abc import Iterator

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.iris import BLANK
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.values import UNKNOWN
from hornbeam.io.graphs.scopes import NAMES_BLANK_NODE

Fact = tuple[str, ...]


def blank_ends(fact: Fact) -> list[str]:
    subject, _, target, kind = fact
    return [
        name
        for name in ((subject, target) if kind in (EDGE, LABEL) else (subject,))
        if name.startswith(BLANK)
    ]


def descriptions(facts: pl.DataFrame, wanted: set[str]) -> Iterator[tuple[str, list[Fact]]]:
    """Blank nodes with facts that no other has all of, or with none if there are no such facts.

    The facts may name blank nodes that were given earlier, and those are given whether wanted or not.
    """
    if not wanted:
        return
    found, given = _described(facts.filter(NAMES_BLANK_NODE).remove(kind=UNKNOWN)[FACT_COLUMNS]), set(wanted)
    for node in reversed(found):
        if node in given:
            given.update(name for fact in found[node] for name in blank_ends(fact))
    yield from ((node, own) for node, own in found.items() if node in given)
    yield from ((node, []) for node in sorted(wanted - found.keys()))


def _described(facts: pl.DataFrame) -> dict[str, list[Fact]]:
    """Outwards from the named nodes. Values are compared as a store may compare them: by their meaning."""
    holders = defaultdict[Fact, set[str]](set)
    own = defaultdict[str, list[tuple[Fact, Fact]]](list)
    for fact, meaning in zip(facts.iter_rows(), split_spellings(facts)[0].iter_rows(), strict=True):
        for node in dict.fromkeys(blank_ends(fact)):
            shape = tuple("" if at in (0, 2) and name == node else name for at, name in enumerate(meaning))
            holders[shape].add(node)
            own[node].append((shape, fact))
    found, pending = dict[str, list[Fact]](), deque(sorted(own))
    while pending:
        if (node := pending.popleft()) in found:
            continue
        usable = [
            (shape, fact)
            for shape, fact in own[node]
            if all(k in found or k == node for k in blank_ends(fact))
        ]
        chosen, rivals = list[Fact](), None
        for shape, fact in sorted(usable, key=lambda pair: len(holders[pair[0]])):
            fewer = holders[shape] if rivals is None else rivals & holders[shape]
            if rivals is None or len(fewer) < len(rivals):
                chosen, rivals = [*chosen, fact], fewer
        if rivals == {node}:
            found[node] = chosen
            pending += (name for _, fact in own[node] for name in blank_ends(fact))
    return found
