"""What every method trains on: a graph, facts held out from it, and facts known to be false."""

from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import numpy as np

from hornbeam.graph.rows import ARC, NO_ROWS, where
from hornbeam.prediction.evaluation import rank_answers
from hornbeam.prediction.query_graph import FactSet, QueryGraph, oriented
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.arrays import Floats, Ints, rows_of
from hornbeam.runtime.workers import Workers

_HELD_OUT_SHARE = 0.05
_HELD_OUT_PER_RELATION = 200


class Effort(NamedTuple):
    """How much work training does, and how much the model then does for each question."""

    facts: int
    """To train on, over all relations."""
    fewest: int
    """To train on for each relation that has them."""
    most: int
    """To train on for any one relation."""
    searched: int
    """Between whose ends to search for chains, for each arc."""
    chains: int
    steps: int
    """Along chains, for an average question."""
    families: int
    """Of rules with constants, for each end."""
    evaluations: int
    """Of the loss, in the last fit. Each thousand facts add one."""
    family_steps: float = np.inf
    """For rules with constants, in an average question."""
    tolerance: float = 0
    """A fit ends when its next step promises less log-likelihood than this."""
    walks_per_node: float = np.inf
    """No longer chains are sought once a node's walks reach every other about so often, and so say little."""


FULL_EFFORT = Effort(
    facts=120_000,
    fewest=600,
    most=30_000,
    searched=20_000,
    chains=10_000,
    steps=30_000,
    families=40,
    evaluations=60,
)


@dataclass(frozen=True)
class TrainingRun:
    query_graph: QueryGraph
    held_out: FactSet
    """No weight is fitted to these. Those that the graph has may still be walked for other questions."""
    rejected: FactSet
    seed: int
    workers: Workers
    deadline: float = np.inf
    """When fitting must end, by `time.monotonic`."""
    effort: Effort = FULL_EFFORT
    linked_rate: float = 1
    """The share of the facts with linked ends that `paths` trains on."""

    @property
    def relations(self) -> range:
        return range(len(self.query_graph.graph.relations))

    @property
    def arcs(self) -> range:
        return range(self.query_graph.graph.type_arc)

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.workers.cut_short else self.deadline - monotonic()

    def place(self, arc: int) -> int:
        """An arc's number but for second names of relations, so that those change no random draw."""
        leading = self.query_graph.leading[: arc & ~1 : 2]
        return arc - 2 * int((leading >> 1 != np.arange(len(leading))).sum())

    def random(self, *purpose: int) -> np.random.Generator:
        """A generator of its own for each purpose, so that the order of work changes nothing."""
        return np.random.default_rng([self.seed, *purpose])

    def facts(self, arc: int) -> Ints:
        """The rows of source and answer to train on, shuffled in the same way for both directions."""
        pairs = self.query_graph.facts(arc & ~1)
        pairs = self.random(self.place(arc) >> 1).permutation(pairs[~self.held_out.has(arc & ~1, pairs)])
        return np.ascontiguousarray(oriented(pairs, arc))

    def walkable_facts(self, arc: int) -> Ints:
        """`facts`, without those whose answer has no other edge: hiding one would isolate the answer."""
        facts, starts = self.facts(arc), self.query_graph.index.starts
        return facts[starts[facts[:, 1] + 1] - starts[facts[:, 1]] > 1]


def hold_out(query_graph: QueryGraph, seed: int) -> FactSet:
    """A small random share of each relation's facts."""
    rows = [NO_ROWS]
    for relation in range(len(query_graph.graph.relations)):
        pairs = query_graph.facts(2 * relation)
        size = min(int(_HELD_OUT_SHARE * len(pairs)), _HELD_OUT_PER_RELATION)
        rows.append(
            rows_of(2 * relation, *np.random.default_rng([seed, relation]).permutation(pairs)[:size].T, 0)
        )
    return FactSet(np.concatenate(rows))


def linked_rate(query_graph: QueryGraph, asked: FactSet) -> float:
    """The share to keep of the facts whose ends another edge joins, for them to be as rare as among `asked`.

    It is 1 unless they are surely under half as common there, in odds.
    """
    graph = query_graph.graph
    stored = query_graph.link_counts(where(edges := graph.edges(), edges[:, ARC] < query_graph.own_arcs)) > 1
    linked = np.count_nonzero(query_graph.link_counts(asked.rows) > graph.has(asked.rows))
    most = (np.sqrt(linked) + 2) ** 2  # Four standard errors above the count.
    rate = (
        most / max(len(asked) - most, 1e-9) * np.count_nonzero(~stored) / max(np.count_nonzero(stored), 1e-9)
    )
    return float(rate) if rate < 0.5 else 1


def held_out_mrr(scorer: Scorer, facts: FactSet, run: TrainingRun) -> float:
    """The MRR on some of a run's held-out facts. Those that the graph has are hidden in turn."""

    def rank(arc: int) -> Floats:
        pairs = facts.of(arc)
        batch = scorer.query_graph.asking(arc, pairs)
        return rank_answers(scorer, arc, batch, pairs[:, 1], run.held_out.of(arc))

    return float(np.mean(1 / np.concatenate(run.workers.map(rank, facts.arcs)))) if len(facts) else 0.0
