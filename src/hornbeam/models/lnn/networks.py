"""The two networks of Sen et al. Each gives a weight to every relation path; a score is weights . counts."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from hornbeam.models.lnn.operators import And, Pred
from hornbeam.models.walks.terms import Terms


class MixtureOfPaths(nn.Module):
    """One PRED over all the paths. It starts from their trust."""

    def __init__(self, chains: Terms) -> None:
        super().__init__()
        self.pred = Pred(torch.tensor(chains.trust) + 1e-12)

    def forward(self) -> Tensor:
        return self.pred.weights


class _Chain(nn.Module):
    choices: Tensor

    def __init__(self, paths: np.ndarray, best: int, alpha: float) -> None:
        """Each step's PRED starts out leaning to the path `best`; an even mix would be clamped to nothing."""
        super().__init__()
        choices = np.column_stack([np.unique(step, return_inverse=True)[1] for step in paths.T])
        self.register_buffer("choices", torch.tensor(choices))
        self.steps = nn.ModuleList()
        for step in choices.T:
            shares = torch.full((step.max() + 1,), 0.2 / (step.max() + 1))
            shares[step[best]] = 0.8
            self.steps.append(Pred(shares))
        self.conjunction = And(paths.shape[1], alpha)

    def forward(self) -> Tensor:
        preds = cast(Iterable[Pred], self.steps)
        inputs = [pred.weights[step] for pred, step in zip(preds, self.choices.T, strict=True)]
        return self.conjunction(torch.stack(inputs, 1))  # type: ignore[no-any-return]


class ChainOfMixtures(nn.Module):
    """For each length, an AND over one PRED for each step."""

    order: Tensor

    def __init__(self, chains: Terms, alpha: float) -> None:
        super().__init__()
        self.chains, lengths = nn.ModuleList(), chains.lengths
        for length in np.unique(lengths):
            own = chains[lengths == length]
            self.chains.append(_Chain(own.arcs[:, :length], int(own.trust.argmax()), alpha))
        self.register_buffer("order", torch.tensor(np.argsort(np.argsort(lengths, kind="stable"))))

    def forward(self) -> Tensor:
        return torch.cat([chain() for chain in self.chains])[self.order]
