"""The front page, for someone who has not heard of dual learning."""

import math
import re
from pathlib import Path

from dualkit.course.duality.figures import DUAL_PAIRS
from dualkit.course.teaching.notebook_files import read_notebook
from tools.course_map import ONE_DAY, PARTS
from tools.site.downloads import WHEEL, Hosting
from tools.site.lessons import buttons, title_of
from tools.site.translator import try_it

ENGLISH = [
    "Where did you put my red bicycle?",
    "Two kids are following a big dog along the beach.",
    "My sister would like to learn how to cook.",
    "Inflation has eroded the savings of pensioners.",
]
FRENCH = ["Où as-tu acheté ce joli chapeau ?", "Trois amis attendent le train la nuit."]


def _words(*lines: str) -> str:
    top = 45 - 9 * (len(lines) - 1)
    return "".join(
        f'<text x="45" y="{top + 18 * n}">{line}</text>' for n, line in enumerate(lines)
    )


def _wave() -> str:
    heights = (
        2 + 26 * math.sin(n * math.pi / 16) ** 2 * abs(math.cos(n * 0.9))
        for n in range(17)
    )
    return "".join(
        f'<path d="M{9 + 4.5 * n} {40 - h:.1f}v{2 * h:.1f}"/>'
        for n, h in enumerate(heights)
    )


HOUSE = (
    '<circle cx="70" cy="20" r="7"/><path d="M8 66h74M22 66V40h32v26M16 44l22-20 22 '
    '20M33 66V52h10v14"/>'
)
LENS = (
    '<circle cx="41" cy="25" r="10"/><path d="M48 32l9 9"/><text x="45" y="64">cat '
    "naps</text>"
)
PAGE = '<path d="M25 12h28l12 12v44H25zM53 12v12h12M33 35h24M33 45h24M33 55h15"/>'
DRAWINGS = {  # of X and of Y, each in a box of 90 by 80
    "Translation": (_words("the cat", "sleeps"), _words("le chat", "dort")),
    "Speech": (_wave(), _words("seven")),
    "Images": (HOUSE, _words("a house", "in the sun")),
    "Questions": (_words("Who", "sleeps?"), _words("The cat.")),
    "Search": (LENS, PAGE),
}


def _card(field: str, x: str, y: str, primal: str, dual: str) -> str:
    left, right = (
        f'<rect width="90" height="80" rx="10"/>{drawing}'
        for drawing in DRAWINGS[field]
    )
    return (
        f'<figure><figcaption>{field}</figcaption><svg viewBox="-2 -22 234 126" '
        'role="img" '
        f'aria-label="From {x} to {y}: {primal}. And back: {dual}.">'
        f'<g class="x">{left}<path d="M97 30h36m-8-6 8 6-8 6"/>'
        f'<text class="task" x="0" y="-8">{primal} →</text></g>'
        f'<g class="y" transform="translate(140)">{right}<path d="M-7 50h-36m8-6-8 6 '
        '8 6"/>'
        f'<text class="task" x="90" y="98">← {dual}</text></g></svg></figure>'
    )


def _lesson_line(lesson: Path) -> str:
    """Its title as a link, and the question that it opens with."""
    number, _, title = title_of(lesson).partition(". ")
    opening = read_notebook(lesson)["cells"][0]["source"]
    question, *_ = re.findall(r"\*\*(.+?)\*\*", opening)
    star = " ★" if int(number) in ONE_DAY else ""
    return f"{number}. [{title}](notebooks/{lesson.name}){star}\\\n    {question}"


def _syllabus(lessons: list[Path]) -> str:
    parts = []
    for title, numbers in PARTS.items():
        lines = [_lesson_line(one) for one in lessons if int(one.name[:2]) in numbers]
        parts.append(f"### {title}\n\n" + "\n".join(lines))
    return "\n\n".join(parts)


def front_page(lessons: list[Path], hosting: Hosting) -> str:
    """front.md, with its blanks filled in."""
    start = {
        "Start with lesson 1": f"notebooks/{lessons[0].stem}.html",
        "See all the lessons": "#the-lessons",
        "Teach from it": "docs/teaching.html",
    }
    requirement = f"./{WHEEL}[lab]"
    if hosting.address:
        requirement = f"dualkit[lab] @ {hosting.stamp().source}"
    return (
        Path(__file__)
        .with_name("front.md")
        .read_text(encoding="utf-8")
        .format(
            translator=try_it(ENGLISH, FRENCH),
            start=buttons(start),
            pairs="".join(_card(*pair) for pair in DUAL_PAIRS),
            syllabus=_syllabus(lessons),
            package=buttons({"Download the package": f"files/{WHEEL}"}),
            requirement=requirement,
        )
    )
