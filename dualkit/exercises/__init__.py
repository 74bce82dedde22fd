"""The exercises' checkers. Each takes your function and returns a `Verdict`; none of them raises."""

from dualkit.exercises.attention import (
    check_attend,
    check_causal_mask,
    check_dot_product_attention,
    with_attend,
)
from dualkit.exercises.checking import Verdict
from dualkit.exercises.decoding import check_beam_step, check_bleu, check_temperature
from dualkit.exercises.duality import check_crossings, check_reconstruction_scores, check_return_probability
from dualkit.exercises.encoder_decoder import (
    check_decoder_inputs,
    check_gru_step,
    check_token_loss,
    with_gru_step,
)

__all__ = [
    "Verdict",
    "check_attend",
    "check_beam_step",
    "check_bleu",
    "check_causal_mask",
    "check_crossings",
    "check_decoder_inputs",
    "check_dot_product_attention",
    "check_gru_step",
    "check_reconstruction_scores",
    "check_return_probability",
    "check_temperature",
    "check_token_loss",
    "with_attend",
    "with_gru_step",
]
