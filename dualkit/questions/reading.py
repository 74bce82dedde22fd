"""Asking and answering about a passage of any length, and making up pairs from passages alone."""

import re
from collections.abc import Sequence
from typing import Any

from dualkit.corpora import Pair
from dualkit.errors import DualkitError
from dualkit.models import Beam, DualInference, DualPair, Search
from dualkit.pretrained.passages import require_short, sentences_of, windows
from dualkit.questions.about import LONGEST, WINDOW, About
from dualkit.questions.measures import word_f1
from dualkit.text import normalize

NAME = r"[A-Z][\w'’-]+(?: (?:of |de |the )*[A-Z][\w'’-]+)*"
NUMBER = r"\$?\d(?:[\d,.–-]*\d)?%?(?: million| billion)?(?!\w)"
LONGEST_ANSWER = 5  # words, of a likely one


def _checked(passage: str, text: str, what: str) -> str:
    require_short(passage)
    if not passage.strip() or not text.strip():
        raise DualkitError(f"The {what if passage.strip() else 'passage'} is blank.")
    if len(text.encode()) > LONGEST:
        raise DualkitError(f"The {what} has {len(text.encode()):,} bytes, and the limit is {LONGEST}.")
    return normalize(text)


def answer(pair: DualPair, passage: str, question: str, weight: float = 0.0) -> str:
    """With a `weight`, by dual inference.

    A long passage is read in windows. Every window gives some answer, and surely too. So the asker decides:
    it is the one that makes this very question the likeliest.
    """
    question = _checked(passage, question, "question")
    asked = [About(part, question) for part in windows(passage, WINDOW)]
    answerer = DualInference(pair, "answer", weight) if weight else pair.translator("answer")
    found: list[Any] = answerer.translate(asked, Beam(3))  # type: ignore[arg-type]
    fits = pair.translator("question").log_prob(found, asked) if len(found) > 1 else [0.0]
    return found[fits.index(max(fits))].text


def ask(pair: DualPair, passage: str, wanted: str, search: Search | None = None) -> str:
    """A question to which `wanted` is the answer. It is about the first sentence where that stands."""
    wanted = _checked(passage, wanted, "answer")
    parts = [part for text in (*sentences_of(passage), passage) for part in windows(text, WINDOW)]
    for pattern in (rf"(?<!\w){re.escape(wanted)}(?!\w)", f"(?i){re.escape(wanted)}"):
        for part in parts:
            if found := re.search(pattern, part):
                return pair.translator("question")(About(part, found[0]), search).text
    raise DualkitError(f"{wanted[:40]!r} does not stand in the passage. Copy the answer from it.")


def likely_answers(sentence: str) -> list[About]:
    """What one might ask for, by rule: numbers, names, and some words after "the", "a" or a preposition."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS as SMALL

    word = rf"(?!(?:{'|'.join(sorted(SMALL))})\b|\w+ed\b)[a-z][\w-]+\b"
    phrase = rf"\b(?:the|an?|of|by|in|with|as|for|from|on) ({word}(?: (?:of |and )?{word})+)(?! [A-Z])"
    sentence = normalize(sentence)
    names = [one[0] for one in re.finditer(rf"\b{NAME}", sentence) if one.start() or " " in one[0]]
    found = [*re.findall(rf"(?<![\w.,–-]){NUMBER}", sentence), *names, *re.findall(phrase, sentence)]
    return [About(sentence, text) for text in dict.fromkeys(found) if len(text.split()) <= LONGEST_ANSWER]


def make_up(pair: DualPair, answers: Sequence[About], search: Search | None = None) -> list[Pair]:
    """Each answer with the question that the asker writes for it."""
    return list(zip(pair.translator("question").translate(answers, search), answers))


def round_trip(pair: DualPair, examples: Sequence[Pair]) -> list[float]:
    """For each question and its answer, the F1 of what the answerer says. At 100 it came back whole."""
    given = pair.translator("answer").translate([question for question, _ in examples])
    return [word_f1(back.text, wanted.text) for back, (_, wanted) in zip(given, examples)]
