"""A Llama's layers, on a flat list of tokens, so that no work goes into padding."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from dualkit.models import fast
from dualkit.pretrained import hub
from dualkit.pretrained.fast.linear import projection

# From a layer's number, and the queries, keys and values [tokens, heads, head size], to
# what each token reads, in the shape of the queries.
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def is_plain_llama(network: Any) -> bool:
    """Whether the code here computes what this network's own `forward` would."""
    weight = next(network.parameters())
    stock_class = hub.library("transformers").LlamaForCausalLM
    if not fast.applies(weight, (network, stock_class)):
        return False
    config = network.config
    has_bias = config.attention_bias or config.mlp_bias
    has_dropout = (
        network.training and network.model.layers[0].self_attn.attention_dropout
    )
    return weight.dtype == torch.float32 and not (has_bias or has_dropout)


class _Block:
    """The seven matrices of one layer, and its two norms."""

    def __init__(self, layer: Any) -> None:
        self.attention_norm = layer.input_layernorm
        self.query = projection(layer.self_attn.q_proj)
        self.key = projection(layer.self_attn.k_proj)
        self.value = projection(layer.self_attn.v_proj)
        self.output = projection(layer.self_attn.o_proj)
        self.mlp_norm = layer.post_attention_layernorm
        self.gate = projection(layer.mlp.gate_proj)
        self.up = projection(layer.mlp.up_proj)
        self.down = projection(layer.mlp.down_proj)
        self.activation = layer.mlp.act_fn


class Llama:
    """The network up to its output layer, with the attention left to the caller."""

    def __init__(self, network: Any) -> None:
        self.body = network.model
        self.head_size = network.config.head_dim
        self.blocks = [_Block(layer) for layer in self.body.layers]

    def __call__(self, tokens: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """The last layer's state [tokens, H] at each of the tokens."""
        states = self.body.embed_tokens(tokens)
        cos, sin = self.body.rotary_emb(states, positions[None])
        cos = cos[0, :, None]  # [tokens, 1, head size]
        first_half, second_half = sin[0, :, None].chunk(2, dim=-1)
        signed_sin = torch.cat([-first_half, second_half], dim=-1)

        def in_heads(vectors: Tensor) -> Tensor:
            return vectors.view(len(tokens), -1, self.head_size)

        def rotated(vectors: Tensor) -> Tensor:
            halves_swapped = vectors.roll(self.head_size // 2, dims=-1)
            return torch.addcmul(vectors * cos, halves_swapped, signed_sin)

        for number, block in enumerate(self.blocks):
            normed = block.attention_norm(states)
            queries = rotated(in_heads(block.query(normed)))
            keys = rotated(in_heads(block.key(normed)))
            values = in_heads(block.value(normed))
            read = attend(number, queries, keys, values)
            states = states + block.output(read.flatten(1))

            normed = block.mlp_norm(states)
            widened = block.activation(block.gate(normed)) * block.up(normed)
            states = states + block.down(widened)
        return self.body.norm(states)
