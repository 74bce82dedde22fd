"""Where a notebook reaches its checkers.

Each takes your function and returns a `Verdict`; none of them raises. A lesson's own
are those in the `__all__` of its `checks.py`.
"""

# ruff: noqa: F401, F403

from dualkit.course.attention.checks import *
from dualkit.course.cyclegan.checks import *
from dualkit.course.decoding_and_measuring.checks import *
from dualkit.course.dual_game.checks import *
from dualkit.course.dual_supervised.checks import *
from dualkit.course.duality.checks import *
from dualkit.course.encoder_decoder.checks import *
from dualkit.course.labels.checks import *
from dualkit.course.language_models.checks import *
from dualkit.course.no_pairs.checks import *
from dualkit.course.one_model.checks import *
from dualkit.course.pictures.checks import *
from dualkit.course.questions.checks import *
from dualkit.course.rademacher.checks import *
from dualkit.course.reward.checks import *
from dualkit.course.search.checks import *
from dualkit.course.speech.checks import *
from dualkit.course.teaching.checkers.solutions import solution
from dualkit.course.teaching.checkers.verdicts import (
    NOT_ATTEMPTED,
    RAISED,
    WAITING,
    Verdict,
)
from dualkit.course.unpaired_text.checks import *
from dualkit.course.way_back.checks import *
from dualkit.course.when_it_fails.checks import *
from dualkit.course.your_own_pair.checks import *
from dualkit.course.your_own_pair.model_checks import *
