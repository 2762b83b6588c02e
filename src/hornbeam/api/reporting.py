"""One page about a graph, to read and share."""

from html import escape
from typing import Any

from hornbeam import __version__
from hornbeam.api.checking import run_check
from hornbeam.api.constraints import constraints as propose
from hornbeam.api.deduction import chosen_rules
from hornbeam.api.graphs import info, read
from hornbeam.api.mining import mine, score
from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.completer import Completer
from hornbeam.completion.decisions import apply_decisions, as_decisions, notice_broken_constraints
from hornbeam.completion.selection import Selection
from hornbeam.completion.trees import require_lightgbm
from hornbeam.io.files import PathLike, check_output
from hornbeam.io.rules.rule_set import as_rule_set
from hornbeam.io.sources import is_path
from hornbeam.io.streams import output_stream
from hornbeam.prediction.rule_choice import applicable_rules
from hornbeam.reporting.contents import Contents
from hornbeam.reporting.names import shown_names
from hornbeam.reporting.page import render_page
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


def report(
    graph: Any,
    path: PathLike | None = None,
    *,
    rules: Any = None,
    constraints: Any = None,
    decisions: Any = None,
    top: int = 1000,
    missing: float | None = None,
    title: str = "Knowledge graph",
    seed: int = 0,
    threads: int | None = None,
) -> Report:
    """A page with the graph's summary, suggestions with proofs, conflicts, and rules with examples.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        path: The `.html` file to write, if any.
        rules: The rules to show and apply. Without them, rules are mined.
        constraints: What suggestions must obey, and the graph is checked against. Without them, it is
            checked against proposed ones, and suggestions are not filtered.
        decisions: Reviewed suggestions, as for `complete`.
        top: How many suggestions to show.
        missing: The share of the true facts that the graph lacks, as for `complete`.
    """
    check_output(path, PAGE_ENDINGS, filter(is_path, [graph, rules, constraints, decisions]))
    require_lightgbm()
    rules = None if rules is None else as_rule_set(rules)
    required = None if constraints is None else chosen_rules(constraints)
    selection, assumptions = Selection(top, constraints=required or ()), Assumptions(True, seed, missing)
    graph = read(graph)
    review = apply_decisions(graph, as_decisions(decisions))
    notice_broken_constraints(review, required or (), threads)
    with Workers(threads) as workers:
        completer = Completer(
            review, rules and applicable_rules(rules), {}, None, None, "rule", assumptions, workers
        )
        suggestions = completer.suggestions(selection)
    if rules is not None:
        shown = score(graph, rules, threads=threads)
    else:
        shown = completer.rules if review.graph is graph else mine(graph, threads=threads)
    checked = list(propose(graph, threads=threads)) if required is None else required
    violations = run_check(graph, checked, {}, None, seed, threads).table
    contents, summary = Contents(graph), info(graph)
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
        version=__version__,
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
    page = Report(html, ", ".join(counted(size, noun) for noun, size in sizes.items()))
    if path is not None:
        page.save(path)
    return page
