"""Lesson 21's widget."""

from collections.abc import Mapping
from functools import lru_cache

from dualkit.course.language_models.facts import SEPARATOR, VALUES, Facts
from dualkit.course.language_models.figures import marked_facts
from dualkit.course.language_models.recipe import describe
from dualkit.errors import DualkitError
from dualkit.models import DualPair
from dualkit.text import normalize
from dualkit.visuals.controls import menu, text_box
from dualkit.visuals.display import Picture
from dualkit.visuals.explorer import Explorer

LONGEST_FACT = 40  # characters
TYPED = {"name": "name", "food": "cuisine", "near": "near"}
CHOSEN = {
    "kind": "kind",
    "price": "price",
    "rating": "rating",
    "area": "area",
    "family": "for families",
}


def facts_from(values: Mapping[str, str]) -> Facts:
    """The facts that the controls hold, or an error that says what to change."""
    for slot, label in TYPED.items():
        if len(values[slot]) > LONGEST_FACT:
            raise DualkitError(f"“{label}” may have {LONGEST_FACT} characters at most.")
        if SEPARATOR.strip() in values[slot]:
            raise DualkitError(f"Leave the | out of “{label}”: it separates the facts.")
    tidy = {slot: normalize(value) for slot, value in values.items()}
    if not tidy["name"]:
        raise DualkitError("Give the place a name.")
    # The checker knows these cuisines by their usual spelling.
    spellings = {food.lower().removesuffix(" food"): food for food in VALUES["food"]}
    cuisine = tidy["food"].lower().removesuffix(" food")
    tidy["food"] = spellings.get(cuisine, tidy["food"].removesuffix(" food"))
    return Facts(**tidy)


def facts_explorer(pairs: Mapping[str, DualPair], first: Facts) -> Explorer:
    """What each pair writes about your facts, with every fact marked."""

    @lru_cache(maxsize=32)
    def picture(facts: Facts) -> Picture:
        texts = {name: describe(pair, [facts])[0] for name, pair in pairs.items()}
        return marked_facts(facts, texts)

    controls = {
        slot: text_box(label, getattr(first, slot)) for slot, label in TYPED.items()
    }
    for slot, label in CHOSEN.items():
        options = [("not given", ""), *((value, value) for value in VALUES[slot])]
        controls[slot] = menu(label, options, 17, value=getattr(first, slot))
    return Explorer(lambda **values: picture(facts_from(values)), **controls)
