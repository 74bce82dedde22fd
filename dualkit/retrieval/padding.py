"""A batch is padded to its longest text, so one long text can make nine short ones slow."""

from collections.abc import Iterator, Sequence

MOST_PADDED = 1.5  # the longest text of a batch, as a multiple of its shortest


def batches_by_length(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """The places of the texts, in batches of up to `size` that are of about one length."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        too_long = batch and lengths[place] > MOST_PADDED * lengths[batch[0]]
        if too_long or len(batch) == size:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
