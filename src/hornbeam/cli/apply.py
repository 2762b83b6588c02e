"""`apply`."""

from pathlib import Path
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.graphs import deliver_graph
from hornbeam.cli.options import Destination, GraphFiles, option, option_groups
from hornbeam.io.files import FACT_ENDINGS


@option_groups
def apply_command(
    files: GraphFiles,
    decisions: Annotated[list[Path], option("FILE", "Findings, marked accept or reject. Repeatable.")],
    out: Destination,
) -> None:
    """Write the graph after the accepted decisions."""
    out.check([*files.inputs, *decisions], FACT_ENDINGS)
    deliver_graph(hb.apply(files.read(), decisions), out, files.base)
