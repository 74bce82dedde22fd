"""`make gpu`, on the CPU: its parts, its record and its comparison."""

import json
import os
import subprocess
import sys
import threading

import nbformat
import pytest
import torch

from dualkit.course.speed import gpu_results
from dualkit.experiments import Run, load_record
from dualkit.files import CHECKOUT
from dualkit.models import fast
from dualkit.objectives import METHODS
from tools.gpu import __main__ as gpu
from tools.gpu import agreement, jobs
from tools.gpu.cases import SHAPES, Case

CPU = torch.device("cpu")
LESSON = """
import pathlib, time
from dualkit.corpora import Batches, load_phrasebook
from dualkit.course.lesson import start
from dualkit.models import Architecture, build_pair
from dualkit.objectives import Supervised
from dualkit.training import Callback, Schedule

lesson, corpus, seen, updates = start(), load_phrasebook(train=20, held_out=2), [], []
tiny = Architecture(embedding=4, hidden=4)
pair = build_pair(corpus.languages, corpus.learn_tokenizers(), tiny)
objective = Supervised(pair)
objective.register_forward_hook(lambda *_: updates.append(1))

class Watch(Callback):
    def on_validation(self, history):
        seen.append(history.done)
        if history.done == 20 and pathlib.Path("slow").exists():
            pathlib.Path("waiting").touch()
            time.sleep(600)
---
batches = Batches(corpus, pair.tokenizers, 2)
schedule = Schedule(30, validations=3)
lesson.train(objective, batches, schedule, lambda: {"score": 0}, [Watch()])
print(len(updates), seen, sum(p.sum().item() for p in pair.parameters()))
"""


def finished(name):
    return [Run("lesson", name, "", 0, 90.0, {"parts": 2, "gigabytes": 0.5})]


def test_each_command_goes_on_from_the_last_and_a_failure_holds_nothing_up(
    tmp_path, capsys
):
    calls = []

    def job(name, outcomes):
        def part(given):
            calls.append((name, (given.folder / "left").exists()))
            (given.folder / "left").touch()
            if isinstance(outcome := outcomes.pop(0), Exception):
                raise outcome
            return outcome

        return part

    first, second = (f"quick-{source.stem}" for source in gpu.SOURCES[:2])
    wanted = {
        first: job(1, [jobs.Failure("it broke"), finished(first)]),
        second: job(2, [None, finished(second)]),
    }
    for _ in range(3):
        with pytest.raises(SystemExit, match=f"These failed: {first}"):
            gpu.work(gpu.Progress(tmp_path, CPU), wanted, 1, 60)
    progress = gpu.Progress(tmp_path, CPU)
    results = [
        row[1] for row in gpu_results.gpu_table(load_record(progress.record_path)).rows
    ]
    assert results[:3] == ["failed", "1.5 min, 0.5 GB, in 2 parts", "not finished"]
    gpu.work(progress, wanted, None, 60)
    assert calls == [(1, False), (2, False), (2, True), (1, False)]
    assert load_record(progress.record_path).config["failed"] == []
    assert os.listdir(tmp_path) == ["runs"] and "it broke" in capsys.readouterr().out


def test_jobs_that_share_the_device_run_at_once_and_the_table_says_so(tmp_path):
    names = [f"quick-{source.stem}" for source in gpu.SOURCES[:3]]
    all_have_begun = threading.Barrier(len(names), timeout=60)

    def job(part):
        all_have_begun.wait()
        return finished(part.folder.name)

    progress = gpu.Progress(tmp_path, CPU, at_once=3)
    gpu.work(progress, dict.fromkeys(names, job), None, 60)
    record = load_record(progress.record_path)
    assert sorted(run.method for run in record.runs) == names
    assert "Up to 3 shared" in gpu_results.gpu_table(record).as_markdown()


def test_the_docs_take_the_record_of_a_gpu_and_are_silent_without_one(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Some GPU")
    monkeypatch.setattr(gpu_results, "DATA", tmp_path / "data")
    monkeypatch.setenv("DUALKIT_MAX_STEPS", "4")
    assert "untested on hardware" in gpu_results.gpu_table().as_markdown()
    name = f"full-{gpu.SOURCES[0].stem}"
    progress = gpu.Progress(tmp_path, torch.device("cuda"))
    gpu.work(progress, {name: lambda _: finished(name)}, None, 60)
    table = gpu_results.gpu_table().as_markdown()
    assert "1.5 min" in table and "Some GPU" in table and "untested" not in table
    assert (
        progress.environment["DUALKIT_MAX_STEPS"] == "0"
        and "DUALKIT_STRICT" not in progress.environment
    )


@pytest.mark.slow
def test_without_a_gpu_it_says_so():
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "tools.gpu"]
    done = subprocess.run(
        command, cwd=CHECKOUT, env=environment, capture_output=True, text=True
    )
    assert (
        done.returncode == 1 and "finds no CUDA GPU" in done.stderr and not done.stdout
    )


@pytest.mark.slow
@pytest.mark.release
def test_a_lesson_in_two_parts_trains_what_it_does_in_one(tmp_path):
    def run(folder, seconds, source=LESSON):
        folder.mkdir(exist_ok=True)
        notebook = nbformat.v4.new_notebook(
            cells=list(map(nbformat.v4.new_code_cell, source.split("---")))
        )
        runs = jobs.lesson(
            "tiny", notebook, jobs.Part(folder, gpu.environment_for(CPU), seconds)
        )
        return runs and (
            runs[0].metrics["parts"],
            *notebook.cells[-1].outputs[0].text.split(" ", 1),
        )

    parts, updates, result = run(tmp_path / "whole", 600)
    assert (parts, updates) == (1, "30") and result.startswith("[10, 20, 30]")
    seconds = (
        json.loads((tmp_path / "whole" / "times.json").read_bytes())["seconds"] + 3
    )
    (split := tmp_path / "split").mkdir()
    (split / "slow").touch()
    while not (split / "waiting").exists():  # a busy machine needs a longer part
        try:
            assert run(split, seconds) is None
        except jobs.Failure:
            assert (seconds := seconds * 2) < 300
    with pytest.raises(jobs.Failure, match="no further"):
        run(split, 0.01)
    (split / "slow").unlink()
    assert run(split, 600)[1:] == ("20", result)
    with pytest.raises(jobs.Failure, match="ZeroDivisionError"):
        run(tmp_path / "broken", 600, "1 / 0")


@pytest.mark.parametrize("model", SHAPES)
def test_the_code_that_a_gpu_runs_gives_the_cpus_loss_and_gradients(model):
    runs = list(agreement.compare(model, CPU))
    assert {run.method for run in runs} >= {
        name for name, method in METHODS.items() if not method.tied
    }
    assert [
        run for run in runs if not all(error < 1e-4 for error in run.metrics.values())
    ] == []


def test_the_comparison_sees_a_wrong_gradient_under_a_right_loss():
    def spoil(_, __, outcome):
        if fast.applies(outcome.loss):
            return outcome
        return outcome._replace(loss=1.5 * outcome.loss - 0.5 * outcome.loss.detach())

    case = Case(SHAPES["attention"])
    objective = dict(case.objectives())["the game, sampled"]
    objective.register_forward_hook(spoil)
    found = agreement.errors(objective, case.batches()[1], CPU)
    assert found == pytest.approx({"loss error": 0, "gradient error": 0.5}, abs=1e-4)
