"""The one kind of each attribute, decided over all the tables that have it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.graphs.marked_headers import LABELS, Heading
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import notice

_OBJECT = pl.col("object")
_JSON_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?$"


class AttributeColumn(NamedTuple):
    name: str
    cells: pl.DataFrame
    """`line id object`, for the filled cells."""
    grid: Grid
    declared: str | None
    """The kind that the header gives."""
    stored: str | None
    """The kind that the file's format gives."""
    is_mapped: bool = False

    @property
    def way_to_text(self) -> str:
        return (
            'give it the type "text" in the mapping'
            if self.is_mapped
            else f"name the column {self.name}:string"
        )

    @property
    def texts(self) -> pl.Series:
        return self.cells["object"].str.strip_chars()

    def example(self, among: pl.Series) -> str:
        line, _, cell = self.cells.filter(among).row(0)
        return f'{self.grid.place(line)}: "{cell[:60]}"'

    def fits(self, kind: str) -> bool:
        """Whether the column can be of a kind with nothing lost."""
        if self.stored is not None or kind == TEXT:
            return kind in (self.stored, TEXT)
        if kind == BOOLEAN:
            return self.texts.str.to_lowercase().is_in(["true", "false"]).all()
        texts = self.texts
        overflows = texts.str.contains(r"^-?[0-9]+$") & texts.cast(pl.Int64, strict=False).is_null()
        is_finite = texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)
        return (texts.str.contains(_JSON_NUMBER) & ~overflows & is_finite).all()


def attribute_column(
    grid: Grid, rows: pl.DataFrame, position: int, heading: Heading, null_words: Sequence[str]
) -> AttributeColumn:
    """`rows` has `line`, `id`, and the column under its position."""
    filled = _filled_cells(rows.select("line", "id", object=str(position)), heading)
    cells = filled.remove(_OBJECT.str.strip_chars().is_in(null_words)) if null_words else filled
    stored = grid.kind_of(position, cells["line"])
    # Null words force a numeric column to be stored as text, so its kind is inferred instead.
    stored = None if stored == TEXT and len(cells) < len(filled) else stored
    return AttributeColumn(heading.name, cells, grid, heading.kind, stored)


def _filled_cells(cells: pl.DataFrame, heading: Heading) -> pl.DataFrame:
    if cells["object"].dtype == pl.List:
        cells = cells.explode("object")
    if heading.is_array or heading.role == LABELS:
        items = _OBJECT.str.extract_all(r"(?:\\;|[^;])+")
        cells = cells.with_columns(items).explode("object").with_columns(_OBJECT.str.replace_all(r"\\;", ";"))
    return cells.filter(_OBJECT.str.strip_chars() != "")


def decide_kinds(columns: Iterable[AttributeColumn], known: Mapping[str, Collection[str]]) -> dict[str, str]:
    """`known` has the kinds of the values that an attribute has outside these tables."""
    by_name = defaultdict(list)
    for column in columns:
        by_name[column.name].append(column)
    return {name: _decide(group, known.get(name, ())) for name, group in by_name.items()}


def _decide(columns: list[AttributeColumn], known: Collection[str]) -> str:
    columns = [column for column in columns if len(column.cells) or column.declared]
    declared = {column.declared: column for column in columns if column.declared}
    if len(declared) > 1:
        said = " and ".join(f"{kind} in {column.grid.source}" for kind, column in declared.items())
        raise HornbeamError(f'The attribute "{columns[0].name}" is declared as {said}. Give it one type.')
    if declared or not columns:
        return next(iter(declared), TEXT)
    given = {*known, *(column.stored for column in columns)}
    kind = TEXT if TEXT in given else BOOLEAN if BOOLEAN in given else NUMBER
    misfit = next((column for column in columns if not column.fits(kind)), None)
    if misfit is None and kind == NUMBER:
        _notice_doubtful_numbers([column for column in columns if column.stored is None])
    elif misfit is not None and misfit.stored is None and kind == NUMBER:
        _notice_stray(misfit, columns)
    elif typed := [c for c in columns if c.stored not in (None, TEXT) and (misfit or kind == TEXT)]:
        notice(f'{typed[0].grid.source}: "{typed[0].name}" is read as text, which it is in another source.')
    return TEXT if misfit else kind


def _notice_doubtful_numbers(columns: list[AttributeColumn]) -> None:
    for column in columns:
        pointed = column.texts.str.contains(".", literal=True)
        grouped = column.texts.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
        if grouped.any() and grouped.equals(pointed) and not pointed.all():
            notice(f"{column.example(grouped)} is read as a decimal. For thousands, remove the point.")
    texts = pl.concat([pl.Series([], dtype=pl.String), *(column.texts for column in columns)]).unique().sort()
    if texts.str.contains(r"[eE]|\..*0$|^-0$").any():
        numbers = spell_numbers(texts)
        if len(shared := numbers.filter(numbers.is_duplicated())):
            first, second = texts.filter(numbers == shared[0])[:2]
            name = columns[0].name
            notice(
                f'{columns[0].grid.source}: in "{name}", different cells such as "{first}" and "{second}" '
                f"became one number. If they are codes, {columns[0].way_to_text}."
            )


def _notice_stray(column: AttributeColumn, columns: list[AttributeColumn]) -> None:
    """Codes such as 007 are meant as text. A stray word or a decimal comma seldom is."""
    texts, strays = pl.concat([other.texts for other in columns]), spell_numbers(column.texts).is_null()
    numeric = texts.str.contains(r"^[+-]?[0-9](?:[0-9,]*\.?[0-9]*|[0-9.]*,[0-9]*)$")
    if strays.any() and 2 * numeric.sum() >= len(texts):
        notice(
            f'{column.example(strays)} is not a number like -1234.5, so all of "{column.name}" is read as '
            f"text. Correct such cells, pass `null=` for a word that means nothing, or {column.way_to_text}."
        )


def turned_to_text(attributes: Collection[str]) -> pl.Expr:
    """For a facts table: the rows whose values must become text, since their attribute is text elsewhere."""
    return pl.col("relation").is_in(list(attributes)) & pl.col("kind").is_in([NUMBER, BOOLEAN])


def as_text(facts: pl.DataFrame, attributes: Collection[str]) -> pl.DataFrame:
    text = pl.lit(TEXT, facts.schema["kind"])
    return facts.with_columns(kind=pl.when(turned_to_text(attributes)).then(text).otherwise("kind"))
