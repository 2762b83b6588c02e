"""The headers of Neo4j's and Neptune's bulk loaders, which mark a column's role or type."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT

NODE_ID, LABELS, IGNORED = "id", "labels", "ignored"

_ROLES = {
    **{":id": NODE_ID, "~id": NODE_ID, ":label": LABELS, "~label": LABELS, ":ignore": IGNORED},
    **{":start_id": "subject", "~from": "subject", ":end_id": "object", "~to": "object", ":type": "relation"},
}
_KINDS = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte", "float", "double", "number"], NUMBER),
    **dict.fromkeys(["bool", "boolean"], BOOLEAN),
    **dict.fromkeys(["string", "text", "char", "point", "vector", "duration", "date", "time"], TEXT),
    **dict.fromkeys(["datetime", "localtime", "localdatetime"], TEXT),
}
_MARKED = re.compile(
    r"(?P<name>.*?)(?P<mark>(?<!\\):\w+|^~\w+)(?:\((?P<group>[^()]*)\))?"
    r"(?P<array>\[\])?(?:\{(?P<options>.*)\})?(?P<late_array>\[\])?"
)
_LABEL_OPTION = re.compile(r"""(?:^|,)\s*label\s*:\s*['"]?([^,'"]+)""", re.IGNORECASE)


class Heading(NamedTuple):
    """A cell of a header. One without a mark has only a name."""

    name: str
    role: str | None = None
    kind: str | None = None
    is_array: bool = False
    id_space: str | None = None
    """For Neo4j's columns of ids. The default space is ""."""
    label: str | None = None
    """The label that `{label:...}` gives every node."""


def parse_heading(cell: str) -> Heading:
    found = _MARKED.fullmatch(cell.strip())
    mark = found["mark"].lower() if found else ""
    if found and mark in _ROLES:
        has_ids = mark in (":id", ":start_id", ":end_id")
        label = _LABEL_OPTION.search(found["options"] or "")
        space = (found["group"] or "") if has_ids else None
        return Heading(found["name"], _ROLES[mark], id_space=space, label=label[1].strip() if label else None)
    if found and found["name"] and mark[1:] in _KINDS:
        is_array = bool(found["array"] or found["late_array"])
        return Heading(found["name"].strip().replace("\\:", ":"), kind=_KINDS[mark[1:]], is_array=is_array)
    return Heading(cell.replace("\\:", ":"))


def is_marked(cells: Iterable[str]) -> bool:
    """Whether these cells mark a column of ids, which no row of data would."""
    return any(parse_heading(cell).role in (NODE_ID, "subject", "object") for cell in cells)


def id_prefixes(spaces: set[str], known: Mapping[str, str]) -> dict[str, str]:
    """The prefix of each id space. A space that is `known` keeps its prefix."""
    are_several = len(spaces | set(known)) > 1
    return {space: f"{space}/" if are_several and space else "" for space in sorted(spaces)} | dict(known)
