"""A second measure of how much a graph lacks: the gaps in relations that give each node exactly one value.

If every person has one team, the share of people without a team is the share of facts that is missing. That
count is far more exact than the trials, but nothing shows that every person does have one. So it only
sharpens an estimate that it roughly agrees with.
"""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.numeric.logistic import sigmoid
from hornbeam.runtime.arrays import Floats, run_starts

_SINGLE_VALUED = 0.98
"""The least number of distinct nodes for each edge, at the end that has one value."""
_ERROR_OF_TRIALS, _AGREEMENT = 0.15, 0.4
"""In log odds: the usual error of the trials' estimate, and how far from it a count may be."""


class GapCounts(NamedTuple):
    """For each single-valued relation, the log odds that a node of its sort lacks it, and their error."""

    odds: Floats
    errors: Floats

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """Its sort is the end of another relation that shares the most nodes with it.

        The end with the fewest gaps would owe that to chance.
        """
        from scipy import sparse

        ends = [graph.adjacency.distinct_sources(arc) for arc in range(graph.type_arc)]
        sizes = np.array([len(nodes) for nodes in ends])
        places = np.repeat(np.arange(len(ends)), sizes), np.concatenate(ends)
        members = sparse.csr_array((np.ones(sizes.sum(), np.int32), places))
        singles = np.flatnonzero(sizes >= _SINGLE_VALUED * graph.adjacency.sizes[: graph.type_arc])
        shared = (members[singles] @ members.T).tocoo()
        order = np.lexsort((shared.col, -shared.data, shared.row))
        order = order[singles[shared.row[order]] >> 1 != shared.col[order] >> 1]
        best = order[run_starts(shared.row[order])]
        having, lacking = shared.data[best] + 0.5, sizes[shared.col[best]] - shared.data[best] + 0.5
        return cls(np.log(lacking / having), np.sqrt(1 / lacking + 1 / having))

    def sharpened(self, missing: float) -> float:
        """The trials' estimate of the missing share, weighed together with the counts that agree with it."""
        estimate = np.log(missing / (1 - missing))
        agrees = np.abs(self.odds - estimate) < _AGREEMENT
        weights = np.append(self.errors[agrees], _ERROR_OF_TRIALS) ** -2
        return float(sigmoid(np.average(np.append(self.odds[agrees], estimate), weights=weights)))
