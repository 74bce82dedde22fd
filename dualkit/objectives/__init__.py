"""One file per method: a batch in, a loss and diagnostics out."""

from dualkit.objectives.dual_game import ALGORITHM_1, DualGame, GameRules
from dualkit.objectives.language_modelling import LanguageModelling
from dualkit.objectives.objective import Objective, Outcome
from dualkit.objectives.supervised import Supervised

__all__ = ["ALGORITHM_1", "DualGame", "GameRules", "LanguageModelling", "Objective", "Outcome", "Supervised"]
