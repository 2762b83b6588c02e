"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.options import RULES_HELP, GraphFiles, Seed, Threads, option_groups
from hornbeam.cli.output import say
from hornbeam.formats.files import check_output


@option_groups
def report(
    files: GraphFiles,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    rules: Annotated[
        Path | None, typer.Option(metavar="RULES", help=f"{RULES_HELP} Mined if not given.")
    ] = None,
    constraints: Annotated[
        Path | None,
        typer.Option(metavar="RULES", help="What the graph and the suggestions must obey."),
    ] = None,
    decisions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Reviewed suggestions, as for `complete`.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many facts to suggest.")] = 1000,
    missing: Annotated[
        float | None,
        typer.Option(help="The share of true facts that the graph lacks.", show_default="estimated"),
    ] = None,
    title: Annotated[
        str | None, typer.Option(help="The page's heading.", show_default="the file's name")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Write one page to read and share: suggestions with proofs, conflicts, and rules with examples."""
    from hornbeam.api import reporting, rule_sets

    check_output(output, reporting.PAGE_ENDINGS, [*files.inputs, rules, constraints, decisions])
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
