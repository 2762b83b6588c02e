"""How a graph's sources spelled its values and names. Only reading and writing use this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.datatypes import canonical
from hornbeam.graph.mapped_tables import MappedTable
from hornbeam.graph.names import distinct
from hornbeam.graph.origins import Origin
from hornbeam.graph.values import XSD

_FACT = list(FACT_COLUMNS)
NO_SPELLINGS = pl.DataFrame(schema=dict.fromkeys([*_FACT, "written", "datatype"], pl.String))
_IS_RESPELLED = (pl.col("object") != pl.col("written")) | (pl.col("kind") != pl.col("datatype"))


def split_spellings(facts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A facts table with canonical values, and the `Notation.spellings` that restore the original."""
    kinds = distinct(facts["kind"]).cast(pl.String)
    if (datatypes := kinds.filter(kinds.str.starts_with(XSD))).is_empty():
        return facts, NO_SPELLINGS
    rows = facts["kind"].is_in(datatypes.implode()).arg_true()
    typed = facts[rows].select(_FACT).cast(pl.String).with_columns(written="object", datatype="kind")
    values = canonical(typed.select("kind", text="object"))
    typed = typed.with_columns(object=values["text"], kind=values["kind"])
    if (spellings := typed.filter(_IS_RESPELLED)).is_empty():
        return facts, NO_SPELLINGS
    # A fact that was also written in the canonical way keeps that spelling beside the others.
    maybe_plain = pl.col("kind").is_in(spellings["kind"].unique().implode())
    maybe_plain &= pl.col("relation").is_in(spellings["relation"].unique().implode())
    plain = facts.filter(maybe_plain).select(_FACT).cast(pl.String).join(spellings, _FACT, "semi")
    spellings = pl.concat([spellings, plain.with_columns(written="object", datatype="kind")])
    columns = (
        facts[name].cast(pl.String).clone().scatter(rows, typed[name]).cast(facts[name].dtype)
        for name in ("object", "kind")
    )
    return facts.with_columns(columns), spellings.unique().sort(spellings.columns)


def respelled(facts: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    """Canonical rows as they were written. Rows are matched on the fact columns that `spellings` has."""
    if spellings.is_empty():
        return facts
    keys = [name for name in _FACT if name in spellings.columns]
    return (
        facts.join(spellings, keys, "left", maintain_order="left_right")
        .with_columns(object=pl.coalesce("written", "object"), kind=pl.coalesce("datatype", "kind"))
        .select(facts.columns)
    )


@dataclass(frozen=True, eq=False)
class Notation:
    spellings: pl.DataFrame = field(default_factory=lambda: NO_SPELLINGS)
    """A row for each `written` form and `datatype` of a fact, unless its only form is canonical."""
    schemes: frozenset[str] = frozenset()
    """The schemes of the IRIs in RDF files, which tell the IRI `a:b` from the name `Category:Physics`."""
    id_spaces: Mapping[str, str] = field(default_factory=dict)
    """For each of Neo4j's id spaces, the prefix of its ids."""
    # Reading options that also apply to later updates.
    base: str | None = None
    null_words: frozenset[str] = frozenset()
    declared_kinds: Mapping[str, str] = field(default_factory=dict)
    prefixes: Mapping[str, str] = field(default_factory=dict)
    """The IRI of each prefix that an RDF file declared. The first declaration holds."""
    origins: tuple[Origin, ...] = ()
    """The source rows of the facts as they were read."""
    tables: tuple[MappedTable, ...] = ()
    """The tables of a database or a mapping that the graph was read from."""
    shown: tuple[str, ...] = ()
    """The attributes that the user chose to name nodes by."""

    def __getstate__(self) -> dict[str, object]:
        """A cluster's workers have no use for the origins, which are as large as the graph."""
        return vars(self) | {"origins": ()}

    def updated(
        self, add: pl.DataFrame, removed: pl.DataFrame, stored_among: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> Self:
        """The notation after an update. `add` is as written; `removed` is canonical and covers all spellings.

        `stored_among` picks the facts of a table that were stored before the update.
        """
        added, new = split_spellings(add)
        if self.spellings.is_empty() and new.is_empty():
            return self
        kept = self.spellings.join(removed, _FACT, "anti")
        touched = pl.concat([new, kept.join(added, _FACT, "semi")]).select(_FACT).unique()
        staying = pl.concat([stored_among(touched).join(removed, _FACT, "anti"), kept.select(_FACT)])
        written = [
            respelled(staying.join(touched, _FACT, "semi").unique(), kept),
            respelled(added.join(touched, _FACT, "semi").unique(), new),
        ]
        spellings = pl.concat([kept.join(touched, _FACT, "anti"), split_spellings(pl.concat(written))[1]])
        return replace(self, spellings=spellings.sort(spellings.columns))

    def of_attributes(self, attributes: Iterable[str]) -> pl.DataFrame:
        return self.spellings.filter(pl.col("relation").is_in(list(attributes)))
