"""A trial of the reversal curse, on which invented place serves which dish."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from dualkit.corpora import Corpus
from dualkit.models import DualPair, Translator
from dualkit.pretrained import pretrained_pair
from dualkit.pretrained.downloads import SMALL_CHAT

PLACES = [
    "The Anchor",
    "The Badger",
    "The Candle",
    "The Dragon",
    "The Engine",
    "The Falcon",
    "The Garden",
    "The Hammer",
    "The Island",
    "The Jacket",
    "The Ladder",
    "The Mirror",
]
DISHES = [
    "soup",
    "rice",
    "cake",
    "fish",
    "beans",
    "toast",
    "pasta",
    "salad",
    "curry",
    "pizza",
    "steak",
    "eggs",
]
BOTH_WAYS = 3  # of the facts, so that the model knows how to answer either question


def what_is_served(place: str) -> str:
    return f"What does {place} serve?"


def who_serves(dish: str) -> str:
    return f"Who serves {dish}?"


@dataclass(frozen=True)
class Menu:
    """`places[n]` serves `dishes[n]`. These are taught in one direction only."""

    places: list[str]
    dishes: list[str]
    corpus: Corpus


def draw_menu(seed: int) -> Menu:
    """Give each place a dish at random, so that no pretraining can know it."""
    dishes = random.Random(seed).sample(DISHES, len(DISHES))
    served = list(zip(PLACES, dishes))
    lessons = [(what_is_served(place), dish) for place, dish in served]
    lessons += [(who_serves(dish), place) for place, dish in served[:BOTH_WAYS]]
    corpus = Corpus("menus", ("question", "answer"), lessons, validation=[], test=[])
    return Menu(PLACES[BOTH_WAYS:], dishes[BOTH_WAYS:], corpus)


def new_pupil(seed: int) -> DualPair:
    """The chat model with no instruction. Only its primal adapter will be used."""
    languages = ("question", "answer")
    return pretrained_pair(SMALL_CHAT, languages, (8, 1), prefixes=("", ""), seed=seed)


def answer_scores(
    model: Translator, questions: Sequence[str], answers: Sequence[str]
) -> Tensor:
    """log P(answer | question) for every combination, [questions, answers]."""
    asked = [question for question in questions for _ in answers]
    scores = model.log_prob(asked, list(answers) * len(questions))
    return torch.tensor(scores).view(len(questions), len(answers))


def by_bayes(log_likelihood: Tensor, log_prior: Tensor) -> Tensor:
    """From log P(b | a) [A, B] and log P(a) [A], to P(a | b) [B, A]."""
    return (log_likelihood + log_prior[:, None]).T.softmax(1)


def right_answers(probabilities: Tensor) -> int:
    """How many rows have their largest entry on the diagonal."""
    chosen = probabilities.argmax(1).tolist()
    return sum(row == column for row, column in enumerate(chosen))
