"""The course in one table: what each method gained, beside its control and a rival."""

from dataclasses import dataclass, replace
from statistics import fmean

from dualkit.course.common.tables import gain_text
from dualkit.evaluation import Record
from dualkit.experiments import load_record
from dualkit.visuals.display import Table


@dataclass(frozen=True)
class Task:
    """Where in the records a task's scores are."""

    title: str  # with its measure
    record: str
    setting: str
    measure: str
    direction: str = "both"
    control: str = "control"


@dataclass(frozen=True)
class Finding:
    task: Task
    title: str  # of the method
    method: str  # its name in the record
    meaning: str
    rival: str | None = None  # the best arm of the record that uses no duality
    rival_task: Task | None = None  # where its score is, if not beside the method's
    rival_title: str | None = None  # if its name in the record says too little


TRANSLATION = Task(
    "English→French from 3,000 pairs (BLEU ↑)", "dual-nmt", "Small", "bleu", "en→fr"
)
MONOLINGUAL_RIVALS = replace(TRANSLATION, record="monolingual-rivals")
RERANKING = replace(
    TRANSLATION,
    record="dual-inference",
    setting="small-supervised",
    control="plain beam",
)
TYING = replace(
    TRANSLATION, record="model-level", setting="Transformer", control="untied"
)
MORE_PAIRS = Task(
    "English→French from 10,000 pairs (BLEU ↑)", "dsl", "en–fr", "bleu", "en→fr"
)
INFLECTION = Task(
    "inflecting German words from 1,000 pairs (% right ↑)",
    "inflection",
    "CoNLL–SIGMORPHON 2017, German",
    "accuracy",
    "lemma→form",
    control="supervised",
)
DIGITS = Task(
    "classifying digits from 30 labels (% wrong ↓)",
    "reward",
    "30 labels",
    "error",
    "image→label",
)
T5 = Task(
    "French→English by T5, from French text alone (BLEU ↑)",
    "t5-reward",
    "Tatoeba",
    "bleu",
    "fr→en",
)
SPEECH = Task(
    "recognising spoken digits from 60 transcripts (% of words wrong ↓)",
    "speech",
    "60 labels",
    "word error",
)
CAPTIONS = Task(
    "captioning emoji from 664 pairs, with a weak captioner (% right ↑)",
    "pictures",
    "few captions",
    "right",
)
STRONG_CAPTIONS = Task(
    "the same, with a strong captioner (% right ↑)", "two-paths", "two paths", "right"
)
ANSWERS = Task(
    "answering questions from 64 labels (F1 ↑)", "questions", "64 labels", "F1"
)
RANKING = Task(
    "finding the sentence that answers a query (% ranked first ↑)",
    "search-rivals",
    "SelQA",
    "top-1, all sentences",
    "query→passage",
    control="bi-encoder, on the shortlist",
)
FINE_TUNING = replace(
    RANKING,
    record="search",
    setting="fine-tuning",
    control="bi-encoder, on cropped spans",
)
NO_PAIRS = Task(
    "English→French from no pairs (BLEU ↑)", "no-pairs", "French", "bleu", "en→fr"
)
RESTYLING = Task(
    "redrawing emoji in another style, from no pairs (% successes ↑)",
    "cyclegan",
    "two styles of emoji",
    "all three",
    control="adversarial + identity",
)
DESCRIBING = Task(
    "describing facts by a chat model, from 32 pairs (errors per 100 facts ↓)",
    "language-models",
    "32 pairs",
    "errors",
    "facts→text",
)


def _on_translation(task: Task, title: str, method: str, meaning: str) -> Finding:
    """These share their best rival, which has one seed."""
    return Finding(
        task,
        title,
        method,
        meaning,
        rival="copied monolingual text",
        rival_task=MONOLINGUAL_RIVALS,
        rival_title="training to copy the monolingual text",
    )


FINDINGS = [
    _on_translation(
        TRANSLATION,
        "back-translation",
        "iterative back-translation",
        "Try it first, if you have monolingual text.",
    ),
    _on_translation(
        TRANSLATION,
        "the dual game",
        "dual-NMT",
        "It does as well without its policy gradient: this is back-translation's gain.",
    ),
    _on_translation(
        RERANKING,
        "dual inference",
        "dual model and language model",
        "A small gain with no training, part of it a language model's.",
    ),
    Finding(
        TYING,
        "weight tying",
        "tied",
        "A small gain for a Transformer, clear on two seeds of three.",
        rival="untied, narrow",
        rival_title="untied models with as few weights",
    ),
    Finding(
        MORE_PAIRS,
        "dual supervised learning",
        "λ = 1, per token",
        "No gain. The two models only agree better.",
    ),
    Finding(
        INFLECTION,
        "back-translation with dual inference",
        "back-translation+dual-inference",
        "No gain that three seeds can show, and the rules do as well.",
        rival="rules with grammar",
    ),
    Finding(
        DIGITS,
        "the dual game",
        "policy gradient",
        "The policy gradient works here, but the rival is better still.",
        rival="label spreading",
    ),
    Finding(
        T5,
        "the dual game",
        "the game",
        "No gain that two seeds can show.",
        rival="self-training",
    ),
    Finding(
        SPEECH,
        "back-translation (the speech chain)",
        "the chain",
        "It beats the control, but cannot be told from the rival.",
        rival="self-training",
    ),
    Finding(
        CAPTIONS,
        "dual inference",
        "dual inference",
        "Our largest gain only repairs a weak control.",
        rival="the improved rival",
        rival_task=STRONG_CAPTIONS,
        rival_title="matching outlines and colours",
    ),
    Finding(
        STRONG_CAPTIONS,
        "back-translation with dual inference",
        "dual inference after back-translation",
        "A small gain is left. The rival scores higher, but not clearly so.",
        rival="the improved rival",
        rival_title="matching outlines and colours",
    ),
    Finding(
        ANSWERS,
        "generated questions, with a round-trip filter",
        "generated, round-trip filter",
        "No clear gain over the control, and the rival does as well.",
        rival="questions by rule",
        rival_title="questions that a rule writes",
    ),
    Finding(
        RANKING,
        "dual inference",
        "dual inference",
        "It helps. The query generator alone does as well, and the rival far better.",
        rival="cross-encoder",
    ),
    Finding(
        FINE_TUNING,
        "back-translation (synthetic queries)",
        "bi-encoder, on synthetic queries",
        "It loses to its control, which trains on words cut from the sentences.",
        rival="cross-encoder",
        rival_task=RANKING,
    ),
    Finding(
        NO_PAIRS,
        "back-translation",
        "back-translation",
        "Most of the score comes from a dictionary, which is found by counting words.",
        rival="word by word, no round-trip filter",
        rival_title="translating word by word",
    ),
    Finding(
        RESTYLING,
        "CycleGAN's cycle loss",
        "CycleGAN",
        "The round trip helps, and two fixed rules do as well.",
        rival="outline rules",
        rival_title="adding or erasing outlines by rule",
    ),
    Finding(
        DESCRIBING,
        "the dual game, as GRPO",
        "GRPO, round trip",
        "The reward helps. So does one for shared words, and a template is best.",
        rival="template",
        rival_title="a template",
    ),
]


def _score(record: Record, task: Task, method: str) -> float:
    return record.mean(
        task.measure, setting=task.setting, method=method, direction=task.direction
    )


def _gain(record: Record, task: Task, method: str) -> str:
    wanted = (task.setting, method, task.control, task.direction, task.measure)
    by_seed = {
        gain.seed: gain
        for gain in record.gains
        if (gain.setting, gain.method, gain.over, gain.direction, gain.measure)
        == wanted
    }
    if None in by_seed:  # the gain over all seeds
        return gain_text(by_seed[None])
    gains = list(by_seed.values())
    widest = replace(
        gains[0],
        difference=fmean(gain.difference for gain in gains),
        low=min(gain.low for gain in gains),
        high=max(gain.high for gain in gains),
    )
    return f"{gain_text(widest)} †"


def _row(finding: Finding) -> list[object]:
    task = finding.task
    record = load_record(task.record)
    rival = "none tried"
    if finding.rival:
        rival_task = finding.rival_task or task
        score = _score(load_record(rival_task.record), rival_task, finding.rival)
        rival = f"{score:.1f}, {finding.rival_title or finding.rival}"
    return [
        task.title,
        finding.title,
        _score(record, task, task.control),
        _score(record, task, finding.method),
        _gain(record, task, finding.method),
        rival,
        finding.meaning,
    ]


def course_table() -> Table:
    """One row for each of the course's main findings, as means over the seeds."""
    header = [
        "task",
        "method",
        "control",
        "with it",
        "difference (95% interval)",
        "best rival without duality",
        "what it shows",
    ]
    tasks = [task for one in FINDINGS for task in (one.task, one.rival_task) if task]
    records = ", ".join(dict.fromkeys(task.record for task in tasks))
    caption = (
        "↑ means that more is better, and ↓ that less is. † Each seed has its own "
        "interval, and this one spans them all. On translation from 3,000 pairs, the "
        "rivals and dual inference have one seed. "
        f"To reproduce: dualkit reproduce NAME, for {records}"
    )
    return Table(header, [_row(finding) for finding in FINDINGS], caption)
