"""`info` and `convert`."""

from typing import Annotated

import typer

from hornbeam.cli.options import GraphFiles, Output, option_groups
from hornbeam.cli.output import deliver, say
from hornbeam.cli.plain_text import write_text
from hornbeam.formats.files import FACT_ENDINGS, check_output
from hornbeam.runtime.messages import counted

Base = Annotated[
    str | None,
    typer.Option(metavar="IRI", help="For RDF output: the IRI to put before names that are not IRIs."),
]


@option_groups
def info(files: GraphFiles) -> None:
    """Say what was read, and what looks wrong in it."""
    from hornbeam.api import graphs

    write_text(f"{graphs.info(files.read())}\n")


@option_groups
def convert(files: GraphFiles, output: Output = None, base: Base = None) -> None:
    """Write the graph in another format: .tsv .csv .parquet .jsonl .xlsx .nt or .ttl."""
    from hornbeam.api.graphs import write

    check_output(output, FACT_ENDINGS, files.inputs)
    graph = files.read()
    if output is None:
        deliver(graph.to_frame(), None)
    else:
        write(graph, output, base)
    say(f"Converted {counted(len(graph), 'fact')} about {counted(len(graph.nodes), 'node')}.")
