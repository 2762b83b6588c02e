"""The arrays that the walking kernels read and write.

A model scores the answers of one arc as a sum of *terms*. A term that applies to an answer has
`TERM_FEATURES` values there, and the model has a weight for each.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Bytes, Floats, Ints, Ints2D, Longs, Longs2D, Singles, Singles2D

TERM_FEATURES = 3
MAX_LENGTH = 8

MAX_BRANCHING = 4096
PREFETCHED = 16
"""How far ahead loops over nodes prefetch. Their lists have that much room to spare."""


# The kinds of term. Those before HAS need no arc, and are a `paths` model's first terms, in this order.
LOOP, LINKED, DEGREE, TAKEN, CHAIN_POOL, SOURCE_POOL, ANSWER_POOL, BACKWARD_POOL, COUNT_POOL = range(9)
HAS, LIKE_SOURCE, LIKE_ANSWER, CHAIN = range(9, 13)

# Columns of `WalkPlan.trie`. `priors` and `analogies` have the first two, and the latter has KIND.
TERM, TERM_ARC, DEPTH, AFTER = range(4)
KIND = 2


EACH = -2
"""In place of a hidden answer: each known answer is scored without its own fact, and all in one walk."""
SHARING_ANSWERS = 20
"""From so many known answers on, a source's facts share a walk. Their rivals then gain a little by them."""


class Question(NamedTuple):
    """`arc(source, ?)`, asked of the graph without the fact `arc(source, hidden)` and its twins.

    `hidden` is `NOBODY`, `EACH`, or an answer that the graph has.
    """

    arc: int
    source: int
    hidden: int


class Factors(NamedTuple):
    """A model's numbers as the kernels multiply them, or a gradient by them. `pools.py` names the columns."""

    terms: Singles2D
    """For each term, its weights and then its share in each pool."""
    pools: Singles2D
    """For each of a pool's measures, its weight in each pool."""


class WalkPlan(NamedTuple):
    """The terms of one arc, in a graph's own arc numbers."""

    arc: int
    counts_only: bool
    """Whether a chain's one measure is its number of paths, as in an LNN, and there are no other terms."""
    branching: int
    """A path is followed only while the product of the choices at its steps is at most this."""
    trie: Ints2D
    """A row for each prefix of a chain, in preorder. TERM is -1 for a bare one; AFTER skips its subtree."""
    analogies: Ints2D
    priors: Ints2D
    factors: Factors


class Priors(NamedTuple):
    """The scores of the nodes where no rule reaches them."""

    scores: Singles
    order: Ints
    """The graph's own nodes by falling score."""
    highest: float
    odds: Singles
    """The exponential of each score, less the highest."""
    total_odds: float


class Trail(NamedTuple):
    """The paths that follow the current prefix and each shorter one: a row for each length."""

    sizes: Longs
    nodes: Ints2D
    parents: Ints2D
    marks: Longs2D
    """Two bits for each node on the path, which rules out most repeats at once."""
    forward: Singles2D
    """The chance that a random walk along the prefix takes this path."""
    backward: Singles2D
    """The same for a walk from the far end; or, if only counts matter, the sum of the edges' strengths."""
    onward: Ints2D
    """Room for each path that takes a step: its number, and what `steps` gives."""


class NodeSums(NamedTuple):
    """Sums for each node, which are all zero between uses, and the nodes whose first sum is not."""

    sums: Singles2D
    touched: Ints
    size: Longs


UNREACHED, REACHED, KNOWN = range(3)


class Reached(NamedTuple):
    """The nodes that a question's rules reach, and its known answers. The others have their priors."""

    nodes: Ints
    size: Longs
    states: Bytes
    """For each node. All are `UNREACHED` between uses."""
    sums: Singles2D
    """For each node, the lanes of `pools.py` while the rules are followed, and otherwise zeros."""
    scores: Singles
    """For each node, its score unless it is `UNREACHED`."""


class Evidence(NamedTuple):
    """A row for each term and each answer that it applies to. Rows beyond the capacity are dropped."""

    nodes: Ints
    """Once filed, these are positions among the question's candidates."""
    terms: Ints
    values: Singles2D
    size: Longs


class WalkScratch(NamedTuple):
    """One thread's working memory."""

    trail: Trail
    tally: NodeSums
    votes: NodeSums
    reached: Reached
    places: Ints
    """For each node, its position among the candidates whose evidence is wanted, or -1."""
    evidence: Evidence
    work: Floats
    """The steps that each term has cost so far."""
    rivals: Singles
    """Room for a score of each node."""


class Examples(NamedTuple):
    """Training questions, each with its true answers first and then a sample of the wrong ones."""

    evidence: Evidence
    evidence_ends: Longs
    candidate_ends: Longs
    offsets: Singles
    """The log of the number of wrong answers that each candidate stands for."""
    true_counts: Ints
    """For each question, its true answers. Each competes with the wrong ones alone."""
    candidates: Ints = np.zeros(0, np.int32)
    """The node of each candidate. Only `collect_examples` fills it in."""
