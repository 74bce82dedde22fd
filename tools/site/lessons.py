"""A lesson as a page, with its buttons and with its solutions folded away."""

import ast
import re
from pathlib import Path
from typing import Any

from dualkit.course.teaching.checkers.verdicts import NOT_ATTEMPTED
from dualkit.course.teaching.notebook_files import (
    Notebook,
    code_cells,
    read_notebook,
    tags,
)
from dualkit.course.teaching.stamping import BADGE, SOURCE_LINE
from dualkit.visuals.stills import STILL
from tools.site.downloads import WHEEL, Hosting
from tools.site.figures import add_captions
from tools.site.translator import in_place_of_explorer

STILL_NOTE = (
    "In the notebook, the next figure is a widget. This page has a still of it."
)
# A statement that only runs a checker, or shows its verdict.
CHECKING = re.compile(
    r"(print\(\(?)?((\w+ :?= )?exercises\.check_\w+\(.*\)|\w+_solved)\)?", re.DOTALL
)


def title_of(lesson: Path) -> str:
    return (
        read_notebook(lesson)["cells"][0]["source"]
        .partition("\n")[0]
        .removeprefix("# ")
    )


def buttons(links: dict[str, str]) -> str:
    """A browser would show a notebook as JSON, unless it is told to save it."""
    saved = {text: " download" if text.startswith("Download") else "" for text in links}
    row = " ".join(
        f'<a href="{to}"{saved[text]}>{text}</a>' for text, to in links.items()
    )
    return f'<p class="buttons">{row}</p>'


def _markdown(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def _opening(notebook: Notebook, lesson: Path, hosting: Hosting) -> str:
    """Colab's badge is a picture on another host, so a plain link takes its place."""
    text, _, stamped = notebook["cells"][0]["source"].partition(BADGE)
    title, _, rest = text.partition("\n")
    is_assignment = lesson.parent.name == "assignments"
    files = "../../files" if is_assignment else "../files"
    links = {}
    if colab := hosting.colab_link(lesson) or stamped.strip("()"):
        links["Open in Colab"] = colab
    links["Download the notebook"] = f"{files}/{lesson.name}"
    if not hosting.address:  # or the notebook fetches it
        links["Download the package"] = f"{files}/{WHEEL}"
    if not is_assignment:
        links["Slides"] = f"{files}/{lesson.stem}.pdf"
    return f"{title}\n\n{buttons(links)}\n{rest}"


def _text_of(output: dict[str, Any]) -> str:
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))


def _without_checks(cell: dict[str, Any]) -> None:
    """A reader has nothing to check, and would be told that it is not attempted."""
    lines = cell["source"].split("\n")
    for statement in reversed(ast.parse(cell["source"]).body):
        if CHECKING.fullmatch(ast.unparse(statement)):
            del lines[statement.lineno - 1 : statement.end_lineno]
    cell["source"] = "\n".join(lines).strip()
    for output in cell["outputs"]:
        if "text" in output:
            output["text"] = _text_of(output).replace(f"{NOT_ATTEMPTED}\n", "")
    cell["outputs"] = [
        output
        for output in cell["outputs"]
        if output.get("text") != "" and str(NOT_ATTEMPTED) not in _text_of(output)
    ]


def _only_shows(code: str) -> bool:
    """Whether a cell is one call, which draws a diagram or shows a record or source."""
    match ast.parse(code).body:
        case [ast.Expr(ast.Call(ast.Attribute(ast.Name(module), name), arguments))]:
            takes_nothing_live = all(isinstance(a, ast.Constant) for a in arguments)
            is_ours = module.endswith(("figures", "results", "diagrams"))
            return (is_ours and takes_nothing_live) or name == "show_source"
    return False


def _mark_as_still(cell: dict[str, Any], before: dict[str, Any]) -> None:
    """The paragraph before a widget tells how to work it, so it gets a frame."""
    cell["outputs"] = [one for one in cell["outputs"] if STILL not in _text_of(one)]
    if before["cell_type"] == "markdown":
        rest, gap, paragraph = before["source"].rpartition("\n\n")
        framed = f"````{{admonition}} {STILL_NOTE}\n:class: tip\n\n{paragraph}\n````"
        before["source"] = rest + gap + framed


def _tidy(cell: dict[str, Any], before: dict[str, Any]) -> None:
    """Make a code cell of the worksheet into one of the book."""
    if "yours" not in tags(cell):
        _without_checks(cell)
    if _only_shows(cell["source"]):
        cell["metadata"] = {"tags": ["remove-input"]}
    if any(STILL in _text_of(output) for output in cell["outputs"]):
        _mark_as_still(cell, before)
    for output in cell["outputs"]:
        data = output.get("data", {})
        if "text/markdown" in data:  # the box that makes JupyterLab scroll long lines
            text = "".join(data["text/markdown"])
            data["text/markdown"] = re.sub(r"(?m)^</?div.*>$", "", text)


def _with_solved_outputs(notebook: Notebook, solved: Notebook) -> list[dict[str, Any]]:
    """The cells. Those that use a student's answer have run with the solution."""
    yours = {cell["source"]: cell for cell in solved["cells"] if "yours" in tags(cell)}
    return [yours.get(cell["source"], cell) for cell in notebook["cells"]]


def for_the_web(lesson: Path, hosting: Hosting | None = None) -> Notebook:
    """An assignment has no cell that asks for a solution, so its page shows none."""
    notebook = read_notebook(lesson)
    solved = read_notebook(lesson.parent / "solutions" / lesson.name)
    notebook["cells"] = _with_solved_outputs(notebook, solved)
    add_captions(notebook, lesson.stem)
    solutions = (cell["source"] for cell in solved["cells"] if "solution" in tags(cell))
    cells = [_markdown(_opening(notebook, lesson, hosting or Hosting()))]
    for cell in notebook["cells"][1:]:
        earlier = code_cells({"cells": cells})
        if translator := in_place_of_explorer(lesson.stem, cell["source"], earlier):
            cell = _markdown(translator)
        elif "on-request" in tags(cell):
            code = f"```python\n{next(solutions)}\n```"
            cell = _markdown(
                f"<details><summary>Solution</summary>\n\n{code}\n\n</details>"
            )
        elif SOURCE_LINE.search(cell["source"]):
            continue  # it installs the package, which a reader does not need
        elif cell["cell_type"] == "code":
            _tidy(cell, before=cells[-1])
        if cell["source"]:
            cells.append(cell)
    numbered = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells)]
    return {**notebook, "cells": numbered}
