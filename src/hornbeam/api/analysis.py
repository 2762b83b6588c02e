"""Questions about rules themselves, whatever the graph."""

from dataclasses import dataclass
from typing import Any

from hornbeam.deduction.analysis.questions import cover, is_forbidden_pattern, is_implied, satisfiable
from hornbeam.io.rules.rule_set import RuleSet, as_rule_set, chosen_rules
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers


@dataclass(frozen=True)
class Satisfiability:
    """Whether some graph obeys all the rules and matches each one's pattern.

    Attributes:
        satisfiable: `None` is "unknown", which `!=`, comparisons, keys and the forms beyond graph
            association rules can lead to.
        clash: If the answer is no, a minimal set of rules that cannot hold together.
        forbidden: The `false` rules whose body is only a pattern. They are left out of the question.
    """

    satisfiable: bool | None
    clash: RuleSet
    forbidden: RuleSet


def check_rules(rules: Any) -> Satisfiability:
    """Whether rules can all hold together, in a graph that matches each of them."""
    chosen = chosen_rules(rules)
    with Workers() as workers:
        answer, clash = satisfiable([r for r in chosen if not is_forbidden_pattern(r)], workers)
    return Satisfiability(answer, RuleSet(clash), RuleSet(filter(is_forbidden_pattern, chosen)))


def implies(rules: Any, rule: Any) -> bool | None:
    """Whether every graph that obeys `rules` obeys `rule` too. `None` is "unknown"."""
    asked = as_rule_set([rule])
    require(len(asked) == 1 and not asked[0].is_prior, "Give one rule, with a body if it has variables.")
    with Workers() as workers:
        return is_implied(chosen_rules(rules), asked[0], workers)


def minimize(rules: Any) -> RuleSet:
    """The rules without those that the others imply. Priors are kept, and earlier rules are preferred.

    On a graph that stores one value for each attribute, this never changes a result without conflicts.
    """
    given = as_rule_set(rules)
    enforced = [position for position, rule in enumerate(given) if not rule.is_prior]
    with Workers() as workers:
        kept = {enforced[number] for number in cover(given.take(enforced), workers)}
    return given.take(position for position, rule in enumerate(given) if rule.is_prior or position in kept)
