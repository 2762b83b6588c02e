"""Proofs as users see them: in names, as a tree or as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any
from typing import Literal as OneOf

from hornbeam.rules.drawing import draw, statements_of
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import (
    Literal,
    Rule,
    format_literal,
    title_of,
)

Basis = OneOf["stored", "predicted", "rule", "equality", "values", "clash", "absent", "aggregate"]

_DEEPEST_TREE = 24
_REMARKS = {
    "stored": "stored",
    "predicted": "predicted",
    "equality": "by a chain of equalities",
    "values": "by these facts",
    "clash": "one attribute with several values",
    "absent": "looked for, and not found",
}
_TUPLES_IN_A_LINE = 50


@dataclass(eq=False, slots=True)
class Proof:
    """Why a fact holds. Proofs share their premises, so one may be reached along several paths.

    Attributes:
        basis: `stored` and `predicted` need no premises. `rule` applies `rule` under `binding`. `equality`
            chains equalities of attributes, `values` reads a literal off its premises, and `clash` is a
            conflict: an equality was enforced on an attribute that has several values. `absent` is a
            negation, whose fact says what was looked for. `aggregate` lists its `tuples`, and its premises
            are their facts; a conflict's proof leaves out `more_tuples` past the first hundred.
        prefixes: What its text shortens IRIs with. `to_dict` has them whole.
    """

    fact: Literal
    basis: Basis
    rule: Rule | None = None
    binding: dict[str, str] = field(default_factory=dict)
    premises: list["Proof"] = field(default_factory=list, repr=False)
    tuples: list[tuple[str, ...]] = field(default_factory=list, repr=False)
    more_tuples: int = field(default=0, repr=False)
    prefixes: Mapping[str, str] = field(default_factory=dict, repr=False)

    holds = True

    def steps(self) -> list["Proof"]:
        """Every distinct step, premises before what follows from them."""
        return in_post_order([self])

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
            | ({"tuples": list(map(list, step.tuples))} if step.basis == "aggregate" else {})
            | {"premises": [numbers[premise] for premise in step.premises]}
            for step, number in numbers.items()
        ]
        return {"fact": format_literal(self.fact), "holds": True, "depth": self.depth, "steps": steps}

    def __str__(self) -> str:
        with using_prefixes(self.prefixes, with_dots=True):
            return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        given = statements_of([leaf for leaf in self.leaves() if leaf != self.fact], "known")
        drawing = draw(statements_of([self.fact], "new" if self.premises else "known") + given)
        return f"{drawing}<pre>{escape(str(self))}</pre>"

    def _remark(self) -> str:
        if self.basis != "aggregate":
            return f"by {title_of(self.rule)}" if self.rule else _REMARKS[self.basis]
        shown = [
            terms[0] if len(terms) == 1 else f"({', '.join(terms)})"
            for terms in self.tuples[:_TUPLES_IN_A_LINE]
        ]
        more = len(self.tuples) + self.more_tuples - len(shown)
        return f"over {', '.join(shown) or 'nothing'}" + (f" and {more:,} more" if more else "")

    def _lines(self) -> Iterator[str]:
        shown: set[Proof] = set()
        roots = [self]
        for root in roots:
            if root is not self:
                yield ""
            stack = [(root, "", "")]
            while stack:
                step, branch, indent = stack.pop()
                remark = step._remark()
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


def in_post_order(roots: Sequence[Any]) -> list[Any]:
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
