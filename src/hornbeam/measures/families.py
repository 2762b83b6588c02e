"""Sorting given rules into families."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hornbeam.graph.rows import SOURCE, TARGET
from hornbeam.graph.vocabulary import Predicate
from hornbeam.matching.matches import all_matches
from hornbeam.matching.operations import extended
from hornbeam.matching.pattern import Link, Pattern
from hornbeam.matching.translate import Translation
from hornbeam.matching.undecided import warn_of_undecided
from hornbeam.measures.family import Family
from hornbeam.rules.syntax import Assignment, Comparison, Edge, Label, Predicts, Rule, parts_in
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.fact_base import FactBase


class Members(NamedTuple):
    """The rules of one family."""

    family: Family
    rows: Ints
    """The parameters of each rule."""
    positions: Ints
    """Where each rule stood among those given."""
    variables: list[int]
    """The family's term for each of a rule's `variables`."""


def predicts_a_fact(rule: Rule) -> bool:
    """Whether a rule has measures: its head is one edge, label or value, and it reads only the graph."""
    parts = rule.body if rule.is_plain else parts_in(rule.head + rule.body)
    if len(rule.head) != 1 or rule.is_prior or any(isinstance(part, Predicts) for part in parts):
        return False
    return isinstance(rule.head[0], Edge | Label | Comparison | Assignment)


def predicts_an_edge(rule: Rule) -> bool:
    return rule.is_plain and predicts_a_fact(rule) and isinstance(rule.head[0], Edge)


def head_and_body(translation: Translation) -> tuple[Link, Pattern]:
    """The fact that a rule predicts, and where. `?x.a = ?y.b` predicts for `?x.a` each value of `?y.b`."""
    if isinstance(literal := translation.rule.head[0], Assignment):
        body, head = translation.assigned(literal)
    else:
        head, *read = translation.literal(literal).links
        body = extended(translation.body, Pattern(tuple(read)))
    if translation.rule.is_plain:
        return head, body
    # The counters match patterns, so any other body is worked out first, into an arc of its own.
    base = translation.base
    arc = base.arc(Predicate("body", about=(len(base.vocabulary.predicates),)))
    for rows in all_matches(base, body, head.ends):
        base.add(rows_of(arc, rows[:, SOURCE], rows[:, TARGET], 0))
    base.mirror([arc])
    warn_of_undecided([translation])
    return head, Pattern((head._replace(arc=arc),))


def group_in_families(base: FactBase, rules: Iterable[tuple[int, Rule]]) -> list[Members]:
    """Group numbered rules, each of which `predicts_a_fact`."""
    groups: dict[tuple[Family, int], list[list[int]]] = defaultdict(list)
    for position, rule in rules:
        translation = Translation(base, rule)
        family, row = _abstracted(*head_and_body(translation))
        groups[family, len(translation.variables)].append([position, *row])
    members = []
    for (family, variables), listed in groups.items():
        table = np.array(listed, np.int32)
        terms = [~(family.parameters + number) for number in range(variables)]
        members.append(Members(family, np.ascontiguousarray(table[:, 1:]), table[:, 0], terms))
    return members


def _abstracted(head: Link, body: Pattern) -> tuple[Family, list[int]]:
    whole = Pattern((head, *body.links), body.tests)
    terms = [term for link in whole.links for term in link[:3]] + [
        t for test in body.tests for t in test.ends
    ]
    parameters = sum(term >= 0 for term in terms)
    row: list[int] = []

    def rename(term: int) -> int:
        if term < 0:
            return term - parameters
        row.append(term)
        return ~(len(row) - 1)

    links, tests, _ = whole.renamed(rename)
    return Family(links[0], Pattern(links[1:], tests), parameters), row
