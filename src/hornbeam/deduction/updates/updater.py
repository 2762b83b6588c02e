"""Keeping a chase current while its stored facts change."""

from copy import copy

import numpy as np
import polars as pl

from hornbeam.deduction.chase.cells import is_known
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.results import still_unknown
from hornbeam.deduction.program.clauses import Cell
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import ASKED, CELLS
from hornbeam.deduction.updates.base_facts import BaseFacts, EncodedBatch, make_stored
from hornbeam.deduction.updates.changes import change_table, edge_changes
from hornbeam.deduction.updates.retraction import Retraction
from hornbeam.graph.columns import EDGE, LABEL, NO_FACTS, fact_rows
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, among, distinct_facts, where
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ANY_EDGE_KIND, ANY_NODE_KIND, ATTRIBUTE, Predicate
from hornbeam.rules.strata import Key, feeding, uses_of
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

_RERUN_SHARE = 0.08
"""Once this share of all facts is removed or added, a new chase costs less than mending the old one."""
_FACTS_MOVED = 3
"""About how many facts come or go in the end, for each one of a batch or a wave."""
_FACTS_PER_WAVE = 300
"""A wave of removals costs as much as this many facts, however small it is."""
_ALWAYS_MEND = 20_000


def _delicate_keys(logic: LogicProgram) -> set[Key]:
    """What clauses with operations, or negations, depend on. Mending runs neither."""
    computing = {clause.rule for clause in logic.deriving + logic.asking if clause.body.operations}
    if not computing and logic.stratum_count == 1 and all(rule.is_plain for rule in logic.rules):
        return set()
    uses, keys = list(map(uses_of, logic.stratified)), set[Key]()
    for number in {clause.rule for clause in logic.deriving + logic.asking} - {logic.no_rule}:
        keys.update(uses[number].reads | uses[number].writes if number in computing else uses[number].awaits)
    return feeding(uses, keys)[1]


def _key_of(predicate: Predicate) -> Key:
    kinds = {EDGE: "relation", ANY_EDGE_KIND: "relation", ANY_NODE_KIND: "label"}
    return kinds.get(predicate.kind, predicate.kind), predicate.name or None


class Updater:
    """Applies batches to a chase that has run."""

    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        self.stored = BaseFacts(chase)
        self._retraction: Retraction | None = None
        self.is_stale = False
        """Whether a batch failed midway. The stored facts are then as before it, and `rerun` is due."""
        self._size = len(self.base.graph) + chase.state.deduced_count
        self._unknown = self._unknown_among(None)
        self._delicate = _delicate_keys(chase.logic)

    def prepare(self) -> Retraction:
        """Make the plans and indexes for incremental updates, which a rerun does not need."""
        if self._retraction is None:
            self.chase.expect_updates()
            self._retraction = Retraction(self.chase)
        return self._retraction

    def apply(self, batch: EncodedBatch, workers: Workers) -> pl.DataFrame:
        """Change the stored facts, and return the changes to the deduced ones."""
        added, removed = self.stored.accept(batch)
        self.base.order_values(wanted=False)
        try:
            with self.chase.updating():
                suspected, derived = self._mend(added, removed, workers)
        except BaseException:
            self.is_stale = True
            self.stored.accept(batch.inverse())
            self.base.rerank(added, ABSENT_RANK)
            make_stored(self.base, removed)
            raise
        before, after = distinct_facts(*suspected), distinct_facts(*derived)
        gone, new = where(before, ~self._are_deduced(before)), where(after, ~among(after, before))
        self._size += len(added) + len(new) - len(removed) - len(gone)
        return self._changes(new, gone, [added, removed, new, before])

    def _mend(self, added: Ints, removed: Ints, workers: Workers) -> tuple[list[Ints], list[Ints]]:
        """Return the deduced facts that may be gone, and the facts that the update derived."""
        chase, budget = self.chase, max(_RERUN_SHARE * self._size, _ALWAYS_MEND)
        before, lost = [where(added, self._are_deduced(added))], [NO_ROWS]
        is_large = _FACTS_MOVED * (len(removed) + len(added)) > budget or self._needs_strata(added, removed)
        for wave in () if is_large else self.prepare().waves(removed, workers):
            if is_large := _FACTS_MOVED * len(wave) > budget:
                break
            lost.append(wave)
            budget -= len(wave) + _FACTS_PER_WAVE
        before += [where(wave, wave[:, RANK] > 0) for wave in lost]
        if is_large:
            gone, new = self._start_again(added, removed, workers)
            return before + gone, new
        delta = [where(added, make_stored(self.base, added))] if len(added) else []
        for rows in delta:
            rows[:, RANK] = ABSENT_RANK
        after = self.prepare().rederive(np.concatenate(lost), workers) if len(removed) else []
        return before, after + chase.resume(delta + after, workers)

    def _needs_strata(self, *parts: Ints) -> bool:
        """Whether these facts can change what a negation or an operation reads or gives."""
        if not self._delicate:
            return False
        vocabulary, rows = self.base.vocabulary, np.concatenate(parts)
        arcs = map(vocabulary.predicate, np.unique(rows[:, ARC]).tolist())
        labels = vocabulary.labels.decode(np.unique(rows[vocabulary.are_of(rows, LABEL), TARGET]))
        keys = [*map(_key_of, arcs), *(("label", name) for name in labels)]
        return not self._delicate.isdisjoint(keys)

    def _start_again(self, added: Ints, removed: Ints, workers: Workers) -> tuple[list[Ints], list[Ints]]:
        """Apply a batch by a new chase. Return the facts that only the old one deduced, and only the new."""
        old, arcs = copy(self.base), self._arcs_in_use()
        self.rerun(workers, added, removed)
        tasks = [(old, k, self.base) for k in arcs] + [(self.base, k, old) for k in self._arcs_in_use()]
        found = workers.share(lambda task: FactBase.deduced_only_here(*task), tasks)
        return found[: len(arcs)], found[len(arcs) :]

    def rerun(self, workers: Workers, added: Ints = NO_ROWS, removed: Ints = NO_ROWS) -> None:
        """Forget what was deduced, change the stored facts, and chase them from the start."""
        base = self.base
        # After a failure, an `ASKED` fact may lack its answer.
        arcs = set(self._arcs_in_use()) - set(base.vocabulary.arcs_of(ASKED) if self.is_stale else ())
        kept = np.concatenate([NO_ROWS, *(base.appended(arc, limit=1) for arc in arcs)])
        self._retraction = None
        self.chase.forget()
        base.add(kept)
        base.rerank(removed, ABSENT_RANK)
        make_stored(base, added)
        self.chase.run(workers)
        self.is_stale = False

    def _arcs_in_use(self) -> list[int]:
        used = 2 * np.flatnonzero(self.base.facts.directories[::2].any(axis=1))
        return [arc for arc in used.tolist() if arc != self.base.arc(CELLS)]

    def _changes(self, new: Ints, gone: Ints, touched: list[Ints]) -> pl.DataFrame:
        if self.chase.logic.effects:
            new_unknown, gone_unknown = self._track_unknown(np.concatenate(touched))
            return change_table(self._table(new, new_unknown), self._table(gone, gone_unknown))
        table = edge_changes(self.base, new, gone)
        return change_table(self._table(new, set()), self._table(gone, set())) if table is None else table

    def _are_deduced(self, rows: Ints) -> Flags:
        ranks = self.base.ranks(rows)
        return (ranks > 0) & (ranks < ABSENT_RANK)

    def _unknown_among(self, chosen: Ints | None) -> set[Cell]:
        cells = still_unknown(self.chase, chosen)
        return set(map(tuple, self.chase.cells().keys(cells).tolist()))

    def _track_unknown(self, facts: Ints) -> tuple[set[Cell], set[Cell]]:
        """The cells of these facts that became unknown, and those that ceased to be."""
        touched = facts[self.base.vocabulary.are_of(facts, ATTRIBUTE)]
        touched = distinct_facts(rows_of(touched[:, ARC], touched[:, SOURCE], 0, 0))
        cells = self.chase.cells().find(touched[:, ARC], touched[:, SOURCE])
        now = self._unknown_among(cells[cells >= 0])
        then = self._unknown.intersection(map(tuple, touched[:, :TARGET].tolist()))
        self._unknown -= then
        self._unknown |= now
        return now - then, then - now

    def _table(self, rows: Ints, unknown: set[Cell]) -> pl.DataFrame:
        base = self.base
        shown = base.vocabulary.are_of(rows, EDGE, LABEL)
        if self.chase.logic.effects or base.computed_attributes:
            shown |= base.vocabulary.are_of(rows, ATTRIBUTE) & is_known(base, rows[:, TARGET])
        rows = where(rows, shown)
        table = base.vocabulary.decode(rows) if len(rows) else NO_FACTS
        if not unknown:
            return table
        arcs, nodes = np.array(list(unknown)).T
        subjects, names = base.vocabulary.nodes.decode(nodes), base.vocabulary.relation_names()
        return pl.concat([table, fact_rows(subjects, names.gather(arcs >> 1), "#", UNKNOWN)])
