"""The stored facts of a chase, as updates change them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduction.updates.reindexing import reindexed
from hornbeam.graph.columns import EDGE, LABEL, NODE, fact_rows
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, NO_ROWS, SOURCE, TARGET, among, distinct_facts, where
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, Predicate
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.sorted_keys import keys_among
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK


class EncodedBatch(NamedTuple):
    """The facts that a batch really adds and removes, sorted, and the nodes that it lists and unlists."""

    added: Ints
    removed: Ints
    listed: set[int]
    unlisted: set[int]

    @property
    def is_empty(self) -> bool:
        return not (len(self.added) or len(self.removed) or self.listed or self.unlisted)

    def inverse(self) -> "EncodedBatch":
        return EncodedBatch(self.removed, self.added, self.unlisted, self.listed)


NO_BATCH = EncodedBatch(NO_ROWS, NO_ROWS, set(), set())


class BaseFacts:
    """Keeps the list of nodes, and the facts behind the wildcards, in step with the stored facts."""

    def __init__(self, base: FactBase, rule_nodes: Ints = NO_ROWS[:, SOURCE]) -> None:
        self.base = base
        self._listed_now: dict[int, bool] = {}
        """The nodes whose listing has changed since the graph was read."""
        self._mentions = np.zeros(0, np.int64)
        """Where rules use `*(?x)`, how many stored facts, listings and rules name each node."""
        if ANY_NODE in self.base.vocabulary:
            named = self._ends(self.rows()), self.base.graph.listed_nodes, rule_nodes
            self._count(np.concatenate(named), 1)

    def rows(self) -> Ints:
        return np.concatenate(list(self.by_predicate(NO_BATCH).values()))

    def by_predicate(self, batch: EncodedBatch) -> dict[Predicate, Ints]:
        """The stored facts as a batch would leave them."""
        vocabulary, parts = self.base.vocabulary, {}
        added, removed = (
            dict(zip(arcs.tolist(), np.split(rows, starts)[1:], strict=True))
            for rows in batch[:2]
            for arcs, starts in [np.unique(rows[:, ARC], return_index=True)]
        )
        for arc in vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE):
            rows = self.base.rows(arc, limit=1)
            rows = where(rows, ~among(rows, removed[arc])) if arc in removed else rows
            parts[vocabulary.predicate(arc)] = np.concatenate([rows, added[arc]]) if arc in added else rows
        return parts

    def listed(self, batch: EncodedBatch) -> Ints:
        now = self._listed_now | dict.fromkeys(batch.listed, True) | dict.fromkeys(batch.unlisted, False)
        kept = np.setdiff1d(self.base.graph.listed_nodes, np.fromiter(now, np.int32), assume_unique=True)
        return np.append(kept, np.fromiter((node for node, is_listed in now.items() if is_listed), np.int32))

    def frame(self) -> pl.DataFrame:
        """The stored facts and the listed nodes, in no order."""
        return self.table(self.rows(), self.listed(NO_BATCH))

    def graph(self, batch: EncodedBatch) -> Graph:
        """A new graph of the stored facts as a batch would leave them, without spellings or properties."""
        return reindexed(self.base.vocabulary, self.by_predicate(batch), self.listed(batch))

    def table(self, rows: Ints, listed: Iterable[int]) -> pl.DataFrame:
        nodes = self.base.vocabulary.nodes.decode(np.fromiter(listed, np.int32))
        return pl.concat([self.base.vocabulary.decode(rows), fact_rows(nodes, "", "", NODE)])

    def _listed_among(self, nodes: Ints) -> set[int]:
        at_first = zip(nodes.tolist(), keys_among(self.base.graph.listed_nodes, nodes).tolist(), strict=True)
        return {node for node, was in at_first if self._listed_now.get(node, was)}

    def _encode(self, facts: pl.DataFrame, add: bool) -> tuple[Ints, Ints]:
        """A table's distinct facts, and the nodes that it lists. Without `add`, new names are left out."""
        if facts.is_empty():
            return NO_ROWS, NO_ROWS[:, SOURCE]
        rows, is_listing = self.base.vocabulary.encode(facts, add), (facts["kind"] == NODE).to_numpy()
        listed = rows[is_listing, SOURCE]
        return distinct_facts(where(rows, are_named(rows) & ~is_listing)), listed[listed >= 0]

    def batch(self, add: pl.DataFrame, remove: pl.DataFrame) -> EncodedBatch:
        """What these tables would change. A fact in both stays."""
        (added, listed), (removed, unlisted) = self._encode(add, True), self._encode(remove, False)
        removed = where(removed, (self.base.ranks(removed) == 0) & ~among(removed, added))
        added = where(added, self.base.ranks(added) != 0)
        if not len(listed) + len(unlisted):
            return EncodedBatch(added, removed, set(), set())
        listed_before = self._listed_among(np.concatenate([listed, unlisted]))
        to_list = set(listed.tolist())
        return EncodedBatch(added, removed, to_list - listed_before, listed_before - to_list)

    def accept(self, batch: EncodedBatch) -> tuple[Ints, Ints]:
        """Record a batch's nodes. Return the facts to add and to remove, including the wildcards'."""
        self._listed_now |= dict.fromkeys(batch.listed, True) | dict.fromkeys(batch.unlisted, False)
        added, removed = [batch.added], [batch.removed]
        base = self.base
        if ANY_NODE in base.vocabulary:
            gained, lost = (
                np.append(self._ends(rows), np.array(list(nodes), np.int32))
                for rows, nodes in ((batch.added, batch.listed), (batch.removed, batch.unlisted))
            )
            self._count(gained, 1)
            self._count(lost, -1)
            added.append(rows_of(base.arc(ANY_NODE), gained, 0, 0))
            removed.append(rows_of(base.arc(ANY_NODE), lost[self._mentions[lost] == 0], 0, 0))
        if ANY_EDGE in base.vocabulary:
            relations = base.vocabulary.arcs_of(EDGE)
            joined, parted = (rows[np.isin(rows[:, ARC], relations)] for rows in (batch.added, batch.removed))
            for relation in relations:  # A pair stays joined while any stored edge joins it.
                parted[:, ARC] = relation
                parted = parted[(base.ranks(parted) != 0) | among(parted, batch.removed)]
            joined[:, ARC] = parted[:, ARC] = base.arc(ANY_EDGE)
            added.append(joined)
            removed.append(parted[~among(parted, distinct_facts(joined))])
        if len(added) == 1:
            return batch.added, batch.removed
        rows = distinct_facts(*added)
        return rows[base.ranks(rows) != 0], distinct_facts(*removed)

    def _ends(self, rows: Ints) -> Ints:
        is_edge = self.base.vocabulary.are_of(rows, EDGE)
        return np.concatenate([rows[:, SOURCE], rows[is_edge, TARGET]])

    def _count(self, nodes: Ints, sign: int) -> None:
        if (missing := len(self.base.vocabulary.nodes) - len(self._mentions)) > 0:
            self._mentions = np.pad(self._mentions, (0, missing + len(self._mentions) // 8))
        np.add.at(self._mentions, nodes, sign)


def are_named(rows: Ints) -> Flags:
    """Whether all three ids of each fact were found."""
    return (rows[:, ARC] | rows[:, SOURCE] | rows[:, TARGET]) >= 0


def make_stored(base: FactBase, rows: Ints) -> Flags:
    """Give facts the rank 0, and say which did not hold before."""
    is_new: Flags = base.ranks(rows) == ABSENT_RANK
    base.add(where(rows, is_new))
    if not is_new.all():
        base.rerank(rows[~is_new], 0)
    return is_new
