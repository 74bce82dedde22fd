"""Tables and charts of `dualkit reproduce language-models`."""

from statistics import fmean

from dualkit.course.common.tables import (
    NOTHING,
    gain_text,
    interval_of,
    mean_of,
    provenance,
)
from dualkit.course.language_models import arms
from dualkit.course.language_models.figures import training_curves
from dualkit.course.language_models.study import UNCHECKED
from dualkit.evaluation import load_record
from dualkit.visuals.charts import interval_chart
from dualkit.visuals.display import Picture, Table

RECORD = "language-models"
ROWS = [
    arms.PROMPTING,
    arms.WARM,
    arms.CONTROL,
    arms.GAME,
    arms.NO_KL,
    arms.STRONG_KL,
    arms.PREFERENCE,
    arms.RERANKING,
    arms.SELF_TRAINING,
    arms.LENGTH,
    arms.SHARED_WORDS,
    arms.RERANKING_BY_WORDS,
    arms.TEMPLATE,
    arms.PEOPLE,
]
HEADINGS = {
    "lost": "lost",
    "invented": "invented",
    "denied": "denied",
    "errors": "errors",
    "BLEU": "BLEU",
    "words": "words",
    "repeats": "texts that repeat, %",
}
SMOOTHING = 2  # updates that a point of a curve averages


def language_models_table() -> Table:
    """Means over the seeds. Errors are per 100 facts."""
    record = load_record(RECORD)
    rows = []
    for method in ROWS:
        runs = record.select(method=method)
        scores = [
            mean_of(runs, measure) if measure in runs[0].metrics else NOTHING
            for measure in HEADINGS
        ]
        rows.append([method, *scores])
    return Table(["arm", *HEADINGS.values()], rows, provenance(record))


def language_models_seeds_table() -> Table:
    """Each seed's errors and BLEU, and the differences from the control."""
    record = load_record(RECORD)
    rows = []
    for method in ROWS[:-1]:
        row = [method]
        for measure in ("errors", "BLEU"):
            runs = record.select(method=method)
            row.append(", ".join(f"{run.metrics[measure]:.1f}" for run in runs))
            if method == arms.CONTROL:
                row.append(NOTHING)
            else:
                gain = record.gain(method, over=arms.CONTROL, measure=measure)
                row.append(gain_text(gain))
        rows.append(row)
    change = "minus the control (95%)"
    return Table(["arm", "errors by seed", change, "BLEU by seed", change], rows)


def language_models_chart() -> Picture:
    record = load_record(RECORD)
    others = [arms.CONTROL, arms.WARM, arms.NO_KL, arms.PREFERENCE, *arms.RIVALS]
    intervals = {
        f"minus {other}": interval_of(
            record.gain(arms.GAME, over=other, measure="errors")
        )
        for other in others
    }
    label = "errors per 100 facts (95%); left of zero, the round trip is better"
    return interval_chart(intervals, label, f"Recorded: {arms.GAME}")


def hacking_chart() -> Picture:
    """The first seed's samples in training, with fewer and fewer safeguards."""
    watched = load_record(RECORD).config["first seed"]
    runs = {"5 × the KL": arms.STRONG_KL, "our GRPO": arms.GAME, UNCHECKED: UNCHECKED}
    labels = {"reward": "reward", "words": "words", "repeats": HEADINGS["repeats"]}

    def smoothed(values: list[float]) -> tuple[list[int], list[float]]:
        ends = list(range(SMOOTHING, len(values) + 1, SMOOTHING))
        return ends, [fmean(values[end - SMOOTHING : end]) for end in ends]

    measures = {
        label: {
            name: smoothed(watched[arm]["curves"][key]) for name, arm in runs.items()
        }
        for key, label in labels.items()
    }
    title = f"Recorded, seed 0: the samples, as means over {SMOOTHING} updates"
    return training_curves(measures, title)


def hacking_table(every: int = 5) -> Table:
    """From the run with no safeguard: the best of a group, as the updates go by."""
    best = load_record(RECORD).config["first seed"][UNCHECKED]["best"]
    updates = [1, *range(every, len(best) + 1, every)]
    rows = [[update, *best[update - 1]] for update in updates]
    return Table(
        ["update", "facts", "the best of four texts", "reward"], rows, digits=2
    )


def recorded_examples(*names: str) -> dict[str, str]:
    """What these arms wrote about the study's `EXAMPLE`, on the first seed."""
    watched = load_record(RECORD).config["first seed"]
    return {name: watched[name]["example"] for name in names}
