"""Names that mean something only within one source: blank nodes, and the numbers of unknown values."""

from collections.abc import Container, Mapping
from itertools import count

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.iris import BLANK
from hornbeam.graph.names import distinct
from hornbeam.graph.values import UNKNOWN

_OBJECT_IS_NAME = pl.col("kind").is_in([EDGE, LABEL])
NAMES_BLANK_NODE = pl.col("subject").str.starts_with(BLANK) | (
    _OBJECT_IS_NAME & pl.col("object").str.starts_with(BLANK)
)


def blank_nodes(facts: pl.DataFrame) -> set[str]:
    names = pl.concat([distinct(facts["subject"]), distinct(facts.filter(_OBJECT_IS_NAME)["object"])])
    return set(names.filter(names.cast(pl.String).str.starts_with(BLANK)))


def renamed_nodes(facts: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    if not names:
        return facts
    subject, target = (
        pl.col(end).cast(pl.String).replace(names).cast(pl.Categorical) for end in ("subject", "object")
    )
    return facts.with_columns(subject, object=pl.when(_OBJECT_IS_NAME).then(target).otherwise("object"))


def apart_from(names: set[str], taken: Container[str], first_suffix: int) -> dict[str, str]:
    """New names, with the first suffix `_N` under which none is taken. The suffix 1 is left off."""
    suffixes = ("" if number == 1 else f"_{number}" for number in count(first_suffix))
    suffix = next(suffix for suffix in suffixes if not any(name + suffix in taken for name in names))
    return {name: name + suffix for name in names}


def numbered_unknowns(facts: pl.DataFrame, first_free: int) -> tuple[pl.DataFrame, int]:
    """Shift each `#n` by `first_free`, and number each bare `#`. Also return the next free number."""
    unknown = facts["kind"] == UNKNOWN
    digits = facts["object"].filter(unknown).cast(pl.String).str.slice(1)
    numbers = digits.cast(pl.Int64, strict=False) + first_free
    highest = max(numbers.drop_nulls().to_list(), default=first_free)
    numbers = numbers.fill_null(numbers.is_null().cum_sum().cast(pl.Int64) + highest)
    objects = facts["object"].cast(pl.String).scatter(unknown.arg_true(), "#" + numbers.cast(pl.String))
    return facts.with_columns(objects.cast(pl.Categorical)), int(numbers.to_numpy().max()) + 1


def blank_closure(facts: pl.DataFrame, nodes: set[str]) -> set[str]:
    """Some nodes, and the blank nodes that their facts lead to, directly or through other blank nodes."""
    links = facts.filter(_OBJECT_IS_NAME, pl.col("object").str.starts_with(BLANK)).group_by("subject")
    targets, reached, pending = dict(links.agg("object").iter_rows()), set(nodes), list(nodes)
    while pending:
        new = set(targets.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    return reached
