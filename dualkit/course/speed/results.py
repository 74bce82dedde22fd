"""The tables of `dualkit reproduce speed`, and of the other benchmarks."""

from statistics import median

from dualkit.course.common.tables import provenance
from dualkit.experiments import Record, load_record
from dualkit.visuals.display import Table

MODELS = ["attention GRU", "Transformer"]


def _median(
    record: Record, setting: str, method: str, metric: str | None = None
) -> float:
    """Of a metric, or else of the seconds."""
    runs = record.select(setting=setting, method=method)
    return median(run.metrics[metric] if metric else run.seconds for run in runs)


def _methods(record: Record, setting: str) -> list[str]:
    return list(dict.fromkeys(run.method for run in record.select(setting=setting)))


def _caption(record: Record) -> str:
    where = f"at commit {record.commit} on {record.hardware}, one thread each"
    return f"Recorded {where}. To reproduce: {record.command}"


def speed_table() -> Table:
    """Training: medians over the rounds."""
    record = load_record("speed")
    torch_peak = _median(record, "matrix product", "torch", "flops a second")
    our_peak = _median(record, "matrix product", "dualkit", "flops a second")
    rows = []
    for model in MODELS:
        theirs = _median(record, model, "Joey NMT", "tokens a second")
        ours = _median(record, model, "dualkit", "tokens a second")
        flops = ours * _median(record, model, "count", "flops a token")
        rates = [round(theirs), round(ours), f"{ours / theirs:.2f}×"]
        shares = [f"{flops / torch_peak:.0%}", f"{flops / our_peak:.0%}"]
        rows.append([model, *rates, round(flops / 1e9), *shares])
    header = [
        "tokens a second",
        "Joey NMT",
        "dualkit",
        "dualkit / Joey NMT",
        "dualkit's GFLOP/s",
        f"of torch.mm's {torch_peak / 1e9:.0f}",
        f"of the fast path's {our_peak / 1e9:.0f}",
    ]
    return Table(header, rows, _caption(record))


def _search_table(record: Record, searches: dict[str, str]) -> Table:
    """Medians over the rounds. Each of the record's settings has its search's name."""
    rows = []
    for setting, search in searches.items():
        ours = _median(record, setting, "dualkit", "sentences a second")
        for toolkit in ("dualkit", "CTranslate2", "Joey NMT"):
            if toolkit not in _methods(record, setting):
                continue
            rate = _median(record, setting, toolkit, "sentences a second")
            words = _median(record, setting, toolkit, "words a sentence")
            bleu = _median(record, setting, toolkit, "bleu")
            same = _median(record, setting, toolkit, "same output")
            rates = [round(rate), f"{ours / rate:.2f}×"]
            rows.append([search, toolkit, *rates, words, bleu, f"{same:.0%}"])
    header = [
        "search",
        "toolkit",
        "sentences a second",
        "dualkit / this",
        "words a sentence",
        "BLEU",
        "the same as dualkit's",
    ]
    return Table(header, rows, _caption(record))


def speed_search_table() -> Table:
    """The Transformer's three searches."""
    record = load_record("speed-search")
    return _search_table(record, {run.setting: run.setting for run in record.runs})


def speed_gru_search_table() -> Table:
    """The attention GRU's beam search."""
    record = load_record("speed")
    beam = record.config["beam"]
    return _search_table(record, {"attention GRU": f"beam of {beam}"})


def speed_probes_table() -> Table:
    """The measurements that need no rival."""
    record = load_record("speed")
    batched = _median(record, "game step", "batched")
    loop = _median(record, "game step", "loop")
    rows = [
        ["a round of the game, sentence by sentence", f"{loop:.2f} s"],
        ["the same, batched", f"{batched:.2f} s, {loop / batched:.1f} times as fast"],
    ]
    import_torch = _median(record, "start-up", "import torch")
    for command in _methods(record, "start-up"):
        seconds = _median(record, "start-up", command)
        text = f"{seconds:.2f} s"
        if command == "one sentence":
            text += f", {seconds / import_torch:.2f} times import torch"
        rows.append([command, text])
    for run in record.select(setting="long file"):
        text = f"{run.seconds:.1f} s, {run.metrics['peak megabytes']:.0f} MB"
        rows.append([f"dualkit translate, {run.method}", text])
    return Table(["what", "measured"], rows)


def speed_pretrained_table() -> Table:
    """T5-small through dualkit, and through transformers' own calls."""
    record = load_record("speed-pretrained")
    rows = []
    for task in dict.fromkeys(run.setting for run in record.runs):
        theirs = _median(record, task, "transformers")
        ours = _median(record, task, "dualkit")
        is_same = all(run.metrics["same"] for run in record.select(setting=task))
        times = [f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.2f}×"]
        rows.append([task, *times, "yes" if is_same else "no"])
    header = [
        "seconds",
        "transformers",
        "dualkit",
        "dualkit / transformers",
        "the same result",
    ]
    return Table(header, rows, _caption(record))


def speed_grpo_table() -> Table:
    """An update of GRPO on a chat model: the median, and the range."""
    record = load_record("speed-grpo")
    ours = _median(record, "update", "dualkit")
    rows = []
    for toolkit in ("TRL", "dualkit"):
        runs = record.select(method=toolkit)
        seconds = [run.seconds for run in runs]
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        peak = max(run.metrics["peak megabytes"] for run in runs)
        ratio = f"{median(seconds) / ours:.2f}×"
        rows.append([toolkit, median(seconds), spread, ratio, round(peak)])
    header = ["toolkit", "seconds", "range", "this / dualkit", "peak memory, MB"]
    return Table(header, rows, _caption(record))


def large_corpus_table() -> Table:
    """The time and memory that `dualkit train` needs to start on a large file."""
    record = load_record("large-corpus")
    rows = [
        [
            run.metrics["pairs"],
            round(run.metrics["file megabytes"]),
            run.seconds,
            round(run.metrics["peak megabytes"]),
        ]
        for run in record.runs
    ]
    header = ["pairs", "file, MB", "seconds", "peak memory, MB"]
    return Table(header, rows, provenance(record))
