"""The tables of `dualkit reproduce speed`."""

from statistics import median

from dualkit.experiments import Record, load_record
from dualkit.visuals.display import Table

MODELS, TOOLKITS = ["attention GRU", "Transformer"], ["Joey NMT", "dualkit"]


def _median(record: Record, model: str, toolkit: str, metric: str) -> float:
    return median(run.metrics[metric] for run in record.select(setting=model, method=toolkit))


def speed_table() -> Table:
    """Medians over the seeds."""
    record, rows = load_record("speed"), []
    measures = {
        "tokens a second": "training, target tokens a second",
        "sentences a second": f"beam {record.config['beam']}, sentences a second",
        "seconds to target": f"seconds to {record.config['target bleu']} BLEU",
        "peak megabytes": "peak memory, MB",
    }
    for model in MODELS:
        for metric, label in measures.items():
            theirs, ours = (_median(record, model, toolkit, metric) for toolkit in TOOLKITS)
            missed = metric == "seconds to target" and not _median(
                record, model, TOOLKITS[0], "reached target"
            )
            shown = f"over {theirs:,.0f}" if missed else round(theirs)
            rows.append([model, label, shown, round(ours), f"{'under ' * missed}{ours / theirs:.2f}×"])
    caption = f"Recorded on {record.hardware}, one thread each. To reproduce: {record.command}"
    return Table(["model", "measure", *TOOLKITS, "dualkit / Joey NMT"], rows, caption)


def speed_seeds_table() -> Table:
    record, rows = load_record("speed"), []
    for model in MODELS:
        for toolkit in TOOLKITS:
            for run in record.select(setting=model, method=toolkit):
                m = run.metrics
                reached = round(m["seconds to target"]) if m["reached target"] else "never"
                rates = [round(m[name]) for name in ("tokens a second", "sentences a second")]
                rows.append([model, toolkit, m["parameters"], run.seed, *rates, m["bleu"], reached])
    header = ["model", "toolkit", "parameters", "seed", "tokens a second", "sentences a second", "BLEU"]
    return Table([*header, f"seconds to {record.config['target bleu']}"], rows)


def speed_probes_table() -> Table:
    record = load_record("speed")
    peak = record.select(setting="matrix product")[0].metrics["flops a second"]
    rows = [["one core on 1,024 × 1,024 matrices", f"{peak / 1e9:.0f} GFLOP/s"]]
    for model in MODELS:
        (count,) = record.select(setting=model, method="count")
        rate = count.metrics["flops a token"] * _median(record, model, "dualkit", "tokens a second")
        rows.append([f"training the {model}", f"{rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of that"])
    batched, loop = (record.select(setting="game step", method=way)[0].seconds for way in ("batched", "loop"))
    rows.append(["a game step, sentence by sentence", f"{loop:.2f} s"])
    rows.append(["the same, batched", f"{batched:.2f} s, {loop / batched:.1f} times as fast"])
    rows += [[run.method, f"{run.seconds:.2f} s"] for run in record.select(setting="start-up")]
    for run in record.select(setting="long file"):
        rows.append(
            [
                f"dualkit translate, {run.method}",
                f"{run.seconds:.1f} s, {run.metrics['peak megabytes']:.0f} MB",
            ]
        )
    return Table(["what", "measured"], rows)
