"""Turning a user's objects, models, files and triples into predictors."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hornbeam.deduction.program.predictions import TriplePredictor
from hornbeam.graph.graph import Graph
from hornbeam.io.files import check_input
from hornbeam.prediction.predictor import Predictor
from hornbeam.runtime.errors import require


class BoundModel:
    """A trained model, bound to the graph that it was first attached to. A store saves both."""

    def __init__(self, model: Any, graph: Graph, threads: int | None) -> None:
        self.model, self.graph = model, graph
        self._bound: Predictor = model.bind(graph, threads=threads)

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> Sequence[bool]:
        return self._bound.predicts(subjects, relation, objects)


def attached(
    predictors: Mapping[str, Any] | None, graph: Graph | Callable[[], Graph], threads: int | None
) -> dict[str, Predictor]:
    return {name: attach(name, given, graph, threads) for name, given in (predictors or {}).items()}


def attach(name: str, given: Any, graph: Graph | Callable[[], Graph], threads: int | None) -> Predictor:
    """`given` has `predicts`, or is a model, its file, or triples. Only a model calls a lazy `graph`."""
    if isinstance(given, str | os.PathLike) and _is_model_file(given):
        from hornbeam.models.model import load_model

        given = load_model(given)
    if isinstance(given, Predictor):
        return given
    if hasattr(given, "bind"):
        return BoundModel(given, graph() if callable(graph) else graph, threads)
    require(
        not callable(given), f'The predictor "{name}" needs a method predicts(subjects, relation, objects).'
    )
    from hornbeam.prediction.inputs import read_predictions  # It loads the parser of rules.

    return TriplePredictor(read_predictions(given))


def _is_model_file(path: str | os.PathLike[str]) -> bool:
    """A safetensors file, whatever its name, starts with the length of its JSON header in 8 bytes."""
    with check_input(path).open("rb") as file:
        return file.read(9)[5:] == b"\0\0\0{"
