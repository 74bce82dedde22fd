"""Downloads what the lessons need, or fails: `python -m tools.fetch`."""

import sys

from dualkit import DualkitError
from dualkit.corpora import load_multi30k, load_polarity, load_squadshifts
from dualkit.course.language_models.data import load_restaurants
from dualkit.pretrained import hub
from dualkit.speech import digits


def fetch_for_quick_scale() -> None:
    digits.recordings()
    load_squadshifts()
    load_multi30k()
    load_restaurants()
    for model in hub.LESSON_MODELS:
        hub.find(model)


def fetch_for_full_scale() -> None:
    fetch_for_quick_scale()
    for language in ("fr", "de"):
        load_multi30k("en", language)
    load_polarity()


if __name__ == "__main__":
    try:
        fetch_for_quick_scale()
    except DualkitError as error:
        sys.exit(str(error))
