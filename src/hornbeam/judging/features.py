"""What calibration knows of a fact: where it stands as an answer from each end, with itself hidden."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.judging.names import shared_words
from hornbeam.models.scorer import ModelScorer
from hornbeam.models.standing import ABOVE, PRIOR, RIVAL_SCORE, SCORE, STANDING_COLUMNS, TOTAL
from hornbeam.numeric.mixtures import Features
from hornbeam.prediction.query_graph import NOBODY
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.runtime.workers import Workers

_AT_ONCE, _ROUGHLY_AT_ONCE = 500, 20_000
_LOWEST, _RAREST = -40.0, 0.003
_BRIEF = 5
"""The first columns of `Hearing.against`: the log chances, and whether each end has another answer."""


class Side(NamedTuple):
    """Some facts as answers to questions from one of their ends."""

    arcs: Ints
    sources: Ints
    answers: Ints
    standings: Floats
    known: Longs
    """How many other answers the graph has."""
    degrees: Longs
    """Of the sources, without the fact."""
    usual_answers: Floats
    """The mean number of answers in the relation, for a source that has any."""

    @property
    def log_chances(self) -> Floats:
        """That the fact is the answer, if the question lacks exactly one."""
        return np.asarray(self.standings[:, SCORE].clip(_LOWEST) - self.standings[:, TOTAL]).clip(-25, 0)

    @property
    def log_expectations(self) -> Floats:
        """The same, allowing for the more answers that a question lacks the more it has."""
        return np.asarray(self.log_chances + np.log1p(self.known))

    @property
    def log_rarities(self) -> Floats:
        """How rare it is in this relation to be a node's further answer."""
        return np.where(self.known > 0, np.log((1 - 1 / self.usual_answers).clip(_RAREST)), 0)


class Context(NamedTuple):
    """The features of some facts that need no model."""

    log_sizes: Floats
    """Of their relations."""
    is_linked: Flags
    """Whether another edge joins the two ends."""
    link_surprise: Floats
    """If so, minus the log of the chance that two nodes of these degrees are joined."""
    is_lone: Flags
    is_loop: Flags
    is_bare: Flags
    """Whether an end has no other edge."""
    shared_words: Floats


class Hearing(NamedTuple):
    asked: Side
    """From the end that has fewer answers."""
    other: Side
    context: Context
    groups: Ints

    @property
    def in_favour(self) -> Features:
        """The features that tell a true fact from other likely answers."""
        asked, other = self.asked, self.other
        columns = [
            asked.log_chances + other.log_chances,
            asked.log_expectations + other.log_expectations,
            asked.known == 0,
        ]
        for own in (asked, other):
            margins = own.standings[:, SCORE].clip(_LOWEST) - own.standings[:, RIVAL_SCORE]
            columns += [margins.clip(-15, 15), np.log1p(own.standings[:, ABOVE])]
        return self._features(columns, np.inf)

    @property
    def against(self) -> Features:
        """The features that tell an error from a true fact.

        A fact gains nothing from being the one answer that a whole relation lacks, and rivals are left out.
        Both would differ between a graph and its damaged copy.
        """
        asked, other = (side.log_expectations.clip(max=0) for side in (self.asked, self.other))
        columns = [asked - np.log1p(self.asked.known), asked + other, np.minimum(asked, other)]
        return self._features([*columns, self.asked.known == 0], 0)

    @property
    def in_brief(self) -> Features:
        """The few features that mean the same in every relation. The only groups are linked and not."""
        sides, context = (self.asked, self.other), self.context
        columns = [*self.against.values.T[:_BRIEF], *(side.log_rarities for side in sides)]
        columns += [
            context.is_linked,
            context.is_lone,
            context.is_loop,
            context.is_bare,
            context.shared_words,
        ]
        return Features(np.stack(columns, axis=1, dtype=np.float32), context.is_linked.astype(np.int32))

    def _features(self, columns: list[Any], highest: float) -> Features:
        columns += [self.other.known == 0, *self.context]
        for own, opposite in ((self.asked, self.other), (self.other, self.asked)):
            scores, expectations = (
                own.standings[:, SCORE].clip(_LOWEST),
                own.log_expectations.clip(max=highest),
            )
            by_rules, known = scores - own.standings[:, PRIOR].clip(_LOWEST), np.log1p(own.known)
            lift = (
                expectations - np.log(opposite.known + 0.5) + self.context.log_sizes
            )  # Over the answer's popularity.
            columns += [
                scores,
                expectations,
                expectations - known,
                lift,
                by_rules,
                np.abs(by_rules) < 1e-3,
                known,
            ]
            columns += [np.log1p(own.degrees), np.log(own.usual_answers), own.log_rarities]
        return Features(np.stack(columns, axis=1, dtype=np.float32), self.groups)


def folds_of(facts: Ints, count: int) -> Ints:
    return ((facts[:, SOURCE].astype(np.int64) * 40503 + facts[:, TARGET]) % 10007 % count).astype(np.int32)


def hear(
    scorers: Sequence[ModelScorer],
    facts: Ints,
    workers: Workers,
    is_lone: Flags | bool = False,
    roughly: bool = False,
) -> Hearing:
    """There is a scorer for each fold, all of one graph. `is_lone` tells whose twins were filled in."""
    query_graph, folds = scorers[0].query_graph, folds_of(facts, len(scorers))
    is_stored = query_graph.graph.has(facts)
    asked_arcs = np.array(list(map(query_graph.asked_arc, range(0, query_graph.graph.type_arc, 2))), np.int32)
    arcs = asked_arcs[facts[:, ARC] >> 1]
    with progress("Judging facts", 2 * len(facts)) as advance:

        def side(arcs: Ints) -> Side:
            sources, answers = np.where(arcs & 1, facts.T[[TARGET, SOURCE]], facts.T[[SOURCE, TARGET]])
            standings, known = np.empty((len(facts), STANDING_COLUMNS)), np.empty(len(facts), np.int64)

            def ask(rows: Longs) -> None:
                arc, hidden = int(arcs[rows[0]]), np.where(is_stored[rows], answers[rows], NOBODY)
                standings[rows] = scorers[folds[rows[0]]].standings(
                    arc, rows_of(sources[rows], hidden, answers[rows]), roughly
                )
                known[rows] = query_graph.answer_counts(arc, sources[rows]) - is_stored[rows]
                advance(len(rows))

            groups = [
                rows[np.argsort(sources[rows], kind="stable")]
                for rows in groups_of(arcs * len(scorers) + folds)
            ]
            size = _ROUGHLY_AT_ONCE if roughly else _AT_ONCE
            workers.map(ask, [rows[at : at + size] for rows in groups for at in range(0, len(rows), size)])
            degrees = (np.diff(query_graph.index.starts)[sources] - is_stored).clip(0)
            usual_answers = query_graph.sizes[arcs].clip(1) / query_graph.source_counts[arcs].clip(1)
            return Side(arcs, sources, answers, standings, known, degrees, usual_answers)

        asked, other = side(arcs), side(arcs ^ 1)

    is_linked, degrees = query_graph.link_counts(facts) > is_stored, asked.degrees * other.degrees
    context = Context(
        np.log(query_graph.sizes[arcs].clip(1)),
        is_linked,
        is_linked * np.log(max(len(query_graph.index.edges), 1) / degrees.clip(1)).clip(0, 8),
        np.broadcast_to(is_lone, len(facts)),
        facts[:, SOURCE] == facts[:, TARGET],
        degrees == 0,
        shared_words(query_graph.graph.nodes, facts[:, SOURCE], facts[:, TARGET]),
    )
    # The facts of a relation whose ends another edge joins are a group apart.
    return Hearing(asked, other, context, facts[:, ARC] + is_linked)
