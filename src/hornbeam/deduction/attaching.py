"""Whatever a user gives as a predictor."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hornbeam.deduction.program.predictions import TriplePredictor
from hornbeam.graph.graph import Graph
from hornbeam.io.files import check_input
from hornbeam.prediction.inputs import read_predictions
from hornbeam.prediction.predictor import Predictor
from hornbeam.runtime.errors import require


class BoundModel:
    """A trained model on the graph that it was first attached to, both of which a store keeps."""

    def __init__(self, model: Any, graph: Graph, threads: int | None) -> None:
        self.model, self.graph = model, graph
        self._bound: Predictor = model.bind(graph, threads=threads)

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> Sequence[bool]:
        return self._bound.predicts(subjects, relation, objects)


def attached(
    predictors: Mapping[str, Any] | None, graph: Graph | Callable[[], Graph], threads: int | None
) -> dict[str, Predictor]:
    """Each is an object with `predicts`; a model or its file, bound to this graph; or triples to `read`.

    A function in place of the graph is called only for a model.
    """
    return {name: _attached(name, given, graph, threads) for name, given in (predictors or {}).items()}


def _attached(name: str, given: Any, graph: Graph | Callable[[], Graph], threads: int | None) -> Predictor:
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
    return TriplePredictor(read_predictions(given))


def _is_model_file(path: str | os.PathLike[str]) -> bool:
    """A model may have any name. It starts with the length of its JSON header, in 8 bytes."""
    with check_input(path).open("rb") as file:
        return file.read(9)[5:] == b"\0\0\0{"
