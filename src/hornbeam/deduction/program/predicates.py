"""The auxiliary predicates that rules are lowered to, and the sort of id at each end of every predicate."""

from enum import Enum, auto

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.vocabulary import (
    ANY_EDGE_KIND,
    ANY_NODE_KIND,
    ATTRIBUTE,
    PREDICTED,
    Predicate,
    Vocabulary,
)
from hornbeam.storage.auxiliary import (
    CLASS_NODES,
    EDGE_END,
    EDGE_START,
    LOCAL_EDGE,
    LOCAL_LABEL,
    MERGED_INTO,
    STORED_UNKNOWN,
)

FIRST_EFFECT = 2**30
"""In a clause's output, effect `k` is written as the arc `FIRST_EFFECT + k`."""
RULE = 3
"""The last column of an output row (arc or effect, source, target, rule)."""

ASKED = "asked"
"""(node, node) that a predictor has been asked about."""
STORED_EQUAL = "stored equal"
"""(node, node) whose attributes, the two arcs of `about`, store the same unknown value."""
CELLS = Predicate("cells")
"""(node, attribute's arc), with the number of that attribute's cell in place of a rank."""

KEYED = Predicate("keyed")
"""(node, node) that a match of a `@merge` rule joined. Proofs of merges follow these."""
ENFORCED_AS_ERROR, ENFORCED_AS_WARNING = 1, 2
"""Bits that say how a clash counts, by the severity of the rules that enforced `=` on an attribute."""

# A cluster has no shared union-find and no ranks, and uses these facts instead.
MERGED = "merged"
"""(node, node) whose attributes, the two arcs of `about`, a head has equated."""
STANDS_FOR = Predicate("stands for")
"""(stored unknown value, known value), for an attribute that has both."""
MARKS = TOUCHED, NEEDED, SUSPECT, DOOMED = "touched", "needed", "suspect", "doomed"
"""Marks on the facts of the one arc of `about`: an attribute that a head touched (target 1 if it
enforced `=`), a fact that a proof may need, a head that lost a premise, and a fact that an update removes."""


class Sort(Enum):
    NODE = auto()
    VALUE = auto()
    OTHER = auto()


_SORTS = {
    **dict.fromkeys([EDGE, ANY_EDGE_KIND, PREDICTED, ASKED, STORED_EQUAL, MERGED], (Sort.NODE, Sort.NODE)),
    ATTRIBUTE: (Sort.NODE, Sort.VALUE),
    STORED_UNKNOWN.kind: (Sort.OTHER, Sort.VALUE),
    STANDS_FOR.kind: (Sort.VALUE, Sort.VALUE),
}


def source_sort(vocabulary: Vocabulary, arc: int) -> Sort:
    """What the sources of an arc are. A mark has the sorts of the facts that it marks."""
    predicate = vocabulary.predicate(arc)
    if predicate.kind in MARKS:
        return source_sort(vocabulary, predicate.about[0] | arc & 1)
    return _SORTS.get(predicate.kind, (Sort.NODE, Sort.OTHER))[arc & 1]


NODE_ENDS = {
    **dict.fromkeys([EDGE, LOCAL_EDGE, PREDICTED, STORED_EQUAL], (0, 1)),
    **dict.fromkeys([LABEL, LOCAL_LABEL, ATTRIBUTE, ANY_NODE_KIND], (0,)),
    **dict.fromkeys([MERGED_INTO.kind, CLASS_NODES.kind, EDGE_START, EDGE_END], (1,)),
}
"""By kind of predicate, the ends of its facts that follow a node into its group of merged nodes."""
