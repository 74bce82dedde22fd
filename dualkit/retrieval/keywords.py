"""BM25, the baseline of all search: a passage scores by the query's words that it has, rare ones most."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dualkit.extras import extra


def _stems(texts: Sequence[str]) -> list[list[str]]:
    stemmer = extra("Stemmer", "search").Stemmer("english")
    tokenize = extra("bm25s", "search").tokenize
    return tokenize(list(texts), stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)


class BM25:
    """An index of `passages`. `k1` says how much a repeated word counts, and `b` what length costs."""

    def __init__(self, passages: Sequence[str], k1: float = 0.9, b: float = 0.4) -> None:
        self.size, self._index, stems = len(passages), None, _stems(passages)
        if any(stems):
            self._index = extra("bm25s", "search").BM25(k1=k1, b=b)
            self._index.index(stems, show_progress=False)

    def __call__(self, query: str) -> NDArray[np.float32]:
        """A score for each passage: 0 if it has none of the query's words."""
        (stems,) = _stems([query])
        return self._index.get_scores(stems) if stems and self._index else np.zeros(self.size, np.float32)
