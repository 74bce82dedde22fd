"""The lesson's loss, its widget and its study, on a tiny chat model."""

from dataclasses import replace

import pytest
import torch

from dualkit.corpora import Corpus, pad
from dualkit.course.language_models import arms, reversal, study, trial, widgets
from dualkit.course.language_models.data import Restaurants
from dualkit.course.language_models.facts import Facts, by_template
from dualkit.course.language_models.losses import grpo_loss
from dualkit.course.language_models.recipe import RULES, Recipe
from dualkit.course.language_models.rewards import Describing, length, shared_words
from dualkit.models import load_pair
from dualkit.objectives.reference import copy_of
from dualkit.training import Schedule
from tests.pretrained.examples import tiny
from tests.visuals.test_visuals import AWKWARD

PLACES = [Facts(name, "pub") for name in ("cat", "dog", "man", "girl", "boy", "bird")]


@pytest.fixture(scope="module")
def pair():
    torch.manual_seed(0)
    pair = Recipe(model=tiny("llama")).new_pair().eval()
    for name, weight in pair.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(0, 0.1)
    return pair


def gradient(loss, model):
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    return torch.autograd.grad(loss, weights)


def test_the_lessons_loss_is_that_of_the_game_which_the_study_runs(pair):
    learner = copy_of(pair)
    rules = replace(RULES, writer_step=1.0, max_length=8)
    game = Describing(learner, rules)
    for weight in learner.primal.parameters():
        if weight.requires_grad:
            weight.data.mul_(1.5)  # so that there is a divergence to penalise
    facts = pad(pair.tokenizers[0].encode_all([str(one) for one in PLACES[:2]]))

    torch.manual_seed(0)
    of_the_game = game.play(facts, side=0).loss
    torch.manual_seed(0)
    texts = learner.primal.generate(facts, rules.search()).tokens.flatten(0, 1)
    loss, rewards = grpo_loss(
        learner.primal, pair.primal, pair.dual, facts, texts, 0.04
    )

    torch.testing.assert_close(loss, of_the_game)
    torch.testing.assert_close(
        gradient(loss, learner.primal), gradient(of_the_game, learner.primal)
    )
    noted = [reward for _, _, reward in game.samples[0]]
    assert rewards.flatten().tolist() == pytest.approx(noted)


def test_a_rule_takes_the_round_trips_place(pair):
    game = Describing(pair, replace(RULES, k=2), rule=shared_words)
    encode = pair.tokenizers[0].encode_all
    texts = pad(encode(["a cat", "the dog", "dog dog", "a dog or a man"]))
    scores = game.reconstruct(pair.dual, texts, pad(encode(["cat", "dog | man"])))
    assert scores.mean.tolist() == pytest.approx([1, 0, 0.5, 1])
    assert length("cat", "a dog or a man") == 5


def test_bayes_rule_by_hand():
    likelihood = torch.tensor([[0.9, 0.1], [0.5, 0.5]])
    prior = torch.tensor([0.25, 0.75])
    posterior = reversal.by_bayes(likelihood.log(), prior.log())
    expected = [[0.225 / 0.6, 0.375 / 0.6], [0.025 / 0.4, 0.375 / 0.4]]
    torch.testing.assert_close(posterior, torch.tensor(expected))
    assert reversal.right_answers(posterior) == 1


def test_the_tested_places_are_never_an_answer_in_training():
    menu = reversal.draw_menu(3)
    taught = dict(menu.corpus.train)
    assert [taught[reversal.what_is_served(one)] for one in menu.places] == menu.dishes
    assert not set(menu.places) & set(taught.values())


@pytest.fixture(scope="module")
def explorer(pair):
    return widgets.facts_explorer({"tiny": pair}, study.EXAMPLE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("control", "value", "shown"),
    [
        ("name", "<b>$x^$</b>", "<b>$x^$</b>"),
        ("food", " Thai food ", "Thai food lost"),
        ("food", "FAST FOOD", "Fast food lost"),
        ("rating", "low", "rating low lost"),
    ],
)
def test_the_widget_marks_what_is_typed(explorer, control, value, shown):
    explorer.controls[control].value = value
    assert shown in explorer.picture.alt
    assert "<b>" not in explorer.view.value


@pytest.mark.parametrize(
    ("name", "message"),
    [(" ", "a name"), ("a | b", "separates"), (AWKWARD * 9, "at most")],
    ids=["blank", "bar", "long"],
)
def test_it_explains_a_name_that_it_cannot_take(explorer, name, message):
    explorer.controls["name"].value = name
    assert message in explorer.view.value


@pytest.mark.slow
def test_the_study_runs_every_arm_and_resumes(tmp_path, monkeypatch):
    pairs = [(str(facts), by_template(facts)) for facts in PLACES[:2]]
    unpaired = ([str(facts) for facts in PLACES[2:4]], [])
    corpus = Corpus("places", ("facts", "text"), pairs, [], [], unpaired=unpaired)
    held_out = {facts: [by_template(facts)] for facts in PLACES[4:]}
    data = Restaurants(corpus, PLACES[2:4], held_out, held_out)
    monkeypatch.setattr(trial, "load_restaurants", lambda *_: data)
    short = replace(RULES, max_length=6)
    recipe = Recipe(
        model=str(tiny("llama")),
        instructions=("Go.", "Back."),
        seeds=(0,),
        warm_text=Schedule(1),
        warm_facts=Schedule(1),
        steps=1,
        longer_steps=1,
        learning_rates=(0.01,),
        rules=short,
        preference_rules=short,
        unchecked_steps=2,
    )
    result = study.reproduce(tmp_path, recipe)
    errors = {run.method: run.metrics["errors"] for run in result.runs}
    assert len(errors) == 14
    assert errors[arms.TEMPLATE] == errors[arms.PEOPLE] == 0 < errors[arms.GAME]
    assert len(result.config["first seed"][study.UNCHECKED]["curves"]["words"]) == 2
    assert load_pair(tmp_path / "checkpoint").languages == ("facts", "text")

    monkeypatch.setattr(trial, "train", None)
    assert study.reproduce(tmp_path, recipe).runs == result.runs
