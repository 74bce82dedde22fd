"""Lesson 14's diagrams, and its views of an adapted model."""

from collections.abc import Mapping
from dataclasses import replace

from dualkit.models import Trace
from dualkit.visuals.canvas import Canvas
from dualkit.visuals.charts import line_chart
from dualkit.visuals.display import Picture
from dualkit.visuals.heatmaps import head_weights
from dualkit.visuals.style import BLUE, GREEN, GREY, ORANGE, styled


@styled
def adapter_diagram() -> Picture:
    canvas = Canvas(8.4, 3.1, formulas=True)
    canvas.box((0.6, 1.5), "$x$", BLUE, (0.35, 1.3))
    canvas.box((3.9, 0.85), "$W$, frozen\n512 × 512", GREY, (1.3, 1.3), 0.12)
    canvas.box((2.7, 2.3), "$A$:  9 × 512", GREEN, (1.3, 0.3))
    canvas.box((5.2, 2.3), "$B$", GREEN, (0.3, 1.3))
    canvas.box((4.15, 2.3), "", BLUE, (0.35, 0.14))
    canvas.box((6.6, 1.5), "+", GREY, (0.42, 0.42), fontsize=13)
    canvas.box((7.7, 1.5), "$y$", ORANGE, (0.35, 1.3))
    for start, end in [
        ((0.78, 1.3), (3.25, 0.85)),
        ((0.78, 1.7), (2.05, 2.3)),
        ((3.35, 2.3), (3.97, 2.3)),
        ((4.33, 2.3), (5.05, 2.3)),
        ((4.55, 0.85), (6.39, 1.4)),
        ((5.35, 2.3), (6.39, 1.62)),
        ((6.81, 1.5), (7.52, 1.5)),
    ]:
        canvas.arrow(start, end)
    canvas.note((4.15, 2.58), "9 numbers")
    canvas.note((5.45, 2.8), "512 × 9, zero at first", ha="left")
    canvas.note((6.1, 2.1), "× $c$")
    return canvas.picture(
        "The input goes through the frozen matrix W. Beside that, A squeezes it into nine numbers, and B "
        "spreads those out again. The two results are added."
    )


@styled
def way_back_diagram() -> Picture:
    canvas = Canvas(8.8, 2.3)
    canvas.box((0.85, 0.9), "English text\n(real)", BLUE, (1.4, 0.62), 0.3)
    canvas.box((4.4, 0.9), "French\n(made up)", ORANGE, (1.2, 0.62))
    canvas.box((7.95, 0.9), "the same\nEnglish text", BLUE, (1.4, 0.62), 0.3)
    for x, role in [(2.7, "1. It writes the French, once."), (6.1, "2. Only the adapters learn.")]:
        canvas.box((x, 0.9), "T5, frozen", GREY, (1.3, 0.62), 0.12)
        canvas.arrow((x - 1.13, 0.9), (x - 0.65, 0.9))
        canvas.arrow((x + 0.65, 0.9), (x + 1.12, 0.9))
        canvas.note((x, 2.05), role, fontsize=10)
    canvas.box((6.1, 1.42), "adapters", GREEN, (1.3, 0.36), 0.3)
    canvas.arrow((2.7, 0.56), (6.1, 0.56), bend=-0.14, arrowstyle="-", ls=":")
    canvas.note((4.4, 0.16), "the very same weights")
    return canvas.picture(
        "The frozen T5 turns real English into made-up French. The same T5, with adapters, learns to turn "
        "that French back into the English."
    )


def alpha_chart(scores: Mapping[str, tuple[float, float]]) -> Picture:
    """Each named candidate has its fluency and its fidelity."""
    alphas = [n / 20 for n in range(21)]
    lines = {
        name: (alphas, [alpha * fluency + (1 - alpha) * fidelity for alpha in alphas])
        for name, (fluency, fidelity) in scores.items()
    }
    return line_chart(
        lines, "α, the judge's share", "reward, nats", "Which candidate pays best", from_zero=False
    )


def one_layer(trace: Trace, layer: int) -> Trace:
    """With the mean of that layer's heads, counting from 1, as its only attention."""
    return replace(trace, attention=head_weights(trace, layer - 1)[None, None])
