"""The rules of the profile's table about properties. An edge and a value each need their own."""

from collections.abc import Iterator, Sequence
from itertools import product

from hornbeam.graph.iris import OWL, SAME_AS
from hornbeam.ontologies.class_rules import FALSE, Implication, V, X, Y, Z, at_most_one, has_value
from hornbeam.ontologies.expressions import THING, Concept, OwlRole
from hornbeam.rules.syntax import Assignment, Attribute, Comparison, Edge, Literal, Variable

CHARACTERISTICS = ("Functional", "InverseFunctional", "Irreflexive", "Symmetric", "Asymmetric", "Transitive")
_ANYTHING = Concept(THING, "")


def _share_value(role: OwlRole, node: Variable, other_role: OwlRole, other: Variable) -> Literal:
    return Comparison(Attribute(node, role.name), "=", Attribute(other, other_role.name))


def characteristic_rules(role: OwlRole, characteristic: str) -> Iterator[Implication]:
    edge = role.edge
    match characteristic:
        case "Functional":  # prp-fp
            yield from at_most_one([], role, _ANYTHING)
        case "InverseFunctional":  # prp-ifp
            yield from at_most_one([], role.inverted(), _ANYTHING)
            if not role.is_inverse:
                yield Edge(SAME_AS, X, Y), [_share_value(role, X, role, Y)]
        case "Irreflexive":  # prp-irp
            yield FALSE, [edge(X, X)]
        case "Symmetric":  # prp-symp
            yield edge(Y, X), [edge(X, Y)]
        case "Asymmetric":  # prp-asyp
            yield FALSE, [edge(X, Y), edge(Y, X)]
        case "Transitive":  # prp-trp
            yield edge(X, Z), [edge(X, Y), edge(Y, Z)]


def domain_rules(role: OwlRole, concept: Concept) -> Iterator[Implication]:
    """prp-dom."""
    yield concept.of(X), [role.edge(X, Y)]
    if not role.is_inverse:
        yield concept.of(X), [Attribute(X, role.name)]


def chain_rules(
    chain: Sequence[OwlRole], role: OwlRole, may_end_in_value: bool = True
) -> Iterator[Implication]:
    """prp-spo2, and for a chain of one, prp-spo1, prp-eqp and prp-inv."""
    nodes = [X, Y, Z] if len(chain) < 3 else [Variable(f"x{number}") for number in range(len(chain) + 1)]
    steps = [step.edge(*ends) for step, *ends in zip(chain, nodes, nodes[1:], strict=False)]
    yield role.edge(nodes[0], nodes[len(chain)]), steps
    if may_end_in_value and not (role.is_inverse or chain[-1].is_inverse):
        head = Assignment(Attribute(nodes[0], role.name), V, enforces=False)
        yield head, [*steps[:-1], has_value(nodes[len(chain) - 1], chain[-1])]


def disjoint_rules(role: OwlRole, other: OwlRole) -> Iterator[Implication]:
    """prp-pdw and prp-adp."""
    yield FALSE, [role.edge(X, Y), other.edge(X, Y)]
    if not (role.is_inverse or other.is_inverse):
        yield FALSE, [_share_value(role, X, other, X)]


def key_rules(concept: Concept, roles: Sequence[tuple[OwlRole, Sequence[bool]]]) -> Iterator[Implication]:
    """prp-key. Each role comes with whether it leads to values: no, yes, or both."""

    def shared(number: int, role: OwlRole, is_value: bool) -> list[Literal]:
        target = Variable(f"z{number}") if len(roles) > 1 else Z
        return [_share_value(role, X, role, Y)] if is_value else [role.edge(X, target), role.edge(Y, target)]

    ways = ([shared(number, role, k) for k in sorts] for number, (role, sorts) in enumerate(roles, 1))
    for parts in product(*ways):
        yield Edge(SAME_AS, X, Y), [concept.of(X), concept.of(Y), *(k for part in parts for k in part)]


def denial_rules(name: str) -> Iterator[Implication]:
    """prp-npa1 and prp-npa2. The assertions are facts about individuals, so they stay in the graph."""
    role, about = (
        OwlRole(name),
        [Edge(OWL + "sourceIndividual", Z, X), Edge(OWL + "assertionProperty", Z, name)],
    )
    yield FALSE, [*about, Edge(OWL + "targetIndividual", Z, Y), role.edge(X, Y)]
    yield FALSE, [*about, _share_value(OwlRole(OWL + "targetValue"), Z, role, X)]
