"""Proposed constraints as a Turtle file of shapes, for a person to edit."""

from collections.abc import Sequence
from typing import Any

from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF
from hornbeam.graph.values import BOOLEAN, NUMBER, XSD, Value, datatype_of
from hornbeam.io.checksums import signed_text
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.rdf_output import rdf_literal, rdf_namer
from hornbeam.io.streams import output_stream
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import Rule, title_of
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.shapes.from_rules import Description, Iri, ShapeWriter
from hornbeam.shapes.model import SH
from hornbeam.shapes.paths import iri_text

_PREFACE = (
    "# What nearly always holds in the graph. Delete each shape that need not hold, and add your own.\n"
    "# Then: hornbeam check GRAPH --shapes THIS_FILE\n"
)
_PROPOSED = "urn:hornbeam:proposed:"


def write_shapes(rules: Sequence[Rule], comments: Sequence[str], graph: Graph, path: PathLike) -> None:
    """A notice counts the rules that Core cannot hold."""
    writer, notation = ShapeWriter(graph), graph.notation
    term = rdf_namer(path, notation.base, notation.schemes, [])

    def spelled(value: Any) -> str:
        if isinstance(value, dict):
            return f"[ {' ; '.join(pairs(value))} ]"
        if isinstance(value, list):
            return f"( {' '.join(map(spelled, value))} )"
        if isinstance(value, Value):
            is_bare = datatype_of(value) in (XSD + "integer", XSD + "boolean") and value.kind in (
                NUMBER,
                BOOLEAN,
            )
            return value.text if is_bare else str(rdf_literal(value.text, value.kind))
        return iri_text(value.text if isinstance(value, Iri) else term(value, False).value)

    def pairs(description: Description) -> list[str]:
        return [f"{iri_text(SH + parameter)} {spelled(value)}" for parameter, value in description.items()]

    shapes, blocks = list(map(writer.shape_for, rules)), list[str]()
    with using_prefixes({**notation.prefixes, "sh": SH, "rdf": RDF, "proposed": _PROPOSED}) as prefixes:
        for shape, comment in zip(shapes, comments, strict=True):
            if shape:
                opening = f"{iri_text(f'{_PROPOSED}shape{len(blocks) + 1}')} a {iri_text(SH + 'NodeShape')}"
                blocks.append(f"\n# {comment}\n" + " ;\n    ".join([opening, *pairs(shape)]) + " .\n")
    text = "".join(["\n", *(line + "\n" for line in prefixes.declarations()), *blocks])
    with output_stream(path) as stream:
        stream.write(signed_text(_PREFACE, text).encode())
    if rest := [title_of(rule) for rule, shape in zip(rules, shapes, strict=True) if not shape]:
        heading = (
            f"SHACL Core cannot hold {len(rest):,} of {counted(len(rules), 'constraint')}. A .rules file can:"
        )
        notice(listing(heading, rest, len(rest)))
