"""What a shapes graph asks for that is not checked, so that nothing is passed over in silence."""

from collections import defaultdict

from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import Schema
from hornbeam.runtime.errors import did_you_mean
from hornbeam.shapes.model import SH, Shape
from hornbeam.shapes.parameters import PARAMETERS
from hornbeam.shapes.paths import iri_text
from hornbeam.shapes.reading import ShapesGraph, instances_of

_EXTENSIONS = ("sparql", "target", "js", "expression", "values")
_HARMLESS = """
    name description order group defaultValue inversePath alternativePath zeroOrMorePath oneOrMorePath
    zeroOrOnePath rule subject predicate object condition nodes filterShape union intersection
    construct select ask update prefixes
    declare prefix namespace parameter optional validator nodeValidator propertyValidator labelTemplate
    returnType annotationProperty annotationValue annotationVarName resultAnnotation jsFunctionName jsLibrary
    jsLibraryURL shapesGraph suggestedShapesGraph conforms result focusNode resultPath value sourceShape
    sourceConstraint sourceConstraintComponent resultSeverity resultMessage detail shapesGraphWellFormed
"""
"""The other properties of the vocabulary. None of them asks anything of the data by itself."""


def unchecked_parts(graph: ShapesGraph) -> list[str]:
    """A line for each. A constraint that would be misjudged for want of one is taken out, and has a line."""
    schema, lines = graph.schema, list[str]()
    known = [*PARAMETERS, *_EXTENSIONS, *_HARMLESS.split()]
    unknown = [name for name in schema.predicates if name.startswith(SH) and name[len(SH) :] not in known]
    for predicate in [*(SH + name for name in _EXTENSIONS), *_own_parameters(schema), *unknown]:
        what = predicate.replace(SH, "sh:") if predicate.startswith(SH) else iri_text(predicate)
        if predicate in unknown:
            what += f", which is not SHACL Core.{did_you_mean(what, [f'sh:{name}' for name in known])}"
        for name in schema.by_subject(predicate):
            is_off = Value.of(True) in schema.objects(name, SH + "deactivated")
            if not is_off and (name in graph.shapes or predicate.startswith(SH)):
                graph.unchecked[graph.shape(name)].append(what.removesuffix("."))
    _drop_dependent(graph)
    for shape, parts in graph.unchecked.items():
        lines += [f"{shape.title}: {part}" for part in parts]
    return sorted(set(lines))


def _own_parameters(schema: Schema) -> list[str]:
    """Those that declare a constraint of a component that the shapes graph itself defines."""
    components = instances_of(schema, SH + "ConstraintComponent")
    declarations = (str(k) for component in components for k in schema.objects(component, SH + "parameter"))
    needed = (k for k in declarations if Value.of(True) not in schema.objects(k, SH + "optional"))
    paths = (str(path) for name in needed for path in schema.objects(name, SH + "path"))
    return [path for path in dict.fromkeys(paths) if not path.startswith(SH)]


def _partly_checked(graph: ShapesGraph) -> set[Shape]:
    """The shapes to which a node may seem to conform only since a part is not checked."""
    holders = defaultdict(list)
    for shape in graph.shapes.values():
        for held in (held for constraint in shape.constraints for held in constraint.shapes):
            holders[held].append(shape)
    found = list(graph.unchecked)
    for shape in found:
        found += holders.pop(shape, ())
    return set(found)


def _drop_dependent(graph: ShapesGraph) -> None:
    partial_shapes = _partly_checked(graph)
    for shape in filter(partial_shapes.__contains__, graph.shapes.values()):
        for constraint in list(shape.constraints):
            if not (constraint.is_monotone or partial_shapes.isdisjoint(constraint.shapes)):
                shape.constraints.remove(constraint)
                graph.unchecked[shape].append(
                    f"sh:{constraint.parameter}, since its shape is not fully checked"
                )
