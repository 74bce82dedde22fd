"""Teaching a translator to carry numbers and unknown names across, and testing that.

A corpus has few numbers, and nearly everyone in Tatoeba is called Tom. So a model
learns each of those by heart, and never learns to copy. The cure is data augmentation:
where both sides of a pair have the same name or number, swap in another on both.
"""

import random
import re
from collections.abc import Callable, Sequence

from dualkit.corpora import Pair, load_cmudict
from dualkit.models import DualPair, Search, Translator

# Real names, which the augmentation never uses.
VALIDATION_NAMES = """
    Aarav Abebe Adaeze Agnieszka Akira Alejandro Amara Anneke Baraka Bogdan Chiara
    Dariush Deepak Efua Eilidh Farida Gunnar Haruto Ibrahim Ingrid Jelena Kamala Kwame
    Leilani Mahmoud Malik Mirela Naveen Nkechi Oksana Parisa Quentin Rashid Sanjay
    Shirin Tariq Thandiwe Ulrike Wanjiru Yusuf
""".split()  # noqa: SIM905
TEST_NAMES = """
    Aisha Ananya Arash Astrid Ayodele Bilal Bronwen Chidi Chloe Dmitri Ebony Emeka
    Esperanza Fatima Femi Giovanni Gulnara Hamza Hiroshi Imani Ioana Jamal Joaquim
    Kavita Kenji Khadija Lakshmi Lorenzo Mateo Mehmet Mei Nadia Ngozi Niamh Olga Omar
    Pedro Priya Rahul Reza Rosalind Sakura Siobhan Soraya Sven Svetlana Takumi Tendai
    Thiago Uma Valentina Vikram Wei Xavier Ximena Yasmin Yuki Zainab Zoltan Zubair
""".split()  # noqa: SIM905

NUMBER_WORDS = {
    "two": "deux",
    "three": "trois",
    "four": "quatre",
    "five": "cinq",
    "six": "six",
    "seven": "sept",
    "eight": "huit",
    "ten": "dix",
    "twelve": "douze",
    "fifteen": "quinze",
    "twenty": "vingt",
    "thirty": "trente",
    "forty": "quarante",
    "fifty": "cinquante",
}
ONSETS = [*"bdfghjklmnprstvwyz", "", "ch", "sh", "kh", "th", "br", "pr", "x", "q"]
VOWELS = [*"aaaeeiiou", "ai", "ia", "ou", "ee", "y"]
CODAS = ["", "", "", "", *"nnmrlskd"]

# A name, or a number, as it stands in English and as it stands in French.
Slot = tuple[str, str]
# Draws a new name, or a new number.
Maker = Callable[[random.Random], str]


def _alone(word: str) -> re.Pattern[str]:
    """The word, where it is no part of another, or of "twenty-two" or "2:30"."""
    return re.compile(rf"(?<![\w-])(?<!\d[.,: ]){word}(?![\w-]|[.,: ]\d)")


def _once_on_each_side(pair: Pair, slots: Sequence[Slot]) -> list[Slot]:
    return [
        slot
        for slot in slots
        if all(len(_alone(word).findall(text)) == 1 for word, text in zip(slot, pair))
    ]


def name_slots(pair: Pair) -> list[Slot]:
    """The words with a capital that both sentences have."""
    english, french = pair
    words = re.findall(r"\b[A-Z][a-z]{2,}\b", english)
    # The first word has a capital anyway, and French may happen to share it.
    names = [
        word
        for word in words
        if word in french and (word in ("Tom", "Mary") or not english.startswith(word))
    ]
    return _once_on_each_side(pair, [(name, name) for name in names])


def pronoun_slots(pair: Pair) -> list[Slot]:
    """A "He" or "She" that begins both sentences, where a name would do as well."""
    english, french = pair
    slots = [
        (pronoun, pronom)
        for pronoun, pronom in [("He", "Il"), ("She", "Elle")]
        if english.startswith(f"{pronoun} ") and french.startswith(f"{pronom} ")
    ]
    return _once_on_each_side(pair, slots)


def number_slots(pair: Pair) -> list[Slot]:
    """The numbers that both sentences have, in digits or in words."""
    english, french = pair
    if re.search("hundred|thousand|million", english):
        return []
    slots = [(digits, digits) for digits in re.findall(r"\d+", english)]
    slots += [slot for slot in NUMBER_WORDS.items() if slot[1] in french]
    return _once_on_each_side(pair, slots)


def swapped(pair: Pair, slot: Slot, new: str) -> Pair:
    """The pair with `new` in the slot, on both sides."""
    english, french = (_alone(old).sub(new, text) for old, text in zip(slot, pair))
    return english, french


def random_number(rng: random.Random) -> str:
    """A whole number of one to four digits."""
    digits = rng.choice([1, 2, 2, 2, 3, 3, 4, 4])
    return str(rng.randrange(max(2, 10 ** (digits - 1)), 10**digits))


def name_maker(pairs: Sequence[Pair]) -> Maker:
    """Draws a rare word of CMUdict, which is mostly a surname, or random syllables."""
    common = set(re.findall("[a-z]+", " ".join(map(" ".join, pairs)).lower()))
    rare = [word for word, _ in load_cmudict().train if 3 <= len(word) <= 9]
    taken = common | {name.lower() for name in VALIDATION_NAMES + TEST_NAMES}

    def syllable(rng: random.Random) -> str:
        return rng.choice(ONSETS) + rng.choice(VOWELS) + rng.choice(CODAS)

    def make(rng: random.Random) -> str:
        while True:
            if rng.random() < 0.5:
                name = rng.choice(rare)
            else:
                name = "".join(syllable(rng) for _ in range(rng.choice([1, 2, 2, 3])))
            if len(name) > 2 and name not in taken:
                return name.capitalize()

    return make


def hard_name_maker(models: DualPair, make: Maker, tried: int) -> Maker:
    """Tries so many names, and then draws from the third that the models copy worst.

    This is called hard example mining.
    """
    rng = random.Random(1)
    names = [make(rng) for _ in range(tried)]
    english = [f"I like {name}." for name in names]
    french = [f"J'aime {name}." for name in names]
    into_french = models.translator("fr").log_prob(english, french)
    into_english = models.translator("en").log_prob(french, english)
    log_probs = [there + back for there, back in zip(into_french, into_english)]
    hardest_first = [name for _, name in sorted(zip(log_probs, names))]
    hard = hardest_first[: tried // 3]
    return lambda rng: rng.choice(hard)


def new_pairs(
    pairs: Sequence[Pair],
    names: int,
    numbers: int,
    seed: int = 0,
    make_name: Maker | None = None,
) -> list[Pair]:
    """New pairs: so many with other names, and so many with other numbers."""
    rng = random.Random(seed)
    make_name = make_name or name_maker(pairs)
    kinds = [
        (names // 2, name_slots, make_name),
        (names // 2, pronoun_slots, make_name),
        (numbers, number_slots, random_number),
    ]
    made_up = []
    for count, find_slots, make in kinds:
        usable = [(pair, slots) for pair in pairs if (slots := find_slots(pair))]
        for pair, slots in rng.choices(usable, k=count) if usable else []:
            for slot in slots:
                pair = swapped(pair, slot, make(rng))
            if rng.random() < 0.5:  # Tatoeba's prices are nearly all in dollars
                pair = swapped(pair, ("dollars", "dollars"), "euros")
            made_up.append(pair)
    return made_up


def carried(
    translator: Translator, pairs: Sequence[Pair], names: Sequence[str], search: Search
) -> dict[str, float]:
    """The percentage of new names, and of new numbers, that reach the translation.

    Each held-out pair that has a name, or a number, is tried with five others.
    """
    rng = random.Random(0)
    side = 0 if translator.source == "en" else 1
    kinds: dict[str, tuple[Callable[[Pair], list[Slot]], Callable[[], str]]] = {
        "names": (name_slots, lambda: rng.choice(names)),
        "numbers": (number_slots, lambda: random_number(rng)),
    }
    measures = {}
    for kind, (find_slots, make) in kinds.items():
        sources = []
        wanted = []
        for pair in pairs:
            for slot in find_slots(pair)[:1] * 5:
                wanted.append(make())
                sources.append(swapped(pair, slot, wanted[-1])[side])
        outputs = translator.translate(sources, search)
        found = [bool(_alone(new).search(text)) for new, text in zip(wanted, outputs)]
        if found:
            measures[f"{kind} carried"] = 100 * sum(found) / len(found)
            measures[f"{kind} tried"] = len(found)
    return measures
