"""Leaving out the `@optional` rules that cannot fire, since a graph uses little of a large ontology."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, NODE
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.rules.syntax import (
    Attribute,
    Contradiction,
    Edge,
    Label,
    Literal,
    NamedEdge,
    Predicts,
    Rule,
    has_class_variable,
    parts_in,
)

KindAndName = tuple[str, str]


class RuleSelection(NamedTuple):
    given: Sequence[Rule]
    active: Sequence[Rule]
    lacking: frozenset[KindAndName] = frozenset()
    """The labels, relations and attributes that the other rules wait for."""
    watching: frozenset[int] = frozenset()
    """The positions of active keys that stand for `@merge` rules, for as long as they have no match."""

    def is_outdated_by(self, facts: pl.DataFrame) -> bool:
        """Whether these new facts could let another rule fire."""
        if not self.lacking or facts.is_empty():
            return False
        if (facts["kind"] == EDGE).all():
            return any((EDGE, name) in self.lacking for name in facts["relation"].unique())
        kind = pl.when(pl.col("kind").is_in([EDGE, LABEL, NODE])).then("kind").otherwise(pl.lit(ATTRIBUTE))
        name = pl.when(kind=LABEL).then("object").otherwise("relation")
        return not self.lacking.isdisjoint(facts.select(kind, name).unique().iter_rows())


def _names(literals: Iterable[Literal]) -> Iterator[KindAndName]:
    """What some literals need or give, outside negations and aggregates."""
    for literal in literals:
        for part in (literal,) if isinstance(literal, Label | Edge) else parts_in([literal], nested=False):
            if isinstance(part, Label) and part.label:
                yield LABEL, part.label
            elif isinstance(part, Edge) and part.relation:
                yield EDGE, part.relation
                if part.relation == RDF_TYPE and isinstance(part.object, str):
                    yield LABEL, part.object
            elif isinstance(part, Attribute):
                yield ATTRIBUTE, part.name


def _needs(rule: Rule) -> set[KindAndName]:
    unusual = (
        isinstance(k, NamedEdge | Predicts) or getattr(k, "relation", "") == RDF_TYPE for k in rule.body
    )
    return set(_names(rule.body)) if rule.optional and not any(unusual) else set()


def select_rules(graph: Graph, rules: Sequence[Rule], is_merging: bool = True) -> RuleSelection:
    """Without `is_merging`, optional merges are only watched for, which spares updates a new chase."""
    if not any(rule.optional for rule in rules):
        return RuleSelection(rules, rules)
    needs, waiting = list(map(_needs, rules)), defaultdict(list)
    for number, names in enumerate(needs):
        for name in names:
            waiting[name].append(number)
    stored = {EDGE: graph.relations, LABEL: graph.labels, ATTRIBUTE: graph.attributes}
    present = [(kind, name) for kind, names in stored.items() for name in names]
    ready = [number for number, names in enumerate(needs) if not names]
    while present or ready:
        if ready:
            present += _names(head := rules[ready.pop()].head)
            if any(map(has_class_variable, head)):
                present += [name for name in waiting if name[0] == LABEL]
        else:
            for number in waiting.pop(name := present.pop(), ()):
                needs[number].remove(name)
                ready += [] if needs[number] else [number]
    active = [rule for rule, names in zip(rules, needs, strict=True) if not names]
    merging = [number for number, rule in enumerate(active) if rule.merges]
    watching = frozenset(() if is_merging or not all(active[k].optional for k in merging) else merging)
    active = [replace(rule, merges=False) if k in watching else rule for k, rule in enumerate(active)]
    return RuleSelection(rules, active, frozenset(waiting), watching)


def helpers_and_denials(
    graph: Graph, axioms: Sequence[Rule], own: Sequence[Rule] = ()
) -> tuple[list[Rule], list[Rule]]:
    """The rules of an ontology that can apply: those that deduce, and those that forbid.

    What the user's `own` rules could add counts as part of the graph.
    """
    active = set(map(id, select_rules(graph, [*own, *axioms]).active))
    chosen = [rule for rule in axioms if id(rule) in active]
    return [k for k in chosen if Contradiction() not in k.head], [
        k for k in chosen if Contradiction() in k.head
    ]
