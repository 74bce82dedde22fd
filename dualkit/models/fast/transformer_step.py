"""One step of the Transformer's decoder for a search, which needs no gradient.

The plain code copies all keys and values twice a step: to follow the beam, and to add the new token.
Here they lie in buffers with room to spare, so the new token is written in place.
"""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from dualkit.models.conditional import Encoded, State

ROOM = 4  # tokens by which a full buffer grows


def _attend(queries: Tensor, keys: Tensor, values: Tensor, hidden: Tensor | None = None) -> Tensor:
    """[B, K, E] queries into [B, heads, S, d] keys and values → [B·K, E]."""
    heads, size = keys.shape[1], keys.shape[-1]
    scores = queries.mul_(size**-0.5).unflatten(-1, (heads, size)).transpose(1, 2) @ keys.mT
    weights = (scores if hidden is None else scores.add_(hidden)).softmax(-1)
    return (weights @ values).transpose(1, 2).reshape(-1, heads * size)


def tokens_so_far(state: State) -> int:
    return state[0].shape[1] if state else 0


def through_blocks(
    blocks: nn.ModuleList, encoded: Encoded, states: Tensor, state: State
) -> tuple[Tensor, State]:
    """`Block.forward` of each block for one token a row, [rows, E]. It writes into `states` and `state`.

    The state: an empty [rows, tokens so far, 0] that keeps count, then two [rows, heads, room, d] a layer.
    """
    done, rows, buffers = tokens_so_far(state), len(states), []
    hidden = encoded.hidden
    block: Any
    for layer, block in enumerate(blocks):
        own, other, normed = block.self_attention, block.source_attention, block.self_norm(states)
        new = own.key_value(normed).view(rows, 2, own.heads, -1)
        pair = []
        for part in (0, 1):  # keys, then values
            buffer = state[1 + 2 * layer + part] if done else new.new_empty(rows, own.heads, 0, new.shape[-1])
            if buffer.shape[2] == done:
                buffer = F.pad(buffer, (0, 0, 0, ROOM))
            buffer[:, :, done] = new[:, part]
            buffers.append(buffer)
            pair.append(buffer[:, :, : done + 1])
        states.addmm_(_attend(own.query(normed)[:, None], pair[0], pair[1]), own.output.weight.T)

        queries = other.query(block.source_norm(states)).unflatten(0, (len(hidden), -1))
        keys, values = encoded.cache[2 * layer : 2 * layer + 2]
        states.addmm_(_attend(queries, keys, values, hidden[:, None, None]), other.output.weight.T)
        states += block.feed_forward(states)
    return states, (states.new_empty(rows, done + 1, 0), *buffers)
