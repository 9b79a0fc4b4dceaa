"""The Kolmogorov–Arnold layer (equations 4 and 5) as two matrix products."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

GRID_INTERVALS = 5  # over [-1, 1]
SPLINE_DEGREE = 3
N_BASES = GRID_INTERVALS + SPLINE_DEGREE
START_NOISE = 0.02


def uniform_parameter(shape: tuple[int, ...], bound: float, rng: np.random.Generator) -> nn.Parameter:
    """Start values drawn by NumPy, so that they are the same on every device and torch's seed is left alone."""
    return nn.Parameter(torch.from_numpy(rng.uniform(-bound, bound, shape).astype(np.float32)))


class SplineBases(torch.autograd.Function):
    """Cells × bases × inputs: the cubic B-splines of each input.

    On a uniform grid, the basis whose peak lies t intervals away is ((2 - t)₊³ - 4 (1 - t)₊³) / 6.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor) -> Tensor:
        peaks = torch.arange(-1, N_BASES - 1, dtype=inputs.dtype, device=inputs.device)
        offset = ((inputs + 1) * (GRID_INTERVALS / 2))[:, None, :] - peaks[:, None]
        outer = (2 - offset.abs()).relu_()
        inner = (outer - 1).relu_()
        outer_squared, inner_squared = outer * outer, inner * inner
        if ctx.needs_input_grad[0]:
            ctx.save_for_backward(outer_squared.sub(inner_squared, alpha=4).mul_(offset.sign_()))
        return outer_squared.mul_(outer).addcmul_(inner_squared, inner, value=-4).mul_(1 / 6)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (slopes,) = ctx.saved_tensors
        return (gradient * slopes).sum(dim=1).mul_(-GRID_INTERVALS / 4)


class KanLayer(nn.Module):
    """Sums one learnt function per edge, without ever holding a cells × inputs × outputs tensor."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.base_scale = uniform_parameter((inputs, outputs), inputs**-0.5, rng)
        self.spline_scale = nn.Parameter(torch.full((inputs, outputs), inputs**-0.5, dtype=torch.float32))
        self.coefficients = uniform_parameter((N_BASES, inputs, outputs), START_NOISE, rng)

    def forward(self, inputs: Tensor) -> Tensor:
        spline_weights = (self.coefficients * self.spline_scale).flatten(0, 1)
        base = nn.functional.silu(inputs) @ self.base_scale
        return base.addmm_(SplineBases.apply(inputs).flatten(1), spline_weights)
