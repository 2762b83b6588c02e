"""The list of commands."""

from importlib import import_module
from typing import Annotated

import typer

from hornbeam import __version__
from hornbeam.cli.options import option
from hornbeam.cli.plain_values import QuickCommand, QuickGroup

_COMMANDS_BY_JOB = {
    "Get started": {
        "demo": "demo",
        "map": "graphs",
        "info": "graphs",
        "convert": "graphs",
        "compile": "compiling",
    },
    "Find missing and wrong facts": {
        "complete": "completion",
        "audit": "completion",
        "duplicates": "duplicates",
        "constraints": "checking",
        "check": "checking",
        "report": "reporting",
        "apply": "apply",
    },
    "Deduce": {"deduce": "deduction", "why": "deduction", "update": "updates", "export": "updates"},
    "Work with rules": {"mine": "mining", "score": "mining"},
    "Predict links": {"train": "learning", "predict": "learning", "evaluate": "learning"},
}
"""Each command, and the module of `cli` that has its function, `NAME_command`."""


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hornbeam {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, option("", "Print the version.", "--version", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def app_for(wanted: str = "") -> typer.Typer:
    """The program with the wanted command alone, which starts sooner, or with all if there is no such one."""
    app = typer.Typer(
        cls=QuickGroup,
        callback=_options,
        help="Find what is missing from a knowledge graph, and what is wrong in it, with readable rules.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # `demo` runs other commands.
    needs_all = wanted == "demo" or not any(wanted in commands for commands in _COMMANDS_BY_JOB.values())
    for job, commands in _COMMANDS_BY_JOB.items():
        for name, module in commands.items():
            if needs_all or name == wanted:
                function = getattr(import_module(f"hornbeam.cli.{module}"), f"{name}_command")
                app.command(name, cls=QuickCommand, rich_help_panel=job)(function)
    if needs_all:
        from hornbeam.cli import analysis, learning, rules  # noqa: F401 (`analysis` adds to `rules`)

        app.add_typer(rules.rules_app, name="rules", rich_help_panel="Work with rules")
        app.add_typer(learning.model_app, name="model", rich_help_panel="Predict links")
    return app
