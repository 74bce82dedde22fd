"""Tables of `dualkit reproduce spoken-digits`."""

from dualkit.experiments import load_record
from dualkit.visuals.display import Table
from dualkit.visuals.results import gain_text, provenance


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
