"""A lesson's figures as a book has them: each with a number, a caption and alt text."""

import base64
import tomllib
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from dualkit.course.teaching.notebook_files import Notebook
from dualkit.errors import DualkitError

CAPTIONS = Path(__file__).with_name("captions.toml")


@cache
def _all_captions() -> dict[str, Any]:
    return tomllib.loads(CAPTIONS.read_text(encoding="utf-8"))


def figures_of(notebook: Notebook) -> list[dict[str, Any]]:
    """The outputs that are pictures."""
    outputs = (one for cell in notebook["cells"] for one in cell.get("outputs", []))
    return [output for output in outputs if "image/png" in output.get("data", {})]


def add_captions(notebook: Notebook, lesson: str) -> None:
    """Note each figure's caption in its metadata."""
    figures = figures_of(notebook)
    written = _all_captions().get(lesson, {"captions": [], "true_colours": []})
    if len(figures) != len(written["captions"]):
        raise DualkitError(
            f"{lesson} has {len(figures)} figures, and tools/site/{CAPTIONS.name} has "
            f"{len(written['captions'])} captions for it."
        )
    for place, (figure, caption) in enumerate(zip(figures, written["captions"]), 1):
        figure["metadata"]["caption"] = caption
        figure["metadata"]["true colours"] = place in written["true_colours"]


def take_out_figures(notebook: Notebook, lesson: str) -> dict[str, bytes]:
    """Replace each picture by a numbered figure, and return their files by name."""
    files = {}
    for place, figure in enumerate(figures_of(notebook), 1):
        number = f"{int(lesson[:2])}.{place}"
        name = f"files/figures/{number}.png"
        files[name] = base64.b64decode(figure["data"]["image/png"])
        notes = figure["metadata"]
        image = notes["image/png"]
        kind = "true-colours" if notes["true colours"] else "drawn"
        html = (
            f'<figure id="figure-{number}"><a class="enlarge" href="../{name}">'
            f'<img class="{kind} dark-light" src="../{name}" width="{image["width"]}" '
            f'alt="{escape(image["alt"])}"></a><figcaption><b>Figure {number}.</b> '
            f"{escape(notes['caption'])}</figcaption></figure>"
        )
        figure["data"] = {"text/html": html}
        figure["metadata"] = {}
    return files
