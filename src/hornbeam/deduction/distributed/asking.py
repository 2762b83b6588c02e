"""The predictors of a cluster's chase, which run on the client."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from hornbeam.deduction.distributed.fragment import QUESTION_SCHEMA, question_table
from hornbeam.deduction.program.predicates import ASKED
from hornbeam.deduction.program.predictions import Predictions, TriplePredictor
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import NO_ROWS, RANK, SOURCE
from hornbeam.graph.vocabulary import PREDICTED, Predicate
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.fact_base import FactBase


class _Unlisted:
    """A `TriplePredictor` without `pairs`, so that a chase asks it lazily."""

    def __init__(self, listing: TriplePredictor) -> None:
        self.predicts = listing.predicts


class Asker:
    """Keeps questions and answers in its own fact base, so that no triple is asked about twice."""

    def __init__(self, rules: Sequence[Rule], predictors: Mapping[str, Predictor]) -> None:
        self._predictions = Predictions(rules, predictors)
        self._base = FactBase(Graph.from_facts(NO_FACTS))
        self._base.add(self._predictions.listed(self._base))
        self.lazy = self._predictions.lazy

    def said(self) -> dict[str, pl.DataFrame]:
        """By predictor, the edges that it has listed or said yes to."""
        rows = [self._base.rows(arc) for arc in self._base.vocabulary.arcs_of(PREDICTED)]
        yeses = self._named(np.concatenate([NO_ROWS, *rows])).with_columns(kind=pl.lit(EDGE))
        return {k: yeses.filter(predictor=k).select(FACT_COLUMNS) for k in self._predictions.predictors}

    def answer(self, questions: pl.DataFrame) -> pl.DataFrame:
        """The questions that are new, and to which the answer is yes."""
        base, parts = self._base, [NO_ROWS]
        ordered = questions.sort(QUESTION_SCHEMA.names())
        for (predictor, relation), group in ordered.group_by("predictor", "relation", maintain_order=True):
            ends = map(base.vocabulary.nodes.add_all, (group["subject"], group["object"]))
            rows = rows_of(base.arc(Predicate(ASKED, relation, predictor)), *ends, 0)
            if len(rows := rows[base.add(rows)]):
                parts.append(self._predictions.answer(base, rows))
        return self._named(np.concatenate(parts))

    def remembered(self) -> dict[str, Predictor]:
        """Predictors that repeat what has been said so far."""
        listings = {name: TriplePredictor(edges) for name, edges in self.said().items()}
        return {name: _Unlisted(said) if name in self.lazy else said for name, said in listings.items()}

    def _named(self, rows: Ints) -> pl.DataFrame:
        vocabulary = self._base.vocabulary
        return question_table(vocabulary, rows, vocabulary.nodes.decode(rows[:, SOURCE:RANK].T.ravel()))
