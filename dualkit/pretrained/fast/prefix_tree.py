"""Token sequences as a tree, in which a prefix that several share is one path.

A causal model's state at a token depends only on the tokens before it. So the chat
template, the instruction, a prompt with K replies, and even the first words that two
replies have in common, need to be computed only once.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class PrefixTree:
    """Each distinct prefix of N sequences is a node.

    Attributes:
        tokens: The last token of each node, [nodes].
        positions: That token's place in its sequence, [nodes].
        paths: The nodes of each sequence, [N, longest], filled up with node 0.
        lengths: Of the sequences, [N].
    """

    def __init__(self, sequences: Sequence[Sequence[int]]) -> None:
        nodes: dict[tuple[int, int], int] = {}  # by their parent and their token
        owners = []  # for each node, the first sequence that has it
        positions = []
        paths = []
        for number, sequence in enumerate(sequences):
            path = [-1]  # the root
            for position, token in enumerate(sequence):
                if (path[-1], token) not in nodes:
                    nodes[path[-1], token] = len(nodes)
                    owners.append(number)
                    positions.append(position)
                path.append(nodes[path[-1], token])
            paths.append(torch.tensor(path[1:]))

        self.tokens = torch.tensor([token for _, token in nodes])
        self.positions = torch.tensor(positions)
        self.paths = pad_sequence(paths, batch_first=True)
        self.lengths = torch.tensor([len(path) for path in paths])

        # What all sequences begin with needs no queries in each of them.
        is_common = (self.paths == self.paths[0]).all(0)
        self._opening = min(
            int(is_common.cumprod(0).sum()), int(self.lengths.min()) - 1
        )
        longest = self.paths.shape[1]
        self._causal = torch.ones(longest, longest, dtype=torch.bool).tril()
        places = torch.tensor(owners) * (longest - self._opening) + self.positions
        self._places = places[self._opening :] - self._opening

    def along_paths(self, vectors: Tensor, start: int = 0) -> Tensor:
        """From [nodes, heads, size] to [N, heads, longest − start, size]."""
        paths = self.paths[:, start:]
        picked = vectors.index_select(0, paths.flatten())
        return picked.unflatten(0, paths.shape).transpose(1, 2)

    def attend(self, _: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each node attends to itself and its ancestors."""
        opening = self._opening
        read = F.scaled_dot_product_attention(
            self.along_paths(queries, start=opening),
            self.along_paths(keys),
            self.along_paths(values),
            attn_mask=self._causal[opening:],
            enable_gqa=True,
        )
        later = read.transpose(1, 2).flatten(0, 1).index_select(0, self._places)
        if not opening:
            return later
        # The opening's nodes are the first, since the first sequence made them.
        queries, keys, values = (
            one[None, :opening].transpose(1, 2) for one in (queries, keys, values)
        )
        first = F.scaled_dot_product_attention(
            queries, keys, values, is_causal=True, enable_gqa=True
        )
        return torch.cat([first[0].transpose(0, 1), later])
