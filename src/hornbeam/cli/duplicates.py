"""`duplicates`."""

from typing import Annotated

import hornbeam as hb
from hornbeam.cli.completion import DecisionFiles, _Reviewing
from hornbeam.cli.options import Destination, ShownGraphFiles, flag, option, option_groups
from hornbeam.runtime.messages import counted


@option_groups
def duplicates_command(
    files: ShownGraphFiles,
    out: Destination,
    relations: Annotated[
        bool, flag("--relations", "List relations that mean the same, or are inverses.")
    ] = False,
    top: Annotated[int | None, option("N", "The most pairs to list.", show_default="all")] = None,
    min_score: Annotated[float, option("P", "Leave out pairs with a lower score.")] = 0.05,
    decisions: DecisionFiles = None,
) -> None:
    """Find the nodes that are probably the same thing, best first.

    To review them daily, give one file as both --decisions and --output.
    """
    reviewing = _Reviewing(out, decisions or [], [*files.inputs])
    found = hb.duplicates(
        graph := files.read(),
        relations=relations,
        top=top,
        min_score=min_score,
        decisions=reviewing.decisions,
    )
    summary = f"Listed {counted(len(found), 'pair')}"
    reviewing.deliver(found, graph, summary, ["score", "subject", "relation", "object", "reason"])
