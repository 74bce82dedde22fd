"""The three kinds of job.

Each call is one part: it returns the job's results, or None if more is to do.
"""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from dualkit.experiments import Run
from dualkit.files import write_atomically
from tools.environments import ROOT
from tools.gpu import memory

# Leaves no name in the lesson.
PRELUDE = """
__import__('tools.gpu.resuming', fromlist=['']).keep_every_run()
__import__('tools.gpu.memory', fromlist=['']).note_the_peak()
"""


class Failure(Exception):
    """The job is at an end, without a result."""


@dataclass(frozen=True)
class Part:
    folder: Path  # the job's own, and kept between its parts
    environment: dict[str, str]
    seconds: float

    def python(self, *arguments: str | Path) -> None:
        command = [sys.executable, "-m", *arguments]
        log = self.folder / "log.txt"
        try:
            with log.open("wb") as file:
                options: Any = {
                    "stdout": file,
                    "stderr": file,
                    "timeout": self.seconds,
                    "check": True,
                }
                subprocess.run(command, cwd=ROOT, env=self.environment, **options)
        except subprocess.TimeoutExpired:
            raise Failure("It needs a longer part: raise MINUTES.") from None
        except subprocess.CalledProcessError:
            raise Failure(
                f"{log.read_text('utf-8', 'replace')[-1500:]}\nAll of it is in {log}."
            ) from None


def device_tests(part: Part) -> list[Run]:
    device = "pretend" if part.environment["DUALKIT_DEVICE"] == "cpu" else "cuda"
    files = [
        "tests/training/test_devices.py",
        "tests/course/teaching/test_pretend_gpu.py",
    ]
    report = part.folder / "report.xml"
    started = time.monotonic()
    part.python("pytest", "-q", *files, "-k", f"on-{device}", f"--junitxml={report}")
    counts = ElementTree.parse(report).getroot()[0].attrib
    if int(counts["skipped"]):
        raise Failure(f"{counts['skipped']} tests were skipped.")
    return [
        Run(
            "tests",
            "",
            "",
            0,
            time.monotonic() - started,
            {"passed": int(counts["tests"])},
        )
    ]


def agreement(part: Part) -> list[Run]:
    results = part.folder / "results.json"
    part.python("tools.gpu.agreement", results)
    return [Run(**run) for run in json.loads(results.read_bytes())]


def lesson(name: str, notebook: Any, part: Part) -> list[Run] | None:
    """Run the notebook from its top, for as long as the part lasts.

    Training that is saved is not repeated.

    A cell's time is what it took until it first ended, in however many parts.
    """
    path = part.folder / "times.json"
    runs = part.folder / "runs"
    times = (
        json.loads(path.read_bytes())
        if path.exists()
        else {"parts": 0, "cells": 0, "seconds": 0.0}
    )

    def headway() -> object:
        return times["cells"], {
            file: file.stat().st_mtime_ns for file in runs.rglob("run.safetensors")
        }

    before = headway()
    deadline = time.monotonic() + part.seconds
    notebook.cells.insert(0, nbformat.v4.new_code_cell(PRELUDE))
    # This Python's kernel.
    client = NotebookClient(
        notebook,
        AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        timeout_func=lambda _: max(deadline - time.monotonic(), 0.001),
        shutdown_kernel="immediate",
        coalesce_streams=True,
    )
    environment = {**part.environment, "DUALKIT_RUNS": str(runs)}
    times["parts"] += 1
    try:
        with (
            (part.folder / "log.txt").open("wb") as log,
            client.setup_kernel(
                cwd=str(part.folder), env=environment, stderr=log, cleanup_kc=True
            ),
        ):
            for number, cell in enumerate(notebook.cells):
                is_new = number >= times["cells"]
                started = time.monotonic()
                try:
                    client.execute_cell(cell, number)
                    times["cells"] += is_new
                finally:
                    times["seconds"] += is_new * (time.monotonic() - started)
                    write_atomically(path, json.dumps(times).encode())
    except CellTimeoutError:
        if headway() == before:
            raise Failure(
                "A whole part brought it no further: raise MINUTES."
            ) from None
        return None
    except CellExecutionError as error:
        raise Failure(
            f"{error.ename}: {error.evalue}\nSee {part.folder / name}.ipynb."
        ) from None
    except DeadKernelError:
        raise Failure(
            f"Its kernel died, perhaps for want of memory. See {part.folder}."
        ) from None
    finally:
        nbformat.write(notebook, part.folder / f"{name}.ipynb")
    metrics = {"parts": times["parts"], "gigabytes": memory.peak_in(part.folder)}
    return [Run("lesson", name, "", 0, times["seconds"], metrics)]
