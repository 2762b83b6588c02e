"""A chase that takes updates, recovers from a failed one, and can be reindexed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from hornbeam.deduction.backend import ChaseInputs
from hornbeam.deduction.chase.chase import Chase, chased
from hornbeam.deduction.chase.merging import merged_groups
from hornbeam.deduction.chase.results import deduced_facts
from hornbeam.deduction.chase.spelling import write_part
from hornbeam.deduction.explain.why import Miss, nearest_miss
from hornbeam.deduction.updates.base_facts import NO_BATCH, EncodedBatch
from hornbeam.deduction.updates.batches import batch_of_edges
from hornbeam.deduction.updates.change_table import change_table
from hornbeam.deduction.updates.changes import NO_CHANGES, notice_absent, without
from hornbeam.deduction.updates.difference import difference, difference_by_id
from hornbeam.deduction.updates.shown_facts import every_shown
from hornbeam.deduction.updates.updater import Updater
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS, NODE
from hornbeam.graph.edge_properties import with_edge_properties
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import BLANK, SAME_AS
from hornbeam.graph.notation import Notation, respelled, split_spellings
from hornbeam.graph.rows import NO_ROWS
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE, Predicate
from hornbeam.io.graphs.reading import read_facts
from hornbeam.matching.matches import all_matches
from hornbeam.matching.undecided import warn_of_undecided
from hornbeam.rules.functions import AS_WRITTEN
from hornbeam.rules.syntax import (
    Call,
    Literal,
    NamedEdge,
    Rule,
    Triple,
    format_literal,
    has_class_variable,
    parts_in,
)
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.workers import Workers


def _has_unknowns(*tables: pl.DataFrame) -> bool:
    return any(len(table) and (table["kind"] == UNKNOWN).any() for table in tables)


class MaintainedChase:
    """The `Backend` of one process."""

    def __init__(self, chase: Chase, threads: int | None) -> None:
        self._chase, self.threads = chase, threads
        self._updater: Updater | None = None
        self.notation = chase.base.graph.notation
        self.edge_properties = chase.base.graph.edge_properties
        self.is_as_read = True
        """Whether the chase's graph still holds exactly the stored facts."""
        self.is_stored = False
        """Whether a store follows it. A store saves each new chase, and that takes a new graph anyway."""

    @property
    def rules(self) -> Sequence[Rule]:
        return self._chase.selection.given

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

    def deduced(self) -> Iterator[pl.DataFrame]:
        self.chase.write_out(self.threads)
        return map(self._without_trivia, deduced_facts(self.chase, self.threads))

    def _without_trivia(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Where `owl:sameAs` merges nodes, it goes without saying that each is the same as itself."""
        if not self._merges_by_same_as:
            return facts
        return facts.remove(pl.col("subject") == pl.col("object"), relation=SAME_AS, kind=EDGE)

    @cached_property
    def _merges_by_same_as(self) -> bool:
        bodies = (rule.body for rule in self.rules if rule.merges)
        return any(getattr(literal, "relation", None) == SAME_AS for body in bodies for literal in body)

    def write_parts(self, folder: Path, spellings: pl.DataFrame) -> int:
        rows = 0
        for number, part in enumerate(self.deduced()):
            write_part(part, spellings, folder, number)
            rows += len(part)
        return rows

    def count(self, relation: str) -> int:
        self.chase.write_out(self.threads)
        base, predicate = self.chase.base, Predicate(EDGE, relation)
        return base.count(base.arc(predicate)) if predicate in base.vocabulary else 0

    def merges(self) -> pl.DataFrame:
        return merged_groups(self.chase.base)

    def warn_of_undecided(self, has_new_values: bool) -> None:
        logic = self.chase.logic
        if has_new_values or logic.has_operations:
            for number, (clause, *_) in enumerate(logic.denials):  # No round has worked out their formulas.
                if clause.body.operations and self.chase.watch.may_match(number):
                    deque(all_matches(logic.base, clause.body, []), maxlen=0)
            warn_of_undecided(logic.translations, self._updater.grown if self._updater else None)

    def behind_conflicts(self) -> Chase:
        return self.chase

    def behind_feedback(self) -> Chase:
        return self.chase

    def behind_fact(self, fact: Literal) -> Chase:
        return self.chase

    def miss(self, fact: Literal) -> Miss:
        if self.is_as_read:
            asked = Rule((), (fact,), origin=format_literal(fact))
            warn_of_unknown_names(self.chase.base.graph, [asked], defining=self.rules)
        return nearest_miss(self.chase, fact)

    def close(self) -> None:
        pass

    def blank_nodes(self) -> set[str]:
        vocabulary = self.chase.base.vocabulary
        names = pl.concat([vocabulary.nodes.series, vocabulary.labels.series])
        return set(names.filter(names.str.starts_with(BLANK)))

    def highest_unknown(self) -> int:
        base = self.chase.base
        numbers = base.graph.values.decode(base.unknown_values)["text"].str.slice(1)
        return max(numbers.cast(pl.Int64, strict=False).drop_nulls(), default=-1)

    def values_of(self, attributes: list[str]) -> pl.DataFrame:
        base, predicates = self.chase.base, (Predicate(ATTRIBUTE, name) for name in attributes)
        parts = (base.rows(base.arc(p), limit=1) for p in predicates if p in base.vocabulary)
        return base.vocabulary.decode(np.concatenate([NO_ROWS, *parts]))

    def stored_facts(self) -> pl.DataFrame:
        facts = respelled(self.updater.stored.frame(), self.notation.spellings)
        return with_edge_properties(facts, self.edge_properties)

    def batch_to(self, graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
        are_alike = self.notation.spellings.equals(graph.notation.spellings) and self.edge_properties.equals(
            graph.edge_properties
        )
        if are_alike and not len(graph.values.unknown_ids()):  # Reading numbers unknown values afresh.
            return difference_by_id(self.updater.stored, graph)
        return difference(self.stored_facts(), read_facts(graph))

    def inputs(self) -> ChaseInputs:
        if not self.is_as_read:
            self._chase = self._chased_again(self.notation.spellings, self.edge_properties, NO_BATCH)
            self._updater, self.is_as_read = None, True
        chase = self.chase
        graph = replace(chase.base.graph, notation=self.notation, edge_properties=self.edge_properties)
        return ChaseInputs(graph, self.rules, chase.predictions.predictors, chase.given_max_facts)

    def _stored_among(self, facts: pl.DataFrame) -> pl.DataFrame:
        stored = self.updater.stored
        return stored.table(stored.batch(NO_FACTS, facts).removed, [])

    def _needs_rebuilding(self, add: pl.DataFrame, remove: pl.DataFrame, batch: EncodedBatch) -> bool:
        """Whether the rules must be compiled again, as for unknown values, merges or `as`."""
        return (
            self._reads_notation
            or self._chase.logic.is_merging
            or _has_unknowns(add, remove)
            or self._chase.selection.is_outdated_by(add)
            or (self.is_stored and self.updater.needs_rerun(batch.added, batch.removed))
        )

    @property
    def was_mended(self) -> bool:
        """Whether every batch since the graph was indexed was applied without a new chase."""
        return not self.is_as_read and not self.updater.has_rerun

    @cached_property
    def _reads_notation(self) -> bool:
        parts = parts_in(k for rule in self.rules if not rule.is_plain for k in rule.head + rule.body)
        is_read = any(
            isinstance(k, NamedEdge | Triple) or (isinstance(k, Call) and k.function in AS_WRITTEN)
            for k in parts
        )
        return is_read or any(
            map(has_class_variable, parts_in(k for rule in self.rules for k in rule.head + rule.body))
        )

    def undoing(self, add: pl.DataFrame, remove: pl.DataFrame) -> Callable[[], None]:
        """A function that undoes this batch. Make it before the batch is applied."""
        before = self._chase, self._updater, self.is_as_read
        notation, properties = self.notation, self.edge_properties
        add, remove, _ = batch_of_edges(properties, split_spellings(add)[0], split_spellings(remove)[0])
        tables, table, batch = None, self.updater.stored.table, self.updater.stored.batch(add, remove)
        if not self._needs_rebuilding(add, remove, batch):
            tables = table(batch.removed, batch.unlisted), table(batch.added, batch.listed)

        def undo() -> None:
            if tables:
                self.update(*tables, is_repeated=True)
            else:
                self._chase, self._updater, self.is_as_read = before
            self.notation, self.edge_properties = notation, properties

        return undo

    def update(self, add: pl.DataFrame, remove: pl.DataFrame, is_repeated: bool = False) -> pl.DataFrame:
        """A batch `is_repeated` if it leads to facts that were checked before, as a store's journal does."""
        notation = self.notation
        add, remove, properties = batch_of_edges(self.edge_properties, add, remove)
        if not all((table["kind"] == EDGE).all() for table in (add, remove)):
            remove = split_spellings(remove)[0]
            notation, add = notation.updated(add, remove, self._stored_among), split_spellings(add)[0]
        batch = self.updater.stored.batch(add, remove)
        if not is_repeated and len(remove) > len(batch.removed):
            notice_absent(len(without(remove.remove(kind=NODE).unique(), add)) - len(batch.removed))
        rebuild = partial(self._rebuild, notation.spellings, properties)
        if self._needs_rebuilding(add, remove, batch):
            is_same = batch.is_empty and notation is self.notation and properties is self.edge_properties
            changes = NO_CHANGES if is_same else rebuild(batch)
        else:
            changes = self._mend(batch, None if is_repeated else rebuild)
        self.notation, self.edge_properties = notation, properties
        return self._without_trivia(changes)

    def _rebuild(
        self, spellings: pl.DataFrame, properties: pl.DataFrame, batch: EncodedBatch
    ) -> pl.DataFrame:
        self.chase.write_out(self.threads)
        old, new = self.chase, self._chased_again(spellings, properties, batch)
        vocabulary = old.base.vocabulary
        with Workers(self.threads) as workers:
            changes = change_table(
                vocabulary, every_shown(old, vocabulary), every_shown(new, vocabulary), workers
            )
        self._chase, self._updater, self.is_as_read = new, None, True
        return changes

    def _mend(
        self, batch: EncodedBatch, rebuild: Callable[[EncodedBatch], pl.DataFrame] | None
    ) -> pl.DataFrame:
        """`rebuild` is for a batch that turns out to bring the first merge."""
        updater, self.is_as_read = self.updater, False
        with Workers(self.threads) as workers:
            changes = updater.apply(batch, workers)
            if rebuild is None or not self._chase.needs_merging():
                return changes
            try:
                changes = pl.concat([changes, rebuild(NO_BATCH)])
            except BaseException:
                updater.apply(batch.inverse(), workers)
                raise
        return changes.unique(FACT_COLUMNS, keep="none").sort(FACT_COLUMNS)

    def _chased_again(self, spellings: pl.DataFrame, properties: pl.DataFrame, batch: EncodedBatch) -> Chase:
        """Chase a new graph of the stored facts. This drops removal marks and old names."""
        old, graph = self.chase, self.updater.stored.graph(batch)
        graph = replace(graph, notation=Notation(spellings), edge_properties=properties)
        chase = chased(graph, self.rules, old.predictions.predictors, old.given_max_facts, self.threads)
        chase.write_out(self.threads)  # It may fail, and then nothing has changed.
        return chase
