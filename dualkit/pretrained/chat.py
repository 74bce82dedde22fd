"""A decoder-only chat model as a `ConditionalModel`.

It has no encoder, but its prompt can stand where the source does. `encode` reads the
prompt once and keeps every layer's keys and values. All K replies to that prompt go on
from those, both when they are sampled and when they are scored.
"""

from typing import Any, cast

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dualkit.corpora.codecs import BOS, PAD
from dualkit.errors import DualkitError
from dualkit.models.conditional import ConditionalModel, Decoded, Encoded, State
from dualkit.models.search import Search
from dualkit.models.structures import Candidates, ForSearch, Scores
from dualkit.pretrained import hub
from dualkit.pretrained.chat_template import prompt_tokens
from dualkit.pretrained.fast import LlamaStep, is_plain_llama, score_replies
from dualkit.pretrained.player import SEARCH_OVERRUN, Numbering, cache_argument
from dualkit.pretrained.tokenizer import PretrainedTokenizer


class ChatPlayer(ConditionalModel):
    """One direction of a pair: the source is a user's turn, and the target the reply.

    Args:
        network: The causal language model of transformers.
        tokenizer: That model's tokenizer, which has its chat template.
        instruction: What the user says before every source.
    """

    memory_cost = 16

    def __init__(
        self, network: Any, tokenizer: PretrainedTokenizer, instruction: str = ""
    ) -> None:
        super().__init__()
        self.network = network.train()
        self.tokenizer = tokenizer
        self.instruction = instruction
        self.target_embedding = Numbering(tokenizer.theirs)  # type: ignore[assignment]
        self._cache_argument = cache_argument(network)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def prompt(self, text: str) -> list[int]:
        """All that the model reads before its reply, in its own token numbers."""
        request = f"{self.instruction}\n\n{text}" if self.instruction else text
        return prompt_tokens(self.tokenizer.original, request)

    def prompts(self, source: Tensor) -> list[list[int]]:
        """The prompt of each of the sources [B, S]."""
        return [self.prompt(self.tokenizer.decode(row)) for row in source.tolist()]

    def encode(self, source: Tensor) -> Encoded:
        """Read the prompts of the sources [B, S], all but their last token."""
        prompts = [torch.tensor(prompt) for prompt in self.prompts(source)]
        # Padding goes on the left, so that every reply starts in the same column.
        tokens = pad_sequence(
            prompts, batch_first=True, padding_value=-1, padding_side="left"
        ).to(self.device)
        hub.require_room(self.network, tokens.shape[1] + SEARCH_OVERRUN + 1)

        # The last token predicts the reply's first, so `decode` reads it, as its BOS.
        last_token = tokens[:, -1]  # [B]
        tokens = tokens[:, :-1]  # [B, P]
        mask = tokens >= 0
        # No prompt is ever predicted, so the output layer is left out.
        read = _as_cache(())
        output = self.network.base_model(
            input_ids=tokens.clamp(min=0),
            attention_mask=mask,
            position_ids=_positions(mask),
            use_cache=True,
            **{self._cache_argument: read},
        )
        source_length = (source != PAD).sum(1)
        cache = (last_token, source_length, *_as_state(read))
        return Encoded(output.last_hidden_state, mask, cache)

    def start(self, encoded: Encoded, copies: int = 1) -> State:
        """The state is the keys and values of all that was read: so far, the prompt."""
        _, _, *keys_and_values = encoded.cache
        return tuple(one.repeat_interleave(copies, dim=0) for one in keys_and_values)

    def decode(
        self, encoded: Encoded, previous: Tensor, state: State, attention: bool = False
    ) -> Decoded:
        """Go on from the keys and values in `state`, over `previous` [N, T]."""
        rows, length = previous.shape
        copies = rows // len(encoded.mask)
        last_token = encoded.cache[0].repeat_interleave(copies)[:, None]  # [N, 1]
        tokens = self.target_embedding(previous).where(previous != BOS, last_token)

        # A reply's own padding comes last, where no real token attends to it.
        prompt_mask = encoded.mask.repeat_interleave(copies, dim=0)  # [N, P]
        columns = state[0].shape[2] + length
        hub.require_room(self.network, columns)
        reply_mask = prompt_mask.new_ones(rows, columns - prompt_mask.shape[1])
        mask = torch.cat([prompt_mask, reply_mask], dim=1)

        read = _as_cache(state)  # the network adds these tokens to it
        output = self.network(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=_positions(mask)[:, -length:],
            use_cache=True,
            **{self._cache_argument: read},
        )
        # There is no cross-attention to show.
        return Decoded(output.logits, _as_state(read), None)

    def length_limit(self, encoded: Encoded, asked: int | None) -> Tensor:
        """The most tokens of a reply. It grows with the source, not with the prompt."""
        _, source_length, *_ = encoded.cache
        limit = self.stretch * source_length + self.slack
        if asked is not None:
            limit = torch.full_like(limit, asked)
        room = hub.max_positions(self.network) - encoded.mask.shape[1]
        return limit.clamp(max=room - SEARCH_OVERRUN)

    # The two methods below only take a faster way, where there is one.

    def log_prob(
        self, source: Tensor | Encoded, target: Tensor, attention: bool = False
    ) -> Scores:
        if (
            isinstance(source, Encoded)
            or attention
            or len(target) % len(source)
            or not self._runs_fast()
        ):
            return super().log_prob(source, target, attention)
        copies = len(target) // len(source)
        prompts = [prompt for prompt in self.prompts(source) for _ in range(copies)]
        hub.require_room(self.network, max(map(len, prompts)) + target.shape[1] - 1)
        mask = target != PAD
        theirs = self.target_embedding(target)
        replies = [row[is_real].tolist() for row, is_real in zip(theirs, mask)]
        chosen, uniform = score_replies(self.network, prompts, replies)
        zeros = chosen.new_zeros(mask.shape)
        per_token = zeros.masked_scatter(mask, chosen)
        return Scores(per_token, zeros.masked_scatter(mask, uniform), mask, None)

    @torch.no_grad()
    def generate(
        self, source: Tensor | Encoded, search: Search | None = None
    ) -> Candidates:
        if isinstance(source, Encoded) or not self._runs_fast():
            return super().generate(source, search)
        prompts = self.prompts(source)
        hub.require_room(self.network, max(map(len, prompts)) + SEARCH_OVERRUN + 1)
        numbering = cast(Numbering, self.target_embedding)
        step = LlamaStep(self.network, numbering, prompts)
        # As `encode` leaves them, but with a row's number for its keys and values.
        rows = torch.arange(len(source))
        cache = (rows, (source != PAD).sum(1), rows)
        mask = step.visible[:, 1:]
        return super().generate(ForSearch(rows, mask, cache, step), search)

    def _runs_fast(self) -> bool:
        return type(self) is ChatPlayer and is_plain_llama(self.network)


def _positions(mask: Tensor) -> Tensor:
    """A row's first real token has the position 0, however much padding precedes it."""
    return (mask.cumsum(1) - 1).clamp(min=0)


def _as_cache(state: State) -> Any:
    """From (keys, values, keys, values, ...) to transformers' own form."""
    layers = list(zip(state[0::2], state[1::2]))
    return hub.library("transformers").DynamicCache(layers or None)


def _as_state(cache: Any) -> State:
    state: list[Tensor] = []
    for layer in cache.layers:
        if layer.keys is None:
            raise DualkitError(
                "This chat model has layers that keep no keys and values, as a "
                "state-space model does. dualkit can run only plain Transformers."
            )
        state += [layer.keys, layer.values]  # each [N, heads, tokens, head size]
    return tuple(state)
