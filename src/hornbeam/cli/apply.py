"""`apply`."""

from pathlib import Path
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.options import Destination, GraphFiles, Panel, Threads, option, option_groups
from hornbeam.cli.output import say


@option_groups
def apply_command(
    files: GraphFiles,
    decisions: Annotated[list[Path], option("FILE", "Findings, marked accept or reject. Repeatable.")],
    out: Destination,
    id_property: Annotated[
        list[str] | None,
        Panel.OUTPUT.option("NAME", "In Cypher, the property that finds a node. Repeatable."),
    ] = None,
    partial: Annotated[
        bool, Panel.OUTPUT.flag("--partial", "Leave out the decisions that the patch cannot make.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Write the repaired graph, or a patch for its source: .sql, .cypher or .ru (SPARQL Update).

    The source is never changed.
    """
    from hornbeam.api.apply import written_repair
    from hornbeam.io.files import FACT_ENDINGS
    from hornbeam.repair.repairing import PATCH_ENDINGS

    out.check([*files.inputs, *decisions], (*FACT_ENDINGS, *PATCH_ENDINGS))
    graph = hb.read(*files.paths, **files.options)
    repair = written_repair(graph, decisions, out.output, files.base, id_property, partial, out.force)
    if out.output is None:
        out.deliver(repair.graph.to_frame())
    say(repair.changes.summary())
