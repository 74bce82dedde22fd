"""With tiny models of random weights, and passages of our own. Lesson 18 runs the real ones."""

import json
import math
import sys
import zlib

import numpy as np
import pytest
import torch

from dualkit import DualkitError
from dualkit.experiments import search as experiment
from dualkit.pretrained import hub
from dualkit.retrieval import (
    BM25,
    RANKERS,
    Index,
    Matcher,
    Matching,
    Suggester,
    load_ranker,
    load_selqa,
    rankers,
    reciprocal_rank,
    selqa,
)
from dualkit.training import Schedule, train
from dualkit.visuals import search as figures
from tests import tiny_pretrained

PASSAGES = ["Red boats sail.", "Red red kites fly high.", "Cats nap."]
QUERY = "red boat"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    save = (tiny_pretrained.save_bert, tiny_pretrained.save_t5)
    return [str(one(tmp_path_factory.mktemp("model"), PASSAGES)) for one in save]


@pytest.fixture(autouse=True)
def tiny_models(models, monkeypatch):
    monkeypatch.setattr(rankers, "Matcher", lambda: Matcher(models[0]))
    monkeypatch.setattr(rankers, "Suggester", lambda: Suggester(models[1], ""))
    yield
    rankers.stock_matcher.cache_clear()
    rankers.stock_suggester.cache_clear()


@pytest.fixture
def files(tmp_path, monkeypatch):
    rows = [
        {"article": name, "question": f"{QUERY} {n}", "candidates": [*PASSAGES, name, name], "answers": [n]}
        for n, name in enumerate("abde")
    ]
    assert {zlib.crc32(row["article"].encode()) % 2 for row in rows} == {0, 1}
    (path := tmp_path / "selqa.json").write_text(json.dumps(rows))
    monkeypatch.setattr(selqa, "fetch", lambda *_: [path])


def test_bm25_is_the_formula_written_out():
    def term(documents_with_it, count, length):
        rarity = math.log(1 + (3 - documents_with_it + 0.5) / (documents_with_it + 0.5))
        return rarity * count / (count + 1.2 * (0.5 + 0.5 * length / (10 / 3)))

    assert BM25(PASSAGES, 1.2, 0.5)(QUERY) == pytest.approx([term(2, 1, 3) + term(1, 1, 3), term(2, 2, 5), 0])
    assert load_ranker("bm25")("the", PASSAGES) == load_ranker("bm25")("red", ["", "a", "?"]) == [0, 0, 0]


def test_a_vector_is_the_mean_of_the_encoders_states_whatever_its_batch(models):
    network, tokenizer = hub.load_encoder(models[0]), hub.load_tokenizer(models[0])
    means = [network(**tokenizer(one, return_tensors="pt")).last_hidden_state[0].mean(0) for one in PASSAGES]
    expected = torch.stack([mean / mean.norm() for mean in means])
    assert torch.allclose(Matcher(models[0]).vectors(PASSAGES), expected, atol=1e-5)


def test_the_suggester_scores_the_query_as_transformers_does(models):
    network, tokenizer = hub.load_model(models[1], True), hub.load_tokenizer(models[1])
    reads = [tokenizer(one, text_target=QUERY, return_tensors="pt") for one in PASSAGES]
    expected = [-network(one.input_ids, labels=one.labels).loss.item() * one.labels.numel() for one in reads]
    assert load_ranker("suggester")(QUERY, PASSAGES) == pytest.approx(expected, abs=1e-3)


def test_dual_is_the_weighted_sum_of_its_halves():
    matched, suggested, dual = (np.array(load_ranker(name)(QUERY, PASSAGES)) for name in RANKERS[1:])
    assert dual == pytest.approx((1 - rankers.WEIGHT) * matched + rankers.WEIGHT * suggested)


@pytest.mark.parametrize("name", RANKERS)
def test_every_ranker_takes_odd_passages_and_agrees_with_the_index(name):
    rank = load_ranker(name)
    scores = rank(QUERY, [*PASSAGES, " ", "東京 </s> $x^$"])
    assert rank(QUERY, []) == [] and np.isfinite(scores).all() and scores[3] == min(scores)
    best = PASSAGES[np.argmax(rank(QUERY, PASSAGES))]
    assert Index(PASSAGES).search(QUERY, name, 1)[0].text == best
    for query, passages, message in [
        ("", PASSAGES, "blank"),
        (QUERY, "Cats.", "list"),
        ("a " * 999, [], "limit"),
    ]:
        with pytest.raises(DualkitError, match=message):
            rank(query, passages)


def test_a_long_passage_has_its_best_windows_score():
    long, rank = "Cats nap. " * 60 + "Red boats sail. " * 30, load_ranker("matcher")
    assert rank(QUERY, [long]) == pytest.approx([max(rank(QUERY, rankers.windows(long, rankers.WINDOW)))])
    with pytest.raises(DualkitError, match="limit is 20,000"):
        rank(QUERY, [long * 30])
    with pytest.raises(DualkitError, match="Choose from: bm25"):
        load_ranker("bm26")


@pytest.mark.parametrize("seed", range(10))
def test_the_reciprocal_rank_is_that_of_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(4, size=rng.integers(1, 9)).tolist()
    answers = set(rng.choice(len(scores), 2).tolist())
    order = sorted(range(len(scores)), key=lambda n: -scores[n])
    assert reciprocal_rank(scores, answers) == pytest.approx(1 / (1 + min(map(order.index, answers))))


def test_the_matcher_learns_its_queries_and_leaves_the_index(models):
    matcher, index, examples = (
        Matcher(models[0]),
        torch.eye(3, 16),
        [("sail", 2), ("nap", 0), ("fly high", 1)],
    )
    objective = Matching(matcher, index.clone())
    train(objective, objective.batches(examples), Schedule(60, 0.02), callbacks=[])
    assert matcher.log_probs([query for query, _ in examples], index).argmax(1).tolist() == [2, 0, 1]
    assert torch.equal(objective.index, index)


def test_suggestions_come_in_the_order_of_their_round_trips():
    index = Index(PASSAGES)
    queries, chances = zip(*index.suggest(PASSAGES[1], 4))
    back = [torch.tensor(load_ranker("matcher")(query, PASSAGES)).softmax(0)[1].item() for query in queries]
    assert chances == pytest.approx(sorted(back, reverse=True), abs=1e-4) and len(chances) > 1


def test_the_two_parts_share_no_article(files):
    dev, test = load_selqa("dev"), load_selqa("test")
    assert {*dev.passages} & {*test.passages} == {*PASSAGES} and len(dev.questions + test.questions) == 4
    assert all(len(one.section) == 4 and one.answers[0] in one.section for one in test.questions)


@pytest.mark.slow
def test_the_experiment_measures_what_load_ranker_does(files, models, tmp_path, monkeypatch):
    settings = {
        "Matcher": lambda: Matcher(models[0]),
        "SCHEDULE": Schedule(1),
        "SEEDS": (1,),
        "RATES": (1e-5,),
    }
    for name, value in {**settings, "WEIGHTS": (rankers.WEIGHT,)}.items():
        monkeypatch.setattr(experiment, name, value)
    monkeypatch.setattr(experiment.Part, "chosen", property(lambda part: part.suggestions[:2]))
    runs, (passages, questions) = experiment.search(tmp_path)[1], load_selqa("test")
    for name in RANKERS[1:]:
        ranks = [reciprocal_rank(load_ranker(name)(one.text, passages), one.answers) for one in questions]
        (run,) = (run for run in runs if (run.setting, run.method) == (experiment.ALL, name))
        assert run.metrics["MRR"] == pytest.approx(100 * np.mean(ranks))


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_text_file_as_people_save_it(encoding, end):
    content = end.join(["Café", "", "Red boats", "sail. Cats nap.", "- kites", "- rain"]).encode(encoding)
    assert figures.sentences_in("a.txt", content) == [
        "Café",
        "Red boats sail.",
        "Cats nap.",
        "- kites",
        "- rain",
    ]


def test_the_widget_searches_an_upload_as_text_and_names_a_bad_one():
    explorer = figures.search_explorer(Index(PASSAGES), QUERY)

    def upload(name, content):
        file = {
            "name": name,
            "type": "",
            "size": len(content),
            "last_modified": 0,
            "content": memoryview(content),
        }
        explorer.controls["upload"].set_state({"value": [file]})
        return explorer.view.value

    assert "&lt;b&gt;Ice&lt;/b&gt; costs $x^$." in upload("mine.txt", b"<b>Ice</b> costs $x^$.")
    assert "&lt;b&gt; has no text" in upload("<b>", b" ") and "the limit is 400" in upload(
        "big", b"a " * 10**6
    )
    assert {"lesson 1", "lesson 15"} < set(figures.lesson_sentences().values())


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "bm25s", None)
    with pytest.raises(DualkitError, match="pip install bm25s PyStemmer"):
        BM25(PASSAGES)
