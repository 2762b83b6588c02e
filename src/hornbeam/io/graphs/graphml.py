"""Reading GraphML, as APOC, TinkerPop, NetworkX, Gephi and yEd write it.

NetworkX's reader is not used: it is optional, and knows nothing of APOC's lists or of line numbers.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value
from hornbeam.io.files import ending_of
from hornbeam.io.graphs.elements import RELATION_KEYS, Elements
from hornbeam.io.streams import input_stream
from hornbeam.io.tables.json_lines import decode_json, json_value
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

KIND = "hornbeam.kind"
"""On a key: the kind of its values, which are then never labels or a relation."""
LABEL_KEYS, EDGE_KEYS = ("labels", "labelV", "label"), ("labelE", *RELATION_KEYS)

_KINDS = {"boolean": BOOLEAN} | dict.fromkeys(["int", "integer", "long", "float", "double"], NUMBER)
_NODES_TO_SEE_CAPTIONS = 4


@dataclass
class _Element:
    tag: str
    line: int
    attributes: dict[str, str]
    data: list[tuple[str, str]] = field(default_factory=list)
    """The id of a key, and its text."""


def is_graphml(path: Path) -> bool:
    if ending_of(path) != ".xml" or not path.is_file():
        return ending_of(path) == ".graphml"
    with input_stream(path) as stream:
        return b"<graphml" in stream.read(4096)


def add_graphml(path: Path, elements: Elements) -> None:
    found = _parse(path)
    keys = {key.attributes.get("id", ""): key for key in found if key.tag == "key"}
    defaults = {
        tag: {
            name: key.data[0][1]
            for name, key in keys.items()
            if key.data and key.attributes.get("for", "all") in (tag, "all")
        }
        for tag in ("node", "edge")
    }
    label_key = _label_key(keys, [node for node in found if node.tag == "node"])
    for element in (element for element in found if element.tag in defaults):
        given, marks, values = element.attributes, dict[str, str](), list[tuple[str, Value]]()
        for key, text in [
            *(item for item in defaults[element.tag].items() if item[0] not in dict(element.data)),
            *element.data,
        ]:
            about = keys[key].attributes if key in keys else {}
            name = "name" if "yfiles.type" in about else about.get("attr.name", key)
            if KIND not in about and name in (
                EDGE_KEYS if element.tag == "edge" else ("labels", "labelV", label_key)
            ):
                marks[name] = text
            else:
                values += [(name, value) for value in _values(text, about)]
        if element.tag == "node":
            texts = marks or {"labels": given.get("labels", "")}
            labels = [label for name, text in texts.items() for label in _labels(name, text)]
            elements.node(element.line, given.get("id"), labels, values)
            continue
        # APOC names the relation twice, so its XML attribute decides among the keys.
        holders = [name for name in EDGE_KEYS if marks.get(name, "").strip()]
        holder = "label" if "label" in given else next(iter(holders), "")
        relation = given.get("label") or marks.get(holder)
        values += [(name, Value(TEXT, text)) for name, text in marks.items() if name != holder]
        ends = given.get("source"), given.get("target")
        elements.edge(element.line, ends, relation, values, given["directed"] in ("false", "0"))
    if hyperedges := sum(element.tag == "hyperedge" for element in found):
        notice(f"{path}: left out {counted(hyperedges, 'hyperedge')}.")


def _label_key(keys: dict[str, _Element], nodes: list[_Element]) -> str | None:
    """`label` holds labels, unless another key does, or they nearly all differ, as Gephi's captions do."""
    names = {
        name: key.attributes.get("attr.name") for name, key in keys.items() if KIND not in key.attributes
    }
    texts = [text for node in nodes for key, text in node.data if names.get(key, key) == "label"]
    are_captions = len(texts) >= _NODES_TO_SEE_CAPTIONS and len(set(texts)) >= 0.9 * len(texts)
    has_other = {"labels", "labelV"} & set(names.values()) or any(
        "labels" in node.attributes for node in nodes
    )
    return None if are_captions or has_other else "label"


def _labels(key: str, text: str) -> list[str]:
    if key == "labels" and text.startswith("["):
        return [value.text for value in _values(text, {"attr.list": "string"})]
    parts = text.split(":") if key == "labels" and text.startswith(":") else [text]
    return [part for part in parts if part.strip()]


def _values(text: str, key: dict[str, str]) -> list[Value]:
    kind = key.get(KIND) or _KINDS.get(key.get("attr.list") or key.get("attr.type", ""), TEXT)
    texts = [text]
    if "attr.list" in key and text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            texts = [json_value(item).text for item in decode_json(text) if item is not None]
    if kind == BOOLEAN:
        texts = [{"1": "true", "0": "false"}.get(text.strip(), text) for text in texts]
    is_plain = kind in (NUMBER, BOOLEAN) or "yfiles.type" in key
    texts = [text.strip() for text in texts] if is_plain else texts
    return [Value(kind, text) for text in texts if not is_plain or text.lower() not in ("", "nan")]


def _parse(path: Path) -> list[_Element]:
    """The keys, nodes, edges and hyperedges, with those of nested graphs."""
    parser, found, open_elements = expat.ParserCreate(), list[_Element](), list[_Element]()
    pieces: list[str] = []

    def start(name: str, attributes: dict[str, Any]) -> None:
        element = _Element(name.rpartition(":")[2], parser.CurrentLineNumber, attributes)
        require(bool(open_elements) or element.tag == "graphml", f"{path} is XML, but not GraphML.")
        if element.tag in ("data", "default"):
            pieces.clear()
        elif open_elements and (parent := open_elements[-1]).tag in ("graphml", "graph"):
            attributes.setdefault(
                "directed", "false" if parent.attributes.get("edgedefault") == "undirected" else "true"
            )
            found.append(element)
        open_elements.append(element)

    def text(piece: str) -> None:
        # Of the drawing that yEd keeps inside `data`, only the caption is a value.
        if open_elements[-1].tag in ("data", "default", "NodeLabel", "EdgeLabel"):
            pieces.append(piece)

    def end(_: str) -> None:
        element = open_elements.pop()
        if element.tag in ("data", "default"):
            open_elements[-1].data.append((element.attributes.get("key", ""), "".join(pieces)))

    parser.StartElementHandler, parser.CharacterDataHandler, parser.EndElementHandler = start, text, end
    try:
        with input_stream(path) as stream:
            parser.ParseFile(stream)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise HornbeamError(
            f"{path}, line {error.lineno}: this is not whole XML ({cause}). Correct it."
        ) from None
    return found
