"""The experiments that `dualkit reproduce` knows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from dualkit.errors import require_one_of
from dualkit.experiments import (
    cmudict_game,
    dual_inference,
    dual_nmt,
    everyday,
    large_corpus,
    persian,
    pivot,
    questions,
    rademacher,
    repairs,
    search,
    starts,
    translation,
)
from dualkit.experiments.dsl import digits as dsl_digits
from dualkit.experiments.dsl import trained
from dualkit.experiments.dsl.everything import everything as dsl
from dualkit.experiments.model_level import studies
from dualkit.experiments.model_level.everything import everything as model_level
from dualkit.experiments.pictures.few_captions import with_few_captions
from dualkit.experiments.pictures.screenshots import screenshots
from dualkit.experiments.pictures.shipped import emoji_pair
from dualkit.experiments.records import Record, Result, describe_commit, describe_hardware
from dualkit.experiments.reward import digits, sounds
from dualkit.experiments.speech import few_labels, shipped
from dualkit.experiments.way_back import english, french
from dualkit.files import CHECKOUT
from dualkit.training import choose_device


def _speed(folder: Path) -> Result:
    from dualkit.benchmarks.side_by_side import side_by_side  # not above: its turns run as `python -m`

    return side_by_side(folder)


def _speed_race(folder: Path) -> Result:
    from dualkit.experiments.speed.race import race

    return race(folder)


def _speed_pretrained(folder: Path) -> Result:
    from dualkit.benchmarks.pretrained import wrapper_cost

    return wrapper_cost(folder)


EXPERIMENTS: dict[str, Callable[[Path], Result]] = {
    "multi30k-en-fr": partial(translation.shipped_pair, "fr"),
    "multi30k-en-de": partial(translation.shipped_pair, "de"),
    "everyday-en-fr": everyday.shipped_pair,
    "data-size": translation.data_size,
    "architectures": translation.architectures,
    "decoding": translation.decoding,
    "cmudict-game": cmudict_game.five_seeds,
    "dual-nmt": dual_nmt.small,
    "dual-nmt-large": dual_nmt.large,
    "game-repairs": repairs.repairs,
    "phrasebook-start": starts.phrasebook_start,
    "dual-inference": dual_inference.shipped_pairs,
    "dsl": dsl,
    "dsl-digits": dsl_digits.everything,
    "dsl-trained": trained.everything,
    "dsl-shipped": partial(trained.everything, tuned=trained.with_all_pairs),
    "model-level": model_level,
    "tying-labels": partial(studies.with_unlabelled, [studies.DIGITS, studies.FEW_DIGITS, studies.POLARITY]),
    "tying-reviews": partial(studies.with_unlabelled, [studies.FEW_REVIEWS]),
    "reward": digits.everything,
    "reward-sounds": sounds.everything,
    "t5-en-fr": english.from_english,
    "t5-reward": french.from_french,
    "spoken-digits": shipped.spoken_digits,
    "speech": few_labels.with_few_labels,
    "emoji": emoji_pair,
    "pictures": with_few_captions,
    "screenshots": screenshots,
    "questions": questions.with_few_questions,
    "search": search.search,
    "rademacher": rademacher.everything,
    "pivot": pivot.through_english,
    "persian-chain": persian.chain,
    "large-corpus": large_corpus.start_up,
    "speed": _speed,
    "speed-race": _speed_race,
    "speed-pretrained": _speed_pretrained,
}


def reproduce(name: str, root: Path | None = None) -> Path:
    """Run an experiment in `root`/runs/NAME, from where it stopped, and write `root`/data/results/NAME.json.

    By default the root is the checkout or, without one, the current folder.
    """
    require_one_of("experiment", name, EXPERIMENTS)
    root, commit = root or CHECKOUT or Path.cwd(), describe_commit()
    config, runs = EXPERIMENTS[name](root / "runs" / name)
    path = root / "data" / "results" / f"{name}.json"
    Record(f"dualkit reproduce {name}", commit, describe_hardware(choose_device()), config, runs).save(path)
    return path
