"""Conflicts: a fired `false`, a broken key, or a class with several values on which a head enforced `=`.

They feed no rule, so they are looked for once the fixpoint is reached.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from hornbeam.deduction.chase.cells import is_known
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.classes import CELL_NODE, ENFORCED, SIZE
from hornbeam.deduction.chase.merging import are_aliases
from hornbeam.deduction.explain.naming import named_proofs
from hornbeam.deduction.explain.proof import Proof
from hornbeam.deduction.explain.prover import ENFORCEMENT, FACT, Goal, Prover
from hornbeam.deduction.program.clauses import Denial
from hornbeam.deduction.program.predicates import ENFORCED_AS_ERROR, ENFORCED_AS_WARNING
from hornbeam.deduction.program.symmetry import without_mirror_images
from hornbeam.graph.values import Value
from hornbeam.matching.groups import differing_pairs
from hornbeam.matching.matches import all_matches, distinct_matches
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import (
    MESSAGE_SLOT,
    REPORTING,
    Comparison,
    Contradiction,
    Rule,
    Same,
    ValueComparison,
    format_literal,
    format_name,
    format_value,
    has_reporting,
    title_of,
)
from hornbeam.runtime.arrays import Ints, distinct_rows, offsets_of, run_starts

MOST_TUPLES = 100
"""An aggregate's tuples past these are left out of a conflict's proof and facts."""
Conflict = tuple[tuple[str, ...], Proof]
"""A row of the table of conflicts, and its proof."""


def no_conflicts(rules: Sequence[Rule] | None) -> pl.DataFrame:
    """The empty table for these rules, or with every column."""
    reporting = REPORTING if rules is None or has_reporting(rules) else ()
    return pl.DataFrame(
        schema=dict.fromkeys(["rule", "kind", "nodes", "values", "facts", *reporting], pl.String)
    )


def _conflict(
    kind: str, nodes: list[str], values: list[Value], proof: Proof, severity: str | None = None
) -> Conflict:
    # A clash is blamed on the rule that derived a value, or else on one that enforced `=`.
    step = proof if proof.rule else next(step for step in reversed(proof.premises) if step.rule)
    assert step.rule
    if kind == "values" and severity is None:  # The first premise is the rule that enforced `=`.
        severity = (proof.premises[0].rule or step.rule).severity
    names, texts = ", ".join(map(format_name, nodes)), ", ".join(map(format_value, values))
    facts = "; ".join(sorted(set(map(format_literal, proof.leaves()))))
    message = MESSAGE_SLOT.sub(lambda slot: step.binding.get(slot[1], slot[0]), step.rule.message or "")
    return (title_of(step.rule), kind, names, texts, facts, severity or step.rule.severity, message), proof


def clashing_cells(chase: Chase, ways: int = ENFORCED_AS_ERROR | ENFORCED_AS_WARNING) -> Ints:
    """The cells that a head enforced `=` on and that have several known values."""
    cells = chase.cells()
    enforced = chase.watch.doubtful_cells()
    enforced = enforced[~are_aliases(chase.base, cells.table[enforced, CELL_NODE])]
    positions, values = cells.contents(enforced)
    counts = np.bincount(positions[is_known(chase.base, values)], minlength=len(enforced))
    chase.watch.note_clashes(clashing := np.extract(counts > 1, enforced))
    return np.extract(cells.table[clashing, ENFORCED] & ways, clashing)


def has_conflict(chase: Chase) -> bool:
    """Whether there is one that is more than a warning."""
    rules = (chase.rules[clause.rule] for clause, *_ in chase.logic.denials)
    errors = (number for number, rule in enumerate(rules) if rule.severity == "error")
    return len(clashing_cells(chase, ENFORCED_AS_ERROR)) > 0 or any(map(chase.watch.matches, errors))


def find_conflicts(chase: Chase) -> tuple[pl.DataFrame, list[Proof]]:
    """The table of conflicts, sorted, and the proof of each row."""
    prover, conflicts = Prover(chase, MOST_TUPLES), []
    for number, denial in enumerate(chase.logic.denials):
        if chase.watch.may_match(number):
            conflicts += (found := list(_denied(prover, denial)))
            chase.watch.note_denial(number, bool(found))
    by_row = dict(reversed([*conflicts, *_clashes(prover)]))
    rows = sorted(by_row)
    table = pl.DataFrame(rows, no_conflicts(None).schema, orient="row")
    return table[no_conflicts(chase.selection.given).columns], [by_row[row] for row in rows]


def prove_broken_key(chase: Chase, same: Same) -> Proof | None:
    """Prove that a key equates two nodes. `find_conflicts` omits some pairs of a large group."""
    ids = [chase.base.vocabulary.nodes.find(str(end)) for end in (same.left, same.right)]
    prover, pairs = Prover(chase), np.array(sorted([ids, ids[::-1]]), np.int32)
    for clause, literal, terms in chase.logic.denials:
        if isinstance(literal, Same) and min(ids) >= 0:
            for pair, step in zip(pairs, prover.shallowest(clause, terms, pairs), strict=True):
                if step is not None:
                    [proof] = named_proofs(chase, [step])
                    proof.fact = Same(*chase.base.vocabulary.nodes.decode(pair))
                    return proof
    return None


def _denied(prover: Prover, denial: Denial) -> Iterator[Conflict]:
    chase, (clause, literal, terms) = prover.chase, denial
    rule, is_key = chase.rules[clause.rule], isinstance(literal, Same)
    # A conflict with its proof takes the memory of some twenty facts.
    limit = chase.given_max_facts or chase.max_facts // 20
    paired = differing_pairs(chase.base, clause.body, terms)
    batches = [paired.rows] if paired else all_matches(chase.base, clause.body, terms)
    matches = distinct_matches(batches, len(terms), rule, limit)
    if is_key:
        matches = matches[np.unique(np.sort(matches, axis=1), axis=0, return_index=True)[1]]
    else:
        matches = without_mirror_images(rule, matches)
    if not len(matches):
        return
    steps = prover.shallowest(clause, terms, matches)
    width = 2 if is_key else sum(variable in rule.variables for variable in shown_variables(rule))
    names = chase.base.vocabulary.nodes.decode(matches[:, :width].ravel()).to_list()
    for number, proof in enumerate(named_proofs(chase, [step for step in steps if step])):
        nodes = names[number * width : (number + 1) * width]
        proof.fact = Same(*nodes) if is_key else literal
        facts = (premise.fact for premise in proof.premises)
        values = [
            f.right
            for f in facts
            if isinstance(f, Comparison | ValueComparison) and isinstance(f.right, Value)
        ]
        values += [chase.base.vocabulary.values[value] for value in matches[number, width:]]
        kind, nodes = ("key", sorted(nodes)) if is_key else ("false", nodes)
        yield _conflict(kind, nodes, list(dict.fromkeys(values)), proof)


def _clashes(prover: Prover) -> Iterator[Conflict]:
    chase, cells = prover.chase, prover.chase.cells()
    clashing = clashing_cells(chase)
    if not len(clashing):
        return
    # A class is explained from its least (node, arc), since cell numbers depend on the threads.
    keys, roots = cells.keys(clashing), cells.roots(clashing)
    order = np.lexsort((*keys.T, roots))
    order = order[run_starts(roots[order])]
    anchors, roots = keys[order].tolist(), roots[order]
    contents = cells.contents(clashing[order])
    goals = [[Goal(ENFORCEMENT, *anchor)] for anchor in anchors]
    for number, value in distinct_rows(contents.T[is_known(chase.base, contents[1])]).tolist():
        goals[number].append(goals[number][0]._replace(kind=FACT, target=value))
    steps = [prover.step(goal) for group in goals for goal in group]
    prover.finish()
    proofs = iter(named_proofs(chase, steps))
    members = cells.table[cells.members(roots)]
    names = chase.base.vocabulary.nodes.decode(members[:, CELL_NODE])
    listed = names.set(pl.Series(are_aliases(chase.base, members[:, CELL_NODE])), None).to_list()
    starts = offsets_of(cells.table[roots, SIZE])
    for number, group in enumerate(goals):
        premises = [next(proofs) for _ in group]
        values = [chase.base.vocabulary.values[goal.target] for goal in group[1:]]
        own = slice(starts[number], starts[number + 1])
        severity = "error" if (members[own, ENFORCED] & ENFORCED_AS_ERROR).any() else None
        proof = Proof(Contradiction(), "clash", premises=premises)
        yield _conflict("values", sorted(set(listed[own]) - {None}), sorted(values), proof, severity)
