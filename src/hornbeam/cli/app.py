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


app.command()(demo.demo)
app.command()(completion.complete)
app.command()(reporting.report)
app.command()(mining.mine)
app.command()(mining.score)
app.command()(deduction.deduce)
app.command()(checking.constraints)
app.command()(checking.check)
app.command()(deduction.why)
app.command()(updates.update)
app.command()(updates.export)
app.command()(learning.train)
app.command()(learning.predict)
app.command()(learning.evaluate)
app.command()(graphs.info)
app.command()(graphs.convert)
rules.rules_app.command()(analysis.check)
rules.rules_app.command()(analysis.implies)
rules.rules_app.command()(analysis.minimize)
app.add_typer(rules.rules_app, name="rules")
app.add_typer(learning.model_app, name="model")
