"""Hugging Face models as players and judges. Using one needs the extra `pretrained`."""

from dualkit.pretrained.adapters import adapted_layers, faded
from dualkit.pretrained.judge import Judge
from dualkit.pretrained.languages import pretrained_translator
from dualkit.pretrained.pairs import pretrained_architecture, pretrained_pair
from dualkit.pretrained.player import Player
from dualkit.pretrained.through_text import ThroughText
from dualkit.pretrained.tokenizer import PretrainedTokenizer

__all__ = [
    "Judge",
    "Player",
    "PretrainedTokenizer",
    "ThroughText",
    "adapted_layers",
    "faded",
    "pretrained_architecture",
    "pretrained_pair",
    "pretrained_translator",
]
