"""Making models: by training, and from vectors that were trained elsewhere."""

from typing import Any, get_args

import numpy as np

from hornbeam.cluster.connection import Cluster
from hornbeam.io.graphs.reading import read
from hornbeam.models.embeddings.importing import ComplexLayout, assemble_vectors, named_vectors
from hornbeam.models.embeddings.vectors import EmbeddingFamily
from hornbeam.models.model import Model, as_model
from hornbeam.models.preparing import train_on, with_thresholds
from hornbeam.models.scorer import ModelCalibration
from hornbeam.models.trained import Method, Trained
from hornbeam.models.training import Recipe
from hornbeam.runtime.errors import check_seed, require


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
        f"`embeddings=` needs a model of {', '.join(get_args(EmbeddingFamily))}.",
    )
    check_seed(seed)
    recipe = Recipe(method, base.vectors if base else None, max_length, alpha, rank, epochs, device)
    recipe.check()
    require(method == "paths" or not cluster, f"A cluster trains paths. Train {method} without one.")
    return Model(
        train_on(read(graph), recipe, base, valid, feedback, encoding, seed, time_limit, threads, cluster)
    )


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
    require(layout in (None, *get_args(ComplexLayout)), "`layout=` is halves or interleaved.")
    require(
        norm in (None, 1, 2) and bool(np.isfinite(margin)), "`norm=` must be 1 or 2, and `margin=` a number."
    )
    require((graph is None) == (valid is None), "Thresholds need both the graph and `valid=`.")
    backward = None if inverses is None else named_vectors(inverses, "The inverses")
    named = named_vectors(nodes, "The nodes"), named_vectors(relations, "The relations"), backward
    vectors = assemble_vectors(family, *named, layout, margin=float(margin), norm=norm or 2)
    require(
        norm is not None or family not in ("transe", "rotate") or vectors.node_vectors.shape[1] == 1,
        f"Say which norm {family} was trained with: `norm=1` or `norm=2`. "
        "PyKEEN's default is 1 for TransE and "
        "2 for RotatE.",
    )
    trained = Trained(
        family, None, vectors, ModelCalibration.plain(np.zeros(len(vectors.relations), np.int32))
    )
    return Model(trained if graph is None else with_thresholds(trained, read(graph), valid))
