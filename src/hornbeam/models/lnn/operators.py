"""The operators of a logical neural network. Their constraints hold for any value of the free parameters."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from hornbeam.runtime.errors import require

_LEAK = 0.01


def check_alpha(alpha: float, inputs: int) -> None:
    require(
        inputs / (inputs + 1) < alpha < 1,
        f"With {inputs} inputs, `alpha=` must be above {inputs}/{inputs + 1} and below 1; "
        f"no weights meet the constraints at {alpha}.",
    )


class Pred(nn.Module):
    """`w . x`, where `w` is a convex mix of the simplex's vertices."""

    def __init__(self, shares: Tensor) -> None:
        """`shares` are positive, and in proportion to the first weights."""
        super().__init__()
        self.logits = nn.Parameter(shares.log())

    @property
    def weights(self) -> Tensor:
        return self.logits.softmax(-1)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs @ self.weights


class And(nn.Module):
    """`clamp(beta - sum(w * (1 - x)), 0, 1)`, which leaks beyond its ends in training mode.

    The m + 1 constraints on the m + 1 parameters bound a cone: one vertex, and a ray for each constraint.
    """

    vertex: Tensor
    rays: Tensor

    def __init__(self, inputs: int, alpha: float) -> None:
        super().__init__()
        check_alpha(alpha, inputs)
        # Each row times (w, beta) is at least its bound. Together they imply that w >= 0.
        rows = torch.zeros(inputs + 1, inputs + 1, dtype=torch.float64)
        rows[:inputs, :inputs], rows[:inputs, inputs] = alpha * torch.eye(inputs, dtype=torch.float64), -1
        rows[inputs, :inputs], rows[inputs, inputs] = alpha - 1, 1
        bounds = torch.tensor([alpha - 1] * inputs + [alpha], dtype=torch.float64)
        self.register_buffer("rays", rows.inverse())
        self.register_buffer("vertex", self.rays @ bounds)
        self.reach = nn.Parameter(torch.full((inputs + 1,), -4.0, dtype=torch.float64))

    @property
    def weights_and_beta(self) -> tuple[Tensor, Tensor]:
        point = self.vertex + self.rays @ softplus(self.reach)
        return point[:-1], point[-1]

    def forward(self, inputs: Tensor) -> Tensor:
        weights, beta = self.weights_and_beta
        value = (beta - (1 - inputs.double()) @ weights).to(inputs.dtype)
        clamped = value.clamp(0, 1)
        return clamped + _LEAK * (value - value.detach()) * (value != clamped) if self.training else clamped


class Or(And):
    def forward(self, inputs: Tensor) -> Tensor:
        return 1 - super().forward(1 - inputs)
