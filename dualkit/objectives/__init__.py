"""One file per method: a batch in, a loss and diagnostics out."""

from dualkit.objectives.objective import Objective, Outcome
from dualkit.objectives.supervised import Supervised

__all__ = ["Objective", "Outcome", "Supervised"]
