"""Turning an arc's training facts into questions."""

from typing import NamedTuple

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import EACH
from hornbeam.runtime.arrays import Flags, Floats, Ints, Ints2D, Longs, offsets_of, rows_of, run_starts
from hornbeam.runtime.sorted_keys import counts_in, pair_keys

_MOST_TRUE = 256
_RANDOM_PAIRS = 3
_GROWTH = 0.75
"""A question's wrong answers grow as this power of its true ones. It was tuned on validation facts."""


class TrainingQuestions(NamedTuple):
    """Training questions, and the random draws by which each gets its wrong answers."""

    batch: Ints2D
    answers: Ints
    answer_ends: Longs
    rivals: Longs
    """How many to sample among the nodes that rules reach."""
    phases: Floats
    """A uniform number, at which that systematic sample starts."""
    random_nodes: Ints
    random_ends: Longs
    stand_for: Floats
    """How many nodes each random one stands for, if no rule reaches it."""


def questions_of(
    index: WalkIndex, arc: int, facts: Ints, rivals: int, sharing: float, random: np.random.Generator
) -> TrainingQuestions:
    """The facts of a source with `sharing` answers or more make one question, and each other fact its own."""
    shares = counts_in(index.adjacency.pairs(arc)[0], facts[:, 0]) >= sharing
    leaders = _leaders(facts, shares)
    firsts, counts = np.unique(leaders, return_counts=True)
    scales = counts**_GROWTH
    return TrainingQuestions(
        rows_of(facts[firsts, 0], np.where(shares[firsts], EACH, facts[firsts, 1])),
        facts[np.argsort(leaders, kind="stable"), 1],
        offsets_of(counts),
        np.round(rivals * scales).astype(np.int64),
        random.random(len(firsts)),
        *_random_negatives(index, arc, np.round(_RANDOM_PAIRS * scales).astype(np.int64), random),
    )


def _leaders(facts: Ints, shares: Flags) -> Longs:
    """For each fact, the position of the one in its question that has the lowest answer.

    Questions come in that order, so if the facts are shuffled, the first are a fair sample of all.
    """
    order, places = np.argsort(pair_keys(*facts.T)), np.arange(len(facts))
    within_source = places - np.maximum.accumulate(places * run_starts(facts[order, 0]))
    leaders = np.empty(len(facts), np.int64)
    leaders[order] = order[places - within_source % _MOST_TRUE * shares[order]]
    return leaders


def _random_negatives(
    index: WalkIndex, arc: int, pairs: Longs, random: np.random.Generator
) -> tuple[Ints, Longs, Floats]:
    """For each question, so many pairs of an answer to another question and any node."""
    answers, size, nodes = index.adjacency.pairs(arc ^ 1)[0], int(pairs.sum()), len(index.starts) - 1
    drawn = rows_of(random.choice(answers, size), random.integers(nodes, size=size)).ravel()
    rates = counts_in(answers, drawn) / len(answers) + 1 / nodes
    return drawn, offsets_of(2 * pairs), 1 / (np.repeat(pairs, 2 * pairs) * rates)
