"""The `rules` group of commands, and its `convert`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import hornbeam as hb
from hornbeam.cli.ontologies import ProfileOption
from hornbeam.cli.options import RULES_HELP, Force, OutputOption, Panel, argument, flag, option
from hornbeam.cli.output import say, write_text
from hornbeam.io.files import RDF_FORMATS, ending_of
from hornbeam.runtime.messages import counted

rules_app = typer.Typer(help="Convert or analyse a file of rules, without a graph.", no_args_is_help=True)

RulesArgument = Annotated[Path, argument("RULES", RULES_HELP)]


class RuleFormat(StrEnum):
    RULES = "rules"
    AMIE = "amie"
    ANYBURL = "anyburl"


@rules_app.command("convert")
def rules_convert_command(
    path: Annotated[Path, argument("RULES", f"{RULES_HELP} Or an ontology in RDF.")],
    to: Annotated[
        RuleFormat | None,
        Panel.OUTPUT.option(None, "The format, if not by the ending of -o.", case_sensitive=False),
    ] = None,
    output: OutputOption = None,
    force: Force = False,
    exact: Annotated[
        bool, flag("--exact", "Leave out rules that AnyBURL would apply to fewer matches.")
    ] = False,
    encoding: Annotated[str, option("NAME", "The encoding of RULES.")] = "utf-8",
    profile: ProfileOption = "owl-rl",
) -> None:
    """Write rules in another format, and say which of them it cannot hold."""
    from hornbeam.io.rules.files import check_rule_output

    check_rule_output(output, to, [path])
    if ending_of(path) in RDF_FORMATS:
        from hornbeam.io.graphs.schema import read_schema

        rules = hb.ontology_rules(read_schema(path, encoding=encoding), profile)
    else:
        rules = hb.read_rules(path, encoding)
    if output is not None:
        rules.save(output, to, exact=exact, force=force)
    else:
        write_text(rules.to_text(to or RuleFormat.RULES, exact=exact))
    say(f"Read {counted(len(rules), 'rule')} from {path}.")
