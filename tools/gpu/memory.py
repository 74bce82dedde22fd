"""The most memory that a lesson's tensors take on the GPU, over all of its parts."""

from pathlib import Path

import torch
from IPython import get_ipython

from dualkit.files import write_atomically

FILE = "gigabytes.txt"


def peak_in(folder: Path) -> float:
    """In gigabytes, of the lesson that ran in this folder."""
    path = folder / FILE
    return float(path.read_bytes()) if path.exists() else 0.0


def note_the_peak() -> None:
    """After each cell. This runs inside the lesson's kernel."""
    folder = Path.cwd()

    def note(_: object) -> None:
        if torch.cuda.is_initialized():
            peak = max(peak_in(folder), torch.cuda.max_memory_allocated() / 1e9)
            write_atomically(folder / FILE, str(peak).encode())

    get_ipython().events.register("post_run_cell", note)
