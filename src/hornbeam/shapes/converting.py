"""All that a shapes graph says, as one set of rules."""

from collections.abc import Iterable
from typing import Any

from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.rules.strata import feeding, uses_of
from hornbeam.rules.syntax import Rule
from hornbeam.shapes.compiling import compiled, opened_shapes, prefixes_of
from hornbeam.shapes.inference import triple_rules
from hornbeam.shapes.program import LocalRules


def shape_rules(
    shapes: Any, *, constraints: bool = True, inference: bool = True, beside: Iterable[Rule] = ()
) -> RuleSet:
    """The rules of SHACL shapes, with their prefixes. They are all `@optional`.

    Args:
        shapes: A path, a `Graph`, or a list of these. `owl:imports` is not followed.
        constraints: Give the rules that `check` enforces.
        inference: Give those of `sh:TripleRule`, for `deduce`.
        beside: Other rules that these will run with. Their local names are avoided.
    """
    with opened_shapes(shapes) as graph:
        local = LocalRules(graph.schema.source, beside)
        checks = compiled(graph, local).checks if constraints else []
        deducing = triple_rules(graph, local) if inference else []
    rules = [*(check.rule for check in checks), *deducing]
    uses = list(map(uses_of, local.rules))
    needed = feeding(uses, (key for rule in rules for key in uses_of(rule).reads))[0]
    rules += [rule for number, rule in enumerate(local.rules) if number in needed]
    return RuleSet(rules, prefixes=prefixes_of(graph.schema))
