"""Stratified programs as their definition reads, on sets of names and exact fractions."""

import json
import math
import operator
import re
from decimal import Decimal
from fractions import Fraction
from itertools import product

from hornbeam.graph.values import Value
from hornbeam.rules import syntax as s
from hornbeam.rules.substitution import filled, rewritten

ORDERS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
NUMERIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
    "%": lambda a, b: a - b * math.trunc(a / b) if b else None,
    "abs": abs,
    "floor": lambda a: Fraction(math.floor(a)),
    "ceil": lambda a: Fraction(math.ceil(a)),
    "round": lambda a: Fraction(math.floor(abs(a) + Fraction(1, 2))) * (1 if a > 0 else -1),
}
TEXTUAL = {"length": lambda a: Fraction(len(a)), "lower": str.lower, "upper": str.upper, "trim": str.strip}


def plain(value):
    """A number is a fraction, and a text is a str."""
    return Fraction(value.text) if value.kind == "number" else value.text


def stored(value):
    """A fraction with no finite decimal becomes the nearest float."""
    is_endless = isinstance(value, Fraction) and 10**400 % value.denominator
    return Fraction(repr(float(value))) if is_endless else value


def spelled(value):
    if isinstance(value, str):
        return Value("text", value)
    scale = 10**400 // value.denominator
    return Value.of(Decimal(f"{value.numerator * scale}e-400"))


def applied(function, arguments):
    if None in arguments:
        return None
    if function == "concat":
        return "".join(spelled(stored(argument)).text for argument in arguments)
    table, wanted = (NUMERIC, Fraction) if function in NUMERIC else (TEXTUAL, str)
    return table[function](*arguments) if all(isinstance(k, wanted) for k in arguments) else None


def compares(left, sign, right):
    return left is not None and type(left) is type(right) and ORDERS[sign](stored(left), stored(right))


def variables(parts, nested=True):
    return {part for part in s.parts_in(parts, nested) if isinstance(part, s.Variable)}


class Model:
    """`facts` are rows of a facts table, whose fifth cell, if any, is a JSON object of numbers."""

    def __init__(self, facts, strata=()):
        self.stored = {row[:4] for row in facts}
        self.facts = {
            (a, b, c, kind) if kind in ("edge", "label") else (a, b, plain(Value(kind, c)), "value")
            for a, b, c, kind in self.stored
        }
        self.described = {(row[:3], row[4]) for row in facts if len(row) > 4 and row[4]}
        self.nodes = {row[0] for row in facts} | {row[2] for row in facts if row[3] == "edge"}
        self.first = {}
        self.enforced, self.denied, self.bare = set(), set(), set()
        self.number_edges()
        for rules in strata:
            while self.round(rules):
                pass
            self.number_edges()

    def node(self, name):
        while name in self.first:
            name = self.first[name]
        return name

    def canonical(self, fact):
        subject, name, target, kind = fact
        return self.node(subject), name, self.node(target) if kind == "edge" else target, kind

    def number_edges(self):
        known = {self.canonical((*ends, "edge")) for ends, _ in self.described | self.bare}
        self.bare |= {(fact[:3], "{}") for fact in self.facts if fact[3] == "edge" and fact not in known}

    def round(self, rules):
        before = set(self.facts), dict(self.first)
        for rule, binding in [
            (r, b) for r in rules for b in self.matches(r.body, {}, variables(r.head, False))
        ]:
            for literal in rule.head:
                self.enforce(rule, literal, binding)
        self.facts = set(map(self.canonical, self.facts))
        return (self.facts, self.first) != before

    def enforce(self, rule, literal, binding):
        ends = [self.term(term, binding) for term in s.terms_of(literal)]
        match literal:
            case s.Edge(relation):
                self.facts.add((ends[0], relation, ends[1], "edge"))
            case s.Label(label):
                self.facts.add((ends[0], "type", label, "label"))
            case s.Assignment(attribute, value, _) | s.Comparison(attribute, _, value):
                for found in set(self.values(value, binding, set(binding))) - {None}:
                    self.facts.add((ends[0], attribute.name, stored(found), "value"))
                    if getattr(literal, "enforces", True):
                        self.enforced.add((ends[0], attribute.name))
            case s.Same() if ends[0] != ends[1] and rule.merges:
                self.first[max(ends)] = min(ends)
            case s.Same() if ends[0] != ends[1]:
                self.denied.add(("key", frozenset(ends)))
            case s.Contradiction():
                self.denied.add(
                    ("false", frozenset(binding[v] for v in rule.variables if not v.is_anonymous))
                )

    def term(self, term, binding):
        found = binding.get(term, term)
        return self.node(found) if isinstance(found, str) else found

    def matches(self, parts, binding, outer):
        """Every node for each node variable, then the edges, then the values that equations give."""
        visible = outer | set(binding) | variables(parts, False)
        literals = [part for part in parts if isinstance(part, s.Literal)]
        named = [k for k in literals if isinstance(k, s.NamedEdge) and k.name not in binding]
        free = sorted(set(s.variables_of(*literals)) - set(binding) - {k.name for k in named}, key=str)
        for nodes in product(sorted(set(map(self.node, self.nodes))), repeat=len(free)):
            own = binding | dict(zip(free, nodes, strict=True))
            if all(self.holds(k, own, visible) for k in literals if isinstance(k, s.Edge | s.Label)):
                for edges in product(*(self.edges(k.edge, own) for k in named)):
                    with_edges = own | {k.name: edge for k, edge in zip(named, edges, strict=True)}
                    for whole in self.valued(literals, with_edges, visible):
                        if all(self.holds(literal, whole, visible) for literal in literals):
                            yield whole

    def edges(self, edge, binding):
        wanted = self.term(edge.subject, binding), edge.relation, self.term(edge.object, binding), "edge"
        return [k for k in self.described | self.bare if self.canonical((*k[0], "edge")) == wanted]

    def valued(self, literals, binding, visible):
        for literal in literals:
            if isinstance(literal, s.ValueComparison) and literal.operator == "=":
                for one, other in ((literal.left, literal.right), (literal.right, literal.left)):
                    is_ready = variables([other]) & visible <= set(binding)
                    if isinstance(one, s.Variable) and one not in binding and is_ready:
                        for value in set(self.values(other, binding, visible)) - {None}:
                            yield from self.valued(literals, binding | {one: spelled(stored(value))}, visible)
                        return
        yield binding

    def values(self, expression, binding, visible):
        """Each value that an expression can take. `None` stands for one that cannot be worked out."""
        match expression:
            case s.Variable() | Value():
                return [plain(binding.get(expression, expression))]
            case s.Attribute(owner, name):
                if isinstance(owner := self.term(owner, binding), tuple):
                    return [Fraction(str(v)) for key, v in json.loads(owner[1]).items() if key == name]
                return [fact[2] for fact in self.facts if fact[:2] == (owner, name) and fact[3] == "value"]
            case s.Call(function, arguments):
                choices = product(*(self.values(argument, binding, visible) for argument in arguments))
                return [applied(function, choice) for choice in choices]
        tuples = self.tuples(expression, binding, visible)
        firsts = [terms[0] for terms in tuples]
        if any(None in terms for terms in tuples):
            return [None]
        if expression.function == "count":
            return [Fraction(len(tuples))]
        if expression.function in ("min", "max"):
            is_ordered = len(set(map(type, firsts))) == 1
            return [{"min": min, "max": max}[expression.function](firsts) if is_ordered else None]
        if not all(isinstance(first, Fraction) for first in firsts):
            return [None]
        total = sum(firsts, Fraction(0))
        return [total if expression.function == "sum" else total / len(firsts) if firsts else None]

    def tuples(self, aggregate, binding, visible):
        def choices(term, match):
            is_thing = isinstance(term, str) or not isinstance(match.get(term, Value("", "")), Value)
            return [(self.term(term, match),)] if is_thing else map(stored, self.values(term, match, visible))

        matches = self.matches(aggregate.body, binding, visible)
        return {
            terms for match in matches for terms in product(*(choices(k, match) for k in aggregate.terms))
        }

    def holds(self, literal, binding, visible):
        ends = [self.term(term, binding) for term in s.terms_of(literal)]
        match literal:
            case s.Edge(None):
                return any((fact[0], *fact[2:]) == (*ends, "edge") for fact in self.facts)
            case s.Edge(relation):
                return (ends[0], relation, ends[1], "edge") in self.facts
            case s.NamedEdge(edge):
                return ends[2] in self.edges(edge, binding)
            case s.Label(label):
                return (
                    (ends[0], "type", label, "label") in self.facts
                    if label
                    else ends[0] in map(self.node, self.nodes)
                )
            case s.Attribute():
                return bool(self.values(literal, binding, visible))
            case s.Same() | s.Different():
                return (ends[0] == ends[1]) == isinstance(literal, s.Same)
            case s.Negation(body):
                return not any(True for _ in self.matches(body, binding, visible))
            case s.Membership(element, choices) if not isinstance(choices[0], Value):
                return self.term(element, binding) in map(self.node, choices)
            case s.Membership(element, choices):
                return any(
                    compares(v, "=", plain(k))
                    for v in self.values(element, binding, visible)
                    for k in choices
                )
        pairs = product(*(self.values(side, binding, visible) for side in (literal.left, literal.right)))
        if literal.operator == "matches":
            return any(isinstance(text, str) and re.search(pattern, text) for text, pattern in pairs)
        return any(compares(left, literal.operator, right) for left, right in pairs)

    def new_facts(self):
        def names(node):
            return {name for name in {node, *self.first} if self.node(name) == node}

        rows = set()
        for subject, name, target, kind in self.facts:
            ends = [(k, kind) for k in (names(target) if kind == "edge" else [target])]
            ends = [spelled(target)[::-1]] if kind == "value" else ends
            rows |= {(alias, name, *end) for alias in names(subject) for end in ends}
        return rows - self.stored

    def conflicts(self):
        cells = {(self.node(node), name) for node, name in self.enforced}
        clashes = (cell for cell in cells if len(self.values(s.Attribute(*cell), {}, set())) > 1)
        return self.denied | {("values", frozenset([node])) for node, _ in clashes}


def replay_strata(proof, facts, model):
    """Check each step against its premises, and what is absent or counted against the naive `model`."""
    for step in proof.steps():
        premises = [premise.fact for premise in step.premises]
        if step.basis == "stored":
            assert any(_is_stored(step.fact, row) for row in facts), step
        elif step.basis in ("absent", "aggregate") and not _names_an_edge(step.fact):
            assert model.holds(step.fact, {}, set()), step
            assert step.basis == "absent" or len(step.tuples) == len(model.tuples(step.fact.left, {}, set()))
        elif step.basis == "rule":
            _replay_rule(step, premises)
        elif step.basis in ("equality", "values"):
            assert _world_of(premises).holds(step.fact, {}, set()), step


def _replay_rule(step, premises):
    def parsed(text):
        if text[0] == '"':
            return Value("text", json.loads(text))
        return Value("number", text) if text[0] in "-0123456789" else text

    binding = {s.Variable(name): parsed(text) for name, text in step.binding.items()}
    known = _world_of(premises)
    known.nodes |= {term for term in binding.values() if isinstance(term, str)}
    results = {k.left: k.right for k in premises if isinstance(getattr(k, "left", None), s.Aggregate)}

    def ground(literal):
        return rewritten(filled(literal, binding), results.get)

    for literal in map(ground, step.rule.body):
        if isinstance(literal, s.Negation):
            assert any(isinstance(premise, s.Negation) for premise in premises), step
        else:
            assert known.holds(getattr(literal, "edge", literal), {}, set()), (step, literal)
    for literal in step.rule.head:
        known.enforce(step.rule, ground(literal), dict.fromkeys(step.rule.variables, ""))
    known.facts = set(map(known.canonical, known.facts))
    is_conflict = isinstance(step.fact, s.Contradiction) or (
        isinstance(step.fact, s.Same) and not step.rule.merges
    )
    assert known.denied if is_conflict else known.holds(step.fact, {}, set()), step


def _names_an_edge(literal):
    return any(isinstance(part, str) and " " in part for part in s.parts_in([literal]))


def _row_of(literal):
    match literal:
        case s.Edge(relation, subject, target):
            return subject, relation, target, "edge"
        case s.Label(label, node):
            return node, "type", label, "label"
        case s.Comparison(attribute, "=", Value(kind, text)):
            return attribute.node, attribute.name, text, kind
    return None


def _is_stored(literal, row):
    subject, name, target, _ = _row_of(literal)
    if " " not in subject:
        return _row_of(literal) == row[:4]
    is_that_edge = len(row) > 4 and f" {row[1]} " in subject
    return is_that_edge and str(json.loads(row[4] or "{}").get(name)) == target


def _world_of(premises):
    world = Model(set(filter(None, map(_row_of, premises))))
    for same in (premise for premise in premises if isinstance(premise, s.Same)):
        world.enforce(s.Rule((), merges=True), same, {})
    world.facts = set(map(world.canonical, world.facts))
    return world
