"""The reasons of findings, with the prefixes that their graph declared."""

import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.rules.prefixes import Prefixes


def with_prefixed_reasons(findings: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """The names of nodes, and the rules that may be read back, stay whole."""
    if not graph.notation.prefixes:
        return findings
    spelling = Prefixes(graph.notation.prefixes, with_dots=True)
    return findings.with_columns(
        column.replace({text: spelling.respelled(text) for text in column.drop_nulls().unique()})
        for column in findings.select(pl.col("^(reason|tied_with)$"))
        if column.count()
    )
