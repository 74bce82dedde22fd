"""The training loop, its schedule and its callbacks."""

from dualkit.training.devices import choose_device
from dualkit.training.history import Callback, History, ProgressBar
from dualkit.training.loop import train
from dualkit.training.schedule import Schedule

__all__ = ["Callback", "History", "ProgressBar", "Schedule", "choose_device", "train"]
