"""The `rules` group of commands, and its `convert`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.options import RULES_HELP, Force, OutputOption
from hornbeam.cli.output import say, write_text
from hornbeam.runtime.messages import counted

rules_app = typer.Typer(help="Work on a file of rules.", no_args_is_help=True)

RulesArgument = Annotated[Path, typer.Argument(metavar="RULES", help=RULES_HELP)]


class RuleFormat(StrEnum):
    RULES = "rules"
    AMIE = "amie"
    ANYBURL = "anyburl"


@rules_app.command("convert")
def rules_convert_command(
    path: RulesArgument,
    to: Annotated[
        RuleFormat | None,
        typer.Option(help="The format to write.", show_default="by the ending of -o", case_sensitive=False),
    ] = None,
    output: OutputOption = None,
    force: Force = False,
    exact: Annotated[
        bool, typer.Option("--exact", help="Leave out rules that AnyBURL would apply to fewer matches.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="The encoding of RULES.")] = "utf-8",
) -> None:
    """Write rules in another format, and say which of them it cannot hold."""
    from hornbeam.io.rules.files import check_rule_output
    from hornbeam.io.rules.rule_set import read_rules

    check_rule_output(output, to, [path])
    rules = read_rules(path, encoding)
    if output is not None:
        rules.save(output, to, exact=exact, force=force)
    else:
        write_text(rules.to_text(to or RuleFormat.RULES, exact=exact))
    say(f"Read {counted(len(rules), 'rule')} from {path}.")


@rules_app.callback()
def _group() -> None:
    pass
