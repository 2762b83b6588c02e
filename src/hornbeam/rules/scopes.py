"""What a rule's variables stand for, which of them a part can see, and which of them a body binds.

A negation or an aggregate sees the variables of the scopes around it. Its other variables are local to it.
"""

from collections.abc import Container, Iterable, Sequence

from hornbeam.rules.syntax import (
    Attribute,
    Edge,
    Label,
    Literal,
    NamedEdge,
    Part,
    Rule,
    Triple,
    ValueComparison,
    Variable,
    parts_in,
    variables_of,
)

Variables = dict[Variable, None]
"""A set that keeps the order of first use."""


def variables_within(parts: Iterable[Part], nested: bool = True) -> Variables:
    return dict.fromkeys(part for part in parts_in(parts, nested) if isinstance(part, Variable))


def placed_variables(parts: Iterable[Part], nested: bool = True) -> Variables:
    """The variables for nodes and edges that label, edge and attribute literals bind."""
    binders = (
        k for k in parts_in(parts, nested) if isinstance(k, Label | Edge | Attribute | NamedEdge | Triple)
    )
    return dict.fromkeys(variables_of(*binders))


def edge_variables(parts: Iterable[Part]) -> Variables:
    return variables_within(part.name for part in parts_in(parts) if isinstance(part, NamedEdge))


def needed_variables(part: Part, visible: Container[Variable]) -> Variables:
    """The variables that a part shares with its scope."""
    return dict.fromkeys(variable for variable in variables_within([part]) if variable in visible)


def bound_variables(parts: Sequence[Part], given: Variables, visible: Container[Variable]) -> Variables:
    """What the parts of one scope bind, with what is `given` to them."""
    bound = given | placed_variables(parts, nested=False)
    equations = [
        (one, needed_variables(other, visible))
        for part in parts
        if isinstance(part, ValueComparison) and part.operator == "="
        for one, other in ((part.left, part.right), (part.right, part.left))
        if isinstance(one, Variable)
    ]
    while new := [one for one, needed in equations if one not in bound and needed.keys() <= bound.keys()]:
        bound |= dict.fromkeys(new)
    return bound


def decidable(literals: Sequence[Literal], whole: Iterable[Literal]) -> list[Literal]:
    """Some literals of a `whole` body, without those that need a variable which only the others bind."""
    visible, kept = variables_within(whole, nested=False), list(literals)
    while True:
        bound, edges = bound_variables(kept, {}, visible), edge_variables(kept)
        unbound = (visible.keys() - bound.keys()) | (edge_variables(whole).keys() - edges.keys())
        if len(usable := [k for k in kept if not needed_variables(k, unbound & visible.keys())]) == len(kept):
            return kept
        kept = usable


def shown_variables(rule: Rule) -> tuple[Variable, ...]:
    """The variables that tell one violation from another: the named ones, first for nodes, then values."""
    nodes = tuple(variable for variable in rule.variables if not variable.is_anonymous)
    if rule.is_plain:
        return nodes
    placed, outer = placed_variables(rule.body), variables_within(rule.body, nested=False)
    return nodes + tuple(v for v in outer if v not in placed and not v.is_anonymous)
