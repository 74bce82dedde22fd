"""A training curve that redraws itself in the notebook."""

import time

from IPython.display import DisplayHandle

from dualkit.training import Callback, History
from dualkit.visuals.charts import draw_lines
from dualkit.visuals.display import Picture
from dualkit.visuals.style import panels, styled

SECONDS_BETWEEN_REDRAWS = 4  # drawing takes its time from training


@styled
def training_curves(history: History, title: str = "Training", score: str = "score") -> Picture:
    """The losses on the training batches and, if there are any, the validation scores."""
    figure, axes = panels(7.2, 2.9, columns=2 if history.validation else 1)
    logged = [name for name in (history.training or [{}])[-1] if name.startswith("loss ")] or ["loss"]
    sides = [(logged, "training loss (nats per token)")]
    if history.validation:
        names = [name for name in history.validation[-1] if name not in ("step", "score")]
        sides.append((names or ["score"], f"validation {score}"))
    for panel, (names, label) in zip(axes, sides):
        draw_lines(panel, {name.removeprefix("loss "): history.curve(name) for name in names})
        panel.set(xlabel="updates", ylabel=label, xlim=(0, history.steps))
        panel.grid(axis="y")
        if len(names) > 1:
            panel.legend()
    figure.suptitle(f"{title}: {history}", x=0.01, ha="left", fontsize=11)
    return Picture.of(figure, f"{title}. Curves of {' and '.join(label for _, label in sides)}: {history}.")


class LiveCurve(Callback):
    """For `train`, in place of the progress bar. `score` names what the validation measures."""

    def __init__(self, title: str = "Training", score: str = "score") -> None:
        self.title, self.score = title, score
        self._handle, self._drawn = DisplayHandle(), 0.0

    def on_start(self, history: History) -> None:
        self._handle = DisplayHandle()  # a picture of its own for each run
        self._handle.display(training_curves(history, self.title, self.score))
        self._drawn = time.monotonic()

    def on_log(self, history: History) -> None:
        if time.monotonic() - self._drawn > SECONDS_BETWEEN_REDRAWS:
            self.on_end(history)

    def on_end(self, history: History) -> None:
        self._handle.update(training_curves(history, self.title, self.score))
        self._drawn = time.monotonic()
