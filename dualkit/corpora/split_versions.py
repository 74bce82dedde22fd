"""How earlier releases split a corpus. Stored runs, shipped pairs and records need that.

| Version | The same sentence | Labels | Default units | White space |
|---|---|---|---|---|
| 1 | but for case | none | subwords | one space |
| 2 | but for case | by their number alone | subwords | one space |
| 3 | by `same_text_key` | by `label_side` | by `choose_units` | kept in code |
"""

from collections.abc import Sequence

from dualkit.corpora.codecs import Thing, identity

SPLIT_VERSION = 3
EARLIER_VERSIONS = (2, 1)
EARLIER_UNITS = ("subwords", "subwords")


def earlier_key(thing: Thing) -> str:
    return identity(thing).casefold()


def earlier_label_side(pairs: Sequence[tuple[Thing, Thing]]) -> int | None:
    """Version 2's guess, which took short sources with four translations for labels."""
    distinct = [{identity(pair[side]) for pair in pairs} for side in (0, 1)]
    side = 1 if len(distinct[1]) <= len(distinct[0]) else 0
    labels = distinct[side]
    are_short = sum(len(label.split()) <= 3 for label in labels) > len(labels) / 2
    per_label = 4 if are_short else 20
    return side if 2 <= len(labels) <= len(distinct[1 - side]) / per_label else None
