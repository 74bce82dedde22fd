"""How the course trains and scores a translator, and the two pairs for Multi30k."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dualkit.corpora import Batches, Corpus, Pair, load_multi30k
from dualkit.evaluation import (
    Result,
    Run,
    Scored,
    bleu,
    bleu_by_length,
    chrf,
    sources_and_references,
    validator,
)
from dualkit.formats import stored
from dualkit.models import (
    Architecture,
    Beam,
    DualPair,
    Search,
    build_pair,
    load_pair,
    save_pair,
)
from dualkit.objectives import Supervised
from dualkit.projects.arms import Measured, Values
from dualkit.training import History, ProgressBar, Schedule, choose_device, train

BEAM = Beam(5, length_penalty=1.0)


@dataclass(frozen=True)
class Recipe:
    """Supervised training from scratch. The defaults made the pairs for Multi30k."""

    architecture: Architecture = field(
        default_factory=lambda: Architecture(dropout=0.25)
    )
    schedule: Schedule = field(
        default_factory=lambda: Schedule(5500, 5e-3, weight_decay=0.1)
    )
    vocabulary: int = 4000  # subwords in each language
    batch_size: int = 64

    def fit(
        self, corpus: Corpus, folder: Path, to: str | None = None
    ) -> tuple[DualPair, History]:
        """Train a new pair, or go on with the run in `folder`.

        With `to`, only the model that writes this language is trained.
        """
        seed = self.schedule.seed
        tokenizers = corpus.learn_tokenizers(self.vocabulary)
        pair = build_pair(corpus.languages, tokenizers, self.architecture, seed)
        history = train(
            Supervised(pair, to),
            Batches(corpus, tokenizers, self.batch_size, seed=seed),
            self.schedule,
            validate=validator(pair, corpus.validation, to=to),
            callbacks=[ProgressBar(folder.name)],
            folder=folder,
        )
        return pair, history.finished()


def text_measures(outputs: list[str], references: list[str]) -> dict[str, Values]:
    """BLEU, which gets an interval in a study, with chrF and the length ratio."""
    return {
        "bleu": Scored(outputs, references, "bleu"),
        "chrf": chrf(outputs, references).value,
        "length ratio": bleu(outputs, references).length_ratio or 0.0,
    }


def measure(
    pair: DualPair,
    examples: Sequence[Pair],
    to: str,
    *,
    search: Search = BEAM,
    round_trip: bool = False,
) -> dict[str, Values]:
    """One direction's scores, over all the examples and by the length of the source.

    With `round_trip`, the outputs are also translated back, and scored against the
    sources.
    """
    translator = pair.translator(to)
    sources, references = sources_and_references(pair, examples, to)
    outputs = translator.translate(sources, search, verbatim=True)

    measures = text_measures(outputs, references)
    measures["parameters"] = translator.size
    for band in bleu_by_length(sources, outputs, references):
        measures[f"bleu {band.label}"] = band.bleu
        measures[f"sentences {band.label}"] = band.sentences
    if round_trip:
        backward = pair.translator(translator.source)
        returned = backward.translate(outputs, search, verbatim=True)
        measures["round-trip bleu"] = bleu(returned, sources).value
    return measures


def as_run(setting: str, method: str, measured: Measured) -> Run:
    """The row of a record, for an experiment that has one seed and no arms."""
    scores = {name: measured.score(name) for name in measured.measures}
    return Run(setting, method, measured.direction, 0, measured.seconds, scores)


def describe_scoring(search: Search = BEAM) -> dict[str, object]:
    """For a record's `config`: the test set, the search and sacreBLEU's settings."""
    return {
        "test set": "Multi30k test_2016_flickr",
        "search": repr(search),
        "signatures": [metric(["a"], ["a"]).signature for metric in (bleu, chrf)],
    }


def train_shipped_pair(corpus: Corpus, recipe: Recipe, folder: Path) -> Result:
    """Train both directions, and score them as they are saved, in half precision."""
    trained, history = recipe.fit(corpus, folder)
    checkpoint = save_pair(trained, folder / "checkpoint", overwrite=True)
    pair = load_pair(checkpoint, choose_device())

    setting = f"{len(corpus.train):,} pairs"
    seconds_per_model = history.seconds / 2
    runs = []
    for to in reversed(pair.languages):
        measures = measure(pair, corpus.test, to, round_trip=True)
        measured = Measured(measures, pair.translator(to).direction, seconds_per_model)
        runs.append(as_run(setting, "attention GRU", measured))
    config = {**stored(recipe), **describe_scoring(), "validation": history.validation}
    return Result(config, runs)


def multi30k_en_fr(folder: Path) -> Result:
    """`dualkit reproduce multi30k-en-fr`."""
    return train_shipped_pair(load_multi30k("en", "fr"), Recipe(), folder)


def multi30k_en_de(folder: Path) -> Result:
    """`dualkit reproduce multi30k-en-de`."""
    return train_shipped_pair(load_multi30k("en", "de"), Recipe(), folder)
