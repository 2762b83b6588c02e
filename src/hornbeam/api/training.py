"""Making models: by training, and from vectors that were trained elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, get_args

import numpy as np
import polars as pl

from hornbeam.api.graphs import read
from hornbeam.cluster.connection import Cluster
from hornbeam.graph.columns import EDGE, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.sources import is_path
from hornbeam.models.calibration import ModelCalibration, calibrate
from hornbeam.models.embeddings.importing import ComplexLayout, NamedVectors, assemble_vectors, read_vectors
from hornbeam.models.embeddings.vectors import EmbeddingFamily
from hornbeam.models.model import Model, as_model, notice_missing_vectors
from hornbeam.models.paths.distributed import fit_on_cluster
from hornbeam.models.paths.fitting import fit_relations
from hornbeam.models.trained import Method, Trained, no_triples
from hornbeam.models.training import Recipe, train_model
from hornbeam.models.training_run import TrainingRun, hold_out
from hornbeam.prediction.inputs import notice_unknown, origin, read_feedback, read_triples
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice
from hornbeam.runtime.workers import Workers

_FITTING_SHARE = 0.8
"""The part of a time limit that goes to weights. The rest is for the held-out facts."""
_VALIDATION = "The validation facts"


def train(
    graph: Any,
    *,
    method: Method = "paths",
    embeddings: Any = None,
    valid: Any = None,
    feedback: Any = None,
    max_length: int | None = None,
    alpha: float | None = None,
    rank: int | None = None,
    epochs: int | None = None,
    device: str = "cpu",
    time_limit: float | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> Model:
    """Learn a model that ranks the answers to questions such as `livesIn(Ava, ?)`.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        method: `paths` needs no PyTorch and no tuning. The others need the extra `neural`.
        embeddings: An embedding model or its path, for `paths` and `lnn-mp` to build on.
        valid: True facts outside the graph, for choosing settings and thresholds. Without them, a few of
            the graph's own facts are held out.
        feedback: The table that `deduce` writes about a predictor, or its path.
        max_length: The most edges in a path. By default it follows from the graph's density.
        alpha: The truth threshold of `lnn-cm`'s AND; 0.9 by default.
        rank: The length of an embedding's vectors.
        epochs: How often an embedding sees each fact.
        device: Where PyTorch trains, such as `cuda`.
        time_limit: Train on fewer facts if that is needed to end within this many seconds.
        encoding: The encoding of a `valid` file.
        workers: Spread the relations of `paths` over this many new processes.
        scheduler: Spread them over a Dask cluster: its address, or a `Client`.
    """
    cluster = Cluster(workers, scheduler)
    base = None if embeddings is None else as_model(embeddings).trained
    require(
        base is None or base.book is None,
        f"--embeddings needs a model of {', '.join(get_args(EmbeddingFamily))}.",
    )
    require(seed >= 0, "--seed must be at least 0.")
    recipe = Recipe(method, base.vectors if base else None, max_length, alpha, rank, epochs, device)
    recipe.check()
    require(method == "paths" or not cluster, f"A cluster trains paths. Train {method} without one.")
    confirmed, rejected = (no_triples(), no_triples()) if feedback is None else read_feedback(feedback)
    graph = _corrected(read(graph), confirmed, rejected)
    require(graph.edge_count > 0, "The graph has no edges to learn from.")
    if recipe.embedding is not None:
        notice_missing_vectors(recipe.embedding.nodes, graph.nodes, "node")
        notice_missing_vectors(recipe.embedding.relations, graph.relations, "relation")
    held_out = _held_out(graph, valid, base if method == "paths" else None, encoding)
    with Workers(threads, time_limit) as pool:
        deadline = monotonic() + _FITTING_SHARE * (time_limit or np.inf)
        query_graph = QueryGraph.naming(graph, pl.concat([held_out, rejected]))
        facts = query_graph.encode(held_out) if len(held_out) else hold_out(query_graph, seed)
        if valid is not None and (known := facts.known(query_graph)):
            place = origin(valid, _VALIDATION)
            require(known < graph.edge_count, f"{place}: holding these out leaves no fact to train on.")
            notice(f"{place}: the graph has {known:,} of these facts, and training leaves them out.")
        run = TrainingRun(query_graph, facts, query_graph.encode(rejected), seed, pool, deadline)
        fit = partial(fit_on_cluster, cluster, threads) if cluster else fit_relations
        trained = train_model(run, recipe, valid is not None, fit)
    if trained.cut_short:
        notice("The time limit cut training short, so the model is weaker, and may differ from run to run.")
    return Model(replace(trained, confirmed=confirmed, rejected=rejected))


def _corrected(graph: Graph, confirmed: pl.DataFrame, rejected: pl.DataFrame) -> Graph:
    if confirmed.is_empty() and rejected.is_empty():
        return graph
    added, removed = (triples.with_columns(kind=pl.lit(EDGE)) for triples in (confirmed, rejected))
    return Graph.from_facts(pl.concat([graph.to_frame(), added]).join(removed, [*TRIPLE, "kind"], "anti"))


def _held_out(graph: Graph, valid: Any, embedding: Trained | None, encoding: str = "utf-8") -> pl.DataFrame:
    """The user's facts, or else those that the embedding never saw. None leaves the choice to chance."""
    if valid is not None:
        triples, place = read_triples(valid, encoding), origin(valid, _VALIDATION)
        require(len(triples) > 0, f"{place}: there are no edges to validate on.")
        notice_unknown(graph, triples, place)
        return triples
    if embedding is None:
        return no_triples()
    require(
        len(embedding.held_out) > 0,
        "The embedding is weighed on facts that it never trained on. Give some with --valid.",
    )
    return embedding.held_out


def import_vectors(
    family: EmbeddingFamily,
    nodes: Any,
    relations: Any,
    *,
    inverses: Any = None,
    margin: float = 0.0,
    norm: int | None = None,
    layout: ComplexLayout | None = None,
    graph: Any = None,
    valid: Any = None,
) -> Model:
    """A model from vectors that were trained elsewhere.

    Args:
        family: `cp`, `complex`, `transe` or `rotate`.
        nodes: A mapping from names to vectors, a pair of names and a matrix, or the path of a table with a
            name and then the numbers in each row. Vectors may be complex.
        relations: The same for relations. For RotatE, angles will do.
        inverses: The same for inverse relations, if they have vectors of their own.
        margin: A distance model scores `margin - distance`.
        norm: 1 to add up the sizes of a difference's entries, or 2 for its Euclidean length. TransE and
            RotatE need it, since libraries differ.
        layout: For ComplEx and RotatE in real numbers: `halves` if all real parts come first, or
            `interleaved` if each is followed by its imaginary part.
        graph: The graph that the vectors were trained on. With `valid`, it sets the thresholds.
        valid: True facts that the vectors were not trained on.
    """
    require(
        family in get_args(EmbeddingFamily),
        f"The family must be one of {', '.join(get_args(EmbeddingFamily))}.",
    )
    require(layout in (None, *get_args(ComplexLayout)), "--layout is halves or interleaved.")
    require(
        norm in (None, 1, 2) and bool(np.isfinite(margin)), "--norm must be 1 or 2, and --margin a number."
    )
    require((graph is None) == (valid is None), "Thresholds need both the graph and --valid.")
    backward = None if inverses is None else _named(inverses, "The inverses")
    named = _named(nodes, "The nodes"), _named(relations, "The relations"), backward
    vectors = assemble_vectors(family, *named, layout, margin=float(margin), norm=norm or 2)
    require(
        norm is not None or family not in ("transe", "rotate") or vectors.node_vectors.shape[1] == 1,
        f"Say which norm {family} was trained with: --norm 1 or --norm 2. "
        "PyKEEN's default is 1 for TransE and "
        "2 for RotatE.",
    )
    trained = Trained(
        family, None, vectors, ModelCalibration.plain(np.zeros(len(vectors.relations), np.int32))
    )
    if graph is None:
        return Model(trained)
    graph = read(graph)
    require(
        graph.relations.series.equals(vectors.relations.series),
        "The graph and the vectors must have the same relations.",
    )
    query_graph = QueryGraph.naming(graph, held_out := _held_out(graph, valid, None))
    with Workers() as workers:
        run = TrainingRun(
            query_graph, query_graph.encode(held_out), query_graph.encode(no_triples()), 0, workers
        )
        return Model(
            replace(trained, calibration=calibrate(trained.scorer(query_graph), run), held_out=held_out)
        )


def _named(vectors: Any, description: str) -> NamedVectors:
    if is_path(vectors):
        return read_vectors(vectors)
    names, rows = (list(vectors), list(vectors.values())) if isinstance(vectors, Mapping) else vectors
    require(len({np.shape(row) for row in rows}) == 1, f"{description}: every vector needs the same length.")
    return NamedVectors(list(names), np.asarray(rows), description)
