"""One seed of lesson 21's study: its 32 pairs, its warm start, and what trains on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from dualkit.cache import cached, slug
from dualkit.corpora import Batches
from dualkit.course.language_models.data import Described, load_restaurants
from dualkit.course.language_models.recipe import Recipe
from dualkit.course.language_models.rewards import Describing
from dualkit.files import write_atomically
from dualkit.models import DualPair
from dualkit.objectives import Objective, Supervised
from dualkit.projects.arms import Split
from dualkit.training import Schedule, choose_device, train


@dataclass(frozen=True)
class Training:
    """What an arm may choose."""

    learning_rate: float
    pairs_an_update: int
    steps: int

    def __str__(self) -> str:
        return f"{self.steps} by {self.pairs_an_update} at {self.learning_rate}"


def on_pairs(pair: DualPair, to: str = "text") -> Supervised:
    """Supervised fine-tuning of one direction."""
    return Supervised(pair, to, label_smoothing=0)


class Trial:
    """It has one pair of models, into which it loads the adapters that are asked for.

    Every set of adapters is trained once, and kept in the folder.
    """

    def __init__(self, recipe: Recipe, seed: int, folder: Path) -> None:
        self.recipe = recipe
        self.seed = seed
        self.folder = folder / f"seed-{seed}"
        self.data = load_restaurants(recipe.pairs, seed)

    @cached_property
    def pair(self) -> DualPair:
        return self.recipe.new_pair(self.seed).to(choose_device())

    def held_out(self, split: Split) -> Described:
        if split == "validation":
            return self.data.validation
        return dict(list(self.data.test.items())[: self.recipe.tested])

    def warm_start(self) -> dict[str, Any]:
        """Make `pair` the models that have learned from the pairs alone."""
        recipe = self.recipe

        def learn() -> dict[str, Any]:
            seconds = 0.0
            for to, plan in (("text", recipe.warm_text), ("facts", recipe.warm_facts)):
                seconds += self._fit(
                    on_pairs(self.pair, to), plan, recipe.warm_batch_size
                )
            return {"seconds": seconds}

        return self._once("warm start", learn)

    def train(
        self, name: str, objective_of: Callable[[DualPair], Objective], plan: Training
    ) -> dict[str, Any]:
        """Make `pair` the warm start, trained on. Gives the seconds and the samples."""

        def learn() -> dict[str, Any]:
            self.warm_start()
            objective = objective_of(self.pair)
            schedule = Schedule(plan.steps, plan.learning_rate, warmup=0.1)
            seconds = self._fit(objective, schedule, plan.pairs_an_update)
            samples = objective.samples if isinstance(objective, Describing) else []
            return {"seconds": seconds, "samples": samples}

        return self._once(f"{name}, {plan}", learn)

    def _fit(self, objective: Objective, schedule: Schedule, size: int) -> float:
        batches = Batches(
            self.data.corpus,
            self.pair.tokenizers,
            size,
            unpaired_size=self.recipe.facts_an_update,
            seed=self.seed,
        )
        history = train(objective, batches, replace(schedule, seed=self.seed))
        return history.finished().seconds

    def _once(self, name: str, learn: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        path = self.folder / f"{slug(name)}.safetensors"

        def learn_and_keep() -> dict[str, Any]:
            notes = learn()
            # In half precision, as a checkpoint has them.
            adapters = {
                key: weight.detach().half().cpu()
                for key, weight in self.pair.named_parameters()
                if weight.requires_grad
            }
            write_atomically(path, save(adapters))
            return notes

        notes = cached(path.with_suffix(".json"), self.recipe, learn_and_keep)
        for key, weight in load_file(path).items():
            self.pair.get_parameter(key).data.copy_(weight)
        return notes
