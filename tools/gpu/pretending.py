"""Runs a whole lesson on the pretend GPU."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat

from dualkit.pretend_gpu import pretend_gpu

PRELUDE = "__import__('tools.gpu.pretending', fromlist=['']).pretend_from_now_on()"
_until_the_kernel_ends = ExitStack()


def pretend_from_now_on() -> None:
    enter = _until_the_kernel_ends.enter_context
    enter(patch("torch.cuda.is_available", _dualkit_is_asking))
    enter(patch("torch.cuda.get_device_name", lambda device=None: "a pretend GPU"))
    enter(pretend_gpu())


def _dualkit_is_asking() -> bool:
    """If torch itself heard that there is a GPU, it would try to start its driver."""
    caller = sys._getframe(1).f_globals.get("__name__", "")
    return caller.startswith("dualkit.")


def execute_on_pretend_gpu(notebook: Any, folder: Path) -> None:
    """With two updates a run. The first mistake of devices ends it, as on a real GPU."""
    from tools.build_notebooks import execute  # not above: the kernel has no use for it

    notebook.cells.insert(0, nbformat.v4.new_code_cell(PRELUDE))
    execute(notebook, folder, DUALKIT_DEVICE="", DUALKIT_MAX_STEPS="2", DUALKIT_STRICT="")
