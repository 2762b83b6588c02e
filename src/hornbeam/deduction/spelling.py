"""How deduced values are written: as the input or the rule wrote them, and so with their datatypes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hornbeam.formats.tables import write_table
from hornbeam.graph import FACT_COLUMNS
from hornbeam.graph.datatypes import canonical_value
from hornbeam.graph.notation import NO_SPELLINGS, Notation, respelled
from hornbeam.rules.syntax import Attribute, Comparison, Rule
from hornbeam.values import Value

_NONE = NO_SPELLINGS.drop("subject")


def _equalities(rules: Sequence[Rule]) -> list[Comparison]:
    return [literal for rule in rules for literal in rule.head if isinstance(literal, Comparison)]


def copied_attributes(rules: Sequence[Rule]) -> dict[str, set[str]]:
    """For each attribute that a head gives values, those that they may come from, with itself."""
    groups: dict[str, set[str]] = {}
    for equality in _equalities(rules):
        names = [side.name for side in (equality.left, equality.right) if isinstance(side, Attribute)]
        joined = set(names).union(*(groups.get(name, ()) for name in names))
        groups |= dict.fromkeys(joined, joined)
    return groups


def deduced_spellings(notation: Notation, rules: Sequence[Rule]) -> pl.DataFrame:
    """`relation object kind written datatype`: one spelling for each value that was not written plainly."""
    constants = [
        (equality.left.name, canonical.text, canonical.kind, written.text, written.kind)
        for equality in _equalities(rules)
        if isinstance(written := equality.right, Value) and (canonical := canonical_value(written)) != written
    ]
    groups = copied_attributes(rules)
    if not groups or (not constants and notation.spellings.is_empty()):
        return _NONE
    stored = notation.of_attributes(groups).drop("subject").unique().sort(_NONE.columns)
    known = pl.concat([pl.DataFrame(constants, _NONE.schema, orient="row"), stored])
    copies = [
        known.filter(pl.col("relation").is_in(group)).with_columns(relation=pl.lit(name))
        for name, group in groups.items()
    ]
    return pl.concat([known, *copies]).unique(FACT_COLUMNS[1:], keep="first")


def as_written(facts: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    """Sorted rows of deduced facts, respelled and sorted again."""
    return facts if spellings.is_empty() else respelled(facts, spellings).sort(FACT_COLUMNS)


def write_part(facts: pl.DataFrame, spellings: pl.DataFrame, folder: Path, number: int) -> None:
    write_table(as_written(facts, spellings), folder / f"part-{number:06}.parquet")
