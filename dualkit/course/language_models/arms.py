"""The arms of lesson 21's study.

Every trained arm goes on from one warm start, with the same updates and the same real
pairs, and chooses between the same learning rates. The control may also take more
pairs and updates, and GRPO with a large β, which moves slowly, has more updates.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from dualkit.course.language_models.facts import by_template
from dualkit.course.language_models.measures import measure
from dualkit.course.language_models.recipe import LONGEST, Recipe, describe
from dualkit.course.language_models.rewards import Describing, length, shared_words
from dualkit.course.language_models.trial import Training, Trial, on_pairs
from dualkit.models import DualPair, Sampling
from dualkit.objectives import Confidence, DualPreference, Objective, SelfTraining
from dualkit.projects import Arm, Measured
from dualkit.projects.arms import Split

PROMPTING = "prompting alone"
WARM = "warm start"
CONTROL = "control"
SELF_TRAINING = "self-training"
GAME = "GRPO, round trip"
STRONG_KL = "GRPO, round trip, 5 × the KL"
NO_KL = "GRPO, round trip, no KL"
PREFERENCE = "DPO, round trip"
SHARED_WORDS = "GRPO, shared words"
LENGTH = "GRPO, length"
RERANKING = "reranking, round trip"
RERANKING_BY_WORDS = "reranking, shared words"
TEMPLATE = "template"
PEOPLE = "people"

RIVALS = [SELF_TRAINING, SHARED_WORDS, LENGTH, TEMPLATE]
CONFIDENCE = Confidence(threshold=0.5)  # a sentence is less certain than a label
MORE_PAIRS = 8  # in an update of the control
TrialOf = Callable[[int], Trial]


def objectives(recipe: Recipe) -> dict[str, Callable[[DualPair], Objective]]:
    """How each trained arm learns."""
    return {
        CONTROL: on_pairs,
        SELF_TRAINING: lambda pair: SelfTraining(
            pair, CONFIDENCE, supervised=on_pairs(pair)
        ),
        GAME: partial(Describing, rules=recipe.rules),
        NO_KL: partial(Describing, rules=replace(recipe.rules, kl=0)),
        STRONG_KL: partial(Describing, rules=replace(recipe.rules, kl=0.2)),
        PREFERENCE: lambda pair: DualPreference(
            pair, rules=recipe.preference_rules, supervised=on_pairs(pair)
        ),
        SHARED_WORDS: partial(Describing, rules=recipe.rules, rule=shared_words),
        LENGTH: partial(Describing, rules=recipe.rules, rule=length),
    }


def score(trial: Trial, pair: DualPair, split: Split, seconds: float) -> list[Measured]:
    held_out = trial.held_out(split)
    return [measure(held_out, describe(pair, held_out), seconds)]


def trained_arms(recipe: Recipe, trial_of: TrialOf) -> list[Arm]:
    def warm(_setting: None, seed: int, split: Split) -> list[Measured]:
        trial = trial_of(seed)
        return score(trial, trial.pair, split, trial.warm_start()["seconds"])

    def run(name: str, plan: Training, seed: int, split: Split) -> list[Measured]:
        trial = trial_of(seed)
        notes = trial.train(name, objectives(recipe)[name], plan)
        return score(trial, trial.pair, split, notes["seconds"])

    plans = [
        Training(rate, recipe.pairs_an_update, recipe.steps)
        for rate in recipe.learning_rates
    ]
    longer = [replace(plan, steps=recipe.longer_steps) for plan in plans]
    arms = [Arm(WARM, warm)]
    for name in objectives(recipe):
        arm = Arm(name, partial(run, name), plans)
        if name == CONTROL:
            larger = replace(longer[0], pairs_an_update=MORE_PAIRS)
            arm = replace(arm, settings=[*plans, larger])
        if name == STRONG_KL:
            arm = replace(arm, settings=longer)
        if name == GAME:
            arm = replace(arm, over=[CONTROL, WARM, NO_KL, PREFERENCE, *RIVALS])
        arms.append(arm)
    return arms


def reranking_arms(recipe: Recipe, trial_of: TrialOf) -> list[Arm]:
    """The warm start writes K samples, and the best of them is its output."""

    @cache
    def samples(temperature: float, seed: int, split: Split) -> list[list[str]]:
        trial = trial_of(seed)
        trial.warm_start()
        lines = [str(facts) for facts in trial.held_out(split)]
        search = Sampling(recipe.rules.k, temperature, seed, max_length=LONGEST)
        found = trial.pair.translator("text").candidates(lines, search)
        return [[one.text for one in hypotheses] for hypotheses in found]

    def by_round_trip(trial: Trial, line: str, texts: list[str]) -> Sequence[float]:
        return trial.pair.translator("facts").log_prob(texts, [line] * len(texts))

    def by_words(_trial: Trial, line: str, texts: list[str]) -> Sequence[float]:
        return [shared_words(line, text) for text in texts]

    def arm(name: str, rewards_of: Callable[..., Sequence[float]], *over: str) -> Arm:
        def run(temperature: float, seed: int, split: Split) -> list[Measured]:
            trial = trial_of(seed)
            trial.warm_start()
            held_out = trial.held_out(split)
            best = []
            for facts, texts in zip(held_out, samples(temperature, seed, split)):
                rewards = rewards_of(trial, str(facts), texts)
                best.append(texts[rewards.index(max(rewards))])
            return [measure(held_out, best)]

        return Arm(name, run, [0.5, 0.8], over=[CONTROL, WARM, *over])

    return [
        arm(RERANKING, by_round_trip, RERANKING_BY_WORDS),
        arm(RERANKING_BY_WORDS, by_words),
    ]


def untrained_arms(recipe: Recipe, trial_of: TrialOf) -> list[Arm]:
    def prompting(examples: int, seed: int, split: Split) -> list[Measured]:
        trial = trial_of(seed)
        shown = [f"{facts}\n{text}" for facts, text in trial.data.corpus.train]
        forward, backward = recipe.instructions
        instruction = "\n\n".join([forward, *shown[:examples]])
        pair = replace(recipe, instructions=(instruction, backward)).new_pair()
        return score(trial, pair.to(trial.pair.primal.device), split, seconds=0)

    def template(_setting: None, seed: int, split: Split) -> list[Measured]:
        held_out = trial_of(seed).held_out(split)
        return [measure(held_out, [by_template(facts) for facts in held_out])]

    def people(_setting: None, seed: int, split: Split) -> list[Measured]:
        """One description of each. It is among the references, so it gets no BLEU."""
        held_out = trial_of(seed).held_out(split)
        texts = [written[seed % len(written)] for written in held_out.values()]
        return [measure({facts: [] for facts in held_out}, texts)]

    return [
        Arm(PROMPTING, prompting, settings=[0, 3]),
        Arm(TEMPLATE, template, seeded=False),
        Arm(PEOPLE, people),
    ]
