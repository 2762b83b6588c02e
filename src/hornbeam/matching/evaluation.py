"""Running a pattern's operations on a batch of matches, on one machine or on every member of a team.

Each step is a generator, since on a team it waits for the other members. All members take the same steps in
the same order, however few rows they have.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.graph.columns import NODE, fact_rows
from hornbeam.graph.notation import respelled
from hornbeam.graph.values import Value
from hornbeam.matching.computing.arithmetic import Numbers, operated, sums, whole_numbers
from hornbeam.matching.computing.columns import (
    Column,
    TermColumn,
    as_fractions,
    as_terms,
    extremes,
    is_short_decimal,
    term_codes,
    terms_with,
)
from hornbeam.matching.computing.formulas import Formula, Operand, failure, operands_of, work_out
from hornbeam.matching.operations import (
    Aggregation,
    AntiJoin,
    Assign,
    Filter,
    HashJoin,
    IndexJoin,
    Respelling,
    Site,
    variables_read,
)
from hornbeam.matching.pairing import connecting_pairs
from hornbeam.matching.pattern import Operation, Pattern, fresh_variable
from hornbeam.rules.syntax import format_value
from hornbeam.runtime.arrays import Flags, Ints, Longs, distinct_rows, rows_of
from hornbeam.runtime.sorted_keys import Ids, dense_codes, occurrences, pair_keys

SEED_ROW = fresh_variable()
"""The column that says which seed a match came from."""
_DOUBT = fresh_variable()
"""The column that marks a match on which a comparison could not be made. It is 0 for the others."""


class FactSource(Protocol):
    repeats_matches: bool
    spellings: pl.DataFrame

    def search(
        self, pattern: Pattern, seed: Sequence[int], rows: Ints, wanted: Sequence[int]
    ) -> Exchanges[Ints]:
        """Rows (position in `rows`, *wanted) for a pattern without operations, in any order."""
        ...

    def names(self, ids: Ints) -> Exchanges[pl.Series]: ...

    def values(self, ids: Ints) -> Exchanges[pl.DataFrame]: ...

    def intern(self, values: pl.DataFrame) -> Exchanges[Ints]:
        """The id of each `kind text`, which is appended if it is new."""
        ...


class Bindings(NamedTuple):
    """Matches, as a column for each variable. An aggregate's result has no ids until something needs them."""

    size: int
    columns: dict[int, Any]

    @classmethod
    def of(cls, terms: Sequence[int], rows: Ints) -> "Bindings":
        return cls(len(rows), dict(zip(terms, rows.T, strict=False)))

    def take(self, rows: Ids) -> "Bindings":
        return Bindings(len(rows), {term: column.take(rows) for term, column in self.columns.items()})

    def where(self, kept: Flags) -> "Bindings":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def joined(self, columns: Mapping[int, Any]) -> "Bindings":
        return Bindings(self.size, {**self.columns, **columns})


class Evaluator:
    def __init__(self, source: FactSource) -> None:
        self.source = source

    def matches(
        self, pattern: Pattern, seed: Sequence[int], rows: Ints, wanted: Sequence[int]
    ) -> Exchanges[Bindings]:
        """The matches that extend each row of ids for the terms `seed`."""
        inputs = pattern.inputs(wanted)
        found = yield from self.source.search(pattern.bare, seed, rows, inputs)
        return (yield from self.finish(pattern, Bindings.of([SEED_ROW, *inputs], found)))

    def finish(self, pattern: Pattern, rows: Bindings) -> Exchanges[Bindings]:
        """A comparison that cannot be made is a fault only if the others hold, so a rule can guard it."""
        doubts: list[Callable[[Longs], None]] = []
        for operation in pattern.operations:
            if isinstance(operation, Filter):
                rows = yield from self._filter(operation, rows, doubts)
            else:
                rows = yield from self._run(operation, rows)
        if not doubts:
            return rows
        marks = rows.columns.pop(_DOUBT)
        for number, report in enumerate(doubts, 1):
            report(marks[marks >> 32 == number] & 0xFFFFFFFF)
        return rows.where(marks == 0)

    def id_rows(self, rows: Bindings, terms: Sequence[int]) -> Exchanges[Ints]:
        table = np.empty((rows.size, len(terms)), np.int32)
        for position, term in enumerate(terms):
            table[:, position] = yield from self._column_ids(rows, term)
        return table

    def _column_ids(self, rows: Bindings, term: int) -> Exchanges[Ints]:
        column = rows.columns[term] if term < 0 else np.full(rows.size, term, np.int32)
        return (yield from self._ids(column)) if isinstance(column, Numbers) else column

    def _run(self, operation: Operation, rows: Bindings) -> Exchanges[Bindings]:
        match operation:
            case Assign():
                column = yield from self._defined(operation.formula, rows, operation.site)
                ids = yield from self._ids(column)
                return rows.joined({operation.binds[0]: ids}).where(column.are_defined)
            case AntiJoin():
                groups, keys = yield from self._keys(operation, rows)
                found = yield from self.matches(operation.body, operation.reads, keys, [])
                return rows.where(np.bincount(found.columns[SEED_ROW], minlength=len(keys))[groups] == 0)
            case Aggregation():
                return (yield from self._aggregate(operation, rows))
            case HashJoin():
                return (yield from self._hash_join(operation, rows))
            case IndexJoin():
                keys = yield from self.id_rows(rows, operation.reads)
                found = yield from self.matches(operation.body, operation.reads, keys, operation.binds)
                found = found.take(np.argsort(found.columns[SEED_ROW], kind="stable"))
                return rows.take(found.columns.pop(SEED_ROW)).joined(found.columns)
        assert isinstance(operation, Respelling)
        return (yield from self._respell(operation, rows))

    def _operands(self, formula: Formula, rows: Bindings) -> Exchanges[dict[Operand, Column]]:
        columns = {}
        for operand in operands_of(formula):
            given = rows.columns[operand.term] if operand.term < 0 else np.full(rows.size, operand.term)
            columns[operand] = (
                given if isinstance(given, Numbers) else (yield from self._terms(given, operand.is_node))
            )
        return columns

    def _terms(self, ids: Ints, are_nodes: bool = False) -> Exchanges[TermColumn]:
        rows, firsts = dense_codes([ids], len(ids))
        if are_nodes:
            return terms_with(NODE, (yield from self.source.names(ids[firsts])), rows)
        return TermColumn((yield from self.source.values(ids[firsts])), rows)

    def _ids(self, column: Column) -> Exchanges[Ints]:
        """A row with no value gets the id 0."""
        table, rows = as_terms(column)
        used = np.flatnonzero(
            (np.bincount(rows, minlength=len(table)) > 0) & table["text"].is_not_null().to_numpy()
        )
        ids = np.zeros(len(table), np.int32)
        ids[used] = yield from self.source.intern(table[used])
        return ids.take(rows)

    def _defined(self, formula: Formula, rows: Bindings, site: Site) -> Exchanges[Column]:
        """A formula's value, with a report if it lacks one somewhere."""
        operands = yield from self._operands(formula, rows)
        column = work_out(formula, operands, rows.size)
        _report(site, formula, operands, np.flatnonzero(~column.are_defined))
        return column

    def _filter(
        self, test: Filter, rows: Bindings, doubts: list[Callable[[Longs], None]]
    ) -> Exchanges[Bindings]:
        operands = yield from self._operands(test.formula, rows)
        holds, are_decided = cast(Numbers, work_out(test.formula, operands, rows.size))
        if not are_decided.all():
            doubts.append(partial(_report, test.site, test.formula, operands))
            marks = np.where(are_decided, 0, len(doubts) << 32 | np.arange(rows.size))
            earlier = rows.columns.get(_DOUBT, marks)
            rows = rows.joined({_DOUBT: np.where(earlier, earlier, marks)})
        return rows.where(holds == are_decided)

    def _keys(self, operation: Operation, rows: Bindings) -> Exchanges[tuple[Longs, Ints]]:
        """Each row's group, and for each group the ids that the operation reads."""
        keys = yield from self.id_rows(rows, operation.reads)
        groups, firsts = dense_codes(list(keys.T), rows.size)
        return groups, keys.take(firsts, axis=0)

    def _aggregate(self, aggregation: Aggregation, rows: Bindings) -> Exchanges[Bindings]:
        groups, keys = yield from self._keys(aggregation, rows)
        owners, firsts, is_sound = yield from self._tuples(aggregation, keys)
        function, sizes = aggregation.aggregate.function, np.bincount(owners, minlength=len(keys))
        result: Any = whole_numbers(sizes)
        if function != "count":
            values = firsts if isinstance(firsts, Numbers) else (yield from self._terms(firsts))
            if function in ("min", "max"):
                values = as_terms(values)
                entries = extremes(values, owners, len(keys), function == "max")
                ids = np.zeros(len(values.table) + 1, np.int32)
                ids[values.rows] = firsts
                result, has_value = ids[entries], entries >= 0
            else:
                numbers = as_fractions(values)
                usable = np.flatnonzero(numbers.are_defined)
                total = sums(numbers.take(usable), owners[usable], len(keys))
                result = total if function == "sum" else operated("/", total, result)
                has_value = result.are_defined & (np.bincount(owners[usable], minlength=len(keys)) == sizes)
            if len(failed := np.flatnonzero(~has_value & (sizes > 0))) and not aggregation.site.fault:
                table, listed = as_terms(values)
                shown = table[listed[owners == failed[0]]].unique("kind", maintain_order=True)
                words = ", ".join(format_value(Value(*value))[:120] for value in shown.rows())
                aggregation.site.fault = f"cannot work out the {function} of values such as {words}"
            is_sound &= has_value
        return rows.joined({aggregation.binds[0]: result.take(groups)}).where(is_sound[groups])

    def _tuples(self, aggregation: Aggregation, keys: Ints) -> Exchanges[tuple[Ints, Ints | Numbers, Flags]]:
        """The group and first term of each distinct tuple, and for each group whether all have a value."""
        body, terms = aggregation.body, aggregation.terms
        found = yield from self.matches(body, aggregation.reads, keys, variables_read(*terms))
        operands = [term.term for term in terms if isinstance(term, Operand)]
        owners, is_sound = found.columns[SEED_ROW], np.ones(len(keys), np.bool_)
        is_one_each = not (self.source.repeats_matches or body.operations) and set(body.variables) <= {
            *aggregation.reads,
            *operands,
        }
        columns = []
        for term in terms:
            if isinstance(term, Operand):
                columns.append((yield from self._column_ids(found, term.term)))
                continue
            column = yield from self._defined(term, found, aggregation.site)
            # An amount needs no id if the other terms tell the tuples apart, and it needs no rounding.
            is_an_amount = (
                aggregation.aggregate.function in ("sum", "mean")
                and len(operands) == len(terms) - 1
                and not columns
            )
            if is_an_amount and not self.source.repeats_matches and is_short_decimal(column):
                others = yield from self.id_rows(found, [SEED_ROW, *operands])
                if len(distinct_rows(others)) == found.size:
                    return owners, cast(Numbers, column), is_sound
            is_sound[owners[~column.are_defined]] = False
            columns.append((yield from self._ids(column)))
        if not is_one_each:
            owners, *columns = distinct_rows(rows_of(owners, *columns)).T
        kept = slice(None) if is_sound.all() else is_sound[owners]
        return owners[kept], columns[0][kept], is_sound

    def _hash_join(self, join: HashJoin, rows: Bindings) -> Exchanges[Bindings]:
        others = yield from self.matches(join.body, [], np.empty((1, 0), np.int32), join.binds)
        del others.columns[SEED_ROW]
        ours = as_terms((yield from self._defined(join.ours, rows, join.site)))
        theirs = as_terms((yield from self._defined(join.theirs, others, join.site)))
        our_codes, their_codes = term_codes(ours, theirs)
        order = np.flatnonzero(theirs.are_defined)
        if join.apart:
            own, other = rows.columns[join.apart[0]], others.columns[join.apart[1]]
            lefts, rights = connecting_pairs(pair_keys(our_codes, own), pair_keys(their_codes, other)[order])
            return rows.take(lefts).joined(others.take(order[rights]).columns)
        order = order[np.argsort(their_codes[order], kind="stable")]
        lefts, rights = occurrences(their_codes[order], our_codes)
        return rows.take(lefts).joined(others.take(order[rights]).columns)

    def _respell(self, respelling: Respelling, rows: Bindings) -> Exchanges[Bindings]:
        nodes, ids = (yield from self.id_rows(rows, respelling.reads)).T
        subjects, (kinds, texts) = (yield from self.source.names(nodes)), (yield from self.source.values(ids))
        facts = fact_rows(subjects, respelling.attribute, texts, kinds).with_row_index("row")
        written = respelled(facts, self.source.spellings)
        found = yield from self.source.intern(written.select("kind", text="object"))
        return rows.take(written["row"].to_numpy()).joined({respelling.binds[0]: found})


def _report(site: Site, formula: Formula, operands: Mapping[Operand, Column], failed: Longs) -> None:
    if len(failed) and not site.fault:
        site.fault = failure(
            formula, {operand: column.take(failed[:1]) for operand, column in operands.items()}
        )
