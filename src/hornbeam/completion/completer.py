"""`complete`: choosing how suggestions are scored, and saying what the scores rest on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.scope import Scope
from hornbeam.completion.by_model import chance_supply
from hornbeam.completion.by_rules import corrected_supply, noisy_or_supply
from hornbeam.completion.chances import FEWEST_RECOVERED, Chances, measure_chances
from hornbeam.completion.selection import Supply, pick
from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION
from hornbeam.graph.properties import MARK, TYPE_RELATION, is_property
from hornbeam.io.findings.columns import ACTION, ADD, DECISION, NO_TEXT, REPLACEMENT, SUGGESTIONS
from hornbeam.io.findings.ids import with_ids
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.judging.judge import Judge
from hornbeam.measures.confidences import Beta
from hornbeam.mining.miner import mine_rule_set
from hornbeam.mining.settings import MiningSettings, chosen_relations
from hornbeam.models.model import Model
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_choice import (
    Confidence,
    applicable_rules,
    head_relation,
    plain_confidences,
    rules_for,
)
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.errors import check_seed, require
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers

_RELATIONS_LISTED = 15


@dataclass
class Completer:
    """Suggestions for a reviewed graph. The fields are the options of `complete`."""

    review: Review
    scope: Scope
    workers: Workers
    seed: int = 0
    missing: float | None = None
    rules: RuleSet | None = None
    relation: str | Iterable[str] | None = None
    model: Model | None = None
    confidence: Confidence | None = None
    mining: Mapping[str, Any] = field(default_factory=dict)
    beta: Beta = "rule"
    types: bool = True

    def __post_init__(self) -> None:
        check_seed(self.seed)
        is_share = self.missing is None or 0 < self.missing < 1
        require(is_share, "`missing=` must be a share above 0 and below 1, such as 0.1.")
        self._graph, self.rules = (graph := self.review.graph), self.rules and applicable_rules(self.rules)
        names = [*graph.relations, *graph.attributes, *filter(None, map(head_relation, self.rules or ()))]
        self._relations = chosen_relations(
            self.relation, [*names, LABEL_RELATION] if len(graph.labels) else names
        )
        if self.rules:
            warn_of_unknown_names(graph, rules_for(self.rules, self._relations))
        self.chances: Chances | None = None
        """What the scores rest on, if they are probabilities."""

    @property
    def _is_by_rules(self) -> bool:
        """Whether the user asked for only what given or mined rules predict."""
        return self.rules is not None or bool(self.mining)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self._graph, self.seed, self.workers, original=self.review.original)

    @cached_property
    def _rules(self) -> RuleSet:
        """The given or else mined rules for the relations that are wanted."""
        if EDGE not in self.scope.kinds:
            return RuleSet([])
        if self.rules is not None:
            return rules_for(self.rules, self._relations)
        options = dict(self.mining)
        time_limit, heads = (
            options.pop("time_limit", None),
            self._relations and self._relations & set(self._graph.relations),
        )
        return mine_rule_set(
            self._graph, MiningSettings(**options, heads=heads), self.beta, self.workers.threads, time_limit
        )

    def _is_wanted(self, relation: str) -> bool:
        """For a relation of the graph with its property nodes."""
        is_label = relation == TYPE_RELATION
        kind = LABEL if is_label else "value" if is_property(relation) else EDGE
        name = LABEL_RELATION if is_label else relation.removeprefix(MARK)
        return kind in self.scope.kinds and (self._relations is None or name in self._relations)

    def suggestions(self) -> pl.DataFrame:
        supply: Supply
        if self.model is not None:
            supply = partial(
                self.model.best_facts, self._graph, self._is_wanted, workers=self.workers, types=self.types
            )
        elif self.confidence is not None:
            confidences = self._confidences(self._rules, self.confidence)
            supply = noisy_or_supply(self._graph, self._rules, confidences, self.types, self.workers)
        else:
            supply = self._measured()
        found = pick(supply, self.scope, self.review, self.workers.threads, self._why_none())
        self._notice_basis(found)
        return with_ids(found.with_columns(**{DECISION: NO_TEXT, REPLACEMENT: NO_TEXT, ACTION: pl.lit(ADD)}))[
            SUGGESTIONS
        ]

    def _confidences(self, rules: RuleSet, measure: Confidence) -> Floats:
        beta = "rule" if self.rules is None else self.beta  # Mined rules were measured with it already.
        return plain_confidences(self._graph, rules, measure, beta, self.workers.threads)

    def _uncalibrated(self, rules: RuleSet) -> Supply:
        return corrected_supply(
            self.review, rules, self._confidences(rules, "stated"), self.types, self.workers
        )

    def _measured(self) -> Supply:
        by_rules = self._is_by_rules
        if by_rules and not self._rules:
            return self._uncalibrated(self._rules)
        judge = self.judge
        accepted = judge.encode(self.review.decided.filter("holds", "adds"))[1]
        self.chances = measure_chances(judge, accepted, self.types, self.missing)
        if self.chances is None:
            notice(
                f"There is too little data to measure chances. The model recovers "
                f"under {FEWEST_RECOVERED} hidden facts, "
                "so the scores are the plain noisy-or of rules, and are not probabilities."
            )
            return self._uncalibrated(self._rules)
        scorer = (
            RuleScorer(QueryGraph(self._graph), self._rules, self._confidences(self._rules, "stated"))
            if by_rules
            else None
        )
        supply = chance_supply(
            judge, self.chances, self.review, self._is_wanted, self.scope.min_score, scorer
        )
        # A relation that only rules name has no facts to measure by.
        rules = self._rules if by_rules else RuleSet([])
        if not (new := rules_for(rules, set(map(head_relation, rules)) - set(self._graph.relations))):
            return supply
        notice(f"Too little data for {counted(len(new), 'rule')} of relations without facts: plain noisy-or.")
        others = self._uncalibrated(new)
        return lambda top: pl.concat([supply(top), others(top)], how="diagonal").sort(
            "score", descending=True, maintain_order=True
        )[:top]

    def _why_none(self) -> str:
        uses_rules = self.model is None and (self.chances is None or self._is_by_rules)
        if uses_rules and not self._rules:
            # Mining has said why it found none.
            return (
                ""
                if self.rules is None
                else "no rule predicts an edge" + (" of that relation" if self._relations else "")
            )
        is_typed = self.types and self._graph.label_count > 0
        unfit = ", or does not fit its relation's types (`types=False`)" if is_typed else ""
        return f"all that is predicted is known or decided already, or has a confidence of 0{unfit}"

    def _notice_basis(self, suggestions: pl.DataFrame) -> None:
        """Say how the list's scores lie, and what they rest on."""
        if self.chances is None or suggestions.is_empty():
            return
        score = pl.col("score")
        relations = suggestions.group_by("relation").agg(
            pl.len(), score.median(), likely=(score >= 0.5).sum()
        )
        relations = relations.sort("likely", "len", "relation", descending=[True, True, False])
        lines = (
            f"{relation}: {size:,} suggested, {likely:,} at 0.5 or more, median score {median:.3f}"
            for relation, size, median, likely in relations.iter_rows()
        )
        basis = "as `missing=` says" if self.missing else "an estimate that `missing=` replaces"
        heading = (
            "Scores were measured on stored facts that the model had not seen.\n"
            f"They assume that {self.chances.calibration.missing:.0%} of the true facts are missing "
            f"at random, {basis}."
        )
        notice(listing(heading, lines, len(relations), _RELATIONS_LISTED))
