"""The checker of lost and invented facts: by hand, and on the data's own texts."""

import random
from dataclasses import replace
from statistics import fmean

import pytest

from dualkit import DualkitError
from dualkit.course.language_models import data
from dualkit.course.language_models.fact_checker import SAME_AS, check_facts
from dualkit.course.language_models.facts import (
    VALUES,
    Facts,
    by_template,
    compose,
    phrase,
)
from dualkit.course.language_models.measures import measure, repeats_itself

OTTER = Facts("The Otter", "pub", "French", "cheap", "high", "riverside", "no")
NEARBY = Facts("Plum", near="Spice Indian Café")


@pytest.mark.parametrize(
    ("facts", "text", "lost", "invented"),
    [
        (
            OTTER,
            "By the river, Otter is an inexpensive five-star French pub for adults.",
            [],
            [],
        ),
        (
            OTTER,
            "The Otter is a kid-friendly French pub with high prices and low ratings.",
            ["price cheap", "rating high", "riverside", "not family friendly"],
            ["price high", "rating low", "family friendly"],
        ),
        (
            Facts("Plum", price="high", rating="low"),
            "Plum has a low rating and high prices.",
            [],
            [],
        ),
        (NEARBY, "Plum is a restaurant near the Spice Indian Cafe.", [], []),
        (
            NEARBY,
            "Plum is near Kew.",
            ["near Spice Indian Café"],
            ["near another place"],
        ),
        (Facts("Plum", food="Thai"), "Plum cooks thai dishes.", [], []),
        (Facts("Plum"), "Plumbers like this pub.", ["Plum"], ["pub"]),
        (Facts("(Plum*"), "", ["(Plum*"], []),
    ],
)
def test_verdicts_by_hand(facts, text, lost, invented):
    verdict = check_facts(facts, text)
    assert (verdict.lost, verdict.invented) == (lost, invented)
    assert len(verdict.kept) + len(lost) == len(facts.given())


@pytest.mark.parametrize(
    ("ending", "denied"),
    [
        ("It is not located near the Kew Inn.", ["near The Kew Inn"]),
        ("It isn't in the city centre, nor a pub.", ["pub", "city centre"]),
        ("It is not far from the Kew Inn, and not only a pub.", []),
    ],
)
def test_a_fact_that_is_denied_is_not_kept(ending, denied):
    facts = Facts("Plum", "pub", area="city centre", near="The Kew Inn")
    verdict = check_facts(facts, f"{by_template(facts)} {ending}")
    assert verdict.denied == denied
    assert len(verdict.kept) == 4 - len(denied)


def test_it_finds_just_the_fact_that_a_template_was_not_given():
    rng = random.Random(0)
    for _ in range(200):
        facts = compose(["The Otter", "Plum"], ["Spice Indian Café", "Kew"], rng)
        slot = rng.choice(list(facts.given())[1:])
        fewer = replace(facts, **{slot: ""})
        verdict = check_facts(facts, by_template(fewer))
        assert (verdict.lost, verdict.invented) == ([facts.phrases()[slot]], [])
        if getattr(facts, slot) != "restaurant":
            assert check_facts(fewer, by_template(facts)).invented


def test_errors_are_counted_per_hundred_facts():
    described = {Facts("Plum", "pub", "French"): [], Facts("Kew"): []}
    measured = measure(described, ["Plum is an Italian pub.", "Kew | Kew"])
    scores = [measured.score(name) for name in ("lost", "invented", "errors", "copies")]
    assert scores == [25, 25, 50, 50]
    assert repeats_itself("It is a pub, and it is a good one.")
    assert not repeats_itself("It is a pub, and it is good.")


@pytest.fixture(scope="module")
def written():
    """The test file, which the patterns were not written from."""
    try:
        data.read_e2e(data.DEVELOPMENT)
        described = data.read_e2e(data.TEST)
    except DualkitError as error:
        pytest.skip(str(error))
    return [(facts, texts[0]) for facts, texts in described.items()]


def test_it_finds_most_facts_in_peoples_texts(written):
    verdicts = [check_facts(facts, text) for facts, text in written]
    given = sum(len(facts.given()) for facts, _ in written)
    # People do leave facts out, so this cannot reach zero.
    assert sum(len(verdict.lost) for verdict in verdicts) < 0.08 * given
    assert sum(len(verdict.invented) for verdict in verdicts) < 0.02 * given


@pytest.mark.parametrize("slot", VALUES)
def test_it_notices_when_a_fact_under_a_persons_text_is_changed(written, slot):
    rng = random.Random(0)
    level = SAME_AS.get(slot, {})
    noticed = []
    for facts, text in written:
        old = getattr(facts, slot)
        others = [
            one for one in VALUES[slot] if level.get(one, one) != level.get(old, old)
        ]
        new = rng.choice([one for one in others if one != "restaurant"])
        changed = replace(facts, **{slot: new})
        noticed.append(phrase(slot, new) in check_facts(changed, text).lost)
    assert fmean(noticed) > 0.95


def test_no_held_out_facts_are_trained_on(written):
    for seed in (0, 1):
        split = data.load_restaurants(32, seed)
        trained = {facts for facts, _ in split.corpus.train} | {
            *split.corpus.unpaired[0]
        }
        assert len(trained) == 1032
        assert trained.isdisjoint(map(str, [*split.validation, *split.test]))
        assert split.validation.keys().isdisjoint(split.test)
