"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.completion import DecisionFiles, Missing, RulesOption, Top
from hornbeam.cli.options import GraphFiles, Seed, Threads, option_groups
from hornbeam.cli.output import say
from hornbeam.io.files import check_output


@option_groups
def report_command(
    files: GraphFiles,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    rules: RulesOption = None,
    constraints: Annotated[
        Path | None,
        typer.Option(metavar="RULES", help="What the graph and the suggestions must obey."),
    ] = None,
    decisions: DecisionFiles = None,
    top: Top = 1000,
    missing: Missing = None,
    title: Annotated[
        str | None, typer.Option(help="The page's heading.", show_default="the file's name")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Write one page to read and share: suggestions with proofs, conflicts, and rules with examples."""
    from hornbeam.api import reporting
    from hornbeam.io.rules import rule_set as rule_sets
    from hornbeam.reporting.report import PAGE_ENDINGS

    check_output(output, PAGE_ENDINGS, [*files.inputs, rules, constraints, *(decisions or [])])
    given, required = (path and rule_sets.read_rules(path, files.encoding) for path in (rules, constraints))
    page = reporting.report(
        files.read(),
        output,
        rules=given,
        constraints=required,
        decisions=decisions,
        top=top,
        missing=missing,
        title=title or ", ".join(path.name for path in files.paths),
        seed=seed,
        threads=threads,
    )
    say(f"Wrote {output}: {page.summary}.")
