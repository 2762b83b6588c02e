"""RDF 1.2 annotations as edge properties: `:a :route :b {| :dist 226 |}`."""

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, TRIPLE
from hornbeam.graph.edge_properties import with_edge_properties
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA
from hornbeam.io.graphs.edge_properties import listed_properties
from hornbeam.io.tables.bad_rows import BadRows

Reified = tuple[str, str, str, str]
"""A blank reifier, and the subject, relation and object of its edge."""


def with_annotations(facts: pl.DataFrame, reified: list[Reified], bad: BadRows) -> tuple[pl.DataFrame, int]:
    """Turn reifiers into properties, and count them.

    A reifier stays a node if it has an edge or a label, if it reifies several edges, or if its own edge is
    not asserted.
    """
    if not reified:
        return facts, 0
    facts = facts.cast(pl.String)
    links = facts.filter(pl.col("kind").is_in([EDGE, LABEL]))
    edges = (
        pl.DataFrame(reified, ["reifier", *TRIPLE], orient="row")
        .unique(maintain_order=True)
        .filter(pl.col("reifier").is_unique())
        .remove(pl.col("reifier").is_in(pl.concat([links["subject"], links["object"]]).implode()))
        .join(links.filter(kind=EDGE), TRIPLE, "semi", maintain_order="left")
        .with_row_index("row")
    )
    values = facts.join(edges.select("row", subject="reifier"), "subject").select(
        "row", "relation", "kind", "object"
    )
    texts = listed_properties(values.iter_rows(), edges["row"], bad)
    facts = facts.remove(pl.col("subject").is_in(edges["reifier"].implode()))[FACT_COLUMNS]
    properties = edges[TRIPLE].with_columns(texts).drop_nulls()
    return with_edge_properties(facts, properties).cast(FACTS_SCHEMA), len(edges)
