"""`dualkit reproduce speed-grpo`: an update of GRPO, beside TRL's `GRPOTrainer`.

Each toolkit runs alone in a process, and they take turns. Both train the same LoRA
adapters on the same prompts, with the same K, temperature and β, and every sample has
the same length. The reward is the number of words, which costs neither any time.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from dualkit.corpora import Batches
from dualkit.course.language_models.data import load_restaurants
from dualkit.course.language_models.recipe import RULES, Recipe
from dualkit.course.language_models.rewards import Describing, length
from dualkit.course.speed.harness import install_peers, require_linux, run_alone
from dualkit.course.speed.trial import peak_megabytes
from dualkit.evaluation import Result, Run
from dualkit.pretrained import hub
from dualkit.pretrained.downloads import download
from dualkit.training import Schedule
from dualkit.training.loop import update
from dualkit.training.precision import Precision

# TRL, and what it imports that the course has no use for.
TRL = ["trl==1.21.0", "datasets==5.2.0", "dill", "multiprocess", "pandas", "xxhash"]
RECIPE = Recipe(rank=8)
TOKENS = 32  # of a sample, with its end mark
UPDATES = 3  # in a process; the first only brings everything into memory
ROUNDS = 2
LEARNING_RATE = 1e-5


def _with_dualkit(note_time: Callable[[], None]) -> None:
    pair = RECIPE.new_pair()
    numbering = pair.primal.target_embedding
    log_probs = numbering.log_probs

    def never_ending(logits: Any) -> Any:
        logits[:, pair.tokenizers[1].original.eos_token_id] = -1e4
        return log_probs(logits)

    numbering.log_probs = never_ending
    rules = replace(RULES, paired_weight=0, max_length=TOKENS)
    game = Describing(pair, rules, rule=length)
    corpus = load_restaurants().corpus
    batches = Batches(corpus, pair.tokenizers, 1, RECIPE.facts_an_update)
    schedule = Schedule(UPDATES, LEARNING_RATE)
    optimizer = schedule.build_optimizer(game.parameter_groups())
    for step in range(UPDATES):
        update(game, batches[step], optimizer, schedule, Precision(pair.primal.device))
        note_time()


def _with_trl(note_time: Callable[[], None], folder: Path) -> None:
    import datasets
    import trl

    transformers = hub.library("transformers")
    callback = transformers.TrainerCallback()
    callback.on_step_end = lambda *_, **__: note_time()

    def words(completions: list[Any], **_: Any) -> list[float]:
        return [length("", turns[0]["content"]) for turns in completions]

    requests = json.loads((folder / "requests.json").read_bytes())
    prompts = [[{"role": "user", "content": request}] for request in requests]
    config = trl.GRPOConfig(
        folder / "trl",
        max_steps=UPDATES,
        learning_rate=LEARNING_RATE,
        per_device_train_batch_size=RECIPE.facts_an_update * RULES.k,
        num_generations=RULES.k,
        temperature=RULES.temperature,
        beta=RULES.kl,
        max_completion_length=TOKENS,
        generation_kwargs={"min_new_tokens": TOKENS},
        shuffle_dataset=False,
        # Its defaults are for a GPU. Each of these two would slow a CPU down.
        bf16=False,
        gradient_checkpointing=False,
        use_cpu=True,
        model_init_kwargs={"dtype": "float32"},
        save_strategy="no",
        report_to="none",
    )
    trl.GRPOTrainer(
        str(download(RECIPE.model)),
        words,
        config,
        datasets.Dataset.from_dict({"prompt": prompts}),
        callbacks=[callback],
        peft_config=hub.library("peft").LoraConfig(
            r=RECIPE.rank, lora_alpha=2 * RECIPE.rank, target_modules="all-linear"
        ),
    ).train()


def _requests() -> list[str]:
    """What the game will be asked, in its order."""
    tokenizers = RECIPE.new_pair().tokenizers
    batches = Batches(load_restaurants().corpus, tokenizers, 1, RECIPE.facts_an_update)
    return [
        f"{RECIPE.instructions[0]}\n\n{tokenizers[0].decode(row)}"
        for step in range(UPDATES)
        for row in batches[step].unpaired[0].tolist()
    ]


def reproduce(folder: Path) -> Result:
    require_linux()
    peers = folder / "peers"
    install_peers(peers, TRL)
    (folder / "requests.json").write_text(json.dumps(_requests()), encoding="utf-8")
    toolkits = ["dualkit", "TRL"]
    runs = []
    for turn in range(ROUNDS):
        for toolkit in toolkits:
            path = folder / f"{toolkit}-{turn}.json"
            run_alone("grpo", [toolkit], path, peers if toolkit == "TRL" else None)
            timed = json.loads(path.read_bytes())
            memory = {"peak megabytes": timed["peak megabytes"]}
            for seconds in timed["seconds"]:
                runs.append(Run("update", toolkit, "facts→text", turn, seconds, memory))
        toolkits.reverse()  # so that neither always goes first
    config = {
        "model": RECIPE.model,
        "rank": RECIPE.rank,
        "prompts": RECIPE.facts_an_update,
        "samples of each": RULES.k,
        "tokens": TOKENS,
        "TRL": next(peers.glob("trl-*")).stem.removeprefix("trl-"),
    }
    return Result(config, runs)


def _time_one(toolkit: str, result: Path) -> None:
    times: list[float] = []

    def note_time() -> None:
        times.append(time.perf_counter())

    if toolkit == "TRL":
        _with_trl(note_time, result.parent)
    else:
        _with_dualkit(note_time)
    timed = {
        "seconds": [after - before for before, after in pairwise(times)],
        "peak megabytes": peak_megabytes(),
    }
    result.write_text(json.dumps(timed), encoding="utf-8")


if __name__ == "__main__":
    _time_one(sys.argv[1], Path(sys.argv[2]))
