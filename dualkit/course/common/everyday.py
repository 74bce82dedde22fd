"""`dualkit reproduce everyday-en-fr`: the shipped pair for what people type."""

import copy
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

from dualkit.cache import cached
from dualkit.corpora import (
    Batches,
    Corpus,
    Pair,
    load_multi30k,
    load_tatoeba,
    make_corpus,
)
from dualkit.corpora.tatoeba import tatoeba_hash, tatoeba_pairs
from dualkit.course.common import carrying
from dualkit.course.common.translation import (
    BEAM,
    Recipe,
    as_run,
    describe_scoring,
    measure,
)
from dualkit.evaluation import Result, Run, bleu, validator
from dualkit.evaluation.records import load_record
from dualkit.evaluation.testing import by_source
from dualkit.formats import stored
from dualkit.models import Architecture, DualPair, load_pair, save_pair
from dualkit.objectives import Supervised
from dualkit.projects import Measured
from dualkit.training import ProgressBar, Schedule, choose_device, train

RECIPE = Recipe(
    # With this vocabulary, the widest model whose checkpoint fits in 7 MB.
    Architecture(hidden=240, dropout=0.05),
    Schedule(10_400, 4e-3, weight_decay=0.1, validations=8),
    vocabulary=3500,
    batch_size=96,
)


@dataclass(frozen=True)
class Round:
    """Further training, from the checkpoint of the round before."""

    schedule: Schedule
    # Pairs that are added for each real one, with other names and with other numbers.
    names: float = 0.0
    numbers: float = 0.0
    # The real pairs stand in the corpus this often, each time with new names beside
    # them. A name that comes again can be learned by heart, and teaches no copying.
    repeats: int = 1
    dropout: float = RECIPE.architecture.dropout
    # If above 0, so many names are tried, and only the hard ones are trained on.
    names_tried: int = 0
    # Whether to start from the mean of the weights of the two rounds before.
    averaged: bool = False


ROUNDS = {
    "second": Round(
        Schedule(8000, 2e-3, warmup=0.02, weight_decay=0.03, validations=4, seed=1)
    ),
    "third": Round(
        Schedule(14_000, 1.8e-3, warmup=0.02, weight_decay=0.02, validations=7, seed=2),
        names=0.45,
        numbers=0.05,
        repeats=4,
        dropout=0.0,
    ),
    # The third round copies, but has lost some BLEU. The mean with the second has that
    # back, and has to learn part of the copying again.
    "fourth": Round(
        Schedule(5000, 7e-4, warmup=0.02, weight_decay=0.1, validations=4, seed=3),
        names=0.3,
        numbers=0.04,
        repeats=2,
        dropout=0.1,
        names_tried=120_000,
        averaged=True,
    ),
}
BASELINE = "multi30k-en-fr"
UNAUGMENTED = "before it learned to copy"
HELD_OUT = 2000  # Tatoeba's pairs to test on, and as many to validate on
CHAIN = 300  # sentences held out for testing Persian → English → French
HASTY = 0.1  # the share of pairs that lose their full stop; likewise their capital
SPLIT_VERSION = 2  # the rules of splitting with which the shipped pair was made


def three_ways() -> list[tuple[str, str, str]]:
    """Sentences in Persian, English and French. The pair is not trained on them."""
    # Reversed, so that a sentence with several translations keeps its first.
    french = dict(reversed(tatoeba_pairs("fr")))
    persian = dict(reversed(tatoeba_pairs("fa")))
    shared = [(fa, en, french[en]) for en, fa in persian.items() if en in french]
    return random.Random(0).sample(shared, min(CHAIN, len(shared)))


def hastily(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs, some without their full stop or their capital letter.

    People type like that, and a model that has never seen it stumbles over it.
    """
    rng = random.Random(0)
    typed = []
    for x, y in pairs:
        if rng.random() < HASTY and x.endswith(".") and y.endswith("."):
            x = x[:-1]
            y = y[:-1]
        if rng.random() < HASTY:
            x = x[0].lower() + x[1:]
            y = y[0].lower() + y[1:]
        typed.append((x, y))
    return typed


def mixture(everyday: Corpus, captions: Corpus, copies: int = 1) -> Corpus:
    """The training pairs of both corpora, with each caption `copies` times.

    A pair that shares a sentence with a held-out pair of either corpus is left out.
    """
    chain = [(en, fr) for _, en, fr in three_ways()]
    mixed = make_corpus(
        everyday.train + captions.train,
        ("en", "fr"),
        name="Tatoeba and Multi30k",
        validation=everyday.validation + captions.validation,
        test=[*everyday.test, *captions.test, *chain],
        split_version=SPLIT_VERSION,
    )
    remaining_captions = sorted(set(mixed.train) & set(captions.train))
    extra_copies = remaining_captions * (copies - 1)
    return replace(mixed, train=hastily(mixed.train + extra_copies))


def reproduce(
    folder: Path, recipe: Recipe = RECIPE, rounds: Mapping[str, Round] = ROUNDS
) -> Result:
    """Train on the mixture, and then in further rounds, with each caption twice.

    The scores are those of the checkpoints, which are saved in half precision.
    """
    everyday = load_tatoeba("fr", HELD_OUT, split_version=SPLIT_VERSION)
    captions = load_multi30k()
    corpus = mixture(everyday, captions)
    more_captions = mixture(everyday, captions, copies=2)

    def first() -> dict[str, object]:
        pair, history = recipe.fit(corpus, folder)
        save_pair(pair, folder / "first-round", overwrite=True)
        return {"seconds": history.seconds, "validation": history.validation}

    logs = [cached(folder / "first-round.json", recipe, first)]
    settings: list[object] = [recipe]
    checkpoints = [folder / "first-round"]
    for name, one in rounds.items():
        end = folder / f"{name}-round"
        settings.append(one)
        go_on = partial(_train_further, checkpoints, end, more_captions, recipe, one)
        logs.append(cached(folder / f"{name}-round.json", settings, go_on))
        checkpoints.append(end)
    # The mean of the last two rounds validates better than either of them.
    shipped = mean_of(load_pair(checkpoints[-1]), load_pair(checkpoints[-2]))
    save_pair(shipped, folder / "checkpoint", overwrite=True)

    # A run's seconds are those of one direction, so half of the pair's.
    seconds = [one["seconds"] / 2 for one in logs]
    baseline_seconds = load_record(BASELINE).select(direction="en→fr")[0].seconds
    tests = [everyday, captions]
    runs = [
        *_test("everyday-en-fr", folder / "checkpoint", sum(seconds), tests),
        *_test(UNAUGMENTED, folder / "second-round", sum(seconds[:2]), tests),
        *_test(BASELINE, BASELINE, baseline_seconds, tests),
    ]
    config = {
        **stored(recipe),
        **describe_scoring(),
        **{f"{name} round": stored(one) for name, one in rounds.items()},
        "test set": f"{HELD_OUT:,} pairs of Tatoeba, and Multi30k test_2016_flickr",
        "training pairs": len(corpus.train),
        "Tatoeba": {language: tatoeba_hash(language) for language in ("fr", "fa")},
        "validation": [one["validation"] for one in logs],
    }
    return Result(config, runs)


def mean_of(one: DualPair, other: DualPair) -> DualPair:
    """A pair each of whose weights is the mean of these two pairs'."""
    mean = copy.deepcopy(one)
    with torch.no_grad():
        for weight, other_weight in zip(mean.parameters(), other.parameters()):
            weight.lerp_(other_weight, 0.5)
    return mean


def _with_new_pairs(corpus: Corpus, pair: DualPair, one: Round) -> Corpus:
    make_name = carrying.name_maker(corpus.train)
    if one.names_tried:
        make_name = carrying.hard_name_maker(pair, make_name, one.names_tried)
    real = corpus.train * one.repeats
    made_up = carrying.new_pairs(
        corpus.train,
        names=round(one.names * len(real)),
        numbers=round(one.numbers * len(real)),
        make_name=make_name,
    )
    return replace(corpus, train=real + made_up)


def _train_further(
    earlier: Sequence[Path], end: Path, corpus: Corpus, recipe: Recipe, one: Round
) -> dict[str, object]:
    """Go on from the earlier rounds' checkpoints, and save the result at `end`."""
    pair = load_pair(earlier[-1], choose_device())
    corpus = _with_new_pairs(corpus, pair, one)
    if one.averaged:
        pair = mean_of(pair, load_pair(earlier[-2], choose_device()))
    for layer in pair.modules():
        if isinstance(layer, nn.Dropout):
            layer.p = one.dropout
    history = train(
        Supervised(pair),
        Batches(corpus, pair.tokenizers, recipe.batch_size, seed=one.schedule.seed),
        one.schedule,
        validate=validator(pair, corpus.validation),
        callbacks=[ProgressBar(end.name)],
        folder=end.with_name(f"{end.name}-run"),
    ).finished()
    save_pair(pair, end, overwrite=True)
    return {"seconds": history.seconds, "validation": history.validation}


def _test(
    name: str, checkpoint: str | Path, seconds: float, corpora: Sequence[Corpus]
) -> list[Run]:
    pair = load_pair(checkpoint, choose_device())
    runs = []
    for corpus in corpora:
        for to in ("fr", "en"):
            translator = pair.translator(to)
            measures = measure(pair, corpus.test, to)

            # Tatoeba may give a sentence several translations, and an output can
            # equal only one of them.
            sources, references = by_source(pair, corpus.test, to)
            outputs = translator.translate(sources, BEAM, verbatim=True)
            measures["bleu with all references"] = bleu(outputs, references).value

            measures |= carrying.carried(
                translator, corpus.test, carrying.TEST_NAMES, BEAM
            )
            measured = Measured(measures, translator.direction, seconds)
            runs.append(as_run(corpus.name, name, measured))
    return runs
