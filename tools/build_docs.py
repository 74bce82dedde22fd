"""Fills the docs' tables from the result records, writes the reference, and draws the README's picture."""

import re

from dualkit.files import DATA
from dualkit.models import load_pair
from dualkit.visuals import (
    attention_heatmaps,
    bound_results,
    course_results,
    dsl_results,
    game_results,
    gpu_results,
    lesson_results,
    picture_results,
    project_results,
    question_results,
    results,
    reward_results,
    search_results,
    speech_results,
    speed_results,
    tying_results,
    way_back_results,
)
from tools.build_reference import reference

ROOT = DATA.parent
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if b"<!-- table:" in page.read_bytes()
]
TABLES = {
    name: table
    for module in (
        results,
        game_results,
        reward_results,
        way_back_results,
        speech_results,
        picture_results,
        question_results,
        search_results,
        course_results,
        dsl_results,
        tying_results,
        bound_results,
        project_results,
        speed_results,
        lesson_results,
        gpu_results,
    )
    for name, table in vars(module).items()
}


def with_tables(text: str) -> str:
    """`<!-- table: NAME -->` up to `<!-- end -->` holds the table that the function NAME makes."""

    def fill(match: re.Match[str]) -> str:
        return f"<!-- table: {match[1]} -->\n{TABLES[match[1]]().as_markdown()}\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", fill, text, flags=re.DOTALL)


def main() -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
    (ROOT / "docs" / "reference.md").write_text(reference(), encoding="utf-8", newline="\n")
    pair = load_pair("multi30k-en-fr")
    there = pair.translator("fr").trace("A black cat sleeps on a red chair.")
    traces = {
        "There: English→French": there,
        "And back: French→English": pair.translator("en").trace(there.text),
    }
    attention_heatmaps(traces).save(ROOT / "docs" / "round-trip.png")


if __name__ == "__main__":
    main()
