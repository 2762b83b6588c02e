"""A chase as the files of a store: a snapshot, and a journal of the batches since."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from hornbeam.deduction.attaching import BoundModel, attach
from hornbeam.deduction.backend import Backend, ChaseInputs
from hornbeam.deduction.chase.chase import chased
from hornbeam.deduction.program.predictions import TriplePredictor
from hornbeam.deduction.store.folder import Entry, StoreFolder, check_destination
from hornbeam.deduction.store.snapshot import (
    StoredPart,
    absent_conflicts,
    assume_absent,
    graph_from,
    graph_parts,
    restored,
    state_parts,
)
from hornbeam.deduction.updates.batches import Batch, folded_journal, journal_rows
from hornbeam.deduction.updates.maintained import MaintainedChase
from hornbeam.graph.columns import NO_EDGE_PROPERTIES, NO_FACTS, PROPERTIES
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import Notation
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.selection import select_rules
from hornbeam.runtime.errors import HornbeamError, require

Manifest = dict[str, Any]

_FACTS_PER_BATCH = 200
"""Opening a batch of the journal costs as much as replaying this many facts."""
_JOURNAL_SHARE, _REPLAYED_SHARE = 0.1, 0.2
"""A new snapshot is due when the journal, or all its replays together, come to these shares of the facts.
The second is about what a snapshot costs, so the replays never cost much more than the snapshots do."""
_SMALL_STORE = 200_000


class OpenStore:
    """A store's chase, with the journal applied."""

    chase: Backend

    def __init__(
        self,
        path: PathLike,
        predictors: Mapping[str, Any],
        threads: int | None,
        elsewhere: Callable[[ChaseInputs, pl.DataFrame, pl.DataFrame], Backend] | None = None,
        verify: bool = True,
    ) -> None:
        """`elsewhere` chases on a cluster, given what the journal adds and removes. It needs no state."""
        self.folder, self._elsewhere = StoreFolder(path), elsewhere
        while True:
            self.manifest = self.folder.manifest()
            if not verify:
                self.folder.trust(self.manifest)
            try:
                self._load(predictors, threads)
                return
            except HornbeamError:
                # If the manifest changed, a writer replaced the files meanwhile: try again.
                if self.folder.manifest() == self.manifest:
                    raise

    def _load(self, predictors: Mapping[str, Any], threads: int | None) -> None:
        folder, manifest = self.folder, self.manifest
        with folder.reading():
            graph = _stored_graph(folder, manifest)
            texts = folder.load(manifest["rules"])["name"]
            rules = [parse_rule(text, f"{folder.path}, rule", number) for number, text in enumerate(texts, 1)]
            given = {
                name: _predictor(folder, name, kept, predictors, graph, threads)
                for name, kept in manifest["predictors"].items()
            }
            state = {} if self._elsewhere else _loaded(folder, manifest["state"])
            journal = [folder.load(entry) for entry in manifest["journal"]]
        batch = folded_journal(pl.concat(journal)) if journal else (NO_FACTS, NO_FACTS)
        if self._elsewhere:
            self.chase = self._elsewhere(ChaseInputs(graph, rules, given, manifest["max_facts"]), *batch)
            return
        selection = select_rules(graph, rules, manifest.get("merging", True))
        chase = restored(graph, selection, given, manifest["max_facts"], state)
        self._has_current_state = chase is not None
        self.chase = maintained = MaintainedChase(
            chase or chased(graph, rules, given, manifest["max_facts"], threads), threads
        )
        if journal:
            maintained.update(*batch, is_repeated=True)
        if maintained.chase is chase:
            assume_absent(chase, manifest["absent_conflicts"])
        maintained.is_stored = True
        self._replayed = manifest.get("replayed", 0) + manifest["journal_cost"]

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.folder.writing():
            is_current = self.folder.manifest() == self.manifest
            require(is_current, f"{self.folder.path} has changed since it was opened. Open it again.")
            yield

    def record(self, batch: Batch, changes: pl.DataFrame, keep_going: bool) -> None:
        """Commit a batch that the chase has taken: to the journal, or if that is long, in a new snapshot."""
        folder, manifest = self.folder, self.manifest
        cost = manifest["journal_cost"] + _FACTS_PER_BATCH + len(batch.add) + len(batch.remove) + len(changes)
        chase, size = self.chase, max(manifest["facts"], _SMALL_STORE)
        if (
            isinstance(chase, MaintainedChase)
            and chase.was_mended
            and self._has_current_state
            and PROPERTIES not in [*batch.add.columns, *batch.remove.columns]  # Such batches do not fold.
            and cost <= _JOURNAL_SHARE * size
            and self._replayed <= _REPLAYED_SHARE * size
        ):
            files = {
                "journal": [*manifest["journal"], folder.put(journal_rows(batch))],
                "journal_cost": cost,
                "replayed": self._replayed,
                "absent_conflicts": absent_conflicts(chase.chase),
            }
        else:
            folder.verify_trusted()  # New checksums would hide any damage.
            files, self._replayed = _snapshot(chase, folder, manifest["predictors"]), 0
        settings = {"keep_going": keep_going, "updated": True, "changes": folder.put(changes)}
        folder.commit(manifest | files | _notation_keys(self.chase) | settings)
        self.manifest, self._has_current_state = folder.manifest(), True


def _stored_graph(folder: StoreFolder, manifest: Manifest) -> Graph:
    graph = graph_from(_loaded(folder, manifest["graph"]))
    if manifest["hornbeam_store"] == 1:
        # Format 1 kept a typed value, such as a time with a zone, as it was written.
        return Graph.from_facts(Reader(ReadOptions()).read([graph]).facts)
    spellings = folder.load(manifest["spellings"])
    notation = Notation(
        spellings,
        frozenset(manifest["schemes"]),
        manifest["id_spaces"],
        manifest["base"],
        frozenset(manifest["null_words"]),
        manifest["declared_kinds"],
        manifest.get("prefixes", {}),
    )
    properties = (
        folder.load(manifest["edge_properties"]) if "edge_properties" in manifest else NO_EDGE_PROPERTIES
    )
    return replace(graph, notation=notation, edge_properties=properties)


def save_store(
    backend: Backend,
    path: PathLike,
    keep_going: bool,
    is_updated: bool,
    replaceable: Container[Manifest] | None,
) -> Manifest:
    """A store with updates is replaced only if its manifest is in `replaceable`, or that is `None`."""
    folder = StoreFolder(check_destination(path, replaceable))
    folder.path.mkdir(exist_ok=True)
    with folder.writing():
        check_destination(path, replaceable)
        settings = {"keep_going": keep_going, "updated": is_updated, "changes": None}
        folder.commit(_snapshot(backend, folder, {}) | _notation_keys(backend) | settings)
        return folder.manifest()


def _notation_keys(backend: Backend) -> Manifest:
    notation = backend.notation
    return {
        "schemes": sorted(notation.schemes),
        "id_spaces": dict(notation.id_spaces),
        "base": notation.base,
        "null_words": sorted(notation.null_words),
        "declared_kinds": dict(notation.declared_kinds),
        "prefixes": dict(notation.prefixes),
    }


def _snapshot(backend: Backend, folder: StoreFolder, kept: Mapping[str, Any]) -> Manifest:
    """`kept` is the predictors that the folder holds already."""
    graph, rules, predictors, max_facts = backend.inputs()
    entries = _put(folder, graph_parts(graph))
    files: Manifest = {
        "max_facts": max_facts,
        "graph": entries,
        "spellings": folder.put(graph.notation.spellings),
        "edge_properties": folder.put(graph.edge_properties),
        "rules": folder.put(pl.DataFrame({"name": list(map(str, rules))}, {"name": pl.String})),
        "predictors": {
            name: kept.get(name) or _put_predictor(folder, predictor, graph, entries)
            for name, predictor in predictors.items()
        },
        "journal": [],
        "journal_cost": 0,
        "replayed": 0,
    }
    if not isinstance(backend, MaintainedChase):
        # A cluster's facts have no ranks, so whoever opens its store chases again.
        return files | {"facts": len(graph), "merging": False, "state": {}}
    backend.updater.prepare()  # So that opening never has to build an index.
    chase = backend.chase
    chase.watch.build_indexes()
    return files | {
        "absent_conflicts": absent_conflicts(chase),
        "facts": len(graph) + chase.state.deduced_count,
        "merging": chase.logic.is_merging,
        "state": _put(folder, state_parts(chase), growing=("words", "cells")),
    }


def _put(
    folder: StoreFolder, parts: Mapping[str, StoredPart], growing: tuple[str, ...] = ()
) -> dict[str, Entry]:
    return {
        name: folder.put(part.to_frame("name"))
        if isinstance(part, pl.Series)
        else folder.put(part, spare_rows=len(part) // 2 + 256 if name in growing else 0)
        for name, part in parts.items()
    }


def _loaded(folder: StoreFolder, entries: Mapping[str, Entry]) -> dict[str, Any]:
    parts = {name: folder.load(entry) for name, entry in entries.items()}
    return {
        name: part.to_series() if isinstance(part, pl.DataFrame) else part for name, part in parts.items()
    }


def _put_predictor(
    folder: StoreFolder, predictor: Predictor, graph: Graph, entries: Mapping[str, Entry]
) -> dict[str, Any]:
    if isinstance(predictor, TriplePredictor):
        return {"kind": "triples", "triples": folder.put(predictor.triples)}
    if isinstance(predictor, BoundModel):
        is_same = predictor.graph.adjacency is graph.adjacency
        walked = entries if is_same else _put(folder, graph_parts(predictor.graph))
        return {"kind": "model", "model": folder.put_model(predictor.model.save), "graph": walked}
    return {"kind": "object"}


def _predictor(
    folder: StoreFolder,
    name: str,
    kept: Mapping[str, Any],
    given: Mapping[str, Any],
    graph: Graph,
    threads: int | None,
) -> Predictor:
    if kept["kind"] == "triples":
        return TriplePredictor(folder.load(kept["triples"]))
    if kept["kind"] == "model":
        return attach(name, folder.load(kept["model"]), graph_from(_loaded(folder, kept["graph"])), threads)
    require(
        name in given,
        f'The predictor "{name}" of {folder.path} is a Python object, which a store cannot keep. '
        f'Pass it again: open_store(path, predictors={{"{name}": ...}}).',
    )
    return attach(name, given[name], graph, threads)
