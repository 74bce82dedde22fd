"""A picture is an array of 32 × 32 pixels, each a byte of red, green and blue, on white."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from dualkit.errors import DualkitError
from dualkit.files import write_atomically

SIZE, ZOOM = 32, 8  # a picture is written that much larger
MOST_PIXELS = 25_000_000  # of a file
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")

Pixels = NDArray[np.uint8]


def as_pixels(picture: Pixels | Image.Image) -> Pixels:
    """From Pillow's image or an array of bytes, of any size. One that is not square gets white margins."""
    if isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.size:
        if picture.shape == (SIZE, SIZE, 3):
            return picture
        if picture.ndim == 2 or picture.shape[2:] in ((3,), (4,)):
            picture = Image.fromarray(picture)
    if not isinstance(picture, Image.Image):
        raise DualkitError(
            "A picture is an image of Pillow's, or an array of bytes [height, width, 3]. "
            "`read_picture` reads one from a file."
        )
    if picture.mode.startswith("I;16"):  # which Pillow would clip to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    white = Image.new("RGBA", picture.size, "white")
    flat = Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    width, height = (max(1, round(SIZE * side / max(flat.size))) for side in flat.size)
    return np.array(ImageOps.pad(flat.resize((width, height)), (SIZE, SIZE), color="white"))


def read_picture(path: str | Path) -> Pixels:
    """From PNG, JPEG, WebP, GIF or BMP, of any size up to 25 megapixels."""
    with Path(path).expanduser().open("rb") as file:
        return picture_from(file, str(path))


def picture_from(file: BinaryIO, name: str) -> Pixels:
    too_large = DualkitError(f"{name} has over {MOST_PIXELS // 10**6} million pixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as image:
            upright = None if image.width * image.height > MOST_PIXELS else ImageOps.exif_transpose(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise DualkitError(f"{name} is no picture, or is damaged. Use PNG, JPEG, WebP, GIF or BMP.") from None
    if upright is None:
        raise too_large
    return as_pixels(upright)


def as_png(picture: Pixels, zoom: int = 1) -> bytes:
    """Each pixel becomes a square of `zoom` × `zoom`."""
    Image.fromarray(picture.repeat(zoom, 0).repeat(zoom, 1)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write_picture(path: str | Path, picture: Pixels, zoom: int = ZOOM) -> None:
    """As PNG."""
    write_atomically(Path(path).expanduser(), as_png(as_pixels(picture), zoom))
