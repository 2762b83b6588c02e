"""The stored facts of a chase, as updates change them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.results import named
from hornbeam.graph.columns import EDGE, LABEL, NODE, fact_rows
from hornbeam.graph.rows import NO_ROWS, distinct_facts, facts_among, where
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, TYPES, Predicate
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.sorted_keys import counts_in
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK


class EncodedBatch(NamedTuple):
    """The facts that will truly come and go, and the nodes to list and unlist."""

    added: Ints
    removed: Ints
    listed: set[int]
    unlisted: set[int]

    def inverse(self) -> "EncodedBatch":
        return EncodedBatch(self.removed, self.added, self.unlisted, self.listed)


def encode(base: FactBase, facts: pl.DataFrame, add: bool) -> tuple[Ints, Ints]:
    """The facts of a table as rows, and the nodes that it lists. Unless `add`, unknown names are skipped."""
    vocabulary = base.vocabulary
    if facts.is_empty():
        return NO_ROWS, NO_ROWS[:, 0]
    node_ids = vocabulary.nodes.add_all if add else vocabulary.nodes.encode
    parts, listed = [], NO_ROWS[:, 0]
    are_edges = (facts["kind"] == EDGE).all()
    by_kind = {(EDGE,): facts} if are_edges else facts.partition_by("kind", as_dict=True)
    for (kind,), rows in by_kind.items():
        ids = node_ids(pl.concat([rows["subject"], rows["object"]]) if kind == EDGE else rows["subject"])
        subjects, targets = ids[: len(rows)], ids[len(rows) :]
        if kind == NODE:
            listed = subjects[subjects >= 0]
            continue
        if kind == LABEL:
            targets = (vocabulary.labels.add_all if add else vocabulary.labels.encode)(rows["object"])
        elif kind != EDGE:
            targets = vocabulary.values.encode(rows["kind"], rows["object"], add)
        arcs = _arcs(base, kind, rows["relation"], add)
        parts.append(where(rows_of(arcs, subjects, targets, 0), (arcs | subjects | targets) >= 0))
    return distinct_facts(*parts), listed


def _arcs(base: FactBase, kind: str, relations: pl.Series, add: bool) -> Ints:
    is_uniform = (relations == relations[0]).all()
    names = relations[:1] if is_uniform else relations.unique().sort()
    predicates = (
        TYPES if kind == LABEL else Predicate(EDGE if kind == EDGE else ATTRIBUTE, name) for name in names
    )
    arcs = np.array([base.arc(p) if add or p in base.vocabulary else -1 for p in predicates], np.int32)
    if is_uniform:
        return arcs.repeat(len(relations))
    return arcs.take(relations.cast(pl.Enum(names)).to_physical().to_numpy())


class BaseFacts:
    """Keeps the list of nodes, and the facts behind the wildcards, in step with the stored facts."""

    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        self._listed_now: dict[int, bool] = {}
        """The nodes whose listing has changed since the graph was read."""
        self._mentions = np.zeros(0, np.int64)
        """Where rules use `*(?x)`, how many stored facts, listings and rules name each node."""
        if ANY_NODE in self.base.vocabulary:
            self._count(
                np.concatenate(
                    [self._ends(self.rows()), self.base.graph.listed_nodes, chase.nodes_of_facts()]
                ),
                1,
            )

    def rows(self) -> Ints:
        rows = np.concatenate(
            [self.base.rows(k) for k in self.base.vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE)]
        )
        return rows[rows[:, 3] == 0]  # type: ignore[no-any-return]

    def frame(self) -> pl.DataFrame:
        """The stored facts and the listed nodes, in no order."""
        listed = np.setdiff1d(self.base.graph.listed_nodes, list(self._listed_now))
        return self.table(
            self.rows(), [*listed.tolist(), *(node for node, now in self._listed_now.items() if now)]
        )

    def table(self, rows: Ints, listed: Iterable[int]) -> pl.DataFrame:
        nodes = self.base.vocabulary.nodes.decode(np.fromiter(listed, np.int32))
        return pl.concat([named(self.base, rows), fact_rows(nodes, "", "", NODE)])

    def _is_listed(self, nodes: Ints) -> Flags:
        at_first = counts_in(self.base.graph.listed_nodes, nodes) > 0
        now = (self._listed_now.get(*pair) for pair in zip(nodes.tolist(), at_first.tolist(), strict=True))
        return np.fromiter(now, np.bool_, len(nodes))

    def batch(self, add: pl.DataFrame, remove: pl.DataFrame) -> EncodedBatch:
        """What these tables would change. A fact in both stays."""
        (added, listed), (removed, unlisted) = (
            encode(self.base, add, True),
            encode(self.base, remove, False),
        )
        removed = where(removed, (self.base.ranks(removed) == 0) & ~facts_among(removed, added))
        added = where(added, self.base.ranks(added) != 0)
        newly_listed = set(listed[~self._is_listed(listed)].tolist()) if len(listed) else set()
        no_longer = (
            set(unlisted[self._is_listed(unlisted)].tolist()) - set(listed.tolist())
            if len(unlisted)
            else set()
        )
        return EncodedBatch(added, removed, newly_listed, no_longer)

    def accept(self, batch: EncodedBatch) -> tuple[Ints, Ints]:
        """Note a batch's nodes, and return the facts to add and to remove, with those of the wildcards."""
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
            joined, parted = (rows[np.isin(rows[:, 0], relations)] for rows in (batch.added, batch.removed))
            for relation in relations:  # A pair stays joined while any stored edge joins it.
                parted[:, 0] = relation
                parted = parted[(base.ranks(parted) != 0) | facts_among(parted, batch.removed)]
            joined[:, 0] = parted[:, 0] = base.arc(ANY_EDGE)
            added.append(joined)
            removed.append(parted[~facts_among(parted, distinct_facts(joined))])
        if len(added) == 1:
            return batch.added, batch.removed
        rows = distinct_facts(*added)
        return rows[base.ranks(rows) != 0], distinct_facts(*removed)

    def _ends(self, rows: Ints) -> Ints:
        is_edge = np.isin(rows[:, 0], self.base.vocabulary.arcs_of(EDGE))
        return np.concatenate([rows[:, 1], rows[is_edge, 2]])

    def _count(self, nodes: Ints, sign: int) -> None:
        if (missing := len(self.base.vocabulary.nodes) - len(self._mentions)) > 0:
            self._mentions = np.pad(self._mentions, (0, missing + len(self._mentions) // 8))
        np.add.at(self._mentions, nodes, sign)


def make_stored(base: FactBase, rows: Ints) -> Flags:
    """Give facts the rank 0, and say which did not hold before."""
    is_new: Flags = base.ranks(rows) == ABSENT_RANK
    base.add(where(rows, is_new))
    if not is_new.all():
        base.rerank(rows[~is_new], 0)
    return is_new
