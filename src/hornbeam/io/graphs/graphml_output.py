"""Writing GraphML, with labels, relations and lists as APOC writes them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, NODE, PROPERTIES, TRIPLE
from hornbeam.graph.edge_properties import VALUES_SCHEMA, unpacked
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.graphml import EDGE_KEYS, KIND, LABEL_KEYS
from hornbeam.io.streams import output_stream
from hornbeam.runtime.errors import require

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def write_graphml(facts: pl.DataFrame, path: PathLike) -> None:
    facts = facts.cast(pl.String)
    edges, others = facts.filter(kind=EDGE), facts.remove(kind=EDGE)
    properties = (
        unpacked(edges[PROPERTIES]) if PROPERTIES in edges.columns else pl.DataFrame(schema=VALUES_SCHEMA)
    )
    for column in (*facts[TRIPLE], properties["name"], properties["text"]):
        odd = column.filter(column.str.contains(_NOT_IN_XML))
        require(
            odd.is_empty(),
            f"{path}: XML cannot hold a character of {odd[:1].to_list()!s:.80}. Write a table.",
        )
    values = others.remove(pl.col("kind").is_in([LABEL, NODE])).select(
        "kind", row="subject", name="relation", text="object"
    )
    node_keys, node_data = _keys_and_data(values, "node", LABEL_KEYS)
    edge_keys, edge_data = _keys_and_data(properties, "edge", EDGE_KEYS)
    labels = dict(others.filter(kind=LABEL).group_by("subject").agg("object").rows())

    def lines() -> Iterator[str]:
        yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        yield '<key id="labels" for="node" attr.name="labels" attr.type="string"/>'
        yield '<key id="label" for="edge" attr.name="label" attr.type="string"/>'
        yield from (*node_keys, *edge_keys, '<graph edgedefault="directed">')
        for node in pl.concat([facts["subject"], edges["object"]]).unique().sort():
            own = _data("labels", _labels_text(labels[node])) if node in labels else ""
            yield f"<node id={quoteattr(node)}>{own}{node_data.get(node, '')}</node>"
        for row, (subject, relation, target) in enumerate(edges[TRIPLE].iter_rows()):
            about = f"source={quoteattr(subject)} target={quoteattr(target)} label={quoteattr(relation)}"
            yield f"<edge {about}>{_data('label', relation)}{edge_data.get(row, '')}</edge>"
        yield "</graph>\n</graphml>"

    with output_stream(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines())


def _labels_text(labels: list[str]) -> str:
    is_plain = not any(":" in label for label in labels)
    return "".join(f":{label}" for label in labels) if is_plain else json.dumps(labels, ensure_ascii=False)


def _data(key: str, text: str) -> str:
    return f'<data key="{key}">{escape(text, {chr(13): "&#13;"})}</data>'


def _keys_and_data(
    values: pl.DataFrame, tag: str, reserved: tuple[str, ...]
) -> tuple[list[str], dict[object, str]]:
    """A key for each name and kind in `row name kind text`, and the XML of each row's values."""
    keys, data = list[str](), defaultdict[object, str](str)
    for (name, kind), group in sorted(values.partition_by("name", "kind", as_dict=True).items()):
        key, rows = f"{tag[0]}{len(keys)}", group.group_by("row", maintain_order=True).agg("text")
        is_whole = kind == NUMBER and not group["text"].cast(pl.Int64, strict=False).has_nulls()
        typed = {NUMBER: "long" if is_whole else "double", BOOLEAN: "boolean"}.get(kind, "string")
        is_list = len(rows) < len(group)
        about = f'attr.type="string" attr.list="{typed}"' if is_list else f'attr.type="{typed}"'
        if name in reserved or kind not in (TEXT, NUMBER, BOOLEAN):
            about += f" {KIND}={quoteattr(kind)}"
        keys.append(f'<key id="{key}" for="{tag}" attr.name={quoteattr(name)} {about}/>')
        for row, texts in rows.iter_rows():
            items = (json.dumps(text, ensure_ascii=False) if typed == "string" else text for text in texts)
            data[row] += _data(key, f"[{','.join(items)}]" if is_list else texts[0])
    return keys, data
