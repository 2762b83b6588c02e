"""`rules check`, `rules implies` and `rules minimize`."""

from collections.abc import Iterable
from typing import Annotated

import hornbeam as hb
from hornbeam.cli.options import Destination, argument, option_groups
from hornbeam.cli.output import ANSWER_IS_NO, ANSWER_UNKNOWN, Answer, say, write_text
from hornbeam.cli.rules import RulesArgument, rules_app
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.runtime.messages import counted

_UNKNOWN = "Unknown: with `!=`, comparisons or keys, neither answer could be proved."


def _answer(answer: bool | None, yes: str, no: str) -> None:
    write_text(f"{_UNKNOWN if answer is None else yes if answer else no}\n")
    if not answer:
        raise Answer(ANSWER_UNKNOWN if answer is None else ANSWER_IS_NO)


def _listed(rules: Iterable["hb.Rule"]) -> str:
    return "".join(f"\n  {rule.origin}: {rule}" for rule in rules)


@rules_app.command("check")
def rules_check_command(path: RulesArgument) -> None:
    """Say whether the rules are satisfiable, or which of them clash."""

    result = hb.check_rules(path)
    if result.forbidden:
        write_text(
            f"Left out {counted(len(result.forbidden), 'forbidden pattern')}:{_listed(result.forbidden)}\n"
        )
    _answer(result.satisfiable, "Satisfiable.", f"Unsatisfiable. These rules clash:{_listed(result.clash)}")


@rules_app.command("implies")
def rules_implies_command(
    path: RulesArgument, rule: Annotated[str, argument("RULE", "One rule, in quotes.")]
) -> None:
    """Say whether the rules imply another rule."""
    from hornbeam.rules.parser import parse_rule

    _answer(hb.implies(path, parse_rule(rule)), "Implied.", "Not implied.")


@rules_app.command("minimize")
@option_groups
def rules_minimize_command(path: RulesArgument, out: Destination) -> None:
    """Drop the rules that the others imply."""

    out.check([path], RULE_ENDINGS)
    rules = hb.read_rules(path)
    kept = hb.minimize(rules)
    if out.output is None:
        write_text(kept.to_text())
    else:
        kept.save(out.output, force=out.force)
    say(
        f"Kept {len(kept):,} of {counted(len(rules), 'rule')}. On a graph that stores one value for each "
        "attribute, this changes no result without conflicts."
    )
