"""The game as direct preference optimisation (DPO, Rafailov et al. 2023).

Of K candidates, the round trip's reward picks the best, m⁺, and the worst, m⁻. With
ρ(m) = log P(m | s) − log P₀(m | s) for how far the forward model has raised a candidate
since the start, it descends

    −log σ(β · (ρ(m⁺) − ρ(m⁻))).

Only the order of the rewards counts, and the gradient fades once m⁺ is well ahead.
DuPO (She et al. 2025) also takes its preferences from a dual task.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from dualkit.corpora import PAD
from dualkit.errors import DualkitError
from dualkit.models import DualPair, LanguageModel
from dualkit.objectives.dual_game import DualGame, GameRules
from dualkit.objectives.objective import Outcome
from dualkit.objectives.supervised import Supervised

DPO = GameRules(k=4, alpha=0.0, candidates="sample", writer_step=1.0, kl=0.1)


class DualPreference(DualGame):
    """Trains the forward model to prefer the best of its K candidates to the worst.

    Args:
        pair: The two models, which should have been trained on real pairs first.
        language_models: Those of X and of Y. They may be left out if α is 0.
        rules: As for `DualGame`, and by default `DPO`. Their `kl` is DPO's β, and
            `baseline` and `normalise` have no effect.
        label_smoothing: For the real pairs only.
        supervised: The objective on the real pairs, if not the usual one.
    """

    def __init__(
        self,
        pair: DualPair,
        language_models: Sequence[LanguageModel] = (),
        rules: GameRules | None = None,
        label_smoothing: float = 0.1,
        *,
        supervised: Supervised | None = None,
    ) -> None:
        rules = rules or DPO
        if rules.k < 2 or not rules.kl:
            raise DualkitError(
                "DPO needs two candidates or more, and a kl above 0, which is its β."
            )
        super().__init__(
            pair, language_models, rules, label_smoothing, supervised=supervised
        )

    def play(self, sentences: Tensor, side: int) -> Outcome:
        """One round trip from `sentences` [B, S] of X (side 0) or Y (side 1)."""
        rules = self.rules
        forward_model, backward_model = self.pair.there_and_back(side)

        # The candidates and their rewards are those of the game.
        search = rules.search()
        candidates = forward_model.generate(sentences, search).tokens  # [B, K, T]
        middle = candidates.flatten(0, 1)
        fluency = self.fluency(middle, side=1 - side)
        reconstruction = self.reconstruct(backward_model, middle, sentences)
        fidelity = self.as_reward(reconstruction)
        reward = rules.alpha * fluency + (1 - rules.alpha) * fidelity.detach()
        reward = reward.view(-1, rules.k)  # [B, K]

        # The forward model scores only two of them, the best and then the worst.
        rows = torch.arange(len(sentences), device=sentences.device)[:, None]
        extremes = torch.stack([reward.argmax(1), reward.argmin(1)], dim=1)  # [B, 2]
        compared = candidates[rows, extremes].flatten(0, 1)  # [B·2, T]
        now = forward_model.log_prob(sentences, compared).total
        at_start = self.reference_scores(sentences, compared, side).total
        preference = preference_loss((now - at_start).view(-1, 2), beta=rules.kl)

        backward_term = (1 - rules.alpha) * fidelity.mean()
        loss = rules.writer_step * preference - rules.reader_step * backward_term
        length_ratio = (middle != PAD).sum() / reconstruction.mask.sum()
        return Outcome(loss, self._diagnostics(side, fluency, fidelity, length_ratio))


def preference_loss(log_ratios: Tensor, beta: float) -> Tensor:
    """DPO's loss, from ρ [B, 2] of each preferred and each rejected candidate."""
    preferred, rejected = log_ratios.unbind(dim=1)
    return -F.logsigmoid(beta * (preferred - rejected)).mean()
