"""`info` and `convert`."""

from typing import TYPE_CHECKING

from hornbeam.cli.options import Destination, GraphFiles, option_groups
from hornbeam.cli.output import say, write_text
from hornbeam.io.files import FACT_ENDINGS
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    from hornbeam.graph.graph import Graph


@option_groups
def info_command(files: GraphFiles) -> None:
    """Say what was read, and what looks wrong in it."""
    from hornbeam.api import graphs

    write_text(f"{graphs.info(files.read())}\n")


@option_groups
def convert_command(files: GraphFiles, out: Destination) -> None:
    """Write the graph in another format: .tsv .csv .parquet .jsonl .xlsx .nt or .ttl."""
    out.check(files.inputs, FACT_ENDINGS)
    deliver_graph(graph := files.read(), out, files.base)
    say(f"Converted {counted(len(graph), 'fact')} about {counted(len(graph.nodes), 'node')}.")


def deliver_graph(graph: "Graph", out: Destination, base: str | None) -> None:
    from hornbeam.api.graphs import write

    if out.output is None:
        out.deliver(graph.to_frame())
    else:
        write(graph, out.output, base, force=out.force)
