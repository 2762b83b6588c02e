"""Checking a graph against rules."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from hornbeam.checking.check import check_outcome
from hornbeam.io.files import RDF_FORMATS, PathLike, check_output
from hornbeam.io.sources import flatten, is_path
from hornbeam.ontologies.compiling import Profile
from hornbeam.runtime.errors import HornbeamError


class UncheckedError(HornbeamError):
    """There is no violation, but only because a rule could not be applied as it was meant."""


def check(
    graph: Any,
    rules: Any = None,
    *,
    shapes: Any = None,
    report: PathLike | None = None,
    ontology: Any = None,
    profile: Profile = "owl-rl",
    deduce: Any = None,
    baseline: Any = None,
    decisions: Any = None,
    strict: bool = False,
    predictors: Mapping[str, Any] | None = None,
    min_confidence: float | None = None,
    max_facts: int | None = None,
    blame: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """The matches that break a rule in the graph as it stands: `rule`, then what each variable matched.

    Symmetric matches are listed once. If a rule has a `@severity` or a `@message`, those are columns too.
    The other arguments are those of `deduce`.

    Args:
        shapes: SHACL shapes, as a path, a `Graph` or a list of them. Their results have the columns `focus
            path value component severity message shape`.
        report: An RDF file for the standard's validation report on the `shapes`.
        ontology: The graph is checked with all that follows from it, and its contradictions are violations.
        deduce: Helper rules. The graph is checked together with what they deduce.
        baseline: An earlier result, as a path or a frame. Its violations are left out.
        decisions: Earlier findings with `accept` or `reject` filled in: a path, a frame, or a list. The graph
            is checked with the accepted changes, and a rejected violation is waived.
        strict: Raise `UncheckedError` where the command exits with 3: there is no violation, but a rule
            names what the graph lacks, or met values that it cannot compare, or a shape is beyond Core.
        blame: Add the likeliest wrong fact of each violation, as `subject relation object kind`; its
            `support` from the rest of the graph, from 0 to 1; the `next_support`, of the runner-up; and
            any facts that it is `tied_with`. The table then ends with `score reason replacement decision id`,
            for review.
        seed: Picks the facts that support is learned from.
    """
    check_output(report, RDF_FORMATS, filter(is_path, flatten([graph, shapes])))
    outcome = check_outcome(
        graph,
        rules,
        baseline,
        predictors,
        min_confidence,
        max_facts,
        blame,
        seed,
        threads,
        deduce,
        shapes,
        report,
        ontology,
        profile,
        decisions,
    )
    if strict and outcome.unchecked and not outcome.errors:
        raise UncheckedError("There is no violation, but not every rule could be checked. See the notices.")
    return outcome.table
