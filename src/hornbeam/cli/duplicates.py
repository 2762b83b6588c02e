"""`duplicates`."""

from pathlib import Path
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.options import Destination, ShownGraphFiles, Threads, flag, option, option_groups
from hornbeam.cli.reviewing import DecisionFiles, Reviewing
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
    constraints: Annotated[
        Path | None, option("RULES", "Keep apart nodes that would break these rules.")
    ] = None,
    decisions: DecisionFiles = None,
    threads: Threads = None,
) -> None:
    """Find the nodes that are probably the same thing, best first.

    To review them daily, give one file as both --decisions and --output.
    """
    from hornbeam.io.findings.columns import GROUPED

    reviewing = Reviewing(out, decisions or [], [*files.inputs, constraints])
    found = hb.duplicates(
        graph := files.read(),
        relations=relations,
        top=top,
        min_score=min_score,
        constraints=constraints and hb.read_rules(constraints, files.encoding),
        decisions=reviewing.decisions,
        threads=threads,
    )
    likely = found.filter(found["score"] >= GROUPED)
    spare = counted(likely["subject"].n_unique(), "relation" if relations else "node")
    summary = f"Listed {counted(len(found), 'pair')}, of which {len(likely):,} score {GROUPED} or more "
    reviewing.deliver(
        found,
        graph,
        summary + f"and would merge away {spare}",
        ["score", "subject", "relation", "object", "reason"],
    )
