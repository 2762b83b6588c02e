"""Suggestions by the model's measured chances, in every form that the graph stores a fact in."""

from collections.abc import Callable

import numpy as np
import polars as pl

from hornbeam.checking.blame import fact_text
from hornbeam.checking.decisions import Review
from hornbeam.completion.chances import HIGHEST_SCORE, Chances
from hornbeam.completion.consistency import TWINS, keep_pairs_single, keep_patterns
from hornbeam.completion.review import reviewed
from hornbeam.completion.selection import Supply
from hornbeam.graph.columns import FACT_COLUMNS, TRIPLE
from hornbeam.graph.properties import as_facts
from hornbeam.graph.rows import ARC, among, positions_in
from hornbeam.judging.judge import Judge
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.runtime.arrays import Ints

_RANKED_FOR_REVIEW = 3000


def chance_supply(
    judge: Judge,
    chances: Chances,
    review: Review,
    is_wanted: Callable[[str], bool],
    min_score: float,
    rules: RuleScorer | None,
) -> Supply:
    """With `rules`, only what they predict is suggested, and they give the reasons."""
    is_known, decided = judge.encode(additions := review.decided.filter("adds"))
    is_open = ~among(chances.facts, judge.encode(review.decided)[1])
    is_open[is_open] = keep_patterns(judge.walked, chances.facts[is_open])
    is_open[is_open] = keep_pairs_single(judge.facts, chances.facts[is_open])
    owners, forms = judge.forms(chances.facts[is_open])
    lone, sizes = judge.lone_twins, judge.walked.adjacency.sizes
    # An edge whose twin is stored is as sure as its relation has both.
    lone_shares = 1 - np.bincount(lone[:, ARC], minlength=len(sizes))[lone[:, ARC]] / sizes[lone[:, ARC]]
    facts = np.concatenate([lone, forms])
    scores = np.concatenate([lone_shares.clip(max=HIGHEST_SCORE), chances.scores[is_open][owners]])
    is_chosen = np.array(list(map(is_wanted, judge.stored.relations)))[facts[:, ARC] >> 1]
    # Below the least score a few stay, for decisions to raise and for a notice to name.
    is_chosen &= scores >= min(min_score / (10 if len(decided) else 1), scores[is_chosen].max(initial=0))
    if rules is not None:
        is_chosen &= facts[:, ARC] < judge.graph.type_arc
        predicted = rules.among_candidates(facts[is_chosen], judge.workers).rows
        is_chosen &= among(facts, predicted)
    order = np.flatnonzero(is_chosen)[np.argsort(-scores[is_chosen], kind="stable")]
    facts, scores = facts[order], scores[order]
    [explainer] = judge.scorers(chances.model, graph=judge.stored)

    def explained(rows: Ints) -> pl.DataFrame:
        table = as_facts(explainer.explain(rows, judge.workers))
        if len(bare := table["rule"].is_null().arg_true()):
            texts = map(fact_text, table[bare, FACT_COLUMNS].iter_rows())
            table = table.with_columns(
                table["reason"].scatter(bare, [f"{k}, as the usual answer." for k in texts])
            )
        return table

    judged = explained(decided).with_columns(
        score=chances.of(decided, judge), holds=additions.filter(is_known)["holds"]
    )
    if rules is not None and len(judged):
        found = rules.among_candidates(decided[decided[:, ARC] < judge.graph.type_arc], judge.workers)
        by_rules = found.table(len(decided), judge.workers)[[*TRIPLE, "rule"]]
        judged = judged.drop("rule").join(by_rules, TRIPLE, "left", maintain_order="left")

    def supply(top: int) -> pl.DataFrame:
        rows = facts[: max(top, _RANKED_FOR_REVIEW) if len(decided) else top]
        if rules is None:
            table = explained(rows)
        else:
            table = as_facts(rules.explain(predicted[positions_in(rows, predicted)], judge.workers))
        leaders = judge.leading_forms(rows)
        table = table.with_columns(score=scores[: len(rows)], **{TWINS: positions_in(leaders, leaders)})
        # A decision on one form of a fact bears on every form of the facts like it.
        like = table.select(relation=judge.decode(leaders)["relation"], rule=pl.first("rule").over(TWINS))
        return reviewed(table, judged, like)[:top].with_columns(pl.col("score").clip(0, HIGHEST_SCORE))

    return supply
