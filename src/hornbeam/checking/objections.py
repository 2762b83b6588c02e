"""In words, what speaks against a stored fact, and the likelier fact where one stands out."""

from functools import cache

import numpy as np
import polars as pl

from hornbeam.graph.properties import is_property, property_value
from hornbeam.graph.rows import SOURCE
from hornbeam.io.findings.columns import REPLACEMENT, REPLACES
from hornbeam.judging.errors import Suspects
from hornbeam.judging.features import Side, folds_of
from hornbeam.judging.judge import Judge
from hornbeam.models.standing import ABOVE, RIVAL, RIVAL_SCORE, TOTAL
from hornbeam.models.walks.rule_book import step_literal
from hornbeam.prediction.spelling import edge_text, shown_node
from hornbeam.rules.syntax import Variable
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.messages import counted
from hornbeam.runtime.sorted_keys import keys_among

_STANDS_OUT = 0.7
"""The least share of a question's softmax that makes an answer the replacement."""
_MANY_ANSWERS, _MOSTLY = 3, 0.8
_FEWEST_PEERS, _SELDOM = 20, 0.05
_SCHEMA = dict.fromkeys(["reason", REPLACES, REPLACEMENT], pl.String)


def objections(judge: Judge, suspects: Suspects, rows: np.ndarray, forms: Ints) -> pl.DataFrame:
    """`reason replaces replacement` for some suspects, each in one of its stored forms."""
    query_graph, folds = suspects.scorers[0].query_graph, folds_of(suspects.facts, len(suspects.scorers))
    names, relations = query_graph.nodes, query_graph.vocabulary.relation_names().to_list()
    usual = query_graph.sizes / query_graph.source_counts.clip(1)
    is_lone = judge.are_lone(suspects.facts[rows])

    @cache
    def fixed_count(arc: int) -> int:
        """The number of answers that most nodes have, if they have any. Otherwise 0."""
        nodes = np.bincount(np.unique(query_graph.graph.adjacency.pairs(arc)[0], return_counts=True)[1])
        return int(nodes.argmax()) if nodes.max() >= _MOSTLY * nodes.sum() else 0

    def text(arc: int, source: int, answer: int | None = None) -> str:
        return edge_text(
            step_literal(relations, arc, names[source], Variable("") if answer is None else names[answer])
        )

    @cache
    def overlap(arc: int, other: int) -> tuple[int, int]:
        """How many nodes have the other arc, and how many have both."""
        ours, theirs = map(query_graph.graph.adjacency.distinct_sources, (arc, other))
        return len(theirs), int(keys_among(ours, theirs).sum())

    def stranger(arc: int, source: int) -> str | None:
        """In words, that nodes with this one's commonest arc seldom have this arc, nor the reverse."""
        index = query_graph.index
        own = index.arcs[index.starts[source] : index.starts[source + 1]]
        if not len(own := own[(own < query_graph.own_arcs) & (own != index.leading[arc])]):
            return None
        peers, both = overlap(arc, commonest := int(np.bincount(own).argmax()))
        if peers < _FEWEST_PEERS or both - 1 > _SELDOM * min(peers, query_graph.source_counts[arc]):
            return None
        return (
            f"Of {peers:,} nodes with a fact like {text(commonest, source)}, "
            f"{f'only {both:,} have' if both > 1 else 'no other has'} one like {text(arc, source)}."
        )

    def ground(side: Side, row: int, answer: int) -> tuple[str, str | None]:
        question = rows_of(side.sources[row], side.answers[row])
        return suspects.scorers[int(folds[row])].grounds(
            int(side.arcs[row]), question, np.array([answer], np.int32)
        )[0]

    def replaced(side: Side, row: int) -> bool:
        """Where the number of answers varies, a likely one is only missing, and takes no other's place."""
        standing, arc = side.standings[row], side.arcs[row]
        stands_out = standing[RIVAL_SCORE] - standing[TOTAL] > np.log(_STANDS_OUT)
        count = fixed_count(int(arc))
        # A label or value that many nodes have is not passed from one to another.
        is_shared = is_property(names[side.sources[row]]) and count > 1
        return bool(stands_out and side.known[row] < count and not is_shared)

    def doubts(side: Side, row: int) -> list[str]:
        arc, source, answer, known = (
            int(side.arcs[row]),
            side.sources[row],
            side.answers[row],
            side.known[row],
        )
        found = []
        if 0 < known < _MANY_ANSWERS and fixed_count(arc) == 1:
            other = next(node for node in query_graph.answers(arc, source) if node != answer)
            found.append(f"The graph also has {text(arc, source, other)}, and one is usual.")
        elif not known and is_property(names[source]):
            found.append(f"No other node has {shown_node(names[source])}.")
        elif not known and (unlike := stranger(arc, source)):
            found.append(unlike)
        elif not known and usual[arc] > _MANY_ANSWERS:
            found.append(f"{text(arc, source)} has no other answer, where {usual[arc]:.0f} are usual.")
        return found

    def objection(number: int) -> tuple[str, str | None, str | None]:
        row, form, (asked, other) = rows[number], forms[number], suspects.hearing[:2]
        lone = ["Its twin is not stored."] if is_lone[number] else []
        for side in (asked, other):
            if replaced(side, row):
                rival = int(side.standings[row, RIVAL])
                reason, rule = ground(side, row, rival)
                if not (rule or is_property(names[rival])):  # A label or a value may just be the usual one.
                    continue
                likelier = reason if rule else f"{text(int(side.arcs[row]), side.sources[row], rival)}."
                name, end = names[rival], "object" if form[SOURCE] == side.sources[row] else "subject"
                return (
                    " ".join([*lone, f"Far likelier is {likelier}"]),
                    end,
                    property_value(name).text if is_property(name) else name,
                )
        if said := [*doubts(asked, row), *doubts(other, row)]:
            return " ".join([*lone, *said]), None, None
        is_supported = any(ground(side, row, side.answers[row])[1] for side in (asked, other))
        support = "Its support is weak" if is_supported else "No rule supports it"
        if above := int(asked.standings[row, ABOVE]):
            best = shown_node(names[int(asked.standings[row, RIVAL])])
            others = f" and {counted(above - 1, 'other')} are" if above > 1 else " is"
            support += f". For {text(int(asked.arcs[row]), asked.sources[row])}, {best}{others} likelier"
        return " ".join([*lone, f"{support}."]), None, None

    return pl.DataFrame(judge.workers.map(objection, range(len(rows))), _SCHEMA, orient="row")
