"""Tatoeba: everyday sentences with translations. Its terms are in data/README.md."""

import hashlib
from dataclasses import replace
from pathlib import Path

from dualkit.corpora.corpus import Corpus, Pair
from dualkit.corpora.downloads import data_folder
from dualkit.corpora.split_versions import SPLIT_VERSION
from dualkit.corpora.splitting import make_corpus
from dualkit.errors import DualkitError, require_one_of
from dualkit.readers import read_pairs

CODES = {"fr": "fra", "fa": "pes", "zh": "cmn"}  # in the files' names


def tatoeba_file(language: str) -> Path:
    """The zip of English and that language, or the text file out of it.

    The user brings it, since it changes over time and so has no checksum.
    """
    require_one_of("Tatoeba language", language, CODES)
    folder = data_folder() / "tatoeba"
    code = CODES[language]
    for path in (folder / f"{code}-eng.zip", folder / f"{code}.txt"):
        if path.exists():
            return path
    raise DualkitError(
        f"Get {code}-eng.zip from https://www.manythings.org/anki/ and put it in "
        f"{folder}"
    )


def tatoeba_hash(language: str) -> str:
    """The file's SHA-256, by which a record says which file it was made from."""
    return hashlib.sha256(tatoeba_file(language).read_bytes()).hexdigest()


def tatoeba_pairs(language: str) -> list[Pair]:
    """All pairs of English and that language."""
    return read_pairs(tatoeba_file(language)).pairs


def load_tatoeba(
    language: str = "fr",
    held_out: int | None = None,
    *,
    split_version: int = SPLIT_VERSION,
) -> Corpus:
    """English and another language, split so that no sentence stands in two splits.

    Args:
        language: "fr", "fa" or "zh".
        held_out: The number of validation pairs, and of test pairs. By default 1,000.
        split_version: The held-out pairs are the same in every version. With 2, the
            training pairs are also those that the shipped models had.
    """
    languages = ("en", language)
    # Always this draw: another would hold out what the shipped pairs were trained on.
    drawn = make_corpus(
        tatoeba_pairs(language),
        languages,
        held_out=held_out,
        name="Tatoeba",
        split_version=2,
    )

    def resplit(version: int) -> Corpus:
        if version < 3:
            return drawn
        # These splits are ours, so they are kept as far apart as drawn ones are.
        without_variants = make_corpus(
            drawn.train,
            languages,
            name=drawn.name,
            validation=drawn.validation,
            test=drawn.test,
            split_version=3,
        )
        return replace(without_variants, resplit=resplit, notes=())

    return resplit(split_version)
