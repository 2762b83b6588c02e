"""Fitting the model to unlabelled pairs, by expectation maximisation."""

from collections.abc import Sequence

import numpy as np

from hornbeam.deduplication.classes import fit_copies, fit_relatives
from hornbeam.deduplication.columns import DESCRIBING
from hornbeam.deduplication.dependence import find_contrasts, implied_shifts
from hornbeam.deduplication.fields import Field, Role
from hornbeam.deduplication.model import TOLD_APART, Disagreement, PairModel
from hornbeam.deduplication.priors import LEVELS, PRIOR_PAIRS, PRIORS, Prior, by_level
from hornbeam.deduplication.samples import Samples
from hornbeam.deduplication.text_levels import GARBLED, MOSTLY, PLURAL, RESPELLED, SHORT, TYPO, TYPOS
from hornbeam.numeric.logistic import sigmoid
from hornbeam.runtime.arrays import Floats

_ROUNDS = 20
_FIRST_SHARE = 0.1
"""The duplicates for each node that the first round assumes, where nodes have no names."""
_NAME_PAIRS, _LEAST_TRUST = 30, 0.2
"""The prior of a level of names counts for this many pairs; that of a slight change, for this share too."""
_DESCRIBED_PLURALS = 4.0
"""Nodes with descriptions are particular things, so a plural is more often a set of them than a name."""
_SLIGHT = [RESPELLED, PLURAL, TYPO, TYPOS, SHORT]


def fit_model(fields: Sequence[Field], samples: Samples) -> PairModel:
    fit = _Fit(fields, samples)
    model = fit.first()
    for _ in range(1, _ROUNDS):
        model = fit.improved(model)
    return model


class _Fit:
    """What stays the same from round to round. The candidates are taken to hold all duplicates."""

    def __init__(self, fields: Sequence[Field], samples: Samples) -> None:
        texts, priors = len(samples.probes), (PRIORS[field.role] for field in fields)
        self.prior = prior = Prior(*map(np.array, zip(*priors, strict=True)))
        if any(field.role == Role.TERMS and DESCRIBING.search(field.name) for field in fields):
            prior.namesakes[0, PLURAL] = _DESCRIBED_PLURALS
        self.samples, self.count, self.is_named = samples, fields[0].node_count, fields[0].role == Role.NAME
        self.holders = np.array([max(np.count_nonzero(field.held.sizes), 2) for field in fields], np.float64)
        self.at_random = prior.normalised(by_level(samples.anyone.levels, 1.0) + 1e-3 + 2.0 * prior.is_apart)
        agreeing = self.at_random[:texts, :GARBLED].sum(axis=1) + 1 / self.holders[:texts]
        degrees = prior.is_against[:texts] + 0.5 * (np.arange(LEVELS) == GARBLED)
        self.disagreement = Disagreement(-np.log(agreeing.clip(max=0.99)), degrees)
        self.contrasts = find_contrasts(fields, samples.probes)
        self.parts = [samples.candidates, samples.anyone, *(pairs for pairs, _ in self.contrasts)]
        # Nodes that are alike only in their edges may just play one part, so they count as different.
        self.may_be_one = [self.disagreement.of(pairs) <= TOLD_APART for pairs in self.parts]
        self.by_name, self.trust = self._by_name()

    def _by_name(self) -> tuple[Floats, Floats]:
        """The chance of each candidate by the prior of its names, and how far that is kept in each round.

        Where nothing else speaks, the data cannot tell duplicates from namesakes, and EM would drift.
        """
        candidates = self.samples.candidates
        levels, rarity = candidates.levels[0], 1 / (1 + candidates.others[0])
        is_open = self.is_named & (levels >= 0) & (levels < MOSTLY)
        is_open &= self.disagreement.of(candidates) <= TOLD_APART / 2
        trust = _NAME_PAIRS / (
            _NAME_PAIRS + self.samples.scale * np.bincount(levels[is_open], rarity[is_open], LEVELS)
        )
        trust[_SLIGHT] = trust[_SLIGHT].clip(_LEAST_TRUST)
        return is_open * rarity / (1 + self.prior.namesakes[0, levels]), is_open * trust[levels]

    def first(self) -> PairModel:
        different = [np.full(pairs.levels.shape[1], float(are_usual)) for pairs, are_usual in self.contrasts]
        duplicates = self.samples.scale * self.by_name.sum() if self.is_named else _FIRST_SHARE * self.count
        return self._maximised(
            None, duplicates, self.by_name, np.ones(len(self.samples.is_further)), different
        )

    def improved(self, model: PairModel) -> PairModel:
        of_candidates, of_anyone, *of_contrasts = (
            1 - sigmoid(model.log_odds(pairs)) * may_be_one
            for pairs, may_be_one in zip(self.parts, self.may_be_one, strict=True)
        )
        ours = (1 - self.trust) * (1 - of_candidates) + self.trust * self.by_name
        return self._maximised(model, self.samples.scale * ours.sum(), ours, of_anyone, of_contrasts)

    def _maximised(
        self,
        earlier: PairModel | None,
        duplicates: float,
        ours: Floats,
        of_anyone: Floats,
        of_contrasts: list[Floats],
    ) -> PairModel:
        """`ours` is each candidate's chance to be one node, and the others are chances to be different."""
        prior, (candidates, scale, *_), texts = self.prior, self.samples, len(self.contrasts)
        # The priors stand for some more duplicates, which are few where few are found.
        assumed = PRIOR_PAIRS * (duplicates + 1) / (duplicates + PRIOR_PAIRS)
        counts = PRIOR_PAIRS * prior.shares
        if self.is_named:
            counts[0] = assumed * prior.shares[0]
        theirs = (1 - ours) / (candidates.others[0] + 1)
        copies, relatives = (earlier.copies, earlier.relatives) if earlier else (None, None)
        return PairModel(
            float(np.log(2 * (duplicates + assumed) / self.count**2)),
            prior.bounded(prior.normalised(counts + by_level(candidates.levels, scale * ours))),
            self._coincidences(1 - ours, of_anyone, assumed),
            self.at_random,
            implied_shifts(self.contrasts, of_contrasts, prior, self.at_random),
            fit_copies(copies, candidates.levels, scale * ours, prior, texts),
            fit_relatives(relatives, candidates, theirs, prior, texts, self.at_random),
            self.holders,
            self.disagreement,
            prior.grades,
            prior.is_apart,
        )

    def _coincidences(self, of_candidates: Floats, of_anyone: Floats, assumed: float) -> Floats:
        """Candidates show the rare agreements of different nodes, and pairs at random the common ones."""
        (candidates, scale, anyone, is_further, _), holders = self.samples, self.holders[:, None]
        rare = by_level(candidates.levels, 2 * scale * of_candidates / (candidates.others + 1))
        each = is_further * of_anyone / (anyone.others + 1) * self.count**2 / len(of_anyone)
        common = by_level(anyone.levels, np.minimum(each, holders / 5))  # No one lucky draw may decide.
        return (rare + common + 2 * assumed * self.prior.shares * self.prior.namesakes) / holders
