"""`report`."""

from pathlib import Path
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.completion import Missing, RulesOption, Top
from hornbeam.cli.ontologies import OntologyFiles
from hornbeam.cli.options import Panel, Seed, ShownGraphFiles, Threads, option, option_groups
from hornbeam.cli.output import say
from hornbeam.cli.reviewing import DecisionFiles
from hornbeam.io.files import check_output
from hornbeam.runtime.messages import notices_kept


@option_groups
def report_command(
    files: ShownGraphFiles,
    axioms: OntologyFiles,
    output: Annotated[Path, Panel.OUTPUT.option("FILE", "The .html file to write.", "--output", "-o")],
    rules: RulesOption = None,
    constraints: Annotated[
        Path | None, option("RULES", "What the graph and the suggestions must obey.")
    ] = None,
    decisions: DecisionFiles = None,
    top: Top = 1000,
    missing: Missing = None,
    title: Annotated[
        str | None, Panel.OUTPUT.option("TEXT", "The page's heading.", show_default="the file's name")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Write one HTML page on which to review what is missing, wrong or duplicate."""
    from hornbeam.reporting.report import PAGE_ENDINGS

    check_output(
        output, PAGE_ENDINGS, [*files.inputs, *axioms.inputs, rules, constraints, *(decisions or [])]
    )
    given, required = (path and hb.read_rules(path, files.encoding) for path in (rules, constraints))
    with notices_kept():  # The page also says what reading left out.
        page = hb.report(
            files.read(),
            output,
            rules=given,
            constraints=required,
            **axioms.arguments(files),
            decisions=decisions,
            top=top,
            missing=missing,
            title=title or ", ".join(path.name for path in files.paths or files.nodes or ()),
            seed=seed,
            threads=threads,
        )
    say(f"Wrote {output}: {page.summary}.")
