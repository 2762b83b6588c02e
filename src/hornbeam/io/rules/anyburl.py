"""AnyBURL's rules: `predictions TAB correct TAB confidence TAB r(X,Y) <= s(X,A), t(A,Y)`.

AnyBURL assumes Object Identity: all terms are different nodes. A Hornbeam rule says so with `!=`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from hornbeam.graph.iris import normal_name
from hornbeam.rules.syntax import Different, Edge, Rule, Term, Variable, terms_of
from hornbeam.rules.validation import check_rule
from hornbeam.runtime.errors import HornbeamError, require

COLUMNS = ("body_size", "support", "confidence", "rule")
NOMINAL_PREDICTIONS = 1000
_UNSEEN_PREDICTIONS = 5
"""AnyBURL ignores the third column, and applies a rule with correct / (predictions + this)."""

_SELF = "me_myself_i"
_INNER_VARIABLES = "ABCDEFGHIJKLMNOPQRSTUVW"
_LINE = re.compile(r"\s*(\d+)\s+(\d+)\s+([\d.,eE+-]+|NaN)\s+(\S.*?\) *<=.*)")
# A name may hold commas and brackets, so the variable's side decides where the arguments split.
_ATOM = re.compile(r"([^(]+)\((?:([A-Z]),(.+)|(.+),([A-Z])|([^,]+),([^,]+))\)")
_BETWEEN_ATOMS = re.compile(r"(?<=\)),\s+")


def split_line(line: str) -> dict[str, str] | None:
    """The cells of a line by `COLUMNS`, or `None` if it is not one of AnyBURL's."""
    found = _LINE.fullmatch(line.rstrip())
    return found and dict(zip(COLUMNS, found.groups(), strict=True))


def parse(text: str, place: str, confidence: float | None) -> Rule:
    head, body = re.split(r"(?<=\)) *<=", text, maxsplit=1)
    texts = [head, *_BETWEEN_ATOMS.split(body.strip())] if body.strip() else [head]
    edges = []
    for atom in texts:
        if (edge := _edge(atom)) is None:
            raise HornbeamError(
                f"{place}: `{atom[:80]}` is not an atom like r(X,Y). Check that the line is whole."
            )
        edges.append(edge)
    distinct = [Different(*pair) for pair in _distinct_pairs(edges)] if len(edges) > 1 else []
    rule = Rule((edges[0],), (*edges[1:], *distinct), confidence=confidence, origin=place)
    check_rule(rule)
    return rule


@lru_cache(maxsize=1 << 16)
def _edge(text: str) -> Edge | None:
    if not (found := _ATOM.fullmatch(text)):
        return None
    relation, *words = (normal_name(group.strip()) for group in found.groups() if group)
    subject, target = (Variable(word.lower()) if re.fullmatch("[A-Z]", word) else word for word in words)
    return Edge(relation, target if subject == _SELF else subject, subject if target == _SELF else target)


def _distinct_pairs(edges: Sequence[Edge]) -> list[tuple[Term, Term]]:
    """Each pair of terms that could be one node, with a variable first."""
    terms = dict.fromkeys(term for edge in edges for term in (edge.subject, edge.object))
    ordered = sorted(terms, key=lambda term: isinstance(term, str))
    return [(left, right) for left, right in combinations(ordered, 2) if isinstance(left, Variable)]


def is_narrowed(rule: Rule) -> bool:
    """Whether the rule lets two terms be one node, so that AnyBURL would apply it to fewer matches."""
    edges = [literal for literal in rule.head + rule.body if isinstance(literal, Edge)]
    said = {frozenset((k.left, k.right)) for k in rule.body if isinstance(k, Different)}
    return bool(rule.body) and any(frozenset(pair) not in said for pair in _distinct_pairs(edges))


def obstacle(rule: Rule) -> str:
    """Why AnyBURL's format cannot hold the rule; empty if it can."""
    try:
        _format_rule(rule)
    except HornbeamError as error:
        return str(error)
    return ""


def has_own_counts(rule: Rule, measures: Mapping[str, Any]) -> bool:
    """Whether the rule was measured, and its confidence is the share that those counts give."""
    predictions, correct = measures["body_size"], measures["support"]
    if predictions is None or correct is None:
        return False
    confidence = rule.confidence
    return confidence is None or math.isclose(confidence * predictions, correct, rel_tol=1e-4, abs_tol=1e-9)


def format_line(rule: Rule, measures: Mapping[str, Any]) -> str:
    """The line of a rule without an `obstacle`. Counts are its own, or are made to fit its confidence."""
    predictions, correct = measures["body_size"], measures["support"]
    confidence = 1.0 if rule.confidence is None else rule.confidence
    if not has_own_counts(rule, measures):
        predictions = max(predictions or 0, NOMINAL_PREDICTIONS)
        correct = min(round(confidence * (predictions + _UNSEEN_PREDICTIONS)), predictions)
    elif rule.confidence is None and predictions:
        confidence = correct / predictions
    return f"{predictions}\t{correct}\t{confidence}\t{_format_rule(rule)}"


def _format_rule(rule: Rule) -> str:
    edges = [literal for literal in rule.head + rule.body if isinstance(literal, Edge) and literal.relation]
    terms = {term for edge in edges for term in terms_of(edge)}
    distinct = [
        k for k in rule.body if isinstance(k, Different) and k.left != k.right and {k.left, k.right} <= terms
    ]
    only_edges = len(rule.head) == 1 and len(edges) + len(distinct) == 1 + len(rule.body)
    require(only_edges, "it holds one head and only named edges, with no labels or attributes")
    head, *body = edges
    letters, path = _path(head, body)

    def atom(edge: Edge) -> str:
        terms = terms_of(edge)
        words = [letters.get(end, end) for end in terms]
        if edge.subject == edge.object:
            words[0 if words[0] == "Y" else 1] = _SELF
        text = f"{edge.relation}({words[0]},{words[1]})"
        ends = (Variable(letters[end].lower()) if end in letters else end for end in terms)
        readable = text.split() == [text] and "<=" not in text and _edge(text) == Edge(edge.relation, *ends)
        require(
            readable and all(len(end) > 1 for end in terms if isinstance(end, str)),
            "it has no quoting for a name with white space, and reads any single character as a variable",
        )
        return text

    return f"{atom(head)} <= {', '.join(map(atom, path))}"


def _path(head: Edge, body: list[Edge]) -> tuple[dict[Term, str], list[Edge]]:
    """AnyBURL's letter for each variable, and the body in order from the head's first variable."""
    cause = "it holds only a body that is one path from a variable of the head"
    letters: dict[Term, str] = {
        end: letter for end, letter in ((head.object, "Y"), (head.subject, "X")) if isinstance(end, Variable)
    }
    require(bool(letters) and len(body) <= len(_INNER_VARIABLES), cause)
    at, path, unused = min(letters, key=letters.__getitem__), [], iter(_INNER_VARIABLES)
    goal = head.object if len(letters) == 2 else None
    while body:
        steps = [edge for edge in body if at in terms_of(edge)]
        require(len(steps) == 1 and isinstance(at, Variable) and at != goal, cause)
        path.append(steps[0])
        body = [edge for edge in body if edge is not steps[0]]
        at = steps[0].object if steps[0].subject == at else steps[0].subject
        if isinstance(at, Variable) and at not in letters:
            letters[at] = next(unused)
    require(goal is None or at == goal, cause)
    return letters, path
