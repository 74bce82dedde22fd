"""The attention GRU's loop over a whole target, with its gradient written out as in `gru.py`.

Eq. 1 is taken in another form: vᵀ tanh(x) = 2 vᵀ σ(2x) − Σ v, and the softmax cancels the constant.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from dualkit.models.attention import AdditiveAttention
from dualkit.models.conditional import Encoded
from dualkit.models.fast.gru import advance, slopes


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,  # [T, B, 3H]: the previous token's share of W e
        first: Tensor,  # [B, H]
        source: Tensor,  # [B, S, H]
        keys: Tensor,  # [B, S, A], doubled
        hidden: Tensor,  # [B, S]: −∞ at padding, else 0
        from_state: Tensor,  # [3H + A, H]: U above the doubled W_y, since both multiply h_{j−1}
        bias: Tensor,  # [3H + A]
        from_context: Tensor,  # [3H, H]: the context's share of W
        v: Tensor,  # [A], doubled
    ) -> tuple[Tensor, Tensor]:
        steps, rows, width = inputs.shape
        gates = inputs.clone(memory_format=torch.contiguous_format)
        states, contexts = first.new_empty(steps + 1, *first.shape), first.new_empty(steps, *first.shape)
        both = first.new_empty(steps, rows, len(bias))
        recalled, queries = both[..., :width], both[:, :, None, width:]
        squashed, alphas = keys.new_empty(steps, *keys.shape), []
        states[0] = first
        each, by_state, by_context = states.unbind(), from_state.T.contiguous(), from_context.T.contiguous()
        for j, (gate, z, old, new) in enumerate(zip(gates, contexts, each, each[1:])):
            torch.addmm(bias, old, by_state, out=both[j])
            scores = torch.add(keys, queries[j], out=squashed[j]).sigmoid_() @ v
            alphas.append(scores.add_(hidden).softmax(-1)[:, None])
            torch.bmm(alphas[j], source, out=z[:, None])
            advance(gate.addmm_(z, by_context), recalled[j], old, new)
        weights = torch.cat(alphas, dim=1)  # [B, T, S]
        ctx.save_for_backward(
            gates, recalled, states, contexts, squashed, weights, source, from_state, from_context, v
        )
        return states[1:], contexts

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, for_states: Tensor, for_contexts: Tensor) -> tuple[Tensor | None, ...]:
        gates, recalled, states, contexts, squashed, weights, source, from_state, from_context, v = (
            ctx.saved_tensors
        )
        (steps, rows, width), sideways = gates.shape, source.mT
        d_gates, by_recalled, keep = slopes(gates, recalled, states[:-1])
        d_states = torch.cat([torch.zeros_like(states[:1]), for_states])
        d_contexts = for_contexts.clone(memory_format=torch.contiguous_format)
        d_both = gates.new_empty(steps, rows, len(from_state))
        d_recalled, d_queries = d_both[..., :width].unflatten(-1, (3, -1)), d_both[..., width:]
        d_keys, d_v = torch.zeros_like(squashed[0]), torch.zeros_like(v)
        for j in reversed(range(steps)):
            d_new, alpha, sigma = d_states[j + 1], weights[:, j], squashed[j]
            torch.mul(by_recalled[j], d_new[:, None], out=d_recalled[j])
            d_z = d_contexts[j].addmm_(d_gates[j].mul_(d_new[:, None]).flatten(1), from_context)
            d_scores = (d_z[:, None] @ sideways)[:, 0].mul_(alpha)
            d_scores.addcmul_(alpha, d_scores.sum(1, keepdim=True), value=-1)
            d_v.addmv_(sigma.flatten(0, 1).T, d_scores.flatten())
            d_sum = torch.ops.aten.sigmoid_backward(d_scores[:, :, None], sigma)  # still to be scaled by v
            d_keys += d_sum
            torch.mul(d_sum.sum(1), v, out=d_queries[j])
            d_states[j].addcmul_(keep[j], d_new).addmm_(d_both[j], from_state)
        d_gates, d_both = d_gates.flatten(2), d_both.flatten(0, 1)
        return (
            d_gates,
            d_states[0],
            weights.mT @ d_contexts.transpose(0, 1),
            d_keys.mul_(v),
            None,
            d_both.T @ states[:-1].flatten(0, 1),
            d_both.sum(0),
            d_gates.flatten(0, 1).T @ contexts.flatten(0, 1),
            d_v,
        )


def unroll(
    cell: nn.RNNCellBase, attention: AdditiveAttention, encoded: Encoded, vectors: Tensor, first: Tensor
) -> tuple[Tensor, Tensor]:
    """The loop of `EncoderDecoder.decode` over [B, T, E] vectors: all states and contexts, [B, T, H]."""
    copies, size = len(first) // len(encoded.mask), len(attention.v)
    source = encoded.states, 2 * encoded.cache[1], encoded.hidden
    from_token, from_context = cell.weight_ih.split([vectors.shape[-1], first.shape[-1]], dim=1)
    states, contexts = _Loop.apply(
        F.linear(vectors.transpose(0, 1).contiguous(), from_token, cell.bias_ih),
        first,
        *(part.repeat_interleave(copies, dim=0) if copies > 1 else part for part in source),
        torch.cat([cell.weight_hh, 2 * attention.W_y.weight]),
        F.pad(cell.bias_hh, (0, size)),
        from_context,
        2 * attention.v,
    )
    return states.transpose(0, 1), contexts.transpose(0, 1)


def project(cell: nn.RNNCellBase, readout: nn.Linear, states: Tensor) -> Tensor:
    """Each source state's share of the gates and of the readout, [B, S, 3H + E].

    Both are linear in the context, so a search can mix these and never multiply by those weights again.
    """
    size = states.shape[-1]
    return F.linear(states, torch.cat([cell.weight_ih[:, -size:], readout.weight[:, size : 2 * size]]))


def step(
    cell: nn.RNNCellBase,
    attention: AdditiveAttention,
    readout: nn.Linear,
    encoded: Encoded,  # with `project`'s result in place of its states
    vectors: Tensor,  # of the distinct previous tokens, of which a beam has few
    which: Tensor,  # [rows]: each row's among them
    old: Tensor,
) -> tuple[Tensor, Tensor]:
    """One turn of that loop for a search, without gradients: the new state, and the readout's output."""
    size, new = old.shape[-1], torch.empty_like(old)
    queries = F.linear(old, attention.W_y.weight).mul_(2).unflatten(0, (len(encoded.mask), -1, 1))
    scores = torch.add(queries, encoded.cache[1][:, None], alpha=2).sigmoid_() @ (2 * attention.v)
    weights = scores.masked_fill_(~encoded.mask[:, None], -torch.inf).softmax(-1)
    from_token = torch.cat([cell.weight_ih[:, :-size], readout.weight[:, 2 * size :]])
    both = F.linear(vectors, from_token, torch.cat([cell.bias_ih, readout.bias])).index_select(0, which)
    both.unflatten(0, weights.shape[:2]).baddbmm_(weights, encoded.states)
    advance(both[:, : 3 * size], F.linear(old, cell.weight_hh, cell.bias_hh), old, new)
    return new, torch.addmm(both[:, 3 * size :], new, readout.weight[:, :size].T)
