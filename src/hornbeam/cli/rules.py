"""The `rules` group of commands, and its `convert`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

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
    path: Annotated[Path, argument("RULES", f"{RULES_HELP} Or an ontology or shapes, in RDF.")],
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
    only: Annotated[
        Literal["ontology", "constraints", "inference"] | None,
        option(None, "Of an RDF file: its axioms, what its shapes check, or its sh:TripleRules."),
    ] = None,
) -> None:
    """Write rules in another format, and say which of them it cannot hold."""
    from hornbeam.io.rules.files import check_rule_output

    check_rule_output(output, to, [path])
    if ending_of(path) in RDF_FORMATS:
        rules = _rules_in_rdf(path, encoding, profile, only)
    else:
        rules = hb.read_rules(path, encoding)
    if output is not None:
        rules.save(output, to, exact=exact, force=force)
    else:
        write_text(rules.to_text(to or RuleFormat.RULES, exact=exact))
    say(f"Read {counted(len(rules), 'rule')} from {path}.")


def _rules_in_rdf(path: Path, encoding: str, profile: Any, only: str | None) -> "hb.RuleSet":
    from hornbeam.io.graphs.schema import read_schema
    from hornbeam.ontologies.axioms import AXIOMS
    from hornbeam.shapes.model import SH

    schema = read_schema(path, encoding=encoding)
    if only == "ontology" or not (only or any(name.startswith(SH) for name in schema.predicates)):
        return hb.ontology_rules(schema, profile)
    has_axioms = not only and any(name in AXIOMS for name in schema.predicates)
    axioms = hb.ontology_rules(schema, profile) if has_axioms else hb.RuleSet([])
    shaped = hb.shape_rules(
        schema, constraints=only != "inference", inference=only != "constraints", beside=axioms
    )
    return hb.RuleSet([*axioms, *shaped], prefixes=axioms.prefixes | shaped.prefixes)
