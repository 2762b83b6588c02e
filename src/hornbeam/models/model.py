"""The model object, whichever method made it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT, Names
from hornbeam.graph.properties import as_facts, as_triples, is_predicted, is_property, typed
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.io.sources import is_path
from hornbeam.models.file import load_trained, save_trained
from hornbeam.models.scorer import ModelScorer, explain_answer
from hornbeam.models.trained import Trained
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.explanation import Explanation
from hornbeam.prediction.inputs import check_names
from hornbeam.prediction.predictor import Predictor
from hornbeam.prediction.ranker import Ranker
from hornbeam.prediction.scorer import Scorer
from hornbeam.prediction.suggesting import suggest
from hornbeam.runtime.arrays import rows_of
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers


class Model(Ranker):
    """A trained model. It holds names and no graph, so each method takes the graph to walk.

    Pass the same `Graph` object again, and the model reuses what it worked out about it.
    """

    def __init__(self, trained: Trained) -> None:
        self.trained, self.relations = trained, [name for name in trained.relations if not is_property(name)]
        self._properties = [
            k for k in trained.relations if is_property(k) and is_predicted(k, trained.attributes)
        ]
        self._last: tuple[Graph, ModelScorer] | None = None

    @property
    def method(self) -> str:
        return self.trained.method

    @property
    def settings(self) -> dict[str, Any]:
        """What training chose, such as the length of paths."""
        return dict(self.trained.settings)

    @property
    def cut_short(self) -> bool:
        """Whether a time limit reduced the training."""
        return self.trained.cut_short

    @cached_property
    def rules(self) -> RuleSet:
        """The rules by falling `weight`. An embedding has none."""
        return RuleSet(self.trained.book.rules() if self.trained.book else [], cut_short=self.cut_short)

    def __repr__(self) -> str:
        vectors = self.trained.vectors
        mixed = f" with {vectors.family}" if vectors and self.trained.book else ""
        return f"<Model: {self.method}{mixed}, for {counted(len(self.relations), 'relation')}>"

    def save(self, path: PathLike) -> None:
        """Write the whole model to one file, atomically."""
        save_trained(self.trained, path)

    def _bound(self, graph: Graph) -> ModelScorer:
        last = self._last
        if last is None or last[0] is not graph:
            last = self._last = (
                graph,
                self.trained.scorer(self.trained.query_graph(self.trained.walked(graph))),
            )
            self._notice_unseen(graph)
        return last[1]

    def _walked(self, graph: Graph) -> Graph:
        return self._bound(graph).query_graph.graph

    def _notice_unseen(self, graph: Graph) -> None:
        if new := sorted(set(graph.relations) - set(self.relations)):
            notice(f'The model never saw {counted(len(new), "relation")} of the graph, such as "{new[0]}".')
        if self.trained.vectors:
            notice_missing_vectors(self.trained.vectors.nodes, graph.nodes, "node")

    def _scorer(self, graph: Graph, triples: pl.DataFrame) -> Scorer:
        if (scorer := self._bound(graph)).query_graph.has_names(triples):
            return scorer
        return self.trained.scorer(self.trained.query_graph(self._walked(graph), triples))

    def explain(
        self,
        graph: Any,
        subject: str,
        relation: str,
        object: str,
        *,
        asked: Literal["object", "subject"] = "object",
    ) -> Explanation:
        """Split a fact's score into rules, priors and the embedding. `asked` is the answer's end."""
        graph = read(graph)
        require(asked in ("object", "subject"), f'asked must be "object" or "subject", not {asked!r}.')
        fact = as_triples(
            typed(pl.DataFrame([(subject, relation, object)], TRIPLE, orient="row"), graph)
        ).row(0)
        if fact[1] in self._properties and fact[2] in self._walked(graph).nodes:
            relation, object = fact[1:]
            check_names(graph, self._properties, relation, subject)
        else:
            check_names(graph, self.relations, relation, subject, object)
        return explain_answer(self._bound(graph), subject, relation, object, asked == "subject")

    def bind(self, graph: Any, *, threads: int | None = None) -> Predictor:
        """A predictor for `deduce`, which walks this graph and no later one."""
        return _BoundModel(self.trained, self._bound(read(graph)), threads)

    def suggest(
        self,
        graph: Any,
        top: int = 1000,
        relations: str | Iterable[str] | None = None,
        threads: int | None = None,
    ) -> pl.DataFrame:
        """The best facts that the graph lacks: `subject relation object score reason`.

        Scores lie between 0 and 1, and compare across questions and relations.
        """
        require(top >= 1, "`top=` must be at least 1.")
        graph = read(graph)
        chosen = sorted(
            {relations}
            if isinstance(relations, str)
            else set(self.relations if relations is None else relations)
        )
        for name in chosen:
            check_names(graph, self.relations, name)
        with Workers(threads) as workers:
            return self.best_facts(graph, chosen.__contains__, top, workers).drop("rule", "kind")

    def best_facts(
        self, graph: Graph, is_wanted: Callable[[str], bool], top: int, workers: Workers, types: bool = False
    ) -> pl.DataFrame:
        """`suggest` for `complete`: with `rule` and `kind`, and for property relations too."""
        scorer, walked = self._bound(graph), self._walked(graph)
        admission = Admission(walked, types, scorer.query_graph.encode(self.trained.rejected).rows)
        names = [name for name in (*self.relations, *self._properties) if name in walked.relations]
        arcs = sorted(map(scorer.query_graph.arc, filter(is_wanted, names)))
        return as_facts(suggest(scorer, admission, arcs, top, workers).table(top, workers))


class _BoundModel:
    """A predictor that accepts the graph's facts, and candidates that reach their relation's threshold."""

    def __init__(self, model: Trained, scorer: ModelScorer, threads: int | None) -> None:
        self._scorer, self._threads = scorer, threads
        self._verdicts = dict.fromkeys(model.confirmed.rows(), True) | dict.fromkeys(
            model.rejected.rows(), False
        )

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> list[bool]:
        scorer, answers = self._scorer, np.zeros(len(subjects), np.bool_)
        graph, arc = scorer.query_graph.graph, scorer.query_graph.arc(relation)
        if arc in scorer.calibration_rows:
            facts = rows_of(
                arc, *(graph.nodes.encode(pl.Series(names, dtype=pl.String)) for names in (subjects, objects))
            )
            answers, is_open = (
                graph.has(facts),
                (facts.min(axis=1) >= 0) & Admission(graph, False).admits(facts),
            )
            with Workers(self._threads) as workers:
                scores = scorer.fact_scores(facts[is_open], workers)
            answers[is_open] = (scores > 0) & (
                scores >= scorer.calibration.thresholds[scorer.calibration_rows[arc]]
            )
        triples = zip(subjects, [relation] * len(subjects), objects, strict=True)
        return list(map(self._verdicts.get, triples, answers.tolist()))


def notice_missing_vectors(embedded: Names, names: Names, kind: str) -> None:
    if len(missing := names.series.filter(embedded.encode(names.series) == ABSENT)):
        lacks = counted(len(missing), kind)
        notice(f'The embedding has no vector for {lacks} of the graph, such as "{missing[0]}".')


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or `hornbeam train` wrote."""
    return Model(load_trained(path))


def as_model(model: Any) -> Model:
    """A `Model` from itself or from its path."""
    if not (isinstance(model, Model) or is_path(model)):
        raise HornbeamError(f"Expected a model or its path, not {type(model).__name__}.")
    return model if isinstance(model, Model) else load_model(model)
