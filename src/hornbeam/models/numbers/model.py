"""Estimates of numbers and dates, and the chance that one is wrong."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.models.numbers.attribute import AttributeModel
from hornbeam.models.numbers.measurements import Measurement, as_numbers
from hornbeam.models.numbers.reasons import reason
from hornbeam.models.numbers.rules import NodeIndex
from hornbeam.numeric.logistic import sigmoid
from hornbeam.runtime.arrays import Floats, Ints
from hornbeam.runtime.errors import require
from hornbeam.runtime.sorted_keys import occurrences
from hornbeam.runtime.workers import Workers

_COLUMNS = dict.fromkeys(("object", "kind", "low", "high", "reason"), pl.String)
_OTHER_KIND = 0.9
"""The assumed chance that a value is wrong if it is no number or date, in an attribute of those."""
_SWAPS = 0.01
"""The assumed share of an attribute's errors that are swaps with one given other attribute."""


class NumberModel:
    """Judges each value with all of its node's values of that attribute hidden. Fits on first use."""

    def __init__(self, graph: Graph, attributes: Sequence[str], seed: int, workers: Workers) -> None:
        self._graph, self._seed, self._workers = graph, seed, workers
        self._names = sorted({name for name in attributes if name in graph.attributes})
        self._models: dict[int, AttributeModel] = {}

    @cached_property
    def _index(self) -> NodeIndex:
        return NodeIndex(self._graph, [Measurement(self._graph, name) for name in self._names])

    def _fitted(self, *attributes: int) -> list[AttributeModel]:
        if missing := [attribute for attribute in attributes if attribute not in self._models]:
            index = self._index
            models = self._workers.map(lambda number: AttributeModel(index, number, self._seed), missing)
            self._models.update(zip(missing, models, strict=True))
        return [self._models[attribute] for attribute in attributes]

    def estimates(self, attribute: str, nodes: Ints) -> pl.DataFrame:
        """For each node: the estimate as `object` and `kind`, an 80% interval `low high`, and a `reason`."""
        require(attribute in self._names, f"{attribute!r} is not an attribute of numbers or dates.")
        [model] = self._fitted(self._names.index(attribute))
        measurement, rows = model.measurement, []
        for vote in model.estimates(nodes).iter_rows(named=True) if len(nodes) else ():
            within = min(vote["high"] - vote["low"], abs(vote["estimate"]) or np.inf) / 2
            estimate, low, high = (
                measurement.spell(vote[name], within) for name in ("estimate", "low", "high")
            )
            rows.append((estimate, measurement.kind, low, high, reason(self._index, measurement, vote)))
        return pl.DataFrame(rows, _COLUMNS, orient="row")

    def wrong_chances(self, facts: Ints) -> Floats:
        """The chance that each stored fact is wrong. It is 0 for an attribute that is not modelled."""
        graph, chances = self._graph, np.zeros(len(facts))
        arcs = [graph.attribute_arc(graph.attributes.find(name)) for name in self._names]
        asked = np.flatnonzero(np.isin(arcs, facts[:, ARC])).tolist()
        for attribute, model in zip(asked, self._fitted(*asked), strict=True):
            rows = np.flatnonzero(facts[:, ARC] == arcs[attribute])
            numbers = as_numbers(graph.values.decode(facts[rows, TARGET]))
            chances[rows] = _OTHER_KIND
            rows, numbers = rows[~np.isnan(numbers)], numbers[~np.isnan(numbers)]
            true, error = model.densities(facts[rows, SOURCE], numbers)
            totals = (1 - model.share) * true + model.share * error
            swapped = self._swap_chances(model, facts[rows, SOURCE], numbers, totals)
            chances[rows] = 1 - (1 - model.share) * true / totals * (1 - swapped)
        return chances

    def _swap_chances(self, model: AttributeModel, nodes: Ints, numbers: Floats, totals: Floats) -> Floats:
        """The chance that each number, of density `totals`, changed places with another of its node's."""
        chances = np.zeros(len(nodes))
        for attribute, other in enumerate(self._index.measurements):
            if other is model.measurement or other.is_date != model.measurement.is_date:
                continue
            rows, places = occurrences(other.nodes, nodes)
            here = model.densities(nodes[rows], other.numbers[places], of_errors=False)[0]
            fits = here > 10 * totals[rows]
            if fits.any():
                rows, theirs, [partner] = rows[fits], other.numbers[places[fits]], self._fitted(attribute)
                there = partner.densities(nodes[rows], numbers[rows], of_errors=False)[0]
                true, error = partner.densities(nodes[rows], theirs)
                with np.errstate(divide="ignore"):
                    gain = np.log(here[fits]) + np.log(there) - np.log(totals[rows])
                gain -= np.log(true + partner.share * error)
                chances[rows] = np.maximum(chances[rows], sigmoid(gain + np.log(_SWAPS * model.share)))
        return chances

    def plausibility(self, facts: pl.DataFrame) -> Floats:
        """The chance that each value is true, from even odds. It is .5 outside the modelled attributes."""
        scores = np.full(len(facts), 0.5)
        asked = [number for number, name in enumerate(self._names) if (facts["relation"] == name).any()]
        for model in self._fitted(*asked):
            rows = (facts["relation"] == model.measurement.name).arg_true().to_numpy()
            numbers = as_numbers(facts[rows].select("kind", text="object").cast(pl.String))
            scores[rows] = 0
            rows, numbers = rows[~np.isnan(numbers)], numbers[~np.isnan(numbers)]
            true, error = model.densities(self._graph.nodes.encode(facts["subject"][rows]), numbers)
            scores[rows] = true / (true + error)
        return scores
