"""From a user's graph, validation facts and feedback to a trained model."""

from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

import numpy as np
import polars as pl

from hornbeam.cluster.connection import Cluster
from hornbeam.graph.columns import NO_TRIPLES
from hornbeam.graph.graph import Graph
from hornbeam.graph.properties import discrete_attributes, with_property_nodes
from hornbeam.graph.rows import NO_ROWS
from hornbeam.models.calibration import calibrate
from hornbeam.models.model import notice_missing_vectors
from hornbeam.models.paths.distributed import fit_on_cluster
from hornbeam.models.paths.fitting import fit_relations
from hornbeam.models.trained import Trained
from hornbeam.models.training import Recipe, train_model
from hornbeam.models.training_run import TrainingRun, hold_out
from hornbeam.prediction.inputs import notice_unknown, origin, read_feedback, read_triples
from hornbeam.prediction.query_graph import FactSet, QueryGraph, named_twins
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice
from hornbeam.runtime.workers import Workers

_FITTING_SHARE = 0.8
"""The part of a time limit that goes to weights. The rest is for the held-out facts."""
_VALIDATION = "The validation facts"


def train_on(
    graph: Graph,
    recipe: Recipe,
    base: Trained | None,
    valid: Any,
    feedback: Any,
    encoding: str,
    seed: int,
    time_limit: float | None,
    threads: int | None,
    cluster: Cluster,
) -> Trained:
    """`base` is the model that the recipe's embedding came from."""
    confirmed, rejected = (NO_TRIPLES, NO_TRIPLES) if feedback is None else read_feedback(feedback)
    graph = graph.changed(confirmed, rejected)
    require(graph.edge_count > 0, "The graph has no edges to learn from.")
    if recipe.embedding is not None:
        notice_missing_vectors(recipe.embedding.nodes, graph.nodes, "node")
        notice_missing_vectors(recipe.embedding.relations, graph.relations, "relation")
    held_out = _held_out(graph, valid, base if recipe.method == "paths" else None, encoding)
    with Workers(threads, time_limit) as pool:
        deadline = monotonic() + _FITTING_SHARE * (time_limit or np.inf)
        if recipe.method == "paths":
            recipe = replace(recipe, attributes=discrete_attributes(graph))
            graph = with_property_nodes(graph, recipe.attributes)
        twins = named_twins(graph) if recipe.method == "paths" else ()
        query_graph = QueryGraph(graph, pl.concat([held_out, rejected]), twins=twins)
        facts = query_graph.encode(held_out) if len(held_out) else hold_out(query_graph, seed)
        if valid is not None and (known := int(graph.has(facts.rows).sum())):
            place = origin(valid, _VALIDATION)
            require(known < graph.edge_count, f"{place}: holding these out leaves no fact to train on.")
            notice(f"{place}: the graph has {known:,} of these facts, and training leaves them out.")
        run = TrainingRun(query_graph, facts, query_graph.encode(rejected), seed, pool, deadline)
        fit = partial(fit_on_cluster, cluster, threads) if cluster else fit_relations
        trained = train_model(run, recipe, valid is not None, fit)
    if trained.cut_short:
        notice("The time limit cut training short, so the model is weaker, and may differ from run to run.")
    return replace(trained, confirmed=confirmed, rejected=rejected)


def with_thresholds(imported: Trained, graph: Graph, valid: Any) -> Trained:
    require(
        list(graph.relations) == imported.relations, "The graph and the vectors must have the same relations."
    )
    query_graph = QueryGraph(graph, held_out := _held_out(graph, valid, None))
    with Workers() as workers:
        run = TrainingRun(query_graph, query_graph.encode(held_out), FactSet(NO_ROWS), 0, workers)
        return replace(imported, calibration=calibrate(imported.scorer(query_graph), run), held_out=held_out)


def _held_out(graph: Graph, valid: Any, embedding: Trained | None, encoding: str = "utf-8") -> pl.DataFrame:
    """The user's facts, or else those that the embedding never saw. None leaves the choice to chance."""
    if valid is not None:
        triples, place = read_triples(valid, encoding), origin(valid, _VALIDATION)
        require(len(triples) > 0, f"{place}: there are no edges to validate on.")
        notice_unknown(graph, triples, place)
        return triples
    if embedding is None:
        return NO_TRIPLES
    require(
        len(embedding.held_out) > 0,
        "The embedding is weighed on facts that it never trained on. Give some with `valid=`.",
    )
    return embedding.held_out
