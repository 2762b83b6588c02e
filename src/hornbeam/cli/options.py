"""The arguments that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hornbeam as hb
from hornbeam.cli.output import deliver
from hornbeam.io.addresses import located
from hornbeam.io.files import TABLE_ENDINGS, check_output

if TYPE_CHECKING:
    from hornbeam.io.graphs.schema import Schema
    from hornbeam.io.tables.formats import Table


class Panel(StrEnum):
    """The groups of options in a command's help, in the order shown."""

    MAIN = "Options"
    OUTPUT = "Output"
    SCORING = "Scoring"
    MINING = "Mining rules"
    APPLYING = "Applying rules"
    METHODS = "For some methods"
    READING = "Reading the graph"
    RUN = "Running"
    CLUSTER = "On a cluster"

    def option(self, metavar: str | None, description: str, *names: str, **settings: Any) -> Any:
        return typer.Option(*names, metavar=metavar, help=description, rich_help_panel=self.value, **settings)

    def flag(self, name: str, description: str) -> Any:
        return self.option("", description, name)


option, flag = Panel.MAIN.option, Panel.MAIN.flag


def argument(metavar: str, description: str, **settings: Any) -> Any:
    return typer.Argument(metavar=metavar, help=description, **settings)


def sources_argument(metavar: str, description: str) -> Any:
    """Each is a `Path` or a `DatabaseUrl`."""
    return argument(metavar, description, parser=located, default_factory=list, show_default=False)


def _limit_polars(threads: int | None) -> int | None:
    # Polars sizes its pool when it is imported, which is after the arguments are parsed.
    if threads is not None and threads > 0:
        os.environ["POLARS_MAX_THREADS"] = str(min(threads, os.cpu_count() or 1))
    return threads


OutputOption = Annotated[
    Path | None,
    Panel.OUTPUT.option("FILE", "The file to write. Its ending picks the format.", "--output", "-o"),
]
Force = Annotated[bool, Panel.OUTPUT.flag("--force", "Overwrite even decisions, edits or a store's updates.")]
Threads = Annotated[
    int | None, Panel.RUN.option("N", "Threads to use.", show_default="all", callback=_limit_polars)
]
Seed = Annotated[int, Panel.RUN.option("N", "The seed of every random choice.", min=0)]
TimeLimit = Annotated[float | None, Panel.RUN.option("SECONDS", "A time limit for mining or training.")]
Base = Annotated[str | None, Panel.READING.option("IRI", "The base IRI for reading and writing RDF.")]
Encoding = Annotated[str, Panel.READING.option("NAME", "The encoding of text files.")]
NullWords = Annotated[list[str] | None, Panel.READING.option("WORD", "A word for no value. Repeatable.")]
Separator = Annotated[
    str | None,
    Panel.READING.option("CHAR", "What separates cells; also tab or space.", show_default="detected"),
]
RULES_HELP = "A .rules file, a rule table, or a file by AMIE or AnyBURL."
RulesFile = Annotated[Path, option("RULES", RULES_HELP)]


@dataclass(frozen=True)
class Destination:
    """`-o FILE`, and whether it may overwrite a file that someone edited."""

    output: OutputOption = None
    force: Force = False

    def check(self, inputs: Iterable[Path | None], endings: Collection[str] | None = TABLE_ENDINGS) -> None:
        """Refuse a wrong output before any work is done."""
        from hornbeam.io.overwriting import check_replaceable

        check_output(self.output, endings, inputs)
        check_replaceable(self.output, self.force)

    def deliver(self, table: "Table", on_screen: Sequence[str] = ()) -> None:
        self.check([])  # The file may have been reviewed during a long run.
        deliver(table, self.output, on_screen)


@dataclass(frozen=True)
class GraphFiles:
    """`GRAPH...` and the options that say how to read it."""

    paths: Annotated[
        list[Path], sources_argument("GRAPH", "Files, a mapping or a database, read as one graph.")
    ]
    nodes: Annotated[
        list[Path] | None, Panel.READING.option("FILE", "A table of node labels and attributes. Repeatable.")
    ] = None
    columns: Annotated[
        str | None,
        Panel.READING.option("S,R,O", "Subject, relation and object: column names, or numbers from 1."),
    ] = None
    header: Annotated[
        bool | None, Panel.READING.flag("--header/--no-header", "Whether the first row is a header.")
    ] = None
    encoding: Encoding = "utf-8"
    skip_bad_rows: Annotated[
        bool, Panel.READING.flag("--skip-bad-rows", "List malformed rows and go on.")
    ] = False
    default_relation: Annotated[
        str | None, Panel.READING.option("NAME", "The relation of rows that have none.")
    ] = None
    null: NullWords = None
    base: Base = None
    separator: Separator = None
    lenient: Annotated[bool, Panel.READING.flag("--lenient", "Take RDF with invalid IRIs.")] = False
    edge_properties: Annotated[
        bool, Panel.READING.flag("--edge-properties/--no-edge-properties", "Keep the properties of edges.")
    ] = True

    @property
    def inputs(self) -> list[Path]:
        """The files that an output must not replace, with those that a mapping names."""
        from hornbeam.io.sources import is_relational

        files = [path for path in self.paths if isinstance(path, Path)]
        for source in filter(is_relational, self.paths):
            from hornbeam.io.graphs.relational.reading import mapping_of

            files += mapping_of(source).files
        return [*files, *(self.nodes or [])]

    def read(self) -> "hb.Graph":
        return hb.read(*self.paths, source_rows=False, **self.options)

    def schema(self, paths: Sequence[Path] | None) -> "Schema | None":
        """Shapes or an ontology, read with the options that apply to RDF."""
        from hornbeam.io.graphs.schema import read_schema

        return (
            read_schema(paths, base=self.base, lenient=self.lenient, encoding=self.encoding)
            if paths
            else None
        )

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "paths"}


@dataclass(frozen=True)
class ShownGraphFiles(GraphFiles):
    """For a command whose findings name their nodes and their source rows."""

    show: Annotated[
        list[str] | None,
        Panel.OUTPUT.option(
            "ATTRIBUTE", "What names a node. Repeatable.", show_default="a name, title or code"
        ),
    ] = None

    def read(self) -> "hb.Graph":
        return hb.read(*self.paths, **self.options)


def option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each field of a dataclass parameter, such as `GraphFiles`, into an option, and sort by panel."""
    parameters = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in parameters if hasattr(p.annotation, "__dataclass_fields__")}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    spread = [field for p in parameters for field in (fields[p.name].values() if p.name in groups else [p])]
    spread.sort(key=lambda p: list(Panel).index(p.annotation.__metadata__[0].rich_help_panel or Panel.MAIN))

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    gather.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    gather.__annotations__ = {p.name: p.annotation for p in spread}
    return gather
