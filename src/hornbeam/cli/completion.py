"""`complete` and `audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import hornbeam as hb
from hornbeam.cli.mining import BetaOption, Relations, SearchOptions
from hornbeam.cli.ontologies import BeyondData, OntologyFiles
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    Panel,
    Seed,
    ShownGraphFiles,
    Threads,
    flag,
    option,
    option_groups,
)
from hornbeam.cli.reviewing import DecisionFiles, Reviewing
from hornbeam.io.files import RDF_FORMATS, TABLE_ENDINGS
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    pass


Top = Annotated[int, option("N", "The most facts to list.")]
_MIN_SCORE_HELP = "Leave out facts with a lower score."
Kinds = Annotated[list[str] | None, option("KIND", "Only an edge, a label or a value. Repeatable.")]
ModelOption = Annotated[
    Path | None, Panel.SCORING.option("MODEL", "A trained model, in place of a quick one.")
]
RulesOption = Annotated[
    Path | None, Panel.SCORING.option("RULES", f"Suggest only what these predict. {RULES_HELP}")
]
Missing = Annotated[
    float | None,
    Panel.SCORING.option("SHARE", "The share of true facts that the graph lacks.", show_default="estimated"),
]


@option_groups
def complete_command(
    files: ShownGraphFiles,
    axioms: OntologyFiles,
    beyond: BeyondData,
    search: SearchOptions,
    out: Destination,
    top: Top = 1000,
    min_score: Annotated[float | None, option("P", _MIN_SCORE_HELP, show_default="0.05")] = None,
    kind: Kinds = None,
    relation: Relations = None,
    rules: RulesOption = None,
    model: ModelOption = None,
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

    To review them daily, give one file as both --decisions and --output. An RDF file gets the bare facts.
    """
    reviewing = Reviewing(
        out,
        decisions or [],
        [*files.inputs, *axioms.inputs, rules, model, constraints],
        (*TABLE_ENDINGS, *RDF_FORMATS),
    )
    given, checked = (path and hb.read_rules(path, files.encoding) for path in (rules, constraints))
    found = hb.complete(
        graph := files.read(),
        top=top,
        min_score=min_score,
        kind=cast(Any, kind),
        relation=relation,
        rules=given,
        model=model,
        constraints=checked,
        **axioms.arguments(files),
        **vars(beyond),
        decisions=reviewing.decisions,
        confidence=confidence,
        missing=missing,
        beta=beta,
        types=types,
        seed=seed,
        threads=threads,
        **search.changed(),
    )
    reviewing.deliver(found, graph, f"Suggested {counted(len(found), 'missing fact')}", ["score", "reason"])


@option_groups
def audit_command(
    files: ShownGraphFiles,
    axioms: OntologyFiles,
    beyond: BeyondData,
    out: Destination,
    top: Top = 1000,
    min_score: Annotated[float, option("P", _MIN_SCORE_HELP)] = 0.05,
    kind: Kinds = None,
    constraints: Annotated[
        Path | None, option("RULES", "Also list the facts that break these rules.")
    ] = None,
    decisions: DecisionFiles = None,
    model: ModelOption = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Find the facts that are probably wrong, best first.

    To review them daily, give one file as both --decisions and --output.
    """
    reviewing = Reviewing(out, decisions or [], [*files.inputs, *axioms.inputs, model, constraints])
    found = hb.audit(
        graph := files.read(),
        top=top,
        min_score=min_score,
        kind=cast(Any, kind),
        constraints=constraints and hb.read_rules(constraints, files.encoding),
        **axioms.arguments(files),
        **vars(beyond),
        decisions=reviewing.decisions,
        model=model,
        seed=seed,
        threads=threads,
    )
    summary = f"Listed {counted(len(found), 'doubtful fact')}, "
    summary += f"of which about {found['score'].sum():,.0f} should be wrong"
    reviewing.deliver(found, graph, summary, ["score", "subject", "relation", "object", "reason"])
