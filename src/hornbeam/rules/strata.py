"""Stratification: the order in which rules run, so that what a rule negates or counts is complete."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hornbeam.graph.iris import RDF_TYPE
from hornbeam.rules.scopes import edge_variables, placed_variables
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Attribute,
    Call,
    Comparison,
    Different,
    Edge,
    Label,
    NamedEdge,
    Negation,
    Part,
    Predicts,
    Rule,
    Term,
    Triple,
    Variable,
    format_expression,
    format_literal,
    format_name,
    local_name,
    parts_in,
    place_of,
)
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import listing

Key = tuple[str, str | None]
"""A kind of fact and its name. The name `None` is the wildcard."""


class Uses(NamedTuple):
    writes: set[Key]
    reads: set[Key]
    awaits: dict[Key, str]
    """The keys that must be complete before the rule runs, each with the reason."""


def _label_keys(label: Term, is_written: bool) -> list[Key]:
    """A class that is a variable reads whatever label is written, and writes whatever label is read."""
    written, read = ("class written by", RDF_TYPE), ("class read by", RDF_TYPE)
    if isinstance(label, Variable):
        return [written, read]
    return [("label", label), read if is_written else written]


def _triple_keys(predicate: Term) -> list[Key]:
    name = predicate if isinstance(predicate, str) else None
    labels = _label_keys(Variable("class"), False) if name in (None, RDF_TYPE) else []
    return [("relation", name), ("attribute", name), *labels]


def uses_of(rule: Rule) -> Uses:
    edges = edge_variables(rule.head + rule.body)

    def keys(parts: Iterable[Part], are_written: bool = False) -> Iterator[Key]:
        predicted = set()
        for part in parts_in(parts):
            match part:
                case Edge() | Label() if name := local_name(part):
                    yield "local name", name
                case Triple():
                    yield from _triple_keys(part.predicate)
                case Predicts(predictor, edge):
                    predicted.add(id(edge))
                    yield f"prediction of {predictor}", edge.relation
                    yield from () if are_written else [("label", None)]  # Its ends may range over all nodes.
                case Edge(relation) if are_written or id(part) not in predicted:
                    yield from [("relation", relation), ("relation", None)][: 1 + are_written]
                    if relation == RDF_TYPE:
                        yield from _label_keys(part.object, are_written)
                case Label(None):
                    yield "label", None
                case Label(str(label)):
                    yield from _label_keys(label, are_written)
                case Attribute(node, name) if node not in edges:
                    yield from [("attribute", name), ("attribute", None)][: 1 + are_written]

    values = [k.value for k in rule.head if isinstance(k, Assignment)]
    written = [k.attribute if isinstance(k, Assignment) else k for k in rule.head]
    equated = [k for k in rule.head if isinstance(k, Comparison) and isinstance(k.right, Attribute)]
    outer = list(parts_in([*rule.body, *values], nested=False))
    awaits = {
        key: "`not`" if isinstance(scope, Negation) else f"`{scope.function}`"
        for scope in outer
        if isinstance(scope, Negation | Aggregate)
        for key in keys([scope])
    }
    # Without a property, an edge may be a deduced one, and those are numbered between strata.
    described = {part.node for part in parts_in(rule.body, nested=False) if isinstance(part, Attribute)}
    bare = (k.edge for k in rule.body if isinstance(k, NamedEdge) and k.name not in described)
    awaits |= dict.fromkeys(keys(bare), "`as`")
    # Triples are listed between strata too.
    awaits |= dict.fromkeys(keys(part for part in outer if isinstance(part, Triple)), "`triple`")
    return Uses(set(keys(written, True)), set(keys([*rule.body, *values, *equated])), awaits)


def feeding(uses: Sequence[Uses], keys: Iterable[Key]) -> tuple[set[int], set[Key]]:
    """The positions of the rules that these keys depend on, and all the keys that they depend on."""
    writers, rules, pending = _by_key(use.writes for use in uses), set[int](), list(keys)
    reached = set(pending)
    while pending:
        for number in set(writers[pending.pop()]) - rules:
            rules.add(number)
            pending += uses[number].reads - reached
            reached |= uses[number].reads
    return rules, reached


def stratify(rules: Sequence[Rule]) -> list[int]:
    """The lowest stratum of each rule. If some merge nodes, they and what feeds them are stratum 0."""
    if all(rule.is_plain for rule in rules):
        return [0] * len(rules)
    uses = list(map(uses_of, rules))
    readers = _by_key(use.reads for use in uses)
    _refuse_cycles(rules, uses, readers)
    strata = [0] * len(rules)
    if merging := {number for number, rule in enumerate(rules) if rule.merges}:
        merging |= feeding(uses, (key for number in merging for key in uses[number].reads))[0]
        for number in sorted(merging):
            _refuse_for_merges(rules[number], uses[number])
        strata = [int(number not in merging) for number in range(len(rules))]
    pending = deque(range(len(rules)))
    while pending:
        writer = pending.popleft()
        for key in uses[writer].writes:
            for reader in readers[key]:
                if (least := strata[writer] + (key in uses[reader].awaits)) > strata[reader]:
                    strata[reader] = least
                    pending.append(reader)
    return strata


def _by_key(keys: Iterable[Iterable[Key]]) -> dict[Key, list[int]]:
    positions = defaultdict(list)
    for number, own in enumerate(keys):
        for key in own:
            positions[key].append(number)
    return positions


def _refuse_cycles(rules: Sequence[Rule], uses: Sequence[Uses], readers: Mapping[Key, list[int]]) -> None:
    written = set().union(*(use.writes for use in uses))
    for start, use in enumerate(uses):
        if written.isdisjoint(use.awaits):
            continue
        came_from, reached = {start: start}, [start]
        for number in reached:
            if closing := sorted(uses[number].writes & use.awaits.keys(), key=str, reverse=True):
                cycle = [number]
                while cycle[-1] != start:
                    cycle.append(came_from[cycle[-1]])
                (kind, name), through = closing[0], use.awaits[closing[0]]
                raise HornbeamError(
                    listing(
                        f"The {kind} {format_name(name)} depends on itself through {through}, in this cycle:",
                        (place_of(rules[member]) for member in reversed(cycle)),
                        len(cycle),
                    )
                    + f"\nWhat {through} reads must be complete first. Give the head another name."
                )
            for reader in sorted({reader for key in uses[number].writes for reader in readers[key]}):
                if reader not in came_from:
                    came_from[reader] = number
                    reached.append(reader)


def _refuse_for_merges(rule: Rule, use: Uses) -> None:
    nodes = placed_variables(rule.body).keys() - edge_variables(rule.body).keys()
    for part in parts_in(rule.head + rule.body):
        is_of_a_node = isinstance(part, Call) and not nodes.isdisjoint(part.arguments)
        is_bare = isinstance(part, NamedEdge) and ("relation", part.edge.relation) in use.awaits
        if is_of_a_node or is_bare or isinstance(part, Negation | Aggregate | Different | Triple):
            text = format_expression(part) if isinstance(part, Call | Aggregate) else format_literal(part)  # type: ignore[arg-type]
            raise HornbeamError(
                f"{place_of(rule)}\nA merge depends on `{text}`, which merging could make false. "
                "Merges settle first, so they "
                "may not depend on `not`, `!=` between nodes, a node's name, `triple` or an aggregate."
            )


def copied_attributes(rules: Sequence[Rule]) -> dict[str, set[str]]:
    """For each attribute that a head gives values, those that the values may come from, including itself."""
    groups: dict[str, set[str]] = {}
    for rule in rules:
        for literal in (k for k in rule.head if isinstance(k, Comparison | Assignment)):
            is_read = isinstance(literal, Assignment) and isinstance(literal.value, Variable | Aggregate)
            parts = parts_in([literal, *rule.body] if is_read else [literal])
            names = [part.name for part in parts if isinstance(part, Attribute)]
            joined = set(names).union(*(groups.get(name, ()) for name in names))
            groups |= dict.fromkeys(joined, joined)
    return groups


def computed_attributes(rules: Sequence[Rule]) -> set[str]:
    """The attributes that may gain values which neither the graph nor the rules spell out."""
    names = {k.attribute.name for rule in rules for k in rule.head if isinstance(k, Assignment)}
    equated = [
        {k.left.name, k.right.name}
        for rule in (rules if names else ())
        for k in rule.head
        if isinstance(k, Comparison) and isinstance(k.right, Attribute)
    ]
    while reached := [pair for pair in equated if len(pair & names) == 1 < len(pair)]:
        names.update(*reached)
    return names
