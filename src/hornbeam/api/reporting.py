"""One page about a graph, on which to review its findings."""

from typing import Any

from hornbeam import __version__
from hornbeam.checking.turnover import notice_turnover, of_duplicates
from hornbeam.io.files import PathLike, check_output
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import as_rule_set, chosen_rules
from hornbeam.io.sources import is_path
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.reporting.page import render_page
from hornbeam.reporting.report import PAGE_ENDINGS, Report
from hornbeam.reporting.survey import survey_graph
from hornbeam.runtime.messages import notices_kept
from hornbeam.shapes.compiling import with_shapes


def report(
    graph: Any,
    path: PathLike | None = None,
    *,
    rules: Any = None,
    constraints: Any = None,
    shapes: Any = None,
    ontology: Any = None,
    profile: Profile = "owl-rl",
    decisions: Any = None,
    top: int = 1000,
    missing: float | None = None,
    title: str = "Knowledge graph",
    seed: int = 0,
    threads: int | None = None,
) -> Report:
    """A page on which to accept or reject suggestions, doubtful facts, conflicts and duplicates.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        path: The `.html` file to write, if any.
        rules: The rules to show and apply. Without them, rules are mined.
        constraints: What suggestions must obey, and the graph is checked against. Without them, it is
            checked against proposed ones, and suggestions are not filtered.
        shapes: SHACL shapes, which count as `constraints`.
        ontology: It counts as `constraints`, and nothing that follows from it is suggested.
        decisions: Reviewed findings, as for `complete`. The page's download carries them on.
        top: How many suggestions, and how many doubtful facts, to show.
        missing: The share of the true facts that the graph lacks, as for `complete`.
    """
    check_output(
        path, PAGE_ENDINGS, filter(is_path, [graph, rules, constraints, shapes, ontology, decisions])
    )
    given = None if rules is None else as_rule_set(rules)
    required = with_shapes(() if constraints is None else chosen_rules(constraints), shapes)
    is_proposed = all(given is None for given in (constraints, shapes, ontology))
    with notices_kept() as notes:
        axioms = ontology_rules(ontology, profile, graph := read(graph))
        graph, checked = graph.with_prefixes(axioms.prefixes), None if is_proposed else required
        survey = survey_graph(graph, given, checked, axioms, decisions, top, seed, missing, threads)
        notice_turnover(survey.review, survey.findings, ~of_duplicates(relations=True))
    settings = {"proposed": is_proposed, "mined": rules is None, "estimated": missing is None, "top": top}
    html = render_page(graph, survey, title, notes, version=__version__, **settings)
    page = Report(html, survey.summary, survey.findings)
    if path is not None:
        page.save(path)
    return page
