"""`info` and `convert`."""

import hornbeam as hb
from hornbeam.cli.options import Destination, GraphFiles, option_groups
from hornbeam.cli.output import say, write_text
from hornbeam.io.files import FACT_ENDINGS
from hornbeam.runtime.messages import counted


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
