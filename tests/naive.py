"""Slow, obvious versions of what the kernels do. A graph here is a set of rows of a facts table."""

import operator
from fractions import Fraction
from itertools import permutations, product

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import Value, parse_number
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Predicts,
    Same,
    Variable,
    terms_of,
    variables_of,
)

ORDERS = {"!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def frame_of(facts):
    return pl.DataFrame(sorted(facts), dict.fromkeys(FACT_COLUMNS, pl.String), orient="row")


def graph_of(facts):
    return Graph.from_facts(frame_of(facts))


def edge_facts(triples):
    return {(*triple, "edge") for triple in triples}


class World:
    """Edges, labels and classes of attributes, as plain sets."""

    def __init__(self, facts, predicted=()):
        self.nodes = {s for s, _, _, _ in facts} | {o for _, _, o, kind in facts if kind == "edge"}
        self.edges = {(s, r, o) for s, r, o, kind in facts if kind == "edge"}
        self.labels = {(s, o) for s, _, o, kind in facts if kind == "label"}
        self.predicted = set(predicted)
        self.classes = {}  # From a (node, attribute) to the (members, values) that its class shares.
        unknowns = {}
        for s, r, o, kind in sorted(facts):
            if kind == "unknown":
                self.merge((s, r), unknowns.setdefault(o, (s, r)))
            elif kind not in ("edge", "label", "node"):
                self.cell((s, r))[1].add(Value(kind, o))

    def cell(self, key):
        return self.classes.setdefault(key, ({key}, set()))

    def merge(self, first, second):
        (members, values), (more_members, more_values) = self.cell(first), self.cell(second)
        merged = members | more_members, values | more_values
        self.classes.update(dict.fromkeys(merged[0], merged))

    def holds(self, literal, binding):
        def node(term):
            return binding.get(term, term)

        def cell(attribute):
            return self.classes.get((node(attribute.node), attribute.name))

        match literal:
            case Edge(None, s, o):
                return any((a, b) == (node(s), node(o)) for a, _, b in self.edges)
            case Edge(relation, s, o):
                return (node(s), relation, node(o)) in self.edges
            case Label(label, x):
                return node(x) in self.nodes if label is None else (node(x), label) in self.labels
            case Attribute():
                return cell(literal) is not None
            case Same(a, b) | Different(a, b):
                return (node(a) == node(b)) == isinstance(literal, Same)
            case Predicts(predictor, Edge(relation, s, o)):
                return (predictor, node(s), relation, node(o)) in self.predicted
            case Comparison(left, sign, right):
                ours, theirs = cell(left), cell(right) if isinstance(right, Attribute) else (set(), {right})
                if ours is None or theirs is None:
                    return False
                if sign == "=":
                    return bool(ours[0] & theirs[0] or ours[1] & theirs[1])
                return any(compares(a, sign, b) for a in ours[1] for b in theirs[1])
        return False

    def matches(self, body, nodes=None):
        """Every binding of the body's variables under which all its literals hold."""
        bindings, bound = [{}], set()
        for literal in body:
            fresh = [variable for variable in variables_of(literal) if variable not in bound]
            bound.update(fresh)
            choices = list(product(sorted(nodes or self.nodes), repeat=len(fresh)))
            extended = (old | dict(zip(fresh, choice, strict=True)) for old in bindings for choice in choices)
            bindings = [binding for binding in extended if self.holds(literal, binding)]
        return bindings

    def predictions(self, rule):
        head = rule.head[0]
        return {
            (b.get(head.subject, head.subject), b.get(head.object, head.object))
            for b in self.matches(rule.body)
        }


def compares(a, sign, b):
    key = parse_number if a.kind == "number" else str
    return a.kind == b.kind and ORDERS[sign](key(a.text), key(b.text))


def share(top, bottom):
    return Fraction(top) / bottom if bottom else Fraction(0)


def measures(world, rule, beta="rule", predicted=None):
    known = {(s, o) for s, r, o in world.edges if r == rule.head[0].relation}
    predicted = world.predictions(rule) if predicted is None else predicted
    xr, yr, xb, yb = ({pair[end] for pair in pairs} for pairs in (known, predicted) for end in (0, 1))
    support = len(known & predicted)
    pca_body = sum(s in xr if len(xr) >= len(yr) else o in yr for s, o in predicted)
    coverage = share(support, len(known))
    density = share(support, len(xb) * len(yb)) if beta == "rule" else share(len(known), len(xr) * len(yr))
    fx, fy = 1 - share(len(xr), len(known)), 1 - share(len(yr), len(known))
    open_pairs = (
        len(xb & xr) * len(yb - yr) * fx + len(xb - xr) * len(yb & yr) * fy + len(xb - xr) * len(yb - yr)
    )
    unknown = min(open_pairs * density * coverage, len(predicted) - support)
    return {
        "support": support,
        "head_coverage": float(coverage),
        "body_size": len(predicted),
        "pca_body_size": pca_body,
        "cwa_confidence": float(share(support, len(predicted))),
        "pca_confidence": float(share(support, pca_body)),
        "rc_confidence": float(share(support + unknown, len(predicted))),
    }


def canonical(rule):
    """A key that is the same for Horn rules that differ only in variable names and atom order."""
    head = rule.head[0]
    fixed = {term: f"?h{end}" for end, term in enumerate(terms_of(head)) if isinstance(term, Variable)}
    extras = [variable for variable in rule.variables if variable not in fixed]

    def spelled(order):
        names = fixed | {variable: f"?v{number}" for number, variable in enumerate(order)}
        atoms = [
            (a.relation, names.get(a.subject, a.subject), names.get(a.object, a.object))
            for a in (head, *rule.body)
        ]
        return atoms[0], tuple(sorted(atoms[1:]))

    return min(map(spelled, permutations(extras)))
