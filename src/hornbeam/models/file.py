"""The model file: safetensors, with a JSON document among its arrays. `docs/learning.md` has the layout."""

import hashlib
import json
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hornbeam.graph.columns import NO_TRIPLES
from hornbeam.graph.names import Names
from hornbeam.io.files import PathLike, atomic_output, check_input
from hornbeam.models.embeddings.vectors import EmbeddingFamily, Vectors, arc_width
from hornbeam.models.scorer import CALIBRATION_FEATURES, ModelCalibration
from hornbeam.models.trained import RULE_METHODS, Method, Trained
from hornbeam.models.walks.layout import ANSWER_POOL, BACKWARD_POOL, CHAIN, HAS, MAX_LENGTH, TERM_FEATURES
from hornbeam.models.walks.memory import MAX_TERMS
from hornbeam.models.walks.rule_book import CONSTANT_RULES, RuleBook
from hornbeam.models.walks.terms import Terms
from hornbeam.runtime.errors import HornbeamError, require

MODEL_FORMAT = 3
_KEY = "hornbeam-model"

Arrays = dict[str, np.ndarray]


def save_trained(model: Trained, path: PathLike) -> None:
    """Every key is spelled out here and in `_assemble`, so that renaming a field cannot change the format."""
    calibration = model.calibration
    arrays: Arrays = {
        "sides": calibration.sides,
        "coefficients": calibration.coefficients,
        "thresholds": calibration.thresholds,
    }
    document: dict[str, Any] = {
        "method": model.method,
        "relations": model.relations,
        "settings": model.settings,
        "cut_short": model.cut_short,
        "held_out": model.held_out.rows(),
        "confirmed": model.confirmed.rows(),
        "rejected": model.rejected.rows(),
        "twins": list(model.twins),
        "attributes": list(model.attributes),
    }
    if book := model.book:
        arrays |= _term_arrays(book.terms) | {
            "starts": book.starts,
            "embedding_weights": book.embedding_weights,
        }
        document["constant_rules"] = book.constant_rules.rows()
    if vectors := model.vectors:
        arrays |= {"node_vectors": vectors.node_vectors, "label_vectors": vectors.arc_vectors}
        document["embedding"] = {
            "family": vectors.family,
            "margin": vectors.margin,
            "norm": vectors.norm,
            "nodes": vectors.nodes.series.to_list(),
            "relations": vectors.relations.series.to_list(),
        }
    arrays["document"] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    stamp = json.dumps({"version": MODEL_FORMAT, "sha256": _digest(arrays)})
    with atomic_output(path) as temporary:
        temporary.write_bytes(save(arrays, {_KEY: stamp}))


def load_trained(path: PathLike) -> Trained:
    try:
        return _assemble(_read(check_input(path)))
    except HornbeamError:
        raise
    except (SafetensorError, ValueError, TypeError, LookupError, AttributeError, pl.exceptions.PolarsError):
        remedy = "Copy it again, or make one with `hornbeam train`."
        raise HornbeamError(f"{path} is damaged, or is not a Hornbeam model. {remedy}") from None


def _digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.ravel().data)
    return digest.hexdigest()


def _read(path: Path) -> Arrays:
    with safe_open(path, "numpy") as file:
        stamp = json.loads(file.metadata()[_KEY])
        require(
            stamp["version"] <= MODEL_FORMAT,
            f"{path} is a newer model, of format {stamp['version']}, and this Hornbeam reads up to format "
            f"{MODEL_FORMAT}. Upgrade Hornbeam.",
        )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    _check(stamp["sha256"] == _digest(arrays))
    return _with_new_pools(arrays) if stamp["version"] < 3 and "kinds" in arrays else arrays


def _with_new_pools(arrays: Arrays) -> Arrays:
    """Format 3 added two kinds of term, from `BACKWARD_POOL` on. Earlier models get them unweighted."""
    added = Terms.of(np.arange(BACKWARD_POOL, HAS), np.zeros((HAS - BACKWARD_POOL, 0)))
    kinds, starts = arrays["kinds"], arrays["starts"]
    places = np.repeat(np.flatnonzero(kinds == ANSWER_POOL) + 1, len(added))
    renumbered = arrays | {"kinds": np.where(kinds < BACKWARD_POOL, kinds, kinds + len(added))}
    columns = _term_arrays(added[np.arange(len(places)) % len(added)])
    widened = {name: np.insert(renumbered[name], places, rows, axis=0) for name, rows in columns.items()}
    return arrays | widened | {"starts": starts + np.searchsorted(places, starts, "right")}


def _term_arrays(terms: Terms) -> Arrays:
    return {
        "kinds": terms.kinds,
        "labels": terms.arcs,
        "trust": terms.trust,
        "weights": terms.weights,
        "strength": terms.strength,
    }


def _check(holds: object) -> None:
    if not holds:
        raise ValueError


def _take(arrays: Arrays, name: str, dtype: type, *shape: int) -> np.ndarray:
    """Kernels do not check bounds, so even a file with the right checksum is not trusted."""
    _check(arrays[name].dtype == dtype and arrays[name].shape == shape and np.isfinite(arrays[name]).all())
    return arrays[name]


def _assemble(arrays: Arrays) -> Trained:
    document = json.loads(arrays["document"].tobytes())
    method, relations = document["method"], document["relations"]
    _check(method in get_args(Method) and pl.Series(relations, dtype=pl.String).n_unique() == len(relations))
    calibration = ModelCalibration(
        _take(arrays, "sides", np.int32, len(relations)) & 1,
        _take(arrays, "coefficients", np.float64, len(relations), CALIBRATION_FEATURES),
        _take(arrays, "thresholds", np.float64, len(relations)),
    )
    has_rules = method in RULE_METHODS
    model = Trained(
        method,
        _book(arrays, document) if has_rules else None,
        _vectors(arrays, document["embedding"]) if "embedding" in document or not has_rules else None,
        calibration,
        dict(document["settings"]),
        bool(document["cut_short"]),
        held_out=_triples(document["held_out"]),
        confirmed=_triples(document["confirmed"]),
        rejected=_triples(document["rejected"]),
        twins=[tuple(twin) for twin in document.get("twins", [])],  # Format 1 has neither.
        attributes=list(map(str, document.get("attributes", []))),
    )
    _check(all({a, b} <= set(relations) and {c, d} <= {0, 1} for a, c, b, d in model.twins))
    _check(model.relations == relations)
    return model


def _triples(rows: list[list[str]]) -> pl.DataFrame:
    return pl.DataFrame(rows, NO_TRIPLES.schema, orient="row")


def _book(arrays: Arrays, document: dict[str, Any]) -> RuleBook:
    arcs, size = 2 * len(document["relations"]), len(arrays["kinds"])
    terms = Terms(
        _take(arrays, "kinds", np.int32, size),
        _take(arrays, "labels", np.int32, size, MAX_LENGTH),
        _take(arrays, "trust", np.float32, size),
        _take(arrays, "weights", np.float32, size, TERM_FEATURES),
        _take(arrays, "strength", np.float32, size),
    )
    starts = _take(arrays, "starts", np.int64, arcs + 1)
    sizes, is_step = np.diff(starts), terms.arcs >= 0
    _check(starts[0] == 0 and starts[-1] == size and ((sizes >= 0) & (sizes <= MAX_TERMS)).all())
    _check(((terms.arcs >= -1) & (terms.arcs < arcs)).all() and (is_step[:, 1:] <= is_step[:, :-1]).all())
    _check(np.array_equal(is_step[:, 0], terms.kinds >= HAS) and (terms.kinds <= CHAIN).all())
    if document["method"] == "paths":
        place = np.arange(size) - np.repeat(starts[:-1], sizes)
        _check((sizes >= HAS).all() and np.array_equal(np.minimum(place, HAS), np.minimum(terms.kinds, HAS)))
    else:
        _check((terms.kinds == CHAIN).all())
    constants = pl.DataFrame(document["constant_rules"], CONSTANT_RULES, orient="row")
    _check(all(constants[column].is_between(0, arcs - 1).all() for column in ("head", "body")))
    mix = _take(arrays, "embedding_weights", np.float32, arcs)
    return RuleBook(document["relations"], terms, starts, mix, constants)


def _vectors(arrays: Arrays, about: dict[str, Any]) -> Vectors:
    nodes, relations = (pl.Series(about[name], dtype=pl.String) for name in ("nodes", "relations"))
    _check(
        all(len(names) and names.equals(names.drop_nulls().unique().sort()) for names in (nodes, relations))
    )
    family, width = about["family"], arrays["node_vectors"].shape[1]
    _check(family in get_args(EmbeddingFamily) and about["norm"] in (1, 2) and width)
    _check(family == "transe" or width % 2 == 0)
    return Vectors(
        family,
        Names(nodes),
        Names(relations),
        _take(arrays, "node_vectors", np.float32, len(nodes), width),
        _take(arrays, "label_vectors", np.float32, 2 * len(relations), arc_width(family, width)),
        float(about["margin"]),
        about["norm"],
    )
