"""How deduced values are written: as the input or the rule wrote them, and so with their datatypes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.datatypes import canonical_value
from hornbeam.graph.notation import NO_SPELLINGS, respelled
from hornbeam.graph.values import Value
from hornbeam.io.graphs.reader import Existing
from hornbeam.io.tables.formats import write_table
from hornbeam.rules.strata import copied_attributes
from hornbeam.rules.syntax import Assignment, Attribute, Comparison, Rule, children_of


def deduced_spellings(existing: Existing, rules: Sequence[Rule]) -> pl.DataFrame:
    """A spelling for each value that was not written plainly, in rows with a null subject.

    Where a value was written in several ways, further rows give each subject its own.
    """
    constants = [
        (None, attribute.name, canonical.text, canonical.kind, written.text, written.kind)
        for rule in rules
        for attribute, written in (
            children_of(k) for k in rule.head if isinstance(k, Comparison | Assignment)
        )
        if isinstance(attribute, Attribute)
        and isinstance(written, Value)
        and (canonical := canonical_value(written)) != written
    ]
    groups = copied_attributes(rules)
    if not groups or (not constants and existing.notation.spellings.is_empty()):
        return NO_SPELLINGS
    known = pl.concat(
        [pl.DataFrame(constants, NO_SPELLINGS.schema, orient="row"), existing.notation.of_attributes(groups)]
    )
    if known.is_empty():
        return NO_SPELLINGS
    plain = (
        existing.values_of(list(groups))
        .join(known, ["object", "kind"], "semi")
        .join(known, FACT_COLUMNS, "anti")
    )
    known = pl.concat([known, plain.with_columns(written="object", datatype="kind")])
    # A rule's own constant comes first, and then a plain spelling.
    known = known.sort(
        pl.col("subject").is_not_null(), pl.col("kind") != pl.col("datatype"), "datatype", "written"
    )
    copies = pl.concat(
        known.filter(pl.col("relation").is_in(group)).with_columns(relation=pl.lit(name))
        for name, group in groups.items()
    )
    usual = copies.unique(FACT_COLUMNS[1:], keep="first").with_columns(subject=pl.lit(None, pl.String))
    own = copies.drop_nulls("subject").unique(FACT_COLUMNS, keep="first")
    return pl.concat([usual, own.join(usual, usual.columns[1:], "anti")])


def as_written(facts: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    if spellings.is_empty():
        return facts
    own = spellings.drop_nulls("subject")
    usual = spellings.filter(pl.col("subject").is_null()).drop("subject")
    with_own, others = facts.join(own, FACT_COLUMNS, "semi"), facts.join(own, FACT_COLUMNS, "anti")
    return pl.concat([respelled(with_own, own), respelled(others, usual)]).sort(FACT_COLUMNS)


def write_part(facts: pl.DataFrame, spellings: pl.DataFrame, folder: Path, number: int) -> None:
    write_table(as_written(facts, spellings), folder / f"part-{number:06}.parquet")
