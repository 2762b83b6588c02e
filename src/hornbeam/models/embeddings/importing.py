"""Vectors that were trained elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.names import Names
from hornbeam.io.files import PathLike, check_input, ending_of
from hornbeam.io.sources import is_path
from hornbeam.models.embeddings.vectors import EmbeddingFamily, Vectors, arc_width
from hornbeam.runtime.arrays import Singles
from hornbeam.runtime.errors import HornbeamError, require


class NamedVectors(NamedTuple):
    """A row of real or complex numbers for each name. `origin` names the source in messages."""

    names: Sequence[str]
    rows: np.ndarray
    origin: str


def read_vectors(path: PathLike) -> NamedVectors:
    """A table with a name and then the numbers in each row. A first row of words is a header."""
    file = check_input(path)
    try:
        if ending_of(file) == ".parquet":
            table = pl.read_parquet(file, glob=False)
        else:
            separator, quote = (",", '"') if ending_of(file) == ".csv" else ("\t", None)
            table = pl.read_csv(
                file, has_header=False, separator=separator, quote_char=quote, infer_schema=False, glob=False
            )
        require(
            table.width > 1,
            f"{path}: expected a name and then numbers in each row of a TSV, CSV or Parquet file.",
        )
        names, numbers = (
            table[:, 0].cast(pl.String).fill_null(""),
            table[:, 1:].cast(pl.Float32, strict=False),
        )
    except pl.exceptions.PolarsError as error:
        raise HornbeamError(f"{path} is not a table of vectors: {str(error).splitlines()[0]}") from None
    header = int(len(names) > 0 and set(numbers.row(0)) == {None})
    return NamedVectors(names[header:].to_list(), numbers[header:].to_numpy(), str(path))


ComplexLayout = Literal["halves", "interleaved"]
"""Real numbers as complex ones: all real parts and then all imaginary ones, or each pair in turn."""


def _in_halves(given: NamedVectors, layout: ComplexLayout | None) -> NamedVectors:
    """A table does not show its layout, and the wrong one ranks wrongly with no other sign."""
    rows = given.rows
    if np.iscomplexobj(rows) or rows.ndim != 2 or rows.shape[1] == 2 or rows.shape[1] % 2:
        return given
    require(
        layout is not None,
        f'{given.origin}: say how the numbers make complex ones. Pass `layout="halves"` if all real parts '
        'come first, or `layout="interleaved"` if each is followed by its imaginary part, '
        "as in PyKEEN's raw weights.",
    )
    return given if layout == "halves" else given._replace(rows=np.hstack([rows[:, ::2], rows[:, 1::2]]))


def _sorted(given: NamedVectors) -> tuple[Names, Singles]:
    names, rows, origin = pl.Series(given.names, dtype=pl.String), given.rows, given.origin
    require(rows.ndim == 2 and rows.size > 0, f"{origin}: expected a row of numbers for each name.")
    require(len(names) == len(rows), f"{origin}: there are {len(names):,} names for {len(rows):,} vectors.")
    repeated = names.filter(names.is_duplicated())
    require(repeated.is_empty(), f'{origin}: "{repeated.first()!s}" has several vectors. Keep one.')
    rows = (np.hstack([rows.real, rows.imag]) if np.iscomplexobj(rows) else rows).astype(np.float32)
    faulty = names.filter(~np.isfinite(rows).all(axis=1))
    require(
        faulty.is_empty(), f'{origin}: the vector of "{faulty.first()!s}" has a missing or infinite number.'
    )
    return Names(names.sort()), rows[names.arg_sort().to_numpy()]


def _inverses(family: EmbeddingFamily, relations: Singles) -> Singles:
    """The vectors that give each fact the same score when it is asked from its object."""
    require(family != "cp", "CP needs a vector for each inverse relation too. Give them with `inverses=`.")
    if family == "transe":
        return -relations
    real, imaginary = np.hsplit(relations, 2)
    return np.hstack([real, -imaginary])


def assemble_vectors(
    family: EmbeddingFamily,
    nodes: NamedVectors,
    relations: NamedVectors,
    inverses: NamedVectors | None,
    layout: ComplexLayout | None,
    **distance: Any,
) -> Vectors:
    is_complex = family in ("complex", "rotate")
    node_names, node_vectors = _sorted(_in_halves(nodes, layout) if is_complex else nodes)
    width = node_vectors.shape[1]
    require(
        family == "transe" or width % 2 == 0, f"{nodes.origin}: {family} needs an even number of columns."
    )

    def relation_vectors(given: NamedVectors) -> tuple[Names, Singles]:
        names, rows = _sorted(given)
        if is_complex and rows.shape[1] == width:
            names, rows = _sorted(_in_halves(given, layout))
        elif family == "rotate" and 2 * rows.shape[1] == width:
            rows = np.hstack([np.cos(rows), np.sin(rows)])
        require(
            rows.shape[1] == arc_width(family, width),
            f"{given.origin}: nodes have {width} numbers, so a {family} relation needs "
            f"{arc_width(family, width)}, not {rows.shape[1]}.",
        )
        return names, rows

    names, forward = relation_vectors(relations)
    inverse_names, backward = (
        (names, _inverses(family, forward)) if inverses is None else relation_vectors(inverses)
    )
    require(
        names.series.equals(inverse_names.series),
        "The relations and their inverses must have the same names.",
    )
    arcs = np.stack([forward, backward], axis=1).reshape(2 * len(names), -1)
    return Vectors(family, node_names, names, node_vectors, arcs, **distance)


def named_vectors(vectors: Any, description: str) -> NamedVectors:
    if is_path(vectors):
        return read_vectors(vectors)
    names, rows = (list(vectors), list(vectors.values())) if isinstance(vectors, Mapping) else vectors
    require(len({np.shape(row) for row in rows}) == 1, f"{description}: every vector needs the same length.")
    return NamedVectors(list(names), np.asarray(rows), description)
