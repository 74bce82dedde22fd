"""What a training run has done so far, and the callbacks that watch it."""

from dataclasses import dataclass, field
from typing import Literal

from tqdm import tqdm

from dualkit.errors import DualkitError


@dataclass(repr=False)
class History:
    """Each entry of `training` and `validation` is {"step": ..., name: value, ...}."""

    steps: int  # planned
    done: int = 0
    seconds: float = 0.0
    training: list[dict[str, float]] = field(default_factory=list)  # means over a few updates
    validation: list[dict[str, float]] = field(default_factory=list)
    best_step: int | None = None
    stopped: Literal["interrupted", "diverged"] | None = None

    def __repr__(self) -> str:
        text = f"{self.done:,} of {self.steps:,} updates in {self.seconds:.0f} s"
        return f"{text} ({self.stopped})" if self.stopped else text

    def finished(self) -> "History":
        """For experiments, where half a run must never be taken for a result."""
        if self.stopped == "interrupted":
            raise KeyboardInterrupt
        if self.stopped:
            raise DualkitError(f"Training diverged after {self.done:,} updates.")
        return self

    def curve(self, name: str) -> tuple[list[float], list[float]]:
        """The steps and the values of one logged number."""
        entries = [entry for entry in self.training + self.validation if name in entry]
        return [entry["step"] for entry in entries], [entry[name] for entry in entries]


class Callback:
    """Override what you need. A callback may look at the model, and should not change it."""

    def on_start(self, history: History) -> None: ...

    def on_log(self, history: History) -> None: ...

    def on_validation(self, history: History) -> None: ...

    def on_end(self, history: History) -> None: ...


class ProgressBar(Callback):
    def __init__(self, title: str = "training") -> None:
        self.title = title

    def on_start(self, history: History) -> None:
        self.bar = tqdm(
            total=history.steps, initial=history.done, desc=self.title, mininterval=1, leave=False
        )

    def on_log(self, history: History) -> None:
        shown = {"loss": history.training[-1]["loss"]}
        if history.validation:
            shown["validation"] = history.validation[-1]["score"]
        self.bar.set_postfix(shown, refresh=False)
        self.bar.update(history.done - self.bar.n)

    def on_end(self, history: History) -> None:
        self.bar.close()
