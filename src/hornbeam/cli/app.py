"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from hornbeam import __version__
from hornbeam.cli import (
    analysis,
    apply,
    checking,
    compiling,
    completion,
    deduction,
    demo,
    duplicates,
    graphs,
    learning,
    mining,
    reporting,
    rules,
    updates,
)
from hornbeam.cli.options import option

app = typer.Typer(
    help="Find what is missing from a knowledge graph, and what is wrong in it, with readable rules.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hornbeam {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, option("", "Print the version.", "--version", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


_COMMANDS_BY_JOB: dict[str, list[Callable[..., None]]] = {
    "Get started": [
        demo.demo_command,
        graphs.map_command,
        graphs.info_command,
        graphs.convert_command,
        compiling.compile_command,
    ],
    "Find missing and wrong facts": [
        completion.complete_command,
        completion.audit_command,
        duplicates.duplicates_command,
        checking.constraints_command,
        checking.check_command,
        reporting.report_command,
        apply.apply_command,
    ],
    "Deduce": [
        deduction.deduce_command,
        deduction.why_command,
        updates.update_command,
        updates.export_command,
    ],
    "Work with rules": [mining.mine_command, mining.score_command],
    "Predict links": [learning.train_command, learning.predict_command, learning.evaluate_command],
}
for job, commands in _COMMANDS_BY_JOB.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_command"), rich_help_panel=job)(command)
rules.rules_app.command("check")(analysis.rules_check_command)
rules.rules_app.command("implies")(analysis.rules_implies_command)
rules.rules_app.command("minimize")(analysis.rules_minimize_command)
app.add_typer(rules.rules_app, name="rules", rich_help_panel="Work with rules")
app.add_typer(learning.model_app, name="model", rich_help_panel="Predict links")
