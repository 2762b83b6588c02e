"""Naming the likeliest cause of each violation: a wrong fact, or a missing one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from hornbeam.checking.premises import stored_premises
from hornbeam.checking.violations import Checked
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
from hornbeam.graph.values import Value
from hornbeam.io.findings.columns import ACTION, ADD, ADDS, REMOVE
from hornbeam.judging.judge import Judge
from hornbeam.judging.plausibility import log_odds
from hornbeam.numeric.logistic import sigmoid
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import (
    LOCAL,
    Aggregate,
    Assignment,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Membership,
    NamedEdge,
    Negation,
    Part,
    Rule,
    Same,
    Term,
    Triple,
    ValueComparison,
    format_literal,
    local_name,
    parts_in,
    reads_terms,
    variables_of,
)
from hornbeam.runtime.arrays import Floats, Ints, distinct_rows, offsets_of, rows_of
from hornbeam.runtime.sorted_keys import Ids, keys_among
from hornbeam.shapes.model import FOCUS, INSTANCE_OF, SUBCLASS_OF

BLAME = pl.Schema(
    {
        **dict.fromkeys(FACT_COLUMNS, pl.String()),
        "support": pl.Float64(),
        "next_support": pl.Float64(),
        "tied_with": pl.String(),
        ACTION: pl.String(),
    }
)
_SUREST, _SLOPE_BEYOND = 8.0, 0.02
"""In log odds. Beyond it, differences between facts say little, and only break ties."""
_MISSING_PER_WRONG = 10
"""The assumed odds that a graph lacks a given true fact, against its having a given error."""
_AT_ISSUE_ODDS = 20
"""The assumed odds that a broken key is due to an edge at its two nodes, and not to one that groups them."""
_STRANGER_ODDS = 1000
"""The assumed odds against a value that the other side of a failed equality has on no node."""


def blame_facts(
    judge: Callable[[], Judge], graph: Graph, rules: Sequence[Rule], checked: Checked
) -> pl.DataFrame:
    """A row of `BLAME` for each violation of each rule in turn. It is null if no stored fact takes part."""
    violations = checked.violations
    starts = offsets_of(np.array([len(matches) for matches in violations], np.int64))
    parts = [
        _causes(graph, rule, matches, checked.prover).with_columns(pl.col("violation") + start)
        for rule, matches, start in zip(rules, violations, starts, strict=False)
        if len(matches)
    ]
    if not parts or (causes := pl.concat(parts)).is_empty():
        return pl.DataFrame(schema=BLAME).clear(int(starts[-1]))
    facts = causes[FACT_COLUMNS].unique().sort(FACT_COLUMNS)
    found = np.nan_to_num(log_odds(judge(), facts)[0])
    odds = pl.Series("odds", (1 - _SLOPE_BEYOND) * found.clip(-_SUREST, _SUREST) + _SLOPE_BEYOND * found)
    causes = causes.join(facts.with_columns(odds, support=sigmoid(odds.to_numpy()).round(4)), FACT_COLUMNS)
    # One cause that explains many violations is likelier than a cause in each. A label scopes them all.
    shared = pl.when("scopes").then(0).otherwise(pl.len().over(FACT_COLUMNS).log())
    own = pl.when(ADDS).then(-pl.col("odds") - np.log(_MISSING_PER_WRONG)).otherwise("odds")
    innocence = (own - shared - pl.col("suspicion")).round(3)
    causes = causes.with_columns(innocence=innocence).sort("violation", "innocence", *FACT_COLUMNS)
    is_blamed = causes["violation"].is_first_distinct()
    tied = causes.filter(~is_blamed & (pl.col("innocence") == pl.first("innocence").over("violation")))
    tied = tied.select(
        "violation", tied_with=pl.Series(map(fact_text, tied[FACT_COLUMNS].iter_rows()), dtype=pl.String)
    )
    blamed = causes.with_columns(next_support=pl.col("support").shift(-1).over("violation")).filter(is_blamed)
    every = pl.DataFrame({"violation": np.arange(starts[-1])})
    for table in (blamed, tied.group_by("violation").agg(pl.col("tied_with").str.join("; "))):
        every = every.join(table, "violation", "left", maintain_order="left")
    return every[BLAME.names()]


def _causes(graph: Graph, rule: Rule, matches: Ints, prover: Prover) -> pl.DataFrame:
    """The facts whose removal, or addition, would mend each violation."""
    suspects = _Suspects(graph, rule, matches, prover)
    # A shape that reads no property of its focus may be broken by what made that a focus.
    reads_more = any(
        isinstance(part, Triple | Aggregate) or _is_defined(part) for part in parts_in(rule.body)
    )
    rows = suspects.rows(with_focus=not reads_more)
    in_body = [k.label for k in rule.body if isinstance(k, Label)]
    stored = _named(graph, rows[:, 1:]).with_columns(
        violation=rows[:, 0].astype(np.int64),
        suspicion=suspects.suspicions(rows),
        **{ACTION: pl.lit(REMOVE)},
    )
    kind = pl.col("kind")
    stored = stored.with_columns(
        scopes=(kind == LABEL) & pl.col("object").is_in(in_body) & (kind != LABEL).any().over("violation")
    )
    stored = stored.remove(pl.col("scopes") & (~kind.is_in([EDGE, LABEL])).any().over("violation"))
    if reads_terms(rule):
        is_of_schema = pl.col("relation") == SUBCLASS_OF
        stored = stored.remove(is_of_schema & (~is_of_schema).any().over("violation"))
    if not rule.is_plain:  # What is absent, or counts wrongly, is not the fault of the label in scope.
        stored = stored.remove((kind == LABEL) & pl.col("object").is_in(in_body) & _is_about_absence(rule))
    absent = suspects.absent().with_columns(suspicion=0.0, **{ACTION: pl.lit(ADD)}, scopes=False)
    return pl.concat([stored, absent[stored.columns]])


def _is_defined(part: Part) -> bool:
    """Whether it is local, and says more than that a node is a focus or has a class."""
    name = local_name(part)
    return bool(name and not name.startswith(FOCUS) and name != INSTANCE_OF.removeprefix(LOCAL))


def _is_about_absence(rule: Rule) -> bool:
    return any(isinstance(part, Negation | Aggregate | NamedEdge) for part in parts_in(rule.body))


def fact_text(fact: tuple[str, ...]) -> str:
    """A row of a facts table as a rule would write it."""
    subject, relation, target, kind = fact
    if kind in (EDGE, LABEL):
        return format_literal(Edge(relation, subject, target) if kind == EDGE else Label(target, subject))
    return format_literal(Comparison(Attribute(subject, relation), "=", Value(kind, target)))


def facts_involved(graph: Graph, rule: Rule, matches: Ints, prover: Prover | None = None) -> pl.DataFrame:
    """A facts table of all that could be blamed, with the number of each row's `violation`."""
    rows = _Suspects(graph, rule, matches, prover).rows(with_focus=True)
    return _named(graph, rows[:, 1:]).with_columns(violation=rows[:, 0])


class _Suspects:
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
        return not _is_defined(literal) and set(self.variables).issuperset(variables_of(literal))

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


def _named(graph: Graph, facts: Ints) -> pl.DataFrame:
    return in_first_spelling(graph, graph.vocabulary.decode(facts))


def in_first_spelling(graph: Graph, table: pl.DataFrame) -> pl.DataFrame:
    """A table of stored facts, with each value in the first spelling that the graph was given."""
    spellings = graph.notation.spellings.unique(FACT_COLUMNS, keep="first")
    return table.with_columns(respelled(table[FACT_COLUMNS], spellings))
