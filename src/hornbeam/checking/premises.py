"""The stored facts that a violation rests on, through helper rules, merges and aggregates."""

from collections.abc import Container, Iterator
from itertools import islice

import numpy as np

from hornbeam.checking.violations import breach_pattern, shown_terms
from hornbeam.deduction.explain.prover import FACT, ProofStep, Prover
from hornbeam.deduction.program.clauses import Clause
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import where
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.translate import Translation
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Ints
from hornbeam.shapes.model import FOCUS
from hornbeam.storage.auxiliary import LOCAL_EDGE, LOCAL_LABEL

_MOST_STEPS, _MOST_STEPS_OF_SHAPES = 256, 32
"""Of one violation's proof, the nearest steps that are read. A recursive shape has very many proofs."""


def stored_premises(prover: Prover, rule: Rule, matches: Ints, with_focus: bool) -> Ints:
    """Rows (violation, arc, source, target). `matches` has ids for the rule's first `shown_variables`.

    `with_focus` includes the facts that only make a node one of those that shapes check.
    """
    chase, base, translation = prover.chase, prover.base, Translation(prover.base, rule)
    # A value that another fact base computed has no id here, so only the nodes are given.
    seed = [term for term in shown_terms(translation) if term in translation.variables.values()]
    matches = matches[:, : len(seed)]
    steps: list[ProofStep | None] = [None] * len(matches)
    for literal in rule.head:
        clause = Clause(chase.logic.no_rule, breach_pattern(translation, literal), ())
        open_rows = [row for row, step in enumerate(steps) if step is None]
        for row, step in zip(open_rows, prover.shallowest(clause, seed, matches[open_rows]), strict=True):
            steps[row] = step
    local = () if with_focus else base.vocabulary.arcs_of(LOCAL_LABEL, LOCAL_EDGE)
    skipped = {arc for arc in local if base.vocabulary.predicate(arc).name.startswith(FOCUS)}
    most = _MOST_STEPS_OF_SHAPES if skipped else _MOST_STEPS
    leaves = [(row, *leaf) for row, step in enumerate(steps) if step for leaf in _leaves(step, skipped, most)]
    rows = np.array(leaves, np.int32).reshape(-1, 4)
    rows = where(rows, base.vocabulary.are_of(rows[:, 1:], EDGE, LABEL, ATTRIBUTE))
    return where(rows, base.graph.has(rows[:, 1:]))


def _leaves(root: ProofStep, skipped_arcs: Container[int], most_steps: int) -> Iterator[tuple[int, ...]]:
    seen, steps = {root}, [root]
    for step in islice(steps, most_steps):
        if step.goal.kind == FACT and step.clause is None and not step.premises:
            yield step.goal[1:4]
        new = [
            premise
            for premise in step.premises
            if premise not in seen and premise.goal.arc not in skipped_arcs
        ]
        seen.update(new)
        steps += new
