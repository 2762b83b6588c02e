"""Adding predictors' answers to a fact base."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET
from hornbeam.graph.vocabulary import PREDICTED, Predicate
from hornbeam.prediction.predictor import ListingPredictor, Predictor
from hornbeam.rules.syntax import Predicts, Rule, parts_in, place_of
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.errors import HornbeamError, did_you_mean
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

_QUESTIONS_AT_ONCE = 1 << 16


class TriplePredictor:
    """Predicts the triples of a table `subject relation object`, and nothing else."""

    def __init__(self, triples: pl.DataFrame) -> None:
        self.triples = triples.select(pl.col("subject", "relation", "object").cast(pl.String))

    def pairs(self, relation: str) -> list[tuple[str, str]]:
        return self.triples.filter(relation=relation).select("subject", "object").rows()

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> list[bool]:
        listed = set(self.pairs(relation))
        return [pair in listed for pair in zip(subjects, objects, strict=True)]


class Predictions:
    """The predictors that some rules use. Each yes becomes a stored fact of the kind `PREDICTED`."""

    def __init__(self, rules: Sequence[Rule], predictors: Mapping[str, Predictor]) -> None:
        self.predictors = dict(predictors)
        self.users: dict[Predicate, Rule] = {}
        """The first rule to use each predictor on each relation."""
        for rule in rules:
            for literal in rule.body + rule.head if rule.is_plain else parts_in(rule.body + rule.head):
                if isinstance(literal, Predicts):
                    if literal.predictor not in predictors:
                        raise HornbeamError(
                            f'{place_of(rule)}\nThere is no predictor "{literal.predictor}".'
                            f"{did_you_mean(literal.predictor, predictors)} "
                            f"Attach one with `predictors=`, under that name."
                        )
                    predicate = Predicate(PREDICTED, literal.edge.relation or "", literal.predictor)
                    self.users.setdefault(predicate, rule)
        self.lazy = {name for name, given in predictors.items() if not isinstance(given, ListingPredictor)}

    def listed(self, base: FactBase) -> Ints:
        parts = [NO_ROWS]
        for predicate in self.users:
            if isinstance(predictor := self.predictors[predicate.predictor], ListingPredictor):
                try:
                    pairs = list(predictor.pairs(predicate.name))
                    ends = pl.DataFrame(pairs, {"s": pl.String, "o": pl.String}, orient="row").drop_nulls()
                except Exception as error:
                    raise self._failure(predicate, f"raised {type(error).__name__}: {error}") from error
                parts.append(rows_of(base.arc(predicate), *map(base.vocabulary.nodes.add_all, ends), 0))
        return np.concatenate(parts)

    def answer(self, base: FactBase, questions: Ints) -> Ints:
        """Ask about rows (`ASKED` arc, subject, object), add the yeses, and return the new ones."""
        questions = questions[np.lexsort(questions.T[TARGET::-1])]
        parts = [NO_ROWS]
        for group in np.split(questions, np.flatnonzero(np.diff(questions[:, ARC])) + 1):
            for start in range(0, len(group), _QUESTIONS_AT_ONCE):
                rows = group[start : start + _QUESTIONS_AT_ONCE]
                predicate = base.vocabulary.predicate(rows[0, ARC])._replace(kind=PREDICTED)
                subjects, objects = (base.vocabulary.nodes.decode(k).to_list() for k in rows.T[SOURCE:RANK])
                rows = rows[self._ask(predicate, subjects, objects)]
                parts.append(rows_of(base.arc(predicate), rows[:, SOURCE], rows[:, TARGET], 0))
        yeses = np.concatenate(parts)
        is_new = base.add(yeses)
        if not is_new.all():  # A head had derived these. At rank 0 they survive its retraction.
            base.rerank(yeses[~is_new], 0)
        yeses[:, RANK] = ABSENT_RANK
        return yeses[is_new]

    def _ask(self, predicate: Predicate, subjects: list[str], objects: list[str]) -> Ints:
        try:
            given = self.predictors[predicate.predictor].predicts(subjects, predicate.name, objects)
            answers = np.asarray(given if hasattr(given, "__len__") else list(given))
        except Exception as error:
            raise self._failure(predicate, f"raised {type(error).__name__}: {error}") from error
        if answers.shape != (len(subjects),) or not np.isin(answers, (0, 1)).all():
            raise self._failure(
                predicate, f"must answer {len(subjects)} questions with as many True or False"
            )
        return np.flatnonzero(answers).astype(np.int32)

    def _failure(self, predicate: Predicate, what: str) -> HornbeamError:
        return HornbeamError(
            f'{place_of(self.users[predicate])}\nThe predictor "{predicate.predictor}" {what}'
        )
