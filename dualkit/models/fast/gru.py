"""A GRU over a whole sentence, with its gradient written out.

Autograd takes a weight's gradient step by step, in many small products that it then adds up. Here the
loop carries only the state's gradient, and each weight's is one large product at the end.
Tensors are time first. The letters are those of lesson 2: gates r and u, proposal n, state h.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable


def advance(gates: Tensor, recalled: Tensor, old: Tensor, new: Tensor) -> None:
    """One step. `gates` holds W e and `recalled` U h, each [..., 3H].

    It writes the state into `new`, and turns `gates` into r, u and σ(2·): n = tanh(·) = 2σ(2·) − 1, and
    torch's sigmoid takes a third of the time of its tanh.
    """
    size = old.shape[-1]
    (both, proposal), (for_both, for_proposal) = (t.split([2 * size, size], -1) for t in (gates, recalled))
    r, u = both.add_(for_both).sigmoid_().chunk(2, -1)
    proposal.addcmul_(r, for_proposal).mul_(2).sigmoid_()
    torch.lerp(proposal.mul(2).sub_(1), old, u, out=new)


def slopes(gates: Tensor, recalled: Tensor, old: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From what `advance` left, for all steps at once: the new state's derivatives, element by element.

    They are by W e and by U h, each [..., 3, H], and by the old state directly, which is u.
    """
    r, u, half = gates.chunk(3, -1)
    n, rest = half.mul(2).sub_(1), 1 - u
    by_n = torch.ops.aten.tanh_backward(rest, n)
    by_u = (old - n).mul_(u).mul_(rest)
    by_r = torch.ops.aten.sigmoid_backward(by_n * recalled.chunk(3, -1)[2], r)
    return torch.stack([by_r, by_u, by_n], -2), torch.stack([by_r, by_u, by_n.mul(r)], -2), u


class _Scan(torch.autograd.Function):
    """W e [T, G, B, 3H], first states [G, B, H], U [G, 3H, H], its bias [G, 3H] → states [T, G, B, H]."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, first: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        gates = inputs.clone(memory_format=torch.contiguous_format)
        recalled, states = torch.empty_like(gates), first.new_empty(len(gates) + 1, *first.shape)
        states[0] = first
        transposed, bias, each = weight.mT.contiguous(), bias[:, None], states.unbind()
        for gate, recall, old, new in zip(gates, recalled, each, each[1:]):
            advance(gate, torch.baddbmm(bias, old, transposed, out=recall), old, new)
        ctx.save_for_backward(gates, recalled, states, weight)
        return states[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        gates, recalled, states, weight = ctx.saved_tensors
        d_inputs, d_recalled, keep = slopes(gates, recalled, states[:-1])
        d_states = torch.cat([torch.zeros_like(states[:1]), gradient])
        each = d_states.unbind()
        for d_recall, u, d_old, d_new in reversed(list(zip(d_recalled, keep, each, each[1:]))):
            d_recall *= d_new[:, :, None]
            d_old.addcmul_(u, d_new).baddbmm_(d_recall.flatten(2), weight)
        d_inputs *= d_states[1:, :, :, None]
        d_recalled = d_recalled.flatten(3)
        d_weight = torch.einsum("tgbo,tgbi->goi", d_recalled, states[:-1])
        return d_inputs.flatten(3), d_states[0], d_weight, d_recalled.sum(0).sum(1)


def unroll(cell: nn.RNNCellBase, vectors: Tensor, context: Tensor, first: Tensor) -> Tensor:
    """The loop of `EncoderDecoder.decode` over [B, T, E] vectors, with one context [B, H]: all states."""
    from_token, from_context = cell.weight_ih.split([vectors.shape[-1], context.shape[-1]], dim=1)
    inputs = F.linear(vectors, from_token).transpose(0, 1) + F.linear(context, from_context, cell.bias_ih)
    states = _Scan.apply(inputs[:, None], first[None], cell.weight_hh[None], cell.bias_hh[None])
    return states[:, 0].transpose(0, 1)


def read_side_by_side(rnns: Sequence[nn.RNNBase], vectors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """`[rnn(x)[0] for rnn, x in zip(rnns, vectors)]` for GRUs of one shape, in a single loop."""
    w, u, w_bias, u_bias = (torch.stack(part) for part in zip(*(rnn.parameters() for rnn in rnns)))
    stacked = torch.stack(list(vectors))  # [G, B, T, E]
    inputs = torch.baddbmm(w_bias[:, None], stacked.flatten(1, 2), w.mT).unflatten(1, stacked.shape[1:3])
    first = inputs.new_zeros(*inputs.shape[:2], u.shape[-1])
    return _Scan.apply(inputs.permute(2, 0, 1, 3), first, u, u_bias).permute(1, 2, 0, 3).unbind()
