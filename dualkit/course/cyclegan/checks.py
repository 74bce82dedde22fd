"""The checkers of lesson 20."""

import torch
from torch import Tensor, nn

from dualkit.course.teaching.checkers.checking import (
    Function,
    Verdict,
    compare,
    random_tensors,
    with_slips,
)

__all__ = [
    "check_amplification",
    "check_cycle_loss",
    "check_discriminator_loss",
    "check_generator_loss",
]

SHAPES = [(1, 3, 2, 2), (2, 3, 4, 4), (3, 3, 4, 4)]


class _ToyGenerator(nn.Module):
    """Stands in for a network, with three weights."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        (weights,) = random_tensors(seed, (3,))
        self.weights = nn.Parameter(weights)

    def __repr__(self) -> str:
        return "a network"

    def forward(self, pictures: Tensor) -> Tensor:
        own, neighbour, bias = self.weights
        return (own * pictures + neighbour * pictures.roll(1, -1) + bias).tanh()


class _ToyDiscriminator(_ToyGenerator):
    def forward(self, pictures: Tensor) -> Tensor:
        return super().forward(pictures).mean(dim=1, keepdim=True)


def _gradient(loss: Tensor, of: Tensor) -> Tensor:
    return torch.autograd.grad(loss, of, retain_graph=True, materialize_grads=True)[0]


def _discriminator_loss(
    D: Function, real: Tensor, fake: Tensor, slip: str = ""
) -> Tensor:
    real_scores = D(real)
    fake_scores = D(fake if slip == "attached" else fake.detach())
    if slip == "detached scores":
        fake_scores = fake_scores.detach()
    if slip == "targets":
        real_scores, fake_scores = fake_scores, real_scores
    if slip == "mean first":
        real_scores, fake_scores = real_scores.mean(), fake_scores.mean()
    errors = torch.stack([real_scores - 1, fake_scores]).square()
    if slip == "sum":
        return errors.sum() / 2
    return errors.mean() * (2 if slip == "no half" else 1)


_DISCRIMINATOR_SLIPS = {
    "attached": "The value is right, but its gradient reaches the generator, which "
    "would learn to be caught. Detach `fake`.",
    "detached scores": "Detach the pictures, and not their scores. As it is, the "
    "discriminator learns nothing from the generated ones.",
    "targets": "The targets are exchanged. A real picture should score 1.",
    "mean first": "Square each patch's error first, and then take the mean.",
    "sum": "Take the mean over the pictures and their patches, and not the sum.",
    "no half": "That is twice the loss. Halve the sum of the two terms.",
}


def check_discriminator_loss(attempt: Function) -> Verdict:
    def view(
        loss: Tensor, D: _ToyDiscriminator, _real: Tensor, fake: Tensor
    ) -> dict[str, Tensor]:
        return {
            "loss": loss,
            "gradient for D": _gradient(loss, D.weights),
            "gradient for fake": _gradient(loss, fake),
        }

    cases = []
    for seed, shape in enumerate(SHAPES):
        real, fake = random_tensors(seed, shape, shape)
        cases.append((_ToyDiscriminator(seed), real, fake.requires_grad_()))
    return compare(
        attempt,
        _discriminator_loss,
        cases,
        with_slips(_discriminator_loss, _DISCRIMINATOR_SLIPS),
        takes="D, real, fake",
        gives="loss",
        own=["discriminator_loss"],
        view=view,
        on_gpu=True,
    )


def _cycle_loss(
    G: Function, F: Function, x: Tensor, y: Tensor, slip: str = ""
) -> Tensor:
    if slip == "order":
        G, F = F, G
    middles = [G(x), F(y)]
    if slip == "detached":
        middles = [middle.detach() for middle in middles]
    errors = [F(middles[0]) - x, G(middles[1]) - y]
    if slip == "paired":
        errors = [middles[0] - y, middles[1] - x]
    if slip == "one way":
        errors = errors[:1]
    sizes = torch.stack(errors).abs() ** (2 if slip == "squared" else 1)
    if slip == "sum":
        return sizes.sum()
    return sizes.flatten(1).mean(dim=1).sum()


_CYCLE_SLIPS = {
    "order": "G takes pictures of X, so the trip from x is F(G(x)).",
    "detached": "The middle is detached, so the forward model gets no gradient. That "
    "would be back-translation. Let the gradient through.",
    "paired": "x and y are different emoji, so do not compare G(x) with y. Send it "
    "back, and compare it with x.",
    "one way": "That is the round trip from x. Add the one from y.",
    "squared": "Take the absolute error, and not its square.",
    "sum": "Take each round trip's mean over all its numbers, and not the sum.",
}


def _generators(seed: int) -> tuple[_ToyGenerator, _ToyGenerator]:
    return _ToyGenerator(10 + seed), _ToyGenerator(20 + seed)


def _with_gradients(
    loss: Tensor, G: _ToyGenerator, F: _ToyGenerator, *_: object
) -> dict[str, Tensor]:
    return {
        "loss": loss,
        "gradient for G": _gradient(loss, G.weights),
        "gradient for F": _gradient(loss, F.weights),
    }


def check_cycle_loss(attempt: Function) -> Verdict:
    cases = [
        (*_generators(seed), *random_tensors(seed, shape, shape))
        for seed, shape in enumerate(SHAPES)
    ]
    return compare(
        attempt,
        _cycle_loss,
        cases,
        with_slips(_cycle_loss, _CYCLE_SLIPS),
        takes="G, F, x, y",
        gives="loss",
        own=["cycle_loss"],
        view=_with_gradients,
        on_gpu=True,
    )


def _generator_loss(
    G: Function,
    F: Function,
    D_X: Function,
    D_Y: Function,
    x: Tensor,
    y: Tensor,
    cycle_weight: float,
    identity_weight: float,
    slip: str = "",
) -> tuple[Tensor, Tensor, Tensor]:
    fake_x = F(y)
    fake_y = G(x)
    if slip == "discriminators":
        D_X, D_Y = D_Y, D_X
    shown = [fake_x, fake_y]
    if slip == "detached":
        shown = [fake.detach() for fake in shown]
    target = 0 if slip == "target" else 1
    adversarial = sum(
        (D(fake) - target).square().mean() for D, fake in zip((D_X, D_Y), shown)
    )

    changes = [G(y) - y, F(x) - x]
    if slip == "identity of the source":
        changes = [fake_y - x, fake_x - y]
    identity = sum(change.abs().mean() for change in changes)
    if slip == "no identity":
        identity_weight = 0
    if slip == "weights":
        cycle_weight, identity_weight = identity_weight, cycle_weight

    cycle = _cycle_loss(G, F, x, y, "detached" if slip == "detached middle" else "")
    loss = adversarial + cycle_weight * cycle + identity_weight * identity
    return (loss, fake_y, fake_x) if slip == "order" else (loss, fake_x, fake_y)


_GENERATOR_SLIPS = {
    "discriminators": "G(x) should look like Y, so it is D_Y that scores it.",
    "detached": "The discriminators see detached pictures, so the generators learn "
    "nothing from them. Only the discriminator's own loss detaches.",
    "target": "The generators want their pictures to be taken for real: the target "
    "is 1.",
    "identity of the source": "That asks G to copy its source. The identity loss gives "
    "G a picture that is in Y already: G(y) against y.",
    "no identity": "The identity loss is missing.",
    "weights": "The two weights are exchanged.",
    "detached middle": _CYCLE_SLIPS["detached"],
    "order": "Return fake_x, which is F(y), before fake_y, which is G(x).",
}


def check_generator_loss(attempt: Function) -> Verdict:
    def view(
        result: tuple[Tensor, Tensor, Tensor],
        G: _ToyGenerator,
        F: _ToyGenerator,
        *_: object,
    ) -> dict[str, Tensor]:
        loss, fake_x, fake_y = result
        return {"fake_x": fake_x, "fake_y": fake_y, **_with_gradients(loss, G, F)}

    cases = []
    weights = [(2.0, 0.5), (5.0, 0.0), (0.0, 1.5)]
    for seed, shape in enumerate(SHAPES):
        discriminators = (_ToyDiscriminator(30 + seed), _ToyDiscriminator(40 + seed))
        batches = random_tensors(seed, shape, shape)
        cases.append((*_generators(seed), *discriminators, *batches, *weights[seed]))
    return compare(
        attempt,
        _generator_loss,
        cases,
        with_slips(_generator_loss, _GENERATOR_SLIPS),
        takes="G, F, D_X, D_Y, x, y, cycle_weight, identity_weight",
        gives="loss and fake_x and fake_y",
        own=["generator_loss", "cycle_loss"],
        view=view,
        on_gpu=True,
    )


def _amplification(
    G: Function, F: Function, x: Tensor, noise: Tensor, slip: str = ""
) -> Tensor:
    disturbed = F(G(x + noise)) if slip == "source" else F(G(x) + noise)
    undisturbed = x if slip == "against x" else F(G(x))
    change = (disturbed - undisturbed).abs()
    if slip == "ratios":
        return (change / noise.abs()).mean()
    return change.mean() / (1 if slip == "not divided" else noise.abs().mean())


_AMPLIFICATION_SLIPS = {
    "source": "Add the noise to the middle, G(x), and not to x.",
    "against x": "That includes the error that the round trip has with no noise. "
    "Compare with F(G(x)), and not with x.",
    "ratios": "Divide one mean by the other. A single pixel's noise may be nearly 0.",
    "not divided": "Divide by the noise's mean absolute value.",
}


def check_amplification(attempt: Function) -> Verdict:
    cases = []
    for seed, shape in enumerate(SHAPES):
        x, noise = random_tensors(seed, shape, shape)
        G, F = (network.requires_grad_(False) for network in _generators(seed))
        cases.append((G, F, x, noise / 5))
    return compare(
        attempt,
        _amplification,
        cases,
        with_slips(_amplification, _AMPLIFICATION_SLIPS),
        takes="G, F, x, noise",
        gives="ratio",
        own=["amplification"],
        on_gpu=True,
    )
