"""The few numbers that say which model to build, and the table of kinds of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from dualkit.errors import DualkitError, require_one_of, require_positive
from dualkit.registry import Registry

Kind = Literal[
    "fixed",
    "attention",
    "transformer",
    "one-way",
    "copying",
    "digits",
    "gaussian",
    "rows",
    "labelled",
]
Cell = Literal["gru", "lstm"]

OF_IMAGES = ("digits", "gaussian", "rows")  # their X is an image of a digit
LABELLED = (*OF_IMAGES, "labelled")  # their Y is a label
PRETRAINED = "pretrained"

# From the sizes of the source's and the target's vocabulary to one model.
Build = Callable[[int, int, "Architecture"], Any]
# From the languages and their codecs to the primal and the dual model. It is for kinds
# that need to know more of a vocabulary than its size.
BuildBoth = Callable[[Any, Any, "Architecture"], tuple[Any, Any]]
# Makes a primal and a dual model share weights.
Tie = Callable[[Any, Any], object]

# `pair.py` enters the kinds of this folder. Those below are imported when first used,
# because they need optional packages.
MODELS: Registry[tuple[Build, Build] | BuildBoth] = Registry(
    "kind of model", "register_model({}, YourModel)"
)
MODELS.ship_extra(PRETRAINED, "dualkit.pretrained.pairs:build_players")
MODELS.ship_extra("speech", "dualkit.speech.models:build_speech")
MODELS.ship_extra("pictures", "dualkit.pictures.models:build_pictures")
MODELS.ship_extra("questions", "dualkit.questions.models:build_askers")
MODELS.ship_extra("lexical", "dualkit.unsupervised.model:build_lexical")
TIES: dict[str, Tie] = {}


def register_model(
    kind: str, primal: Build, dual: Build | None = None, tie: Tie | None = None
) -> None:
    """Add a kind of model, to build, train, save and load like the others.

    Args:
        kind: The name that `Architecture(kind)` will take.
        primal: A class or a function. From the sizes of the source's and the target's
            vocabulary, and the `Architecture`, it makes a model.
        dual: The same for the dual model, if that differs from the primal.
        tie: A function that makes a primal and a dual model share weights. Only a kind
            that has one can be `tied`.
    """
    is_built_already = hasattr(primal, "_parameters")
    if is_built_already or not callable(primal):
        raise DualkitError(
            "Register a model's class, or a function that builds it, "
            "and not a built model."
        )
    MODELS.add(kind, (primal, dual or primal))
    TIES.pop(kind, None)
    if tie:
        TIES[kind] = tie


@dataclass(frozen=True)
class Architecture:
    """Which kind of model to build, and how large.

    Args:
        kind: For sequences: "fixed" (an RNN with one context vector), "attention" (an
            RNN with additive attention), "one-way" (the same, with an encoder that
            reads left to right), "transformer", or "copying" (a pointer-generator,
            which can also copy a token of its source). For a classifier with its
            generator: "digits" (feed-forward), "gaussian" (with a simpler generator),
            "rows" (GRUs over an image's rows) or "labelled" (GRUs over text). Also
            "pretrained" (see `pretrained_architecture`), "speech" (an ASR and a TTS
            model), "pictures" (a captioner and a text-to-image model), "questions"
            (a QA model and a question generator), "lexical" (for translation with no
            pairs), or a name that you gave `register_model`.
        cell: "gru" or "lstm", for RNNs only.
        embedding: The size of a token's vector, and a Transformer's width.
        hidden: The size of an RNN's states, and of the other kinds' hidden layers.
        layers: How many a Transformer has in its encoder, and in its decoder.
        heads: The number of a Transformer's attention heads.
        dropout: The share of elements that are zeroed in training.
        tied: Whether the two models share their weights, as in model-level dual
            learning. "one-way", "transformer", "rows" and "labelled" can.
        options: Further settings of a kind, as JSON values.
    """

    kind: str = "attention"
    cell: Cell = "gru"
    embedding: int = 128
    hidden: int = 256
    layers: int = 2
    heads: int = 4
    dropout: float = 0.1
    tied: bool = False
    options: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)

    def __post_init__(self) -> None:
        MODELS[self.kind]  # refuses an unknown kind
        require_one_of("cell", self.cell, get_args(Cell))
        require_positive(
            embedding=self.embedding,
            hidden=self.hidden,
            layers=self.layers,
            heads=self.heads,
        )
        if not 0 <= self.dropout < 1:
            raise DualkitError(
                f"dropout must be at least 0 and below 1, not {self.dropout}."
            )
        self._check_rules_of_kind()

    def _check_rules_of_kind(self) -> None:
        width_fits = self.embedding % self.heads == 0 and self.embedding % 2 == 0
        if self.kind == "transformer" and not width_fits:
            raise DualkitError(
                f"embedding ({self.embedding}) must be even "
                f"and divide by {self.heads} heads."
            )
        if self.tied and self.kind not in TIES:
            message = (
                f"Only the kinds {', '.join(TIES)} can be tied, not {self.kind!r}."
            )
            if self.kind not in MODELS.built_in:
                message += " Give `register_model` a `tie`."
            raise DualkitError(message)
        if self.kind in ("rows", "labelled") and self.cell != "gru":
            raise DualkitError(f"The kind {self.kind!r} has only the cell 'gru'.")
        if self.kind in ("fixed", "attention") and self.hidden % 2:
            raise DualkitError(
                f"hidden ({self.hidden}) must be even: "
                "half of it reads in each direction."
            )
