"""How far a pair is from the duality identity, and the weight of its dual inference."""

from collections.abc import Sequence
from dataclasses import replace

from dualkit.corpora import Pair
from dualkit.evaluation.metrics import Metric, require_aligned, score
from dualkit.evaluation.pairs import sources_and_references
from dualkit.models import DualInference, DualPair, Search
from dualkit.models.dual_inference import choose
from dualkit.models.marginals import Marginal, score_marginals

WEIGHTS = tuple(n / 10 for n in range(11))


def two_ways(
    pair: DualPair, examples: Sequence[Pair], marginals: Sequence[Marginal]
) -> tuple[list[float], list[float]]:
    """log P̂(x) + log P(y | x) of each example, and log P̂(y) + log P(x | y).

    Both estimate log P(x, y). The models run without dropout.

    Args:
        pair: The two conditional models.
        examples: (X, Y) pairs.
        marginals: P̂(x) and P̂(y).
    """
    require_aligned(examples=examples)
    x_language, y_language = pair.languages
    xs, ys = zip(*examples)
    y_given_x = pair.translator(y_language).log_prob(xs, ys)
    x_given_y = pair.translator(x_language).log_prob(ys, xs)
    of_x, of_y = zip(*score_marginals(examples, marginals))
    via_x = [marginal + conditional for marginal, conditional in zip(of_x, y_given_x)]
    via_y = [marginal + conditional for marginal, conditional in zip(of_y, x_given_y)]
    return via_x, via_y


def duality_gaps(
    pair: DualPair, examples: Sequence[Pair], marginals: Sequence[Marginal]
) -> list[float]:
    """For each example, log P̂(x)P(y | x) − log P̂(y)P(x | y).

    Args:
        pair: The two conditional models.
        examples: (X, Y) pairs.
        marginals: P̂(x) and P̂(y).
    """
    via_x, via_y = two_ways(pair, examples, marginals)
    return [first - second for first, second in zip(via_x, via_y)]


def tune_weight(
    reranker: DualInference,
    validation: Sequence[Pair],
    metric: Metric = "bleu",
    search: Search | None = None,
) -> tuple[DualInference, dict[float, float]]:
    """The reranker with its best weight, and the score of each weight: 0, 0.1, … 1.

    Of weights that score alike, the least is taken.

    Args:
        reranker: The dual inference to tune.
        validation: (X, Y) pairs that it will not be tested on.
        metric: A name, or a function of outputs and references.
        search: Finds the candidates. By default a beam of 5.
    """
    sources, references = sources_and_references(reranker.pair, validation, reranker.to)
    candidate_lists = reranker.candidates(sources, search)
    scores = {}
    for weight in WEIGHTS:
        outputs = [choose(candidates, weight) for candidates in candidate_lists]
        scores[weight] = score(outputs, references, metric)
    best = max(WEIGHTS, key=lambda weight: scores[weight])
    return replace(reranker, weight=best), scores
