"""`audit`: the stored facts that are likeliest wrong, with reasons and replacements."""

import numpy as np
import polars as pl

from hornbeam.checking.blame import fact_text
from hornbeam.checking.decisions import Review
from hornbeam.checking.objections import objections
from hornbeam.checking.outcome import run_check
from hornbeam.checking.participants import in_first_spelling
from hornbeam.checking.scope import Scope
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import among
from hornbeam.io.findings.columns import (
    ACTION,
    DECISION,
    FINDINGS,
    NO_TEXT,
    REMOVE,
    REPLACE,
    REPLACEMENT,
    REPLACES,
)
from hornbeam.io.findings.ids import with_ids
from hornbeam.judging.errors import FEWEST_FACTS, find_suspects
from hornbeam.judging.judge import Judge
from hornbeam.judging.predicting import expectations
from hornbeam.runtime.messages import notice

_NOTHING = NO_FACTS.with_columns(score=0.0, reason=NO_TEXT, **{REPLACES: NO_TEXT, REPLACEMENT: NO_TEXT})
_BLAMED = 0.9
"""The least score of a fact that is blamed for breaking a given constraint. Rivals in a tie share it."""


def audit_facts(judge: Judge, review: Review, scope: Scope) -> pl.DataFrame:
    """The columns `FINDINGS`. `judge` is of the reviewed graph."""
    parts = [
        _NOTHING,
        _with_ties_shared(_edges(judge, review, scope)),
        _numbers(judge, scope),
        _blamed(judge, review, scope),
    ]
    table = pl.concat(parts, how="diagonal").join(review.true, FACT_COLUMNS, "anti").filter(scope.is_wanted)
    table = table.sort("score", *FACT_COLUMNS, "reason", descending=[True, *[False] * 5])
    table = table.with_columns(pl.col(REPLACES, REPLACEMENT).drop_nulls().first().over(FACT_COLUMNS))
    table = table.unique(FACT_COLUMNS, keep="first", maintain_order=True)
    if len(table) and table["score"][0] < scope.min_score:
        notice(f"Nothing looks wrong: no score reaches `min_score={scope.min_score:g}`.")
    action = pl.when(pl.col(REPLACEMENT).is_null()).then(pl.lit(REMOVE)).otherwise(pl.lit(REPLACE))
    table = table.filter(pl.col("score") >= scope.min_score).head(scope.top)
    return with_ids(table.with_columns(**{ACTION: action, DECISION: NO_TEXT}))[FINDINGS]


def _best(scores: np.ndarray, scope: Scope, spare: int = 0) -> np.ndarray:
    """The positions of the rows to list, and of the first in any case, for a notice."""
    return np.argsort(-scores, kind="stable")[
        : np.clip((scores >= scope.min_score).sum(), 1, scope.top + spare)
    ]


def _edges(judge: Judge, review: Review, scope: Scope) -> pl.DataFrame:
    """Edges, labels and discrete values. A fact is listed in each form that is stored."""
    if not len(judge.facts):
        return _NOTHING
    suspects = find_suspects(judge)
    is_judged = scope.is_wanted & ~_is_of_a_lookup_table(judge.graph)
    is_open = judge.decode(suspects.facts).select(is_judged).to_series().to_numpy()
    is_open = is_open & ~among(suspects.facts, judge.encode(review.true)[1])
    chosen = np.flatnonzero(is_open)[_best(suspects.chances[is_open], scope)]
    owners, forms = judge.forms(suspects.facts[chosen])
    is_stored = judge.stored.has(forms)
    rows, forms = chosen[owners[is_stored]], forms[is_stored]
    return in_first_spelling(
        judge.graph,
        judge.decode(forms)
        .with_columns(score=suspects.chances[rows])
        .hstack(objections(judge, suspects, rows, forms)),
    )


def _is_of_a_lookup_table(graph: Graph) -> pl.Expr:
    """For a facts table: the values of nodes whose labels have too few nodes to show what is usual."""
    nodes, labels = graph.adjacency.pairs(graph.type_arc)
    few = np.setdiff1d(nodes, nodes[np.bincount(labels)[labels] >= FEWEST_FACTS])
    return ~pl.col("kind").is_in([EDGE, LABEL]) & pl.col("subject").is_in(graph.nodes.decode(few).implode())


def _with_ties_shared(table: pl.DataFrame) -> pl.DataFrame:
    """Two values of a node may each be replaced for the other's sake. Only one is wrong, so they share."""
    is_value = ~pl.col("kind").is_in([EDGE, LABEL]) & (pl.col(REPLACES) == "object")
    values = table.with_row_index("row").filter(is_value)
    texts = pl.Series("text", map(fact_text, values[FACT_COLUMNS].iter_rows()), pl.String)
    values = values.select(
        "row", "subject", "score", texts, grounds=pl.col("reason").str.replace(r"\.$", ",")
    )
    cites = (
        pl.col(f"grounds{ours}").str.contains(pl.col(f"text{theirs}") + ",", literal=True)
        for ours, theirs in (("", "_right"), ("_right", ""))
    )
    rivals = values.join(values, "subject").filter(*cites).group_by("row").agg(pl.max("score_right"))
    table = table.with_row_index("row").join(rivals, "row", "left", maintain_order="left")
    share = (pl.col("score") / (pl.col("score") + pl.col("score_right"))).fill_null(1)
    return table.with_columns(pl.col("score") * share).drop("row", "score_right")


def _numbers(judge: Judge, scope: Scope) -> pl.DataFrame:
    if "value" not in scope.kinds or not judge.measured:
        return _NOTHING
    graph = judge.graph
    facts = graph.rows(graph.attribute_arc(graph.attributes.find(name)) for name in judge.measured)
    chances = judge.numbers.wrong_chances(facts)
    chosen = _best(chances, scope, scope.top)
    table = graph.vocabulary.decode(facts[chosen]).with_columns(score=chances[chosen])
    parts = table.partition_by("relation")
    return in_first_spelling(
        judge.graph,
        pl.concat(k.with_columns(reason=expectations(judge, k["relation"][0], k["subject"])) for k in parts),
    )


def _blamed(judge: Judge, review: Review, scope: Scope) -> pl.DataFrame:
    if not scope.constraints:
        return _NOTHING
    table = run_check(judge, scope.constraints, scope.helpers, review).table
    rivals = (pl.col("tied_with").str.count_matches("; ", literal=True) + 2).fill_null(1)
    return table.filter(pl.col(ACTION) == REMOVE).select(*FACT_COLUMNS, "reason", score=_BLAMED / rivals)
