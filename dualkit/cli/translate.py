"""`dualkit translate`."""

import codecs
import io
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from dualkit.cli.models import open_pair
from dualkit.corpora.tokenizers import Tokenizer
from dualkit.errors import DualkitError
from dualkit.models import Beam, DualInference, DualPair, load_language_models, model_marginal
from dualkit.models.checkpoints import has_language_models, is_checkpoint
from dualkit.models.dual_inference import WEIGHT
from dualkit.models.translator import MAX_CHARACTERS, MAX_TOKENS
from dualkit.readers.decoding import decode, split_lines, text_file
from dualkit.readers.reading import clean
from dualkit.training import choose_device

LINES_AT_ONCE = 1000  # enough to batch by length, and few enough that output starts soon
MOST_WARNINGS = 5  # that name a line; one more counts the rest


def translate_lines(
    model: str,
    to: str,
    beam: int,
    file: Path | None,
    dual_inference: bool = False,
    weight: float | None = None,
    encoding: str | None = None,
    source: str | None = None,
) -> None:
    translate_files(model, to, beam, [file] if file else [], dual_inference, weight, encoding, source)


def translate_files(
    model: str,
    to: str,
    beam: int,
    files: Sequence[Path],
    dual_inference: bool = False,
    weight: float | None = None,
    encoding: str | None = None,
    source: str | None = None,
    out: Path | None = None,
    voice: str | None = None,
) -> None:
    if weight is not None and not dual_inference:
        raise DualkitError("--dual-weight has no effect without --dual-inference.")
    if dual_inference and beam == 1:
        raise DualkitError(
            "--dual-inference chooses among the beam's candidates, so it needs --beam 2 or more."
        )
    search, pair = Beam(beam), open_pair(model, source, to)
    written, share = (
        pair.tokenizers[pair.side(to)].unit,
        dual_inference * (WEIGHT if weight is None else weight),
    )
    if (voice and written != "sound") or (out and written not in ("sound", "patches")):
        raise DualkitError(
            "--out and --voice are for speech, and --out for pictures. Text goes to standard output."
        )
    if dual_inference and written in ("sound", "patches"):
        raise DualkitError("With speech or pictures, --dual-inference is for recognising them.")
    if pair.tokenizers[0].unit == "sound":
        from dualkit.cli import speech

        if written == "sound":
            return speech.write_speech(pair, files, out, voice, beam, encoding)
        return speech.print_transcripts(pair, files, beam, share)
    if pair.tokenizers[0].unit == "patches":
        from dualkit.cli import pictures

        if written == "patches":
            return pictures.write_pictures(pair, files, out, encoding)
        return pictures.print_captions(pair, files, beam, share)
    translator = _reranker(model, pair, to, weight) if dual_inference else pair.translator(to)
    tokenizer = pair.translator(to).source_tokenizer
    if not isinstance(tokenizer, Tokenizer) or not isinstance(pair.tokenizers[pair.side(to)], Tokenizer):
        raise DualkitError(f"{model} reads or writes something other than text. Use `load_pair` in Python.")
    if file := one_file(files):  # checked whole, before any work is done
        lines = iter([*_checked(split_lines(decode(text_file(file), encoding)[0]), file.name, tokenizer)])
    else:
        lines = _checked(stream_lines(sys.stdin.buffer, encoding), "standard input", tokenizer)
    at_once = 1 if not file and sys.stdin.isatty() else LINES_AT_ONCE
    while chunk := list(islice(lines, at_once)):
        print(*translator.translate(chunk, search), sep="\n", flush=True)


def one_file(files: Sequence[Path]) -> Path | None:
    if len(files) > 1:
        raise DualkitError(f"Give one file of text, not {len(files)}.")
    return files[0] if files else None


def _checked(lines: Iterable[str], name: str, tokenizer: Tokenizer) -> Iterator[str]:
    """Refuses a line that is too long, and warns of what the model cannot read."""
    unread = 0
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_CHARACTERS or len(tokenizer.encode(line := clean(line))) > MAX_TOKENS:
            raise DualkitError(
                f"Line {number:,} of {name}, which starts {line[:30]!r}, has too many tokens; the limit is "
                f"{MAX_TOKENS:,}. Split it into sentences."
            )
        unknown = tokenizer.unknown(line)
        unread += bool(unknown)
        if unknown and unread <= MOST_WARNINGS:
            listed = ", ".join(map(repr, unknown[:10])) + ", …" * (len(unknown) > 10)
            warnings.warn(
                f"Line {number:,} of {name} has what is unknown to the model: {listed}", stacklevel=1
            )
        yield line
    if unread > MOST_WARNINGS:
        warnings.warn(f"In all, {unread:,} lines have something that is unknown to the model.", stacklevel=1)


def _reranker(model: str, pair: DualPair, to: str, weight: float | None) -> DualInference:
    """With the checkpoint's language model as the marginal, if it has one."""
    side, marginal = pair.side(to), None
    if is_checkpoint(model) and has_language_models(model):
        marginal = model_marginal(load_language_models(model, choose_device())[side], pair.tokenizers[side])
    return DualInference(pair, to, WEIGHT if weight is None else weight, marginal)


def stream_lines(stream: BinaryIO, encoding: str | None) -> Iterator[str]:
    """As they arrive. By default they are UTF-8, or UTF-16 with its byte-order mark."""
    buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)  # type: ignore[type-var]
    is_utf16 = buffered.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = encoding or ("UTF-16" if is_utf16 else "UTF-8")
    try:
        text = io.TextIOWrapper(
            buffered, encoding, "replace" if is_utf16 else "surrogateescape", newline="\n"
        )
    except LookupError:
        raise DualkitError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16, cp1252 or gb18030.") from None
    for number, line in enumerate(_split(text), start=1):
        if re.search("[\0\udc80-\udcff]", line):  # what the decoder made of bytes that it could not read
            raise DualkitError(f"Line {number} of standard input is not {encoding}. Name its --encoding.")
        yield line.removeprefix("\ufeff")


def _split(text: io.TextIOWrapper) -> Iterator[str]:
    """At line feeds, or at carriage returns if the text begins without any. An endless line is cut short."""
    end = rest = ""
    try:
        while piece := text.readline(MAX_CHARACTERS):
            end = end or ("\r" if "\r" in piece and "\n" not in piece else "\n")
            *whole, rest = (rest + piece).split(end)
            yield from whole
            if len(rest) > MAX_CHARACTERS:
                break
    except UnicodeError:
        rest = "\0"
    if rest:
        yield rest
