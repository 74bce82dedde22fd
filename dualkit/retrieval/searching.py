"""Searching many passages. The matcher reads each once, and the slow suggester only a shortlist."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualkit.errors import DualkitError, require_one_of, require_positive
from dualkit.pretrained.passages import windows
from dualkit.retrieval.keywords import BM25
from dualkit.retrieval.rankers import (
    RANKERS,
    WEIGHT,
    WINDOW,
    both_ways,
    require_query,
    require_texts,
    stock_matcher,
    stock_suggester,
)

SHORTLIST, MOST_PASSAGES = 10, 5000


class Hit(NamedTuple):
    text: str
    score: float


class Index:
    """Each different passage stands in it once, and a long one as several windows."""

    def __init__(self, passages: Sequence[str]) -> None:
        require_texts(passages)
        self.passages = list(dict.fromkeys(part for text in passages for part in windows(text, WINDOW)))
        if not 1 <= len(self.passages) <= MOST_PASSAGES:
            raise DualkitError(f"An index holds 1 to {MOST_PASSAGES:,} passages, not {len(self.passages):,}.")
        self.keywords, self.vectors = BM25(self.passages), stock_matcher().vectors(self.passages)

    def search(self, query: str, ranker: str = "dual", count: int = 5) -> list[Hit]:
        """The best passages first. BM25 leaves out those that have none of the query's words."""
        require_one_of("ranker", ranker, RANKERS)
        require_query(query)
        require_positive(count=count)
        by_words = ranker == "bm25"
        first = (
            self.keywords(query) if by_words else stock_matcher().log_probs([query], self.vectors)[0].numpy()
        )
        places = np.argsort(-first, kind="stable")[: max(count, SHORTLIST)]
        texts, scores = [self.passages[n] for n in places], first[places].astype(float)
        if ranker in ("suggester", "dual"):
            suggested = stock_suggester().log_probs([query] * len(texts), texts)
            scores = both_ways(scores, suggested, WEIGHT if ranker == "dual" else 1.0)
        hits = [Hit(*hit) for hit in zip(texts, scores.tolist()) if hit[1] or not by_words]
        return sorted(hits, key=lambda hit: -hit.score)[:count]

    def suggest(self, passage: str, count: int = 6, seed: int = 0) -> list[Hit]:
        """Queries for one of its passages, best first by the round trip: the matcher's P(passage | query)."""
        if passage not in self.passages:
            raise DualkitError("That passage is not in the index. Take one that `search` has found.")
        (queries,) = stock_suggester().suggest([passage], count, seed)
        back = stock_matcher().log_probs(queries, self.vectors)[:, self.passages.index(passage)].exp()
        return sorted(map(Hit, queries, back.tolist()), key=lambda hit: -hit.score)
