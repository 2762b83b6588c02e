"""Training `paths` on a cluster. Every worker gets the whole graph, and some of the relations."""

from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from hornbeam.cluster.connection import Cluster
from hornbeam.cluster.team import Seat
from hornbeam.learning.calibration import Calibration, calibrate
from hornbeam.learning.embeddings.vectors import VectorScorer
from hornbeam.learning.lesson import Lesson
from hornbeam.learning.pace import fact_quota, learn_relations
from hornbeam.learning.paths.blending import blend
from hornbeam.learning.paths.fitting import learn_label
from hornbeam.learning.rule_book import RuleBook
from hornbeam.learning.trained import Trained
from hornbeam.learning.training import Recipe
from hornbeam.learning.walks.surveyor import affordable_length
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers


def train_on_cluster(
    cluster: Cluster, lesson: Lesson, recipe: Recipe, validated: bool, threads: int | None
) -> Trained:
    """What `train_model` gives. The steps that need all relations at once run on this machine."""
    require(recipe.method == "paths", f"A cluster trains paths. Train {recipe.method} without one.")
    embedding = None if recipe.embedding is None else VectorScorer(recipe.embedding, lesson.scene)
    length = recipe.max_length or affordable_length(lesson.scene.index)
    parts = {name: value for name, value in vars(lesson).items() if name not in ("workers", "deadline")}
    with cluster.team() as team:
        outcomes = team.run(_learn, parts, length, team.threads(threads), lesson.seconds_left)
    learned = {relation: both for some, _ in outcomes for relation, both in some.items()}
    terms, constants = zip(
        *(label for relation in lesson.relations for label in learned[relation]), strict=True
    )
    book = RuleBook.of(lesson.scene.graph.relations, terms, (rule for some in constants for rule in some))
    if validated or embedding is not None:
        book = blend(book, lesson, embedding)
    unset = Calibration.plain(np.zeros(0, np.int32))
    model = Trained("paths", book, recipe.embedding, unset, {"max_length": length})
    calibration = calibrate(model.scorer(lesson.scene), lesson)
    hurried = any(hurried for _, hurried in outcomes)
    return replace(model, calibration=calibration, cut_short=hurried or lesson.workers.cut_short)


def _learn(
    seat: Seat, parts: dict[str, Any], length: int, threads: list[int], seconds: float
) -> tuple[dict[int, list[Any]], bool]:
    graph = parts["scene"].graph
    sizes = graph.adjacency.sizes[: graph.type_label : 2]
    own = seat.jobs(np.minimum(sizes, fact_quota(sizes)).tolist())
    with Workers(threads[seat.number], max(seconds, 1e-3)) as workers:
        lesson = Lesson(**parts, workers=workers, deadline=monotonic() + seconds)

        def learn(relation: int, quota: int) -> list[Any]:
            return [
                learn_label(lesson, 2 * relation + side, quota, length) for side in (0, 1) if relation in own
            ]

        learned, hurried = learn_relations(lesson, learn)
    return {relation: learned[relation] for relation in own}, hurried
