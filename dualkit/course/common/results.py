"""Tables of the shipped translators, and what other tables of BLEU share with them."""

from collections.abc import Sequence

from dualkit.course.common.tables import provenance
from dualkit.experiments import Record, Run, load_record
from dualkit.visuals.charts import line_chart
from dualkit.visuals.display import Picture, Table

SCORE_HEADINGS = ["BLEU", "chrF", "length ratio"]


def score_cells(run: Run) -> list[object]:
    """A run's cells under `SCORE_HEADINGS`."""
    metrics = run.metrics
    return [metrics["bleu"], metrics["chrf"], f"{metrics['length ratio']:.2f}"]


def bleu_by_length_chart(
    record: Record, methods: Sequence[str], direction: str, title: str
) -> Picture:
    """A line for each method: its BLEU in each band of source length."""
    metrics = record.select(direction=direction)[0].metrics
    bands = [name.removeprefix("bleu ") for name in metrics if name.startswith("bleu ")]
    labels = [f"{band}\n({metrics[f'sentences {band}']:.0f})" for band in bands]
    series = {}
    for method in methods:
        scores = [
            record.mean(f"bleu {band}", method=method, direction=direction)
            for band in bands
        ]
        series[method] = (labels, scores)
    x_label = "source length in words (and number of sentences)"
    return line_chart(series, x_label, "test BLEU", title)


def checkpoint_table() -> Table:
    """The shipped pairs on Multi30k's test set."""
    records = [load_record("multi30k-en-fr"), load_record("multi30k-en-de")]
    rows = []
    for record in records:
        for run in record.runs:
            round_trip = run.metrics["round-trip bleu"]
            parameters = run.metrics["parameters"]
            rows.append([run.direction, *score_cells(run), round_trip, parameters])
    header = ["direction", *SCORE_HEADINGS, "round-trip BLEU", "parameters"]
    return Table(header, rows, provenance(*records))


def everyday_table() -> Table:
    """The pair for everyday sentences, beside the one that knows only captions."""
    record = load_record("everyday-en-fr")
    columns = [
        (corpus, direction)
        for corpus in ("Tatoeba", "Multi30k")
        for direction in ("en→fr", "fr→en")
    ]
    rows = []
    for name in dict.fromkeys(run.method for run in record.runs):
        scores = [
            record.mean("bleu", method=name, setting=corpus, direction=direction)
            for corpus, direction in columns
        ]
        rows.append([name, *scores])
    headings = [f"{corpus}, {direction}" for corpus, direction in columns]
    return Table(["BLEU", *headings], rows, provenance(record))


def carrying_table() -> Table:
    """How often a name or a number that is new to the model reaches its translation."""
    record = load_record("everyday-en-fr")
    columns = [
        (kind, direction)
        for kind in ("names", "numbers")
        for direction in ("en→fr", "fr→en")
    ]
    rows = []
    for name in dict.fromkeys(run.method for run in record.runs):
        shares = [
            record.mean(
                f"{kind} carried", method=name, setting="Tatoeba", direction=direction
            )
            for kind, direction in columns
        ]
        rows.append([name, *shares])
    headings = [f"{kind}, {direction}" for kind, direction in columns]
    tried = record.select(setting="Tatoeba")[0].metrics
    caption = (
        f"Of {tried['names tried']:,.0f} sentences with a name, "
        f"and {tried['numbers tried']:,.0f} with a number."
    )
    return Table(["% carried", *headings], rows, caption)


def everyday_references_table() -> Table:
    """The same on Tatoeba, with each source scored against all its references."""
    runs = load_record("everyday-en-fr").select(
        method="everyday-en-fr", setting="Tatoeba"
    )
    headings = [f"Tatoeba, {run.direction}" for run in runs]
    scores = [run.metrics["bleu with all references"] for run in runs]
    return Table(["BLEU, all references", *headings], [["everyday-en-fr", *scores]])
