"""The model of Fellegi and Sunter, with term frequencies and dependent fields.

A field's weight is log(m / u): the share of duplicates with its level, over the chance that different nodes
are as alike. If `k` other nodes of `n` have what a pair shares, that chance is about `k / n`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hornbeam.deduplication.fields import Comparisons
from hornbeam.runtime.arrays import Flags, Floats, Floats2D, Longs, Longs2D
from hornbeam.runtime.kernels import inline, kernel

TOLD_APART = 0.6
"""Nodes that differ in this share of what their texts say may be related, but are not one."""
_DOUBT_OF_EDGES = 4.0


class LatentClasses(NamedTuple):
    """Latent classes of pairs, by their levels of sets. Those are too dependent to be multiplied."""

    levels: Annotated[Floats, 3]
    """(classes, fields, levels): the share of each level."""
    shares: Floats2D
    """(levels of the first field, classes)."""


class Disagreement(NamedTuple):
    information: Floats
    """For each field of texts, minus the log of the chance that two nodes agree."""
    degrees: Floats2D
    """(fields of texts, levels): how far a level is a disagreement, from 0 to 1."""

    def of(self, compared: Comparisons) -> Floats:
        """For each pair, the share of the information that disagrees. NaN if they have no text in common."""
        against, whole = np.zeros((2, compared.levels.shape[1]))
        for levels, information, degrees in zip(
            compared.levels, self.information, self.degrees, strict=False
        ):
            against += np.append(information * degrees, 0)[levels]
            whole += information * (levels >= 0)
        return against / np.where(whole > 0, whole, np.nan)


class PairModel(NamedTuple):
    """Each table is (fields, levels), unless it says otherwise. The fields of texts come first."""

    prior: float
    """The log-odds that two nodes at random are one."""
    m: Floats2D
    coincidences: Floats2D
    """How many different nodes a node is this like, by something that no third node has."""
    at_random: Floats2D
    """The share of all pairs, among those of the stratum."""
    implied: Annotated[Floats, 4]
    """(fields, grades, fields, levels): how agreeing in one field shifts the share of each level of another,
    among different nodes. Nodes of one city share its country."""
    copies: LatentClasses
    """Of duplicates. Some share their edges, and others divide them."""
    relatives: LatentClasses
    """Of different nodes with alike names, such as the parts of a series. The first is that of strangers."""
    holders: Floats
    """For each field, the nodes that have it."""
    disagreement: Disagreement
    grades: Longs2D
    is_apart: Annotated[Flags, 2]

    def log_odds(self, compared: Comparisons) -> Floats:
        fields, pairs = compared.levels.shape
        odds = np.empty(pairs)
        weigh_pairs(self, compared, np.empty(fields), np.empty(fields, np.int64), odds)
        return odds

    def judged(self, compared: Comparisons) -> Floats:
        """The log-odds, less where edges are all that speaks for a pair. Its texts may also rule it out."""
        odds, against = self.log_odds(compared), self.disagreement.of(compared)
        odds = np.where(against <= TOLD_APART, odds, odds - _DOUBT_OF_EDGES)
        return np.where(against > TOLD_APART, -np.logaddexp(-odds, 1), odds)


@kernel
def weigh_pairs(model: PairModel, compared: Comparisons, chances: Floats, order: Longs, odds: Floats) -> None:
    """Agreeing texts count from the rarest on, each given those before. Strangers share one set at most."""
    levels, others, support = compared
    implied, grades, texts = model.implied, model.grades, len(model.disagreement.information)
    for pair in range(len(odds)):
        count = 0
        for field in range(len(levels)):
            level = levels[field, pair]
            if level >= 0 and not model.is_apart[field, level]:
                unique, k = model.coincidences[field, level], others[field, pair]
                chance = unique * (k + 1) + max(1 - unique, 0) * max(k - 1, 0)
                chances[field] = chance / model.holders[field] / support[field, pair]
                if field < texts:
                    place, count = count, count + 1
                    while place and chances[order[place - 1]] > chances[field]:
                        order[place], place = order[place - 1], place - 1
                    order[place] = field
        ratio, apart, shared = 1.0, 1.0, 1.0
        for field in range(len(levels)):
            level, shift = levels[field, pair], 0.0
            if level < 0:
                continue
            for place in range(count):
                cause = order[place]
                if cause == field:
                    break
                given = implied[cause, grades[cause, levels[cause, pair]], field, level]
                shift = given if abs(given) > abs(shift) else shift
            is_apart = model.is_apart[field, level]
            u = min((model.at_random[field, level] if is_apart else chances[field]) + shift, 1.0)
            if field < texts:
                weight = model.m[field, level] / u
                # A difference counts twice if several nodes on each side show it.
                ratio *= weight * weight if is_apart and support[field, pair] > 2 and weight < 1 else weight
            elif is_apart:
                apart *= u
            else:
                apart, shared = apart * model.m[field, level], min(shared, u / model.m[field, level])
        lead = levels[0, pair] if texts and levels[0, pair] >= 0 else len(model.copies.shares) - 1
        different = apart * shared * model.relatives.shares[lead, 0] + _mixed(
            model.relatives, lead, 1, levels, pair, texts
        )
        odds[pair] = model.prior + np.log(
            ratio * _mixed(model.copies, lead, 0, levels, pair, texts) / different
        )


@inline
def _mixed(classes: LatentClasses, lead: int, first: int, levels: np.ndarray, pair: int, texts: int) -> float:
    """The chance of a pair's levels of sets, in the classes from `first` on."""
    total = 0.0
    for number in range(first, len(classes.levels)):
        chance = classes.shares[lead, number]
        for field in range(texts, len(levels)):
            if levels[field, pair] >= 0:
                chance *= classes.levels[number, field, levels[field, pair]]
        total += chance
    return total
