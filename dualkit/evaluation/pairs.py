"""Measuring a dual pair on held-out text."""

from collections.abc import Callable, Sequence
from statistics import fmean

from dualkit.corpora import Pair
from dualkit.errors import require_one_of
from dualkit.evaluation.metrics import Score, bleu, require_aligned, word_error_rate
from dualkit.evaluation.significance import Metric
from dualkit.models import DualPair, Search


def sources_and_references(pair: DualPair, examples: Sequence[Pair], to: str) -> tuple[list[str], list[str]]:
    """The two columns of (X, Y) examples, in the order for translating into `to`."""
    side = pair.side(to)
    return [example[1 - side] for example in examples], [example[side] for example in examples]


def round_trip(pair: DualPair, texts: Sequence[str], via: str, search: Search | None = None) -> list[str]:
    """Translate into `via`, and back."""
    there = pair.translator(via)
    return pair.translator(there.source).translate(there.translate(texts, search), search)


def round_trip_bleu(pair: DualPair, texts: Sequence[str], via: str, search: Search | None = None) -> Score:
    """How much survives the round trip. It needs no references, and any one-to-one code scores 100."""
    return bleu(round_trip(pair, texts, via, search), texts)


def validator(
    pair: DualPair, examples: Sequence[Pair], metric: Metric = "bleu", to: str | None = None
) -> Callable[[], dict[str, float]]:
    """For `train`: greedy BLEU or accuracy in both directions (or into `to`), with their mean as "score"."""
    require_one_of("metric", metric, ["bleu", "accuracy"])
    require_aligned(examples=examples)
    translators = [pair.translator(language) for language in ([to] if to else reversed(pair.languages))]

    def validate() -> dict[str, float]:
        scores = {}
        for translator in translators:
            sources, references = sources_and_references(pair, examples, translator.target)
            outputs = translator.translate(sources)
            if metric == "bleu":
                scores[translator.direction] = bleu(outputs, references).value
            else:
                scores[translator.direction] = 100 - word_error_rate(outputs, references)
        return {**scores, "score": fmean(scores.values())}

    return validate
