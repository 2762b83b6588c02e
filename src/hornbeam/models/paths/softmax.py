"""The kernels of the softmax loss over sampled answers."""

from math import exp, log
from typing import NamedTuple

from hornbeam.models.walks.evidence import contribution
from hornbeam.models.walks.layout import (
    BACKWARD_POOL,
    CHAIN_POOL,
    COUNT_POOL,
    TERM_FEATURES,
    Examples,
)
from hornbeam.models.walks.pools import pool_measures, pool_slopes, pooled_parts
from hornbeam.models.walks.steps import unsigned
from hornbeam.runtime.arrays import Ints, Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel

CHANCE = 0
"""A column of the scratch table, which has a row for each candidate. A pool's sum is in its own column."""
SCRATCH_COLUMNS = COUNT_POOL + 1


class Parameters(NamedTuple):
    weights: Singles2D
    trust: Singles
    pools: Ints


@inline
def _rows(examples: Examples, question: int) -> tuple[int, int]:
    return examples.evidence_ends[question], examples.evidence_ends[question + 1]


@inline
def _score(examples: Examples, question: int, model: Parameters, table: Singles) -> None:
    """Add up each candidate's score. A pool's row follows its rules' rows, and is brought up to date."""
    evidence = examples.evidence
    for number in range(*_rows(examples, question)):
        row = unsigned(number)
        term, candidate = unsigned(evidence.terms[row]), unsigned(evidence.nodes[row])
        pool = model.pools[term]
        if pool == term:
            values = pool_measures(table[candidate, term])
            evidence.values[row, 0], evidence.values[row, 1], evidence.values[row, 2] = values
        elif pool >= 0:
            trust, parts = model.trust[term], pooled_parts(evidence, row, pool)
            table[candidate, unsigned(pool)] += trust * parts[0]
            table[candidate, BACKWARD_POOL] += trust * parts[1]
            table[candidate, COUNT_POOL] += trust * parts[2]
        table[candidate, CHANCE] += contribution(evidence, row, model.weights)


@inline
def _chances(examples: Examples, question: int, model: Parameters, table: Singles) -> float:
    """Fill in the softmax over a question's candidates, and return the loss."""
    first = examples.candidate_ends[question]
    candidates = examples.candidate_ends[question + 1] - first
    for candidate in range(candidates):
        table[candidate, CHANCE] = examples.offsets[first + candidate]
        for pool in range(CHAIN_POOL, SCRATCH_COLUMNS):
            table[candidate, pool] = 0
    _score(examples, question, model, table)
    true, best, total = table[0, CHANCE], table[0, CHANCE], 0.0
    for candidate in range(candidates):
        best = max(best, table[candidate, CHANCE])
    for candidate in range(candidates):
        table[candidate, CHANCE] = exp(table[candidate, CHANCE] - best)
        total += table[candidate, CHANCE]
    for candidate in range(candidates):
        table[candidate, CHANCE] /= total
    return log(total) + float(best - true)


@kernel
def softmax_loss(examples: Examples, model: Parameters, table: Singles2D, gradient: Singles2D) -> float:
    """The summed cross-entropy. Its gradient by each term's weights and then trust is added to `gradient`."""
    evidence, weights, loss = examples.evidence, model.weights, 0.0
    for question in range(len(examples.evidence_ends) - 1):
        loss += _chances(examples, question, model, table)
        table[0, CHANCE] -= 1
        begin, end = _rows(examples, question)
        for number in range(end - 1, begin - 1, -1):
            row = unsigned(number)
            term, candidate = unsigned(evidence.terms[row]), unsigned(evidence.nodes[row])
            pool, error = model.pools[term], table[candidate, CHANCE]
            if pool == term:  # From here on, the pool's column holds the gradient by its sum.
                slopes = pool_slopes(table[candidate, term])
                slope = (
                    weights[term, 0] * slopes[0] + weights[term, 1] * slopes[1] + weights[term, 2] * slopes[2]
                )
                table[candidate, term] = error * slope
            elif pool >= 0:
                parts = pooled_parts(evidence, row, pool)
                gradient[term, TERM_FEATURES] += (
                    table[candidate, unsigned(pool)] * parts[0]
                    + table[candidate, BACKWARD_POOL] * parts[1]
                    + table[candidate, COUNT_POOL] * parts[2]
                )
            for measure in range(TERM_FEATURES):
                gradient[term, measure] += error * evidence.values[row, measure]
    return loss


@kernel
def add_curvature(examples: Examples, model: Parameters, table: Singles2D, curvature: Singles2D) -> None:
    """Add an estimate of the loss's second derivative by each weight."""
    evidence = examples.evidence
    for question in range(len(examples.evidence_ends) - 1):
        _chances(examples, question, model, table)
        for row in range(*_rows(examples, question)):
            chance = table[evidence.nodes[row], CHANCE]
            for measure in range(TERM_FEATURES):
                curvature[evidence.terms[row], measure] += (
                    chance * (1 - chance) * evidence.values[row, measure] ** 2
                )
