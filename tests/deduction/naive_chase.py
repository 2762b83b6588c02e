"""The chase as its definition reads, and a checker of proofs that shares no code with the prover."""

from hornbeam.graph.values import Value
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Predicts,
    Same,
    Variable,
    terms_of,
)
from tests.naive import World


class Oracle:
    """A predictor that can only be asked."""

    def __init__(self, triples):
        self.triples, self.asked = set(triples), []

    def predicts(self, subjects, relation, objects):
        questions = [(s, relation, o) for s, o in zip(subjects, objects, strict=True)]
        self.asked += questions
        return [question in self.triples for question in questions]


class Chased(World):
    def __init__(self, facts, rules, predicted=()):
        super().__init__(facts, {("m", *triple) for triple in predicted})
        self.stored, self.enforced, self.denied, self.rounds = set(facts), set(), set(), {}
        self.nodes |= {term for rule in rules if not rule.body for k in rule.head for term in terms_of(k)}
        named = {
            t for rule in rules for k in rule.head + rule.body for t in terms_of(k) if isinstance(t, str)
        }
        self.domain = self.nodes | named
        for round_number in range(1, 1000):
            before = self.state()
            for rule, binding in [(r, b) for r in rules for b in self.matches(r.body, self.domain)]:
                for literal in rule.head:
                    self.enforce(rule, filled(literal, binding), binding)
            for edge in self.edges - before[0]:
                self.rounds[edge] = round_number
            if self.state() == before:
                break

    def state(self):
        classes = {key: (set(members), set(values)) for key, (members, values) in self.classes.items()}
        return set(self.edges), set(self.labels), set(self.predicted), classes

    def enforce(self, rule, literal, binding):
        match literal:
            case Edge(relation, s, o):
                self.edges.add((s, relation, o))
            case Predicts(predictor, Edge(relation, s, o)):
                self.edges.add((s, relation, o))
                self.predicted.add((predictor, s, relation, o))
            case Label(label, node):
                self.labels.add((node, label))
            case Attribute(node, name):
                self.cell((node, name))
            case Comparison(left, _, right):
                self.enforced.add((left.node, left.name))
                if isinstance(right, Value):
                    self.cell((left.node, left.name))[1].add(right)
                else:
                    self.merge((left.node, left.name), (right.node, right.name))
            case Same(a, b) if a != b:
                self.denied.add(("key", frozenset((a, b))))
            case Contradiction():
                self.denied.add(("false", frozenset(binding.values())))

    def new_facts(self):
        """Rows of a facts table, with a bare `#` for an unknown value."""
        rows = {(*edge, "edge") for edge in self.edges} | {
            (n, "type", label, "label") for n, label in self.labels
        }
        had = {(s, r) for s, r, _, kind in self.stored if kind not in ("edge", "label", "node")}
        for cell, (_, values) in self.classes.items():
            rows |= {(*cell, value.text, value.kind) for value in values}
            rows |= set() if values or cell in had else {(*cell, "#", "unknown")}
        return rows - self.stored

    def conflicts(self):
        """The kind and the nodes of each."""
        clashes = {
            ("values", frozenset(node for node, _ in members))
            for members, values in self.classes.values()
            if len(values) > 1 and members & self.enforced
        }
        return self.denied | clashes


def replay(proof, facts, rules, predicted=()):
    """Check every step of a proof against the stored facts, the rules and its own premises alone."""
    stored = World(facts, {("m", *triple) for triple in predicted})
    nodes = stored.nodes | {
        term for rule in rules if not rule.body for k in rule.head for term in terms_of(k)
    }
    for step in proof.steps():
        known = Chased([], [])
        known.nodes = nodes
        for premise in step.premises:
            assume(known, premise.fact)
        if step.basis in ("stored", "predicted"):
            assert not step.premises
            assert is_stored(step.fact, facts) or stored.holds(step.fact, {})
        elif step.basis == "clash":
            assert step.premises[0].rule in rules
            assert len(known.classes[step.premises[0].fact.node, step.premises[0].fact.name][1]) > 1
        elif step.basis == "rule":
            assert step.rule in rules
            binding = {Variable(name): node for name, node in step.binding.items()}
            assert all(known.holds(literal, binding) for literal in step.rule.body), step
            head = [filled(literal, binding) for literal in step.rule.head]
            for literal in head:
                known.enforce(step.rule, literal, binding)
            assert step.fact in head or known.holds(step.fact, {}), step
        else:
            assert known.holds(step.fact, {}), step


def is_stored(literal, facts):
    is_value = isinstance(literal, Comparison) and isinstance(literal.right, Value)
    return (
        is_value and (literal.left.node, literal.left.name, literal.right.text, literal.right.kind) in facts
    )


def assume(world, literal):
    if isinstance(literal, Predicts):
        world.predicted.add(
            (literal.predictor, literal.edge.subject, literal.edge.relation, literal.edge.object)
        )
    elif isinstance(literal, Comparison) and getattr(literal.right, "kind", "") == "unknown":
        world.merge((literal.left.node, literal.left.name), (literal.right.text, ""))
    else:
        world.enforce(None, literal, {})


def literal_of(row):
    subject, relation, target, kind = row
    if kind in ("edge", "label"):
        return Edge(relation, subject, target) if kind == "edge" else Label(target, subject)
    attribute = Attribute(subject, relation)
    return attribute if kind == "unknown" else Comparison(attribute, "=", Value(kind, target))


def plain_rows(frame):
    return {(s, r, "#" if kind == "unknown" else o, kind) for s, r, o, kind in frame.rows()}


def conflicts_of(result):
    rows = result.conflicts.select("kind", "nodes").rows()
    return {(kind, frozenset(filter(None, nodes.replace('"', "").split(", ")))) for kind, nodes in rows}
