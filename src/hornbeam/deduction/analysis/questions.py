"""Satisfiability, implication and covers. An answer of `None` is "unknown"."""

from collections.abc import Callable, Sequence

from hornbeam.deduction.analysis.countermodels import Countermodel
from hornbeam.deduction.analysis.reasoner import Reasoner, grounded, pattern_of
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Assignment,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
)
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers


def is_analysable(rule: Rule) -> bool:
    """Other rules are left out of the reasoning, which keeps "implied" and "unsatisfiable" sound."""
    return rule.is_plain and rule.severity == "error"


def is_forbidden_pattern(rule: Rule) -> bool:
    """A `false` rule whose body is only a pattern: no graph could both obey it and match it."""
    is_pattern = all(isinstance(literal, Edge | Label) for literal in rule.body)
    return Contradiction() in rule.head and is_pattern and bool(rule.body)


def satisfiable(rules: Sequence[Rule], workers: Workers) -> tuple[bool | None, list[Rule]]:
    """Whether some graph obeys the rules and matches each one's pattern; if none does, a minimal clash."""
    rules = [rule for rule in rules if rule.severity == "error"]
    if not any(
        isinstance(k, Contradiction | Same | Comparison | Assignment) for rule in rules for k in rule.head
    ):
        return True, []
    if not all(map(is_analysable, rules)):
        answer, clashing = satisfiable(list(filter(is_analysable, rules)), workers)
        return None if answer else answer, clashing
    patterns = [pattern_of(rule, number) for number, rule in enumerate(rules)]
    reasoner = Reasoner(rules, [(pattern, []) for pattern in patterns])

    def clash(chosen: list[int]) -> bool:
        return reasoner.settles(chosen, chosen, workers)

    if clash(every := list(range(len(rules)))):
        return False, [rules[number] for number in _minimal([], every, clash)]
    assumed = [literal for pattern in patterns for literal in pattern]
    # A rule with `!=` has its pattern matched, and need not fire, where the two nodes are one.
    collapsed: list[Literal] = [
        Same(literal.left, literal.right)
        for number, rule in enumerate(rules)
        for literal in grounded(rule, rule.body, number)
        if isinstance(literal, Different)
    ]
    found = any(Countermodel(rules, assumed + extra, workers).exists for extra in ([], collapsed))
    return found or None, []


def _minimal(kept: list[int], candidates: list[int], suffices: Callable[[list[int]], bool]) -> list[int]:
    """QuickXplain: a minimal subset of `candidates` that suffices together with `kept`."""
    if kept and suffices(kept):
        return []
    if len(candidates) == 1:
        return candidates
    first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    from_second = _minimal(kept + first, second, suffices)
    return _minimal(kept + from_second, first, suffices) + from_second


def _case(rule: Rule) -> tuple[list[Literal], list[Literal]]:
    """A rule's body to assume and its head to reach. Variables that the body equates become one."""
    ground = grounded(rule, rule.body + rule.head)
    for position in range(len(rule.body)):
        if isinstance(same := ground[position], Same):
            fresh, other = sorted(map(str, (same.left, same.right)))
            if fresh.startswith(" "):
                ground = [filled(literal, {fresh: other}) for literal in ground]
    return ground[: len(rule.body)], ground[len(rule.body) :]


def is_implied(rules: Sequence[Rule], rule: Rule, workers: Workers) -> bool | None:
    """Whether every graph that obeys the rules obeys this one too."""
    if any((other.head, other.body, other.merges) == (rule.head, rule.body, rule.merges) for other in rules):
        return True
    if not rule.is_plain:
        return None
    if not all(other.is_plain for other in rules):
        return is_implied([other for other in rules if other.is_plain], rule, workers) or None
    body, head = _case(rule)
    if Reasoner(rules, [(body, head)]).settles(range(len(rules)), [0], workers):
        return True
    model = Countermodel(rules, body, workers)
    enforced = head + [literal.edge for literal in head if isinstance(literal, Predicts)]
    return False if model.exists and not model.holds(enforced) else None


def cover(rules: Sequence[Rule], workers: Workers) -> list[int]:
    """The positions of rules that imply the others. Later rules are tried for dropping first."""
    if not all(map(is_analysable, rules)):
        numbers = [number for number, rule in enumerate(rules) if is_analysable(rule)]
        dropped = set(numbers) - {
            numbers[kept] for kept in cover([rules[number] for number in numbers], workers)
        }
        return [number for number in range(len(rules)) if number not in dropped]
    reasoner = Reasoner(rules, [_case(rule) for rule in rules])
    kept = dict.fromkeys(range(len(rules)))
    with progress("Minimizing rules", len(rules)) as advance:
        for number in reversed(range(len(rules))):
            del kept[number]
            if not reasoner.settles(kept, [number], workers):
                kept[number] = None
            advance(1)
    return sorted(kept)
