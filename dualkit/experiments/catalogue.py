"""The experiments that `dualkit reproduce` knows."""

from pathlib import Path
from pkgutil import resolve_name

from dualkit.errors import require_one_of
from dualkit.evaluation import Record, Result
from dualkit.evaluation.records import describe_commit, describe_hardware
from dualkit.files import CHECKOUT
from dualkit.training import choose_device

# Each is a function in dualkit.course, from a folder for its runs to a Result.
# It is imported only when it is run, so that reading a record stays quick.
EXPERIMENTS = {
    "multi30k-en-fr": "common.translation:multi30k_en_fr",
    "multi30k-en-de": "common.translation:multi30k_en_de",
    "everyday-en-fr": "common.everyday:reproduce",
    "data-size": "duality.study:reproduce",
    "decoding": "decoding_and_measuring.study:reproduce",
    "architectures": "attention.study:reproduce",
    "phrasebook-start": "unpaired_text.study:reproduce",
    "cmudict-game": "dual_game.cmudict_study:reproduce",
    "dual-nmt": "dual_game.study:reproduce",
    "dual-nmt-large": "dual_game.study:reproduce_large",
    "monolingual-rivals": "dual_game.rivals_study:reproduce",
    "game-repairs": "when_it_fails.study:reproduce",
    "dual-inference": "dual_supervised.inference_study:reproduce",
    "dsl": "dual_supervised.study:reproduce",
    "dsl-digits": "dual_supervised.digits_study:reproduce",
    "dsl-trained": "dual_supervised.trained_study:reproduce",
    "dsl-shipped": "dual_supervised.trained_study:reproduce_shipped",
    "model-level": "one_model.study:reproduce",
    "tying-labels": "labels.study:reproduce",
    "tying-reviews": "labels.study:reproduce_reviews",
    "tying-rivals": "labels.study:reproduce_rivals",
    "rademacher": "rademacher.study:reproduce",
    "inflection": "your_own_pair.inflection_study:reproduce",
    "pretrained-plan": "your_own_pair.pretrained_plan_study:reproduce",
    "pivot": "your_own_pair.pivot_study:reproduce",
    "persian-chain": "your_own_pair.persian_study:reproduce",
    "reward": "reward.study:reproduce",
    "reward-sounds": "reward.sounds_study:reproduce",
    "t5-en-fr": "way_back.english_study:reproduce",
    "t5-reward": "way_back.french_study:reproduce",
    "spoken-digits": "speech.shipped:reproduce",
    "speech": "speech.study:reproduce",
    "emoji": "pictures.shipped:reproduce",
    "pictures": "pictures.study:reproduce",
    "two-paths": "pictures.two_paths_study:reproduce",
    "screenshots": "pictures.screenshots:reproduce",
    "questions": "questions.study:reproduce",
    "search": "search.study:reproduce",
    "search-rivals": "search.rivals_study:reproduce",
    "no-pairs": "no_pairs.study:reproduce",
    "cyclegan": "cyclegan.study:reproduce",
    "language-models": "language_models.study:reproduce",
    "large-corpus": "speed.large_corpus:reproduce",
    "speed": "speed.side_by_side:reproduce",
    "speed-search": "speed.searches:reproduce",
    "speed-race": "speed.race:reproduce",
    "speed-pretrained": "speed.pretrained:reproduce",
    "speed-grpo": "speed.grpo:reproduce",
}


def reproduce(name: str, root: Path | None = None) -> Path:
    """Run an experiment from where it stopped, and return the path of its record.

    Args:
        name: One of `EXPERIMENTS`.
        root: The runs go to runs/NAME in this folder, and the record to
            data/results/NAME.json. By default it is the checkout or, without one,
            the current folder.
    """
    require_one_of("experiment", name, EXPERIMENTS)
    root = root or CHECKOUT or Path.cwd()
    commit = describe_commit()  # now, since the code may be edited while it runs
    experiment = resolve_name(f"dualkit.course.{EXPERIMENTS[name]}")
    result: Result = experiment(root / "runs" / name)
    record = Record(
        command=f"dualkit reproduce {name}",
        commit=commit,
        hardware=describe_hardware(choose_device()),
        config=result.config,
        runs=result.runs,
        gains=result.gains,
        tuning=result.tuning,
    )
    path = root / "data" / "results" / f"{name}.json"
    record.save(path)
    return path
