"""Naming the likeliest wrong fact of each violation."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from hornbeam.checking.blame_support import log_odds
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import flags_at, have_label, shared_values, targets_of
from hornbeam.graph.names import ABSENT
from hornbeam.graph.notation import respelled
from hornbeam.graph.values import Value
from hornbeam.numeric.logistic import sigmoid
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, Rule, Term, format_literal
from hornbeam.runtime.arrays import Ints, distinct_rows, offsets_of, rows_of, run_starts
from hornbeam.runtime.sorted_keys import Ids
from hornbeam.runtime.workers import Workers

BLAME = pl.Schema(
    {
        **dict.fromkeys(FACT_COLUMNS, pl.String()),
        "support": pl.Float64(),
        "next_support": pl.Float64(),
        "tied_with": pl.String(),
    }
)


def blame_facts(
    graph: Graph, rules: Sequence[Rule], violations: Sequence[Ints], seed: int, workers: Workers
) -> pl.DataFrame:
    """A row of `BLAME` for each violation of each rule in turn. It is null if no stored fact takes part.

    `violations` holds, for each rule, a row with the node of each variable for each match that breaks it.
    """
    starts = offsets_of(np.array([len(matches) for matches in violations], np.int64))
    parts = [np.empty((0, 4), np.int32)]
    for rule, matches, start in zip(rules, violations, starts, strict=False):
        if len(matches):
            rows = _Suspects(graph, rule, matches).rows()
            parts.append(rows_of(rows[:, 0] + start, *rows.T[1:]))
    suspects = np.concatenate(parts)
    if not len(suspects):
        return pl.DataFrame(schema=BLAME).clear(int(starts[-1]))
    by_fact = np.lexsort(suspects.T[:0:-1])
    is_first = np.diff(suspects[by_fact, 1:], axis=0, prepend=-1).any(axis=1)
    facts, cases, numbers = suspects[by_fact[is_first], 1:], suspects[by_fact, 0], np.cumsum(is_first) - 1
    odds = log_odds(graph, facts, seed, workers)
    # One wrong fact that explains many violations is likelier than a wrong fact in each.
    standing = np.round(odds - np.log(np.bincount(numbers)), 6)
    order = np.lexsort((numbers, standing[numbers], cases))
    cases, numbers = cases[order], numbers[order]
    is_blamed = run_starts(cases)
    support = np.round(sigmoid(odds), 4)[numbers]
    next_support = np.where(np.roll(is_blamed, -1), np.nan, np.roll(support, -1))
    blamed_rows = np.cumsum(is_blamed) - 1
    is_tied = ~is_blamed & (standing[numbers] == standing[numbers[is_blamed]][blamed_rows])
    rivals = pl.Series(map(fact_text, _named(graph, facts[numbers[is_tied]]).iter_rows()), dtype=pl.String)
    ties = (
        pl.DataFrame({"row": blamed_rows[is_tied], "rival": rivals})
        .group_by("row")
        .agg(pl.col("rival").str.join("; "))
    )
    blamed = _named(graph, facts[numbers[is_blamed]]).with_columns(
        support=support[is_blamed],
        next_support=pl.Series(next_support[is_blamed]).fill_nan(None),
        tied_with=pl.repeat(None, int(is_blamed.sum()), dtype=pl.String, eager=True).scatter(
            ties["row"], ties["rival"]
        ),
    )
    places = np.full(starts[-1], len(blamed))
    places[cases[is_blamed]] = np.arange(len(blamed))
    return pl.concat([blamed, blamed.clear(1)])[places]


def fact_text(fact: tuple[str, ...]) -> str:
    """A row of a facts table as a rule would write it."""
    subject, relation, target, kind = fact
    if kind in (EDGE, LABEL):
        return format_literal(Edge(relation, subject, target) if kind == EDGE else Label(target, subject))
    return format_literal(Comparison(Attribute(subject, relation), "=", Value(kind, target)))


def facts_involved(graph: Graph, rule: Rule, matches: Ints) -> pl.DataFrame:
    """A facts table of all that could be blamed, with the number of each row's `violation`."""
    rows = _Suspects(graph, rule, matches).rows()
    return _named(graph, rows[:, 1:]).with_columns(violation=rows[:, 0])


class _Suspects:
    """The stored facts that take part in a rule's violations, as rows (violation, arc, source, target)."""

    def __init__(self, graph: Graph, rule: Rule, matches: Ints) -> None:
        self.graph, self.rule, self.matches = graph, rule, matches
        self.every = np.arange(len(matches))

    def rows(self) -> Ints:
        parts = [*map(self._matched, self.rule.body), *map(self._in_the_way, self.rule.head)]
        return distinct_rows(np.concatenate([np.empty((0, 4), np.int32), *chain(*parts)]))

    def _nodes(self, term: Term) -> Ints:
        if isinstance(term, str):
            return np.full(len(self.matches), self.graph.nodes.find(term), np.int32)
        return self.matches[:, self.rule.variables.index(term)]

    def _facts(self, arc: int, term: Term, cases: Ids, targets: Ids | int) -> Ints:
        return rows_of(cases, arc, self._nodes(term)[cases], targets)

    def _all_facts(self, arc: int, term: Term, cases: Ids) -> Ints:
        owners, targets = targets_of(self.graph, arc, self._nodes(term)[cases])
        return self._facts(arc, term, cases[owners], targets)

    def _arc(self, attribute: Attribute) -> int:
        number = self.graph.attributes.find(attribute.name)
        return ABSENT if number == ABSENT else self.graph.attribute_arc(number)

    def _matched(self, literal: Literal) -> Iterator[Ints]:
        """The facts that make a literal of the body hold."""
        graph = self.graph
        match literal:
            case Edge(str(relation), subject, target):
                yield self._facts(
                    2 * graph.relations.find(relation), subject, self.every, self._nodes(target)
                )
            case Edge(None, subject, target):
                for arc in range(0, graph.type_arc, 2):
                    facts = self._all_facts(arc, subject, self.every)
                    yield facts[facts[:, 3] == self._nodes(target)[facts[:, 0]]]
            case Label(str(name), node):
                yield self._facts(graph.type_arc, node, self.every, graph.labels.find(name))
            case Comparison(_, "=", _):
                cases, values = self._equal_values(literal)
                for side in _attributes(literal):
                    yield self._facts(self._arc(side), side.node, cases, values)
            case Attribute() | Comparison():
                yield from self._values(literal, self.every)

    def _in_the_way(self, literal: Literal) -> Iterator[Ints]:
        """What the graph holds in place of a literal of the head that fails."""
        match literal:
            case Label(str(name), node):
                holds = have_label(self.graph, self.graph.labels.find(name), self._nodes(node))
                yield self._all_facts(self.graph.type_arc, node, self.every[~holds])
            case Comparison():
                holds = flags_at(self._equal_values(literal)[0], len(self.every))
                yield from self._values(literal, self.every[~holds])

    def _values(self, literal: Attribute | Comparison, cases: Ids) -> Iterator[Ints]:
        for side in _attributes(literal):
            if (arc := self._arc(side)) != ABSENT:
                yield self._all_facts(arc, side.node, cases)

    def _equal_values(self, equality: Comparison) -> tuple[Ids, Ids]:
        """Each (violation, value) by which an equality holds."""
        left, right = equality.left, equality.right
        if ABSENT in map(self._arc, _attributes(equality)):
            return self.every[:0], self.every[:0]
        if isinstance(right, Attribute):
            arcs = self._arc(left), self._arc(right)
            return shared_values(self.graph, arcs, self._nodes(left.node), self._nodes(right.node))
        cases, values = targets_of(self.graph, self._arc(left), self._nodes(left.node))
        is_equal = values == self.graph.values.copy().add(right)
        return cases[is_equal], values[is_equal]


def _attributes(literal: Attribute | Comparison) -> list[Attribute]:
    sides = [literal] if isinstance(literal, Attribute) else [literal.left, literal.right]
    return [side for side in sides if isinstance(side, Attribute)]


def _named(graph: Graph, facts: Ints) -> pl.DataFrame:
    return respelled(
        graph.vocabulary.decode(facts), graph.notation.spellings.unique(FACT_COLUMNS, keep="first")
    )
