"""A clip is an array of samples: one channel, 8,000 a second, from −1 to 1."""

import io
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from dualkit.errors import DualkitError
from dualkit.extras import extra
from dualkit.files import write_atomically

RATE = 8000
LONGEST = 30  # seconds of a file
WINDOW = 256  # samples over which loudness and spectra are measured: 32 ms
QUIET = 30  # decibels below a clip's loudest moment, from where on it counts as silence
PAUSE = 800  # samples; a longer silence within a clip is cut to this

Clip = NDArray[np.float32]


def read_clip(path: str | Path) -> Clip:
    """From WAV, FLAC, MP3 or Ogg, at any rate and with any number of channels."""
    with Path(path).expanduser().open("rb") as file:
        return clip_from(file, str(path))


def clip_from(file: BinaryIO, name: str) -> Clip:
    soundfile = extra("soundfile", "speech")
    try:
        with soundfile.SoundFile(file) as sound:
            if (seconds := sound.frames / sound.samplerate) > LONGEST:
                raise DualkitError(f"{name} lasts {seconds:,.1f} seconds, and the limit is {LONGEST}.")
            samples, rate = sound.read(dtype="float32", always_2d=True).mean(1), sound.samplerate
    except soundfile.LibsndfileError:
        raise DualkitError(f"{name} is no sound file, or is damaged. Use WAV, FLAC, MP3 or Ogg.") from None
    if not np.isfinite(samples).all():
        raise DualkitError(f"{name} is damaged: some of its samples are no numbers.")
    clip = extra("soxr", "speech").resample(samples, rate, RATE)
    if is_silent(clip):
        raise DualkitError(f"{name} holds only silence, or a steady noise.")
    return clip


def as_wav(clip: Clip) -> bytes:
    extra("soundfile", "speech").write(file := io.BytesIO(), clip, RATE, "PCM_16", format="WAV")
    return file.getvalue()


def write_clip(path: str | Path, clip: Clip) -> None:
    write_atomically(Path(path).expanduser(), as_wav(clip))


def _blocks(clip: Clip, size: int) -> Clip:
    return np.pad(clip, (0, -len(clip) % size), "edge").reshape(-1, size)


def is_silent(clip: Clip) -> bool:
    """Speech rises and falls. Hiss and hum do not, however loud they are."""
    if len(clip) < 2 * WINDOW:
        return True
    levels = _blocks(clip[: len(clip) // WINDOW * WINDOW], WINDOW).std(1)
    return bool(levels.max() < 1e-5 or levels.max() < 1.5 * levels.min())


def tidy(clip: Clip) -> Clip:
    """At a standard loudness, with no silence around it and no long pause in it."""
    clip = np.asarray(clip, dtype=np.float32)
    if clip.ndim != 1:
        raise DualkitError(f"A clip is one row of samples, not an array of the shape {clip.shape}.")
    if len(clip) < WINDOW or not clip.std():
        return clip[:0]
    clip = clip - np.median(clip)
    energy = np.cumsum(np.pad(clip.astype(np.float64) ** 2, (WINDOW // 2 + 1, WINDOW // 2 - 1)))
    level = np.sqrt((energy[WINDOW:] - energy[:-WINDOW]) / WINDOW)  # around each sample
    loud = np.flatnonzero(level > level.max() * 10 ** (-QUIET / 20))
    kept = np.zeros(len(clip), dtype=bool)
    kept[loud[0] : loud[-1] + 1] = True
    for n in np.flatnonzero(np.diff(loud) > PAUSE):
        kept[loud[n] + PAUSE // 2 : loud[n + 1] - PAUSE // 2] = False
    return (clip[kept] * (0.15 / level.max())).astype(np.float32)
