"""Running every method on a graph, for one page."""

from collections.abc import Sequence
from html import escape
from typing import Any

from hornbeam.checking.outcome import run_check
from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.proposals.search import propose
from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.completer import Completer
from hornbeam.completion.decisions import apply_decisions
from hornbeam.completion.selection import Selection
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
from hornbeam.rules.syntax import Rule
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
    decisions: Any,
    top: int,
    assumptions: Assumptions,
    title: str,
    version: str,
    threads: int | None,
) -> Report:
    selection = Selection(top, constraints=constraints or ())
    review = apply_decisions(graph, decisions, selection.constraints, threads)
    with Workers(threads) as workers:
        completer = Completer(review, assumptions, workers, rules)
        suggestions = completer.suggestions(selection)
    if rules is not None:
        shown = score_rules(graph, rules, "rule", threads)
    else:
        shown = (
            completer.rules
            if review.graph is graph
            else mine_rule_set(graph, MiningSettings(), "rule", threads)
        )
    checked = propose(graph, Thresholds(), threads) if constraints is None else constraints
    violations = run_check(graph, checked, {}, None, assumptions.seed, threads).table
    contents, summary = Contents(graph), describe(graph)
    with Workers(threads) as workers:
        lists = {
            "suggestions": contents.suggestions(suggestions),
            "conflicts": contents.conflicts(checked, violations),
            "rules": contents.rules(shown, shown.measures, suggestions["rule"], workers),
        }
    html = render_page(
        contents,
        lists,
        has_chances=completer.has_chances,
        title=title,
        version=version,
        info=summary,
        label_names=shown_names(graph, summary.labels["label"].to_list()),
        facts=len(graph),
        conflicts=len(violations),
        constraints=len(checked),
        proposed=constraints is None,
        rules=len(shown),
        mined=rules is None,
    )
    sizes = {"suggestion": len(suggestions), "conflict": len(violations), "rule": len(shown)}
    return Report(html, ", ".join(counted(size, noun) for noun, size in sizes.items()))
