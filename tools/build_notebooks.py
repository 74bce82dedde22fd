"""Builds the lessons from their sources: `python -m tools.build_notebooks [N ...]`.

A source is a jupytext percent script. The cell tagged "exercise" is followed by one
tagged "solution". The solved copy has the solution in the exercise's place. The
student's copy, which is run for its outputs, has only a cell that fetches it from
there: GitHub's preview drops the tags that fold a text away. A cell tagged "live" has
output that varies, which nbval ignores. One tagged "yours" shows something else once
an exercise is solved; the solved copy stores the outputs of these alone, for the site.
Every lesson's first code cell is source/install.py. What `dualkit stamp` has written
into it is kept.
"""

import copy
import os
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbclient import NotebookClient

from dualkit.course.teaching.notebook_files import lessons, read_notebook
from dualkit.course.teaching.stamping import apply_stamp, stamp_of
from dualkit.files import NOTEBOOKS

SOURCES = sorted((NOTEBOOKS / "source").glob("[0-9]*.py"))
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
    "accelerator": "GPU",  # these two ask Colab for a GPU runtime
    "colab": {"gpuType": "T4", "toc_visible": True},
}
# In Colab, and in JupyterLab.
FOLDED = {
    "cellView": "form",
    "jupyter": {"source_hidden": True},
}
# For a run whose outputs are stored: widgets leave a picture, and claims have to hold.
FOR_KEEPS = {"DUALKIT_STILLS": "1", "DUALKIT_STRICT": "1"}


def assemble(source: Path, solved: bool = False) -> Any:
    """The notebook without outputs."""
    cells: list[Any] = []
    for cell in jupytext.read(source, fmt="py:percent").cells:
        tags = cell.metadata.get("tags", [])
        if "exercise" in tags and solved:
            continue
        if "solution" in tags and not solved:
            name = re.findall(r"(?:def|class) (\w+)", cell.source)[0]
            cell.source = (
                f'exercises.solution("{name}")  # stuck? '
                "Run this, and unfold the result"
            )
            cell.metadata = nbformat.from_dict(
                {"tags": ["on-request", "nbval-ignore-output"]}
            )
        else:
            tags = ["nbval-ignore-output" if tag == "live" else tag for tag in tags]
            tags = [tag for tag in tags if solved or tag != "yours"]
            cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        cells.append(cell)
    install = (source.parent / "install.py").read_text(encoding="utf-8").strip()
    cells.insert(1, nbformat.v4.new_code_cell(install, metadata=FOLDED))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=METADATA)
    apply_stamp(
        notebook,
        stamp_of(read_notebook(lessons()[0])),
        f"{'solutions/' * solved}{source.stem}.ipynb",
    )
    return notebook


def execute(notebook: Any, folder: Path, **settings: str) -> None:
    """Run it in `folder`, at quick scale on the CPU, with these variables."""
    environment = {**os.environ, "DUALKIT_SCALE": "quick", "DUALKIT_DEVICE": "cpu"}
    metadata = copy.deepcopy(notebook.metadata)
    client = NotebookClient(
        notebook,
        timeout=3600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    )
    # Or a lesson would resume the last build's training.
    with tempfile.TemporaryDirectory() as runs:
        client.execute(env={**environment, "DUALKIT_RUNS": runs, **settings})
    notebook.metadata = metadata


def withhold_solutions(notebook: Any, name: str) -> None:
    """Store a link to the solved copy for each solution, for who has no kernel."""
    link = {
        "text/markdown": (
            f"The solution is also in [the solved lesson](solutions/{name})."
        )
    }
    for cell in notebook.cells:
        if "on-request" in cell.metadata.get("tags", []):
            cell.outputs = [
                nbformat.v4.new_output(
                    "display_data", {**link, "text/plain": f"solutions/{name}"}
                )
            ]


def solved_copy(source: Path) -> Any:
    """The solved lesson, with the outputs of its cells that are tagged "yours"."""
    notebook = assemble(source, solved=True)
    cells = notebook.cells
    yours = [
        n for n, cell in enumerate(cells) if "yours" in cell.metadata.get("tags", [])
    ]
    if yours:
        run = copy.deepcopy(notebook)
        del run.cells[yours[-1] + 1 :]
        execute(run, NOTEBOOKS, **FOR_KEEPS)
        for number in yours:
            cells[number] = run.cells[number]
    return notebook


def choose_sources(numbers: list[str]) -> list[Path]:
    """The lessons with these numbers, or all of them."""
    by_number = {source.name[:2].lstrip("0"): source for source in SOURCES}
    if unknown := [number for number in numbers if number not in by_number]:
        sys.exit(
            f"There is no lesson {unknown[0]}. Choose from: {', '.join(by_number)}."
        )
    return [by_number[number] for number in numbers or by_number]


def main(numbers: list[str]) -> None:
    (NOTEBOOKS / "solutions").mkdir(exist_ok=True)
    for source in choose_sources(numbers):
        started = time.perf_counter()
        notebook = assemble(source)
        name = f"{source.stem}.ipynb"
        # The lesson reads it.
        nbformat.write(solved_copy(source), NOTEBOOKS / "solutions" / name)
        execute(notebook, NOTEBOOKS, **FOR_KEEPS)
        withhold_solutions(notebook, name)
        nbformat.write(notebook, NOTEBOOKS / name)
        print(f"{name}: {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
