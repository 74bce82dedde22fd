import zipfile
from dataclasses import replace

import pytest

from dualkit import DualkitError
from dualkit.corpora import Corpus, load_phrasebook, load_tatoeba
from dualkit.course.common import everyday
from dualkit.files import DATA
from dualkit.models import Beam, load_pair
from tests.tiny import architecture

CREDIT = "CC-BY 2.0 (France) Attribution: made up for this test #{}"
FRENCH = [
    (f"I have {n} cats.", f"{start} {n} chats.")
    for n in range(60)
    for start in ("J'ai", "Je possède")
]
PERSIAN = [(f"I have {n} cats.", f"من {n} گربه دارم.") for n in range(0, 120, 20)]


def lines(pairs):
    return "".join(f"{x}\t{y}\t{CREDIT.format(n)}\n" for n, (x, y) in enumerate(pairs))


@pytest.fixture
def tatoeba(tmp_path, monkeypatch):
    monkeypatch.setenv("DUALKIT_DATA", str(tmp_path))
    folder = tmp_path / "tatoeba"
    folder.mkdir()
    with zipfile.ZipFile(folder / "fra-eng.zip", "w") as archive:
        archive.writestr("fra.txt", lines(FRENCH))
        archive.writestr("_about.txt", "What this file is.\n")
    (folder / "pes.txt").write_text(lines(PERSIAN), encoding="utf-8")
    return folder


def english(pairs):
    return {x.lower().rstrip(".") for x, _ in pairs}


def test_a_sentences_translations_stay_in_one_split(tatoeba):
    corpus = load_tatoeba("fr", held_out=10)
    splits = corpus.train, corpus.validation, corpus.test
    assert sorted(pair for split in splits for pair in split) == sorted(FRENCH)
    assert sum(len(english(split)) for split in splits) == 60


def test_a_missing_file_is_named(tatoeba):
    with pytest.raises(DualkitError, match=r"Get cmn-eng\.zip"):
        load_tatoeba("zh")


def test_the_mixture_trains_on_nothing_that_is_held_out_of_either_corpus(tatoeba):
    first = load_tatoeba("fr", held_out=10)
    leaks = [
        (first.test[0][0], "Une autre traduction."),
        ("A dog runs.", "Un chien court."),
    ]
    held_out = (
        [("A cow eats.", "Une vache mange.")],
        [(first.train[0][0], "Encore une autre.")],
    )
    second = Corpus("captions", ("en", "fr"), leaks, *held_out)
    triples = everyday.three_ways()
    assert sorted(en for _, en, _ in triples) == [
        "I have 0 cats.",
        "I have 20 cats.",
        "I have 40 cats.",
    ]
    hidden = [
        *first.validation,
        *first.test,
        *second.test,
        *((en, fr) for _, en, fr in triples),
    ]
    trained = english(everyday.mixture(first, second).train)
    assert trained == english([*first.train, *leaks]) - english(hidden)


def test_haste_changes_both_sides_alike_and_only_their_ends():
    typed = everyday.hastily(
        [("Tom sings.", "Tom chante."), ("Who sings?", "Qui chante ?")] * 500
    )
    assert all(
        x.endswith(".") == y.endswith(".") and x[0].isupper() == y[0].isupper()
        for x, y in typed
    )
    assert {x for x, _ in typed[::2]} == {
        "Tom sings.",
        "Tom sings",
        "tom sings.",
        "tom sings",
    }
    assert {x for x, _ in typed[1::2]} == {"Who sings?", "who sings?"}


@pytest.mark.slow
def test_the_experiment_scores_both_pairs_on_both_corpora(
    tatoeba, tmp_path, monkeypatch
):
    monkeypatch.setattr(everyday, "HELD_OUT", 4)
    monkeypatch.setattr(
        everyday, "load_multi30k", lambda: load_phrasebook(train=20, held_out=2)
    )
    schedule = replace(everyday.RECIPE.schedule, steps=2, validations=1)
    recipe = replace(
        everyday.RECIPE, architecture=architecture(), schedule=schedule, vocabulary=150
    )
    rounds = {
        name: replace(one, schedule=schedule, names_tried=min(one.names_tried, 9))
        for name, one in everyday.ROUNDS.items()
    }
    runs = everyday.reproduce(tmp_path / "run", recipe, rounds).runs
    assert len({(run.setting, run.method, run.direction) for run in runs}) == 12
    assert load_pair(tmp_path / "run" / "checkpoint").languages == ("en", "fr")


@pytest.mark.parametrize(
    ("to", "typed"),
    [("fr", "Priya paid 47 euros."), ("en", "Priya a payé 47 euros.")],
)
def test_the_shipped_pair_carries_a_new_name_and_a_number(to, typed):
    output = load_pair("everyday-en-fr").translator(to)(typed)
    assert output.startswith("Priya ")
    assert output.endswith(" 47 euros.")


def test_the_shipped_pair_is_small_and_takes_what_people_type():
    files = (DATA / "checkpoints" / "everyday-en-fr").iterdir()
    assert sum(file.stat().st_size for file in files) <= 7e6
    pair = load_pair("everyday-en-fr")
    for typed in ("I love you.", "I love you", "i love you"):
        assert "aime" in pair.translator("fr")(typed, Beam())
    assert pair.translator("en")("Où est mon chat noir ?", Beam()).endswith(
        "my black cat?"
    )
