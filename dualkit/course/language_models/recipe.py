"""The model, the rules and the sizes with which lesson 21 and its study train."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from dualkit.course.language_models.facts import Facts
from dualkit.models import DualPair, Greedy
from dualkit.objectives import DPO, GRPO, GameRules
from dualkit.pretrained import pretrained_pair
from dualkit.pretrained.downloads import SMALL_CHAT
from dualkit.training import Schedule

LANGUAGES = ("facts", "text")
INSTRUCTIONS = (
    "Describe this place, with all of these facts.",
    "List the facts in this description.",
)
LONGEST = 64  # tokens of a description

# The backward model stays frozen, so that the two cannot agree on a code.
RULES = replace(GRPO, writer_step=0.3, reader_step=0, temperature=0.7, max_length=56)
# DPO's gradient has the factor β/2 at first. With this step, it weighs as much beside
# the real pair as GRPO's does.
PREFERENCE_RULES = replace(RULES, writer_step=3.0, kl=DPO.kl)


@dataclass(frozen=True)
class Recipe:
    """All that the study's scores depend on."""

    model: str = SMALL_CHAT
    rank: int = 1
    instructions: tuple[str, str] = INSTRUCTIONS
    seeds: tuple[int, ...] = (0, 1, 2)
    pairs: int = 32
    tested: int = 100  # sets of facts

    # The warm start of each direction, on the pairs.
    warm_text: Schedule = field(default_factory=lambda: Schedule(24, 6e-3, warmup=0.1))
    warm_facts: Schedule = field(default_factory=lambda: Schedule(32, 6e-3, warmup=0.1))
    warm_batch_size: int = 4

    # What every trained arm then does.
    steps: int = 10
    learning_rates: tuple[float, ...] = (3e-3, 6e-3)
    pairs_an_update: int = 1
    facts_an_update: int = 3
    rules: GameRules = RULES
    preference_rules: GameRules = PREFERENCE_RULES
    longer_steps: int = 16  # for the control, and for GRPO with a large β
    unchecked_steps: int = 20  # of the run that has no KL penalty and no pairs

    def new_pair(self, seed: int = 0) -> DualPair:
        """The chat model as published, with two adapters that add nothing yet."""
        return pretrained_pair(
            self.model, LANGUAGES, self.rank, self.instructions, seed=seed
        )


def describe(pair: DualPair, restaurants: Iterable[Facts]) -> list[str]:
    """The forward model's greedy description of each."""
    lines = [str(facts) for facts in restaurants]
    search = Greedy(max_length=LONGEST)
    return pair.translator("text").translate(lines, search, verbatim=True)
