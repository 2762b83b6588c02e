"""Training an LNN for each arc."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from hornbeam.graph.rows import ARC
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.embeddings.vectors import VectorScorer
from hornbeam.models.lnn.doubt import likely_missing
from hornbeam.models.lnn.loss import MarginPairs
from hornbeam.models.lnn.networks import ChainOfMixtures, MixtureOfPaths
from hornbeam.models.lnn.operators import check_alpha
from hornbeam.models.neural import torch_threads
from hornbeam.models.pacing import learn_arcs
from hornbeam.models.training_run import TrainingRun, held_out_mrr
from hornbeam.models.walks.layout import Examples
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.sampler import ExampleSampler, affordable_length, candidate_numbers
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.models.walks.terms import Terms
from hornbeam.prediction.query_graph import FactSet
from hornbeam.runtime.arrays import Singles
from hornbeam.runtime.messages import progress

_LONGEST = 5
_FACTS, _SEARCHED_FACTS, _CHAINS, _WORK = 600, 200, 1000, 25_000
_RIVALS, _STEPS = 32, 50
_TRIAL_RELATIONS, _TRIAL_FACTS = 8, 800
_GAMMAS, _STEP_SIZES = [0.1, 0.03, 0.01], [0.1, 0.2]


class Hyperparameters(NamedTuple):
    max_length: int
    gamma: float
    step_size: float


def descend(
    network: nn.Module, pairs: list[MarginPairs], gamma: float, optimiser: Any, random: np.random.Generator
) -> None:
    """One step."""
    optimiser.zero_grad()
    weights = network.train()()
    torch.autograd.backward([some.loss(weights, gamma, random) for some in pairs])
    optimiser.step()


@dataclass(frozen=True)
class Trainer:
    run: TrainingRun
    index: WalkIndex
    """The query graph's, with edge strengths if there is an embedding."""
    embedding: VectorScorer | None
    alpha: float | None
    """AND's threshold for a chain of mixtures, or `None` for a mixture of paths."""
    device: torch.device

    def train(self, max_length: int | None) -> tuple[RuleBook, Hyperparameters, bool]:
        """The rules, the setting that held-out facts chose, and whether time cut the training short."""
        run, longest = self.run, max_length or min(affordable_length(self.index), _LONGEST)
        if self.alpha is not None:
            check_alpha(self.alpha, longest)
        with torch_threads(1):  # The networks are small, so each worker trains its own.
            setting, hurried_choice = self._choose(longest)
            learned, hurried = learn_arcs(run, partial(self._learn, setting), run.relations, _FACTS)
        return self._book(learned), setting, hurried or hurried_choice

    def _book(self, learned: dict[int, Terms]) -> RuleBook:
        nothing = next(iter(learned.values()))[:0]
        terms = [learned.get(arc, nothing) for arc in self.run.arcs]
        return RuleBook.of(self.run.query_graph.graph.relations, terms)

    def _choose(self, longest: int) -> tuple[Hyperparameters, bool]:
        """Vary one choice at a time on a few relations, for up to a third of the time."""
        # A margin is in the units of a score, in which an average path counts this much.
        unit = 1.0 if self.embedding is None else self.index.strengths.mean()
        gammas = [float(f"{unit * gamma:.2g}") for gamma in _GAMMAS]
        run, best = self.run, Hyperparameters(longest, gammas[0], _STEP_SIZES[0])
        rows = run.random().permutation(run.held_out.rows)
        relations = [r for r in dict.fromkeys(rows[:, ARC].tolist()) if r in run.arcs]
        facts = FactSet(rows[np.isin(rows[:, ARC], relations[:_TRIAL_RELATIONS])][:_TRIAL_FACTS])
        choices: list[dict[str, Any]] = [
            *({"gamma": gamma} for gamma in gammas),
            *({"max_length": length} for length in range(longest - 1, max(longest - 3, 1), -1)),
            *({"step_size": size} for size in _STEP_SIZES[1:]),
        ]
        best_mrr, reserve = -1.0, run.seconds_left * 2 / 3
        with progress("Choosing settings", len(choices)) as advance:
            for choice in choices if relations else []:
                if run.seconds_left < max(reserve, 1e-9):
                    return best, True
                setting = best._replace(**choice)
                learned = run.workers.map(partial(self._learn, setting), facts.arcs)
                book = self._book(dict(zip(facts.arcs, learned, strict=True)))
                scorer = WalkScorer(book, run.query_graph, self.index)
                if (mrr := held_out_mrr(scorer, facts, run)) > best_mrr:
                    best, best_mrr = setting, mrr
                advance(1)
        return best, False

    def _learn(self, setting: Hyperparameters, arc: int, quota: int = _FACTS) -> Terms:
        run, random = self.run, self.run.random(arc, 2)
        sampler, facts = ExampleSampler(self.index, arc, run.workers, random), run.walkable_facts(arc)
        chains = sampler.find_chains(facts[-min(quota, _SEARCHED_FACTS) :], setting.max_length, _CHAINS)
        chains = sampler.affordable(chains, facts[:quota], _WORK)
        if not len(chains):
            return chains
        # The chains have no weights yet, so the wrong answers that they reach are drawn uniformly.
        examples = sampler.examples(chains, facts[:quota], _RIVALS)
        contrasts = sampler.contrasts(chains, facts, run.rejected.of(arc))
        chains = replace(chains, trust=_precisions(chains, examples) ** 2)
        network = MixtureOfPaths(chains) if self.alpha is None else ChainOfMixtures(chains, self.alpha)
        optimiser = torch.optim.Adam(network.to(self.device).parameters(), setting.step_size, eps=1e-12)
        doubtful = likely_missing(self.embedding, arc, facts[:, 0], examples) if self.embedding else None
        pairs = [MarginPairs(examples, self.device, doubtful), MarginPairs(contrasts, self.device)]
        for _ in range(_STEPS):
            if not run.workers.cut_short:
                descend(network, pairs, setting.gamma, optimiser, random)
        chains.weights[:, 0] = chains.strength[:] = network.eval()().detach().cpu().numpy()
        return chains[chains.strength > 0]


def _precisions(chains: Terms, examples: Examples) -> Singles:
    """For each relation path, about the share of its paths that end at the true answer."""
    evidence, rows = examples.evidence, slice(examples.evidence_ends[-1])
    terms, counts = evidence.terms[rows], np.abs(evidence.values[rows, 0])
    true = np.bincount(terms, counts * (evidence.nodes[rows] == 0), len(chains))
    every = np.bincount(terms, counts * np.exp(examples.offsets[candidate_numbers(examples)]), len(chains))
    return ((true + 0.05) / (every + 10)).astype(np.float32)
