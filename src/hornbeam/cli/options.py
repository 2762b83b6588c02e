"""The arguments that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hornbeam.cli.output import deliver
from hornbeam.io.files import TABLE_ENDINGS, check_output

if TYPE_CHECKING:
    from hornbeam.graph.graph import Graph
    from hornbeam.io.tables.formats import Table

_READING = "Reading the graph"


def _limit_polars(threads: int | None) -> int | None:
    # Polars sizes its pool when it is imported, which is after the arguments are parsed.
    if threads is not None and threads > 0:
        os.environ["POLARS_MAX_THREADS"] = str(min(threads, os.cpu_count() or 1))
    return threads


OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="The file to write; its ending picks the format.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace decisions, added columns, edited rules or a store's updates.")
]
Threads = Annotated[
    int | None, typer.Option(help="Threads to use.", show_default="all", callback=_limit_polars)
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of every random choice.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after this long, and keep what was found.")
]
Base = Annotated[
    str | None,
    typer.Option(
        metavar="IRI",
        help="For RDF: what relative IRIs resolve against, and what other names are written under.",
        rich_help_panel=_READING,
    ),
]
RULES_HELP = "A .rules file, a rule table, or a file by AMIE or AnyBURL."
RulesFile = Annotated[Path, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]


@dataclass(frozen=True)
class Destination:
    """`-o FILE`, and whether it may replace a person's work."""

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
        list[Path], typer.Argument(metavar="GRAPH...", help="One or more files, read as one graph.")
    ]
    nodes: Annotated[
        list[Path] | None,
        typer.Option(help="A table of nodes with labels and attributes.", rich_help_panel=_READING),
    ] = None
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="S,R,O",
            help="The subject, relation and object columns, by name or by position from 1.",
            rich_help_panel=_READING,
        ),
    ] = None
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Whether the first row is a header.", rich_help_panel=_READING
        ),
    ] = None
    encoding: Annotated[str, typer.Option(help="The encoding of text files.", rich_help_panel=_READING)] = (
        "utf-8"
    )
    skip_bad_rows: Annotated[
        bool,
        typer.Option("--skip-bad-rows", help="List malformed rows and go on.", rich_help_panel=_READING),
    ] = False
    default_relation: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The relation of rows that have none.", rich_help_panel=_READING),
    ] = None
    null: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD",
            help="A word for no value, in tables of nodes. May be repeated.",
            rich_help_panel=_READING,
        ),
    ] = None
    base: Base = None

    @property
    def inputs(self) -> list[Path]:
        return [*self.paths, *(self.nodes or [])]

    def read(self) -> "Graph":
        from hornbeam.io.graphs.reading import read

        return read(*self.paths, **self.options)

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "paths"}


def option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter whose type is a dataclass, such as `GraphFiles`, into an option a field."""
    parameters = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in parameters if hasattr(p.annotation, "__dataclass_fields__")}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    spread = [field for p in parameters for field in (fields[p.name].values() if p.name in groups else [p])]

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    gather.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    gather.__annotations__ = {p.name: p.annotation for p in spread}
    return gather
