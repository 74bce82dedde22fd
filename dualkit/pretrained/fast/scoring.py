"""Teacher forcing with each shared prefix read once, and logits only at the targets."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from dualkit.pretrained.fast.linear import projection
from dualkit.pretrained.fast.llama import Llama
from dualkit.pretrained.fast.prefix_tree import PrefixTree

# The table of logits is made this many rows at a time. Without a gradient, only one
# such piece is then in memory.
PIECE = 256


def score_replies(
    network: Any, prompts: Sequence[list[int]], replies: Sequence[list[int]]
) -> tuple[Tensor, Tensor]:
    """`Numbering.score` of all the replies' tokens, one reply after the other."""
    tree = PrefixTree(
        [[*prompt, *reply][:-1] for prompt, reply in zip(prompts, replies)]
    )
    states = Llama(network)(tree.tokens, tree.positions, tree.attend)

    # A prompt's last token predicts its reply's first.
    predicting = [
        path[len(prompt) - 1 : length]
        for path, prompt, length in zip(tree.paths, prompts, tree.lengths.tolist())
    ]
    nodes, node_of_token = torch.cat(predicting).unique(return_inverse=True)
    states = states.index_select(0, nodes)  # [nodes that predict, H]
    tokens = torch.tensor([token for reply in replies for token in reply])

    output_layer = projection(network.lm_head)
    weight = network.lm_head.weight  # [V, H]
    normalisers = [output_layer(piece).logsumexp(1) for piece in states.split(PIECE)]
    normaliser = torch.cat(normalisers)[node_of_token]  # [tokens]
    states = states[node_of_token]  # [tokens, H]
    logit_of_token = (states * weight[tokens]).sum(1)
    mean_logit = states @ weight.mean(0)
    return logit_of_token - normaliser, mean_logit - normaliser
