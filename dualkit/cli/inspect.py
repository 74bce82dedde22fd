"""`dualkit inspect`."""

import json
import sys
from statistics import median

from dualkit.readers import Reading

SHOWN = 90  # characters of a sentence


def print_reading(reading: Reading, jsonl: bool) -> None:
    if jsonl:
        for pair in reading.pairs:
            print(json.dumps(pair, ensure_ascii=False))
        for line in reading.describe_dropped():
            print(line, file=sys.stderr)
        return
    print(reading)
    for name, texts in zip(reading.sides, zip(*reading.pairs)):
        lengths = list(map(len, texts))
        print(
            f"{name}: {len(set(texts)):,} different sentences, of {min(lengths):,} to {max(lengths):,} "
            f"characters (median {median(lengths):,.0f})"
        )
    if same := sum(x == y for x, y in reading.pairs):
        print(f"Kept, but worth a look: {same:,} with the same text on both sides")
    last = len(reading.pairs) - 1
    width = max(map(len, reading.sides))
    for n in sorted({0, last // 2, last}):  # a lost line shows only after it
        print(f"\nPair {n + 1:,}")
        for name, text in zip(reading.sides, reading.pairs[n]):
            label = f"  {name:>{width}}: "
            shown = text if len(text) <= SHOWN else text[:SHOWN] + "…"
            print(label + shown.replace("\n", "\n" + " " * len(label)))
