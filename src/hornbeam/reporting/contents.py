"""The page's lists, as JSON. Names and drawings are stored once, and rows number them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from hornbeam.checking.participants import facts_involved
from hornbeam.deduction.explain.prover import Prover
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import ACTION, ADD, REPLACEMENT, REPLACES
from hornbeam.reporting.examples import RuleExamples, find_examples
from hornbeam.reporting.names import short_name, shown_names
from hornbeam.rules.drawing import DrawingShape, Role, Statement, shape_of, statements_of
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.prefixes import Prefixes
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Edge, Label, Rule, format_rule, title_of
from hornbeam.runtime.workers import Workers

MOST_RULES, MOST_CONFLICTS = 1000, 5000

PageRow = dict[str, Any]


class Contents:
    """Each row has `facts`, as (subject, relation, object, role), and the `shape` that draws them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.shapes: dict[DrawingShape, int] = {}
        self._words: dict[tuple[str, str], int] = {}

    def words(self) -> PageRow:
        """The `words` that rows number, and the `ids` of those that are shown under another name."""
        nodes = [name for kind, name in self._words if kind in ("node", "label")]
        named = dict(zip(nodes, shown_names(self.graph, nodes), strict=True))
        shown = {
            "relation": short_name,
            "text": Prefixes(self.graph.notation.prefixes, with_dots=True).respelled,
        }
        words = [
            named[name] if kind in ("node", "label") else shown.get(kind, str)(name)
            for kind, name in self._words
        ]
        ids = {n: name for (kind, name), n in self._words.items() if name != words[n] and kind != "text"}
        return {"words": words, "ids": ids}

    def _word(self, name: str, kind: str = "text") -> int:
        return self._words.setdefault((kind, name), len(self._words))

    def _facts(self, statements: Sequence[Statement]) -> list[tuple[int, int, int, str]]:
        return [
            (self._word(subject, "node"), self._word(relation, "relation"), self._word(target, kind), role)
            for subject, relation, target, kind, role in statements
        ]

    def _drawn(self, statements: Sequence[Statement]) -> PageRow:
        statements = list(dict.fromkeys(statements))
        shape = self.shapes.setdefault(shape_of(statements), len(self.shapes))
        return {"facts": self._facts(statements), "shape": shape}

    def suggestions(self, table: pl.DataFrame) -> list[PageRow]:
        rows = []
        for *fact, score, reason, rule in table[[*FACT_COLUMNS, "score", "reason", "rule"]].iter_rows():
            proof = statements_of(parse_rule(reason).body, "known") if rule else []
            row = self._drawn([_stored(tuple(fact), "new"), *proof])
            rows.append(row | {"score": round(score, 4), "rule": self._word(rule or "")})
        return rows

    def doubts(self, table: pl.DataFrame) -> list[PageRow]:
        """A replacement is the second fact of its row."""
        rows = []
        for row in table.iter_rows(named=True):
            facts = [row] if row[REPLACES] is None else [row, row | {row[REPLACES]: row[REPLACEMENT]}]
            roles: list[Role] = ["wrong", "new"]
            drawn = [
                _stored(itemgetter(*FACT_COLUMNS)(k), role) for k, role in zip(facts, roles, strict=False)
            ]
            rows.append(
                self._drawn(drawn) | {"score": round(row["score"], 4), "reason": self._word(row["reason"])}
            )
        return rows

    def rules(
        self, rules: Sequence[Rule], measures: pl.DataFrame, used: pl.Series, workers: Workers
    ) -> list[PageRow]:
        """In their order. Past `MOST_RULES`, those that are `used` as a reason come before the others."""
        uses, texts = Counter(used), [format_rule(rule, annotations=False) for rule in rules]
        chosen = sorted(sorted(range(len(rules)), key=lambda n: -uses[texts[n]])[:MOST_RULES])
        measured = [n for n in chosen if measures["support"][n] is not None and self._has_head(rules[n])]
        examples = dict(
            zip(measured, find_examples(self.graph, [rules[n] for n in measured], workers), strict=True)
        )
        rows = []
        for number in chosen:
            rule, measure = rules[number], measures.row(number, named=True)
            right, wrong = examples.get(number, RuleExamples([], []))
            rows.append(
                self._drawn(statements_of(rule.head, "new") + statements_of(rule.body, "known"))
                | {
                    "rule": self._word(texts[number]),
                    "name": self._word(rule.name or ""),
                    "uses": uses[texts[number]],
                }
                | {
                    "support": measure["support"],
                    "pca": measure["pca_confidence"],
                    "rc": measure["rc_confidence"],
                }
                | {"right": list(map(self._facts, right)), "wrong": list(map(self._facts, wrong))}
            )
        return rows

    def _has_head(self, rule: Rule) -> bool:
        return isinstance(head := rule.head[0], Edge) and (head.relation or "") in self.graph.relations

    def conflicts(self, rules: Sequence[Rule], violations: pl.DataFrame, prover: Prover) -> list[PageRow]:
        """The least supported first. `violations` names each rule by its `position`."""
        shown = violations.sort("support", maintain_order=True, nulls_last=True).head(MOST_CONFLICTS)
        rows: list[PageRow] = []
        for (position,), part in shown.partition_by("position", as_dict=True).items():
            rule = rules[position]
            named = [variable for variable in rule.variables if not variable.is_anonymous]
            names = prover.base.vocabulary.nodes
            nodes = [names.encode(part[f"?{variable.name}"]) for variable in named]
            matches = np.array(nodes, np.int32).reshape(len(nodes), len(part)).T
            involved = defaultdict(list)
            for *fact, violation in facts_involved(self.graph, rule, matches, prover).iter_rows():
                involved[violation].append(tuple(fact))
            about = {
                "name": self._word(title_of(rule)),
                "rule": self._word(format_rule(rule, annotations=False)),
            }
            rows += [
                self._drawn(_conflict(rule, row, involved[number]))
                | about
                | {"support": row["support"], "tie": self._word(row["tied_with"] or "")}
                | {"lacks": row[ACTION] == ADD}
                for number, row in enumerate(part.iter_rows(named=True))
            ]
        return sorted(rows, key=lambda row: 2 if row["support"] is None else row["support"])


def _conflict(rule: Rule, violation: PageRow, involved: list[tuple[str, ...]]) -> list[Statement]:
    """The blamed fact, the others that take part, and the edge or label that the rule asks for."""
    blamed = tuple(violation[column] for column in FACT_COLUMNS)
    binding = {
        variable: violation[f"?{variable.name}"] for variable in rule.variables if not variable.is_anonymous
    }
    stored = [_stored(fact, "wrong" if fact == blamed else "known") for fact in involved]
    stored.sort(key=lambda statement: statement.role != "wrong")
    stored = stored or statements_of([filled(literal, binding) for literal in rule.body], "known")
    if not stored and (focus := next(iter(binding.values()), None)):  # As for a shape's target node.
        stored = statements_of([Label(None, focus)], "known")
    is_one_fact = len(rule.head) == 1 and isinstance(rule.head[0], Edge | Label)
    return stored + statements_of([filled(rule.head[0], binding)] if is_one_fact else [], "absent")


def _stored(fact: tuple[str, ...], role: Role) -> Statement:
    subject, relation, target, kind = fact
    return Statement(
        subject, relation, target, "node" if kind == EDGE else "label" if kind == LABEL else "value", role
    )
