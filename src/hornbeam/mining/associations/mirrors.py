"""`?x.a = ?y.b` and `?y.b = ?x.a` enforce the same, though each is measured by the facts of its left side."""

from collections.abc import Hashable, Mapping

from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.mining.associations.conditions import X, Y
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, Term

_NUMBERINGS: list[dict[Term, int]] = [{X: 0, Y: 1}, {X: 1, Y: 0}]


def without_mirrors(rules: RuleSet) -> RuleSet:
    """Keep the first of the rules that differ only in which way round they are written."""
    firsts: dict[Hashable, int] = {}
    for position, rule in enumerate(rules):
        key: Hashable = position
        if isinstance(head := rule.head[0], Comparison) and isinstance(head.right, Attribute):
            key = frozenset(
                (_key(head, names), frozenset(_key(literal, names) for literal in rule.body))
                for names in _NUMBERINGS
            )
        firsts.setdefault(key, position)
    return rules.take(firsts.values())


def _key(literal: Literal, names: Mapping[Term, int]) -> Hashable:
    match literal:
        case Edge(relation, subject, target):
            return relation, names[subject], names[target]
        case Label(label, node):
            return label, names[node]
        case Comparison(left, operator, right):
            sides = [(s.name, names[s.node]) if isinstance(s, Attribute) else s for s in (left, right)]
            if operator in ("=", "!="):
                return operator, frozenset(sides)
            return operator.replace(">", "<"), *sides[:: -1 if ">" in operator else 1]
    return type(literal).__name__  # `?x != ?y`, or the attribute that the head reads.
