"""Making rules readable: the labels of anonymous classes are unfolded wherever that adds no rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count

from hornbeam.graph.values import Value
from hornbeam.ontologies.class_rules import FALSE, V
from hornbeam.ontologies.expressions import NOTHING, THING
from hornbeam.rules.scopes import variables_within
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    LOCAL,
    Assignment,
    Comparison,
    Label,
    Literal,
    Rule,
    Term,
    Variable,
    variables_of,
)

_MOST_LITERALS = 12
_MOST_IDLE = 8
"""How many of the new rules can be hoped to say nothing, as when an intersection gives itself."""


def tidy_rule(head: Literal, body: Sequence[Literal], name: str | None, origin: str | None) -> Rule | None:
    """Every node is an `owl:Thing`, and none an `owl:Nothing`. `None` if the rule then says nothing."""
    things = [k for k in body if isinstance(k, Label) and k.label in (THING, None)]
    if things:
        body = [literal for literal in body if literal not in things]
        bound = set(variables_of(*body))
        body += [Label(None, node) for node in variables_of(*things) if node not in bound]
    label = head.label if isinstance(head, Label) else None
    given = (
        Comparison(head.attribute, "=", head.value)
        if isinstance(head, Assignment) and isinstance(head.value, Value)
        else head
    )
    if label == THING or given in body:
        return None
    head = FALSE if label == NOTHING and body else head
    return Rule(
        (head,), tuple(dict.fromkeys(body) if len(body) > 1 else body), name, origin=origin, optional=True
    )


def _helpers(literals: Iterable[Literal]) -> list[str]:
    return [k.label for k in literals if isinstance(k, Label) and k.label and k.label.startswith(LOCAL)]


def unfolded(rules: Iterable[Rule]) -> list[Rule]:
    """Rules with the same consequences, but for local labels. Each keeps the names of its axioms."""
    kept: dict[tuple[object, ...], Rule] = {}
    writers, readers = (defaultdict[str, dict[Rule, None]](dict) for _ in range(2))

    def add(rule: Rule) -> None:
        if kept.setdefault((rule.head, rule.body), rule) is rule:
            for index, literals in ((writers, rule.head), (readers, rule.body)):
                for label in _helpers(literals):
                    index[label][rule] = None

    for rule in rules:
        add(rule)
    pending = dict.fromkeys([*writers, *readers])
    while pending:
        label, _ = pending.popitem()
        if (new := _without(label, writers[label], readers[label])) is None:
            continue
        for rule in writers[label] | readers[label]:
            del kept[rule.head, rule.body]
            for other in _helpers(rule.head + rule.body):
                writers[other].pop(rule, None)
                readers[other].pop(rule, None)
                pending[other] = None
        for rule in new:
            add(rule)
    return list(kept.values())


def _without(label: str, writers: dict[Rule, None], readers: dict[Rule, None]) -> list[Rule] | None:
    """The rules to take the place of all those with a label, or `None` if it is better kept."""
    most = len(writers) + len(readers)
    if len(writers) * len(readers) > most + _MOST_IDLE:
        return None
    recursive = writers.keys() & readers.keys()
    if len(recursive) in (len(writers), len(readers)):  # It never holds, or nothing comes of it.
        return []
    if recursive:
        return None
    found = []
    for reader in readers:
        use, *more = (k for k in reader.body if isinstance(k, Label) and k.label == label)
        for writer in writers:
            # Two names may yet be merged, so they cannot be told apart here.
            is_named = not isinstance(use.node, Variable) and not list(variables_of(*writer.head))
            if more or is_named or len(writer.body) + len(reader.body) > _MOST_LITERALS:
                return None
            found.append(_resolved(writer, reader, use))
    resolvents = list(filter(None, found))
    return resolvents if len(resolvents) <= most else None


def _resolved(writer: Rule, reader: Rule, use: Label) -> Rule | None:
    [given], [head] = writer.head, reader.head
    assert isinstance(given, Label)
    taken = variables_within(reader.body)
    names = map(Variable, chain("xyzuw", (f"y{number}" for number in count(1))))
    fresh = (variable for variable in names if variable not in taken)
    own = (k for k in variables_within(writer.body) if k != given.node and (k != V or k in taken))
    theirs: dict[Term, Term] = {variable: next(fresh) for variable in own}
    ours: dict[Term, Term] = {}
    if isinstance(given.node, Variable):
        theirs[given.node] = use.node
    else:
        ours[use.node] = given.node
    unfolding = [filled(literal, theirs) for literal in writer.body]
    body = [filled(k, ours) for literal in reader.body for k in (unfolding if literal == use else [literal])]
    axioms = dict.fromkeys(part for rule in (writer, reader) if rule.name for part in rule.name.split("; "))
    return tidy_rule(filled(head, ours), body, "; ".join(axioms) or None, reader.origin)
