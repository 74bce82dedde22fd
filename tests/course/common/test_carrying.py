"""Swapping names and numbers on both sides of a pair, and counting what is carried."""

import random
import re
from types import SimpleNamespace

import pytest

from dualkit.course.common import carrying
from dualkit.models import Greedy

PAIRS = [
    ("Tom has two cats.", "Tom a deux chats."),
    ("She paid 30 dollars.", "Elle a payé 30 dollars."),
    ("It is raining.", "Il pleut."),
]


@pytest.mark.parametrize(
    ("english", "french", "names"),
    [
        ("Tom lives in Lyon.", "Tom habite à Lyon.", ["Tom", "Lyon"]),
        ("I live in London.", "J'habite à Londres.", []),
        ("Six cats sleep.", "Six chats dorment.", []),
        ("Tom saw Tom.", "Tom s'est vu.", []),
        ("I saw Jean-Paul.", "J'ai vu Jean-Paul.", []),
    ],
)
def test_a_name_is_a_word_that_stands_once_on_each_side(english, french, names):
    assert carrying.name_slots((english, french)) == [(name, name) for name in names]


@pytest.mark.parametrize(
    ("english", "french", "slots"),
    [
        ("I have two cats.", "J'ai deux chats.", [("two", "deux")]),
        ("Room 12 is free.", "La chambre 12 est libre.", [("12", "12")]),
        ("I am twenty-two.", "J'ai vingt-deux ans.", []),
        ("Come at 2:30.", "Viens à 2 h 30.", []),
        ("I want two hundred.", "J'en veux deux cents.", []),
    ],
)
def test_a_part_of_a_number_is_left_alone(english, french, slots):
    assert carrying.number_slots((english, french)) == slots


def test_only_a_person_gives_way_to_a_name():
    slots = [carrying.pronoun_slots(pair) for pair in PAIRS]
    assert slots == [[], [("She", "Elle")], []]


def test_new_pairs_have_the_same_new_name_or_number_on_both_sides():
    made_up = carrying.new_pairs(PAIRS, names=100, numbers=100)
    shapes = [
        (r"(\w+) has (two|\d+) cats\.", "{0} a {1} chats."),
        (r"(\w+) paid (\d+) (dollars|euros)\.", "{0} a payé {1} {2}."),
    ]
    assert len(set(made_up)) > 150
    for english, french in made_up:
        expected = [
            shape.format(*found.groups())
            for pattern, shape in shapes
            if (found := re.fullmatch(pattern, english))
        ]
        assert expected == [french.replace("deux", "two").replace("Elle", "She")]


def test_no_held_out_name_is_drawn(monkeypatch):
    words = [(word, "") for word in ("priya", "omar", "cats", "marlowe")]
    monkeypatch.setattr(carrying, "load_cmudict", lambda: SimpleNamespace(train=words))
    make = carrying.name_maker(PAIRS)
    rng = random.Random(0)
    drawn = {make(rng) for _ in range(200)}
    assert drawn & {"Priya", "Omar", "Cats", "Marlowe"} == {"Marlowe"}


def test_the_measure_counts_only_what_arrives_whole():
    def split_the_digits(sources, _):
        return [re.sub(r"(\d)", r"\1 0", source) for source in sources]

    translator = SimpleNamespace(source="en", translate=split_the_digits)
    assert carrying.carried(translator, PAIRS, ["Priya"], Greedy()) == {
        "names carried": 100,
        "names tried": 5,
        "numbers carried": 0,
        "numbers tried": 10,
    }


def test_the_hard_names_are_the_third_that_both_directions_find_least_probable():
    # In neither direction alone are Ana and Bo the two worst.
    log_probs = {
        "fr": {"Ana": -5, "Bo": -4, "Cy": -6, "Di": 0, "Ed": -1, "Flo": -2},
        "en": {"Ana": -4, "Bo": -5, "Cy": 0, "Di": -6, "Ed": -1, "Flo": -2},
    }

    def translator(to):
        def log_prob(_, targets):
            return [log_probs[to][text.split()[-1][:-1]] for text in targets]

        return SimpleNamespace(log_prob=log_prob)

    names = iter(log_probs["fr"])
    models = SimpleNamespace(translator=translator)
    make = carrying.hard_name_maker(models, lambda _: next(names), tried=6)
    rng = random.Random(0)
    assert {make(rng) for _ in range(50)} == {"Ana", "Bo"}
