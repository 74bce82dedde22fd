"""Tables and figures of `dualkit reproduce spoken-digits` and `speech`."""

from dualkit.experiments import load_record
from dualkit.visuals.charts import interval_chart
from dualkit.visuals.display import Picture, Table
from dualkit.visuals.results import gain_text, mean_of, over_seeds_text, provenance


def recogniser_table() -> Table:
    runs = load_record("spoken-digits").select(method="recogniser")
    rows = [[run.setting, run.metrics["digits"], run.metrics["word error"]] for run in runs]
    return Table(["the recogniser, on", "digits", "word error, %"], rows)


def listener_table() -> Table:
    record = load_record("spoken-digits")
    rows = [
        [run.setting, run.metrics["word error"], gain_text(run)] for run in record.select(method="Whisper")
    ]
    return Table(["Whisper, on", "word error, %", "more than on real clips (95%)"], rows, provenance(record))


def speech_table() -> Table:
    """Means over the seeds, and differences from the control with their 95% intervals."""
    record, rows = load_record("speech"), []
    for name in dict.fromkeys(run.method for run in record.runs):
        runs, row = record.select(method=name), list[object]([name])
        for measure in ("word error", "nats", "misheard"):
            known = measure in runs[0].metrics
            row.append(mean_of(runs, measure) if known else "–")
            row.append(over_seeds_text(runs[0], measure, 1) if known and name != "control" else "–")
        rows.append(row)
    header = ["60 labels", "word error, %", "change", "nats a unit", "change", "misheard, %", "change"]
    return Table(header, rows, provenance(record))


def speech_seeds_table() -> Table:
    record = load_record("speech")
    rows = [
        [name, *(run.metrics["word error"] for run in record.select(method=name))]
        for name in dict.fromkeys(run.method for run in record.runs)
    ]
    return Table(["word error, %", *(f"seed {run.seed}" for run in record.select(method="control"))], rows)


def speech_chart() -> Picture:
    record, intervals = load_record("speech"), {}
    for run in record.select(seed=1):
        if run.method not in ("control", "warm start", "stopped early"):
            gain, low, high = (
                run.metrics[f"word error gain{end} over all seeds"] for end in ("", " low", " high")
            )
            intervals[run.method] = gain, low, round(high, 9)  # one that ends at zero holds it
    return interval_chart(
        intervals, "word error minus the control's, points (95%)", f"Recorded: {record.command}"
    )
