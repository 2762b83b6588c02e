"""`sh:TripleRule` as ordinary rules. They follow edges, and not `triple`, so that they may be recursive."""

from collections import defaultdict
from itertools import chain

from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import RdfTerm, is_blank
from hornbeam.rules.strata import feeding, uses_of
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Assignment,
    Attribute,
    Edge,
    Label,
    Literal,
    Negation,
    Rule,
    Term,
    ValueComparison,
    Variable,
    format_literal,
    parts_in,
    variables_of,
)
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.shapes.beyond_core import unchecked_parts
from hornbeam.shapes.compiling import refuse_negative_cycles
from hornbeam.shapes.model import (
    INVERSE,
    ONE_OR_MORE,
    SEQUENCE,
    SH,
    ZERO_OR_MORE,
    ComplexPath,
    PropertyPath,
    Shape,
    referred_to,
)
from hornbeam.shapes.paths import read_path
from hornbeam.shapes.program import THIS, Body, LocalRules, last_word
from hornbeam.shapes.reading import ShapesGraph
from hornbeam.shapes.violating import Violations

_SUBJECT, _LITERAL = Variable("subject"), Variable("literal")
_MOST_HEADS = 16
_ANY_NODE = (Label(None, THIS),)


class _Unsupported(Exception):
    """Why a rule is left out."""


def triple_rules(graph: ShapesGraph, local: LocalRules) -> list[Rule]:
    """Their local rules are added to `local`. A notice lists the rules that are left out."""
    schema, left_out = graph.schema, list[str]()
    translator = _Translator(graph, local)
    heads: dict[Body, dict[Literal, None]] = defaultdict(dict)
    for name, node in schema.pairs(SH + "rule"):
        shape = graph.shape(name)
        if shape.targets and Value.of(True) not in schema.objects(str(node), SH + "deactivated"):
            try:
                for head, body in translator.translated(shape, str(node)):
                    heads[body][head] = None
            except _Unsupported as cause:
                left_out.append(f"{shape.owner}: {cause}")
    translator.conditions.finish()
    rules = [
        Rule(tuple(listed)[start : start + _MOST_HEADS], body, origin=schema.source, optional=True)
        for body, listed in heads.items()
        for start in range(0, len(listed), _MOST_HEADS)
    ]
    # A rule that could undo its own condition has no one result.
    for rule in _circular(rules, list(local.rules)):
        rules.remove(rule)
        left_out.append(f"{format_literal(rule.head[0])}: its sh:condition depends on what rules add")
    if left_out:
        heading = f"{schema.source}: left out {counted(len(left_out), 'sh:rule')}:"
        notice(listing(heading, sorted(left_out), len(left_out)))
    return rules


def _circular(rules: list[Rule], local_rules: list[Rule]) -> list[Rule]:
    """The rules that depend on a negation or a count which depends on them."""
    uses = list(map(uses_of, [*rules, *local_rules]))
    waiting = {number: feeding(uses, use.awaits)[0] for number, use in enumerate(uses) if use.awaits}
    in_cycles = {number for number, feeders in waiting.items() if number in feeders}
    has_condition = (number for number, rule in enumerate(rules) if in_cycles and _has_condition(rule))
    return [
        rules[number]
        for number in has_condition
        if any(number in waiting[k] for k in in_cycles & {number, *feeding(uses, uses[number].reads)[0]})
    ]


def _has_condition(rule: Rule) -> bool:
    return any(isinstance(part, Negation) for part in parts_in(rule.body))


class _Translator:
    def __init__(self, graph: ShapesGraph, local: LocalRules) -> None:
        self.graph, self.schema, self.local = graph, graph.schema, local
        self.conditions = Violations(local, "condition_")

    def translated(self, shape: Shape, rule: str) -> list[tuple[Literal, Body]]:
        if SH + "TripleRule" not in self.schema.objects(rule, RDF_TYPE):
            raise _Unsupported("it is no sh:TripleRule")
        subject, predicate, target = (self._part(shape, rule, k) for k in ("subject", "predicate", "object"))
        if not isinstance(predicate, str) or is_blank(predicate) or predicate == SH + "this":
            raise _Unsupported("its predicate is no constant")
        if isinstance(subject, Value):
            raise self.graph.malformed(shape, "the sh:subject of its rule is a literal")
        start, ending = (None if not is_blank(k) else self._path(shape, str(k)) for k in (subject, target))
        scope = self._targeted(shape)
        body, node = scope, _term(subject)
        if start is not None:
            walked, end = self._walked(start, scope)
            names = {k: Variable(f"first_{k.name}") for k in variables_of(*walked) if k != THIS}
            body, node = tuple(filled(k, names | {end: _SUBJECT}) for k in walked), _SUBJECT
        body += self._conditions(shape, rule)
        if isinstance(target, Value):
            return [(Assignment(Attribute(node, predicate), target, enforces=False), body)]
        if ending is None:
            is_label = predicate == RDF_TYPE and _term(target) != THIS
            return [(Label(target, node) if is_label else Edge(predicate, node, _term(target)), body)]
        walked, end = self._walked(ending, scope)
        found: list[tuple[Literal, Body]] = [(Edge(predicate, node, end), _joined(body, walked))]
        for before, attribute in _endings(ending):
            walked, end = self._walked(ComplexPath(SEQUENCE, before), scope)
            reads = ValueComparison(Attribute(end, attribute), "=", _LITERAL)
            found.append(
                (Assignment(Attribute(node, predicate), _LITERAL, False), _joined(body, (*walked, reads)))
            )
        return found

    def _part(self, shape: Shape, rule: str, name: str) -> RdfTerm:
        if len(values := self.schema.objects(rule, SH + name)) != 1:
            raise self.graph.malformed(
                shape, f"its rule has {len(values)} values for sh:{name}, and needs one"
            )
        return values[0]

    def _path(self, shape: Shape, expression: str) -> PropertyPath:
        starts = self.schema.objects(expression, SH + "path")
        if len(starts) != 1 or self.schema.objects(expression, SH + "nodes") not in ([], [SH + "this"]):
            raise _Unsupported("a term is neither a constant nor a path from sh:this")
        return read_path(self.schema, starts[0], f"a path in a rule of {self.graph.place(shape)}")

    def _walked(self, path: PropertyPath, scope: Body) -> tuple[Body, Term]:
        return self.local.walked(path, scope, THIS, lambda subject, name, end: Edge(name, subject, end))

    def _targeted(self, shape: Shape) -> Body:
        if [kind for kind, _ in shape.targets] == ["targetClass"]:
            return (self.local.instance_of(THIS, str(shape.targets[0][1])),)
        focus = Label(self.local.name(f"target_{last_word(shape.title)}", shape), THIS)
        for kind, target in (pair for pair in shape.targets if isinstance(pair[1], str)):
            name, other = str(target), Variable("1")
            if kind == "targetNode":
                self.local.add(Label(focus.label, name))
            elif kind == "targetClass":
                self.local.add(focus, (self.local.instance_of(THIS, name),))
            elif kind == "targetObjectsOf":
                self.local.add(focus, (Edge(name, other, THIS),))
            else:
                self.local.add(focus, (Edge(name, THIS, other),))
                self.local.add(focus, (Attribute(THIS, name),))
        return (focus,)

    def _conditions(self, shape: Shape, rule: str) -> Body:
        """They are judged on every node, since the target may grow with what the rule adds."""
        nodes = self.schema.objects(rule, SH + "condition")
        if any(isinstance(node, Value) for node in nodes):
            raise self.graph.malformed(shape, "the sh:condition of its rule is a literal")
        conditions = [self.graph.shape(str(node), shape) for node in nodes]
        if conditions:
            unchecked_parts(self.graph)
        if any(k in self.graph.unchecked for k in referred_to(conditions)):
            raise _Unsupported("its sh:condition is beyond Core")
        refuse_negative_cycles(self.graph, conditions)
        return tuple(chain(*(self.conditions.conforms(k, THIS, _ANY_NODE) for k in conditions)))


def _term(term: RdfTerm) -> Term:
    return THIS if term == SH + "this" else str(term)


def _joined(first: Body, second: Body) -> Body:
    return tuple(dict.fromkeys(first + second))


def _endings(path: PropertyPath) -> list[tuple[tuple[PropertyPath, ...], str]]:
    """The ways in which a path can end in a literal: the paths before the last step, and its predicate."""
    if isinstance(path, str):
        return [((), path)]
    operator, parts = path
    if operator == SEQUENCE:
        return [((*parts[:-1], *before), last) for before, last in _endings(parts[-1])]
    repeats = (ComplexPath(ZERO_OR_MORE, parts),) if operator in (ZERO_OR_MORE, ONE_OR_MORE) else ()
    ways = (way for part in parts if operator != INVERSE for way in _endings(part))
    return [((*repeats, *before), last) for before, last in ways]
