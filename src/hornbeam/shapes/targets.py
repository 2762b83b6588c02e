"""Notices of shapes that check less than their user may think."""

from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.io.graphs.schema import RdfTerm
from hornbeam.runtime.messages import notice
from hornbeam.shapes.compiling import ShapeRules
from hornbeam.shapes.model import SUBCLASS_OF


def notice_idle_shapes(shapes: ShapeRules, graph: Graph) -> None:
    """The standard lets a graph conform to shapes that target none of it, as after a wrong namespace."""
    labels, predicates = set(graph.labels), {*graph.relations, *graph.attributes, RDF_TYPE}
    has_subclasses = SUBCLASS_OF in predicates

    def may_be_met(kind: str, target: RdfTerm) -> bool:
        if kind == "targetClass":
            return target in labels or (has_subclasses and str(target) in graph.nodes)
        return kind == "targetNode" or target in predicates

    if not has_subclasses and any(subclass in labels for subclass, _ in shapes.subclasses):
        notice(
            "The shapes' file has subclasses, and the graph has none. SHACL reads them only from the graph, "
            "so give that file as a graph too."
        )
    if not any(may_be_met(*target) for target in shapes.targets):
        example = "".join(f" One is sh:{kind} <{target}>." for kind, target in shapes.targets[:1])
        notice(f"No shape has a target in the graph, so the shapes checked nothing.{example}")
