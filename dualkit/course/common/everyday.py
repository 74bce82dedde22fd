"""`dualkit reproduce everyday-en-fr`: the shipped pair for what people type."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dualkit.corpora import (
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
from dualkit.evaluation import Result, Run, bleu
from dualkit.evaluation.records import load_record
from dualkit.evaluation.testing import by_source
from dualkit.formats import stored
from dualkit.models import Architecture, load_pair, save_pair
from dualkit.projects import Measured
from dualkit.training import Schedule, choose_device

RECIPE = Recipe(
    # With this vocabulary, the widest model whose checkpoint fits in 7 MB.
    Architecture(hidden=240, dropout=0.1),
    Schedule(8000, 6e-3, weight_decay=0.1, validations=8),
    vocabulary=3500,
    batch_size=1024,
)
# An epoch has each real pair this often, so that it has room for more new names.
COPIES = 3
# The pairs with other names, or other numbers, that are added for each real one.
NEW_NAMES = 0.35
NEW_NUMBERS = 0.1
BASELINE = "multi30k-en-fr"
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


def mixture(everyday: Corpus, captions: Corpus) -> Corpus:
    """The training pairs of both corpora, with each caption twice.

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
    return replace(mixed, train=mixed.train + remaining_captions)


def augmented(corpus: Corpus) -> Corpus:
    """The corpus, with pairs from which to learn copying, and some typed in haste."""
    real = corpus.train * COPIES
    made_up = carrying.new_pairs(
        corpus.train,
        names=round(NEW_NAMES * len(real)),
        numbers=round(NEW_NUMBERS * len(real)),
    )
    return replace(corpus, train=hastily(real + made_up))


def reproduce(folder: Path, recipe: Recipe = RECIPE) -> Result:
    """Train the pair, and score it as it is saved, in half precision."""
    everyday = load_tatoeba("fr", HELD_OUT, split_version=SPLIT_VERSION)
    captions = load_multi30k()
    corpus = mixture(everyday, captions)

    # The made-up names and numbers get no subwords: they are there to be spelled out.
    tokenizers = corpus.learn_tokenizers(recipe.vocabulary)
    pair, history = recipe.fit(augmented(corpus), folder, tokenizers=tokenizers)
    checkpoint = save_pair(pair, folder / "checkpoint", overwrite=True)

    # A run's seconds are those of one direction, so half of the pair's.
    seconds = history.seconds / 2
    baseline_seconds = load_record(BASELINE).select(direction="en→fr")[0].seconds
    tests = [everyday, captions]
    runs = [
        *_test("everyday-en-fr", checkpoint, seconds, tests),
        *_test(BASELINE, BASELINE, baseline_seconds, tests),
    ]
    config = {
        **stored(recipe),
        **describe_scoring(),
        "augmentation": {"copies": COPIES, "names": NEW_NAMES, "numbers": NEW_NUMBERS},
        "test set": f"{HELD_OUT:,} pairs of Tatoeba, and Multi30k test_2016_flickr",
        "training pairs": len(set(corpus.train)),
        "Tatoeba": {language: tatoeba_hash(language) for language in ("fr", "fa")},
        "validation": history.validation,
    }
    return Result(config, runs)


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
