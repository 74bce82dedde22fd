"""From lines of text to files that are named after their lines' numbers: clips, or pictures."""

import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from dualkit.cli.translate import one_file, stream_lines
from dualkit.errors import DualkitError
from dualkit.files import write_atomically
from dualkit.readers.decoding import decode, split_lines, text_file
from dualkit.readers.reading import clean

MOST_LINES = 1000


def numbered_lines(
    files: Sequence[Path], encoding: str | None, check: Callable[[str], object], verb: str
) -> dict[int, str]:
    """Of the file, or else of standard input, without the blank ones. All of them have passed the `check`."""
    file, found = one_file(files), {}
    lines = (
        split_lines(decode(text_file(file), encoding)[0])
        if file
        else stream_lines(sys.stdin.buffer, encoding)
    )
    for number, line in enumerate(islice(lines, MOST_LINES + 1), start=1):
        if number > MOST_LINES:
            raise DualkitError(f"There are over {MOST_LINES:,} lines to {verb}. Split them.")
        try:
            if line := clean(line):
                check(line)
                found[number] = line
        except DualkitError as error:
            raise DualkitError(
                f"Line {number} of {file.name if file else 'standard input'}: {error}"
            ) from None
    return found


def write_numbered(out: Path, ending: str, numbers: Iterable[int], contents: Iterable[bytes]) -> None:
    """A file with other content is never replaced."""
    files = {out.expanduser() / f"{number}{ending}": content for number, content in zip(numbers, contents)}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise DualkitError(f"{path} exists, and nothing was written. Choose another --out, or delete it.")
    for path, content in files.items():
        write_atomically(path, content)
        print(path)
