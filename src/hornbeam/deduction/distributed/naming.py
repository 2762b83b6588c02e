"""Facts in a team's ids as rows of a facts table."""

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.chase.results import relation_names
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.distributed.value_keys import values_of
from hornbeam.graph.columns import EDGE, LABEL, NO_FACTS, NODE, fact_rows
from hornbeam.graph.vocabulary import ANY_NODE_KIND, ATTRIBUTE
from hornbeam.runtime.arrays import Ints


def decode_on_team(fragment: Fragment, rows: Ints) -> Exchanges[pl.DataFrame]:
    """Edges, labels, values and nodes. Rows of one kind keep their order."""
    vocabulary, relations = fragment.base.vocabulary, relation_names(fragment.base)

    def of_kind(*kinds: str) -> Ints:
        is_chosen = np.array([predicate.kind in kinds for predicate in vocabulary.predicates])
        return rows.compress(is_chosen[rows[:, 0] >> 1], axis=0)

    edges, arcs, values, nodes = (
        of_kind(EDGE),
        of_kind(LABEL),
        of_kind(ATTRIBUTE),
        of_kind(NODE, ANY_NODE_KIND),
    )
    columns = [edges[:, 1], edges[:, 2], arcs[:, 1], values[:, 1], nodes[:, 1]]
    names = yield from fragment.loaded.nodes.decode(np.concatenate(columns))
    starts = np.cumsum([0, *map(len, columns)]).tolist()
    subjects, objects, labelled, valued, bare = (
        names.slice(start, len(column)) for start, column in zip(starts, columns, strict=False)
    )
    texts = values_of((yield from fragment.loaded.values.decode(values[:, 2])))
    parts = [
        fact_rows(subjects, relations.gather(edges[:, 0] >> 1), objects, EDGE),
        fact_rows(labelled, relations.gather(arcs[:, 0] >> 1), vocabulary.labels.decode(arcs[:, 2]), LABEL),
        fact_rows(valued, relations.gather(values[:, 0] >> 1), texts["text"], texts["kind"]),
        fact_rows(bare, "", "", NODE),
    ]
    return pl.concat([NO_FACTS, *parts])
