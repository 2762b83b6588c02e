"""Messages for text that is not a rule: the line, a caret, the cause and the remedy."""

import re
from collections.abc import Set

from hornbeam.rules.syntax import KEYWORDS, quoted

_CONTEXT = 70
_WORD = re.compile(r""":-|[^\s(),]+|.""")
_EXPECTED = {
    "BARE": "a name",
    "VARIABLE": "a variable",
    "NUMBER": "a value",
    "NAMESPACE": "a prefix such as `ex:`",
    "OPERATOR": "a comparison",
    "_OPEN": "`(`",
    "_COMMA": "`,`",
    "_CLOSE": "`)`",
    "_COLON": "` : `",
    "_CLOSE_BRACE": "`}`",
    "_OPEN_LIST": "`[`",
    "_CLOSE_LIST": "`]`",
    "_IF": "`:-`",
    "END": "the final `.`",
}
_SPACED = "An operator has a space on each side, as in `?x.a + 1`."
# Common mistakes, matched in order at the token that the parser refused.
_REMEDIES = (
    (r'"(?:[^"\\\n]|\\.)*(?:\n|\\?$)', 'This quote is never closed. End the text with `"` on the same line.'),
    ("['`\u2018\u2019\u201c\u201d]", 'Only straight double quotes make a name or a text: "like this".'),
    (r"(?<=<)-|<-|<=|=>|->|:=|:\s+-", "A rule is written `head :- body.`"),
    (r"%|//|/\*", "A comment starts with `#`."),
    (r"&|\^|\u2227|(?i:and)\b", "Literals are joined by commas."),
    (r";|\||(?i:or)\b", "There is no `or`. Write a rule for each alternative."),
    (r"\\\+|!(?!=)|~|\u00ac", "Negation is written `not r(?x, ?y)`, or `not { ... }`."),
    (r"not\s+(?:in|matches)\b", "`not` stands before the whole literal: `not { ?x.a in [1, 2] }`."),
    (r"(?<=[\w)}])[+*](?!=)|(?<=[\w)}] )[-+*/][?\d(]|(?<=[)}])[-/]|[-/%]\?", _SPACED),
    (r"(?<=[=<])[=>]|(?<==)<|\\=", "The comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`."),
    (
        r"@",
        "The annotations are @name, @confidence, @weight, @optional, @merge, "
        "@severity and @message, and they stand before a rule.",
    ),
    (r"\?(?![^\W\d])", "A variable is `?` and a bare name, such as `?x`."),
    (r"\.[0-9]", "A number has digits on both sides of its point."),
    (
        r"(?<=[\s)])\.\S",
        "An attribute's dot has no space beside it, and a rule's final dot has one after it.",
    ),
)


def excerpt(text: str, position: int) -> str:
    """The line around a position, with a caret under it."""
    begin = text.rfind("\n", 0, position) + 1
    before, after = text[begin:position], text[position : position + _CONTEXT + 1].partition("\n")[0]
    before = "..." + before[-_CONTEXT:] if len(before) > _CONTEXT else before
    after = after[:_CONTEXT] + "..." if len(after) > _CONTEXT else after
    shown = "".join(character if character.isprintable() else " " for character in before + after)
    return f"    {shown.rstrip()}\n    {' ' * len(before)}^"


def explain_syntax(text: str, position: int, expected: Set[str]) -> str:
    """Why the token at `position` cannot stand there, given the terminals that could."""
    choices = [words for terminal, words in _EXPECTED.items() if terminal in expected]
    if "QUOTED" in expected and "BARE" not in expected:
        choices = ["a quoted text", "a number"]
    choices = choices or ["an <iri>" if "IRI" in expected else "nothing more"]
    wanted = " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
    found = _WORD.search(text, position)
    if found is None or not text[position:].strip():
        return f"The text ends too soon. Add {wanted}."
    word = found[0][:_CONTEXT]
    return f"Expected {wanted}, but found `{word}`. {_remedy(text, position, word, expected)}".rstrip()


def _remedy(text: str, position: int, word: str, expected: Set[str]) -> str:
    for pattern, remedy in _REMEDIES:
        if re.compile(pattern).match(text, position):
            return remedy
    before = text[max(0, position - _CONTEXT) : position]
    if word.rstrip(".") in KEYWORDS and "BARE" in expected:
        return f'As a name it needs quotes: "{word.rstrip(".")}".'
    if re.search(r"\b(?:NOT|Not)\s+$", before):
        return "`not` is written in lower case."
    if "_COLON" in expected:
        return "An aggregate's colon has a space on each side, as in `count{?y : knows(?x, ?y)}`."
    if "END" in expected and word not in "()":
        return "A comma goes between literals, and a dot after each rule."
    if word[0] in "(),.:":
        return ""
    if "BARE" in expected:
        return f"A name that does not start with a letter needs quotes: {quoted(word)}."
    return "A name with spaces or punctuation needs double quotes."
