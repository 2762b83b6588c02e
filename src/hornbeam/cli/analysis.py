"""`rules check`, `rules implies` and `rules minimize`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli.options import Destination, option_groups
from hornbeam.cli.output import ANSWER_IS_NO, ANSWER_UNKNOWN, Answer, say, write_text
from hornbeam.cli.rules import RulesArgument
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    from hornbeam.rules.syntax import Rule

_UNKNOWN = "Unknown: with `!=`, comparisons or keys, neither answer could be proved."


def _answer(answer: bool | None, yes: str, no: str) -> None:
    write_text(f"{_UNKNOWN if answer is None else yes if answer else no}\n")
    if not answer:
        raise Answer(ANSWER_UNKNOWN if answer is None else ANSWER_IS_NO)


def _listed(rules: Iterable["Rule"]) -> str:
    return "".join(f"\n  {rule.origin}: {rule}" for rule in rules)


def rules_check_command(path: RulesArgument) -> None:
    """Say whether some graph obeys all the rules and matches each one's pattern."""
    from hornbeam.api.analysis import check_rules

    result = check_rules(path)
    if result.forbidden:
        write_text(
            f"Left out {counted(len(result.forbidden), 'forbidden pattern')}:{_listed(result.forbidden)}\n"
        )
    _answer(result.satisfiable, "Satisfiable.", f"Unsatisfiable. These rules clash:{_listed(result.clash)}")


def rules_implies_command(
    path: RulesArgument, rule: Annotated[str, typer.Argument(metavar="RULE", help="One rule, in quotes.")]
) -> None:
    """Say whether every graph that obeys the rules obeys one more."""
    from hornbeam.api import analysis
    from hornbeam.rules.parser import parse_rule

    _answer(analysis.implies(path, parse_rule(rule)), "Implied.", "Not implied.")


@option_groups
def rules_minimize_command(path: RulesArgument, out: Destination) -> None:
    """Drop the rules that the others imply."""
    from hornbeam.api import analysis
    from hornbeam.io.rules import rule_set as rule_sets

    out.check([path], RULE_ENDINGS)
    rules = rule_sets.read_rules(path)
    kept = analysis.minimize(rules)
    if out.output is None:
        write_text(kept.to_text())
    else:
        kept.save(out.output, force=out.force)
    say(
        f"Kept {len(kept):,} of {counted(len(rules), 'rule')}. On a graph that stores one value for each "
        "attribute, this changes no result without conflicts."
    )
