"""Keeping a chase current while its stored facts change."""

import numpy as np
import polars as pl

from hornbeam.deduction.cells import Cells, is_known
from hornbeam.deduction.chase import Chase
from hornbeam.deduction.classes import ATTRIBUTE_LABEL, NODE
from hornbeam.deduction.clauses import ASKED, CELLS
from hornbeam.deduction.facts_table import NO_FACTS, named, relation_names, still_unknown
from hornbeam.deduction.retraction import Retraction
from hornbeam.deduction.stored import NO_ROWS, Batch, Stored, are_among, distinct_facts, make_stored
from hornbeam.graph import FACT_COLUMNS, fact_rows
from hornbeam.matching.facts import ABSENT_RANK
from hornbeam.matching.vocabulary import ATTRIBUTE
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.values import UNKNOWN

_RERUN_SHARE = 0.08
"""Once this share of all facts is removed or added, a new chase costs less than mending the old one."""
_FACTS_PER_WAVE = 300
"""A wave of removals costs as much as this many facts, however small it is."""
_ALWAYS_MEND = 20_000

NO_CHANGES = NO_FACTS.with_columns(change=pl.lit(""))


def change_table(added: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    parts = [
        rows.with_columns(change=pl.lit(word))
        for word, rows in (("added", added), ("removed", removed))
        if len(rows)
    ]
    return pl.concat(parts).sort(FACT_COLUMNS) if parts else NO_CHANGES


class Updater:
    """Applies batches to a chase that has run."""

    def __init__(self, chase: Chase) -> None:
        self.chase, self.store = chase, chase.store
        self.stored = Stored(chase)
        chase.follow(range(0, 2 * len(self.store.vocabulary.predicates), 2), every_fact=True)
        self.retraction = Retraction(chase)
        self.is_stale = False
        """Whether a batch failed midway. The stored facts are then as before it, and `rerun` is due."""
        self._size = len(self.store.graph) + int(chase.engine.added.sum())
        self._unknown = self._unknown_among(None)

    def apply(self, batch: Batch, workers: Workers) -> pl.DataFrame:
        """Change the stored facts, and return the changes to the deduced ones."""
        added, removed = self.stored.accept(batch)
        self.chase.engine.credit[:] = 0
        try:
            with self.chase.working():
                suspected, derived = self._mend(added, removed, workers)
        except BaseException:
            self.is_stale = True
            self.stored.accept(batch.inverse())
            self.store.rerank(added, ABSENT_RANK)
            make_stored(self.store, removed)
            raise
        before, after = distinct_facts(*suspected), np.concatenate([NO_ROWS, *derived])
        gone, new = before[~self._are_deduced(before)], after[~are_among(after, before)]
        self._size += len(added) + len(new) - len(removed) - len(gone)
        new_unknown, gone_unknown = self._track_unknown(np.concatenate([added, removed, gone, new, before]))
        return change_table(self._table(new, new_unknown), self._table(gone, gone_unknown))

    def _mend(self, added: Ints, removed: Ints, workers: Workers) -> tuple[list[Ints], list[Ints]]:
        """Return the deduced facts that may have gone, and the facts that were deduced on the way."""
        chase, budget = self.chase, max(_RERUN_SHARE * self._size, _ALWAYS_MEND) - len(added)
        before, lost = [added[self._are_deduced(added)]], [NO_ROWS]
        is_large = len(removed) + len(added) > budget / 3  # Each fact of a batch tends to move several more.
        for wave in () if is_large else self.retraction.waves(removed, workers):
            lost.append(wave)
            if (budget := budget - len(wave) - _FACTS_PER_WAVE) < 0:
                break
        before += [wave[wave[:, 3] > 0] for wave in lost]
        if budget < 0 or is_large:
            before += self._deduced()
            self.store.rerank(removed, ABSENT_RANK)
            make_stored(self.store, added)
            self.rerun(workers)
            return before, self._deduced()
        news = [added[make_stored(self.store, added)]] if len(added) else []
        for rows in news:
            rows[:, 3] = ABSENT_RANK
        after = self.retraction.rederive(np.concatenate(lost), workers) if len(removed) else []
        chase.round += 1
        # The added facts have the rank 0, and what was derived again has that of the round just ended.
        chase.settle(news + after, workers, log=after)
        return before, after

    def rerun(self, workers: Workers) -> None:
        """Forget what was deduced, and chase the stored facts from the start."""
        store = self.store
        # After a failure, some questions that were put down as asked may have had no answer.
        labels = set(self._labels_in_use()) - set(store.vocabulary.labels_of(ASKED) if self.is_stale else ())
        kept = np.concatenate([NO_ROWS, *(rows[rows[:, 3] == 0] for rows in map(store.appended, labels))])
        self.chase.forget()
        store.add(kept)
        self.chase.run(workers)
        self.is_stale = False

    def _labels_in_use(self) -> list[int]:
        used = 2 * np.flatnonzero(self.store.facts.directories[::2].any(axis=1))
        return [label for label in used.tolist() if label != self.store.label(CELLS)]

    def _deduced(self) -> list[Ints]:
        return [rows[rows[:, 3] > 0] for rows in map(self.store.appended, self._labels_in_use())]

    def _are_deduced(self, rows: Ints) -> Flags:
        ranks = self.store.ranks(rows)
        return (ranks > 0) & (ranks < ABSENT_RANK)

    def _unknown_among(self, chosen: Ints | None) -> set[tuple[int, int]]:
        cells = still_unknown(self.chase, chosen)
        return set(map(tuple, Cells(self.chase).table[cells][:, [ATTRIBUTE_LABEL, NODE]].tolist()))

    def _track_unknown(self, touched: Ints) -> tuple[set[tuple[int, int]], set[tuple[int, int]]]:
        """The attributes, among those that some facts are about, that became and ceased to be unknown."""
        if not self.chase.clauses.effects:
            return set(), set()
        touched = touched[np.isin(touched[:, 0], self.store.vocabulary.labels_of(ATTRIBUTE))]
        touched = distinct_facts(rows_of(touched[:, 0], touched[:, 1], 0, 0))
        cells = Cells(self.chase).find(touched[:, 0], touched[:, 1])
        now, then = (
            self._unknown_among(cells[cells >= 0]),
            self._unknown.intersection(map(tuple, touched[:, :2].tolist())),
        )
        self._unknown -= then
        self._unknown |= now
        return now - then, then - now

    def _table(self, rows: Ints, unknown: set[tuple[int, int]]) -> pl.DataFrame:
        store = self.store
        is_value = (
            np.isin(rows[:, 0], store.vocabulary.labels_of(ATTRIBUTE)) if self.chase.clauses.effects else None
        )
        rows = rows if is_value is None else rows[~is_value | is_known(store, rows[:, 2])]
        table = named(store, rows) if len(rows) else NO_FACTS
        if not unknown:
            return table
        labels, nodes = np.array(list(unknown)).T
        unknowns = fact_rows(
            store.vocabulary.nodes.decode(nodes), relation_names(store).gather(labels >> 1), "#", UNKNOWN
        )
        return pl.concat([table, unknowns])
