"""Result records: the JSON files from which every table and figure of results is made."""

import json
import os
import platform
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from dualkit import __version__
from dualkit.errors import DualkitError, require_one_of
from dualkit.evaluation.significance import Comparison
from dualkit.files import CHECKOUT, DATA, write_atomically

FORMAT = 1


@dataclass(frozen=True)
class Run:
    setting: str
    method: str
    direction: str
    seed: int
    seconds: float  # of training; of decoding where nothing is trained
    metrics: dict[str, float]


def gain_metrics(comparison: Comparison, pattern: str = "{}") -> dict[str, float]:
    """A difference and its 95% interval, under the names that every record uses, each put into `pattern`."""
    found = {"gain": comparison.difference, "gain low": comparison.low, "gain high": comparison.high}
    return {pattern.replace("{}", name): value for name, value in found.items()}


@dataclass(frozen=True)
class Record:
    command: str
    commit: str
    hardware: str
    config: dict[str, Any]
    runs: list[Run]

    def select(self, **wanted: object) -> list[Run]:
        """The runs with these values, as in `select(method="control", seed=0)`."""
        runs = self.runs
        for name, value in wanted.items():
            require_one_of(name, value, dict.fromkeys(getattr(run, name) for run in runs))
            runs = [run for run in runs if getattr(run, name) == value]
        return runs

    def save(self, path: str | Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1, ensure_ascii=False)
        write_atomically(Path(path).expanduser(), f"{text}\n".encode())


def load_record(name: str | Path) -> Record:
    """A record that comes with dualkit, by its name, or one of your own, by its path."""
    path = Path(name).expanduser()
    if path.suffix != ".json":
        require_one_of("record", name, sorted(file.stem for file in (DATA / "results").glob("*.json")))
        path = DATA / "results" / f"{name}.json"
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        if (found := content.pop("format")) <= FORMAT:
            return Record(**{**content, "runs": [Run(**run) for run in content["runs"]]})
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DualkitError(f"{path} is not a result record: {error!r}") from None
    raise DualkitError(f"{path} has the newer format {found}. Upgrade dualkit.")


def describe_commit() -> str:
    """The commit of the package's code, marked if that code has been edited since."""

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    if CHECKOUT and (CHECKOUT / ".git").exists():
        try:
            return git("rev-parse", "--short=12", "HEAD") + (
                "+edits" if git("diff", "HEAD", "dualkit") else ""
            )
        except (OSError, subprocess.CalledProcessError):
            pass
    return f"dualkit {__version__}"


def describe_hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}"
    name, details = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in details.read_text(encoding="utf-8").splitlines() if details.exists() else []:
        if line.startswith("model name"):
            name = line.partition(":")[2].strip()
    where = "MPS" if device.type == "mps" else f"{torch.get_num_threads()} of {os.cpu_count()} cores"
    return f"{name}, {where}, torch {torch.__version__}"
