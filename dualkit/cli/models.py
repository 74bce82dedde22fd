"""What `--model` names."""

from collections.abc import Sequence

from dualkit.errors import DualkitError, require_one_of
from dualkit.models import DualPair, load_pair
from dualkit.models.checkpoints import is_checkpoint
from dualkit.training import choose_device


def open_pair(
    model: str,
    source: str | None,
    to: str,
    *,
    base: Sequence[str] | None = None,
    both_ways: bool = False,
) -> DualPair:
    """A checkpoint knows its languages. A Hugging Face model has to be told which one it reads."""
    if source == to:
        raise DualkitError(f"--from and --to are both {to}.")
    if source is None or is_checkpoint(model):
        pair = load_pair(model, choose_device(), base=base)
        require_one_of("language", source or to, pair.languages)
        return pair
    if base:
        raise DualkitError(f"--base is for a checkpoint, and {model} is none.")
    from dualkit.pretrained.languages import taught_pair

    return taught_pair(model, source, to, both_ways=both_ways).to(choose_device())
