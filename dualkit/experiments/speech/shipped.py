"""`dualkit reproduce spoken-digits`: the shipped pair, a listener's verdict on it, and a stranger's voice."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from dualkit.corpora import Batches, Corpus, Pair
from dualkit.evaluation import Run, bootstrap_over_seeds, gain_metrics
from dualkit.experiments.records import Result
from dualkit.experiments.speech.whisper import MODEL, Whisper
from dualkit.formats import stored
from dualkit.kept import kept, slug
from dualkit.models import Architecture, Beam, DualPair, build_pair, load_pair, save_pair
from dualkit.models.weights import checksum, tensors_of
from dualkit.objectives import Supervised
from dualkit.speech import (
    SPEECH,
    digits,
    load_spoken_digits,
    speech_validator,
    tidy,
    transcribe,
    word_error,
    word_errors,
)
from dualkit.speech.talking import said
from dualkit.training import ProgressBar, Schedule, choose_device, train

SCHEDULE, BATCH, STRINGS = Schedule(3500, 5e-3, weight_decay=0.1, validations=5), 32, 12_000
STRANGER = "lucas"
REAL, CODED, SPOKEN = "real clips", "through the codec", "synthesised"


def trained(corpus: Corpus, folder: Path, shape: Architecture, schedule: Schedule) -> tuple[DualPair, float]:
    """With its last weights, as the half-precision checkpoint has them."""
    pair = build_pair(corpus.languages, corpus.learn_tokenizers(), shape, schedule.seed)
    batches, validate = Batches(corpus, pair.tokenizers, BATCH), speech_validator(pair, corpus.validation)
    bars = [ProgressBar(folder.name)]
    history = train(
        Supervised(pair, label_smoothing=0), batches, schedule, validate, bars, folder=folder, keep="last"
    ).finished()
    return load_pair(save_pair(pair, folder / "checkpoint", overwrite=True), choose_device()), history.seconds


def spoken_digits(folder: Path, shape: Architecture = SPEECH, schedule: Schedule = SCHEDULE) -> Result:
    corpus = load_spoken_digits(train=STRINGS)
    pair, seconds = trained(corpus, folder / "all-voices", shape, schedule)
    other, its_seconds = trained(
        load_spoken_digits(train=STRINGS, without=[STRANGER]), folder / "stranger", shape, schedule
    )
    (clips, texts), codec, listener = zip(*corpus.test), pair.tokenizers[0], cache(Whisper)
    his = [(clip, text) for clip, text in corpus.test if text.split()[0] == STRANGER]
    all_his = digits.strings([one for one in digits.recordings() if one.voice == STRANGER], 1, 0)

    def recognised(setting: str, model: DualPair, examples: Sequence[Pair], seconds: float) -> Run:
        heard, references = zip(*examples)
        metrics = {"word error": word_error(transcribe(model, heard), references)}
        metrics["digits"] = sum(len(said(text)) for text in references)
        return Run(setting, "recogniser", "speech→text", 0, seconds, metrics)

    runs = [
        recognised("all six voices", pair, corpus.test, seconds),
        recognised("one voice, heard in training", pair, his, seconds),
        recognised("the same voice, never heard", other, his, its_seconds),
        recognised("never heard, with all his takes", other, all_his, its_seconds),
    ]
    sounds: dict[str, Callable[[], Sequence]] = {
        REAL: lambda: [tidy(clip) for clip in clips],
        CODED: lambda: [codec.decode(codec.encode(clip)) for clip in clips],
        SPOKEN: lambda: pair.translator("speech").translate(texts, Beam()),
    }
    state, errors = [checksum(tensors_of(pair)), texts], {}
    per_string = 100 * len(texts) / sum(len(said(text)) for text in texts)  # so that a mean is per 100 digits
    for name, make in sounds.items():
        heard = kept(folder / f"{slug(name)}.json", state, lambda make=make: listener()(make()))  # type: ignore[misc]
        errors[name] = word_errors(heard, texts)
        over_real = [[per_string * (a - b) for a, b in zip(errors[name], errors[REAL])]]
        metrics = {"word error": word_error(heard, texts), **gain_metrics(bootstrap_over_seeds(over_real))}
        runs.append(Run(name, "Whisper", "speech→text", 0, seconds, metrics))
    config = {"architecture": shape, "schedule": schedule, "batch size": BATCH, "corpus": repr(corpus)}
    return stored({**config, "stranger": STRANGER, "listener": MODEL, "search": repr(Beam())}), runs
