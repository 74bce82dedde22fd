"""What a notebook shows: pictures, tables and source code.

Users' text stays text in all of them.
"""

import base64
import html
import inspect
import io
import os
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from dualkit.errors import DualkitError, require_one_of
from dualkit.files import write_atomically
from dualkit.visuals.direction import runs_leftwards
from dualkit.visuals.fonts import NEEDS_SHAPING_CHECK, font_advice
from dualkit.visuals.style import styled

DPI = 150  # shown at two thirds of its pixels, so that it stays sharp on a dense screen
ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def stills_only() -> bool:
    """Whether the notebook is being run in order to be stored, with no live widgets."""
    return bool(os.environ.get("DUALKIT_STILLS"))


def escape(text: str, *, quote: bool = True) -> str:
    """Text for HTML. The span keeps MathJax from reading "$" as a formula."""
    return html.escape(text, quote=quote).replace("$", "<span>$</span>")


def _with_256_colours(image: Image.Image) -> Image.Image:
    """A palette keeps a notebook a third of the size."""
    image = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    # The background has been mixed with its neighbours, and is made white again.
    palette[palette.min(axis=1) > 250] = 255
    image.putpalette(palette.flatten().tolist())
    return image


@dataclass(frozen=True, repr=False)
class Picture:
    """A finished figure. A notebook shows it, and `save` writes it to a file."""

    png: bytes
    alt: str  # what the picture shows, for those who cannot see it
    width: int  # in the notebook's pixels
    advice: str = ""  # a note under it, such as a font to install
    figure: Figure | None = field(default=None, compare=False)  # for PDF and SVG

    @classmethod
    def of(cls, figure: Figure, alt: str) -> "Picture":
        """Draw a matplotlib figure, on white so that it can be read in a dark theme."""
        pixels = io.BytesIO()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            figure.savefig(pixels, format="tiff", dpi=DPI, facecolor="white")

        texts = []
        if NEEDS_SHAPING_CHECK:
            texts = [text.get_text() for text in figure.findobj(Text)]
        advice = font_advice([str(warning.message) for warning in caught], texts)
        if advice:
            warnings.warn(advice, stacklevel=2)

        image = _with_256_colours(Image.open(pixels).convert("RGB"))
        png = io.BytesIO()
        # Packing harder saves a tenth, but is too slow for a live widget.
        image.save(png, "png", optimize=stills_only())
        width = image.width * 2 // 3
        return cls(png.getvalue(), alt, width, advice=advice, figure=figure)

    def __repr__(self) -> str:
        return f"[Figure: {self.alt}]"

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self.png, {"alt": self.alt, "width": self.width}

    def _repr_html_(self) -> str | None:
        # JupyterLab gives a PNG no alt text, so it gets HTML too. A stored notebook
        # does without this second copy, which would double its size.
        return None if stills_only() else self.as_html()

    def as_html(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        image = (
            f'<img src="{source}" alt="{html.escape(self.alt)}" '
            f'width="{self.width}" style="max-width:100%">'
        )
        if self.advice:
            return f'{image}<p role="note">{escape(self.advice)}</p>'
        return image

    def save(self, path: str | Path) -> None:
        """Write it in the format of the name's ending. PDF and SVG stay sharp."""
        ending = Path(path).suffix.lower() or ".png"
        require_one_of("ending for a picture", ending, ENDINGS)
        content = self.png if ending == ".png" else self._drawn_as(ending)
        write_atomically(Path(path).expanduser(), content)

    @styled
    def _drawn_as(self, ending: str) -> bytes:
        if self.figure is None:
            raise DualkitError(
                f"This picture has only its pixels. Save it as .png, not as {ending}."
            )
        file = io.BytesIO()
        # Publishers refuse Type 3 fonts, which are matplotlib's default.
        with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # `of` has warned already
            self.figure.savefig(file, format=ending[1:], dpi=2 * DPI, facecolor="white")
        return file.getvalue()


def _html_cell(tag: str, text: str, is_number: bool) -> str:
    if runs_leftwards(text.split()):
        return f'<{tag} dir="rtl" style="text-align:right">{escape(text)}</{tag}>'
    side = "right" if is_number else "left"
    return f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>'


@dataclass(frozen=True, repr=False)
class Table:
    """A table for a notebook, a terminal or Markdown.

    Args:
        header: The heading of each column.
        rows: Their cells, as numbers or texts.
        caption: A line under the table.
        digits: The decimals of a number that is not whole.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    digits: int = 1

    def _text(self, value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{self.digits}f}"
        return f"{value:,}" if type(value) is int else str(value)

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        rows = [self.header, *self.rows]
        return [[self._text(value) for value in row] for row in rows]

    def numeric(self) -> list[bool]:
        """For each column, whether it has numbers, and so is aligned on the right."""
        return [
            any(type(row[column]) in (int, float) for row in self.rows)
            for column in range(len(self.header))
        ]

    def __repr__(self) -> str:
        cells = self.cells()
        numeric = self.numeric()
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = []
        for row in cells:
            padded = [
                text.rjust(width) if is_number else text.ljust(width)
                for text, width, is_number in zip(row, widths, numeric)
            ]
            lines.append("  ".join(padded))
        return "\n".join(line.rstrip() for line in [*lines, self.caption] if line)

    def _repr_html_(self) -> str:
        numeric = self.numeric()

        def html_row(tag: str, row: list[str]) -> str:
            cells = [
                _html_cell(tag, text, is_number)
                for text, is_number in zip(row, numeric)
            ]
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self.cells()
        head = html_row("th", header)
        body = "".join(html_row("td", row) for row in rows)
        table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        if self.caption:
            return f"{table}<p><small>{escape(self.caption)}</small></p>"
        return table

    def as_markdown(self) -> str:
        header, *rows = [
            [escape(cell, quote=False).replace("|", "\\|") for cell in row]
            for row in self.cells()
        ]
        rule = ["---:" if is_number else "---" for is_number in self.numeric()]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return f"{table}\n\n{escape(self.caption, quote=False)}".strip()


@dataclass(frozen=True, repr=False)
class Source:
    """Code that a notebook shows with its colours."""

    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        # JupyterLab breaks a long line in mid-word. In a box that is wide enough, it
        # scrolls instead. A letter is 0.61 em wide, and the margins take 5.
        longest = max(len(line) for line in self.code.split("\n"))
        width = round(0.61 * longest) + 5
        block = f"```python\n{self.code}\n```"
        return f'<div style="min-width:{width}em">\n\n{block}\n\n</div>'


def show_source(*things: Any) -> Source:
    """The code of these functions, methods or classes, as it stands in the package."""
    pieces = [textwrap.dedent(inspect.getsource(thing)).strip() for thing in things]
    return Source("\n\n".join(pieces))
