"""`dualkit reproduce language-models`: 32 pairs, and facts that have no description.

Its folder `checkpoint` gets the first seed's warm start, which the course ships.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from dualkit.cache import cached
from dualkit.course.language_models import arms
from dualkit.course.language_models.data import Described
from dualkit.course.language_models.facts import Facts
from dualkit.course.language_models.measures import measure
from dualkit.course.language_models.recipe import Recipe, describe
from dualkit.course.language_models.rewards import Describing
from dualkit.course.language_models.trial import Training, Trial
from dualkit.evaluation import Result
from dualkit.models import save_pair
from dualkit.projects import Measured, Study

UNCHECKED = "no KL and no pairs"
# Our own, for showing what each arm writes.
EXAMPLE = Facts(
    "The Heron",
    "pub",
    "Italian",
    "cheap",
    "3 out of 5",
    "riverside",
    "no",
    "Kings Lock",
)


def merit(measured: Sequence[Measured]) -> float:
    """A point of BLEU counts as much as one lost or invented fact in a hundred."""
    (one,) = measured
    return one.score("BLEU") - one.score("lost") - one.score("invented")


def curves(
    samples: Sequence[Sequence[Sequence[Any]]], unpaired: Sequence[Facts]
) -> dict[str, list[float]]:
    """The mean reward and the measures of each update's samples.

    The fact checker reads them here, after the training is over.
    """
    facts_of = {str(facts): facts for facts in unpaired}
    lines: dict[str, list[float]] = {}
    for update in samples:
        measured = []
        for line, text, reward in update:
            described: Described = {facts_of[line]: []}
            one = measure(described, [text])
            scores = {name: one.score(name) for name in one.measures}
            measured.append({"reward": reward, **scores})
        for name in measured[0]:
            mean = sum(one[name] for one in measured) / len(measured)
            lines.setdefault(name, []).append(round(mean, 3))
    return lines


def watch(trial: Trial, plans: dict[str, Training]) -> dict[str, Any]:
    """For one seed: what each arm says of the example, and how its samples changed."""
    recipe = trial.recipe
    unchecked_rules = replace(recipe.rules, kl=0, paired_weight=0)
    objectives = arms.objectives(recipe)
    objectives[UNCHECKED] = partial(Describing, rules=unchecked_rules)

    trial.warm_start()
    notes: dict[str, Any] = {arms.WARM: {"example": describe(trial.pair, [EXAMPLE])[0]}}
    for name, plan in plans.items():
        samples = trial.train(name, objectives[name], plan)["samples"]
        notes[name] = {"example": describe(trial.pair, [EXAMPLE])[0]}
        if samples:
            notes[name]["curves"] = curves(samples, trial.data.unpaired)
        if name == UNCHECKED:
            # The sample of each update's first group that the reward liked best.
            groups = [update[: recipe.rules.k] for update in samples]
            notes[name]["best"] = [max(one, key=lambda s: s[2]) for one in groups]
            (tested,) = arms.score(trial, trial.pair, "test", seconds=0)
            notes[name]["test"] = {one: tested.score(one) for one in tested.measures}
    return notes


def reproduce(folder: Path, recipe: Recipe | None = None) -> Result:
    recipe = recipe or Recipe()
    # The runner goes seed by seed, so one trial's models are in memory at a time.
    trial_of = lru_cache(maxsize=1)(partial(Trial, recipe, folder=folder))
    trained = arms.trained_arms(recipe, trial_of)
    others = arms.reranking_arms(recipe, trial_of) + arms.untrained_arms(
        recipe, trial_of
    )
    study = Study(f"{recipe.pairs} pairs", recipe, recipe.seeds, folder, merit=merit)
    result = study.run(trained + others)

    first = trial_of(recipe.seeds[0])
    plans = {arm.name: study.choose(arm) for arm in trained if arm.name != arms.WARM}
    fastest = max(recipe.learning_rates)
    plans[UNCHECKED] = Training(fastest, recipe.pairs_an_update, recipe.unchecked_steps)
    watched = cached(
        folder / "watched.json", [recipe, plans], lambda: watch(first, plans)
    )
    first.warm_start()
    save_pair(first.pair, folder / "checkpoint", overwrite=True)
    return replace(result, config=result.config | {"first seed": watched})
