"""`complete`."""

from pathlib import Path
from typing import Annotated, Literal

import hornbeam as hb
from hornbeam.cli.mining import BetaOption, Relations, Search
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    GraphFiles,
    Panel,
    Seed,
    Threads,
    flag,
    option,
    option_groups,
)
from hornbeam.cli.output import deliver, say
from hornbeam.io.files import check_output
from hornbeam.runtime.messages import counted

_ON_SCREEN = ["score", "reason"]

Top = Annotated[int, option("N", "The most facts to suggest.")]
RulesOption = Annotated[Path | None, Panel.SCORING.option("RULES", f"{RULES_HELP} Mined if not given.")]
DecisionFiles = Annotated[
    list[Path] | None, option("FILE", "Earlier suggestions, marked accept or reject. Repeatable.")
]
Missing = Annotated[
    float | None,
    Panel.SCORING.option("SHARE", "The share of true facts that the graph lacks.", show_default="estimated"),
]


@option_groups
def complete_command(
    files: GraphFiles,
    search: Search,
    out: Destination,
    top: Top = 1000,
    min_score: Annotated[float, option("P", "Leave out facts with a lower score.")] = 0.0,
    relation: Relations = None,
    rules: RulesOption = None,
    model: Annotated[
        Path | None, Panel.SCORING.option("MODEL", "Rank with a trained model, not rules.")
    ] = None,
    constraints: Annotated[
        Path | None, option("RULES", "Drop suggestions that would break these rules.")
    ] = None,
    decisions: DecisionFiles = None,
    confidence: Annotated[
        Literal["rc", "pca", "cwa", "stated"] | None,
        Panel.SCORING.option(None, "Score by noisy-or of this measure: quicker, but not a probability."),
    ] = None,
    missing: Missing = None,
    beta: BetaOption = "rule",
    types: Annotated[
        bool, flag("--types/--no-types", "Suggest only facts that fit their relation's types.")
    ] = True,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Find the facts that are probably missing, best first.

    To review them daily, give one file as both --decisions and --output.
    """
    from hornbeam.completion.trees import require_lightgbm
    from hornbeam.io.findings.decisions import read_decisions
    from hornbeam.io.findings.review_output import is_among, write_for_review
    from hornbeam.io.overwriting import check_replaceable

    output = out.output
    check_output(output, inputs=[*files.inputs, rules, model, constraints])
    reviewed = [read_decisions(path) for path in decisions or []]
    in_place = is_among(output, decisions or [])
    check_replaceable(output, out.force, keeps_cells=in_place)
    if model is None and confidence is None:
        require_lightgbm()
    given, checked = (path and hb.read_rules(path, files.encoding) for path in (rules, constraints))
    found = hb.complete(
        graph := files.read(),
        top=top,
        min_score=min_score,
        relation=relation,
        rules=given,
        model=model,
        constraints=checked,
        decisions=reviewed,
        confidence=confidence,
        missing=missing,
        beta=beta,
        types=types,
        seed=seed,
        threads=threads,
        **search.changed(),
    )
    check_replaceable(output, out.force, keeps_cells=in_place)  # It may have been reviewed during a long run.
    summary = f"Suggested {counted(len(found), 'missing fact')}"
    if output is not None and in_place:
        summary += f", and kept {counted(write_for_review(found, output, graph), 'decision')} at the end"
    else:
        deliver(found, output, _ON_SCREEN)
    say(f"{summary}.")
