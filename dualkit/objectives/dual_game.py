"""The dual learning game (He et al. 2016): two translators learn from monolingual data.

The forward model translates a sentence s into K candidates m_k. Each earns the reward

    r_k = α · LM(m_k) + (1 − α) · log P(s | m_k),

where a language model scores its fluency, and the backward model how well s can be
reconstructed from it. Both models then ascend the expected reward:

    forward model:   (1/K) Σ_k r_k ∇log P(m_k | s)        (the policy gradient)
    backward model:  (1/K) Σ_k (1 − α) ∇log P(s | m_k)

In the names of settings, the forward model is the "writer", the backward model the
"reader", and a language model a "judge".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from dualkit.corpora import PAD, Batch
from dualkit.errors import DualkitError, require_one_of, require_positive
from dualkit.formats import stored
from dualkit.models import (
    Beam,
    DualPair,
    LanguageModel,
    Model,
    Sampling,
    Scores,
    Search,
    evaluating,
)
from dualkit.models.language_model import require_vocabularies
from dualkit.objectives.objective import Objective, Outcome
from dualkit.objectives.reference import frozen_copy, kl_estimate
from dualkit.objectives.supervised import Supervised, on_real_pairs


@dataclass(frozen=True)
class GameRules:
    """The hyperparameters of the dual game. The defaults are those that train well.

    `ALGORITHM_1` is the algorithm as the paper prints it. Real pairs and a small
    `writer_step` come from He et al.'s own experiments. `baseline` and `per_token`
    are added here.

    Args:
        k: The number of candidate translations of each sentence.
        alpha: The weight α of the language model's reward, from 0 to 1. The
            reconstruction reward has the rest. At 0, no language models are needed.
        candidates: "beam" or "sample". Only samples give an unbiased estimate of the
            policy gradient.
        writer_step: γ₁, the weight of the forward model's term in the loss. Under
            Adam, only its ratio to the other terms matters.
        reader_step: γ₂, the weight of the backward model's term.
        baseline: Whether to subtract the mean reward of the other K − 1 candidates.
        per_token: Whether to divide rewards by length, so that a short candidate has
            no head start.
        paired_weight: The weight of the supervised loss on a batch of real pairs,
            which is added in every update.
        paired_fade: The number of updates over which that weight falls to zero. With
            None it stays.
        take_turns: Whether to start from X and from Y in alternate updates, and not
            from both in each.
        max_length: The most tokens of a candidate. By default, the model's own limit.
        normalise: Whether to standardise the K rewards of each sentence, to a mean of
            0 and a standard deviation of 1, as GRPO does. It replaces `baseline`.
        kl: The weight β of a penalty on the forward model's KL divergence from the
            model that it was when the game was made.
        temperature: That of sampled candidates. Below 1 they are nearer to what greedy
            search would write, and the policy gradient is no longer unbiased.
    """

    k: int = 2
    alpha: float = 0.005
    candidates: Literal["beam", "sample"] = "beam"
    writer_step: float = 0.1
    reader_step: float = 1.0
    baseline: bool = True
    per_token: bool = True
    paired_weight: float = 1.0
    paired_fade: int | None = None
    take_turns: bool = False
    max_length: int | None = None
    normalise: bool = False
    kl: float = 0.0
    temperature: float = 1.0

    def __post_init__(self) -> None:
        require_positive(k=self.k, temperature=self.temperature)
        if self.paired_fade is not None:
            require_positive(paired_fade=self.paired_fade)
        require_one_of("kind of candidates", self.candidates, ["beam", "sample"])
        if not 0 <= self.alpha <= 1:
            raise DualkitError(f"alpha must be from 0 to 1, not {self.alpha}.")
        if min(self.writer_step, self.reader_step, self.paired_weight, self.kl) < 0:
            raise DualkitError(
                "kl, writer_step, reader_step and paired_weight cannot be negative."
            )

    def search(self) -> Search:
        """The search that finds the K candidates."""
        if self.candidates == "beam":
            return Beam(self.k, max_length=self.max_length)
        return Sampling(self.k, self.temperature, max_length=self.max_length)

    def paired_weight_at(self, step: int) -> float:
        """The weight of the real pairs in update number `step`."""
        if self.paired_fade is None:
            return self.paired_weight
        return self.paired_weight * max(0.0, 1 - step / self.paired_fade)


ALGORITHM_1 = GameRules(
    writer_step=1.0, baseline=False, per_token=False, paired_weight=0.0, take_turns=True
)
# Group relative policy optimisation (Shao et al. 2024), with their β. Each draw serves
# one update, so its ratio of probabilities is 1, and there is nothing to clip.
GRPO = GameRules(k=4, alpha=0.0, candidates="sample", normalise=True, kl=0.04)


class DualGame(Objective):
    """Trains a pair on round trips from monolingual data, by the policy gradient.

    Args:
        pair: The two models, which should have been trained on real pairs first.
        language_models: Those of X and of Y, for the fluency reward. They are never
            trained here. They may be left out if `rules.alpha` is 0.
        rules: The hyperparameters. By default, `GameRules()`.
        label_smoothing: For the real pairs only. A reward is never smoothed.
        supervised: The objective on the real pairs, such as one that trains a single
            direction. If it is given, its own label smoothing holds.
    """

    fragile = True

    def __init__(
        self,
        pair: DualPair,
        language_models: Sequence[LanguageModel] = (),
        rules: GameRules | None = None,
        label_smoothing: float = 0.1,
        *,
        supervised: Supervised | None = None,
    ) -> None:
        super().__init__()
        self.pair = pair
        self.rules = rules or GameRules()
        self.x_judge: LanguageModel | None = None
        self.y_judge: LanguageModel | None = None
        if language_models:
            require_vocabularies(language_models, pair.tokenizers)
            self.x_judge, self.y_judge = language_models
        elif self.rules.alpha > 0:
            raise DualkitError(
                f"With alpha = {self.rules.alpha}, part of the reward comes from a "
                "language model. Give one for each side, or use GameRules(alpha=0)."
            )
        self.supervised = on_real_pairs(pair, label_smoothing, supervised)
        self.reference = frozen_copy(pair) if self.rules.kl else None

    def forward(self, batch: Batch) -> Outcome:
        sides = batch.unpaired_sides()
        if self.rules.take_turns:
            sides = [sides[batch.step % len(sides)]]
        outcomes = [self.play(batch.unpaired[side], side) for side in sides]

        paired_weight = self.rules.paired_weight_at(batch.step)
        if paired_weight:
            paired = self.supervised(batch)
            outcomes.append(Outcome(paired_weight * paired.loss, paired.diagnostics))

        loss = torch.stack([outcome.loss for outcome in outcomes]).sum()
        diagnostics: dict[str, Tensor] = {}
        for outcome in outcomes:
            diagnostics.update(outcome.diagnostics)
        return Outcome(loss, diagnostics)

    def play(self, sentences: Tensor, side: int) -> Outcome:
        """One round trip from `sentences` [B, S] of X (side 0) or Y (side 1)."""
        rules = self.rules
        forward_model, backward_model = self.pair.there_and_back(side)

        # 1. The forward model translates each sentence s into K candidates m_k.
        candidates = forward_model.generate(sentences, rules.search())
        middle = candidates.tokens.flatten(0, 1)  # [B·K, T]

        # 2. The two rewards: fluency LM(m_k), and reconstruction log P(s | m_k).
        fluency = self.fluency(middle, side=1 - side)  # [B·K]
        reconstruction = self.reconstruct(backward_model, middle, sentences)
        fidelity = self.as_reward(reconstruction)  # [B·K]

        # 3. log P(m_k | s), which carries the policy gradient. Unlike a reward, it is
        # never divided by the length, since that would bias the gradient.
        written = torch.zeros_like(fluency)
        if rules.writer_step:
            policy = forward_model.log_prob(sentences, middle)
            written = policy.total  # [B·K]

        shape = (len(sentences), rules.k)
        loss = self.loss(written.view(shape), fluency.view(shape), fidelity.view(shape))
        if rules.writer_step and rules.kl:  # a penalty for straying; off by default
            drift = kl_estimate(policy, self.reference_scores(sentences, middle, side))
            loss = loss + rules.writer_step * rules.kl * drift.mean()

        length_ratio = (middle != PAD).sum() / reconstruction.mask.sum()
        return Outcome(loss, self._diagnostics(side, fluency, fidelity, length_ratio))

    def loss(self, written: Tensor, fluency: Tensor, fidelity: Tensor) -> Tensor:
        """A number to descend, whose gradients are the two updates of the game.

        Args:
            written: log P(m_k | s) under the forward model, [B, K].
            fluency: LM(m_k), [B, K].
            fidelity: log P(s | m_k) under the backward model, [B, K].
        """
        rules = self.rules
        # r_k = α · LM(m_k) + (1 − α) · log P(s | m_k), as a constant
        reward = (rules.alpha * fluency + (1 - rules.alpha) * fidelity).detach()
        advantage = leave_one_out(reward) if rules.baseline else reward
        if rules.normalise:  # as GRPO does; off by default
            advantage = standardised(reward)
        # The gradient of this is (1/K) Σ r_k ∇log P(m_k | s),
        forward_term = (advantage * written).mean()
        # and of this, (1/K) Σ (1 − α) ∇log P(s | m_k).
        backward_term = (1 - rules.alpha) * fidelity.mean()
        return -(rules.writer_step * forward_term + rules.reader_step * backward_term)

    def reconstruct(self, model: Model, middle: Tensor, sentences: Tensor) -> Scores:
        """log P(s | m_k) of the candidates [B·K, T], by the backward model."""
        originals = sentences.repeat_interleave(self.rules.k, dim=0)  # [B·K, S]
        # A backward model that only hands out rewards need keep no activations.
        learns = torch.is_grad_enabled() and self.rules.reader_step > 0
        with torch.set_grad_enabled(learns):
            return model.log_prob(middle, originals)

    @torch.no_grad()
    def reference_scores(self, sentences: Tensor, middle: Tensor, side: int) -> Scores:
        """log P₀(m | s), by the forward model as it was at the start."""
        assert self.reference is not None
        forward_model, _ = self.reference.there_and_back(side)
        with evaluating(forward_model):
            return forward_model.log_prob(sentences, middle)

    @torch.no_grad()
    def fluency(self, sentences: Tensor, side: int) -> Tensor:
        """LM(m) of [N, T] sentences in the language of `side`, [N]; 0 with no model."""
        language_model = self.x_judge if side == 0 else self.y_judge
        if language_model is None:
            return torch.zeros(len(sentences), device=sentences.device)
        with evaluating(language_model):
            return self.as_reward(language_model.score(sentences))

    def as_reward(self, scores: Scores) -> Tensor:
        """Each sentence's log-probability: per token or in total, as the rules say."""
        return scores.mean if self.rules.per_token else scores.total

    def _diagnostics(
        self, side: int, fluency: Tensor, fidelity: Tensor, length_ratio: Tensor
    ) -> dict[str, Tensor]:
        origin = self.pair.languages[side]
        diagnostics = {}
        if self.x_judge is not None:
            diagnostics[f"language reward from {origin}"] = fluency.mean()
        diagnostics[f"reconstruction reward from {origin}"] = fidelity.mean().detach()
        diagnostics[f"length ratio from {origin}"] = length_ratio
        return diagnostics

    def parameter_groups(self) -> dict[str, list[nn.Parameter]]:
        return self.pair.parameter_groups()

    def settings(self) -> dict[str, object]:
        return {**stored(self.rules), **self.supervised.settings()}


def leave_one_out(reward: Tensor) -> Tensor:
    """Each reward [B, K] minus the mean of the other K − 1. A lone candidate gets 0."""
    k = reward.shape[1]
    # r_k − mean of the others = (r_k − mean of all) · K / (K − 1)
    return (reward - reward.mean(1, keepdim=True)) * k / max(k - 1, 1)


def standardised(reward: Tensor) -> Tensor:
    """Each reward [B, K] in standard deviations from the mean of its own K."""
    centred = reward - reward.mean(1, keepdim=True)
    deviation = reward.std(1, correction=0, keepdim=True)
    # K equal candidates differ only by rounding, which must not be blown up.
    return centred / (deviation + 1e-4)
