"""Finding an arc's candidate terms, and sampling training examples with negatives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks import search
from hornbeam.models.walks.answers import collect_examples
from hornbeam.models.walks.evidence import all_priors
from hornbeam.models.walks.layout import (
    CHAIN,
    TERM_FEATURES,
    Evidence,
    Examples,
    WalkScratch,
)
from hornbeam.models.walks.memory import MAX_EVIDENCE, new_evidence, new_scratch
from hornbeam.models.walks.questions import questions_of
from hornbeam.models.walks.terms import Terms
from hornbeam.models.walks.traces import evidence_for
from hornbeam.prediction.query_graph import NOBODY
from hornbeam.runtime.arrays import Ints, Longs, offsets_of, rows_of, run_starts
from hornbeam.runtime.sorted_keys import spread
from hornbeam.runtime.workers import Workers

_BATCH = 16
_CATALOGUE_SLOTS = 2**18
_EXAMPLE_ROWS = 2**23
_FAMILY_STEPS = 1.5e8
"""Families have few weights, and where their questions cost most, a thousand or so settle them."""
_MOST_CONTRASTS, _TRIAL_FACTS = 500, 10
_SHORT = 2
"""Paths up to this length come first. Longer ones are so many that they would crowd them out."""
_LONGEST = 6
_WALKS_IN_REACH = 3e7


def affordable_length(index: WalkIndex, walks_per_node: float = np.inf) -> int:
    """The longest paths worth searching for: short on a dense graph, and long on a sparse one."""
    sources, targets = (ends[index.edges] for ends in (index.adjacency.sources, index.adjacency.targets))
    walks = np.ones(len(index.starts) - 1)
    most = min(_WALKS_IN_REACH, walks_per_node * len(walks))
    for length in range(1, _LONGEST + 1):
        walks = np.bincount(sources, walks[targets], len(walks)).astype(np.float64)
        if length > 3 and len(sources) and np.median(walks[sources]) > most:
            return length - 1
    return _LONGEST


def candidate_numbers(examples: Examples) -> Longs:
    """For each row of evidence, its candidate's number among those of all the questions."""
    firsts = np.repeat(examples.candidate_ends[:-1], np.diff(examples.evidence_ends))
    return firsts + examples.evidence.nodes[: len(firsts)]


def kept_apart(examples: Examples) -> Examples:
    """A copy that outlasts the thread's next examples."""
    found, size = examples.evidence, examples.evidence_ends[-1:]
    rows = slice(size[0])
    evidence = Evidence(found.nodes[rows].copy(), found.terms[rows].copy(), found.values[rows].copy(), size)
    return examples._replace(evidence=evidence)


@dataclass(frozen=True)
class ExampleSampler:
    """Works on one arc, in one of the workers' threads. Facts are rows of source and answer."""

    index: WalkIndex
    arc: int
    workers: Workers
    random: np.random.Generator

    @property
    def scratch(self) -> WalkScratch:
        return self.workers.scratch("walks", lambda: new_scratch(self.index))

    @property
    def nodes(self) -> int:
        return len(self.index.starts) - 1

    def _batches(self, facts: Ints) -> Iterator[tuple[int, Ints]]:
        for first in range(0, len(facts), _BATCH):
            if self.workers.cut_short:
                return
            yield first, facts[first : first + _BATCH]

    def find_chains(self, facts: Ints, length: int, most: int) -> Terms:
        """The relation paths that best lead from source to answer, best first. Their trust is their merit."""
        facts = facts[:0] if self.workers.cut_short else facts
        trees = search.SearchTrees(
            np.empty((2 * search.BRANCHES, 5), np.int32),
            np.empty(2 * search.BRANCHES),
            np.empty(2 * search.BRANCHES, np.int64),
            np.empty(2 * search.BRANCHES, np.int64),
            self.workers.scratch("first_at", lambda: np.full(self.nodes, -1, np.int32)),
        )
        slots = min(_CATALOGUE_SLOTS, 1 << (len(facts) * 1024).bit_length())
        catalogue = search.Catalogue(
            np.zeros(slots, np.int64),
            np.empty((slots, length), np.int32),
            np.zeros((slots, 4)),
            np.zeros(1, np.int64),
        )
        for first, batch in self._batches(facts):
            search.search_paths(self.index, self.arc, batch, first + 1, trees, catalogue)
        found = np.flatnonzero(catalogue.statistics[:, search.SUPPORT] >= min(2, max(len(facts), 1)))
        paths, (support, merit) = catalogue.paths[found], catalogue.statistics[found, :2].T
        # Discount about one fact, and longer paths, of which more match by chance. Both factors are tuned.
        lengths = np.count_nonzero(paths >= 0, axis=1)
        merit = merit * (support - 0.9) / support * 0.7**lengths
        best = np.lexsort((*paths.T, -merit, lengths > _SHORT))[:most]
        return Terms.of(CHAIN, paths[best], merit[best] / max(len(facts), 1))

    def affordable(self, terms: Terms, facts: Ints, work: int, family_work: float = np.inf) -> Terms:
        """Fit a question in so many steps: drop costly chains with little trust, and costly families."""
        trial = facts[: min(_TRIAL_FACTS + len(facts) // 200, len(facts) // 8 + 2)]
        self.examples(terms, trial, 1)
        cost = self.scratch.work[: len(terms)] / max(len(trial), 1)
        chains = np.flatnonzero(terms.lengths > 1)
        chains = chains[
            np.lexsort((-terms.trust[chains] / (cost[chains] + 20), terms.lengths[chains] > _SHORT))
        ]
        families = terms.families[np.argsort(cost[terms.families], kind="stable")]
        dropped = chains[np.cumsum(cost[chains]) > work], families[np.cumsum(cost[families]) > family_work]
        return terms[np.delete(np.arange(len(terms)), np.concatenate(dropped))]

    def common_arcs(self, nodes: Ints, share: float) -> Longs:
        """The arcs that leave more than this share of the nodes, commonest first."""
        distinct, repeats = np.unique(nodes, return_counts=True)
        starts = self.index.starts[distinct]
        owners, positions = spread(starts, self.index.starts[distinct + 1] - starts)
        arcs = self.index.arcs[positions]
        is_first = run_starts(owners) | run_starts(arcs)
        counts = np.bincount(arcs[is_first], repeats[owners[is_first]])
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > share * len(nodes))]

    def examples(self, terms: Terms, facts: Ints, rivals: int, sharing: float = np.inf) -> Examples:
        """Examples while memory and `_FAMILY_STEPS` last. They are overwritten by the thread's next call."""
        questions = questions_of(self.index, self.arc, facts, rivals, sharing, self.random)
        plan, scratch, families = terms.plan(self.arc), self.scratch, terms.families
        priors = all_priors(self.index, plan, scratch)
        evidence = self.workers.scratch("examples", lambda: new_evidence(_EXAMPLE_ROWS + MAX_EVIDENCE))
        evidence.size[0] = filed = 0
        scratch.work[:] = 0
        ends, counts = np.zeros((2, len(questions.batch) + 1), np.int64), np.diff(questions.answer_ends)
        room = len(facts) + (questions.rivals + 1).sum() + len(questions.random_nodes)
        offsets, candidates = np.empty(room, np.float32), np.empty(room, np.int32)
        examples = Examples(evidence, ends[0], ends[1], offsets, counts.astype(np.int32), candidates)
        for first, batch in self._batches(questions.batch):
            filed = first + len(batch)
            collect_examples(self.index, plan, priors, scratch, questions, (first, filed), examples)
            if evidence.size[0] > _EXAMPLE_ROWS or scratch.work[families].sum() > _FAMILY_STEPS:
                break
        # A question that filled the last row may have lost some.
        filed = min(filed, int(np.count_nonzero(ends[0, 1 : filed + 1] < len(evidence.nodes))))
        used, kept = slice(ends[1, filed]), slice(filed + 1)
        return Examples(
            evidence,
            ends[0, kept],
            ends[1, kept],
            offsets[used],
            examples.true_counts[:filed],
            candidates[used],
        )

    def contrasts(self, terms: Terms, facts: Ints, rejected: Ints) -> Examples:
        """An example for each rejected fact, which is the one rival of a true fact."""
        rejected = rejected[: _MOST_CONTRASTS if len(facts) else 0]
        plan, parts = (
            terms.plan(self.arc),
            [(np.zeros(0, np.int32), np.zeros((0, TERM_FEATURES), np.float32))],
        )
        for number, (source, wrong) in enumerate(rejected.tolist()):
            own = facts[facts[:, 0] == source]
            true = own[:1] if len(own) else facts[[number % len(facts)]]
            for question, answer in ((true, true[0, 1]), (rows_of(source, NOBODY), wrong)):
                parts.append(evidence_for(self.index, plan, self.scratch, question, [answer])[1:])
        ends = offsets_of(np.array([len(found) for found, _ in parts[1:]]))
        places = np.repeat(np.arange(2 * len(rejected), dtype=np.int32) % 2, np.diff(ends))
        found, values = map(np.concatenate, zip(*parts, strict=True))
        evidence = Evidence(places, found, values, ends[-1:])
        offsets = np.zeros(2 * len(rejected), np.float32)
        ones = np.ones(len(rejected), np.int32)
        return Examples(evidence, ends[::2].copy(), 2 * np.arange(len(rejected) + 1), offsets, ones)
