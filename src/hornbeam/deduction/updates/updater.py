"""Keeping a chase current while its stored facts change."""

from copy import copy

import numpy as np
import polars as pl

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.watch import arcs_in
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import ASKED, CELLS
from hornbeam.deduction.updates.base_facts import BaseFacts, EncodedBatch, make_stored
from hornbeam.deduction.updates.change_table import change_table
from hornbeam.deduction.updates.retraction import Retraction
from hornbeam.deduction.updates.shown_facts import shown_among, unknown_values
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import NO_ROWS, RANK, TARGET, where
from hornbeam.graph.vocabulary import ANY_EDGE_KIND, ANY_NODE_KIND, TYPES, Predicate
from hornbeam.rules.strata import Key, feeding, uses_of
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

# Work is counted in facts of a new chase, where each stored or deduced fact counts 1. Seconds would make
# the choice, and so the proofs, differ between runs. The figures come from the workloads of the benchmark.
_SEARCH = 2.5
"""The work of searching forwards or backwards from one fact."""
_STEP = 750
"""The work of one step of retraction, however small it is."""
_SEARCHES, _SEARCHES_IN_RECURSION = 2, 10
"""Retraction takes about this many searches, times the facts of the chase, times a batch's share."""
_BUDGET = 0.7
"""The share of a new chase's work that retraction may take. Mending the rest takes about half as much."""
_ALWAYS_MEND = 30_000


def _is_recursive(logic: LogicProgram) -> bool:
    """Whether a clause of several links reads what it derives. Longer cycles show only as they are mended."""
    types = logic.base.vocabulary.arc(TYPES)
    return any(
        link.arc == arc and (arc != types or link.target == target)
        for number, (arc, _, target), _ in logic.heads()
        if len(links := logic.deriving[number].body.links) > 1 and logic.deriving[number].copied is None
        for link in links
    )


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
        self.stored = BaseFacts(chase.base, chase.logic.fact_nodes())
        self._retraction: Retraction | None = None
        self.has_rerun = False
        self.grown: set[int] | None = None
        """The arcs to which the last batch gave facts."""
        self.is_stale = False
        """Whether a batch failed midway. The stored facts are then as before it, and `rerun` is due."""
        self._stored_count, self._deduced_count = len(self.base.graph), chase.state.deduced_count
        self._delicate = _delicate_keys(chase.logic)
        self._searches = _SEARCHES_IN_RECURSION if _is_recursive(chase.logic) else _SEARCHES

    def prepare(self) -> Retraction:
        """Make the plans and indexes for incremental updates, which a rerun does not need."""
        self._retraction = self._retraction or Retraction(self.chase)
        return self._retraction

    def apply(self, batch: EncodedBatch, workers: Workers) -> pl.DataFrame:
        """Change the stored facts, and return the changes to the deduced ones."""
        added, removed = self.stored.accept(batch)
        base = self.base
        base.order_values(wanted=False)
        try:
            with self.chase.updating():
                before, after = self._mend(added, removed, workers)
        except BaseException:
            self.is_stale = True
            self.stored.accept(batch.inverse())
            base.rerank(added, ABSENT_RANK)
            make_stored(base, removed)
            raise
        self._stored_count += len(added) - len(removed)
        self._deduced_count += sum(map(len, after)) - sum(map(len, before))
        self.grown = arcs_in([*after, added])
        self.chase.watch.note_update([*after, added], [*before, removed])
        was_unknown, is_unknown = unknown_values(self.chase, [*before, removed], [*after, added])
        before, after = [*shown_among(base, before), was_unknown], [*shown_among(base, after), is_unknown]
        return change_table(base.vocabulary, before, after, workers)

    def _mend(self, added: Ints, removed: Ints, workers: Workers) -> tuple[list[Ints], list[Ints]]:
        """Return the facts that ceased to be deduced, and those that came to be. A fact may be in both."""
        before = [where(added, self.base.ranks(added) < ABSENT_RANK)]
        budget = self._budget

        def affords(searches: int) -> bool:
            nonlocal budget
            budget -= _SEARCH * searches + _STEP
            return budget >= 0

        lost, is_done = list[Ints](), False
        if not self.needs_rerun(added, removed):
            lost, is_done = self.prepare().retract(removed, affords, workers)
        before += [where(facts, facts[:, RANK] > 0) for facts in lost]
        if not is_done:
            gone, new = self._start_again(added, removed, workers)
            return before + gone, new
        delta = [where(added, make_stored(self.base, added))] if len(added) else []
        for rows in delta:
            rows[:, RANK] = ABSENT_RANK
        after = self.prepare().rederive(np.concatenate(lost), workers) if len(removed) else []
        return before, after + self.chase.resume(delta + after, workers)

    def needs_rerun(self, added: Ints, removed: Ints) -> bool:
        """Whether it is clear from the start that these facts call for a new chase."""
        share = (len(added) + len(removed)) / max(self._stored_count, 1)
        expected = share * (self._stored_count + self._deduced_count) * self._searches * _SEARCH
        return expected > self._budget or self._needs_strata(added, removed)

    @property
    def _budget(self) -> float:
        return max(_BUDGET * (self._stored_count + self._deduced_count), _ALWAYS_MEND)

    def _needs_strata(self, *parts: Ints) -> bool:
        """Whether these facts can change what a negation or an operation reads or gives."""
        if not self._delicate:
            return False
        vocabulary, rows = self.base.vocabulary, np.concatenate(parts)
        arcs = map(vocabulary.predicate, arcs_in([rows]))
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
        self._retraction, self.has_rerun = None, True
        self.chase.forget()
        base.add(kept)
        base.rerank(removed, ABSENT_RANK)
        make_stored(base, added)
        self.chase.run(workers)
        self.is_stale = False

    def _arcs_in_use(self) -> list[int]:
        used = 2 * np.flatnonzero(self.base.facts.directories[::2].any(axis=1))
        return [arc for arc in used.tolist() if arc != self.base.arc(CELLS)]
