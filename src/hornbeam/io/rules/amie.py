"""AMIE's rules, such as `?a  bornIn  ?c  ?c  partOf  ?b   => ?a  citizenOf  ?b`."""

import re
from collections.abc import Mapping
from string import ascii_lowercase
from typing import Any

from hornbeam.graph.iris import normal_name
from hornbeam.rules.syntax import Edge, Rule, Term, Variable
from hornbeam.rules.validation import check_rule
from hornbeam.runtime.errors import require

COLUMNS = {
    "Rule": "rule",
    "Head Coverage": "head_coverage",
    "Standard Confidence": "cwa_confidence",
    "Pca Confidence": "pca_confidence",
    "Support": "support",
    "Body Size": "body_size",
    "Pca Body Size": "pca_body_size",
    "Functional Variable": "functional_variable",
}
SYNONYMS = {
    "standard_confidence": "cwa_confidence",
    "std_confidence": "cwa_confidence",
    "positive_examples": "support",
}

_ARROW = re.compile(r"(?:^|\s)=>(?:\s|$)")
_QUOTED_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(?:^|(?<=[\s.]))#.*')
_HEAD = re.compile(r"=>\s+(?:\?\w+ +\S.* +\S|\S.* +\S+ +\?\w+\s*$)")
_VARIABLE = re.compile(r"\?[^\W\d]\w*")
_WORD = re.compile(r"[^\s?]\S*(?: \S+)*")


def is_rule(text: str) -> bool:
    """Whether this has AMIE's arrow, and is not a Hornbeam rule or comment that quotes one."""
    return "=>" in text and bool(_ARROW.search(_QUOTED_OR_COMMENT.sub("", text)))


def starts_output(line: str) -> bool:
    """Whether a line is AMIE's header, or one of its rules."""
    first, *others = line.strip().split("\t")
    return (first == "Rule" and "Head Coverage" in others) or (is_rule(first) and bool(_HEAD.search(first)))


def parse(text: str, place: str, measures: Mapping[str, float]) -> Rule:
    """The rule's confidence is its PCA confidence, or the standard one where only that was computed."""
    before, _, after = _ARROW.sub("\n", text.replace("\n", " "), count=1).partition("\n")
    body, head = _atoms(before, place), _atoms(after, place)
    require(len(head) == 1, f"{place}: an AMIE rule has one atom after `=>`. Check that the line is whole.")
    confidence = measures.get("pca_confidence", measures.get("cwa_confidence"))
    rule = Rule(head, body, confidence=confidence, origin=place)
    check_rule(rule)
    return rule


def _atoms(text: str, place: str) -> tuple[Edge, ...]:
    # AMIE puts two spaces between words, and a name may hold single ones.
    words = re.split(r" {2,}", text.strip())
    words = words if len(words) % 3 == 0 else " ".join(words).split()
    message = f"an AMIE atom is `subject  relation  object`, and `{text.strip()[:80]}` is not a row of them."
    require(len(words) % 3 == 0, f"{place}: {message} Check that the line is whole.")
    return tuple(
        Edge(normal_name(words[at + 1]), _term(words[at]), _term(words[at + 2]))
        for at in range(0, len(words), 3)
    )


def _term(word: str) -> Term:
    return Variable(word[1:]) if _VARIABLE.fullmatch(word) else normal_name(word)


def obstacle(rule: Rule) -> str:
    """Why AMIE's format cannot hold the rule; empty if it can."""
    edges = [literal for literal in rule.head + rule.body if isinstance(literal, Edge) and literal.relation]
    if len(rule.head) > 1 or len(edges) < 1 + len(rule.body):
        return "it holds one head and only named edges, with no labels, attributes or `!=`"
    if len(rule.variables) > len(ascii_lowercase):
        return "it has 26 variables"
    terms = (term for edge in edges for term in (edge.subject, edge.relation, edge.object))
    if not all(_WORD.fullmatch(name) and "=>" not in name for name in terms if isinstance(name, str)):
        return "it has no quoting for a name that starts with `?`, or holds `=>`, a tab or two spaces"
    return ""


def format_line(rule: Rule, measures: Mapping[str, Any]) -> str:
    """A row under `COLUMNS`, for a rule without an `obstacle`. What was not measured is -1, as in AMIE."""
    letters = {v: f"?{letter}" for v, letter in zip(rule.variables, ascii_lowercase, strict=False)}

    def atom(edge: Any) -> str:
        subject, target = (letters.get(end, end) for end in (edge.subject, edge.object))
        return f"{subject}  {edge.relation}  {target}"

    row = dict(measures, rule=f"{'  '.join(map(atom, rule.body))}   => {atom(rule.head[0])}")
    if row["pca_confidence"] is None and row["cwa_confidence"] != rule.confidence:
        row["pca_confidence"] = rule.confidence
    return "\t".join(str(-1 if row.get(key) is None else row[key]) for key in COLUMNS.values())
