"""The output layer's score, with a single [rows, vocabulary] table where autograd makes four."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

LN_2 = math.log(2)


class ChosenLogProb(torch.autograd.Function):
    """`-F.cross_entropy(F.linear(features, weight, bias), classes, reduction="none")`."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, classes: Tensor) -> Tensor:
        table = ((features / LN_2) @ weight.T).add_(bias / LN_2)  # in base 2, whose powers cost half
        table -= table.amax(1, keepdim=True)
        chosen = table.gather(1, classes[:, None]) * LN_2
        total = table.exp2_().sum(1, keepdim=True)
        table.scatter_add_(1, classes[:, None], -total)  # now it is −total · ∂log P / ∂logits
        ctx.save_for_backward(features, weight, table, total)
        return (chosen - total.log())[:, 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        features, weight, table, total = ctx.saved_tensors
        scale = -gradient[:, None] / total  # one number a row, so it can go on the small matrices
        return (table @ weight) * scale, table.T @ (features * scale), scale[:, 0] @ table, None
