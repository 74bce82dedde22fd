"""Fills the docs' tables from the records, and writes the reference and a picture."""

import re
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from dualkit.files import DATA
from dualkit.models import load_pair
from dualkit.visuals import attention_heatmaps
from tools.build_reference import reference
from tools.course_map import course_map

ROOT = DATA.parent
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if b"<!-- table:" in page.read_bytes()
]


@cache
def maker_of(name: str) -> Callable[[], Any]:
    """The function of this name that makes a table or a chart from the records."""
    course = ROOT / "dualkit" / "course"
    for path in [*course.glob("*/*results.py"), course / "common" / "summary.py"]:
        if f"\ndef {name}(" in path.read_text(encoding="utf-8"):
            return resolve_name(f"dualkit.course.{path.parent.name}.{path.stem}:{name}")
    raise KeyError(f"No results.py of the course has a function {name}.")


def with_tables(text: str) -> str:
    """Put the table of the function NAME into each `<!-- table: NAME -->`."""

    def fill(match: re.Match[str]) -> str:
        return (
            "<!-- table: "
            f"{match[1]} -->\n{maker_of(match[1])().as_markdown()}\n<!-- end -->"
        )

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", fill, text, flags=re.DOTALL)


def main() -> None:
    for page in PAGES:
        page.write_text(
            with_tables(page.read_text(encoding="utf-8")),
            encoding="utf-8",
            newline="\n",
        )
    (ROOT / "docs" / "reference.md").write_text(
        reference(), encoding="utf-8", newline="\n"
    )
    pair = load_pair("multi30k-en-fr")
    there = pair.translator("fr").trace("A black cat sleeps on a red chair.")
    traces = {
        "There: English→French": there,
        "And back: French→English": pair.translator("en").trace(there.text),
    }
    attention_heatmaps(traces).save(ROOT / "docs" / "round-trip.png")
    course_map().save(ROOT / "docs" / "map.png")


if __name__ == "__main__":
    main()
