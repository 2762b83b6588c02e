"""The stored facts that a violation rests on, through helper rules, merges and aggregates."""

import numpy as np

from hornbeam.checking.violations import breach_pattern, shown_terms
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import MOST_TUPLES
from hornbeam.deduction.explain.proof import in_post_order
from hornbeam.deduction.explain.prover import FACT, ProofStep, Prover
from hornbeam.deduction.program.clauses import Clause
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import where
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.translate import Translation
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Ints


def stored_premises(chase: Chase, rule: Rule, matches: Ints) -> Ints:
    """Rows (violation, arc, source, target). `matches` has ids for the rule's first `shown_variables`."""
    base, translation, prover = chase.base, Translation(chase.base, rule), Prover(chase, MOST_TUPLES)
    # A value that another fact base computed has no id here, so only the nodes are given.
    seed = [term for term in shown_terms(translation) if term in translation.variables.values()]
    matches = matches[:, : len(seed)]
    steps: list[ProofStep | None] = [None] * len(matches)
    for literal in rule.head:
        clause = Clause(chase.logic.no_rule, breach_pattern(translation, literal), ())
        open_rows = [row for row, step in enumerate(steps) if step is None]
        for row, step in zip(open_rows, prover.shallowest(clause, seed, matches[open_rows]), strict=True):
            steps[row] = step
    leaves = [
        (row, *leaf.goal[1:4])
        for row, step in enumerate(steps)
        for leaf in in_post_order([step] if step else [])
        if leaf.goal.kind == FACT and leaf.clause is None and not leaf.premises
    ]
    rows = np.array(leaves, np.int32).reshape(-1, 4)
    return where(rows, base.vocabulary.are_of(rows[:, 1:], EDGE, LABEL, ATTRIBUTE))
