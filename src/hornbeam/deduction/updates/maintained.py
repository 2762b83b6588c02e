"""A chase that takes updates, recovers from a failed one, and can be reindexed."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from hornbeam.deduction.chase.chase import Chase, chased
from hornbeam.deduction.chase.results import deduced_facts
from hornbeam.deduction.chase.spelling import write_part
from hornbeam.deduction.explain.why import Miss, nearest_miss
from hornbeam.deduction.updates.base_facts import BaseFacts
from hornbeam.deduction.updates.changes import changes_between, notice_absent, unnumbered, without
from hornbeam.deduction.updates.updater import Updater
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS, NODE
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import BLANK
from hornbeam.graph.notation import respelled, split_spellings
from hornbeam.graph.rows import NO_ROWS, RANK
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE, Predicate
from hornbeam.rules.syntax import Literal, Rule, format_literal
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.workers import Workers


def difference(stored: pl.DataFrame, wanted: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to add and to remove so that `stored` becomes `wanted`, spellings included."""
    remove = without(stored, wanted)
    # A removal takes a value away in all its spellings, so those that stay are added again.
    is_respelled = pl.struct(FACT_COLUMNS).is_in(split_spellings(remove)[0].to_struct().implode())
    again = wanted.filter(split_spellings(wanted)[0].select(is_respelled).to_series())
    return pl.concat([without(wanted, stored), again]), remove


def _has_unknowns(*tables: pl.DataFrame) -> bool:
    return any(len(table) and (table["kind"] == UNKNOWN).any() for table in tables)


class MaintainedChase:
    """The `Backend` of one process."""

    def __init__(self, chase: Chase, threads: int | None) -> None:
        self._chase, self.threads = chase, threads
        self._updater: Updater | None = None
        self.notation = chase.base.graph.notation
        self.is_as_read = True
        """Whether the chase's graph still holds exactly the stored facts."""

    @property
    def rules(self) -> Sequence[Rule]:
        return self._chase.rules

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
        return deduced_facts(self.chase, self.threads)

    def write_parts(self, folder: Path, spellings: pl.DataFrame) -> int:
        rows = 0
        for number, part in enumerate(self.deduced()):
            write_part(part, spellings, folder, number)
            rows += len(part)
        return rows

    def count(self, relation: str) -> int:
        base, predicate = self.chase.base, Predicate(EDGE, relation)
        return base.count(base.arc(predicate)) if predicate in base.vocabulary else 0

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
        rows = np.concatenate(
            [NO_ROWS, *(base.rows(base.arc(p)) for p in predicates if p in base.vocabulary)]
        )
        return base.vocabulary.decode(rows[rows[:, RANK] == 0])

    def _canonical_facts(self) -> pl.DataFrame:
        return (self._updater.stored if self._updater else BaseFacts(self.chase)).frame()

    def stored_facts(self) -> pl.DataFrame:
        return respelled(self._canonical_facts(), self.notation.spellings)

    def _stored_among(self, facts: pl.DataFrame) -> pl.DataFrame:
        stored = self.updater.stored
        return stored.table(stored.batch(NO_FACTS, facts).removed, [])

    def undoing(self, add: pl.DataFrame, remove: pl.DataFrame) -> Callable[[], None]:
        """A function that undoes this batch. Make it before the batch is applied."""
        add, remove, notation = split_spellings(add)[0], split_spellings(remove)[0], self.notation
        if _has_unknowns(add, remove):
            stored = self._canonical_facts()
            tables = remove.join(stored, FACT_COLUMNS, "semi"), without(add, stored)
        else:
            table, batch = self.updater.stored.table, self.updater.stored.batch(add, remove)
            tables = table(batch.removed, batch.unlisted), table(batch.added, batch.listed)

        def undo() -> None:
            self.update(*tables, quiet=True)
            self.notation = notation

        return undo

    def update(self, add: pl.DataFrame, remove: pl.DataFrame, quiet: bool = False) -> pl.DataFrame:
        notation = self.notation
        if not all((table["kind"] == EDGE).all() for table in (add, remove)):
            remove = split_spellings(remove)[0]
            notation, add = notation.updated(add, remove, self._stored_among), split_spellings(add)[0]
        changes = self._rebuild(add, remove) if _has_unknowns(add, remove) else self._mend(add, remove, quiet)
        self.notation = notation
        return changes

    def _rebuild(self, add: pl.DataFrame, remove: pl.DataFrame) -> pl.DataFrame:
        """Compile and chase afresh, since the clauses depend on the stored unknown values."""
        before = unnumbered(pl.concat(deduced_facts(self.chase)))
        self.reindex(pl.concat([without(self._canonical_facts(), remove), add]))
        return changes_between(before, unnumbered(pl.concat(deduced_facts(self.chase))))

    def _mend(self, add: pl.DataFrame, remove: pl.DataFrame, quiet: bool) -> pl.DataFrame:
        updater = self.updater
        batch = updater.stored.batch(add, remove)
        if not quiet and len(remove) > len(batch.removed):
            notice_absent(len(without(remove.remove(kind=NODE).unique(), add)) - len(batch.removed))
        self.is_as_read = False
        with Workers(self.threads) as workers:
            return updater.apply(batch, workers)

    def reindex(self, stored: pl.DataFrame | None = None) -> None:
        """Chase a new graph of the stored facts, or of `stored`. This drops removal marks and old names."""
        old = self.chase
        graph = Graph.from_facts(self._canonical_facts() if stored is None else stored)
        chase = chased(graph, old.rules, old.predictions.predictors, old.given_max_facts, self.threads)
        self._chase, self._updater, self.is_as_read = chase, None, True
