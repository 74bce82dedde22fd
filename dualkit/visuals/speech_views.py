"""Lesson 15's diagram, curves and widgets."""

import io
from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets
import torch

from dualkit.errors import DualkitError
from dualkit.models import Beam, DualPair, Sampling
from dualkit.speech import Clip, SoundUnits, speak, tidy, transcribe, voices
from dualkit.speech.clips import clip_from
from dualkit.speech.digits import MOST_DIGITS
from dualkit.speech.talking import require_short, said
from dualkit.training import History
from dualkit.visuals.canvas import Canvas
from dualkit.visuals.charts import draw_lines
from dualkit.visuals.controls import menu, uploaded
from dualkit.visuals.display import Picture
from dualkit.visuals.sound import clips_picture, units_picture
from dualkit.visuals.style import BLUE, GREEN, GREY, ORANGE, panels, styled
from dualkit.visuals.widgets import Explorer


@styled
def chain_diagram() -> Picture:
    canvas = Canvas(8.8, 2.75)
    halves = [
        (
            "First half: from a clip",
            "clip",
            "text",
            "recogniser\n(greedy)",
            "synthesiser\nlearns",
            BLUE,
            ORANGE,
        ),
        (
            "Second half: from a text",
            "text",
            "clip",
            "synthesiser\n(draws)",
            "recogniser\nlearns",
            ORANGE,
            BLUE,
        ),
    ]
    for y, (title, real, made_up, writer, reader, outer, inner) in zip((0.85, 2.25), halves):
        canvas.note((0.2, y - 0.55), title, ha="left", fontsize=10)
        boxes = [(f"a real {real}", outer), (writer, GREY), (f"a made-up\n{made_up}", inner), (reader, GREEN)]
        for n, (label, colour) in enumerate([*boxes, (f"the same\n{real}", outer)]):
            canvas.box((0.85 + 1.77 * n, y), label, colour, (1.3, 0.62))
            if n:
                canvas.arrow((1.77 * n - 0.27, y), (1.77 * n + 0.2, y))
    return canvas.picture(
        "The recogniser transcribes a real clip, and the synthesiser learns to say that clip. "
        "The synthesiser says a real text, and the recogniser learns to write that text."
    )


@styled
def two_curves(histories: Mapping[str, History], title: str) -> Picture:
    """The numbers of `speech_validator`, for each named run."""
    figure, axes = panels(7.4, 3.0, columns=2)
    labels = {"word error": "the recogniser's word error, %", "nats": "the synthesiser's nats a unit"}
    for panel, (measure, label) in zip(axes, labels.items()):
        draw_lines(panel, {name: history.curve(measure) for name, history in histories.items()})
        panel.set(xlabel="updates", ylabel=label)
        panel.grid(axis="y")
    axes[1].legend(loc="lower left")
    figure.suptitle(f"{title} (validation; lower is better)", x=0.01, ha="left", fontsize=11)
    ends = {name: history.validation[-1] for name, history in histories.items()}
    listed = "; ".join(
        f"{name} ends at {e['word error']:.1f}% and {e['nats']:.1f}" for name, e in ends.items()
    )
    return Picture.of(figure, f"{title}. Curves of word error and of nats a unit: {listed}.")


def units_explorer(codec: SoundUnits, clips: Mapping[str, Clip]) -> Explorer:
    """One of the named clips, through some or all of the codec's units."""

    def draw(name: str, size: int) -> Picture:
        return units_picture(codec.with_fewer(size), clips[name])

    sizes = [len(codec.vectors), 256, 64, 16, 4]
    return Explorer(draw, name=menu("clip", clips, 28), size=menu("units", sizes))


def _heard(listener: DualPair, clip: Clip) -> str:
    return " ".join(said(listener.translator("text")(clip, Beam())))


def speaking_explorer(pairs: Mapping[str, DualPair], digits: str, listener: DualPair) -> Explorer:
    """Type digits, and hear each named pair say them. The `listener` writes down what it makes of that."""

    def draw(digits: str, voice: str, take: int) -> Picture:
        with torch.random.fork_rng():
            torch.manual_seed(take)
            search = Sampling(temperature=0.7) if take else Beam()
            clips = {name: speak(pair, [digits], voice, search)[0] for name, pair in pairs.items()}
        return clips_picture(clips, [f"heard as “{_heard(listener, clip)}”" for clip in clips.values()])

    return Explorer(
        draw,
        digits=widgets.Text(digits, description="digits", continuous_update=False),
        voice=menu("voice", voices(listener)),
        take=menu("search", [("beam", 0), *((f"random draw {n}", n) for n in range(1, 6))], 18),
    )


def upload_explorer(pair: DualPair, example: Clip) -> Explorer:
    """Your clip, the digits that the pair hears in it, and those said again in a voice of its own."""

    def draw(upload: Any, voice: str) -> Picture:
        clip, title = example, "an example"
        if upload:
            name, content = uploaded(upload)
            clip, title = clip_from(io.BytesIO(content), name), "your clip"
            require_short(clip, name)
        (heard,) = transcribe(pair, [clip])
        if not 1 <= len(heard.split()) <= MOST_DIGITS:
            raise DualkitError(f"The model hears “{heard}”, and can say only 1 to {MOST_DIGITS} digits.")
        clips = {title: tidy(clip), f"said by {voice}": speak(pair, [heard], voice)[0]}
        return clips_picture(
            clips, [f"heard as “{_heard(pair, one)}”" for one in (clip, clips[f"said by {voice}"])]
        )

    upload = widgets.FileUpload(description="your clip", layout={"width": "12em"})
    return Explorer(draw, upload=upload, voice=menu("voice", voices(pair)))
