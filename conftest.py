"""Settings that the tests and the lessons' kernels share."""

import os
import tempfile
from functools import cache
from pkgutil import resolve_name
from typing import Any

import pytest

os.environ.update(DUALKIT_SCALE="quick", DUALKIT_DEVICE="cpu", DUALKIT_STRICT="1")
for variable in (
    "DUALKIT_SEED",
    "DUALKIT_MAX_STEPS",
    "DUALKIT_STILLS",
    "DUALKIT_PRECISION",
):
    os.environ.pop(variable, None)
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers take a core each
# So that no lesson resumes an earlier run.
RUNS = tempfile.TemporaryDirectory(prefix="dualkit-runs-")
os.environ["DUALKIT_RUNS"] = RUNS.name


@pytest.fixture(autouse=True)
def _without_the_users_data(request: Any, monkeypatch: Any) -> None:
    """Only the lessons read DUALKIT_DATA."""
    if request.path.name != "test_solved_lessons.py":
        monkeypatch.delenv("DUALKIT_DATA", raising=False)


NEEDS = {  # the lessons that download data, and what loads it
    "15_speech": "dualkit.speech.digits:recordings",
    "17_questions": "dualkit.corpora:load_squadshifts",
    "19_no_pairs": "dualkit.corpora:load_multi30k",
    "21_language_models": "dualkit.course.language_models.data:load_restaurants",
}


@cache
def _why_not(loader: str) -> str:
    from dualkit import DualkitError

    try:
        resolve_name(loader)()
    except DualkitError as error:
        return str(error)
    return ""


def pytest_collection_modifyitems(items: list[Any]) -> None:
    for item in items:
        runs_a_lesson = item.path.suffix == ".ipynb" or item.get_closest_marker("slow")
        for lesson, loader in NEEDS.items():
            if runs_a_lesson and lesson in item.nodeid and (reason := _why_not(loader)):
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_collectstart(collector: Any) -> None:
    """nbval compares an output's plain text.

    Its HTML says the same, or holds a picture's pixels.
    """
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
