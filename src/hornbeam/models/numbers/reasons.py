"""A vote in words."""

from typing import Any

import numpy as np

from hornbeam.models.numbers.measurements import Measurement
from hornbeam.models.numbers.rules import GREATEST, LEAST, MEDIAN, OVERALL, OWN, SIBLINGS, NodeIndex
from hornbeam.runtime.messages import counted

_RANKS = {MEDIAN: "in the middle", LEAST: "the lowest", GREATEST: "the highest"}


def reason(index: NodeIndex, measurement: Measurement, vote: dict[str, Any]) -> str:
    """`vote` is a row of `AttributeModel.estimates`."""
    graph, form, arc, via, count = index.graph, vote["form"], vote["arc"], vote["via"], vote["count"]
    centre, within = float(measurement.number(np.array(vote["centre"]))), vote["high"] - vote["low"]

    def link() -> str:
        if arc == graph.type_arc:
            return f"the label {graph.labels[via]}"
        name = graph.vocabulary.predicate(arc).name
        if arc > graph.type_arc:
            return f"{name} = {graph.values[via].text}"
        return f"{name}({graph.nodes[via]}, it)" if arc & 1 else f"{name}(it, {graph.nodes[via]})"

    if form == OVERALL:
        return f"the overall range of {measurement.name}"
    if form == SIBLINGS:
        others = counted(count, "other node")
        return f"near {measurement.spell(centre, within)}, the median of {others} with {link()}"
    source = index.measurements[vote["source"]]
    anchor = float(source.number(np.array(vote["anchor"])))
    if form == OWN:
        start = f"its own {source.name}"
    else:
        rank = f", {_RANKS[form]} of {count:,}" if count > 1 else ""
        start = f"the {source.name} of {graph.nodes[via]}{rank}, by {link()}"
    if abs(centre - anchor) <= within / 20:
        return f"near {start}"
    size, unit, words = abs(centre - anchor), "", ("above", "below")
    if measurement.is_date or source.is_date:
        units = (("years", 1), ("days", 365.2425), ("hours", 8765.82), ("minutes", 525_949.2))
        name, factor = next((pair for pair in units if size * pair[1] >= 2), units[-1])
        size, unit, words = size * factor, f" {name}", ("after", "before")
    amount = np.format_float_positional(size, 2 + (size >= 100), fractional=False, trim="-")
    return f"about {amount}{unit} {words[centre < anchor]} {start}"
