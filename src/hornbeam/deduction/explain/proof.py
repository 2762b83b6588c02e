"""Proofs as users see them: in names, as a tree or as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any
from typing import Literal as OneOf

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.prover import CONFLICT, EQUAL, FACT, Goal, ProofStep
from hornbeam.deduction.program.predicates import STORED_EQUAL
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.vocabulary import PREDICTED
from hornbeam.rules.drawing import draw, statements_of
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    format_literal,
    title_of,
)

Basis = OneOf["stored", "predicted", "rule", "equality", "values", "clash"]

_DEEPEST_TREE = 24
_REMARKS = {
    "stored": "stored",
    "predicted": "predicted",
    "equality": "by a chain of equalities",
    "values": "by these facts",
    "clash": "one attribute with several values",
}


@dataclass(eq=False, slots=True)
class Proof:
    """Why a fact holds. Proofs share their premises, so one may be reached along several paths.

    Attributes:
        basis: `stored` and `predicted` need no premises. `rule` applies `rule` under `binding`. `equality`
            chains equalities of attributes, `values` reads a literal off its premises, and `clash` is a
            conflict: an equality was enforced on an attribute that has several values.
    """

    fact: Literal
    basis: Basis
    rule: Rule | None = None
    binding: dict[str, str] = field(default_factory=dict)
    premises: list["Proof"] = field(default_factory=list, repr=False)

    holds = True

    def steps(self) -> list["Proof"]:
        """Every distinct step, premises before what follows from them."""
        return _in_order([self])

    def leaves(self) -> list[Literal]:
        """The stored facts and the predictions behind this one."""
        return [step.fact for step in self.steps() if step.basis in ("stored", "predicted")]

    @property
    def depth(self) -> int:
        """The most rules that are applied along one branch."""
        depths: dict[Proof, int] = {}
        for step in self.steps():
            below = max((depths[premise] for premise in step.premises), default=0)
            depths[step] = below + (step.basis == "rule")
        return depths[self]

    def to_dict(self) -> dict[str, Any]:
        """A flat list of steps, since a proof may be far deeper than a JSON reader can nest."""
        numbers = {step: number for number, step in enumerate(self.steps())}
        steps = [
            {"id": number, "fact": format_literal(step.fact), "basis": step.basis}
            | ({"rule": str(step.rule), "binding": step.binding} if step.rule else {})
            | {"premises": [numbers[premise] for premise in step.premises]}
            for step, number in numbers.items()
        ]
        return {"fact": format_literal(self.fact), "holds": True, "depth": self.depth, "steps": steps}

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        given = statements_of([leaf for leaf in self.leaves() if leaf != self.fact], "known")
        drawing = draw(statements_of([self.fact], "new" if self.premises else "known") + given)
        return f"{drawing}<pre>{escape(str(self))}</pre>"

    def _lines(self) -> Iterator[str]:
        shown: set[Proof] = set()
        roots = [self]
        for root in roots:
            if root is not self:
                yield ""
            stack = [(root, "", "")]
            while stack:
                step, branch, indent = stack.pop()
                remark = f"by {title_of(step.rule)}" if step.rule else _REMARKS[step.basis]
                if step.premises and step in shown:
                    remark = "shown above"
                elif step.premises and len(indent) >= 3 * _DEEPEST_TREE:
                    remark = "continued below"
                    roots.append(step)
                else:
                    shown.add(step)
                    for position, premise in enumerate(reversed(step.premises)):
                        twig, trunk = ("├─ ", "│  ") if position else ("└─ ", "   ")
                        stack.append((premise, indent + twig, indent + trunk))
                yield f"{branch}{format_literal(step.fact)}  [{remark}]"


def _in_order(roots: Sequence[Any]) -> list[Any]:
    """The roots and all their premises in post-order, without recursion."""
    ordered: dict[Any, None] = {}
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        item, is_expanded = stack.pop()
        if is_expanded:
            ordered[item] = None
        elif item not in ordered:
            stack += [(item, True), *((premise, False) for premise in reversed(item.premises))]
    return list(ordered)


def named_proofs(chase: Chase, roots: Sequence[ProofStep]) -> list[Proof]:
    steps: list[ProofStep] = _in_order(roots)
    namer = _Namer(chase, steps)
    proofs: dict[ProofStep, Proof] = {}
    for step in steps:
        proofs[step] = namer.proof(step, [proofs[premise] for premise in step.premises])
    return [proofs[root] for root in roots]


class _Namer:
    def __init__(self, chase: Chase, steps: list[ProofStep]) -> None:
        self.rules, self.vocabulary = chase.rules, chase.base.vocabulary
        self.variables = [[variable.name for variable in rule.variables] for rule in chase.rules]
        # Every id that could be a node is decoded at once, for speed.
        ids = np.unique(np.array([n for step in steps for n in (*step.goal[2:4], *step.binding)], np.int64))
        ids = ids[ids < len(self.vocabulary.nodes)]
        self.nodes = dict(zip(ids.tolist(), self.vocabulary.nodes.decode(ids).to_list(), strict=True))

    def proof(self, step: ProofStep, premises: list[Proof]) -> Proof:
        fact = self.literal(step.goal)
        if step.clause is not None and step.clause.rule < len(self.rules):
            names = zip(self.variables[step.clause.rule], step.binding, strict=False)
            binding = {variable: self.nodes[node] for variable, node in names}
            return Proof(fact, "rule", self.rules[step.clause.rule], binding, premises)
        if premises or step.clause is not None:
            return Proof(fact, "equality", premises=premises)
        return Proof(fact, "predicted" if isinstance(fact, Predicts) else "stored")

    def attribute(self, arc: int, node: int) -> Attribute:
        return Attribute(self.nodes[node], self.vocabulary.predicate(arc).name)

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
        if predicate.kind == LABEL:
            return Label(self.vocabulary.labels[target], self.nodes[source])
        if predicate.kind in (EDGE, PREDICTED):
            edge = Edge(predicate.name, self.nodes[source], self.nodes[target])
            return edge if predicate.kind == EDGE else Predicts(predicate.predictor, edge)
        return Comparison(self.attribute(arc, source), "=", self.vocabulary.values[target])
