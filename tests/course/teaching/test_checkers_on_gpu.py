"""A function that its lesson may run on a GPU is checked on a pretend one."""

import ast
import linecache

import jupytext
import pytest
import torch

from dualkit import exercises
from dualkit.course.teaching.checkers.pretend_gpu import pretend_gpu
from tests.course.teaching.test_exercises import code, verdict
from tests.course.teaching.test_wrong_answers import with_body
from tools.build_notebooks import SOURCES

# The lesson gives these tensors that are on its device. Beside each is its first such
# argument.
ON_DEVICE = {
    "gru_step": "e",
    "beam_step": "scores",
    "attend": "query",
    "back_translation_loss": "sentences",
    "advantages": "rewards",  # through game_loss
    "game_loss": "written",
    "penalties": "via_x",
    "exact_loss": "log_q",
    "adapted": "x",
    "chain_losses": "clips",
    "patch_log_probs": "predicted",
    "matching_loss": "queries",
    "answer_log_probs": "first",
    "audio_log_probs": "texts",
    "generate_patches": "plans",
    "discriminator_loss": "real",
    "generator_loss": "x",
    "amplification": "x",
    "group_advantages": "rewards",  # through grpo_loss
    "kl_penalty": "now",  # likewise
    "grpo_loss": "facts",
}
WITH_OWN_TESTS = {"LookBack"}
# The lesson runs these too, but gives them no tensors, or only some that are on the
# CPU.
ON_CPU = {
    "add_lora",
    "retrieve_and_rerank",
    "crossings",
    "reconstruction_scores",
    "my_bleu",
    "first_collapse",
    "relabel",
    "tie",
    "share",
    "tied_complexity",
    "leaked",
    "ask",
    "chain",
    "spectra",
    "nearest_units",
    "best_drawing",
    "round_trip_filter",
    "by_suggesting",
    "round_trip_entries",
    "back_translation_rounds",
    "invert",
}


def exercises_that_it_runs(lesson):
    """Those whose names it uses anywhere but in the call of their checker."""
    solved = set()
    used = set()
    for cell in jupytext.read(lesson, fmt="py:percent").cells:
        if cell.cell_type != "code":
            continue
        tree = ast.parse(cell.source)
        if "solution" in cell.metadata.get("tags", []):
            solved.add(tree.body[0].name)
        checked = [
            node.args[0]
            for node in ast.walk(tree)
            if isinstance(node, ast.Call)
            and ast.unparse(node.func).startswith("exercises.check_")
        ]
        names = {
            node.id
            for node in ast.walk(tree)
            if isinstance(node, ast.Name) and node not in checked
        }
        used |= names & solved
    return used


def test_it_is_known_where_each_exercise_is_run():
    """If this fails, list the exercise above.

    If it gets the device's tensors, its checker needs `on_gpu`.
    """
    run = set().union(*map(exercises_that_it_runs, SOURCES))
    assert run == {*ON_DEVICE, *WITH_OWN_TESTS, *ON_CPU}


@pytest.mark.parametrize(("name", "argument"), ON_DEVICE.items())
def test_a_new_tensor_needs_the_arguments_device(name, argument):
    heading, body = code(name, "solution").rsplit('"""', 1)

    def after_adding(zeros):
        return verdict(
            name, f'{heading}"""\n    {argument} = {argument} + {zeros}{body}'
        )

    bare = after_adding(f"torch.zeros({argument}.shape, dtype={argument}.dtype)")
    assert not bare
    assert "on a GPU" in bare.message
    assert f"`device={argument}.device`" in bare.message
    assert after_adding(
        f"torch.zeros({argument}.shape, dtype={argument}.dtype, "
        f"device={argument}.device)"
    )


def test_the_students_line_is_shown(monkeypatch):
    source = with_body(
        "adapted", "same = torch.eye(len(A)) ⏎ return x @ (W + scale * B @ same @ A).T"
    )
    monkeypatch.setitem(
        linecache.cache, "cell", (0, None, source.splitlines(keepends=True), "cell")
    )
    names = {"torch": torch}
    exec(compile(source, "cell", "exec"), names)
    assert (
        "\n  in: return x @ (W + scale"
        in exercises.check_adapted(names["adapted"]).message
    )


@pytest.mark.parametrize("name", ["adapted", "gru_step", "back_translation_loss"])
def test_a_check_works_while_the_whole_lesson_is_on_a_pretend_gpu(name):
    with pretend_gpu():
        assert verdict(name, code(name, "solution"))


def test_a_check_leaves_torch_as_it_was():
    is_available = torch.cuda.is_available
    random_state = torch.get_rng_state()
    assert not verdict(
        "adapted", with_body("adapted", "return (x @ (W + scale * B @ A).T).cpu()")
    )
    assert torch.cuda.is_available is is_available
    assert torch.equal(torch.get_rng_state(), random_state)
    assert not torch.overrides.has_torch_function((torch.ones(1),))
