"""A shapes graph as rules: one that is `false` for each way to break a constraint, and local ones."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from hornbeam.graph.iris import RDF, RDFS
from hornbeam.graph.values import XSD
from hornbeam.io.graphs.schema import RdfTerm, Schema, read_schema
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import LOCAL, Contradiction, Edge, Label, Rule, Severity, Variable
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.shapes.beyond_core import unchecked_parts
from hornbeam.shapes.model import FOCUS, SH, SUBCLASS_OF, Constraint, Shape, referred_to
from hornbeam.shapes.program import THIS, VALUE, Body, LocalRules, last_word
from hornbeam.shapes.reading import ShapesGraph
from hornbeam.shapes.violating import Violations
from hornbeam.shapes.wording import message_for

_SEVERITIES: dict[str, Severity] = {SH + "Warning": "warning", SH + "Info": "info"}
_DEEPEST_ROUTE = 3
USUAL_PREFIXES = {"sh": SH, "rdf": RDF, "rdfs": RDFS, "xsd": XSD, "local": LOCAL}


class Check(NamedTuple):
    """A rule, and what its violations mean as results."""

    rule: Rule
    shape: Shape
    constraint: Constraint
    value: Variable | None


@dataclass(frozen=True)
class ShapeRules:
    checks: list[Check]
    local_rules: list[Rule]
    unchecked: list[str]
    """A line for each part of the shapes that no rule checks."""
    prefixes: dict[str, str]
    targets: list[tuple[str, RdfTerm]]
    subclasses: list[tuple[str, RdfTerm]]
    """What the shapes graph says of subclasses, which does not count for the data."""

    @property
    def rules(self) -> list[Rule]:
        """Those of the `checks` come first."""
        return [*(check.rule for check in self.checks), *self.local_rules]


NO_SHAPES = ShapeRules([], [], [], {}, [], [])


@contextmanager
def opened_shapes(sources: Any) -> Iterator[ShapesGraph]:
    """The shapes of some files. Within it, names are spelled with their prefixes."""
    schema = sources if isinstance(sources, Schema) else read_schema(sources)
    with using_prefixes(prefixes_of(schema)):
        schema.notice_imports()
        yield ShapesGraph(schema)


def prefixes_of(schema: Schema) -> dict[str, str]:
    usual = {prefix: iri for prefix, iri in USUAL_PREFIXES.items() if iri not in schema.prefixes.values()}
    return usual | dict(schema.prefixes)


def compile_shapes(sources: Any, beside: Iterable[Rule]) -> ShapeRules:
    """`sources` is a path, a `Graph`, or a list of them. Notices tell what is left out."""
    with opened_shapes(sources) as graph:
        if rules := graph.schema.pairs(SH + "rule"):
            notice(
                f"{graph.schema.source}: checking applies none of its {counted(len(rules), 'sh:rule')}. "
                "`deduce` with these shapes applies those that are an sh:TripleRule."
            )
        return compiled(graph, LocalRules(graph.schema.source, beside))


def with_shapes(constraints: Sequence[Rule], shapes: Any) -> Sequence[Rule]:
    """Constraints, and the rules of any shapes."""
    return constraints if shapes is None else [*constraints, *compile_shapes(shapes, constraints).rules]


def compiled(graph: ShapesGraph, local: LocalRules) -> ShapeRules:
    schema, unchecked = graph.schema, unchecked_parts(graph)
    targeted = [shape for shape in graph.shapes.values() if shape.targets]
    refuse_negative_cycles(graph, targeted)
    violations = Violations(local)
    checks = list(_checks(violations, [shape for shape in targeted if shape.constraints], schema.source))
    violations.finish()
    if unchecked:
        heading = f"{schema.source}: {counted(len(unchecked), 'part')} of the shapes cannot be checked:"
        notice(listing(heading, unchecked, len(unchecked)))
    targets = [target for shape in targeted for target in shape.targets]
    return ShapeRules(
        checks, list(local.rules), unchecked, prefixes_of(schema), targets, schema.pairs(SUBCLASS_OF)
    )


def _checks(violations: Violations, targeted: Sequence[Shape], source: str) -> Iterator[Check]:
    """The standard wants a result for each route of `sh:property` to a focus, so a scope holds its route."""
    local = violations.rules
    pending: deque[tuple[Shape, Body]] = deque((shape, (local.targeted(shape),)) for shape in targeted)
    while pending:
        shape, scope = pending.popleft()
        for constraint in shape.constraints:
            if constraint.parameter == "property":
                pending += _nested(violations, shape, constraint.value, scope)
                continue
            notes: dict[str, Any] = {
                "name": f"{shape.title} sh:{constraint.parameter}",
                "severity": _SEVERITIES.get(shape.severity, "error"),
                "message": message_for(shape, constraint),
            }
            for body, value in violations.of(shape, constraint, scope):
                rule = Rule((Contradiction(),), body, origin=source, optional=True, **notes)
                yield Check(rule, shape, constraint, value)


def _nested(violations: Violations, holder: Shape, shape: Shape, scope: Body) -> list[tuple[Shape, Body]]:
    """The scope of a property shape, unless it has been given already."""
    if holder.path is None:
        return [(shape, scope)]
    local, values = violations.rules, violations.values(holder, scope)[0]
    hint = f"{FOCUS}to_{last_word(shape.title)}"
    if len(scope) <= _DEEPEST_ROUTE and shape not in referred_to(
        k for c in shape.constraints for k in c.shapes
    ):
        local.add(Edge(step := local.name(hint), THIS, VALUE), values)
        earlier = Variable(f"from{len(scope)}")
        return [(shape, (*(filled(k, {THIS: earlier}) for k in scope), Edge(step, earlier, THIS)))]
    # Routes that are deep or endless are joined, and each of their results is given once.
    local.add(Label(label := local.name(hint, shape), VALUE), values)
    return [(shape, (Label(label, THIS),))] if local.is_first(label) else []


def refuse_negative_cycles(graph: ShapesGraph, starts: Iterable[Shape]) -> None:
    for shape in referred_to(starts):
        for constraint in (constraint for constraint in shape.constraints if not constraint.is_monotone):
            if shape in referred_to(constraint.shapes):
                raise HornbeamError(
                    f"{graph.schema.source}: {graph.place(shape)} refers to itself through "
                    f"sh:{constraint.parameter}, which has no agreed meaning. "
                    "A shape may be recursive through sh:node, sh:property, sh:and and sh:or."
                )
