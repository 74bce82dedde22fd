"""The map of the lessons, which the README, the guide and the website show."""

from dualkit.visuals.canvas import Canvas
from dualkit.visuals.display import Picture
from dualkit.visuals.style import BLUE, GREEN, GREY, INK, ORANGE, styled

# Each lesson's short name, its column and row, and the lessons that lead to it.
LESSONS = {
    1: ("Round trips", 0, 0, []),
    2: ("Encoder–\ndecoder", 1, 0, [1]),
    3: ("Beam search,\nBLEU", 2, 0, [2]),
    4: ("Attention", 3, 0, [3]),
    5: ("Back-\ntranslation", 3, 1, [4]),
    6: ("The dual\ngame", 2, 1, [5]),
    7: ("When it\nfails", 1, 1, [6]),
    8: ("Dual super-\nvised learning", 4, 1, [5]),
    9: ("Weight tying", 5, 0, [4]),
    10: ("Classifier and\ngenerator", 5, 1, [8, 9]),
    11: ("The bound", 6, 0, [9]),
    12: ("Your own\npair", 3, 2, [5, 8]),
    13: ("EM and\nthe ELBO", 4, 3, [7, 10]),
    14: ("Pretrained\nmodels", 3, 4, [13]),
    15: ("Speech", 5, 3, [13]),
    16: ("Pictures", 6, 3, [15]),
    17: ("Questions", 4, 4, [14]),
    18: ("Search", 5, 4, [17]),
    19: ("No pairs", 0, 1, [7]),
    20: ("CycleGAN", 0, 2, [7]),
    21: ("Language\nmodels", 1, 4, [7, 14]),
}
PARTS = {
    "Part 1. The methods": range(1, 13),
    "Part 2. The other pairs": range(13, 19),
    "Part 3. No pairs, and language models": range(19, 22),
}
ONE_DAY = [1, 5, 6, 8, 21]
COLOURS = [BLUE, ORANGE, GREEN]
BOX = (1.06, 0.6)  # inches


def _centre(lesson: int) -> tuple[float, float]:
    _, column, row, _ = LESSONS[lesson]
    return 0.65 + 1.3 * column, 0.42 + 0.88 * row


def _edge(lesson: int, towards: int) -> tuple[float, float]:
    """Where the line to the other lesson leaves this one's box."""
    x, y = _centre(lesson)
    other_x, other_y = _centre(towards)
    share = 1 / max(abs(other_x - x) / BOX[0], abs(other_y - y) / BOX[1]) / 2
    return x + share * (other_x - x), y + share * (other_y - y)


@styled
def course_map() -> Picture:
    canvas = Canvas(9.1, 4.85)
    for lesson, (name, _, _, earlier) in LESSONS.items():
        part = next(n for n, numbers in enumerate(PARTS.values()) if lesson in numbers)
        strength = 0.45 if lesson in ONE_DAY else 0.12
        label = f"{'★ ' * (lesson in ONE_DAY)}{lesson}\n{name}"
        canvas.box(_centre(lesson), label, COLOURS[part], BOX, strength, fontsize=9)
        for other in earlier:
            # The way from lesson 7 to 13 goes round lesson 12.
            bend = 0.16 if (other, lesson) == (7, 13) else 0
            canvas.arrow(_edge(other, lesson), _edge(lesson, other), GREY, bend)

    key = [*zip(PARTS, COLOURS), ("★ The path for one day", INK)]
    for left, (title, colour) in zip([0.15, 2.05, 4.15, 7.3], key):
        if colour != INK:
            canvas.box((left + 0.08, 4.6), "", colour, (0.16, 0.16), 0.3)
        canvas.text((left + 0.22 * (colour != INK), 4.6), title, ha="left", fontsize=9)
    return canvas.picture(
        "A map of the lessons, with arrows from those that each needs."
    )
