"""Training an LNN for each directed label with the margin ranking loss."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hornbeam.learning.evaluation import held_out_mrr
from hornbeam.learning.lesson import Lesson
from hornbeam.learning.lnn.networks import ChainOfMixtures, MixtureOfPaths
from hornbeam.learning.lnn.operators import check_alpha
from hornbeam.learning.neural import torch_threads
from hornbeam.learning.pace import learn_relations
from hornbeam.learning.rule_book import RuleBook
from hornbeam.learning.scene import Facts
from hornbeam.learning.walk_scorer import WalkScorer
from hornbeam.learning.walks.layout import MEASURES, Examples, Index
from hornbeam.learning.walks.surveyor import Surveyor, affordable_length
from hornbeam.learning.walks.terms import Terms
from hornbeam.runtime.messages import progress

_FACTS, _SEARCHED_FACTS, _CHAINS, _WORK = 600, 200, 1000, 20_000
_RIVALS, _ROUNDS, _STEPS = 16, 2, 25
_TRIAL_RELATIONS, _TRIAL_FACTS = 8, 500
_GAMMAS, _STEP_SIZES = (1e-3, 1e-2, 1e-4), (0.1, 0.3, 0.03)
_HARD = 1.0


class Setting(NamedTuple):
    length: int
    gamma: float
    step_size: float


class Pairs:
    """True triples, each with false ones that answer the same question, and their path counts."""

    def __init__(self, examples: Examples, device: torch.device) -> None:
        evidence, starts = examples.evidence, examples.candidate_ends
        rows = slice(examples.evidence_ends[-1])
        triples = evidence.nodes[rows] + np.repeat(starts[:-1], np.diff(examples.evidence_ends))
        arrays = triples, evidence.terms[rows], evidence.values[rows, 0], starts[:-1], np.diff(starts) - 1
        self._triples, self._paths, self._counts, true, rivals = (
            torch.tensor(a, device=device) for a in arrays
        )
        self._true, self._rivals, self._size = true[rivals > 0], rivals[rivals > 0], int(starts[-1])

    def loss(self, weights: Tensor, gamma: float, random: np.random.Generator) -> Tensor:
        """Draw equally many true and false triples, and sum `max(0, false - true + gamma)` over the pairs."""
        scores = weights.new_zeros(self._size)
        scores = scores.index_add(0, self._triples, weights.index_select(0, self._paths) * self._counts)
        draws = torch.tensor(random.random((_RIVALS, len(self._true))), device=weights.device)
        false = self._true + 1 + (draws * self._rivals).long()
        return (scores[false] - scores[self._true] + gamma).relu().sum()


def descend(
    network: nn.Module, pairs: list[Pairs], setting: Setting, optimiser: Any, random: np.random.Generator
) -> None:
    """One step."""
    optimiser.zero_grad()
    weights = network()
    torch.stack([some.loss(weights, setting.gamma, random) for some in pairs]).sum().backward()
    optimiser.step()


@dataclass(frozen=True)
class Trainer:
    lesson: Lesson
    index: Index
    """The scene's, with edge strengths if there is an embedding."""
    alpha: float | None
    """AND's threshold for a chain of mixtures, or `None` for a mixture of paths."""
    device: torch.device

    def train(self, max_length: int | None) -> tuple[RuleBook, Setting, bool]:
        """The rules, the setting that held-out facts chose, and whether time cut the training short."""
        longest = max_length or min(affordable_length(self.index), 5)
        if self.alpha is not None:
            check_alpha(self.alpha, longest)
        with torch_threads(1):
            setting, chose = self._choose(longest)
            learned, hurried = learn_relations(
                self.lesson, lambda relation, quota: self._learn_both(relation, quota, setting), _FACTS
            )
        book = RuleBook.of(self.lesson.scene.graph.relations, [terms for both in learned for terms in both])
        return book, setting, hurried or not chose

    def _choose(self, longest: int) -> tuple[Setting, bool]:
        """Vary one choice at a time on a few relations, for up to a third of the time."""
        lesson, best = self.lesson, Setting(longest, _GAMMAS[0], _STEP_SIZES[0])
        rows = lesson.random().permutation(lesson.held_out.rows)
        relations = list(dict.fromkeys(r for r in rows[:, 0].tolist() if r in lesson.relations))[
            :_TRIAL_RELATIONS
        ]
        if not relations:
            return best, True
        facts, reserve = (
            Facts(rows[np.isin(rows[:, 0], relations)][:_TRIAL_FACTS]),
            lesson.seconds_left * 2 / 3,
        )
        names = [lesson.scene.relations[relation] for relation in lesson.relations]
        tried: dict[Setting, float] = {}
        choices = {
            "length": range(longest, max(longest - 3, 0), -1),
            "gamma": _GAMMAS,
            "step_size": _STEP_SIZES,
        }
        with progress("Choosing settings", sum(map(len, choices.values()))) as advance:
            for choice, values in choices.items():
                for setting in [best._replace(**{choice: value}) for value in values]:  # type: ignore[attr-defined]
                    if lesson.seconds_left < reserve or not lesson.seconds_left:
                        return best, False
                    if setting not in tried:
                        learned = lesson.workers.map(
                            lambda r, s=setting: self._learn_both(r, _FACTS, s), relations
                        )  # type: ignore[misc]
                        by_relation, nothing = (
                            dict(zip(relations, learned, strict=True)),
                            [learned[0][0][:0]] * 2,
                        )
                        book = RuleBook.of(
                            names, [t for r in lesson.relations for t in by_relation.get(r, nothing)]
                        )
                        tried[setting] = held_out_mrr(
                            WalkScorer(book, lesson.scene, self.index), facts, lesson.held_out
                        )
                        print(
                            setting,
                            round(tried[setting], 4),
                            round(__import__("time").process_time()),
                            flush=True,
                        )  # DEBUG
                        best = max(tried, key=tried.__getitem__)
                    advance(1)
        return best, True

    def _learn_both(self, relation: int, quota: int, setting: Setting) -> list[Terms]:
        return [self._learn(2 * relation + side, quota, setting) for side in (0, 1)]

    def _learn(self, label: int, quota: int, setting: Setting) -> Terms:
        lesson, random = self.lesson, self.lesson.random(label, 2)
        surveyor, facts = Surveyor(self.index, label, lesson.workers, random), lesson.walkable_facts(label)
        chains = surveyor.find_chains(facts[-min(quota, _SEARCHED_FACTS) :], setting.length, _CHAINS)
        chains = surveyor.affordable(chains, facts[:quota], _WORK)
        if not len(chains):
            return chains
        chains = replace(
            chains, trust=_precisions(chains, surveyor.examples(chains, facts[: quota // 3], _RIVALS))
        )
        network = MixtureOfPaths(chains) if self.alpha is None else ChainOfMixtures(chains, self.alpha)
        optimiser = torch.optim.Adam(network.to(self.device).parameters(), setting.step_size, eps=1e-12)
        contrasts = Pairs(surveyor.contrasts(chains, facts, lesson.rejected.of(label)), self.device)
        for _ in range(_ROUNDS):
            weighted = _weighted(chains, network)
            examples = surveyor.examples(
                weighted.weighted(weighted.weights * _HARD / setting.gamma), facts[:quota], _RIVALS
            )
            pairs = [Pairs(examples, self.device), contrasts]
            for _ in range(_STEPS):
                if not lesson.workers.cut_short:
                    descend(network.train(), pairs, setting, optimiser, random)
        chains = _weighted(chains, network)
        return chains[chains.strength > 0]


def _precisions(chains: Terms, examples: Examples) -> np.ndarray:
    """For each relation path, about the share of its paths that end at the true answer."""
    evidence, rows = examples.evidence, slice(examples.evidence_ends[-1])
    places, terms, counts = evidence.nodes[rows], evidence.terms[rows], np.abs(evidence.values[rows, 0])
    triples = places + np.repeat(examples.candidate_ends[:-1], np.diff(examples.evidence_ends))
    true = np.bincount(terms, counts * (places == 0), len(chains))
    every = np.bincount(terms, counts * np.exp(examples.offsets[triples]), len(chains))
    return (((true + 0.05) / (every + 10)) ** 2).astype(np.float32)


def _weighted(chains: Terms, network: nn.Module) -> Terms:
    weights = np.zeros((len(chains), MEASURES), np.float32)
    weights[:, 0] = network.eval()().detach().cpu().numpy()
    return replace(chains, weights=weights, strength=weights[:, 0].copy())
