"""Each solution is taken from the lesson itself.

A wrong answer is that solution with one edit.
"""

import math
import re
from collections import Counter

import jupytext
import numpy
import pytest
import torch

from dualkit import exercises
from dualkit.corpora import BOS, PAD
from dualkit.course.teaching.course_work import EXERCISE
from dualkit.objectives.dual_game import leave_one_out
from tools.build_notebooks import SOURCES

# Each exercise's checker, as the lessons call it. The class has tests of its own.
EXERCISES = {
    function: checker
    for source in SOURCES
    for checker, function in EXERCISE.findall(source.read_text("utf-8"))
    if function != "LookBack"
}
CELLS = [
    cell for source in SOURCES for cell in jupytext.read(source, fmt="py:percent").cells
]


def code(name, tag):
    (cell,) = (
        c
        for c in CELLS
        if tag in c.metadata.get("tags", []) and c.source.startswith(f"def {name}(")
    )
    return cell.source


def define(name, source):
    names = {
        "torch": torch,
        "math": math,
        "Counter": Counter,
        "BOS": BOS,
        "PAD": PAD,
        "advantages": leave_one_out,
        "group_advantages": lambda r: (
            (r - r.mean(1, True)) / (r.std(1, False, True) + 1e-4)
        ),
        "kl_penalty": lambda p, p0: ((p0 - p).expm1() - (p0 - p)).sum(1),
        "nn": torch.nn,
        "F": torch.nn.functional,
        "np": numpy,
    }
    given = next(cell.source for cell in CELLS if "def ngrams" in cell.source)
    exec(f"{given}\n{source}", names)
    return names[name]


def verdict(name, source):
    return getattr(exercises, EXERCISES[name])(define(name, source))


def test_every_exercise_is_checked():
    stubs = [
        cell.source for cell in CELLS if "exercise" in cell.metadata.get("tags", [])
    ]
    # It has tests of its own.
    functions = [stub for stub in stubs if not stub.startswith("class LookBack(")]
    assert [re.match(r"def (\w+)", stub)[1] for stub in functions] == list(EXERCISES)


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_and_the_stub_does_not(name):
    assert verdict(name, code(name, "solution"))
    stub = verdict(name, code(name, "exercise"))
    assert not stub and "Not attempted" in stub.message


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize(
    ("body", "advice"),
    [("pass", "returned None"), ("1 / 0", "ZeroDivisionError"), ("return 'x'", "✗")],
)
def test_a_checker_never_raises(name, body, advice):
    result = verdict(name, f"def {name}(*arguments): {body}")
    # These are meant to return nothing.
    in_place = name in ("tie", "share") and body == "pass"
    assert (
        not result and ("Nothing is shared" if in_place else advice) in result.message
    )


@pytest.mark.parametrize(
    ("name", "plug_in"),
    [("gru_step", exercises.with_gru_step), ("attend", exercises.with_attend)],
)
def test_the_students_own_code_really_drives_the_model(name, plug_in, shipped):
    translator = shipped.translator("fr")
    text = "Two men play chess in a park."
    expected = translator(text)
    solution = code(name, "solution")
    assert plug_in(translator, define(name, solution))(text) == expected
    assert (
        plug_in(
            translator, define(name, solution.replace("torch.tanh", "-torch.tanh"))
        )(text)
        != expected
    )
    assert translator(text) == expected


def test_a_right_loss_that_is_no_longer_a_tensor_is_named():
    def detached(log_probs, targets):
        return (
            -log_probs.gather(2, targets[:, :, None])[:, :, 0][targets != 0]
            .mean()
            .item()
        )

    assert "keep it a tensor" in str(exercises.check_token_loss(detached))
