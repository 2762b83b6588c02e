"""The deduced facts that a result shows, as rows for `change_table`."""

from collections.abc import Iterable

import numpy as np

from hornbeam.deduction.chase.cells import is_known
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.results import still_unknown
from hornbeam.deduction.updates.reindexing import Translator
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, distinct_facts, where
from hornbeam.graph.vocabulary import ATTRIBUTE, Vocabulary
from hornbeam.matching.matches import batched
from hornbeam.matching.search import find_targets
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import Ids, dense_codes
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.fact_base import FactBase

_FEW_ROWS = 1 << 14


def shown_among(base: FactBase, parts: Iterable[Ints]) -> list[Ints]:
    """The edges, labels and known values."""
    shown = []
    for rows in batched(parts, _FEW_ROWS, _FEW_ROWS):
        if not (is_shown := base.vocabulary.are_of(rows, EDGE, LABEL)).all():
            is_shown |= base.vocabulary.are_of(rows, ATTRIBUTE) & is_known(base, rows[:, TARGET])
            rows = rows if is_shown.all() else where(rows, is_shown)
        shown.append(rows)
    return shown


def every_shown(chase: Chase, vocabulary: Vocabulary) -> list[Ints]:
    """All of a chase's, with the ids of a vocabulary, which gains the names that it lacks."""
    base, own = chase.base, chase.base.vocabulary
    unknown = rows_of(*chase.cells().keys(still_unknown(chase)).T, FIRST_TOKEN, 0)
    translated = Translator(own, vocabulary, add=True).facts
    parts = []
    for arc in own.arcs_of(EDGE, LABEL, ATTRIBUTE):
        if base.facts.directories[arc].any():
            rows, tokens = base.appended(arc), where(unknown, unknown[:, ARC] == arc)
            known = shown_among(base, [rows if rows[:, RANK].all() else where(rows, rows[:, RANK] > 0)])
            if vocabulary is not own:
                known = [translated(own.predicate(arc), rows) for rows in known]
                tokens = translated(own.predicate(arc), tokens, are_tokens=True)
            parts += [*known, tokens]
    return parts


def unknown_values(chase: Chase, taken: list[Ints], given: list[Ints]) -> tuple[Ints, Ints]:
    """Among the attributes of the facts that an update took and gave, those unknown before it and after.

    An attribute is unknown if it has tokens and no value, and what it had before follows from counting.
    """
    if not chase.logic.effects:
        return NO_ROWS, NO_ROWS
    is_created = np.zeros(2 * len(chase.base.vocabulary.predicates), np.bool_)
    is_created[[arc for effect in chase.logic.effects for arc in effect[:2] if arc >= 0]] = True
    lost, gained = (
        distinct_facts(*(where(k, is_created.take(k[:, ARC])) for k in batched(parts, _FEW_ROWS, _FEW_ROWS)))
        for parts in (taken, given)
    )
    if not len(rows := np.concatenate([lost, gained])):
        return NO_ROWS, NO_ROWS
    cells, firsts = dense_codes([rows[:, ARC], rows[:, SOURCE]], len(rows))
    keys = rows_of(rows[firsts, ARC], rows[firsts, SOURCE], FIRST_TOKEN, 0)

    def counts(owners: Ids, targets: Ints) -> Longs:
        """For each attribute, the number of its values and of its tokens."""
        places = 2 * owners + (targets >= FIRST_TOKEN)
        return np.bincount(places, minlength=2 * len(keys)).reshape(-1, 2)

    now = counts(*find_targets(chase.base, keys[:, ARC], keys[:, SOURCE]).T)
    then = now + counts(cells[: len(lost)], lost[:, TARGET]) - counts(cells[len(lost) :], gained[:, TARGET])
    before, after = (where(keys, (values == 0) & (tokens > 0)) for values, tokens in (then.T, now.T))
    return before, after
