"""The kernels of the softmax loss over sampled answers."""

from math import exp, log

import numpy as np

from hornbeam.learning.walks.layout import MEASURES, Examples, Singles
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.kernels import inline, kernel


@inline
def _chances(examples: Examples, question: int, weights: Singles, chances: Singles) -> float:
    """Fill in the softmax over a question's candidates, and return the loss."""
    evidence, first = examples.evidence, examples.candidate_ends[question]
    candidates, values = examples.candidate_ends[question + 1] - first, evidence.values
    for candidate in range(candidates):
        chances[candidate] = examples.offsets[first + candidate]
    # Unsigned positions spare the test for a negative index, which is a third of this loop.
    for row in range(
        np.uint64(examples.evidence_ends[question]), np.uint64(examples.evidence_ends[question + 1])
    ):
        term = np.uint32(evidence.terms[row])
        chances[np.uint32(evidence.nodes[row])] += (
            weights[term, 0] * values[row, 0]
            + weights[term, 1] * values[row, 1]
            + weights[term, 2] * values[row, 2]
        )
    true, best, total = chances[0], chances[0], 0.0
    for candidate in range(candidates):
        best = max(best, chances[candidate])
    for candidate in range(candidates):
        chances[candidate] = exp(chances[candidate] - best)
        total += chances[candidate]
    for candidate in range(candidates):
        chances[candidate] /= total
    return log(total) + float(best - true)


@kernel
def softmax_loss(examples: Examples, weights: Singles, chances: Singles, gradient: Singles) -> float:
    """The summed cross-entropy. Its gradient is added to `gradient`; `chances` is scratch."""
    evidence, ends, loss = examples.evidence, examples.evidence_ends, 0.0
    for question in range(len(ends) - 1):
        loss += _chances(examples, question, weights, chances)
        chances[0] -= 1
        for row in range(np.uint64(ends[question]), np.uint64(ends[question + 1])):
            term, error = np.uint32(evidence.terms[row]), chances[np.uint32(evidence.nodes[row])]
            for measure in range(MEASURES):
                gradient[term, measure] += error * evidence.values[row, measure]
    return loss


@kernel
def add_curvature(examples: Examples, weights: Singles, chances: Singles, curvature: Floats) -> None:
    """Add an estimate of the loss's second derivative by each weight."""
    evidence, ends = examples.evidence, examples.evidence_ends
    for question in range(len(ends) - 1):
        _chances(examples, question, weights, chances)
        for row in range(ends[question], ends[question + 1]):
            chance = chances[evidence.nodes[row]]
            for measure in range(MEASURES):
                curvature[evidence.terms[row], measure] += (
                    chance * (1 - chance) * evidence.values[row, measure] ** 2
                )
