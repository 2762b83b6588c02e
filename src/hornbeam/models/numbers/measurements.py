"""An attribute's values as floats, and floats as its values again. A date is a number of years."""

import re

import numpy as np
import polars as pl

from hornbeam.graph.datatypes import DATES, canonical
from hornbeam.graph.graph import Graph
from hornbeam.graph.times import moments
from hornbeam.graph.values import NUMBER, TEXT, XSD, number_text
from hornbeam.runtime.arrays import Flags, Floats, Ints, run_starts

_YEAR = 31_556_952
_LARGEST = 1e100  # Squares of scaled differences must stay finite.
_FEW_VALUES = 20
_SLICES = 10
_DATE_KINDS = [TEXT, *(XSD + name for name in DATES)]
_IDENTIFIER = re.compile(r"id|key|\w*code|zip|\w*phone|fax|isbn|issn|ean|upc|sku|ssn|no")
_DEGREES = {"lat": 90, "latitude": 90, "lon": 180, "lng": 180, "long": 180, "longitude": 180}


def _parsed(values: pl.DataFrame) -> tuple[Floats, Flags]:
    """The rows `kind text` as floats, NaN for other kinds, and whether each is a date."""
    kind, text = pl.col("kind"), pl.col("text")
    numbers, dates = canonical(values).select(
        number=pl.when(kind == NUMBER).then(text.cast(pl.Float64, strict=False)),
        date=pl.when(kind.is_in(_DATE_KINDS)).then(text),
    )
    years = moments(dates)["seconds"].cast(pl.Float64).to_numpy() / _YEAR + 1970
    is_date = ~np.isnan(years)
    return np.where(is_date, years, numbers.to_numpy()).clip(-_LARGEST, _LARGEST), is_date


def as_numbers(values: pl.DataFrame) -> Floats:
    return _parsed(values)[0]


def _stored(graph: Graph, name: str) -> tuple[Ints, pl.DataFrame]:
    nodes, ids = graph.adjacency.pairs(graph.attribute_arc(graph.attributes.find(name)))
    return nodes, graph.values.decode(ids)


def _last_word(name: str) -> str:
    return str(["", *re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)][-1].lower())


def measured_attributes(graph: Graph) -> list[str]:
    """The attributes that are mostly numbers or dates, with over 20 distinct values, and not identifiers."""

    def is_measured(name: str) -> bool:
        numbers, is_date = _parsed(_stored(graph, name)[1])
        found = numbers[~np.isnan(numbers)]
        distinct = np.unique(found)
        if 2 * len(found) <= len(numbers) or len(distinct) <= _FEW_VALUES:
            return False
        if is_date.any() or (distinct % 1).any():
            return True
        is_serial = len(distinct) == len(found) and np.median(np.diff(distinct)) == 1
        is_year = distinct[0] >= 1000 and distinct[-1] <= 2100
        return not _IDENTIFIER.fullmatch(_last_word(name)) and (is_year or not is_serial)

    return list(filter(is_measured, graph.attributes))


class Measurement:
    """One attribute. Rules work on *positions*: the numbers, or their logarithms if they are skewed."""

    def __init__(self, graph: Graph, name: str) -> None:
        nodes, values = _stored(graph, name)
        numbers, is_date = _parsed(values)
        order = np.lexsort((numbers, nodes))
        order = order[~np.isnan(numbers[order])]
        starts = np.flatnonzero(run_starts(nodes[order]))
        # A node with several values is represented by its middle one.
        chosen = order[starts + (np.diff(starts, append=len(order)) - 1) // 2]
        self.name, self.nodes, self.numbers = name, nodes[chosen], numbers[chosen]
        self.is_date = bool(2 * is_date[chosen].sum() > len(chosen))
        usual = values[chosen[is_date[chosen] == self.is_date]]
        self.kind: str = usual["kind"].mode().sort()[0] if len(usual) else NUMBER
        self._example: str = usual.filter(kind=self.kind)["text"].mode().sort()[0] if len(usual) else ""

        distinct, counts = np.unique(self.numbers if len(chosen) else np.zeros(1), return_counts=True)
        # One very common value, such as 0, must not hide the shape of the others.
        sample = distinct.repeat(np.minimum(counts, 1 + (counts.sum() - counts.max()) // 4))
        self._is_whole = bool((sample % 1 == 0).mean() > 0.9)
        low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9])
        is_skewed = not self.is_date and low >= 0 and high - middle > 3 * (middle - low) > 0
        self.knee = float(max(low, middle / 100, self._is_whole, 1e-30)) if is_skewed else 0.0
        """Positions are linear below this, and logarithmic above. 0 means linear throughout."""
        self.positions, self.ordered = self.position(self.numbers), self.position(sample)
        low, self.centre, high = np.quantile(self.ordered, [0.125, 0.5, 0.875])
        gaps = np.diff(np.unique(self.ordered))
        step = np.quantile(gaps, 0.25, method="lower") if len(gaps) > 1 else abs(self.centre) / 100 or 1.0
        self.resolution = max(float(step) / 2, 1e-30)
        self.width = max(float(high - low) / 2, self.resolution)
        parts = np.array_split(self.ordered, min(_SLICES, 1 + len(sample) // 10))
        self._slices = [(np.median(part), 2 * np.median(abs(part - np.median(part)))) for part in parts]
        limit = _DEGREES.get(_last_word(name), np.inf)
        self.limit = limit if (abs(sample) > limit).sum() <= 1 + len(sample) / 10 else np.inf
        """90 for a latitude and 180 for a longitude, if the values bear the name out."""

    def position(self, numbers: Floats) -> Floats:
        return np.arcsinh(numbers / self.knee) if self.knee else numbers

    def number(self, positions: Floats) -> Floats:
        return np.sinh(positions.clip(-300, 300)) * self.knee if self.knee else positions

    def slope(self, numbers: Floats) -> Floats | float:
        """The Jacobian that turns a density of positions into a density of numbers."""
        return 1 / np.hypot(numbers, self.knee) if self.knee else 1.0

    def overall_density(self, positions: Floats) -> Floats:
        """A Student's t (5 degrees) for each tenth of the values, so it follows modes but not errors."""
        density = np.zeros(len(positions))
        for centre, spread in self._slices:
            scale = max(spread, self.resolution, self.width / 10)
            density += (1 / (5 + ((positions - centre) / scale) ** 2)) ** 3 / scale
        return np.asarray(density * 200 * np.sqrt(5) / (3 * np.pi) / len(self._slices))

    def spell(self, number: float, within: float) -> str:
        """A number as a value of this attribute, without the digits that are far below `within`."""
        if not self.is_date:
            places = 1 - int(np.floor(np.log10(max(within, abs(number) * 1e-12, 1e-30))))
            if self._is_whole:
                places = min(places, 0)
            return number_text(repr(round(float(number), places)))
        date, separator, time = re.split("([T ]|$)", self._example, maxsplit=1)
        seconds = round((min(max(number, -1e8), 1e8) - 1970) * _YEAR) + (0 if separator else 43_200)
        day, clock = re.sub(r"^-([0-9]{3})-", r"-0\1-", str(np.datetime64(seconds, "s"))).split("T")
        if separator:
            return day + separator + clock + ("Z" if re.search("[Z+-]", time) else "")
        return day if re.match(r"-?\d+-\d\d-\d\d(?!:)", date) else day[:-3]
