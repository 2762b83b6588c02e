"""The two ways in which `complete` scores what rules predict: measured chances, and plain noisy-or."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.calibration import HIGHEST_SCORE, most_missing_by
from hornbeam.completion.decisions import Review, review_of
from hornbeam.completion.estimate import Estimator
from hornbeam.completion.review import reviewed
from hornbeam.completion.rule_sources import measured_again, mined_again
from hornbeam.completion.selection import Selection, Supply
from hornbeam.completion.trials import FEWEST_CONFIRMED, run_trials
from hornbeam.completion.twins import Folding, find_twins
from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.measures.confidences import Beta, measured_on
from hornbeam.mining.miner import mine_rule_set
from hornbeam.mining.settings import MiningSettings, chosen_relations
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_choice import (
    Confidence,
    applicable_rules,
    head_relation,
    plain_confidences,
    rules_for,
)
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.suggesting import Ranking, suggest
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.arrays import distinct_rows
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers

_RANKED_FOR_REVIEW = 100_000
_RELATIONS_LISTED = 15


class Completer:
    """Suggestions for a reviewed graph, by given rules or by rules that it mines."""

    def __init__(
        self,
        review: Review,
        assumptions: Assumptions,
        workers: Workers,
        rules: RuleSet | None = None,
        search: Mapping[str, Any] | None = None,
        relation: str | Iterable[str] | None = None,
        confidence: Confidence | None = None,
        beta: Beta = "rule",
    ) -> None:
        """`search` has the options for mining, and `relation` limits what is suggested."""
        rules = rules and applicable_rules(rules)
        relations = chosen_relations(
            relation, [*review.graph.relations, *filter(None, map(head_relation, rules or ()))]
        )
        if rules:
            warn_of_unknown_names(review.graph, rules_for(rules, relations))
        options = dict(search or {})
        time_limit = options.pop("time_limit", None)
        self._whole, self._wanted, self._confidence = review, relations, confidence
        self._review, self._relations, self._assumptions = review, relations, assumptions
        self._search, self._beta, self._workers = (
            MiningSettings(**options) if rules is None else None,
            beta,
            workers,
        )
        self._folding = None if confidence else Folding(review.graph, find_twins(review.original))
        if (folding := self._folding) and folding.graph is not review.graph:
            self._review = review_of(folding.graph, folding.folded(review.decided), review.original)
            self._relations = relations and frozenset(map(folding.folded_name, relations))
            self._assumptions = replace(
                assumptions, symmetric=frozenset(folding.symmetric & set(folding.graph.relations))
            )
            rules = rules and RuleSet(dict.fromkeys(map(folding.folded_rule, rules)))
        if rules is None:
            # Trials learn from every relation, whichever is asked for.
            settings = MiningSettings(**options, heads=relations if confidence else None)
            rules = mine_rule_set(self._review.graph, settings, beta, workers.threads, time_limit)
        self.rules = rules
        self._unreviewed = self._without_accepted()
        self._estimator = None if confidence else self._estimate()

    @property
    def has_chances(self) -> bool:
        """Whether the trials gave enough data for the default scores to be probabilities."""
        return self._estimator is not None

    def suggestions(self, selection: Selection) -> pl.DataFrame:
        supply = self._plain(self._confidence) if self._confidence else self._unfolded(self._measured())
        if self._folding:
            selection = replace(selection, constraints=self._folding.for_all_twins(selection.constraints))
        found = selection.pick(
            supply, self._whole.graph, self._whole.decided, self._workers.threads, self._why_none()
        )
        self._notice_trials(found)
        return found

    def _unfolded(self, supply: Supply) -> Supply:
        folding = self._folding
        if folding is None or folding.graph is self._whole.graph:
            return supply
        lone, rejected = folding.lone_twins(HIGHEST_SCORE), self._review.decided.filter(~pl.col("accepted"))
        turned = rejected.filter(pl.col("relation").is_in(folding.symmetric)).with_columns(
            subject="object", object="subject"
        )
        rejected = pl.concat([rejected, turned])
        is_wanted = pl.lit(True) if self._wanted is None else pl.col("relation").is_in(self._wanted)

        def unfolded(top: int) -> pl.DataFrame:
            open_rows = supply(top + len(rejected)).join(rejected, TRIPLE, "anti", maintain_order="left")
            found = folding.with_stored_reasons(folding.unfolded(open_rows), lone)
            return _best([lone.filter(is_wanted), found.filter(is_wanted)], top)

        return unfolded

    def _why_none(self) -> str:
        if self._search is not None and not self.rules:
            return ""  # Mining has said why.
        if not rules_for(self.rules, self._relations):
            return "no rule predicts an edge" + (" of that relation" if self._relations else "")
        is_typed = self._assumptions.types and self._review.graph.label_count > 0
        unfit = ", or does not fit its relation's types (`types=False`)" if is_typed else ""
        return f"all that the rules predict is known or decided already, or has a confidence of 0{unfit}"

    def _plain(self, confidence: Confidence) -> Supply:
        scorer = self._plain_scorer(self._review.graph, self.rules, confidence)
        return lambda top: self._rank(scorer, top).table(top, self._workers)

    def _rank(self, scorer: RuleScorer, top: int) -> Ranking:
        arcs = (2 * np.flatnonzero(scorer.rule_counts)).tolist()
        return suggest(scorer, Admission(scorer.graph, self._assumptions.types), arcs, top, self._workers)

    def _plain_scorer(self, graph: Graph, rules: RuleSet, confidence: Confidence) -> RuleScorer:
        rules = rules_for(rules, self._relations)
        # Mined rules were measured with this beta already.
        beta = self._beta if self._search is None else "rule"
        confidences = plain_confidences(self._review.graph, rules, confidence, beta, self._workers.threads)
        return RuleScorer(QueryGraph(graph), rules, confidences)

    def _measured(self) -> Supply:
        graph, estimator = self._review.graph, self._estimator
        if estimator is None:
            return self._uncalibrated(self.rules)
        ranking = estimator.rank(graph)
        if len(self._review.decided):
            before = estimator.rank(self._unreviewed)
            ranking = reviewed(ranking, before, self._review.accepted, self._review.rejected)
        if self._relations is not None:
            chosen = [2 * graph.relations.find(name) for name in self._relations]
            ranking = ranking.take(np.isin(ranking.rows[:, ARC], chosen))
        # No trial can hide a fact of a relation that only rules name.
        new = rules_for(self.rules, set(map(head_relation, self.rules)) - set(graph.relations))
        if not rules_for(new, self._relations):
            return partial(ranking.table, workers=self._workers)
        notice(f"Too little data for {counted(len(new), 'rule')} of relations without facts: plain noisy-or.")
        others = self._uncalibrated(new)
        return lambda top: _best([ranking.table(top, self._workers), others(top)], top)

    def _uncalibrated(self, rules: RuleSet) -> Supply:
        """Noisy-or, as decisions correct it."""
        graph, decided, accepted, rejected, _ = self._review
        scorer = self._plain_scorer(graph, rules, "stated")

        if decided.is_empty():
            return lambda top: self._rank(scorer, top).table(top, self._workers)
        before = self._rank(self._plain_scorer(self._unreviewed, rules, "stated"), _RANKED_FOR_REVIEW)
        return lambda top: reviewed(
            self._rank(scorer, max(top, _RANKED_FOR_REVIEW)), before, accepted, rejected
        ).table(top, self._workers)

    def _without_accepted(self) -> Graph:
        """Accepted facts are the easiest of the missing ones, so with them the rest are no random sample."""
        graph, accepted = self._review.graph, self._review.accepted
        is_symmetric = np.isin(accepted[:, ARC], self._assumptions.symmetric_arcs(graph))
        accepted = distinct_rows(np.concatenate([accepted, accepted[is_symmetric][:, [0, 2, 1]]]))
        counts = np.bincount(accepted[:, ARC], minlength=graph.type_arc)
        # A relation keeps its facts if it has no others.
        hidden = accepted[(counts < graph.adjacency.sizes[: graph.type_arc])[accepted[:, ARC]]]
        return graph.without(hidden) if len(hidden) else graph

    def _estimate(self) -> Estimator | None:
        graph, assumptions, workers = self._unreviewed, self._assumptions, self._workers
        if not rules_for(self.rules, self._relations):
            return None
        if graph.edge_count >= FEWEST_CONFIRMED:
            source = mined_again(self._search or MiningSettings(), self._beta, workers.threads)
            whole = self.rules
            if self._search is None or self.rules.cut_short:
                whole = measured_on(graph, self.rules, self._beta, workers.threads)
                # Given rules may include none that is certain, and would then make the graph seem emptier.
                usual = mined_again(MiningSettings(), self._beta, workers.threads)(graph)
                is_telling = [
                    len(rule.body) > 1 or head_relation(rule) not in assumptions.symmetric for rule in usual
                ]
                telling = usual.measures.filter(pl.Series(is_telling, dtype=pl.Boolean))
                assumptions = replace(assumptions, most_missing=most_missing_by(telling))
                source = measured_again(whole, self._beta, workers.threads)
            if trials := run_trials(graph, whole, source, assumptions, workers):
                return Estimator(graph, self.rules, trials, assumptions, workers)
        notice(
            "There is too little data to measure chances. "
            f"The rules recover under {FEWEST_CONFIRMED} hidden facts, so "
            "the scores are plain noisy-or, and are not probabilities."
        )
        return None

    def _notice_trials(self, suggestions: pl.DataFrame) -> None:
        """Say how the list's scores lie, and what they rest on."""
        if (estimator := self._estimator) is None or suggestions.is_empty():
            return
        score = pl.col("score")
        relations = suggestions.group_by("relation").agg(
            pl.len(), score.median(), likely=(score >= 0.5).sum()
        )
        relations = relations.sort(
            -pl.col("likely").cast(pl.Int64), -pl.col("len").cast(pl.Int64), "relation"
        )
        lines = (
            f"{relation}: {size:,} suggested, {likely:,} at 0.5 or more, median score {median:.3f}"
            for relation, size, median, likely in relations.iter_rows()
        )
        trials, missing = counted(estimator.trials.count, "trial"), estimator.chances.missing
        basis = "as `missing=` says" if self._assumptions.missing else "an estimate that `missing=` replaces"
        heading = (
            f"Scores were measured in {trials} that hid a tenth of the edges.\n"
            f"They assume that {missing:.0%} of the true facts are missing at random, {basis}."
        )
        notice(listing(heading, lines, len(relations), _RELATIONS_LISTED))


def _best(parts: list[pl.DataFrame], top: int) -> pl.DataFrame:
    return pl.concat(parts).sort("score", descending=True, maintain_order=True)[:top]
