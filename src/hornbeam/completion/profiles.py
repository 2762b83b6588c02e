"""A learned model of what each node has, which predicts one entry of a node's profile from the others.

A profile has an entry for each (arc, target) of the node, and one for each arc. Every
entry is a ridge regression on all the others (Steck, WWW 2019), in a low rank, so the fit is one SVD.
"""

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Floats, Ints, Longs, Singles

_ANY_TARGET = 2**32 - 1
_LOWEST_RANK, _HIGHEST_RANK = 16, 256
_NUMBERS = 12_000_000
"""The room for vectors, which sets the rank."""
_RIDGE = 30.0
_ROWS_AT_ONCE = 1 << 13


class Profiles:
    """The last row of each table is zeros, and stands for a node or an entry that the fit did not see."""

    def __init__(self, graph: Graph, seed: int) -> None:
        from scipy import sparse

        nodes, keys = _entries(graph)
        self._keys, columns, counts = np.unique(keys, return_inverse=True, return_counts=True)
        # An entry that only one node has says nothing about any other.
        shared = counts > 1
        self._keys, kept = self._keys[shared], shared[columns]
        shape = len(graph.nodes) + 1, len(self._keys) + 1
        places = nodes[kept], (np.cumsum(shared) - 1)[columns[kept]]
        table = sparse.csr_array((np.ones(kept.sum(), np.float32), places), shape)

        rank = min(*shape, int(np.clip(_NUMBERS // sum(shape), _LOWEST_RANK, _HIGHEST_RANK)))
        basis = np.random.default_rng(seed).standard_normal((shape[0], rank), np.float32)
        for _ in range(3):
            basis = _orthonormal(table @ (table.T @ basis))
        loadings = table.T @ basis
        squares, rotation = np.linalg.eigh(loadings.T @ loadings)
        basis, loadings, damped = basis @ rotation, loadings @ rotation, squares.clip(0) + _RIDGE
        shrunk = basis * (squares / damped)
        # Dividing by one minus the leverage gives the prediction of a fit that never saw this cell's zero.
        self._nodes = shrunk / (1 - np.einsum("ij,ij->i", shrunk, basis)).clip(1e-3)[:, None]
        leverage = np.einsum("ij,ij,j->i", loadings, loadings, 1 / damped)
        self._entries = loadings / (1 - leverage).clip(1e-3)[:, None]

    def expects(self, arcs: Ints, sources: Ints, targets: Ints | None = None) -> Floats:
        """How strongly each source's profile suggests this target, or without `targets`, some target."""
        keys = arcs.astype(np.int64) << 32 | (_ANY_TARGET if targets is None else targets)
        columns = np.searchsorted(self._keys, keys)
        columns[np.append(self._keys, -1)[columns] != keys] = len(self._keys)
        rows, values = np.minimum(sources, len(self._nodes) - 1), np.empty(len(keys))
        for begin in range(0, len(keys), _ROWS_AT_ONCE):
            part = slice(begin, begin + _ROWS_AT_ONCE)
            values[part] = np.einsum("ij,ij->i", self._nodes[rows[part]], self._entries[columns[part]])
        return values


def _entries(graph: Graph) -> tuple[Ints, Longs]:
    """The node and the key of every filled cell. Labels and attributes count as well as edges."""
    adjacency, nodes, keys = graph.adjacency, [], []
    for arc in [*range(graph.type_arc), *range(graph.type_arc, len(adjacency.sizes), 2)]:
        (sources, targets), distinct = adjacency.pairs(arc), adjacency.distinct_sources(arc)
        nodes += [sources, distinct]
        keys += [arc << 32 | targets.astype(np.int64), np.full(len(distinct), arc << 32 | _ANY_TARGET)]
    return np.concatenate(nodes), np.concatenate(keys)


def _orthonormal(columns: Singles) -> Singles:
    """A basis of the columns' span. Through their Gram matrix, it takes a fraction of the time of QR."""
    exact = columns.astype(np.float64)
    squares, rotation = np.linalg.eigh(exact.T @ exact)
    real = squares > squares.max(initial=0) * 1e-12
    basis: Singles = (exact @ (rotation[:, real] / np.sqrt(squares[real]))).astype(np.float32)
    return basis
