"""GRPO, as lesson 21 writes it. `DualGame` with the rules `GRPO` has the same loss."""

import torch
from torch import Tensor

from dualkit.models import Model


def grpo_loss(
    policy: Model,
    reference: Model,
    backward: Model,
    facts: Tensor,
    texts: Tensor,
    beta: float,
) -> tuple[Tensor, Tensor]:
    """Facts [B, S], and K texts for each, [B·K, T] → the loss, and rewards [B, K]."""
    k = len(texts) // len(facts)
    with torch.no_grad():
        read_back = backward.log_prob(texts, facts.repeat_interleave(k, dim=0))
        at_start = reference.log_prob(facts, texts)
    rewards = read_back.mean.view(-1, k)
    centred = rewards - rewards.mean(1, keepdim=True)
    advantages = centred / (rewards.std(1, correction=0, keepdim=True) + 1e-4)

    now = policy.log_prob(facts, texts)
    log_u = at_start.per_token - now.per_token  # [B·K, T], and 0 at padding
    penalty = (log_u.exp() - 1 - log_u).sum(1)
    return (-advantages.flatten() * now.total + beta * penalty).mean(), rewards
