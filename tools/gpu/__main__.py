"""Runs the CUDA tests, every method on both devices, and the lessons at both scales.

The work comes in parts, and the same command goes on from the last one; delete runs/gpu
to start afresh. Only the first step, which fetches the corpora, needs the network. The
record is data/results/gpu.json.
"""

import argparse
import json
import os
import shutil
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import torch

from dualkit import DualkitError
from dualkit.cache import slug
from dualkit.corpora.downloads import data_folder
from dualkit.course.speed.gpu_results import SCALES, gpu_table
from dualkit.evaluation.records import describe_commit, describe_hardware
from dualkit.experiments import Record, Run
from dualkit.files import write_atomically
from dualkit.training import choose_device
from dualkit.training.precision import choose_precision
from tools.build_notebooks import SOURCES, assemble, choose_sources
from tools.environments import ROOT
from tools.fetch import fetch_for_full_scale
from tools.gpu import jobs

Job = Callable[[jobs.Part], list[Run] | None]
REHEARSAL_STEPS = 4


def solved_lesson(source: Path, scale: str, part: jobs.Part) -> list[Run] | None:
    part = replace(part, environment={**part.environment, "DUALKIT_SCALE": scale})
    return jobs.lesson(f"{scale}-{source.stem}", assemble(source, solved=True), part)


def environment_for(device: torch.device) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("DUALKIT_")
    }
    return {
        **inherited,
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
        ),
        "DUALKIT_DATA": str(data_folder().resolve()),
        "DUALKIT_DEVICE": str(device),
        "DUALKIT_PRECISION": choose_precision(device),
        "DUALKIT_MAX_STEPS": str(REHEARSAL_STEPS if device.type == "cpu" else 0),
    }


class Progress:
    """Each job's commit, with its runs or its failure, on one kind of hardware."""

    def __init__(self, root: Path, device: torch.device, at_once: int = 1) -> None:
        self.at_once = at_once  # the jobs that share the device
        self.lock = threading.Lock()
        self.hardware = describe_hardware(device)
        self.precision = choose_precision(device)
        self.environment = environment_for(device)
        self.is_real = device.type == "cuda"
        self.folder = root / "runs" / "gpu" / slug(f"{self.hardware} {self.precision}")
        self.record_path = (
            root / "data/results/gpu.json"
            if self.is_real
            else self.folder / "rehearsal.json"
        )
        self.path = self.folder / "progress.json"
        self.jobs: dict[str, Any] = (
            json.loads(self.path.read_bytes()) if self.path.exists() else {}
        )

    def having(self, key: str) -> list[str]:
        return [name for name, job in self.jobs.items() if key in job]

    def advance(self, name: str, job: Job, seconds: float) -> bool:
        """Run one part of the job, and say whether the job is at an end."""
        folder = self.folder / name
        begun = {"commit": describe_commit(), "at once": self.at_once}
        # It failed, or the code has changed, or its times would not add up.
        if self.jobs.get(name) != begun and folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.note(name, begun)
        try:
            if runs := job(jobs.Part(folder, self.environment, seconds)):
                self.note(name, {**begun, "runs": [asdict(run) for run in runs]})
                seconds = sum(run.seconds for run in runs)
                print(f"  {name} is done, in {seconds:.0f} s", flush=True)
            else:
                print(f"  {name} is to be continued", flush=True)
        except jobs.Failure as failure:
            self.note(name, {**begun, "failure": str(failure)})
            print(f"  {name} FAILED. {failure}", flush=True)
        return self.jobs[name] != begun

    def note(self, name: str, entry: dict[str, Any]) -> None:
        with self.lock:
            self.jobs[name] = entry
            write_atomically(self.path, json.dumps(self.jobs, indent=1).encode())
            self.record().save(self.record_path)

    def record(self) -> Record:
        return Record(
            "make gpu" if self.is_real else "make gpu-rehearsal",
            ", ".join(dict.fromkeys(job["commit"] for job in self.jobs.values())),
            self.hardware,
            {
                "precision": self.precision,
                "lessons": [source.stem for source in SOURCES],
                "failed": self.having("failure"),
                "at once": max(job.get("at once", 1) for job in self.jobs.values()),
            },
            [Run(**run) for job in self.jobs.values() for run in job.get("runs", [])],
        )


def work(
    progress: Progress, wanted: dict[str, Job], parts: int | None, seconds: float
) -> None:
    """A job that has failed is tried again last, so as not to hold up the others."""
    waiting = [
        name
        for name in wanted
        if name not in progress.jobs or "failure" not in progress.jobs[name]
    ]
    waiting += [name for name in progress.having("failure") if name in wanted]
    waiting = [name for name in waiting if name not in progress.having("runs")]
    numbers = count(1)

    def finish(name: str) -> bool:
        """Whether the job came to an end within the parts that are allowed."""
        for number in numbers:
            if parts and number > parts:
                break
            print(f"Part {number}: {name}", flush=True)
            if progress.advance(name, wanted[name], seconds):
                return True
        return False

    # A job is a process of its own, for which its thread only waits.
    with ThreadPool(progress.at_once) as pool:
        ended = pool.map(finish, waiting, chunksize=1)
    waiting = [name for name, has_ended in zip(waiting, ended) if not has_ended]
    progress.record().save(progress.record_path)
    print(f"\n{gpu_table(progress.record())}\n\nThe record is {progress.record_path}.")
    if waiting:
        print(f"The same command goes on with: {', '.join(waiting)}.")
    elif progress.is_real:
        print("`make docs` puts it into docs/running.md.")
    if failed := progress.having("failure"):
        sys.exit(f"These failed: {', '.join(failed)}. {progress.path} says why.")


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.gpu", description=__doc__)
    parser.add_argument(
        "lessons", nargs="*", help="the numbers of the lessons to run; by default all"
    )
    parser.add_argument("--parts", type=int, help="stop after this many parts")
    parser.add_argument(
        "--minutes", type=float, default=9, help="the length of a part, 9 by default"
    )
    parser.add_argument(
        "--jobs", type=int, default=1, help="how many jobs share the GPU at once"
    )
    parser.add_argument(
        "--fetch",
        action="store_true",
        help="only fetch corpora and models; needs no GPU",
    )
    parser.add_argument(
        "--rehearse", action="store_true", help="on the CPU, with training cut short"
    )
    options = parser.parse_args()
    if not 0 < options.minutes <= 24 * 60 or (
        options.parts is not None and options.parts < 1
    ):
        parser.error("--parts must be above 0, and --minutes above 0 and at most a day")
    if options.jobs < 1:
        parser.error("--jobs must be above 0")
    if not (options.fetch or options.rehearse or torch.cuda.is_available()):
        sys.exit(
            f"torch {torch.__version__} finds no CUDA GPU. "
            "If there is one, this build or its driver does "
            "not fit: see docs/running.md. "
            "`make gpu-rehearsal` runs the same code on the CPU."
        )
    sources = choose_sources(options.lessons)
    wanted: dict[str, Job] = {"tests": jobs.device_tests, "agreement": jobs.agreement}
    wanted |= {
        f"{scale}-{source.stem}": partial(solved_lesson, source, scale)
        for scale in SCALES
        for source in sources
    }
    fetch_for_full_scale(sources)
    print(f"The corpora are in {data_folder()}.", flush=True)
    if not options.fetch:
        device = choose_device("cpu" if options.rehearse else "cuda")
        progress = Progress(ROOT, device, options.jobs)
        work(progress, wanted, options.parts, options.minutes * 60)


if __name__ == "__main__":
    try:
        main()
    except DualkitError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
