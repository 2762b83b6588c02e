"""What a reader needs beside a finding: the names of its nodes, and the row that it came from."""

import json
import re

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NODE, TRIPLE, with_kinds
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.origins import rows_about
from hornbeam.io.findings.columns import ACTION, MERGE
from hornbeam.io.tables.result_headers import NODE_NAMES, OBJECT_NAME, SOURCE_ROW, SUBJECT_NAME
from hornbeam.reporting.names import given_names
from hornbeam.rules.syntax import format_name

_MOST_ROWS = 3
NAME = r'"(?:[^"\\]|\\.)*"|\w+'
# A name is a node where it is an argument, or has an attribute. Other quoted text is matched to be skipped.
_NODE = re.compile(rf'(?P<node>(?<=\()(?:{NAME})(?=[,)])|(?<![\w?])(?:{NAME})(?=\)|\.(?:[^\W\d]|")))|{NAME}')


def annotate(findings: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """A table of findings with further columns, each only if some row fills it.

    They are `subject_name`, `object_name`, `node_names` for a violation's variables, and `source_row`.
    """
    names = _node_names(findings, graph)
    variables = [(f"{name} " + names[name]).alias(name) for name in names.columns if name.startswith("?")]
    columns = [
        names[end].alias(name)
        for end, name in (("subject", SUBJECT_NAME), ("object", OBJECT_NAME))
        if end in names
    ]
    if variables:
        joined = pl.select(pl.concat_str(variables, separator=", ", ignore_nulls=True)).to_series()
        columns.append(joined.replace("", None).alias(NODE_NAMES))
    columns.append(source_rows(findings, graph, True))
    return findings.with_columns(column for column in columns if column.count())


def for_screen(findings: pl.DataFrame, graph: Graph, rows: int) -> pl.DataFrame:
    """The table with names for ids in its first rows, and the source row of each stored fact there."""
    first = findings.head(rows)
    named: list[pl.Expr | pl.Series] = [
        pl.when(name != pl.col(name.name).cast(pl.String))
        .then(name + " (" + pl.col(name.name) + ")")
        .otherwise(name.name)
        .alias(name.name)
        for name in _node_names(first, graph)
    ]
    named += [_with_names(first[name], graph) for name in ("reason", "tied_with") if name in first.columns]
    places = source_rows(first, graph, False).str.replace_all(r"(^|; )[^;]*/([^/,;]+(?:,|;|$))", "$1$2")
    return pl.concat(
        [first.with_columns(*named, *([places] if places.count() else [])), findings[rows:]], how="diagonal"
    )


def _node_names(findings: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """For each column of nodes, their names."""
    columns = findings.select(pl.col(r"^(subject|object|\?.*)$").cast(pl.String))
    if "kind" in findings.columns and "object" in columns.columns:
        is_merged_relation = findings["kind"] == "relation"
        columns = columns.with_columns(
            subject=pl.when(~is_merged_relation).then("subject"),
            object=pl.when(findings["kind"] == EDGE).then("object"),
        )
    nodes = pl.concat([pl.Series(dtype=pl.String), *columns]).drop_nulls().unique()
    names = given_names(graph, nodes)
    return columns.select(pl.all().replace_strict(nodes, names, default=None, return_dtype=pl.String))


def _with_names(reasons: pl.Series, graph: Graph) -> pl.Series:
    def node_in(found: re.Match[str]) -> str:
        return json.loads(found[0]) if found[0].startswith('"') else found[0]

    nodes = pl.Series(
        [node_in(found) for text in reasons.drop_nulls() for found in _NODE.finditer(text) if found["node"]],
        dtype=pl.String,
    )
    names = dict(zip(nodes, given_names(graph, nodes), strict=True))

    def renamed(found: re.Match[str]) -> str:
        return format_name(name) if found["node"] and (name := names[node_in(found)]) else found[0]

    return pl.Series(reasons.name, [text and _NODE.sub(renamed, text) for text in reasons], pl.String)


def source_rows(findings: pl.DataFrame, graph: Graph, or_of_subject: bool) -> pl.Series:
    """The rows that state each fact. A merge gets its two nodes' rows, and a missing fact its subject's."""
    if not graph.notation.origins or not set(TRIPLE) <= set(findings.columns):
        return pl.repeat(None, len(findings), dtype=pl.String, eager=True).rename(SOURCE_ROW)
    facts = split_spellings(with_kinds(findings)[FACT_COLUMNS].cast(pl.String).fill_null(""))[0]
    is_merge = (
        findings[ACTION].eq_missing(MERGE)
        if ACTION in findings.columns
        else pl.repeat(False, len(facts), eager=True)
    )
    rows = split_spellings(
        rows_about(graph.notation.origins, pl.concat([facts["subject"], facts["object"].filter(is_merge)]))
    )[0]
    places = pl.col("place").unique(maintain_order=True).head(_MOST_ROWS).str.join("; ")
    stated = rows.join(facts, FACT_COLUMNS, "semi", maintain_order="left").group_by(FACT_COLUMNS).agg(places)
    listed = rows.filter(kind=NODE).group_by("subject").agg(places)
    subjects, objects = (
        pl.col(end).replace_strict(*listed, default=None, return_dtype=pl.String)
        for end in ("subject", "object")
    )
    merged = pl.concat_str(subjects, objects, separator="; ", ignore_nulls=True).replace("", None)
    place = (
        pl.when(is_merge).then(merged).otherwise(pl.coalesce("place", subjects) if or_of_subject else "place")
    )
    return (
        facts.join(stated, FACT_COLUMNS, "left", maintain_order="left")
        .select(place.alias(SOURCE_ROW))
        .to_series()
    )
