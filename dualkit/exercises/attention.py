"""The checkers of lesson 4, and a way to run a model on the student's own attention."""

import copy
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from dualkit.errors import DualkitError
from dualkit.exercises.checking import Function, Verdict, compare, random_tensors
from dualkit.models import AttentionEncoderDecoder, Translator


def check_attend(attempt: Function) -> Verdict:
    def variant(squash: Function = torch.tanh, masking: str = "scores", asks: bool = True) -> Function:
        def attend(
            query: Tensor, states: Tensor, mask: Tensor, w_x: Tensor, w_y: Tensor, v: Tensor
        ) -> tuple[Tensor, Tensor]:
            scores = squash(states @ w_x.T + asks * (query @ w_y.T)[:, None]) @ v
            filled = {"scores": scores.masked_fill(~mask, -torch.inf), "zero": scores * mask}.get(
                masking, scores
            )
            weights = filled.softmax(-1) * (mask if masking == "weights" else 1)
            return (weights[:, :, None] * states).sum(1), weights

        return attend

    cases = []
    for seed, (lengths, hidden, size) in enumerate([([3], 2, 4), ([5, 2], 3, 6), ([1, 4, 3], 5, 5)]):
        rows, longest = len(lengths), max(lengths)
        shapes = (rows, hidden), (rows, longest, hidden), (size, hidden), (size, hidden), (size,)
        query, states, *weights = random_tensors(seed, *shapes)
        cases.append((query, states, torch.arange(longest) < torch.tensor(lengths)[:, None], *weights))
    mistakes = {
        "Padding gets attention. Set its scores to −∞ before the softmax.": variant(masking="none"),
        "A score of 0 still gets weight, since exp(0) = 1. Use −∞.": variant(masking="zero"),
        "Masked after the softmax, the weights no longer add up to 1. Mask the scores.": variant(
            masking="weights"
        ),
        "The tanh is missing. Without it the query would cancel in the softmax.": variant(squash=lambda x: x),
        "The query is missing, so every step would look at the same words.": variant(asks=False),
        "Return the context first, and then the weights.": lambda *case: variant()(*case)[::-1],
    }
    return compare(attempt, variant(), cases, mistakes)


def with_attend(translator: Translator, attend: Function) -> Translator:
    """A copy of an attention RNN translator that runs `attend` on the trained weights."""
    model = copy.deepcopy(translator.model)
    if not isinstance(model, AttentionEncoderDecoder):
        raise DualkitError("This translator has no additive attention to replace.")
    layer = model.attention

    def forward(query: Tensor, states: Tensor, keys: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        answers = [
            attend(q, states, mask, layer.W_x.weight, layer.W_y.weight, layer.v) for q in query.unbind(1)
        ]
        return torch.stack([z for z, _ in answers], dim=1), torch.stack([a for _, a in answers], dim=1)

    layer.forward = forward  # type: ignore[method-assign]
    return replace(translator, model=model)


def check_dot_product_attention(attempt: Function) -> Verdict:
    cases = [
        random_tensors(n, (t, d), (s, d), (s, 3))
        for n, (t, s, d) in enumerate([(2, 3, 4), (4, 4, 9), (3, 5, 2)])
    ]
    right = F.scaled_dot_product_attention
    mistakes: dict[str, Function] = {
        "The scores are not scaled. Divide them by √d.": lambda q, k, v: right(q, k, v, scale=1.0),
        "Divide by the square root of d, not by d.": lambda q, k, v: right(q, k, v, scale=1 / k.shape[-1]),
        "Normalise over the keys, which are the last dimension of the scores.": lambda q, k, v: (
            (q @ k.T / k.shape[-1] ** 0.5).softmax(0) @ v
        ),
    }
    return compare(attempt, right, cases, mistakes)


def check_causal_mask(attempt: Function) -> Verdict:
    def below(length: int, diagonal: int = 0) -> Tensor:
        return torch.ones(length, length, dtype=torch.bool).tril(diagonal)

    mistakes: dict[str, Function] = {
        "A position may see itself: its input is the previous token, not the answer.": lambda n: below(n, -1),
        "It is transposed: each position sees the future, and not the past.": lambda n: below(n).T,
        "It is inverted. Here True means “may look”.": lambda n: ~below(n),
        "The pattern is right. Make it a Boolean tensor.": lambda n: below(n).float(),
    }
    return compare(attempt, below, [(1,), (3,), (6,)], mistakes)
