"""The page's rules: those that were given or mined, and those that the model gave as reasons."""

from collections import Counter
from typing import Any, NamedTuple

import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.measures.confidences import score_rules
from hornbeam.mining.miner import mine_rule_set
from hornbeam.mining.settings import MiningSettings
from hornbeam.reporting.examples import RuleExamples, find_examples
from hornbeam.reporting.words import PageRow, Words
from hornbeam.rules.drawing import statements_of
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Edge, Literal, Rule, format_rule
from hornbeam.runtime.workers import Workers

MOST_RULES = 1000
_MEASURES = {"support": "support", "pca_confidence": "pca", "rc_confidence": "rc"}


class ShownRule(NamedTuple):
    rule: Rule
    uses: int
    """How many suggestions it is the reason for."""
    measures: dict[str, Any]
    examples: RuleExamples | None = None


def shown_rules(
    graph: Graph, given: RuleSet | None, used: pl.Series, workers: Workers
) -> tuple[list[ShownRule], pl.Series, int]:
    """The most used rules first, the suggestions' rules in their spelling, and the count before the cut."""
    learned: list[Rule] = []
    if given is not None:
        rules = score_rules(graph, given, "rule", workers.threads)
    else:
        rules = mine_rule_set(graph, MiningSettings(), "rule", workers.threads)
        mined = {_shape(rule): _text(rule) for rule in rules}
        reasons = {text: parse_rule(text) for text in used.drop_nulls().unique(maintain_order=True)}
        learned = [rule for rule in reasons.values() if _shape(rule) not in mined]
        spelled = {text: mined.get(_shape(rule)) or _text(rule) for text, rule in reasons.items()}
        used = used.replace(spelled) if spelled else used
    measures = [*rules.measures[list(_MEASURES)].rename(_MEASURES).to_dicts(), *({} for _ in learned)]
    uses = Counter(used)
    every = [
        ShownRule(rule, uses[_text(rule)], {name: k for name, k in own.items() if k is not None})
        for rule, own in zip([*rules, *learned], measures, strict=True)
    ]
    chosen = sorted(every, key=lambda shown: -shown.uses)[:MOST_RULES]
    measured = [shown.rule for shown in chosen if shown.measures and _predicts_edges(graph, shown.rule)]
    examples = dict(zip(measured, find_examples(graph, measured, workers), strict=True))
    return [shown._replace(examples=examples.get(shown.rule)) for shown in chosen], used, len(every)


def _text(rule: Rule) -> str:
    return format_rule(rule, annotations=False)


def _shape(rule: Rule) -> tuple[Literal, frozenset[Literal]]:
    """Equal for rules of up to three variables that differ only in their names and the body's order."""
    names = {variable: f"?{number}" for number, variable in enumerate(rule.variables)}
    return filled(rule.head[0], names), frozenset(filled(literal, names) for literal in rule.body)


def _predicts_edges(graph: Graph, rule: Rule) -> bool:
    return isinstance(head := rule.head[0], Edge) and (head.relation or "") in graph.relations


def rule_row(words: Words, shown: ShownRule) -> PageRow:
    rule, uses, measures, examples = shown
    row = words.drawn(statements_of(rule.head, "new") + statements_of(rule.body, "known")) | measures
    row |= {"rule": words.number(_text(rule)), "name": words.number(rule.name or ""), "uses": uses}
    for name, matches in examples._asdict().items() if examples else ():
        row[name] = matches and [list(map(words.fact, match)) for match in matches]
    return row
