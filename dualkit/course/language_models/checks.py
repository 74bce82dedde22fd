"""The checkers of lesson 21."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualkit.corpora import PAD
from dualkit.course.teaching.checkers.checking import (
    Function,
    Verdict,
    compare,
    random_tensors,
    with_slips,
)
from dualkit.models import Scores

__all__ = [
    "check_group_advantages",
    "check_grpo_loss",
    "check_invert",
    "check_kl_penalty",
]


def _advantages(rewards: Tensor, slip: str = "") -> Tensor:
    dim = {"batch": None, "columns": 0}.get(slip, 1)
    centred = rewards - rewards.mean(dim, keepdim=True)
    if slip == "not scaled":
        return centred
    deviation = rewards.std(dim, correction=int(slip == "K - 1"), keepdim=True)
    return centred / (deviation + 1e-4)


_ADVANTAGE_SLIPS = {
    "batch": "Each row is a group with a mean and a deviation of its own. As it is, a "
    "text gains from having easy facts.",
    "columns": "A group is a row: the K texts for one set of facts.",
    "not scaled": "That subtracts the baseline. Now divide by the group's deviation.",
    "K - 1": "torch's `std` divides by K − 1 unless it is given `correction=0`.",
}


def check_group_advantages(attempt: Function) -> Verdict:
    rewards = [random_tensors(k, (3, k))[0] - 2 for k in (2, 4, 5)]
    # When a model has learned its texts by heart, all K are the same.
    rewards.append(torch.tensor([[-0.5, -0.5], [-1.0, -0.25]]))
    return compare(
        attempt,
        _advantages,
        [(one,) for one in rewards],
        with_slips(_advantages, _ADVANTAGE_SLIPS),
        takes="rewards",
        gives="advantages [B, K]",
        own=["standardised"],
        on_gpu=True,
    )


def _penalty(now: Tensor, at_start: Tensor, slip: str = "") -> Tensor:
    log_u = now - at_start if slip == "inverse" else at_start - now
    terms = -log_u if slip == "log alone" else log_u.exp() - 1 - log_u
    if slip == "whole text":
        return log_u.sum(1).exp() - 1 - log_u.sum(1)
    return terms.mean(1) if slip == "mean" else terms.sum(1)


_PENALTY_SLIPS = {
    "inverse": "The ratio is upside down. u has the starting model on top.",
    "log alone": "That has the right mean, but it can be negative. Add u − 1.",
    "whole text": "Each token has a u of its own. Sum over the tokens last.",
    "mean": "Sum over the tokens. A mean would count the padding too.",
}


def check_kl_penalty(attempt: Function) -> Verdict:
    cases = []
    for seed, shape in enumerate([(1, 2), (3, 4), (4, 6)]):
        now, at_start = (-one.abs() for one in random_tensors(seed, shape, shape))
        now[1:, -1] = at_start[1:, -1] = 0  # padding
        cases.append((now, at_start))
    return compare(
        attempt,
        _penalty,
        cases,
        with_slips(_penalty, _PENALTY_SLIPS),
        takes="now, at_start",
        gives="penalties [N]",
        own=["kl_estimate"],
        on_gpu=True,
    )


class _ToyModel(nn.Module):
    """Stands in for a language model, with three weights."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        (weights,) = random_tensors(seed, (3,))
        self.weights = nn.Parameter(weights)

    def __repr__(self) -> str:
        return "a model"

    def log_prob(self, source: Tensor, target: Tensor) -> Scores:
        copies, left_over = divmod(len(target), len(source))
        if left_over:
            raise ValueError(
                f"{len(target)} targets do not divide among {len(source)} sources. "
                "Each text needs its own copy of its facts."
            )
        gist = source.sum(1, keepdim=True).repeat_interleave(copies, dim=0)
        of_target, of_both, bias = self.weights
        logits = of_target * target.sin() + of_both * (gist * target).cos() + bias
        mask = target != PAD
        per_token = F.logsigmoid(logits) * mask
        return Scores(per_token, per_token, mask, attention=None)


def _grpo_loss(
    policy: _ToyModel,
    reference: _ToyModel,
    backward: _ToyModel,
    facts: Tensor,
    texts: Tensor,
    beta: float,
    slip: str = "",
) -> tuple[Tensor, Tensor]:
    k = len(texts) // len(facts)
    copies = facts.repeat(k, 1) if slip == "tiled" else facts.repeat_interleave(k, 0)
    read_back = backward.log_prob(texts, copies)
    rewards = (read_back.total if slip == "total" else read_back.mean).view(-1, k)
    if slip not in ("attached reward", "both attached"):
        rewards = rewards.detach()
    at_start = reference.log_prob(facts, texts).per_token
    if slip not in ("attached reference", "both attached"):
        at_start = at_start.detach()

    now = policy.log_prob(facts, texts)
    weights = rewards if slip == "raw rewards" else _advantages(rewards)
    gain = weights.flatten() * (now.mean if slip == "per token" else now.total)
    penalty = beta * _penalty(now.per_token, at_start)
    if slip == "no penalty":
        penalty = 0 * penalty
    if slip == "detached penalty":
        penalty = penalty.detach()
    losses = penalty + (gain if slip == "sign" else -gain)
    return losses.sum() if slip == "sum" else losses.mean(), rewards


_GRPO_SLIPS = {
    "tiled": "A source's K texts are consecutive rows, so its copies must be too: "
    "`repeat_interleave`, and not `repeat`.",
    "total": "Take the reward per token of the facts: `.mean`.",
    "attached reward": "The value is right, but its gradient reaches the backward "
    "model. A reward is a constant.",
    "attached reference": "The value is right, but its gradient reaches the reference "
    "model, which would follow the policy.",
    "both attached": "The value is right, but the rewards and the reference model's "
    "scores must have no gradient.",
    "raw rewards": "Weight each text by its advantage, and not by its reward.",
    "per token": "The policy gradient needs log P of the whole text: `.total`.",
    "no penalty": "The KL penalty is missing.",
    "detached penalty": "The penalty has no gradient, so it would hold nothing back.",
    "sign": "The optimizer descends, so a text with a positive advantage needs a minus "
    "sign before its log-probability.",
    "sum": "Take the mean over the B·K texts, and not the sum.",
}


def check_grpo_loss(attempt: Function) -> Verdict:
    def view(result: tuple[Tensor, Tensor], *arguments: _ToyModel) -> dict[str, Tensor]:
        loss, rewards = result
        parts = {"rewards": rewards, "loss": loss}
        for name, model in zip(("policy", "reference", "backward"), arguments):
            (parts[f"gradient for {name}"],) = torch.autograd.grad(
                loss, model.weights, retain_graph=True, materialize_grads=True
            )
        return parts

    cases = []
    generator = torch.Generator().manual_seed(0)
    for count, k, beta in [(1, 3, 0.5), (2, 4, 0.2), (3, 3, 1.0)]:
        facts = torch.randint(4, 30, (count, 4), generator=generator)
        texts = torch.randint(4, 30, (count * k, 5), generator=generator)
        facts[1:, -1] = PAD
        texts[::2, -2:] = PAD
        models = [_ToyModel(3 * count + seed) for seed in range(3)]
        cases.append((*models, facts, texts, beta))
    return compare(
        attempt,
        _grpo_loss,
        cases,
        with_slips(_grpo_loss, _GRPO_SLIPS),
        takes="policy, reference, backward, facts, texts, beta",
        gives="loss and rewards [B, K]",
        own=["grpo_loss"],
        view=view,
        on_gpu=True,
    )


def _invert(log_likelihood: Tensor, log_prior: Tensor, slip: str = "") -> Tensor:
    joint = log_likelihood.T + (0 if slip == "no prior" else log_prior)
    if slip == "joint":
        return joint.exp()
    if slip == "logarithms":
        return joint.log_softmax(1)
    posterior = joint.softmax(0 if slip == "axis" else 1)
    return posterior.T if slip == "not turned" else posterior


_INVERT_SLIPS = {
    "no prior": "The prior is missing. Here it is not the same for every a.",
    "joint": "That is P(a, b). Divide each row by its sum, which is P(b).",
    "logarithms": "Return the probabilities, and not their logarithms.",
    "axis": "The probabilities must add up to 1 over a, for each b.",
    "not turned": "The result has a row for each b, so turn the table round.",
}


def check_invert(attempt: Function) -> Verdict:
    cases = []
    for seed, (a, b) in enumerate([(2, 2), (3, 4), (5, 3)]):
        logits, prior = random_tensors(seed, (a, b), (a,))
        cases.append((logits.log_softmax(1), prior.log_softmax(0)))
    return compare(
        attempt,
        _invert,
        cases,
        with_slips(_invert, _INVERT_SLIPS),
        takes="log_likelihood, log_prior",
        gives="probabilities [B, A]",
        own=["by_bayes"],
    )
