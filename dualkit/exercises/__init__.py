"""The exercises' checkers. Each takes your function and returns a `Verdict`; none of them raises."""

from dualkit.exercises.attention import (
    check_attend,
    check_causal_mask,
    check_dot_product_attention,
    with_attend,
)
from dualkit.exercises.decoding import check_beam_step, check_bleu, check_temperature
from dualkit.exercises.dual_supervised import check_conditionals, check_gap, check_penalties
from dualkit.exercises.duality import check_crossings, check_reconstruction_scores, check_return_probability
from dualkit.exercises.encoder_decoder import (
    check_decoder_inputs,
    check_gru_step,
    check_token_loss,
    with_gru_step,
)
from dualkit.exercises.failures import check_first_collapse, check_relabel, check_without_penalty
from dualkit.exercises.game import check_advantages, check_estimate, check_game_loss
from dualkit.exercises.own_model import check_look_back
from dualkit.exercises.pictures import (
    check_best_drawing,
    check_cut_patches,
    check_patch_log_probs,
    with_patch_log_probs,
)
from dualkit.exercises.project import check_ask, check_chain, check_leaked
from dualkit.exercises.questions import check_answer_f1, check_best_stretch, check_round_trip_filter
from dualkit.exercises.rademacher import check_product_complexity, check_sample_bound, check_tied_complexity
from dualkit.exercises.reward import check_elbo, check_exact_loss, check_mixed_group
from dualkit.exercises.search import check_by_suggesting, check_matching_loss, check_mean_reciprocal_rank
from dualkit.exercises.solutions import solution
from dualkit.exercises.speech import check_chain_losses, check_nearest_units, check_spectra
from dualkit.exercises.tying import (
    check_by_bayes,
    check_classify,
    check_count_weights,
    check_read,
    check_share,
    check_tie,
)
from dualkit.exercises.unpaired import check_back_translation_loss, check_made_up_pairs, check_perplexity
from dualkit.exercises.verdicts import NOT_ATTEMPTED, RAISED, WAITING, Verdict
from dualkit.exercises.way_back import check_adapted, check_adapter_size, check_break_even, with_adapted

__all__ = [
    "NOT_ATTEMPTED",
    "RAISED",
    "WAITING",
    "Verdict",
    "check_adapted",
    "check_adapter_size",
    "check_advantages",
    "check_answer_f1",
    "check_ask",
    "check_attend",
    "check_back_translation_loss",
    "check_beam_step",
    "check_best_drawing",
    "check_best_stretch",
    "check_bleu",
    "check_break_even",
    "check_by_bayes",
    "check_by_suggesting",
    "check_causal_mask",
    "check_chain",
    "check_chain_losses",
    "check_classify",
    "check_conditionals",
    "check_count_weights",
    "check_crossings",
    "check_cut_patches",
    "check_decoder_inputs",
    "check_dot_product_attention",
    "check_elbo",
    "check_estimate",
    "check_exact_loss",
    "check_first_collapse",
    "check_game_loss",
    "check_gap",
    "check_gru_step",
    "check_leaked",
    "check_look_back",
    "check_made_up_pairs",
    "check_matching_loss",
    "check_mean_reciprocal_rank",
    "check_mixed_group",
    "check_nearest_units",
    "check_patch_log_probs",
    "check_penalties",
    "check_perplexity",
    "check_product_complexity",
    "check_read",
    "check_reconstruction_scores",
    "check_relabel",
    "check_return_probability",
    "check_round_trip_filter",
    "check_sample_bound",
    "check_share",
    "check_spectra",
    "check_temperature",
    "check_tie",
    "check_tied_complexity",
    "check_token_loss",
    "check_without_penalty",
    "solution",
    "with_adapted",
    "with_attend",
    "with_gru_step",
    "with_patch_log_probs",
]
