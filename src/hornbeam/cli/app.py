"""The list of commands."""

from typing import Annotated

import typer

from hornbeam import __version__
from hornbeam.cli import (
    analysis,
    checking,
    completion,
    deduction,
    demo,
    graphs,
    learning,
    mining,
    reporting,
    rules,
    updates,
)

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
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


app.command("demo")(demo.demo_command)
app.command("complete")(completion.complete_command)
app.command("report")(reporting.report_command)
app.command("mine")(mining.mine_command)
app.command("score")(mining.score_command)
app.command("deduce")(deduction.deduce_command)
app.command("constraints")(checking.constraints_command)
app.command("check")(checking.check_command)
app.command("why")(deduction.why_command)
app.command("update")(updates.update_command)
app.command("export")(updates.export_command)
app.command("train")(learning.train_command)
app.command("predict")(learning.predict_command)
app.command("evaluate")(learning.evaluate_command)
app.command("info")(graphs.info_command)
app.command("convert")(graphs.convert_command)
rules.rules_app.command("check")(analysis.rules_check_command)
rules.rules_app.command("implies")(analysis.rules_implies_command)
rules.rules_app.command("minimize")(analysis.rules_minimize_command)
app.add_typer(rules.rules_app, name="rules")
app.add_typer(learning.model_app, name="model")
