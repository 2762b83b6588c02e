"""The two ways in which `complete` scores what rules predict: measured chances, and plain noisy-or."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hornbeam.api.completion_rules import Confidence, head_relation, plain_confidences, rules_for
from hornbeam.api.decisions import Review
from hornbeam.api.rule_sets import RuleSet
from hornbeam.completion.chances import most_missing_by
from hornbeam.completion.edges import without_edges
from hornbeam.completion.estimate import Estimator, Setting
from hornbeam.completion.ranking import Ranking, rank_by_noisy_or
from hornbeam.completion.review import reviewed
from hornbeam.completion.rule_sources import measured_again, measured_on, mined_again
from hornbeam.completion.selection import Selection, Supply
from hornbeam.completion.trials import FEWEST_CONFIRMED, Measured, run_trials
from hornbeam.completion.twins import Twins
from hornbeam.formats.listing import listing
from hornbeam.graph import Graph
from hornbeam.mining.settings import Settings
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.apply import RuleScorer
from hornbeam.scoring.measures import Beta

_RANKED_FOR_REVIEW = 100_000
_RELATIONS_LISTED = 15


@dataclass(frozen=True, eq=False)
class Scoring:
    review: Review
    rules: RuleSet
    search: dict[str, Any] | None
    """The options that mined the rules; `None` if they were given."""
    relations: frozenset[str] | None
    beta: Beta
    setting: Setting
    workers: Workers

    @property
    def has_chances(self) -> bool:
        """Whether the trials gave enough data for the default scores to be probabilities."""
        return self._estimator is not None

    def suggestions(self, selection: Selection, confidence: Confidence | None = None) -> pl.DataFrame:
        supply = self._plain(confidence) if confidence else self._measured()
        graph, decided = self.review.graph, self.review.decided
        found = selection.pick(supply, graph, decided, self.workers.threads, self._why_none())
        if not confidence:
            self._notice_trials(found)
        return found

    def _why_none(self) -> str:
        if self.search is not None and not self.rules:
            return ""  # Mining has said why.
        if not rules_for(self.rules, self.relations):
            return "no rule predicts an edge" + (" of that relation" if self.relations else "")
        is_typed = self.setting.types and self.review.graph.label_count > 0
        unfit = ", or does not fit its relation's types (--no-types)" if is_typed else ""
        return f"all that the rules predict is known or decided already, or has a confidence of 0{unfit}"

    def _plain(self, confidence: Confidence) -> Supply:
        scorer = self._plain_scorer(self.review.graph, self.rules, confidence)
        return lambda top: rank_by_noisy_or(scorer, self.setting.types, top, self.workers).table(top)

    def _plain_scorer(self, graph: Graph, rules: RuleSet, confidence: Confidence) -> RuleScorer:
        rules = rules_for(rules, self.relations)
        # Mined rules were measured with this beta already.
        beta = self.beta if self.search is None else "rule"
        confidences = plain_confidences(self.review.graph, rules, confidence, beta, self.workers.threads)
        return RuleScorer(graph, rules, confidences)

    def _measured(self) -> Supply:
        graph, estimator = self.review.graph, self._estimator
        if estimator is None:
            return self._uncalibrated(self.rules)
        ranking = estimator.rank(graph)
        if len(self.review.decided):
            before = estimator.rank(self._unreviewed)
            ranking = reviewed(ranking, before, self.review.accepted, self.review.rejected)
        if self.relations is not None:
            chosen = [2 * graph.relations.find(name) for name in self.relations]
            ranking = ranking.take(np.isin(ranking.rows[:, 0], chosen))
        # No trial can hide a fact of a relation that only rules name.
        new = rules_for(self.rules, set(map(head_relation, self.rules)) - set(graph.relations))
        if not rules_for(new, self.relations):
            return ranking.table
        notice(f"Too little data for {counted(len(new), 'rule')} of relations without facts: plain noisy-or.")
        others = self._uncalibrated(new)
        return lambda top: pl.concat([ranking.table(top), others(top)]).sort(
            "score", descending=True, maintain_order=True
        )[:top]

    def _uncalibrated(self, rules: RuleSet) -> Supply:
        """Noisy-or, as decisions correct it."""
        graph, decided, accepted, rejected = self.review
        scorer = self._plain_scorer(graph, rules, "stated")

        def rank(scorer: RuleScorer, top: int) -> Ranking:
            return rank_by_noisy_or(scorer, self.setting.types, top, self.workers)

        if decided.is_empty():
            return lambda top: rank(scorer, top).table(top)
        before = rank(self._plain_scorer(self._unreviewed, rules, "stated"), _RANKED_FOR_REVIEW)
        return lambda top: reviewed(
            rank(scorer, max(top, _RANKED_FOR_REVIEW)), before, accepted, rejected
        ).table(top)

    @cached_property
    def _unreviewed(self) -> Graph:
        """Accepted facts are the easiest of the missing ones, so with them the rest are no random sample."""
        graph, accepted = self.review.graph, self.review.accepted
        counts = np.bincount(accepted[:, 0], minlength=graph.type_label)
        # A relation keeps its facts if it has no others.
        hidden = accepted[(counts < graph.adjacency.sizes[: graph.type_label])[accepted[:, 0]]]
        return without_edges(graph, hidden) if len(hidden) else graph

    @cached_property
    def _estimator(self) -> Estimator | None:
        graph, setting, workers = self._unreviewed, self.setting, self.workers
        if not rules_for(self.rules, self.relations):
            return None
        if graph.edge_count >= FEWEST_CONFIRMED:
            options = {name: value for name, value in (self.search or {}).items() if name != "time_limit"}
            source = mined_again(Settings(**options), self.beta, workers.threads)
            whole = Measured(self.rules, self.rules.measures)
            if self.search is None or self.rules.cut_short:
                whole = measured_on(graph, self.rules, self.beta, workers.threads)
                # Given rules may include none that is certain, and would then make the graph seem emptier.
                usual = mined_again(Settings(), self.beta, workers.threads)(graph)
                twinned = {graph.relations[label >> 1] for label in Twins.of(graph).labels}
                is_telling = [
                    len(rule.body) > 1 or head_relation(rule) not in twinned for rule in usual.rules
                ]
                telling = usual.measures.filter(pl.Series(is_telling, dtype=pl.Boolean))
                setting = replace(setting, most_missing=most_missing_by(telling))
                source = measured_again(whole, self.beta, workers.threads)
            if trials := run_trials(graph, whole, source, setting.types, setting.seed, workers):
                return Estimator(graph, self.rules, trials, setting, workers)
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
        basis = "as --missing says" if self.setting.missing else "an estimate that --missing replaces"
        heading = (
            f"Scores were measured in {trials} that hid a tenth of the edges.\n"
            f"They assume that {missing:.0%} of the true facts are missing at random, {basis}."
        )
        notice(listing(heading, lines, len(relations), _RELATIONS_LISTED))
