"""`map`, `info` and `convert`."""

from pathlib import Path
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.options import (
    Destination,
    Encoding,
    GraphFiles,
    NullWords,
    Separator,
    option_groups,
    sources_argument,
)
from hornbeam.cli.output import deliver, say, write_text
from hornbeam.io.files import FACT_ENDINGS, check_output
from hornbeam.runtime.messages import counted


@option_groups
def map_command(
    sources: Annotated[
        list[Path], sources_argument("SOURCE", "Folders and files of tables, or one database.")
    ],
    out: Destination,
    separator: Separator = None,
    null: NullWords = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Propose how tables become a graph: their keys, and the foreign keys between them."""
    check_output(out.output, [".toml"])
    mapping = hb.map(*sources, separator=separator, null=null, encoding=encoding)
    keys = mapping.foreign_keys
    if out.output is None:
        write_text(str(mapping))
    else:
        mapping.write(out.output, force=out.force)
        deliver(keys, None, for_all=f"{out.output} has them all.")
    say(
        f"Mapped {counted(len(mapping.tables), 'table')} with {counted(len(keys), 'foreign key')}. "
        f"Null references: {keys['null'].sum():,}. Dangling: {keys['dangling'].sum():,}."
    )


@option_groups
def info_command(files: GraphFiles) -> None:
    """Summarise a graph, and warn of likely mistakes in its files."""

    write_text(f"{hb.info(files.read())}\n")


@option_groups
def convert_command(files: GraphFiles, out: Destination) -> None:
    """Write a graph as .tsv .csv .parquet .jsonl .xlsx .graphml .nt or .ttl."""
    out.check(files.inputs, FACT_ENDINGS)
    deliver_graph(graph := files.read(), out, files.base)
    say(f"Converted {counted(len(graph), 'fact')} about {counted(len(graph.nodes), 'node')}.")


def deliver_graph(graph: "hb.Graph", out: Destination, base: str | None) -> None:

    if out.output is None:
        out.deliver(graph.to_frame())
    else:
        hb.write(graph, out.output, base, force=out.force)
