"""The maximum mean discrepancy (equation 7) from one matrix of squared distances."""

from typing import Any

import torch
from torch import Tensor

KERNEL_WIDTHS = (10.0, 5.0, 2.0, 1.0, 0.5)
KERNEL_WEIGHT = 1 / 6  # of each, as in the authors' code
LOWEST_EXPONENT = -50.0  # far lower ones lead to denormal numbers, which are slow


class Discrepancy(torch.autograd.Function):
    """With s = 1/n for reference cells and -1/m for query cells, the estimate is sᵀKs.

    The gradient is gathered along with the value, so no kernel matrix outlives the call.
    """

    @staticmethod
    def forward(ctx: Any, latent: Tensor, n_reference: int) -> Tensor:
        signs = latent.new_full((len(latent),), -1 / (len(latent) - n_reference))
        signs[:n_reference].fill_(1 / n_reference)
        latent = latent - latent.mean(dim=0)  # keeps the distances precise
        norms = latent.square().sum(dim=1, keepdim=True)
        ones = torch.ones_like(norms)
        distances = torch.cat([-2 * latent, norms, ones], dim=1) @ torch.cat([latent, ones, norms], dim=1).T

        value = latent.new_zeros(())
        kernel, slopes = torch.empty_like(distances), torch.zeros_like(distances)
        for width in KERNEL_WIDTHS:
            torch.mul(distances, -0.5 / width**2, out=kernel).clamp_(LOWEST_EXPONENT, 0).exp_()
            value += signs @ (kernel @ signs)
            slopes.add_(kernel, alpha=1 / width**2)

        pulls = slopes @ (signs[:, None] * torch.cat([latent, ones], dim=1))
        ctx.save_for_backward(2 * KERNEL_WEIGHT * signs[:, None] * (pulls[:, :-1] - pulls[:, -1:] * latent))
        return KERNEL_WEIGHT * value

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.saved_tensors[0], None


def discrepancy(latent: Tensor, n_reference: int) -> Tensor:
    """The biased MMD estimate between the first `n_reference` rows and the rest."""
    return Discrepancy.apply(latent, n_reference)
