"""The matches that break a rule in the graph as it stands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import MOST_TUPLES
from hornbeam.deduction.explain.prover import Prover
from hornbeam.deduction.program.clauses import denied_pattern
from hornbeam.deduction.program.symmetry import without_mirror_images
from hornbeam.graph.graph import Graph
from hornbeam.matching.groups import Paired, Sides, differing_pairs, disagreeing_pairs
from hornbeam.matching.matches import all_matches, distinct_matches, has_match
from hornbeam.matching.operations import AntiJoin, extended
from hornbeam.matching.pattern import NEGATED, Pattern
from hornbeam.matching.translate import Translation
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import (
    Assignment,
    Attribute,
    Comparison,
    Contradiction,
    Literal,
    NamedEdge,
    Predicts,
    Rule,
    Same,
    ValueComparison,
    Variable,
    parts_in,
)
from hornbeam.runtime.arrays import Ints, distinct_rows
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers

_UNBREAKABLE = Rule(())
_PROOF_LEVELS = 100
"""How far blame follows a chain of deductions."""


class Checked(NamedTuple):
    chase: Chase
    """Of the helper rules, local rules and merges."""
    prover: Prover
    violations: list[Ints]
    """For each rule, a row with the id of each of its `shown_variables` for each match that breaks it."""
    unmatched: list[Rule]
    """The rules whose body matches nothing, unless they forbid it."""
    translations: list[Translation]
    sides: list[list[Sides]]
    """For each rule, the ways in which its violations pair the members of groups."""


def find_violations(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    workers: Workers,
    helpers: Sequence[Rule] = (),
) -> Checked:
    """The graph is first given what the `helpers` deduce, and what the rules' merges and local names add."""
    given = set(helpers)
    applied = [*helpers, *(rule for rule in rules if (rule.merges or rule.is_local) and rule not in given)]
    rules = [_UNBREAKABLE if rule.is_local else rule for rule in rules]
    # Rules that add nothing still gather the predictors' answers, and prepare what their bodies read.
    inert = [
        replace(rule, head=(Contradiction(),), body=body)
        for rule in rules
        for body in _bodies_to_prepare(rule)
    ]
    chase = Chase(graph, [*applied, *inert], predictors, max_facts, workers.threads)
    chase.run(workers)
    base = chase.base
    translations = [Translation(base, rule) for rule in rules]
    # Planning and operations may extend the fact base, so they are all done before the threads start.
    paired = [[_paired_breaches(t, literal) for literal in t.rule.head] for t in translations]
    searches = [
        [
            [pairs.rows] if pairs else _breaches(t, literal, workers)
            for literal, pairs in zip(t.rule.head, found, strict=True)
        ]
        for t, found in zip(translations, paired, strict=True)
    ]

    def collect(number: int) -> Ints:
        rule = rules[number]
        batches = takewhile(lambda _: not workers.cut_short, chain(*searches[number]))
        matches = distinct_matches(batches, len(shown_variables(rule)), rule, chase.max_facts)
        advance(1)
        return without_mirror_images(rule, matches)

    with progress("Checking rules", len(rules)) as advance:
        violations = workers.map(collect, range(len(rules)))
    passed = (
        translation for translation, rows in zip(translations, violations, strict=True) if not len(rows)
    )
    asking = (t for t in passed if t.rule.head and Contradiction() not in t.rule.head)
    unmatched = [translation.rule for translation in asking if not has_match(base, translation.body)]
    sides = [[pairs.sides for pairs in found if pairs] for found in paired]
    return Checked(
        chase, Prover(chase, MOST_TUPLES, _PROOF_LEVELS), violations, unmatched, translations, sides
    )


def _bodies_to_prepare(rule: Rule) -> list[tuple[Literal, ...]]:
    asked = [(*rule.body, literal) for literal in rule.head if isinstance(literal, Predicts)]
    values = (
        ValueComparison(Variable(" value"), "=", k.value) for k in rule.head if isinstance(k, Assignment)
    )
    body = (*rule.body, *values)
    is_needed = not rule.merges and any(isinstance(part, Predicts | NamedEdge) for part in parts_in(body))
    return asked or ([body] if is_needed else [])


def shown_terms(translation: Translation) -> list[int]:
    return list(map(translation.term, shown_variables(translation.rule)))


def _paired_breaches(translation: Translation, literal: Literal) -> Paired | None:
    base, variables = translation.base, shown_terms(translation)
    if isinstance(literal, Contradiction | Same):
        return differing_pairs(base, denied_pattern(translation, literal), variables)
    if isinstance(literal, Comparison) and isinstance(literal.right, Attribute):
        return disagreeing_pairs(base, translation.body, translation.literal(literal).links, variables)
    return None


def _breaches(translation: Translation, literal: Literal, workers: Workers) -> Iterable[Ints]:
    """Batches of the body's matches under which one head literal does not hold."""
    broken = breach_pattern(translation, literal)
    batches = all_matches(translation.base, broken, shown_terms(translation), workers)
    return map(distinct_rows, list(batches)) if broken.operations else batches


def breach_pattern(translation: Translation, literal: Literal) -> Pattern:
    if isinstance(literal, Contradiction | Same):
        return denied_pattern(translation, literal)
    if isinstance(literal, Assignment):
        body, link = translation.assigned(literal)
        return extended(body, Pattern((link._replace(sense=NEGATED),)))
    body, head = translation.body, translation.literal(literal)
    shared = tuple(term for term in head.variables if term in [*body.variables, *body.computed])
    if len(shared) == len(head.variables):
        return extended(body, Pattern((head.links[0]._replace(sense=NEGATED),)))
    # The head asks for some value, so it is a search of its own.
    return body._replace(operations=(*body.operations, AntiJoin(shared, (), head)))
