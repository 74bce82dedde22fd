"""One direction of a pair, from text to text, or whatever else its codecs take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dualkit.corpora.batching import pad
from dualkit.corpora.codecs import BOS, EOS, Codec, Thing
from dualkit.errors import DualkitError
from dualkit.models.conditional import ConditionalModel
from dualkit.models.fast.memory import keep_freed_memory
from dualkit.models.layers import evaluating
from dualkit.models.memory_advice import advising
from dualkit.models.search import Beam, Search, candidate_count
from dualkit.models.structures import Candidates
from dualkit.models.text_profile import Profiles
from dualkit.models.typed_text import Segmenter, Translation

MAX_TOKENS = 1000  # of one sentence; Multi30k's longest has under a tenth of that
MAX_CHARACTERS = 100_000  # a longer text is refused unread
TOKENS_PER_BATCH = 30_000  # source tokens times candidates
GPU_BATCH_FACTOR = 4
# A row of next-token probabilities takes about as much memory as this many tokens.
ROW_COST = 8


class Hypothesis(NamedTuple):
    """One candidate of a search.

    Args:
        text: The output, decoded.
        log_prob: log P(output | source) under the model.
        tokens: The output's tokens, with the end mark.
    """

    text: Thing
    log_prob: float
    tokens: list[int]

    @property
    def cut(self) -> bool:
        """Whether the length limit stopped the search for it."""
        return isinstance(self, CutHypothesis)


class CutHypothesis(Hypothesis):
    """A class and not a fourth field, so that every hypothesis unpacks into three."""


@dataclass(frozen=True)
class Trace:
    """One translation, step by step.

    Args:
        source: The source's S tokens as strings, with the end mark.
        target: The translation's T tokens, likewise.
        text: The translation, decoded.
        next_token: The probability of every token at each step, [T, V].
        attention: The weights [layers, heads, T, S], if the model has any.
    """

    source: list[str]
    target: list[str]
    text: Thing
    next_token: Tensor
    attention: Tensor | None


@dataclass(frozen=True, repr=False)
class Translator:
    """A model with its two codecs. `pair.translator(to)` makes one.

    Args:
        model: Of any class that meets the contract of `Model`.
        source: The name of the language that it reads.
        target: The name of the language that it writes.
        source_tokenizer: The source's codec.
        target_tokenizer: The target's codec.
    """

    model: Any
    source: str
    target: str
    source_tokenizer: Codec
    target_tokenizer: Codec

    def __repr__(self) -> str:
        model_class = type(self.model).__name__
        return f"{self.direction}: {model_class} with {self.size:,} parameters"

    @property
    def size(self) -> int:
        """The number of parameters."""
        return sum(parameter.numel() for parameter in self.model.parameters())

    @property
    def direction(self) -> str:
        """Its name in reports, such as "en→fr"."""
        return f"{self.source}→{self.target}"

    @property
    def profiles(self) -> Profiles:
        """The kinds of text that the model was trained to read and to write."""
        return getattr(self.model, "text_profiles", Profiles())

    @property
    def segmenter(self) -> Segmenter:
        """What brings typed text into the form of the training text."""
        return Segmenter(self.profiles, self.source_tokenizer, self.source)

    def __call__(self, text: Thing, search: Search | None = None) -> Thing:
        """Translate one text, greedily unless told otherwise."""
        return self.translate([text], search)[0]

    def translate(
        self,
        texts: Sequence[Thing],
        search: Search | None = None,
        *,
        verbatim: bool = False,
    ) -> list[Thing]:
        """One translation for each text, in order. A blank text stays blank.

        A model of sentences reads a paragraph one sentence at a time, and a text in a
        case that the model has not learned is recased.

        Args:
            texts: A list of sources.
            search: How to decode; greedily by default.
            verbatim: Whether to read each text as it is, without splitting it into
                sentences or changing its case.
        """
        if verbatim:
            translations = self._best(texts, search)
        else:
            translations = self.translations(texts, search)
        return [translation.text for translation in translations]

    def translations(
        self, texts: Sequence[Thing], search: Search | None = None
    ) -> list[Translation]:
        """As `translate`, but each has a `text`, and `cut` if it hit the length limit.

        Args:
            texts: A list of sources.
            search: How to decode; greedily by default.
        """
        require_texts(texts)
        return self.segmenter.translate(
            texts, lambda segments: self._best(segments, search)
        )

    def inputs(self, text: Thing) -> list[Thing]:
        """What the model would read in order to translate a text: often its sentences.

        Args:
            text: One source.
        """
        require_texts([text])
        return [segment.text for line in self.segmenter.lines(text) for segment in line]

    def _best(self, texts: Sequence[Thing], search: Search | None) -> list[Translation]:
        if isinstance(search, Beam):
            search = replace(search, n_best=1)
        best = [hypotheses[0] for hypotheses in self.candidates(texts, search)]
        return [Translation(hypothesis.text, hypothesis.cut) for hypothesis in best]

    def candidates(
        self, texts: Sequence[Thing], search: Search | None = None
    ) -> list[list[Hypothesis]]:
        """All that the search finds for each text; for a beam, best first.

        Args:
            texts: A list of sources. Each is read as it is.
            search: How to decode; greedily by default.
        """
        found = undecoded_candidates(self, texts, search)
        return [[with_text(self, one) for one in hypotheses] for hypotheses in found]

    def log_prob(
        self, sources: Sequence[Thing], targets: Sequence[Thing]
    ) -> list[float]:
        """log P(target | source) of each pair of texts.

        Args:
            sources: A list of texts that the model reads.
            targets: A text to score for each of them.
        """
        xs = encode_checked(self.source_tokenizer, sources)
        ys = encode_checked(self.target_tokenizer, targets)
        if len(xs) != len(ys):
            raise DualkitError(f"There are {len(xs)} sources but {len(ys)} targets.")
        return self.log_prob_of_tokens(list(zip(xs, ys)))

    @advising("Score shorter sentences.")
    @torch.no_grad()
    def log_prob_of_tokens(
        self, pairs: Sequence[tuple[list[int], list[int]]]
    ) -> list[float]:
        """log P(target | source) of pairs that are encoded already.

        Args:
            pairs: The tokens of a source and of a target, each with its end mark.
        """
        # Every target token has a row of probabilities.
        costs = {
            index: len(source) + ROW_COST * len(target)
            for index, (source, target) in enumerate(pairs)
        }
        totals: dict[int, float] = {}
        with evaluating(self.model):
            for batch in _batches_by_cost(costs, self.model):
                source = pad([pairs[index][0] for index in batch], self.model.device)
                target = pad([pairs[index][1] for index in batch], self.model.device)
                scores = self.model.log_prob(source, target)
                totals.update(zip(batch, scores.total.tolist()))
        return [totals[index] for index in range(len(pairs))]

    @torch.no_grad()
    def trace(
        self, text: Thing, translation: Thing = None, search: Search | None = None
    ) -> Trace:
        """The model's attention and next-token probabilities at each step.

        Args:
            text: One source.
            translation: The target to follow. By default, the model's own translation.
            search: How to find that; greedily by default.
        """
        model = self.model
        if not isinstance(model, ConditionalModel):
            raise DualkitError(
                "Only a ConditionalModel shows its steps, "
                f"and {type(model).__name__} is none."
            )
        (source,) = encode_checked(self.source_tokenizer, [text])
        if translation is None:
            target = self.candidates([text], search)[0][0].tokens
        else:
            (target,) = encode_checked(self.target_tokenizer, [translation])

        with evaluating(model):
            encoded = model.encode(pad([source], model.device))
            previous = pad([[BOS, *target[:-1]]], model.device)
            state = model.start(encoded)
            decoded = model.decode(encoded, previous, state, attention=True)
        log_probs = model.target_embedding.log_probs(decoded.features[0])  # [T, V]
        return Trace(
            source=self.source_tokenizer.pieces(source),
            target=self.target_tokenizer.pieces(target),
            text=self.target_tokenizer.decode(target),
            next_token=log_probs.exp().cpu(),
            attention=None if decoded.attention is None else decoded.attention[0].cpu(),
        )


@advising("Use a narrower beam, or shorter sentences.")
@torch.no_grad()
def undecoded_candidates(
    translator: Translator, texts: Sequence[Thing], search: Search | None
) -> list[list[Hypothesis]]:
    """As `Translator.candidates`, but each `text` is None; `with_text` fills it in.

    To decode a clip takes longer than to find it, so only those that are used are.
    """
    keep_freed_memory()
    model = translator.model
    sources = encode_checked(translator.source_tokenizer, texts)
    width = search.width if isinstance(search, Beam) else candidate_count(search)

    results = {}
    costs = {}
    for index, source in enumerate(sources):
        if source == [EOS]:  # a blank text stays blank
            results[index] = [Hypothesis(None, 0.0, source)]
        else:
            costs[index] = (len(source) + ROW_COST) * width

    with evaluating(model):
        for batch in _batches_by_cost(costs, model):
            tokens = pad([sources[index] for index in batch], model.device)
            results.update(zip(batch, _hypotheses(model.generate(tokens, search))))
    return [results[index] for index in range(len(sources))]


def with_text(translator: Translator, hypothesis: Hypothesis) -> Hypothesis:
    """The hypothesis with the `text` that its tokens stand for."""
    text = translator.target_tokenizer.decode(hypothesis.tokens)
    return hypothesis._replace(text=text)


def _hypotheses(candidates: Candidates) -> Iterator[list[Hypothesis]]:
    """Each source's candidates, without the empty places of a beam."""
    cut = candidates.cut
    if cut is None:
        cut = torch.zeros_like(candidates.log_prob, dtype=torch.bool)
    for rows, log_probs, cuts in zip(
        candidates.tokens.tolist(), candidates.log_prob.tolist(), cut.tolist()
    ):
        hypotheses = []
        for row, log_prob, is_cut in zip(rows, log_probs, cuts):
            if log_prob > -torch.inf:
                kind = CutHypothesis if is_cut else Hypothesis
                hypotheses.append(kind(None, log_prob, row[: row.index(EOS) + 1]))
        yield hypotheses


def require_texts(texts: Sequence[Thing]) -> None:
    """Refuse what is no list, or holds a text that is too long even to tokenize."""
    if isinstance(texts, str):
        raise DualkitError(
            "Expected a list of texts but got one string. Put it in a list: [text]."
        )
    for text in texts:
        if isinstance(text, str) and len(text) > MAX_CHARACTERS:
            raise DualkitError(
                f"The text that starts {text[:30]!r} has over {MAX_CHARACTERS:,} "
                f"characters; the limit is {MAX_TOKENS:,} tokens. "
                "Split it into sentences."
            )


def encode_checked(tokenizer: Codec, texts: Sequence[Thing]) -> list[list[int]]:
    """Each text's tokens, if none is past the limits."""
    require_texts(texts)
    encoded = [tokenizer.encode(text) for text in texts]
    for text, tokens in zip(texts, encoded):
        if len(tokens) > MAX_TOKENS:
            raise DualkitError(
                f"The text that starts {str(text)[:30]!r} has {len(tokens):,} tokens; "
                f"the limit is {MAX_TOKENS:,}. Split it into sentences."
            )
    return encoded


def _batches_by_cost(costs: dict[int, int], model: Any) -> Iterator[list[int]]:
    """Batches of the keys of `costs`, cheapest first, each within the token budget."""
    budget = TOKENS_PER_BATCH
    if model.device.type == "cuda":
        budget *= GPU_BATCH_FACTOR
    budget //= getattr(model, "memory_cost", 1)

    batch: list[int] = []
    for index in sorted(costs, key=costs.__getitem__):
        # Padding makes every row cost as much as the longest, which is the newest.
        if batch and (len(batch) + 1) * costs[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
