"""What the names of tables and columns say, and the names of the relations that they give."""

import re
from collections.abc import Sequence
from typing import NamedTuple

ID_WORDS = ("id", "key", "code", "no", "nr", "num", "number", "fk", "ref", "uuid", "guid", "pk")

_ID_ENDING = re.compile(r"(?:[ _.-](?i:id|fk|key|uuid)|(?<=[a-z0-9])(?:ID|Id|Key))(?:\.[0-9]+)?$")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "movies": "movie", "statuses": "status"}


def words_of(name: str) -> list[str]:
    """`shipVia`, `ship_via` and `SHIP VIA` all give `ship`, `via`. Digits say nothing, and are dropped."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    return re.sub(r"(?<=ss|ch|sh|.x)es$|(?<![su])s$", "", re.sub(r"ies$", "y", word))


def table_stem(name: str) -> str:
    """`tbl_Order_Details` gives `orderdetail`."""
    words = words_of(name)
    words = words[1:] if words[1:] and words[0] in ("tbl", "dim", "fact", "t") else words
    return "".join([*words[:-1], *map(singular, words[-1:])])


class ColumnStem(NamedTuple):
    text: str
    is_id: bool


def column_stem(name: str) -> ColumnStem:
    """A column's name without a word such as `id` at either end, and whether it had one."""
    words = words_of(name)
    if words and words[-1] in ID_WORDS:
        return ColumnStem("".join(words[:-1]), True)
    if words[1:] and words[0] in ("id", "fk"):
        return ColumnStem("".join(words[1:]), True)
    joined = "".join(words)
    stem = re.sub(r"(?<=...)(?:id|key)$", "", joined)
    return ColumnStem(stem, stem != joined)


def relation_of(columns: Sequence[str], to: str | None) -> str:
    """`customerID` gives `customer`. Several columns, or a bare `id`, give the label that they refer to."""
    name = _ID_ENDING.sub("", columns[0])
    return to if to and (len(columns) > 1 or name.lower() in ("", *ID_WORDS)) else name


def relation_between(table: str, subject: str, target: str) -> str:
    """`person_likes_post` gives `likes`. Any other table's name stays whole."""
    found = re.fullmatch(rf"(?i){re.escape(subject)}[_-](.+)[_-]{re.escape(target)}", table)
    return found[1] if found else table
