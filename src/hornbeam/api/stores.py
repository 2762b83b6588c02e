"""Stores: a deduction on disk, as a snapshot and a journal of the batches since. See `docs/updates.md`."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

import polars as pl

from hornbeam.api.deduction import Deduction
from hornbeam.deduction.store.files import load_store, record_batch
from hornbeam.deduction.store.folder import StoreFolder, has_updates
from hornbeam.deduction.undecided import undecided_comparisons
from hornbeam.graph.columns import EDGE, LABEL, NODE
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.options import ReadArguments
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice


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
        self._live, self._has_current_state = load_store(folder, manifest, predictors, threads)
        super().__init__(self._live)
        self._has_updates, self._saved = has_updates(manifest), [manifest]
        self.keep_going: bool = manifest["keep_going"]

    @property
    def last_changes(self) -> pl.DataFrame:
        """What the store's last `update` returned."""
        return last_changes(self._folder.path)

    def update(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        to: Any = None,
        nodes: Any = None,
        before_saving: Callable[[pl.DataFrame], None] = lambda changes: None,
        **options: Unpack[ReadArguments],
    ) -> pl.DataFrame:
        """As `Deduction.update`. Unless `keep_going` is set, a batch that brings a conflict is refused.

        Args:
            before_saving: Gets the changes before the store takes them. If it raises, the batch is undone.
        """
        with self._folder.writing():
            require(
                self._folder.manifest() == self._manifest,
                f"{self._folder.path} has changed since it was opened. Open it again.",
            )
            batch = self._read_batch(add, remove, to, nodes, options)
            undo, notation = self._live.undoing(batch.add, batch.remove), self._live.notation
            changes = self._apply(batch)
            try:
                if not self.keep_going and self.has_conflicts:
                    raise ConflictError(self.conflicts)
                before_saving(changes)
                manifest = self._manifest | {"keep_going": self.keep_going}
                record_batch(self._live, self._folder, manifest, batch, changes, not self._has_current_state)
            except Exception:
                self._forget_tables()
                self._live.update(*undo, quiet=True)
                self._live.notation = notation
                raise
            self._manifest, self._has_current_state = self._folder.manifest(), True
            self._saved.append(self._manifest)
        if not batch.add["kind"].is_in([EDGE, LABEL, NODE]).all():
            chase = self._live.chase
            for doubt in undecided_comparisons(chase.base, chase.clauses.translations):
                notice(f"Warning: {doubt}")
        return changes

    def save(self, path: PathLike, *, keep_going: bool = False, force: bool = False) -> None:
        super().save(path, keep_going=keep_going, force=force)
        if self._folder.manifest() == self._saved[-1]:
            self._manifest = self._saved[-1]


def last_changes(path: PathLike) -> pl.DataFrame:
    folder = StoreFolder(path)
    if (entry := folder.manifest().get("changes")) is None:
        raise HornbeamError(f"{path} holds no changes. It keeps those of its last `update`.")
    with folder.reading():
        return pl.DataFrame(folder.load(entry))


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
