"""XQuAD's English questions, each with the sentence that holds its answer. Credits: data/README.md."""

import json
import random
from itertools import accumulate
from typing import Any

from dualkit.corpora import Corpus, Pair
from dualkit.corpora.downloads import fetch
from dualkit.errors import DualkitError
from dualkit.pretrained.passages import sentences_of
from dualkit.questions.about import WINDOW, About
from dualkit.questions.reading import likely_answers
from dualkit.text import normalize

BASE_URL = "https://raw.githubusercontent.com/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285/"
SPLITS = "train", "test", "train", "validation", "train", "test"  # the articles are dealt out in turn


def load_xquad(labelled: int | None = None, seed: int = 0) -> Corpus:
    """Questions ↔ answers, split by article. With `labelled`, there are only so many pairs to train on.

    The unpaired answers are the `likely_answers` of all the training articles' sentences.
    """
    (path,) = fetch("xquad", ["xquad.en.json"], BASE_URL)
    splits: dict[str, list[Pair]] = {name: [] for name in SPLITS}
    answers = []
    for n, article in enumerate(json.loads(path.read_bytes())["data"]):
        for paragraph in article["paragraphs"]:
            splits[part := SPLITS[n % len(SPLITS)]] += _pairs(paragraph)
            short = [one for one in sentences_of(paragraph["context"]) if len(one.encode()) <= WINDOW / 2]
            answers += [one for sentence in short for one in likely_answers(sentence) if part == "train"]
    pool, rng = splits["train"], random.Random(seed)
    if labelled is not None and not 1 <= labelled <= len(pool):
        raise DualkitError(f"There are 1 to {len(pool)} questions to train on, not {labelled}.")
    parts = rng.sample(pool, labelled or len(pool)), splits["validation"], splits["test"]
    unpaired: tuple[list[About], list[About]] = [], rng.sample(answers, len(answers))
    return Corpus("XQuAD", ("question", "answer"), *parts, ("in-passage", "in-passage"), unpaired)


def _pairs(paragraph: dict[str, Any]) -> list[Pair]:
    """Without the few whose answer runs over a sentence's end, or whose sentence is past a window."""
    sentences, found = sentences_of(paragraph["context"]), []
    ends = list(accumulate(len(sentence) + 1 for sentence in sentences))
    for one in paragraph["qas"]:
        text, start = normalize(one["answers"][0]["text"]), one["answers"][0]["answer_start"]
        place = len(normalize(paragraph["context"][: start + 1]))
        sentence = next(sentence for sentence, end in zip(sentences, ends) if place <= end)
        if text in sentence and len(sentence.encode()) <= WINDOW:
            found.append((About(sentence, normalize(one["question"])), About(sentence, text)))
    return found
