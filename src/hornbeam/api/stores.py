"""Stores: a deduction on disk, as a snapshot and a journal of the batches since. See `docs/updates.md`."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from hornbeam.api.deduction import Deduction
from hornbeam.api.predictors import BoundModel, attached
from hornbeam.deduction.chase import Chase
from hornbeam.deduction.live import LiveChase
from hornbeam.deduction.predictors import TriplePredictor
from hornbeam.deduction.snapshot import (
    Part,
    graph_from,
    graph_parts,
    restore_state,
    state_parts,
    state_shards,
)
from hornbeam.formats.files import PathLike
from hornbeam.formats.store_folder import Entry, StoreFolder, check_destination
from hornbeam.graph import FACT_COLUMNS, Graph
from hornbeam.rules.parser import parse_rule
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.predictor import Predictor

_FACTS_PER_BATCH = 2000
"""Opening a batch of the journal costs as much as replaying this many facts."""
_JOURNAL_SHARE = 0.1
_SHORT_JOURNAL = 20_000


class ConflictError(HornbeamError):
    """A batch would bring conflicts into a store that does not keep going. The store is unchanged."""

    def __init__(self, conflicts: pl.DataFrame) -> None:
        super().__init__(
            "The batch brings conflicts, so the store is unchanged. See this error's `conflicts`."
        )
        self.conflicts = conflicts


class StoredDeduction(Deduction):
    """A deduction that lives in a store: `update` also writes its batch there."""

    def __init__(
        self,
        folder: StoreFolder,
        manifest: dict[str, Any],
        predictors: Mapping[str, Any],
        threads: int | None,
    ) -> None:
        self._folder, self._manifest = folder, manifest
        with folder.reading():
            graph = graph_from(_loaded(folder, manifest["graph"]))
            texts = folder.load(manifest["rules"])["name"]
            rules = [parse_rule(text, f"{folder.path}, rule", number) for number, text in enumerate(texts, 1)]
            given = {
                name: _predictor(folder, name, kept, predictors, graph, threads)
                for name, kept in manifest["predictors"].items()
            }
            state = _loaded(folder, manifest["state"])
            journal = [folder.load(entry) for entry in manifest["journal"]]
            self.keep_going: bool = manifest["keep_going"]
        with Workers(threads) as workers:
            chase = Chase(graph, rules, given, manifest["max_facts"], state_shards(state) or workers.threads)
            if not restore_state(chase, state):
                chase.run(workers)
        super().__init__(chase, threads)
        if journal:  # Only each fact's last word counts, so the whole journal is one batch.
            batch = pl.concat(journal).unique(FACT_COLUMNS, keep="last")
            add, remove = (batch.filter(added=added).drop("added") for added in (True, False))
            self._apply(add, remove, quiet=True)

    def update(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        to: Any = None,
        before_saving: Callable[[pl.DataFrame], None] = lambda changes: None,
    ) -> pl.DataFrame:
        """As `Deduction.update`. Unless `keep_going` is set, a batch that brings a conflict is refused.

        Args:
            before_saving: Is given the changes before the store takes them, so that a crash cannot lose them.
        """
        with self._folder.writing():
            require(
                self._folder.manifest() == self._manifest,
                f"{self._folder.path} has changed since it was opened. Open it again.",
            )
            add, remove = self._tables(add, remove, to)
            undo = self._live.undoing(add, remove)
            changes = self._apply(add, remove)
            try:
                if not self.keep_going and self.has_conflicts:
                    raise ConflictError(self.conflicts)
                before_saving(changes)
                self._record(add, remove, len(changes))
            except Exception:
                self._apply(*undo, quiet=True)
                raise
            self._manifest = self._folder.manifest()
        return changes

    def _record(self, add: pl.DataFrame, remove: pl.DataFrame, changes: int) -> None:
        manifest: dict[str, Any] = self._manifest | {"keep_going": self.keep_going}
        cost = manifest["journal_cost"] + _FACTS_PER_BATCH + len(add) + len(remove) + changes
        if cost > max(_JOURNAL_SHARE * manifest["facts"], _SHORT_JOURNAL):
            _write_snapshot(self._live, self._folder, self.keep_going, manifest["predictors"])
        else:
            batch = pl.concat([remove.with_columns(added=False), add.with_columns(added=True)])
            self._folder.commit(
                manifest | {"journal": [*manifest["journal"], self._folder.put(batch)], "journal_cost": cost}
            )


def open_store(
    path: PathLike, *, predictors: Mapping[str, Any] | None = None, threads: int | None = None
) -> StoredDeduction:
    """Open what `Deduction.save` or `hornbeam deduce --save` wrote.

    Args:
        predictors: Your own predictor objects again, by name. A store keeps models and triples itself.
    """
    folder = StoreFolder(path)
    while True:
        manifest = folder.manifest()
        try:
            return StoredDeduction(folder, manifest, predictors or {}, threads)
        except HornbeamError:
            if folder.manifest() == manifest:  # Otherwise a writer replaced the files that were being read.
                raise


def save_store(live: LiveChase, path: PathLike, keep_going: bool) -> None:
    folder = StoreFolder(check_destination(path))
    folder.path.mkdir(exist_ok=True)
    with folder.writing():
        _write_snapshot(live, folder, keep_going, {})


def _write_snapshot(live: LiveChase, folder: StoreFolder, keep_going: bool, kept: Mapping[str, Any]) -> None:
    """`kept` is the predictors that the folder holds already."""
    if not live.is_as_read:
        live.reindex()
    live.updater.prepare()  # So that opening never has to build an index.
    chase = live.chase
    graph = _put(folder, graph_parts(chase.store.graph))
    predictors = {
        name: kept.get(name) or _put_predictor(folder, predictor, chase.store.graph, graph)
        for name, predictor in chase.predictions.predictors.items()
    }
    folder.commit(
        {
            "keep_going": keep_going,
            "max_facts": chase.max_facts if chase.max_facts_is_set else None,
            "facts": len(chase.store.graph) + int(chase.engine.added.sum()),
            "graph": graph,
            "rules": folder.put(pl.DataFrame({"name": list(map(str, chase.rules))}, {"name": pl.String})),
            "predictors": predictors,
            "state": _put(folder, state_parts(chase), growing=("words", "cells")),
            "journal": [],
            "journal_cost": 0,
        }
    )


def _put(folder: StoreFolder, parts: Mapping[str, Part], growing: tuple[str, ...] = ()) -> dict[str, Entry]:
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
        walked = entries if predictor.graph is graph else _put(folder, graph_parts(predictor.graph))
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
        return attached(
            {name: folder.load(kept["model"])}, graph_from(_loaded(folder, kept["graph"])), threads
        )[name]
    require(
        name in given,
        f'The predictor "{name}" of {folder.path} is a Python object, which a store cannot keep. '
        f'Pass it again: open_store(path, predictors={{"{name}": ...}}).',
    )
    return attached({name: given[name]}, graph, threads)[name]
