"""The maximum mean discrepancy (equation 7) from one matrix product."""

from collections.abc import Iterator
from math import log
from typing import Any

import torch
from torch import Tensor

KERNEL_WIDTHS = ((10, 5), (2, 1, 0.5))  # within a group, each is half the one before
KERNEL_WEIGHT = 1 / 6  # of each, as in the authors' code
LOWEST_EXPONENT = -80  # of 2; kernels stay above it, since denormal numbers are slow


def gaussian_kernels(squared_distances: Tensor, kernel: Tensor) -> Iterator[tuple[float, Tensor]]:
    """Each width and its values, written into `kernel`. Half the width gives the fourth power."""
    for widest, *narrower in KERNEL_WIDTHS:
        torch.mul(squared_distances, -0.5 / widest**2 / log(2), out=kernel)
        yield widest, kernel.clamp_(LOWEST_EXPONENT, 0).exp2_()
        for width in narrower:
            yield width, kernel.clamp_min_(2 ** (LOWEST_EXPONENT / 4)).square_().square_()


class DiscrepancyFunction(torch.autograd.Function):
    """The gradient is gathered along with the value, so no kernel matrix outlives the call."""

    @staticmethod
    def forward(ctx: Any, latent: Tensor, scratch: Tensor) -> Tensor:
        squared_distances, kernel_scratch, slopes = scratch
        points = latent.T - latent.mean(dim=0)[:, None]  # centring keeps the distances precise
        norms = points.square().sum(dim=0, keepdim=True)
        ones = torch.ones_like(norms)
        # |a - b|² is the product of (-2a, |a|², 1) and (b, 1, |b|²).
        left_reference, left_query = torch.cat([-2 * points, norms, ones]).chunk(2, dim=1)
        reference, query = torch.cat([points, ones, norms]).chunk(2, dim=1)
        # The three terms of equation 7: reference with reference, query with query, and reference with query.
        left = torch.stack([left_reference, left_query, left_reference])
        right = torch.stack([reference, query, query])
        torch.bmm(left.mT, right, out=squared_distances)

        totals = latent.new_zeros(3)
        slopes.zero_()
        for width, kernel in gaussian_kernels(squared_distances, kernel_scratch):
            totals += kernel.sum(dim=(1, 2))
            slopes.add_(kernel, alpha=width**-2)

        # The gradient at a point a sums slope(a, b) (b - a) over its own side, less the same over the other side.
        # The last two rows of these sums come from the ones and the norms.
        towards = right[:2] @ slopes[:2]
        sums = torch.cat([towards[0] - query @ slopes[2].T, towards[1] - reference @ slopes[2]], dim=1)
        weight = KERNEL_WEIGHT / reference.shape[1] ** 2
        ctx.save_for_backward(2 * weight * (sums[:-2] - sums[-2] * points).T)
        return weight * (totals[0] + totals[1] - 2 * totals[2])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.saved_tensors[0], None


class Discrepancy:
    """The biased MMD estimate between the first half of the rows and the second.

    It keeps its matrices between calls: asking the system for them afresh costs page faults in every training step.
    """

    def __init__(self) -> None:
        self.scratch = torch.empty(0)

    def __call__(self, latent: Tensor) -> Tensor:
        half = len(latent) // 2
        if self.scratch.shape[-1] != half:
            self.scratch = latent.new_empty(3, 3, half, half)
        return DiscrepancyFunction.apply(latent, self.scratch)
