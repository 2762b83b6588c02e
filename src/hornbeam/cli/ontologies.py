"""The options for an ontology and shapes, and for the schema within a graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from hornbeam.cli.options import GraphFiles, Panel, flag, option

ProfileOption = Annotated[
    Literal["owl-rl", "rdfs"], Panel.APPLYING.option(None, "Which of an ontology's axioms apply.")
]


@dataclass(frozen=True)
class OntologyFiles:
    ontology: Annotated[list[Path] | None, option("FILE", "An RDFS or OWL ontology. Repeatable.")] = None
    profile: ProfileOption = "owl-rl"
    shapes: Annotated[list[Path] | None, option("FILE", "SHACL shapes. Repeatable.")] = None

    @property
    def inputs(self) -> list[Path]:
        return [*(self.ontology or ()), *(self.shapes or ())]

    def arguments(self, files: GraphFiles) -> dict[str, Any]:
        return {
            "ontology": files.schema(self.ontology),
            "profile": self.profile,
            "shapes": files.schema(self.shapes),
        }


@dataclass(frozen=True)
class BeyondData:
    with_schema: Annotated[
        bool, flag("--with-schema", "Also judge the triples of an ontology or shapes.")
    ] = False
    with_blank_nodes: Annotated[bool, flag("--with-blank-nodes", "Also list facts of blank nodes.")] = False
