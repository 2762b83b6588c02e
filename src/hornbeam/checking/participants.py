"""The stored facts that take part in a rule's violations."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl

from hornbeam.checking.premises import stored_premises
from hornbeam.deduction.chase.chase import chased
from hornbeam.deduction.explain.conflicts import MOST_TUPLES
from hornbeam.deduction.explain.prover import Prover
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.joins import flags_at, have_label, shared_values, targets_of
from hornbeam.graph.names import ABSENT
from hornbeam.graph.notation import respelled
from hornbeam.graph.terms import literal_values
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import (
    LOCAL,
    Assignment,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Membership,
    Negation,
    Part,
    Rule,
    Same,
    Term,
    Triple,
    ValueComparison,
    local_name,
    parts_in,
    reads_terms,
    variables_of,
)
from hornbeam.runtime.arrays import Floats, Ints, distinct_rows, rows_of
from hornbeam.runtime.sorted_keys import Ids, keys_among
from hornbeam.shapes.model import FOCUS, INSTANCE_OF

_AT_ISSUE_ODDS = 20
"""The assumed odds that a broken key is due to an edge at its two nodes, and not to one that groups them."""


_STRANGER_ODDS = 1000
"""The assumed odds against a value that the other side of a failed equality has on no node."""


def facts_involved(graph: Graph, rule: Rule, matches: Ints, prover: Prover | None = None) -> pl.DataFrame:
    """A facts table of all that could be blamed, with the number of each row's `violation`."""
    rows = Participants(graph, rule, matches, prover).rows(with_focus=True)
    return named_facts(graph, rows[:, 1:]).with_columns(violation=rows[:, 0])


class Participants:
    """The stored facts that take part in a rule's violations, as rows (violation, arc, source, target)."""

    def __init__(self, graph: Graph, rule: Rule, matches: Ints, prover: Prover | None) -> None:
        self.graph, self.rule, self.matches, self.prover = graph, rule, matches, prover
        self.variables = shown_variables(rule)[: matches.shape[1]]
        self.every = np.arange(len(matches))

    def rows(self, with_focus: bool) -> Ints:
        is_spelled_out = self.rule.is_plain and self.variables == self.rule.variables
        is_spelled_out &= all(getattr(literal, "relation", None) != RDF_TYPE for literal in self.rule.body)
        if is_spelled_out and not (self.prover and self.prover.chase.logic.deriving):
            parts = list(map(self._matched, self.rule.body))
        else:
            prover = self.prover or Prover(chased(self.graph, [], {}, None, 1), MOST_TUPLES)
            parts = [iter([stored_premises(prover, self.rule, self.matches, with_focus)])]
        negated = (
            part for literal in self.rule.body if isinstance(literal, Negation) for part in literal.body
        )
        parts += map(self._in_the_way, filter(self._is_shown, (*self.rule.head, *negated)))
        return distinct_rows(np.concatenate([np.empty((0, 4), np.int32), *chain(*parts)]))

    def _is_shown(self, literal: Literal) -> bool:
        return not is_defined_by_shapes(literal) and set(self.variables).issuperset(variables_of(literal))

    def absent(self) -> pl.DataFrame:
        """The edge or label that each violation lacks, if the head or a `not` asks for just one."""

        def names(term: Term) -> pl.Series | str:
            nodes = self.prover.base.vocabulary.nodes if self.prover else self.graph.nodes
            return term if isinstance(term, str) else nodes.decode(self._nodes(term))

        asked = self.rule.head
        if asked == (Contradiction(),):
            asked = tuple(part for k in self.rule.body if isinstance(k, Negation) for part in k.body)
        match asked if all(map(self._is_shown, asked)) else ():
            case (Edge(relation, node, kind) | Triple(node, str(relation), kind),) if (
                relation in (RDF_TYPE, INSTANCE_OF) and relation not in self.graph.relations
            ):
                parts = names(node), LABEL_RELATION, names(kind), LABEL
            case (Edge(str(relation), subject, target) | Triple(subject, str(relation), target),):
                parts = names(subject), relation, names(target), EDGE
            case (Label(str(label), node),):
                parts = names(node), LABEL_RELATION, label, LABEL
            case _:
                return NO_FACTS.with_columns(violation=pl.lit(0, pl.Int64))
        cells = dict(zip(FACT_COLUMNS, map(pl.lit, parts), strict=True))
        facts = pl.DataFrame({"violation": self.every}).with_columns(**cells)
        if not reads_terms(self.rule):
            return facts
        kinds, texts = literal_values(facts["object"])
        facts = facts.with_columns(
            object=texts.fill_null(facts["object"]), kind=kinds.fill_null(facts["kind"])
        )
        return facts.filter(literal_values(facts["subject"])["kind"].is_null())

    def suspicions(self, rows: Ints) -> Floats:
        """The log odds against each of `rows` that the rule's own shape gives."""
        cases, arcs, sources, targets = rows.T
        found = np.zeros(len(rows))
        for literal in self.rule.head:
            if isinstance(literal, Same) and self._is_shown(literal):
                ends = np.stack([self._nodes(term)[cases] for term in (literal.left, literal.right)])
                is_at_issue = ((ends == sources) | (ends == targets)).any(axis=0)
                found[is_at_issue & (arcs < self.graph.type_arc)] = np.log(_AT_ISSUE_ODDS)
            elif (
                isinstance(literal, Comparison)
                and len(sides := list(map(self._arc, _attributes(literal)))) == 2
            ):
                for own, other in (sides, sides[::-1]) if ABSENT not in sides else ():
                    values = self.graph.adjacency.pairs(other ^ 1)[0]
                    found[(arcs == own) & ~keys_among(values, targets)] = np.log(_STRANGER_ODDS)
        return found

    def _nodes(self, term: Term) -> Ints:
        if isinstance(term, str):
            return np.full(len(self.matches), self.graph.nodes.find(term), np.int32)
        return self.matches[:, self.variables.index(term)]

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
            case Comparison(operator="!=" | "<" | "<=" | ">" | ">="):
                yield from self._values(literal, self.every)
            case Comparison():
                holds = flags_at(self._equal_values(literal)[0], len(self.every))
                yield from self._values(literal, self.every[~holds])
            case ValueComparison() | Membership() | Assignment():
                for part in parts_in([literal], nested=False):
                    if isinstance(part, Attribute):
                        yield from self._values(part, self.every)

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


def named_facts(graph: Graph, facts: Ints) -> pl.DataFrame:
    return in_first_spelling(graph, graph.vocabulary.decode(facts))


def in_first_spelling(graph: Graph, table: pl.DataFrame) -> pl.DataFrame:
    """A table of stored facts, with each value in the first spelling that the graph was given."""
    spellings = graph.notation.spellings.unique(FACT_COLUMNS, keep="first")
    return table.with_columns(respelled(table[FACT_COLUMNS], spellings))


def is_defined_by_shapes(part: Part) -> bool:
    """Whether it is local, and says more than that a node is a focus or has a class."""
    name = local_name(part)
    return bool(name and not name.startswith(FOCUS) and name != INSTANCE_OF.removeprefix(LOCAL))
