"""The checkers of lesson 17."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from dualkit.exercises.checking import Function, Verdict, compare, require_lists
from dualkit.questions import About, word_f1


def check_best_stretch(attempt: Function) -> Verdict:
    def best(allowed: Function = operator.le, choose: Function = max, end: int = 1) -> Function:
        def stretch(first: list[float], last: list[float]) -> tuple[int, ...]:
            stretches = [both for both in product(range(len(first)), repeat=2) if allowed(*both)]
            return choose(stretches, key=lambda both: first[both[0]] + last[both[end]])

        return stretch

    cases = [
        ([2.0, 0.0, 3.0], [0.5, 4.0, 1.0]),
        ([0.1, 5.0, 0.2, 1.0], [0.3, 3.0, 2.0, 0.0]),
        ([1.0, 2.5, -1.0, 0.0, 4.0], [0.2, -2.0, 1.0, 3.0, -0.5]),
    ]
    mistakes = {
        "Your answer may end before it starts. Keep i ≤ j.": best(lambda i, j: True),
        "An answer may have one word, and then i = j.": best(operator.lt),
        "That is the lowest score. Take the highest.": best(choose=min),
        "Read `first` at the start i, and `last` at the end j.": best(end=0),
    }
    return compare(attempt, best(), cases, mistakes, "first, last", "start and end")


def check_answer_f1(attempt: Function) -> Verdict:
    def shared(given: list[str], truth: list[str]) -> int:
        return sum(min(count, truth.count(word)) for word, count in Counter(given).items())

    def right(given: list[str], truth: list[str]) -> float:
        precision, recall = shared(given, truth) / len(given), shared(given, truth) / len(truth)
        return 2 * precision * recall / (precision + recall or 1)

    texts = [
        ("in late may", "may"),
        ("blue", "red"),
        ("bye bye love", "bye bye"),
        ("old mill", "old mill lane"),
    ]
    mistakes: dict[str, Function] = {
        "A perfect answer would get ½. Count the shared words twice.": lambda a, b: right(a, b) / 2,
        "That is the precision. A one-word answer could be perfect by it.": lambda a, b: (
            shared(a, b) / len(a)
        ),
        "That is the recall. The whole passage would be perfect by it.": lambda a, b: shared(a, b) / len(b),
        "A word is shared as often as both have it. A set counts it once.": lambda a, b: (
            2 * len({*a} & {*b}) / (len(a) + len(b))
        ),
    }
    return compare(attempt, right, [(a.split(), b.split()) for a, b in texts], mistakes, "given, truth", "F1")


@dataclass(frozen=True)
class Answerer:
    """Stands in for one. To anything but its questions, it says the same back."""

    answers: Mapping[str, str]

    def __repr__(self) -> str:
        return "an answerer"

    def translate(self, questions: Sequence[About]) -> list[About]:
        require_lists("translate", *(questions if isinstance(questions, About) else [questions]))
        return [About(passage, self.answers.get(text, text)) for passage, text in questions]


def check_round_trip_filter(attempt: Function) -> Verdict:
    def keeping(passes: Function, side: int = 0) -> Function:
        def kept(answerer: Answerer, made_up: list[tuple[About, About]], least: float, f1: Function) -> list:
            given = answerer.translate([pair[side] for pair in made_up])
            return [pair for pair, back in zip(made_up, given) if passes(f1(back.text, pair[1].text), least)]

        return kept

    trips = {
        "Who?": ("Ida", "Ida"),
        "When?": ("May", "in late May"),
        "Where?": ("Oslo", "Ida"),
        "How?": ("by sea", "sea"),
    }
    made_up = [(About("…", question), About("…", wanted)) for question, (wanted, _) in trips.items()]
    answerer = Answerer({question: back for question, (_, back) in trips.items()})
    mistakes = {
        "Those are the ones to drop. Keep the others.": keeping(operator.lt),
        "Also keep a pair whose F1 is exactly `least`.": keeping(operator.gt),
        "You keep only perfect answers. Compare with `least`.": keeping(lambda f1, _: f1 == 100),
        "Give the answerer the questions, which come first in each pair.": keeping(operator.ge, side=1),
    }
    cases = [(answerer, made_up, least, word_f1) for least in (50, 60, 100)]
    takes = "answerer, made_up, least, f1"
    return compare(attempt, keeping(operator.ge), cases, mistakes, takes, "pairs", ["round_trip"])
