"""`dualkit translate` with a model of speech."""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from dualkit.cli.translate import one_file, stream_lines
from dualkit.errors import DualkitError
from dualkit.files import write_atomically
from dualkit.models import Beam, DualPair
from dualkit.readers.decoding import decode, split_lines, text_file
from dualkit.readers.reading import clean
from dualkit.speech import read_clip, speak, transcribe
from dualkit.speech.clips import as_wav
from dualkit.speech.talking import digits_in, require_short

MOST_LINES = 1000


def print_transcripts(pair: DualPair, files: Sequence[Path], beam: int, weight: float) -> None:
    """Every file is checked before the first line is printed."""
    if not files:
        raise DualkitError("Name one or more sound files to recognise.")
    clips = []
    for file in files:
        clips.append(read_clip(file))
        require_short(clips[-1], str(file))
    print(*transcribe(pair, clips, Beam(beam), weight), sep="\n")


def write_speech(
    pair: DualPair,
    files: Sequence[Path],
    out: Path | None,
    voice: str | None,
    beam: int,
    encoding: str | None,
) -> None:
    """A file is named after its line's number. A blank line gets none, and no other sound is replaced."""
    if out is None:
        raise DualkitError("Say where the sound files go: --out DIR.")
    file = one_file(files)
    lines = (
        split_lines(decode(text_file(file), encoding)[0])
        if file
        else stream_lines(sys.stdin.buffer, encoding)
    )
    texts = {}
    for number, line in enumerate(islice(lines, MOST_LINES + 1), start=1):
        if number > MOST_LINES:
            raise DualkitError(f"There are over {MOST_LINES:,} lines to say. Split them.")
        try:
            if line := clean(line):
                texts[out.expanduser() / f"{number}.wav"] = " ".join(digits_in(line))
        except DualkitError as error:
            raise DualkitError(
                f"Line {number} of {file.name if file else 'standard input'}: {error}"
            ) from None
    if not texts:
        raise DualkitError("There is nothing to say. Give a line of digits, such as: three one four")
    sounds = dict(zip(texts, map(as_wav, speak(pair, list(texts.values()), voice, Beam(beam)))))
    for path, sound in sounds.items():
        if path.exists() and path.read_bytes() != sound:
            raise DualkitError(f"{path} exists, and nothing was written. Choose another --out, or delete it.")
    for path, sound in sounds.items():
        write_atomically(path, sound)
        print(path)
