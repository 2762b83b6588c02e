"""Training a model of any method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast, get_args

import numpy as np

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.properties import is_predicted
from hornbeam.models.calibration import calibrate
from hornbeam.models.embeddings.vectors import EmbeddingFamily, Vectors, VectorScorer
from hornbeam.models.neural import torch_device
from hornbeam.models.paths.blending import blend
from hornbeam.models.paths.fitting import Fitted, fit_relations, with_twins
from hornbeam.models.scorer import ModelCalibration
from hornbeam.models.trained import RULE_METHODS, Method, Trained, weighted_index
from hornbeam.models.training_run import TrainingRun, linked_rate
from hornbeam.models.walks.layout import MAX_LENGTH
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.sampler import affordable_length
from hornbeam.runtime.errors import did_you_mean, require

_ALPHA = 0.9
_UNSET = ModelCalibration.plain(np.zeros(0, np.int32))

Fit = Callable[[TrainingRun, Iterable[int], int], Fitted]
"""`fit_relations`, or a function that has it done elsewhere."""


@dataclass(frozen=True)
class Recipe:
    """A method and its options. `None` leaves a choice to the method."""

    method: Method = "paths"
    embedding: Vectors | None = None
    max_length: int | None = None
    alpha: float | None = None
    rank: int | None = None
    epochs: int | None = None
    device: str = "cpu"
    attributes: Sequence[str] = ()
    """Those whose values are nodes of the graph that is trained on."""

    def check(self) -> None:
        method, methods = self.method, get_args(Method)
        require(
            method in methods,
            f"`method=` must be one of {', '.join(methods)}.{did_you_mean(method, methods)}",
        )
        for option, given, users in (
            ("`embeddings=`", self.embedding, ("paths", "lnn-mp")),
            ("`max_length=`", self.max_length, RULE_METHODS),
            ("`alpha=`", self.alpha, ("lnn-cm",)),
            ("`rank=`", self.rank, get_args(EmbeddingFamily)),
            ("`epochs=`", self.epochs, get_args(EmbeddingFamily)),
            ("`device=`", None if self.device == "cpu" else self.device, methods[1:]),
        ):
            require(
                given is None or method in users, f"{option} is for {', '.join(users)}; not for {method}."
            )
        for option, number, most in (
            ("`max_length=`", self.max_length, MAX_LENGTH),
            ("`rank=`", self.rank, 4096),
            ("`epochs=`", self.epochs, 100_000),
        ):
            require(number is None or 1 <= number <= most, f"{option} must be from 1 to {most:,}.")
        if method != "paths":
            torch_device(self.device)


def train_model(run: TrainingRun, recipe: Recipe, validated: bool, fit: Fit) -> Trained:
    """`validated` says that the held-out facts came from the user, and stand for what will be asked."""
    embedding = None if recipe.embedding is None else VectorScorer(recipe.embedding, run.query_graph)
    if recipe.method == "paths":
        model = _train_paths(run, recipe, embedding, validated, fit)
    elif recipe.method in RULE_METHODS:
        model = _train_lnn(run, recipe, embedding)
    else:
        model = _train_embedding(run, recipe)
    calibration = calibrate(model.scorer(run.query_graph), run)
    return replace(model, calibration=calibration, cut_short=model.cut_short or run.workers.cut_short)


def _train_paths(
    run: TrainingRun, recipe: Recipe, embedding: VectorScorer | None, validated: bool, fit: Fit
) -> Trained:
    if validated:
        run = replace(run, linked_rate=linked_rate(run.query_graph, run.held_out))
    model = learn_paths(run, recipe.attributes, run.relations, recipe.max_length, fit)
    if model.book and (validated or embedding is not None):
        return replace(model, book=blend(model.book, run, embedding), vectors=recipe.embedding)
    return model


def learn_paths(
    run: TrainingRun,
    attributes: Sequence[str],
    relations: Iterable[int],
    length: int | None = None,
    fit: Fit = fit_relations,
) -> Trained:
    """An uncalibrated `paths` model of some relations. The others get no rules."""
    query_graph = run.query_graph
    length = length or affordable_length(query_graph.index, run.effort.walks_per_node)
    names = query_graph.graph.relations
    leaders = {int(query_graph.leading[2 * k]) >> 1 for k in relations if is_predicted(names[k], attributes)}
    learned, hurried = fit(run, sorted(leaders), length)
    terms = [with_twins(learned, query_graph.leading, arc) for arc in run.arcs]
    book = RuleBook.of(names, terms, (rule for arc in sorted(learned) for rule in learned[arc][1]))
    settings, twins = {"max_length": length}, query_graph.twins
    return Trained("paths", book, None, _UNSET, settings, hurried, twins=twins, attributes=attributes)


def _train_lnn(run: TrainingRun, recipe: Recipe, embedding: VectorScorer | None) -> Trained:
    from hornbeam.models.lnn.training import Trainer

    alpha = None if recipe.method == "lnn-mp" else _ALPHA if recipe.alpha is None else recipe.alpha
    index = weighted_index(run.query_graph, embedding)
    require(
        embedding is None or index.strengths.mean() > 0,
        "The graph's edges lie beyond the embedding's margin, so paths would count against their answers. "
        "Import the vectors with the `margin=` that they were trained with.",
    )
    trainer = Trainer(run, index, embedding, alpha, torch_device(recipe.device))
    book, setting, hurried = trainer.train(recipe.max_length)
    return Trained(recipe.method, book, recipe.embedding, _UNSET, setting._asdict(), hurried)


def _train_embedding(run: TrainingRun, recipe: Recipe) -> Trained:
    from hornbeam.models.embeddings.training import train_vectors

    family, device = cast(EmbeddingFamily, recipe.method), torch_device(recipe.device)
    vectors, settings, hurried = train_vectors(run, family, recipe.rank, recipe.epochs, device)
    return Trained(
        family,
        None,
        vectors,
        _UNSET,
        settings,
        hurried,
        run.query_graph.vocabulary.decode(run.held_out.rows)[TRIPLE],
    )
