"""Downloads what the lessons need, or fails: `python -m tools.fetch`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from dualkit import DualkitError
from dualkit.corpora import load_multi30k, load_polarity, load_squadshifts
from dualkit.course.language_models.data import load_restaurants
from dualkit.pretrained import hub
from dualkit.speech import digits

PRETRAINED_LESSONS = ("14", "17", "18", "21")


def fetch_for_quick_scale(models: bool = True) -> None:
    digits.recordings()
    load_squadshifts()
    load_multi30k()
    load_restaurants()
    if models:
        for model in hub.LESSON_MODELS:
            hub.find(model)


def fetch_for_full_scale(sources: Sequence[Path]) -> None:
    """The pretrained models are large, and come only if one of these lessons asks."""
    fetch_for_quick_scale(any(one.name[:2] in PRETRAINED_LESSONS for one in sources))
    for language in ("fr", "de"):
        load_multi30k("en", language)
    load_polarity()


if __name__ == "__main__":
    try:
        fetch_for_quick_scale()
    except DualkitError as error:
        sys.exit(str(error))
