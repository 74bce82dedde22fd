"""Lesson 21's figures."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from torch import Tensor

from dualkit.course.language_models.fact_checker import check_facts
from dualkit.course.language_models.facts import Facts
from dualkit.visuals.canvas import Canvas, flow
from dualkit.visuals.charts import Series, draw_lines
from dualkit.visuals.display import Picture
from dualkit.visuals.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    panels,
    styled,
)

WIDTH = 7.4  # inches
MARKS = {
    "kept": ("✓", BLUE),
    "lost": ("✗", RED),
    "invented": ("+", ORANGE),
    "denied": ("¬", PURPLE),
}


@styled
def round_trip_diagram() -> Picture:
    canvas = Canvas(WIDTH, 2.75, formulas=True)
    row = 0.95
    canvas.box((0.6, row), "facts\n$s$", BLUE, (0.9, 0.62))
    for centre, name in ((2.0, "describe"), (5.2, "list the facts")):
        canvas.arrow((centre - 0.95, row), (centre - 0.6, row))
        canvas.box((centre, row), f"adapter:\n“{name}”", GREEN, (1.2, 0.62))
        canvas.arrow((centre + 0.6, row), (centre + 0.95, row))
        canvas.line((centre, row + 0.31), (centre, 1.75), ls=":")
    canvas.box((3.6, row), "$K$ texts\n$m_1, …, m_K$", ORANGE, (1.3, 0.62))
    canvas.box((6.72, row), "rewards\n$\\log P(s \\mid m_k)$", BLUE, (1.15, 0.62))
    canvas.box((3.6, 1.95), "one chat model, with frozen weights", GREY, (4.4, 0.4))

    canvas.line((6.72, row - 0.31), (6.72, 0.35), ls="--")
    canvas.line((6.72, 0.35), (2.0, 0.35), ls="--")
    canvas.arrow((2.0, 0.35), (2.0, row - 0.31), ls="--")
    canvas.text((4.4, 0.18), "the policy gradient: write more like the better texts")
    canvas.note((2.0, 2.45), "the forward model, which learns")
    canvas.note((5.2, 2.45), "the backward model, which stays as it is")
    return canvas.picture(
        "One frozen chat model has two adapters. The first turns facts into K texts. "
        "The second scores the facts given each text, and those scores are the rewards "
        "from which the first learns."
    )


@styled
def scored_texts(
    texts: Sequence[str], columns: Mapping[str, Sequence[float]], title: str
) -> Picture:
    """A row for each text, with a bar for each of its numbers."""
    labels = [textwrap.fill(text, 62) for text in texts]
    lines = max(label.count("\n") + 1 for label in labels)
    height = 0.9 + len(texts) * (0.12 + 0.15 * lines)
    figure, axes = panels(WIDTH + 0.6, height, columns=len(columns))
    for panel, (name, values) in zip(axes, columns.items()):
        colours = [BLUE if value > 0 else ORANGE for value in values]
        bars = panel.barh(range(len(texts)), values, height=0.5, color=colours)
        panel.bar_label(bars, fmt="%.2f", fontsize=8.5, padding=2)
        panel.axvline(0, color=INK, lw=0.8)
        panel.set(xlabel=name, yticks=[], ylim=(len(texts) - 0.5, -0.5))
        panel.use_sticky_edges = False
        panel.margins(x=0.4)
        panel.spines["left"].set_visible(False)
    axes[0].set_yticks(range(len(texts)), labels, fontsize=8.5, ha="left")
    axes[0].tick_params(axis="y", length=0, pad=290)  # points: the texts' width
    figure.suptitle(textwrap.fill(title, 100), x=0.01, ha="left", fontsize=10)
    rows = [
        text + "".join(f" {name}: {one[row]:.2f}." for name, one in columns.items())
        for row, text in enumerate(texts)
    ]
    return Picture.of(figure, f"{title}. {' '.join(rows)}")


@styled
def training_curves(measures: Mapping[str, Series], title: str) -> Picture:
    """A panel for each measure, with a line for each run."""
    figure, axes = panels(WIDTH + 0.6, 3.0, columns=len(measures))
    ends = []
    for panel, (measure, series) in zip(axes, measures.items()):
        is_positive = all(min(values) >= 0 for _, values in series.values())
        draw_lines(panel, series, from_zero=is_positive)
        panel.set(xlabel="updates", ylabel=measure)
        panel.locator_params(axis="x", integer=True)
        panel.grid(axis="y")
        for name, (_, values) in series.items():
            ends.append(f"{name}, {measure}: {values[0]:.1f} to {values[-1]:.1f}")
    lines, names = axes[-1].get_legend_handles_labels()
    if len(names) > 1:
        figure.legend(lines, names, loc="outside lower center", ncols=len(names))
    figure.suptitle(title, x=0.01, ha="left", fontsize=11)
    return Picture.of(figure, f"{title}. {'; '.join(ends)}.")


@styled
def marked_facts(facts: Facts, texts: Mapping[str, str]) -> Picture:
    """Each description, over the facts that it has kept, and those that it has not."""
    parts = []
    top = 0.15
    for name, text in texts.items():
        verdict = check_facts(facts, text)
        marks = [(sort, phrase) for sort in MARKS for phrase in getattr(verdict, sort)]
        labels = [f"{MARKS[sort][0]} {phrase}" for sort, phrase in marks]
        wrapped = textwrap.fill(text or "(nothing)", 98)
        below_text = top + 0.48 + 0.17 * (wrapped.count("\n") + 1)
        centres = flow(labels, left=0.1, right=WIDTH - 0.1, top=below_text)
        parts.append((top, name, wrapped, marks, labels, centres))
        top = centres[-1][1] + 0.4

    canvas = Canvas(WIDTH, top + 0.15)
    described = []
    for y, name, wrapped, marks, labels, centres in parts:
        canvas.text((0.1, y), name, ha="left", weight="bold")
        canvas.text((0.1, y + 0.17), wrapped, ha="left", va="top")
        for (sort, _), label, centre in zip(marks, labels, centres):
            canvas.word(centre, label, MARKS[sort][1], 0.1 if sort == "kept" else 0.4)
        verdicts = ", ".join(f"{phrase} {sort}" for sort, phrase in marks)
        described.append(f"{name}: {' '.join(wrapped.split())} ({verdicts})")
    key = "     ".join(f"{sign} {sort}" for sort, (sign, _) in MARKS.items())
    canvas.note((WIDTH - 0.1, top), key, ha="right")
    return canvas.picture(". ".join(described))


def _draw_answers(
    axes: Axes, probabilities: Tensor, rows: Sequence[str], columns: Sequence[str]
) -> None:
    axes.imshow(probabilities, cmap="Blues", vmin=0, vmax=1)
    axes.set_yticks(range(len(rows)), rows, fontsize=8)
    axes.set_xticks(range(len(columns)), columns, fontsize=8, rotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)
    axes.set(xlabel="answer")


@styled
def reversal_maps(
    places: Sequence[str],
    dishes: Sequence[str],
    taught: Tensor,
    reverse: Mapping[str, Tensor],
) -> Picture:
    """P(answer | question) among the candidates. The diagonal has the right answers."""
    figure, axes = panels(WIDTH + 0.8, 3.1, columns=1 + len(reverse))
    names = [place.removeprefix("The ") for place in places]
    _draw_answers(axes[0], taught, names, dishes)
    axes[0].set(title="“What does … serve?”\nas it was taught", ylabel="asked about")
    for panel, (method, probabilities) in zip(axes[1:], reverse.items()):
        _draw_answers(panel, probabilities, dishes, names)
        panel.set_title(f"“Who serves …?”\n{method}")
    figure.colorbar(axes[0].images[0], ax=axes, shrink=0.7, label="probability")
    diagonals = ", ".join(
        f"{name} {table.diagonal().mean():.2f}"
        for name, table in {"as taught": taught, **reverse}.items()
    )
    return Picture.of(
        figure,
        "The probability of each answer to each question. That of the right answer is, "
        f"on average: {diagonals}.",
    )
