"""The starting models, kept frozen, and how far training has moved away from them."""

import copy

from torch import Tensor

from dualkit.models import DualPair, Scores


def copy_of(pair: DualPair) -> DualPair:
    """A pair to train apart. A pretrained base never changes, so it is not copied."""
    # deepcopy takes whatever its memo has for an object as that object's copy.
    memo: dict[int, object] = {id(codec): codec for codec in pair.tokenizers}
    for weight in pair.parameters():
        if not weight.requires_grad:
            memo[id(weight)] = weight
    return copy.deepcopy(pair, memo)


def frozen_copy(pair: DualPair) -> DualPair:
    """The pair as it is now, whatever training does to it later."""
    return copy_of(pair).requires_grad_(False)


def kl_estimate(now: Scores, at_start: Scores) -> Tensor:
    """KL(P ‖ P₀) from samples of P, as GRPO estimates it: one number a sample, [N].

    With u = P₀ / P for a token, −log u has the KL divergence as its mean. Adding u − 1,
    whose mean is zero, makes every term positive and lowers the variance.
    """
    log_u = at_start.per_token - now.per_token  # [N, T], and 0 at padding
    return (log_u.exp() - 1 - log_u).sum(-1)
