"""Lesson 16's figures: pictures, their patches, and where the two models look."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from dualkit.corpora import FIRST
from dualkit.models import DualPair
from dualkit.pictures import SIZE, Patches, Pixels
from dualkit.pictures.codec import GRID, PATCH, cut
from dualkit.visuals.canvas import Canvas
from dualkit.visuals.display import Picture
from dualkit.visuals.style import BLUE, GREEN, GREY, ORANGE, RED, panels, styled

CREDIT = "Emoji by OpenMoji, CC BY-SA 4.0"


def show(axes: Axes, picture: NDArray, below: str = "", above: str = "", width: int = 18) -> None:
    axes.imshow(picture, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(textwrap.fill(below, width, break_on_hyphens=False), fontsize=8.5)
    axes.set_title(above, fontsize=10, loc="center")
    for side in axes.spines.values():
        side.set(visible=True, color="#DDDDDD")


@styled
def gallery(rows: Mapping[str, Sequence[Pixels]], captions: Sequence[str], title: str) -> Picture:
    """A row of pictures for each name, and a column for each caption."""
    figure, axes = panels(0.5 + 1.15 * len(captions), 1.15 + 1.05 * len(rows), len(captions), len(rows))
    for row, (name, pictures) in enumerate(rows.items()):
        for column, picture in enumerate(pictures):
            show(
                axes[row * len(captions) + column],
                picture,
                captions[column] * (row == len(rows) - 1),
                width=15,
            )
        axes[row * len(captions)].set_ylabel(textwrap.fill(name, 12), fontsize=9)
    figure.suptitle(title, x=0.01, ha="left", fontsize=11)
    figure.supxlabel(CREDIT, x=0.99, ha="right", fontsize=7, color=GREY)
    return Picture.of(figure, f"{title}. Pictures in the rows {', '.join(rows)}, of: {'; '.join(captions)}.")


@styled
def sentence_picture(codec: Patches, picture: Pixels, row: int = 7) -> Picture:
    """The picture on its grid, and one row of its patches with their tokens."""
    figure, (whole, strip) = panels(8.4, 3.0, columns=2)
    whole.get_gridspec().set_width_ratios([1, 2.1])  # type: ignore[union-attr]
    show(whole, picture, CREDIT, f"{GRID} × {GRID} patches", width=40)
    for line in np.arange(-0.5, SIZE, PATCH):
        whole.axhline(line, color="#BBBBBB", lw=0.4)
        whole.axvline(line, color="#BBBBBB", lw=0.4)
    whole.add_patch(
        Rectangle((-0.5, PATCH * row - 0.5), SIZE, PATCH, fill=False, ec=RED, lw=2, clip_on=False)
    )
    mine = slice(GRID * row, GRID * (row + 1))
    places = [token - FIRST for token in codec.encode(picture)[mine]]
    for y, name, patches in (
        (0.0, "the row's patches", cut(picture)[mine]),
        (2.1, "the nearest in the palette", codec.palette[places]),
    ):
        strip.text(0, y - 0.3, name)
        for x, patch in enumerate(patches):
            strip.imshow(patch.reshape(PATCH, PATCH, 3), extent=(x, x + 0.85, y + 0.85, y))
            strip.add_patch(Rectangle((x, y), 0.85, 0.85, fill=False, ec=GREY, lw=0.5))
    strip.text(0, 3.9, "their numbers, which are all that a model writes")
    for x, place in enumerate(places):
        strip.text(x + 0.42, 4.7, str(place), ha="center", fontsize=7.5, color=BLUE)
    strip.set(xlim=(-0.1, GRID), ylim=(5.2, -1))
    strip.set_axis_off()
    return Picture.of(
        figure, f"An emoji cut into patches. One row of {GRID} is spelled by numbers of the palette."
    )


def _lit(picture: Pixels, strength: NDArray, colour: Sequence[int]) -> NDArray:
    """A pale copy of the picture, with this colour laid over it where the strength [16, 16] is high."""
    cover = 0.8 * strength.repeat(PATCH, 0).repeat(PATCH, 1)[:, :, None]
    return ((1 - cover) * (150 + 0.41 * picture) + cover * np.array(colour)).astype(np.uint8)


@styled
def looking_picture(pair: DualPair, pictures: Sequence[Pixels]) -> Picture:
    """For each word that the captioner writes, its attention over the picture."""
    traces = [pair.translator("caption").trace(picture) for picture in pictures]
    columns = max(len(trace.target) for trace in traces)
    figure, axes = panels(min(9.0, 1.25 * columns), 0.5 + 1.3 * len(traces), columns, len(traces))
    for row, (picture, trace) in enumerate(zip(pictures, traces)):
        assert trace.attention is not None
        own = axes[row * columns : (row + 1) * columns]
        show(own[0], picture)
        for panel, word, weights in zip(own[1:], trace.target[:-1], trace.attention[0, 0, :, :-1].numpy()):
            show(panel, _lit(picture, weights.reshape(GRID, GRID) / weights.max(), (0, 90, 160)), above=word)
        for panel in own[len(trace.target) :]:
            panel.set_axis_off()
    figure.suptitle("Where the captioner looks for each word (bluer is more)", x=0.01, ha="left", fontsize=11)
    return Picture.of(figure, f"The captioner's attention over: {'; '.join(trace.text for trace in traces)}.")


@styled
def reading_picture(pair: DualPair, caption: str) -> Picture:
    """For each of the drawer's heads, the share of each patch's attention that goes to each word."""
    trace = pair.translator("picture").trace(caption)
    assert trace.attention is not None
    heads, words = trace.attention[0, :, :-1].numpy(), trace.source
    figure, axes = panels(0.5 + 1.1 * len(words), 0.6 + 1.05 * len(heads), len(words), len(heads))
    for n, panel in enumerate(axes):
        head, word = divmod(n, len(words))
        lit = _lit(trace.text, heads[head, :, word].reshape(GRID, GRID), (200, 80, 0))
        show(panel, lit, above="" if head else words[word])
        panel.set_ylabel("" if word else f"head {head + 1}", fontsize=9)
    figure.suptitle("Which word each patch looks at (more orange is more)", x=0.01, ha="left", fontsize=11)
    return Picture.of(figure, f"The drawer's attention to each word of “{caption}”, in {len(heads)} heads.")


@styled
def appearing_picture(
    pair: DualPair, caption: str, stops: Sequence[int] = (56, 88, 120, 168, 200, 256)
) -> Picture:
    """The canvas after so many patches. What is still to come is grey."""
    drawing = pair.translator("picture")(caption)
    figure, axes = panels(1.35 * len(stops), 2.0, len(stops))
    order = np.arange(GRID**2).reshape(GRID, GRID).repeat(PATCH, 0).repeat(PATCH, 1)[:, :, None]
    for panel, stop in zip(axes, stops):
        show(panel, np.where(order < stop, drawing, 215), f"{stop} patches")
    figure.suptitle(f"“{caption}”, as it appears", x=0.01, ha="left", fontsize=11)
    return Picture.of(figure, f"A drawing of “{caption}” appears row by row, in {len(stops)} stages.")


@styled
def cycles_diagram() -> Picture:
    canvas = Canvas(8.8, 2.9)
    rows = {
        "CycleGAN and DualGAN: a wide middle": ("a photograph", "a painting", "is it like a painting?", BLUE),
        "This lesson: a narrow middle": ("a picture", "a few words", "are they like a caption?", ORANGE),
    }
    for y, (title, (start, middle, judged, colour)) in zip((0.8, 2.25), rows.items()):
        canvas.note((0.2, y - 0.55), title, ha="left", fontsize=10)
        for x, text, its in ((1.1, start, BLUE), (4.4, middle, colour), (7.7, "the same again?", BLUE)):
            canvas.box((x, y), text, its, (1.6, 0.5))
        canvas.arrow((1.95, y), (3.55, y))
        canvas.arrow((5.25, y), (6.85, y))
        canvas.note((4.4, y + 0.42), f"a judge: {judged}", color=GREEN)
    return canvas.picture(
        "Two round trips: from a photograph through a painting, and from a picture through a caption."
    )
