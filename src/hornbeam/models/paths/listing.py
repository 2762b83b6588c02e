"""What a fitted model shows a reader: one weight for each rule, and its best rules with constants."""

import numpy as np
from numpy.typing import ArrayLike

from hornbeam.graph.names import Names
from hornbeam.models.walks.layout import LIKE_SOURCE, Examples
from hornbeam.models.walks.sampler import ExampleSampler
from hornbeam.models.walks.terms import Terms
from hornbeam.models.walks.traces import constants_for
from hornbeam.runtime.arrays import Floats, Ints, Longs, Singles

ConstantRule = tuple[int, str, int, str, float, float]
"""A row of `rule_book.CONSTANT_RULES`."""

_QUESTIONS = 100
_FAMILIES, _FACTS, _RULES = 4, 40, 20


def _alone(terms: Terms, rules: Longs, values: ArrayLike) -> Floats:
    """What each of some rules adds to a score when it has these values, and no other applies."""
    return terms.shares(np.arange(len(rules)), rules, np.array(values, np.float32))


def strengths(terms: Terms, examples: Examples) -> Singles:
    """What each rule adds by itself, at its mean values. One that seldom applies is marked down."""
    rows = slice(examples.evidence_ends[: _QUESTIONS + 1][-1])
    found, values = examples.evidence.terms[rows], examples.evidence.values[rows]
    counts = np.bincount(found, minlength=len(terms))
    means = np.column_stack(
        [np.bincount(found, column, len(terms)) / np.maximum(counts, 1) for column in values.T]
    )
    return (_alone(terms, np.arange(len(terms)), means) * counts / (counts + 2)).astype(np.float32)


def constant_rules(sampler: ExampleSampler, terms: Terms, facts: Ints, names: Names) -> list[ConstantRule]:
    """The best rules behind some facts. Those with a constant source are the inverse arc's own."""
    families = np.flatnonzero((terms.kinds == LIKE_SOURCE) & (terms.strength > 0))
    best: dict[tuple[int, int, int], float] = {}
    for term in families[np.argsort(-terms.strength[families], kind="stable")[:_FAMILIES]].tolist():
        family = sampler.arc, LIKE_SOURCE, int(terms.arcs[term, 0])
        for fact in facts[:_FACTS]:
            found = constants_for(sampler.index, family, sampler.scratch, fact[None], fact[1])
            for constant, confidence, support in found[:1]:
                if support > 1:
                    best[fact[1], term, constant] = confidence
    confidences = np.array(list(best.values()))[:, None]
    weights = _alone(terms, np.array([term for _, term, _ in best], np.int64), confidences ** [1, 0.25, 1])
    ranked = sorted(zip(best.items(), weights.tolist(), strict=True), key=lambda rule: -rule[1])[:_RULES]
    return [
        (sampler.arc, names[answer], int(terms.arcs[term, 0]), names[constant], confidence, weight)
        for ((answer, term, constant), confidence), weight in ranked
    ]
