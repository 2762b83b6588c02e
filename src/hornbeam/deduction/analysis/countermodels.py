"""The search for a model: a graph that obeys some rules and makes some literals true."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from hornbeam.deduction.analysis.reasoner import is_ordering
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import has_conflict
from hornbeam.deduction.program.predictions import TriplePredictor
from hornbeam.graph.columns import NO_TRIPLES, NODE, fact_rows
from hornbeam.graph.datatypes import DATES, canonical_value
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import NUMBER, XSD, Value, number_text, parse_number
from hornbeam.matching.matches import all_matches, has_match
from hornbeam.matching.translate import Translation
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Comparison, Different, Literal, Predicts, Rule, Same, Term, terms_of
from hornbeam.runtime.workers import Workers


class Countermodel:
    """The chase of some ground literals. Fresh nodes, named with a leading space, merge as keys say."""

    def __init__(self, rules: Sequence[Rule], assumed: Sequence[Literal], workers: Workers) -> None:
        self._merged: dict[Term, Term] = {}
        pairs = [terms_of(literal) for literal in assumed if isinstance(literal, Same)]
        while True:
            for pair in pairs:
                self._merge(*pair)
            self._chase = _chased(rules, [self._renamed(literal) for literal in assumed], workers)
            pairs = [pair for pair in self._broken_keys() if min(map(str, pair)).startswith(" ")]
            if not pairs:
                break
        self.exists = not has_conflict(self._chase) and self.holds(assumed)

    def holds(self, literals: Sequence[Literal]) -> bool:
        base = self._chase.base
        return has_match(base, Translation(base, Rule((), tuple(map(self._renamed, literals)))).body)

    def _node(self, node: Term) -> Term:
        while node in self._merged:
            node = self._merged[node]
        return node

    def _merge(self, first: Term, second: Term) -> None:
        fresh, other = sorted((self._node(first), self._node(second)), key=str)
        if fresh != other and str(fresh).startswith(" "):
            self._merged[fresh] = other

    def _renamed(self, literal: Literal) -> Literal:
        return filled(literal, {term: self._node(term) for term in terms_of(literal)})

    def _broken_keys(self) -> Iterator[tuple[Term, ...]]:
        base = self._chase.base
        for clause, literal, ends in self._chase.logic.denials:
            for rows in all_matches(base, clause.body, ends) if isinstance(literal, Same) else ():
                yield from zip(*map(base.vocabulary.nodes.decode, rows.T[1:]), strict=True)


def _chased(rules: Sequence[Rule], assumed: Sequence[Literal], workers: Workers) -> Chase:
    nodes = sorted({str(term) for literal in assumed for term in terms_of(literal)})
    literals = [literal for rule in rules for literal in rule.head + rule.body] + list(assumed)
    said: dict[str, list[tuple[object, ...]]] = {k.predictor: [] for k in literals if isinstance(k, Predicts)}
    facts = []
    for literal in assumed:
        if isinstance(literal, Predicts):
            said[literal.predictor].append((literal.edge.subject, literal.edge.relation, literal.edge.object))
        elif isinstance(literal, Comparison) and is_ordering(literal):
            facts += _example_values(literal)
        elif not isinstance(literal, Same | Different) and getattr(literal, "label", "") is not None:
            facts.append(literal)
    predictors = {
        name: TriplePredictor(pl.DataFrame(rows, NO_TRIPLES.schema, orient="row"))
        for name, rows in said.items()
    }
    # The second rule has no head. It only makes the chase load the assumed predictions.
    given = [Rule(tuple(facts)), Rule((), tuple(k for k in assumed if isinstance(k, Predicts)))]
    graph = Graph.from_facts(fact_rows(pl.Series(nodes, dtype=pl.String), "", "", NODE))
    chase = Chase(graph, [*rules, *given], predictors)
    chase.run(workers)
    return chase


def _example_values(comparison: Comparison) -> list[Literal]:
    """Values that should satisfy a comparison. Whether they do is checked afterwards."""
    right = comparison.right
    given: list[Literal] = []
    if not isinstance(right, Value):
        given.append(Comparison(right, "=", right := Value(NUMBER, "0")))
    if comparison.operator not in ("<=", ">="):
        step, right = -1 if comparison.operator == "<" else 1, canonical_value(right)
        if right.kind == NUMBER:
            right = right._replace(text=number_text(str(parse_number(right.text) + step)))
        elif right.kind.removeprefix(XSD) in DATES:
            right = Value(XSD + "date", "-999999-01-01" if step < 0 else "999999-01-01")
        else:
            right = right._replace(text=right.text[:-1] if step < 0 else right.text + "a")
    return [*given, replace(comparison, operator="=", right=right)]
