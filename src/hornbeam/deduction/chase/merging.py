"""The steps between rounds that merge nodes, and that number deduced edges."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import KEYED
from hornbeam.graph.columns import EDGE
from hornbeam.graph.rows import NO_ROWS, RANK, SOURCE, TARGET, distinct_facts, where
from hornbeam.graph.vocabulary import Predicate
from hornbeam.matching.groups import differing_pairs
from hornbeam.matching.matches import all_matches, distinct_matches, matches_from
from hornbeam.matching.operations import extended
from hornbeam.matching.pattern import NEGATED, Link, Pattern
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.components import components
from hornbeam.storage.auxiliary import ALIASES, EDGE_START, MERGED_INTO
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

_PAIRS_PER_NODE = 2


def merge_nodes(logic: LogicProgram, rank: int, limit: int) -> Ints:
    """Join the groups that the keys equate, by facts of this rank and the next. Return those as a delta.

    A group's first name is its least id. A large group's members are linked by a few pairs each.
    """
    base, found = logic.base, [np.empty((0, 2), np.int32)]
    for clause, _, terms in logic.merging:
        body = clause.body
        for term in terms:
            body = extended(body, Pattern((Link(base.arc(ALIASES), term, 0, sense=NEGATED),)))
        found.append(distinct_matches(_linking_pairs(base, body, terms), 2, logic.rules[clause.rule], limit))
    pairs = np.concatenate(found)
    nodes, firsts = components(pairs[:, 0], pairs[:, 1])
    delta = where(rows_of(base.arc(MERGED_INTO), nodes, firsts, rank + 1), nodes != firsts)
    base.add(rows_of(base.arc(KEYED), *pairs.T, rank))
    base.add(np.concatenate([delta, rows_of(base.arc(ALIASES), delta[:, SOURCE], 0, rank + 1)]))
    delta[:, RANK] = ABSENT_RANK
    return delta


def _linking_pairs(base: FactBase, body: Pattern, terms: Sequence[int]) -> Iterator[Ints]:
    """All matches while they are few, which is quickest, and past that only enough to link each group."""
    if body.operations and (paired := differing_pairs(base, body, terms)):
        yield paired.rows
        return
    room = _PAIRS_PER_NODE * len(base.vocabulary.nodes)
    for rows in (batches := all_matches(base, body, terms)):
        yield rows
        if (room := room - len(rows)) < 0:
            paired = differing_pairs(base, body, terms)
            yield from [paired.rows] if paired else batches
            return


def are_aliases(base: FactBase, nodes: Ints) -> Flags:
    if ALIASES not in base.vocabulary:
        return np.zeros(len(nodes), np.bool_)
    return np.less(base.ranks(rows_of(base.arc(ALIASES), nodes, 0)), ABSENT_RANK)


def merged_groups(base: FactBase) -> pl.DataFrame:
    """`group node`: a row for each name of each merged node. `group` is its first name."""
    rows = base.rows(base.arc(MERGED_INTO)) if MERGED_INTO in base.vocabulary else NO_ROWS
    rows = rows[are_aliases(base, rows[:, SOURCE]) & ~are_aliases(base, rows[:, TARGET])]
    firsts = np.unique(rows[:, TARGET])
    groups, nodes = (
        base.vocabulary.nodes.decode(np.append(rows[:, end], firsts)) for end in (TARGET, SOURCE)
    )
    return pl.DataFrame({"group": groups, "node": nodes}).sort("group", "node")


def number_deduced_edges(base: FactBase) -> None:
    """Number the edges that `as` could match and that have no number yet. They have no properties."""
    for start in base.vocabulary.arcs_of(EDGE_START):
        relation = base.vocabulary.predicate(start).name
        arc, end = base.arc(Predicate(EDGE, relation)), base.edge_arcs(relation)[1]
        if len(deduced := distinct_facts(base.appended(arc))):
            pattern = Pattern((Link(start, ~0, ~1), Link(end, ~0, ~2)))
            numbered = matches_from(base, pattern, [~1, ~2], deduced[:, SOURCE:RANK], [])
            known = np.concatenate([rows[:, 0].copy() for rows in numbered])
            base.number_edges(relation, np.delete(deduced, known, axis=0)[:, SOURCE:RANK])
