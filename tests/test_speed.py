"""The benchmark's own arithmetic. Nothing here is timed."""

import sys

import pytest
import torch

from dualkit import DualkitError
from dualkit.experiments.speed import probes, race, trial
from dualkit.objectives import GameRules
from tests.test_dual_game import BATCH, game


def test_the_time_to_a_score_lies_between_two_validations():
    curve = [(10.0, 30.0), (20.0, 40.0), (30.0, 44.0), (40.0, 41.0)]
    assert trial.seconds_to_reach(42, curve) == 25
    assert trial.seconds_to_reach(45, curve) is None


def test_the_loop_that_is_timed_has_the_batched_games_gradients():
    batched, looped = (game(GameRules(paired_weight=0.0)) for _ in range(2))
    batched(BATCH).loss.backward()
    probes.play_sentence_by_sentence(looped, BATCH)
    gradients = [[p.grad for p in played.pair.parameters()] for played in (batched, looped)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_a_failed_step_names_its_log(tmp_path):
    with pytest.raises(DualkitError, match=r"step\.log"):
        race.run_logged([sys.executable, "-c", "raise SystemExit('no room')"], tmp_path / "step.log")
    assert "no room" in (tmp_path / "step.log").read_text()
