"""What a rule must obey beyond its grammar."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.graph.values import Value
from hornbeam.rules.functions import misuse
from hornbeam.rules.scopes import (
    Variables,
    bound_variables,
    edge_variables,
    needed_variables,
    placed_variables,
    variables_within,
)
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Membership,
    NamedEdge,
    Negation,
    Part,
    Predicts,
    Rule,
    Same,
    Triple,
    ValueComparison,
    Variable,
    children_of,
    format_literal,
    format_rule,
    format_term,
    local_name,
    parts_in,
    terms_of,
    variables_of,
)
from hornbeam.runtime.errors import HornbeamError

MAX_LITERALS = 64
_OF_NODES = Label | Edge | Triple | Same | Different


class Flaw(NamedTuple):
    """What is wrong with a rule. `literal` is an index into `head + body`."""

    message: str
    literal: int = 0
    variable: Variable | None = None


def check_rule(rule: Rule) -> None:
    if flaw := find_flaw(rule):
        place = f"{rule.origin}: " if rule.origin else ""
        raise HornbeamError(f"{place}{flaw.message}\n    {format_rule(rule, annotations=False)[:300]}")


def find_flaw(rule: Rule) -> Flaw | None:
    if not rule.head:
        return Flaw("A rule needs a head. For a forbidden pattern, the head is `false`.")
    if (size := len(rule.head) + len(rule.body)) > MAX_LITERALS:
        return Flaw(f"The rule has {size} literals, and the limit is {MAX_LITERALS}. Split it.", MAX_LITERALS)
    if rule.confidence is not None and not 0 <= rule.confidence <= 1:
        return Flaw(f"A confidence is from 0 to 1, not {rule.confidence}. Any number can be a @weight.")
    if rule.weight is not None and not math.isfinite(rule.weight):
        return Flaw(f"A weight is a finite number, not {rule.weight}.")
    for position, literal in enumerate(rule.head):
        if message := _unfit_for_head(literal):
            return Flaw(message, position)
    for position, literal in enumerate(rule.body, len(rule.head)):
        if message := _unfit_for_body(literal):
            return Flaw(message, position)
    if rule.merges and not (rule.body and all(isinstance(literal, Same) for literal in rule.head)):
        return Flaw("@merge stands before a key, as in `@merge ?x = ?y :- ?x.isbn = ?y.isbn.`")
    if not rule.is_plain:
        return _mixed_variable(rule) or _misused_function(rule) or _unbound_in_scopes(rule) or _leak(rule)
    return _unbound_variable(rule) if rule.body else None


def _unfit_for_head(literal: Literal) -> str:
    match literal:
        case Edge(relation=None) | Label(label=None) | Predicts(edge=Edge(relation=None)):
            return "A head cannot add the wildcard `*`. Name the label or relation."
        case NamedEdge():
            return "A head cannot name an edge with `as`, or give it properties."
        case Triple():
            return "A head cannot add a `triple`. Write the edge, label or attribute."
        case Negation():
            return (
                "A head cannot enforce `not`. To forbid something, write `false :- ...` with it in the body."
            )
        case (
            Different()
            | ValueComparison()
            | Membership()
            | Comparison(operator="!=" | "<" | "<=" | ">" | ">=")
        ):
            return (
                f"A head cannot enforce `{format_literal(literal)}`. "
                "To check it, put its opposite in the body of a rule whose head is `false`."
            )
    return ""


def _unfit_for_body(literal: Literal) -> str:
    for part in () if isinstance(literal, Edge) else parts_in([literal]):
        match part:
            case Contradiction():
                return "`false` cannot stand in a body. Make it the head."
            case Predicts(edge=Edge(relation=None)):
                return "A predictor cannot be asked about the wildcard `*`. Name the relation."
            case NamedEdge(edge=Edge(relation=None)):
                return "The wildcard `*` cannot be named with `as`. Name the relation."
            case Assignment():
                return "`+=` adds a value, so it stands in a head. In a body, write `=`."
    return ""


def _leak(rule: Rule) -> Flaw | None:
    """Local names and the nodes that stand for literals must stay out of the graph."""
    if rule.is_local:
        return None
    objects = {literal.object for literal in rule.body if isinstance(literal, Triple)}
    atoms = (k for k in rule.body if isinstance(k, Label | Edge) and not local_name(k))
    objects -= set(variables_of(*atoms))
    for position, literal in enumerate(rule.head):
        if local_name(literal):
            return Flaw("A head has either only local names, or none. Split the rule.", position)
        for variable in () if isinstance(literal, Same) else variables_of(literal):
            if variable in objects:
                name = format_term(variable)
                cause = f"{name} may be a literal, and a head makes no node of one"
                return Flaw(f"{cause}. Add `*({name})` to keep only nodes.", position, variable)
    return None


def _unbound_variable(rule: Rule) -> Flaw | None:
    terms = [terms_of(literal) for literal in rule.head + rule.body]
    bound = {
        term.name
        for literal, named in zip(rule.body, terms[len(rule.head) :], strict=True)
        if not isinstance(literal, (Same, Different))
        for term in named
        if not isinstance(term, str)
    }
    for position, named in enumerate(terms):
        for term in named:
            if not isinstance(term, str) and term.name not in bound:
                return _unbound(term, position, is_node=True)
    return None


def _unbound(variable: Variable, position: int, is_node: bool) -> Flaw:
    if variable.is_anonymous:
        return Flaw("Nothing binds this `?`: each `?` is a new variable. Give it a name.", position)
    name = f"?{variable.name}"
    if is_node:
        cause = f"{name} is in no label, edge or attribute literal of the body"
        return Flaw(
            f"{cause}. Correct its spelling, or add `*({name})` to let it be any node.", position, variable
        )
    remedy = f"Correct its spelling, or give it a value, as in `?x.age = {name}`."
    return Flaw(f"Nothing in the body binds {name}. {remedy}", position, variable)


def _unbound_in_scopes(rule: Rule) -> Flaw | None:
    literals = rule.head + rule.body
    nodes, visible = placed_variables(literals), variables_within(literals, nested=False)

    def unbound(part: Part, bound: Variables, visible: Variables) -> Iterator[Variable]:
        yield from (variable for variable in needed_variables(part, visible) if variable not in bound)
        for scope in parts_in([part], nested=False):
            if isinstance(scope, Negation | Aggregate):
                inner = visible | variables_within(parts := children_of(scope), nested=False)
                for child in parts:
                    yield from unbound(child, bound_variables(parts, bound, inner), inner)

    bound = bound_variables(rule.body, {}, visible)
    for position, literal in enumerate(literals):
        for variable in unbound(literal, bound, visible):
            flaw = _unbound(variable, position, variable in nodes or isinstance(literal, Same | Different))
            if variable in placed_variables(rule.body):
                flaw = flaw._replace(message=f"{flaw.message} What is inside `not` or braces binds nothing.")
            return flaw
    return None


def _mixed_variable(rule: Rule) -> Flaw | None:
    """A variable stands for a node, a value or an edge, and for only one of them."""
    literals = rule.head + rule.body
    placed, edges = placed_variables(literals), edge_variables(literals)
    values = variables_within(side for part in parts_in(literals) for side in _value_sides(part))
    for position, literal in enumerate(literals):
        for part in parts_in([literal]):
            for side in _value_sides(part):
                if side in placed:
                    sort = "an edge" if side in edges else "a node"
                    cause = f"?{side.name} is {sort}, and here it stands for a value"
                    if isinstance(part, ValueComparison) and part.left in placed and part.right in placed:
                        cause = "Nodes have no order"
                    return Flaw(
                        f"{cause}. Did you mean an attribute, such as `?{side.name}.name`?", position, side
                    )
            ends = variables_within(children_of(part)) if isinstance(part, _OF_NODES) else {}
            is_between_edges = isinstance(part, Same | Different) and all(
                k in edges for k in children_of(part)
            )
            for end in ends:
                if end in values and end not in placed:
                    remedy = "A text needs quotes, and `name(?x)` gives the name of a node."
                    return Flaw(
                        f"?{end.name} is a value, and here it stands for a node. {remedy}", position, end
                    )
                if end in edges and not (is_between_edges and position >= len(rule.head)):
                    return Flaw(f"?{end.name} is an edge, and here it stands for a node.", position, end)
    for position, literal in enumerate(rule.head):
        written = literal.attribute if isinstance(literal, Assignment) else literal
        if edge := next((variable for variable in variables_of(written) if variable in edges), None):
            remedy = f"To copy one to a node, write `?x.a += ?{edge.name}.a`."
            return Flaw(f"A head cannot change an edge's properties. {remedy}", position, edge)
    return None


def _value_sides(part: Part) -> list[Variable]:
    """The variables that stand directly where only a value can."""
    sides: tuple[Part, ...] = ()
    if isinstance(part, ValueComparison | Assignment) and getattr(part, "operator", "") != "matches":
        sides = children_of(part)
    elif isinstance(part, Membership) and any(isinstance(choice, Value) for choice in part.choices):
        sides = (part.element,)
    return [side for side in sides if isinstance(side, Variable)]


def _misused_function(rule: Rule) -> Flaw | None:
    literals = rule.head + rule.body
    nodes, edges = placed_variables(literals), edge_variables(literals)
    for position, literal in enumerate(literals):
        for part in parts_in([literal]):
            if message := misuse(part, nodes, edges):
                return Flaw(message, position)
    return None
