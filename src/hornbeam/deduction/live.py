"""A chase that lasts: it takes updates, recovers from a failed one, and can be indexed afresh."""

import polars as pl

from hornbeam.deduction.changes import change_table
from hornbeam.deduction.chase import Chase
from hornbeam.deduction.facts_table import deduced_facts
from hornbeam.deduction.stored import Stored
from hornbeam.deduction.updates import Updater
from hornbeam.graph import FACT_COLUMNS, NODE, Graph
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers
from hornbeam.values import UNKNOWN


def _without(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return table.join(other, FACT_COLUMNS, "anti")


def _has_unknowns(*tables: pl.DataFrame) -> bool:
    return any(len(table) and (table["kind"] == UNKNOWN).any() for table in tables)


def _plain_facts(chase: Chase) -> pl.DataFrame:
    is_unknown = pl.col("kind") == UNKNOWN
    return pl.concat(deduced_facts(chase)).with_columns(
        object=pl.when(is_unknown).then(pl.lit("#")).otherwise("object")
    )


class LiveChase:
    def __init__(self, chase: Chase, threads: int | None) -> None:
        self._chase, self.threads = chase, threads
        self._updater: Updater | None = None
        self.is_as_read = True
        """Whether the chase's graph still holds exactly the stored facts."""

    @property
    def chase(self) -> Chase:
        if self._updater is not None and self._updater.is_stale:
            with Workers(self.threads) as workers:
                self._updater.rerun(workers)
        return self._chase

    @property
    def updater(self) -> Updater:
        chase = self.chase
        self._updater = self._updater or Updater(chase)
        return self._updater

    def stored_facts(self) -> pl.DataFrame:
        return (self._updater.stored if self._updater else Stored(self.chase)).frame()

    def difference(self, wanted: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """What to add and to remove, so that the stored facts become these."""
        stored = self.stored_facts()
        return _without(wanted, stored), _without(stored, wanted)

    def undoing(self, add: pl.DataFrame, remove: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The tables that would undo a batch that has yet to be applied."""
        if _has_unknowns(add, remove):
            stored = self.stored_facts()
            return remove.join(stored, FACT_COLUMNS, "semi"), _without(add, stored)
        stored_now = self.updater.stored
        batch = stored_now.batch(add, remove)
        return stored_now.table(batch.removed, batch.unlisted), stored_now.table(batch.added, batch.listed)

    def update(self, add: pl.DataFrame, remove: pl.DataFrame, quiet: bool = False) -> pl.DataFrame:
        if _has_unknowns(add, remove):
            # Stored unknown values shape the clauses themselves.
            before = _plain_facts(self.chase)
            self.reindex(pl.concat([_without(self.stored_facts(), remove), add]))
            after = _plain_facts(self.chase)
            return change_table(_without(after, before), _without(before, after))
        updater = self.updater
        batch = updater.stored.batch(add, remove)
        if not quiet and len(remove) > len(batch.removed):
            self._notice_absent(
                _without(remove.filter(pl.col("kind") != NODE).unique(), add), len(batch.removed)
            )
        self.is_as_read = False
        with Workers(self.threads) as workers:
            return updater.apply(batch, workers)

    def _notice_absent(self, asked: pl.DataFrame, removed: int) -> None:
        if absent := len(asked) - removed:
            notice(f"Ignored {counted(absent, 'fact')} to remove that the graph does not store.")

    def reindex(self, stored: pl.DataFrame | None = None) -> None:
        """Chase a new graph of the stored facts, or of others. That sheds removal marks and old names."""
        old = self.chase
        graph = Graph.from_facts(self.stored_facts() if stored is None else stored)
        with Workers(self.threads) as workers:
            limit = old.max_facts if old.max_facts_is_set else None
            chase = Chase(graph, old.rules, old.predictions.predictors, limit, workers.threads)
            chase.run(workers)
        self._chase, self._updater, self.is_as_read = chase, None, True
