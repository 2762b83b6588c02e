"""Running every method on a graph, for one page."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

import polars as pl

from hornbeam.checking.audit import audit_facts
from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.narrowing import on_data, under_ontology
from hornbeam.checking.outcome import run_check
from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.proposals.search import propose
from hornbeam.checking.scope import Scope
from hornbeam.completion.completer import Completer
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike, check_output
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.io.streams import output_stream
from hornbeam.measures.confidences import score_rules
from hornbeam.mining.miner import mine_rule_set
from hornbeam.mining.settings import MiningSettings
from hornbeam.reporting.contents import Contents
from hornbeam.reporting.graph_info import describe
from hornbeam.reporting.names import shown_names
from hornbeam.reporting.page import render_page
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Literal, Rule, format_rule
from hornbeam.runtime.messages import counted
from hornbeam.runtime.workers import Workers

PAGE_ENDINGS = (".html", ".htm")


class Report:
    """A self-contained page. A notebook shows it in the cell.

    Attributes:
        html: The page's text.
        summary: How many suggestions, conflicts and rules were found, in words.
    """

    def __init__(self, html: str, summary: str) -> None:
        self.html, self.summary = html, summary

    def save(self, path: PathLike) -> None:
        """Write the page atomically."""
        check_output(path, PAGE_ENDINGS)
        with output_stream(path) as stream:
            stream.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Hornbeam report" sandbox="allow-scripts" width="100%" height="720" '
            f'style="border:0" srcdoc="{escape(self.html)}"></iframe>'
        )


def build_report(
    graph: Graph,
    rules: RuleSet | None,
    constraints: Sequence[Rule] | None,
    axioms: Sequence[Rule],
    decisions: Any,
    top: int,
    seed: int,
    missing: float | None,
    title: str,
    version: str,
    threads: int | None,
) -> Report:
    scope = Scope(top, constraints=constraints or ())
    review = apply_decisions(graph, decisions, scope.constraints, threads)
    is_unreviewed, scope = review.graph is graph, under_ontology(scope, review.graph, axioms, rules or ())
    review, scope = on_data(review, scope, rules or (), with_schema=False, with_blank_nodes=False)
    data = review.original
    checked = propose(data, Thresholds(), threads) if constraints is None else scope.constraints
    contents, summary = Contents(data), describe(graph)
    with Workers(threads) as workers:
        completer = Completer(review, scope, workers, seed, missing, rules)
        suggestions = completer.suggestions()
        doubts = audit_facts(completer.judge, review, replace(scope, constraints=()))
        judge = completer.judge if is_unreviewed else None
        violations, _, _, prover = run_check(
            data, checked, {}, None, seed, threads, judge=judge, helpers=scope.helpers
        )
        shown, used = _shown_rules(data, rules, suggestions["rule"], threads)
        lists = {
            "suggestions": contents.suggestions(suggestions.with_columns(rule=used)),
            "doubts": contents.doubts(doubts),
            "conflicts": contents.conflicts(checked, violations, prover),
            "rules": contents.rules(shown, shown.measures, used, workers),
        }
    html = render_page(
        contents,
        lists,
        has_chances=completer.chances is not None,
        title=title,
        version=version,
        info=summary,
        label_names=shown_names(graph, summary.labels["label"].to_list()),
        facts=len(graph),
        conflicts=len(violations),
        constraints=sum(not rule.is_local for rule in checked),
        proposed=constraints is None,
        rules=len(shown),
        mined=rules is None,
    )
    sizes = {
        "suggestion": len(suggestions),
        "doubtful fact": len(doubts),
        "conflict": len(violations),
        "rule": len(shown),
    }
    return Report(html, ", ".join(counted(size, noun) for noun, size in sizes.items()))


def _shown_rules(
    graph: Graph, given: RuleSet | None, used: pl.Series, threads: int | None
) -> tuple[RuleSet, pl.Series]:
    """The given or else mined rules, and the suggestions' rules in their spelling."""
    if given is not None:
        return score_rules(graph, given, "rule", threads), used
    mined = mine_rule_set(graph, MiningSettings(), "rule", threads)
    by_shape = {_shape(rule): format_rule(rule, annotations=False) for rule in mined}
    spelled = {text: by_shape.get(_shape(parse_rule(text)), text) for text in used.drop_nulls().unique()}
    return mined, used.replace(spelled) if spelled else used


def _shape(rule: Rule) -> tuple[Literal, frozenset[Literal]]:
    """Equal for rules of up to three variables that differ only in their names and the body's order."""
    names = {variable: f"?{number}" for number, variable in enumerate(rule.variables)}
    return filled(rule.head[0], names), frozenset(filled(literal, names) for literal in rule.body)
