"""Adding up, for each answer to a question, the weights of the rules that predict it."""

from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Floats2D, Ints, Ints2D, Longs
from hornbeam.runtime.kernels import inline, kernel

# Columns of `Answers.rows`.
QUESTION, ANSWER, FIRST_RULE, RULES = range(4)

_OPEN_QUESTION, _REACHED = range(2)


class Answers(NamedTuple):
    rows: Ints2D
    sums: Floats2D
    """For each row, the sum of each column of the rules' weights."""


class Ledger(NamedTuple):
    """The running totals of the question in hand, by node. It carries over from one batch to the next."""

    state: Longs
    reached: Ints
    rules: Ints2D
    """The first rule that predicted the node, the latest, and their number."""
    sums: Floats2D


def new_ledger(nodes: int, weights: int) -> Ledger:
    return Ledger(
        np.zeros(2, np.int64),
        np.empty(nodes, np.int32),
        np.zeros((nodes, 3), np.int32),
        np.zeros((nodes, weights)),
    )


@inline
def _close_question(ledger: Ledger, floor: float, answers: Answers, filled: int) -> int:
    for position in range(ledger.state[_REACHED]):
        node = ledger.reached[position]
        if ledger.sums[node, 0] >= floor:
            row = answers.rows[filled]
            row[QUESTION], row[ANSWER] = ledger.state[_OPEN_QUESTION], node
            row[FIRST_RULE], row[RULES] = ledger.rules[node, 0], ledger.rules[node, 2]
            for column in range(ledger.sums.shape[1]):
                answers.sums[filled, column] = ledger.sums[node, column]
            filled += 1
        ledger.rules[node, 2] = 0
    ledger.state[_REACHED] = 0
    return filled


@kernel
def add_evidence(matches: Ints2D, weights: Floats2D, ledger: Ledger, floor: float, answers: Answers) -> int:
    """Take rows (question, rule, answer), in order of question and then rule; a question of -1 ends them.

    Write the answers of each finished question whose first sum reaches `floor`, and return their number.
    """
    filled = 0
    for row in range(len(matches)):
        question, rule, node = matches[row, 0], matches[row, 1], matches[row, 2]
        if question != ledger.state[_OPEN_QUESTION]:
            filled = _close_question(ledger, floor, answers, filled)
            ledger.state[_OPEN_QUESTION] = question
        if question < 0:
            break
        is_first = ledger.rules[node, 2] == 0
        if is_first:
            ledger.reached[ledger.state[_REACHED]] = node
            ledger.state[_REACHED] += 1
            ledger.rules[node, 0] = rule
        if is_first or ledger.rules[node, 1] != rule:
            ledger.rules[node, 1] = rule
            ledger.rules[node, 2] += 1
            for column in range(weights.shape[1]):
                ledger.sums[node, column] = weights[rule, column] + (
                    0.0 if is_first else ledger.sums[node, column]
                )
    return filled
