"""The margin ranking loss of Sen et al."""

import numpy as np
import torch
from torch import Tensor

from hornbeam.models.walks.layout import Examples
from hornbeam.models.walks.sampler import candidate_numbers
from hornbeam.runtime.arrays import Flags

_DRAWS = 16
"""How many pairs each true triple is in, at each step."""


class MarginPairs:
    """True triples, each with false ones that answer the same question, and their path counts."""

    def __init__(self, examples: Examples, device: torch.device, doubtful: Flags | None = None) -> None:
        """A `doubtful` candidate is never drawn as false."""
        starts, rows = examples.candidate_ends, slice(examples.evidence_ends[-1])
        self._size = int(starts[-1])
        self._triples = torch.tensor(candidate_numbers(examples), device=device)
        self._paths = torch.tensor(examples.evidence.terms[rows], device=device)
        self._counts = torch.tensor(examples.evidence.values[rows, 0], device=device)
        false = np.setdiff1d(np.arange(self._size) if doubtful is None else np.flatnonzero(~doubtful), starts)
        firsts = false.searchsorted(starts)
        rivals = np.diff(firsts)
        self._false = torch.tensor(false, device=device)
        self._true, self._firsts, self._rivals = (
            torch.tensor(column[rivals > 0], device=device) for column in (starts[:-1], firsts[:-1], rivals)
        )

    def loss(self, weights: Tensor, gamma: float, random: np.random.Generator) -> Tensor:
        """Draw equally many true and false triples, and sum `max(0, false - true + gamma)` over the pairs."""
        parts = weights.index_select(0, self._paths) * self._counts
        scores = weights.new_zeros(self._size).index_add(0, self._triples, parts)
        draws = torch.tensor(random.random((_DRAWS, len(self._true))), device=weights.device)
        false = self._false[self._firsts + (draws * self._rivals).long()]
        return (scores[false] - scores[self._true] + gamma).relu().sum()
