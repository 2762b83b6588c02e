"""From a prover's steps to proofs in names."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.proof import Proof, in_post_order
from hornbeam.deduction.explain.prover import CONFLICT, EQUAL, FACT, Goal, ProofStep, TupleList
from hornbeam.deduction.program.backward import variable_row
from hornbeam.deduction.program.predicates import KEYED, STORED_EQUAL
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.values import Value
from hornbeam.graph.vocabulary import PREDICTED
from hornbeam.matching.computing.formulas import Formula, Operand
from hornbeam.matching.pattern import Pattern
from hornbeam.matching.search import find_targets, least_rows
from hornbeam.rules.scopes import edge_variables, placed_variables
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    LOCAL,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Expression,
    Label,
    Literal,
    Negation,
    Predicts,
    Same,
    Term,
    ValueComparison,
    Variable,
    format_name,
    format_value,
)
from hornbeam.storage.auxiliary import EDGE_PROPERTY, EDGE_START, LOCAL_EDGE, LOCAL_LABEL, MERGED_INTO


def named_proofs(chase: Chase, roots: Sequence[ProofStep]) -> list[Proof]:
    steps: list[ProofStep] = in_post_order(roots)
    namer = _Namer(chase, steps)
    proofs: dict[ProofStep, Proof] = {}
    for step in steps:
        proofs[step] = namer.proof(step, [proofs[premise] for premise in step.premises])
    return [proofs[root] for root in roots]


class _Namer:
    def __init__(self, chase: Chase, steps: list[ProofStep]) -> None:
        self.base, self.vocabulary, self.translations = (
            chase.base,
            chase.base.vocabulary,
            chase.logic.translations,
        )
        # Every id that could be a node is decoded at once, for speed.
        listed = (n for step in steps if step.tally for terms in step.tally.tuples for n in terms)
        ids = np.unique(
            np.array([*(n for step in steps for n in (*step.goal[2:4], *step.binding)), *listed], np.int32)
        )
        nodes = ids[ids < len(self.vocabulary.nodes)]
        self.nodes = dict(zip(nodes.tolist(), self.vocabulary.nodes.decode(nodes).to_list(), strict=True))
        self._ids, self._value = ids, cache(self.vocabulary.values.__getitem__)
        self._outer_variables = cache(self._variables_of)

    @cached_property
    def edges(self) -> dict[int, str]:
        """An edge is called by its three names, with a number if it is one of several parallel ones."""
        names: dict[int, str] = {}
        for start in self.vocabulary.arcs_of(EDGE_START):
            relation, uses = self.vocabulary.predicate(start).name, Counter[str]()
            ends = (find_targets(self.base, arc, self._ids) for arc in self.base.edge_arcs(relation))
            sources, targets = (least_rows([rows], 2) for rows in ends)
            pairs = zip(
                *(self.vocabulary.nodes.decode(rows[:, 1]) for rows in (sources, targets)), strict=True
            )
            for number, pair in zip(self._ids[sources[:, 0]].tolist(), pairs, strict=True):
                uses[name := f" {relation} ".join(pair)] += 1
                names[number] = name if uses[name] == 1 else f"{name} #{uses[name]}"
        return names

    def _variables_of(
        self, rule: int, body: Pattern
    ) -> list[tuple[Variable, int, Callable[[int], Term | Value]]]:
        """The rule's variables that a pattern binds, each with its column and what names its ids."""
        if rule >= len(self.translations):
            return []
        translation, bound = self.translations[rule], variable_row(body)
        nodes = placed_variables(translation.rule.head + translation.rule.body)
        return [
            (
                v,
                ~term,
                self._edge
                if v in translation.edges
                else self.nodes.__getitem__
                if v in nodes
                else self._value,
            )
            for v, term in translation.terms.items()
            if isinstance(v, Variable) and term in bound and not v.name.startswith(" ")
        ]

    def _edge(self, number: int) -> str:
        return self.edges[number]

    def binding(self, step: ProofStep) -> dict[Variable, Term | Value]:
        assert step.clause
        variables = self._outer_variables(step.clause.rule, step.clause.body)
        return {variable: name(step.binding[column]) for variable, column, name in variables}

    def proof(self, step: ProofStep, premises: list[Proof]) -> Proof:
        if step.tally:
            return self._aggregate(step, step.tally, premises)
        fact = self.literal(step.goal)
        if step.clause is not None and step.clause.rule < len(self.translations):
            rule, binding = self.translations[step.clause.rule].rule, self.binding(step)
            premises += [Proof(filled(k, binding), "absent") for k in rule.body if isinstance(k, Negation)]
            words = {v.name: format_value(k) if isinstance(k, Value) else str(k) for v, k in binding.items()}
            return Proof(fact, "rule", rule, words, premises)
        if premises or step.clause is not None:
            return Proof(fact, "equality", premises=premises)
        return Proof(fact, "predicted" if isinstance(fact, Predicts) else "stored")

    def _aggregate(self, step: ProofStep, tally: TupleList, premises: list[Proof]) -> Proof:
        aggregate = tally.aggregation.aggregate
        edges = edge_variables([aggregate])
        if step.clause and step.clause.rule < len(self.translations):
            edges = self.translations[step.clause.rule].edges

        def word(written: Expression, term: Formula, number: int) -> str:
            if isinstance(term, Operand) and term.is_node:
                return format_name((self.edges if written in edges else self.nodes)[number])
            return format_value(self._value(number))

        tuples = [tuple(map(word, aggregate.terms, tally.aggregation.terms, ids)) for ids in tally.tuples]
        fact = filled(ValueComparison(aggregate, "=", self._value(step.goal.target)), self.binding(step))
        return Proof(
            fact, "aggregate", premises=premises, tuples=tuples, more_tuples=tally.count - len(tuples)
        )

    def attribute(self, arc: int, node: int) -> Attribute:
        kind, name = self.vocabulary.predicate(arc)[:2]
        return Attribute(self.edges[node] if kind == EDGE_PROPERTY else self.nodes[node], name)

    def literal(self, goal: Goal) -> Literal:
        kind, arc, source, target, other_arc = goal
        if kind == CONFLICT:
            return Contradiction()
        predicate = self.vocabulary.predicate(arc)
        if predicate.kind == STORED_EQUAL:
            kind, arc, other_arc = EQUAL, *predicate.about
        if kind == EQUAL:
            return Comparison(self.attribute(arc, source), "=", self.attribute(other_arc, target))
        if kind != FACT:
            return self.attribute(arc, source)
        if predicate in (MERGED_INTO, KEYED):
            return Same(self.nodes[source], self.nodes[target])
        if predicate.kind == LOCAL_LABEL:
            return Label(LOCAL + predicate.name, self.nodes[source])
        if predicate.kind == LOCAL_EDGE:
            return Edge(LOCAL + predicate.name, self.nodes[source], self.nodes[target])
        if predicate.kind == LABEL:
            return Label(self.vocabulary.labels[target], self.nodes[source])
        if predicate.kind in (EDGE, PREDICTED):
            edge = Edge(predicate.name, self.nodes[source], self.nodes[target])
            return edge if predicate.kind == EDGE else Predicts(predicate.predictor, edge)
        return Comparison(self.attribute(arc, source), "=", self._value(target))
