"""The game with another reward than the round trip, and the two rivals that use it."""

from collections.abc import Callable

import torch
from torch import Tensor

from dualkit.corpora import PAD
from dualkit.course.language_models.measures import words_of
from dualkit.models import DualPair, Model, Scores
from dualkit.objectives import DualGame, GameRules, Supervised

# From a line of facts and a description of them, to a number. More is better.
Rule = Callable[[str, str], float]


def shared_words(facts: str, text: str) -> float:
    """The share of the facts' words that the text has."""
    wanted = set(words_of(facts))
    return len(wanted & set(words_of(text))) / len(wanted)


def length(facts: str, text: str) -> float:
    """The number of words. If this does as well, the round trip only rewards length."""
    return len(text.split())


class Describing(DualGame):
    """The game from facts to text, which keeps the descriptions that it samples.

    Args:
        pair: Its primal model describes, and its dual model reads the facts back.
        rules: Those of the game.
        rule: A reward to use in place of the round trip.
    """

    def __init__(
        self, pair: DualPair, rules: GameRules, rule: Rule | None = None
    ) -> None:
        on_pairs = Supervised(pair, to="text", label_smoothing=0)
        super().__init__(pair, rules=rules, supervised=on_pairs)
        self.rule = rule
        # For each update, every sample with its line of facts and its reward.
        self.samples: list[list[tuple[str, str, float]]] = []

    def reconstruct(self, model: Model, middle: Tensor, sentences: Tensor) -> Scores:
        originals = sentences.repeat_interleave(self.rules.k, dim=0)
        decode = self.pair.tokenizers[0].decode  # the two sides share one tokenizer
        facts = [decode(row) for row in originals.tolist()]
        texts = [decode(row) for row in middle.tolist()]
        if self.rule is None:
            scores = super().reconstruct(model, middle, sentences)
        else:
            # With the reward at every token, the mean per token is the reward.
            rewards = [float(self.rule(*both)) for both in zip(facts, texts)]
            mask = originals != PAD
            per_token = torch.tensor(rewards, device=mask.device)[:, None] * mask
            scores = Scores(per_token, per_token, mask, attention=None)
        self.samples.append(list(zip(facts, texts, scores.mean.tolist())))
        return scores
