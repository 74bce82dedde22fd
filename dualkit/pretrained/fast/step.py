"""One step of a search, which leaves out the rows that have ended."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dualkit.corpora.codecs import BOS, EOS, PAD
from dualkit.models.structures import Encoded, State
from dualkit.pretrained.fast.linear import projection
from dualkit.pretrained.fast.llama import Llama
from dualkit.pretrained.fast.prefix_tree import PrefixTree
from dualkit.pretrained.player import Numbering

SPARE_COLUMNS = 16  # that the cache gains whenever it is full


class LlamaStep:
    """Stands in for `ChatPlayer.step`, in one search.

    The keys and values stay here, and a new token's are written in place. What the
    search holds as a row's state is only the number of its row in this cache.

    Args:
        network: A model for which `is_plain_llama` holds.
        numbering: Converts the package's token numbers.
        prompts: In the model's own numbers.
    """

    def __init__(
        self, network: Any, numbering: Numbering, prompts: Sequence[list[int]]
    ) -> None:
        self.llama = Llama(network)
        self.output_layer = projection(network.lm_head)
        self.numbering = numbering
        # For each layer, [rows, key heads, columns, head size].
        self.keys: list[Tensor] = []
        self.values: list[Tensor] = []

        tree = PrefixTree(prompts)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            self.keys.append(tree.along_paths(keys).contiguous())
            self.values.append(tree.along_paths(values).contiguous())
            return tree.attend(layer, queries, keys, values)

        states = self.llama(tree.tokens, tree.positions, attend)
        last_nodes = tree.paths.gather(1, tree.lengths[:, None] - 1)[:, 0]
        self.after_prompts = states[last_nodes]  # [B, H]
        self.visible = torch.arange(tree.paths.shape[1]) < tree.lengths[:, None]

    def __call__(
        self, encoded: Encoded, previous: Tensor, state: State
    ) -> tuple[Tensor, State]:
        (cache_rows,) = state
        if previous[0] == BOS:  # the prompts have been read to their ends
            return self._log_probs(self.after_prompts[cache_rows]), state

        goes_on = (previous != EOS) & (previous != PAD)
        goes_on[0] |= ~goes_on.any()
        self._keep(cache_rows[goes_on])
        positions = self.visible.sum(1)
        self.visible = F.pad(self.visible, (0, 1), value=True)
        states = self.llama(self.numbering(previous[goes_on]), positions, self._attend)

        # A search ignores what would follow a prefix that has ended, so such a row
        # gets the result of another.
        places = (goes_on.cumsum(0) - 1).clamp_(min=0)
        return self._log_probs(states).index_select(0, places), (places,)

    def _log_probs(self, states: Tensor) -> Tensor:
        return self.numbering.log_probs(self.output_layer(states))

    def _keep(self, rows: Tensor) -> None:
        """Go on with these rows of the cache, and have room for another token."""
        is_full = self.keys[0].shape[2] == self.visible.shape[1]
        has_moved = not torch.equal(rows, torch.arange(len(self.visible)))
        self.visible = self.visible[rows]
        for cache in (self.keys, self.values):
            for layer, vectors in enumerate(cache):
                if has_moved:
                    vectors = vectors.index_select(0, rows)
                if is_full:
                    vectors = F.pad(vectors, (0, 0, 0, SPARE_COLUMNS))
                cache[layer] = vectors

    def _attend(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        columns = self.visible.shape[1]
        self.keys[layer][:, :, columns - 1] = keys
        self.values[layer][:, :, columns - 1] = values
        # The query heads that share a key head stand where a sequence's tokens would.
        grouped = queries.unflatten(1, (keys.shape[1], -1))
        read = F.scaled_dot_product_attention(
            grouped,
            self.keys[layer][:, :, :columns],
            self.values[layer][:, :, :columns],
            attn_mask=self.visible[:, None, None],
        )
        return read.flatten(1, 2)
