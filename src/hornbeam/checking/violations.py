"""The matches that break a rule in the graph as it stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.clauses import denied_pattern
from hornbeam.deduction.program.symmetry import without_mirror_images
from hornbeam.graph.graph import Graph
from hornbeam.matching.groups import Paired, Sides, differing_pairs, disagreeing_pairs
from hornbeam.matching.matches import all_matches, distinct_matches
from hornbeam.matching.pattern import NEGATED, fresh_variable
from hornbeam.matching.search import has_match, query, search_all
from hornbeam.matching.translate import Translation
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Attribute, Comparison, Contradiction, Literal, Predicts, Rule, Same
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_ROW = fresh_variable()


class Checked(NamedTuple):
    base: FactBase
    violations: list[Ints]
    """For each rule, a row with the node of each variable for each match that breaks it."""
    unmatched: list[Rule]
    """The rules whose body matches nothing."""
    translations: list[Translation]
    sides: list[list[Sides]]
    """For each rule, the ways in which its violations pair the members of groups."""


def find_violations(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    workers: Workers,
) -> Checked:
    # A chase of rules that add nothing still gathers the predictors' answers, for bodies and heads alike.
    bodies = [(rule, rule.body + asked) for rule in rules for asked in _questions(rule)]
    inert = [replace(rule, head=(Contradiction(),), body=body) for rule, body in bodies]
    chase = Chase(graph, inert, predictors, max_facts, workers.threads)
    chase.run(workers)
    base = chase.base
    translations = [Translation(base, rule) for rule in rules]
    # Planning may extend the fact base, so it is all done before the threads start.
    paired = [[_paired_breaches(t, literal) for literal in t.rule.head] for t in translations]
    searches = [
        [
            [pairs.rows] if pairs else _breaches(t, literal)
            for literal, pairs in zip(t.rule.head, found, strict=True)
        ]
        for t, found in zip(translations, paired, strict=True)
    ]

    def collect(number: int) -> Ints:
        rule = rules[number]
        batches = takewhile(lambda _: not workers.cut_short, chain(*searches[number]))
        matches = distinct_matches(batches, len(rule.variables), rule, chase.max_facts)
        advance(1)
        return without_mirror_images(rule, matches)

    with progress("Checking rules", len(rules)) as advance:
        violations = workers.map(collect, range(len(rules)))
    passed = (
        translation for translation, rows in zip(translations, violations, strict=True) if not len(rows)
    )
    unmatched = [t.rule for t in passed if not has_match(base, t.body)]
    sides = [[pairs.sides for pairs in found if pairs] for found in paired]
    return Checked(base, violations, unmatched, translations, sides)


def _questions(rule: Rule) -> list[tuple[Literal, ...]]:
    heads: list[tuple[Literal, ...]] = [(literal,) for literal in rule.head if isinstance(literal, Predicts)]
    return heads or ([()] if any(isinstance(literal, Predicts) for literal in rule.body) else [])


def _paired_breaches(translation: Translation, literal: Literal) -> Paired | None:
    base, variables = translation.base, list(translation.variables.values())
    if isinstance(literal, Contradiction | Same):
        return differing_pairs(base, denied_pattern(translation, literal), variables)
    if isinstance(literal, Comparison) and isinstance(literal.right, Attribute):
        return disagreeing_pairs(base, translation.body, translation.literal(literal).links, variables)
    return None


def _breaches(translation: Translation, literal: Literal) -> Iterator[Ints]:
    """Batches of the body's matches under which one head literal does not hold."""
    base, body, variables = translation.base, translation.body, list(translation.variables.values())
    head = translation.literal(literal)
    if isinstance(literal, Contradiction | Same):
        return all_matches(base, denied_pattern(translation, literal), variables)
    if set(head.variables) <= set(variables):
        return all_matches(base, body.with_links(head.links[0]._replace(sense=NEGATED)), variables)
    # The head asks for some value, so it is a search of its own.
    holding = query(base, head, [_ROW, *variables], [_ROW])

    def failing(matches: Ints) -> Ints:
        held = search_all(base, holding, rows_of(0, np.arange(len(matches)), *matches.T[1:]))
        return np.delete(matches, held[:, 0], axis=0)

    return map(failing, all_matches(base, body, variables))
