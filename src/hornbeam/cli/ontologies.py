"""The options for an ontology, and for the schema within a graph."""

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

    @property
    def inputs(self) -> list[Path]:
        return self.ontology or []

    def arguments(self, files: GraphFiles) -> dict[str, Any]:
        return {"ontology": files.schema(self.ontology), "profile": self.profile}


@dataclass(frozen=True)
class BeyondData:
    with_schema: Annotated[
        bool, flag("--with-schema", "Also judge the triples of an ontology or shapes.")
    ] = False
    with_blank_nodes: Annotated[bool, flag("--with-blank-nodes", "Also list facts of blank nodes.")] = False
