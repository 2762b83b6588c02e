"""Decisions on facts whose nodes or relations are merged too.

Findings that are made after a merge was accepted use the names that stay, while the source has the others.
"""

from collections.abc import Sequence

import polars as pl

from hornbeam.checking.edits import canonical_facts
from hornbeam.checking.merges import renamed, survivors
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import ACTION, ADDS, MERGES, RELATION, REMOVE, REPLACE, REPLACES
from hornbeam.io.findings.decisions import Decisions, verdicts
from hornbeam.io.tables.bad_rows import BadRows

_WAS = {name: f"was_{name}" for name in TRIPLE}
_IS_MOVED = pl.any_horizontal(pl.col(name) != pl.col(was) for name, was in _WAS.items())


def with_merged_facts(graph: Graph, files: Sequence[Decisions], merges: pl.DataFrame) -> list[Decisions]:
    """A removal or replacement under the names that stay covers each fact that the merges turn into it."""
    if merges.is_empty():
        return list(files)
    added = (file.rows.filter(ADDS, "accepted")[FACT_COLUMNS] for file in files)
    facts = pl.concat([NO_FACTS, graph.to_frame()[FACT_COLUMNS], *added])
    facts = renamed(facts.with_columns(pl.col(TRIPLE).name.prefix("was_")), merges)
    facts = canonical_facts(facts.filter(_IS_MOVED.any().over("subject"))).unique(maintain_order=True)
    turned = [name for name, move in survivors(merges.filter(kind=RELATION)).items() if move[1]]
    other_end = pl.col(REPLACES).replace({"subject": "object", "object": "subject"})

    def spread(file: Decisions) -> Decisions:
        _refuse_contradictions(file, merges)
        rows = file.rows.with_row_index("row")
        taken = canonical_facts(rows.filter("accepted", pl.col(ACTION).is_in([REMOVE, REPLACE])))
        copies = taken.join(facts, FACT_COLUMNS).filter(_IS_MOVED.any().over("row"))
        is_edge = pl.col("kind") == EDGE
        copies = copies.with_columns(
            pl.when(is_edge & pl.col("was_relation").is_in(turned))
            .then(other_end)
            .otherwise(REPLACES)
            .alias(REPLACES),
            subject="was_subject",
            relation="was_relation",
            object=pl.when(is_edge).then("was_object").otherwise("object"),
        )
        rows = pl.concat([rows.join(copies, "row", "anti"), copies[rows.columns]])
        return file._replace(rows=rows.sort("row", *FACT_COLUMNS).drop("row"))

    return list(map(spread, files))


def _refuse_contradictions(file: Decisions, merges: pl.DataFrame) -> None:
    said = canonical_facts(renamed(verdicts(file.rows.remove(MERGES)).remove("is_weak"), merges))
    # The merges may leave nothing for a replacement to do.
    said = said.filter(pl.len().over("line", *FACT_COLUMNS) == 1)
    bad = BadRows(file.source, file.unit)
    is_disputed = pl.col("holds").n_unique().over(FACT_COLUMNS) > 1
    cause = "after the merges, one row has {}({}, {}) right, and another has it wrong"
    bad.remove(said, is_disputed, pl.format(cause, "relation", "subject", "object"))
    replaced = said.filter(~pl.col("holds")).join(said.filter("holds"), "line")
    is_split = pl.struct("subject_right", "object_right").n_unique().over(FACT_COLUMNS) > 1
    cause = "after the merges, {}({}, {}) has two replacements"
    bad.remove(replaced, is_split, pl.format(cause, "relation", "subject", "object"))
    bad.settle(skip=False, remedy="Nothing was changed. Correct these rows.")
