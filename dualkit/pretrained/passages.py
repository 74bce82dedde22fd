"""A pretrained model reads only so much at once. A longer text is read in windows, and never cut short."""

import re

from dualkit.errors import DualkitError
from dualkit.text import normalize

MOST_CHARACTERS = 20_000  # of one passage
SHORTENED = r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|No|vs|ca?|e\.g|i\.e|Jr|Inc|Prof|Rev|Gen|Vol)\.$"


def sentences_of(text: str) -> list[str]:
    """Split at full stops and the like, but not after an initial or a common abbreviation."""
    found: list[str] = []
    for part in re.split(r"""(?:(?<=[.!?])|(?<=[.!?]["”’')])) (?=["“‘(]?[A-ZÀ-Þ\d])""", normalize(text)):
        if found and re.search(SHORTENED, found[-1][-6:]):
            found[-1] += f" {part}"
        elif part:
            found.append(part)
    return found


def require_short(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise DualkitError(
            f"The passage has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Split it."
        )


def windows(text: str, size: int) -> list[str]:
    """Stretches of whole words, of at most `size` bytes. Each begins in the middle of the one before.

    So whatever is up to half as long as a window stands whole in one of them.
    """
    require_short(text)
    rest, found = normalize(text).encode() + b" ", []
    while rest.strip():
        if (end := rest.rfind(b" ", 0, size + 1)) < 0:
            raise DualkitError(f"The passage has a word of over {size} bytes. Is it English text?")
        found.append(rest[:end].decode())
        middle = rest.rfind(b" ", 0, end // 2 + 1)
        rest = b"" if end == len(rest) - 1 else rest[(middle if middle > 0 else rest.find(b" ")) + 1 :]
    return found
