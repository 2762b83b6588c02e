"""Relations that mean the same, or are inverses, by their English names and by their edges.

A graph has too few relations to fit a model to, so the weights here are log-odds that were chosen.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from hornbeam.deduplication.words import plain_name
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.io.findings.columns import INVERSE_OF, SAME_AS

_SAME_WORDS, _SAME_STEMS, _PASSIVE, _MISTYPED, _OTHER_WAY, _SAME_VERB, _UNLIKE = (
    3.0,
    1.7,
    1.0,
    0.3,
    -1.5,
    -2.5,
    -3.5,
)
_BY_EDGES, _BY_ENDS = 8.0, 2.0
_NEAREST, _MOST_PARALLEL = 30, 50
_FILLERS = {"be", "have", "a", "an", "the"}
_PARTICLES = {"about", "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with"}
_VERBS = """be is are was were been being, have has had having, become became, begin began begun,
bring brought, build built, buy bought, choose chose chosen, come came, do does did done, draw drew drawn,
drive drove driven, get got, give gave given, go goes went gone, grow grew grown, hold held, keep kept,
know knew known, lead led, leave left, lose lost, make made, meet met, pay paid, run ran, say said,
see saw seen, sell sold, send sent, show shown, sing sang sung, speak spoke spoken, spend spent,
take took taken, teach taught, tell told, win won, write wrote written"""
_IRREGULAR = {form: forms.split()[0] for forms in _VERBS.split(",") for form in forms.split()}


class _Phrase(NamedTuple):
    letters: str
    stems: str
    """Of the words with a meaning of their own."""
    particles: str
    has: bool


def _stem(word: str) -> str:
    """The same for a word's tenses and its plural."""
    word = re.sub(r"(?<=..)ie[sd]$", "y", _IRREGULAR.get(word, word))
    word = re.sub(r"(?<=..)(?:ing|ed|(?<![siu])s)$", "", word)
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=..)e$", "", word))


def _phrase(text: str) -> _Phrase:
    words = [_IRREGULAR.get(word, word) for word in text.split()]
    meant = [word for word in words if word not in _FILLERS | _PARTICLES]
    particles = " ".join(word for word in words if word in _PARTICLES)
    verbs = [word for word in words if word in ("be", "have")][-1:] if not particles else []
    return _Phrase(
        text.replace(" ", ""), " ".join(map(_stem, meant) if meant else verbs), particles, "have" in words[:1]
    )


def _by_names(a: _Phrase, b: _Phrase) -> tuple[float, float, str]:
    """The log-odds of being the same and of being inverses, and why."""
    particles = {a.particles, b.particles}
    if a.letters == b.letters:
        return _SAME_WORDS, _OTHER_WAY, "The names differ only in how they are written."
    if a.stems == b.stems and len(particles) == 1:
        return _SAME_STEMS, _OTHER_WAY, "The names are forms of the same words."
    if a.stems == b.stems and (
        particles == {"", "by"} or (particles == {"", "of"} and (a if b.particles else b).has)
    ):
        return _SAME_VERB, _PASSIVE, "One name says the other from its far end."
    if a.stems == b.stems and a.stems:
        return _SAME_VERB, _SAME_VERB, "The names share their main words."
    if (
        len(particles) == 1
        and len(a.letters) > 6
        and OSA.distance(a.letters, b.letters) == 1
        and not re.search(r"\d", a.letters + b.letters)
    ):
        return _MISTYPED, _UNLIKE, "The names differ by one letter."
    return _UNLIKE, _UNLIKE, "The names differ."


def _alike_names(phrases: list[_Phrase]) -> Iterator[tuple[int, int]]:
    """Neighbours in three orders. A single typing error leaves either the start or the end as it was."""
    for keys in (
        [p.stems for p in phrases],
        [p.letters for p in phrases],
        [p.letters[::-1] for p in phrases],
    ):
        order = sorted(range(len(keys)), key=keys.__getitem__)
        for place, first in enumerate(order):
            for step, second in enumerate(order[place + 1 : place + 1 + _NEAREST]):
                if step < 3 or keys[first] == keys[second]:
                    yield min(first, second), max(first, second)


def _shared_edges(graph: Graph) -> dict[tuple[int, int], list[int]]:
    """For two relations, the pairs of nodes that both join, the same way and opposite ways."""
    edges = graph.edges()
    table = pl.DataFrame(
        {"relation": edges[:, ARC] >> 1, "low": edges[:, SOURCE], "high": edges[:, TARGET]}
    ).select(
        "relation",
        low=pl.min_horizontal("low", "high"),
        high=pl.max_horizontal("low", "high"),
        up=pl.col("low") < pl.col("high"),
    )
    table = table.filter(pl.len().over("low", "high").is_between(2, _MOST_PARALLEL))
    both = table.join(table, ["low", "high"]).filter(pl.col("relation") < pl.col("relation_right"))
    counts = both.group_by("relation", "relation_right").agg(
        same=(pl.col("up") == pl.col("up_right")).sum(), all=pl.len()
    )
    return {(a, b): [same, every - same] for a, b, same, every in counts.iter_rows()}


def _shared_ends(graph: Graph, a: int, b: int) -> float:
    """The mean, over their two ends, of the share of one arc's nodes that the other has too."""
    ends = ([graph.adjacency.distinct_sources(arc ^ side) for arc in (a, b)] for side in (0, 1))
    return sum(len(np.intersect1d(x, y, assume_unique=True)) / (min(len(x), len(y)) + 1) for x, y in ends) / 2


def duplicate_relations(graph: Graph) -> pl.DataFrame:
    """The columns `subject relation object score reason`. The subject has the fewer edges."""
    names, sizes, shared = graph.relations.series, graph.adjacency.sizes[::2], _shared_edges(graph)
    phrases = list(map(_phrase, names.to_frame().select(plain_name(pl.col("name"))).to_series()))
    rows = []
    for a, b in sorted({*_alike_names(phrases), *shared}):
        *odds, reason = _by_names(phrases[a], phrases[b])
        counts, larger = shared.get((a, b), [0, 0]), max(sizes[a], sizes[b])
        if max(odds) == _UNLIKE and max(counts) < 0.2 * larger:
            continue
        lean = (
            _shared_ends(graph, 2 * a, 2 * b) - _shared_ends(graph, 2 * a, 2 * b + 1)
            if max(odds) > _UNLIKE
            else 0
        )
        for way, count in enumerate(counts):
            odds[way] += _BY_EDGES * (count / larger) ** 2 * count / (count + 2) + _BY_ENDS * (
                -lean if way else lean
            )
        way = int(odds[1] > odds[0])
        subject, target = (b, a) if sizes[b] <= sizes[a] else (a, b)
        reason += (
            f" Of their {sizes[subject]:,} and {sizes[target]:,} edges, {counts[way]:,} join the same nodes"
        )
        reason += ", turned round." if way else "."
        rows.append((names[subject], (SAME_AS, INVERSE_OF)[way], names[target], odds[way], reason))
    schema = {
        "subject": pl.String,
        "relation": pl.String,
        "object": pl.String,
        "score": pl.Float64,
        "reason": pl.String,
    }
    return pl.DataFrame(rows, schema, orient="row").with_columns(score=1 / (1 + (-pl.col("score")).exp()))
