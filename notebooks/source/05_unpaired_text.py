# %% [markdown]
# # 5. Language models and back-translation
#
# **What can a translator learn from text that nobody has translated?**
#
# The attention models of lesson 4 had thousands of translated sentences. For most pairs of languages nobody has that much *parallel data*, which makes them *low-resource*. But *monolingual data*, plain text in one language, is cheap. In this lesson we take nearly all the translations away, watch our model suffer, and then find two uses for monolingual data: a language model, which scores sentences for fluency, and back-translation, which turns them into training pairs. The dual game of lesson 6 is built from these two.
#
# - **You need:** teacher forcing and cross-entropy from lesson 2, and BLEU and the bootstrap from lesson 3.
# - **You will be able to:** train a language model and measure its perplexity, back-translate once or again and again, and test either against a fair control.
# - **Time:** about 75 minutes, of which the computer needs one.

# %% tags=["live"]
import copy
import os
from collections import Counter

import torch

from dualkit import evaluation, exercises, visuals
from dualkit.corpora import Batches
from dualkit.course.dual_game.results import methods_table
from dualkit.course.lesson import start
from dualkit.course.unpaired_text import figures
from dualkit.experiments.starts import load_start
from dualkit.models import (
    Architecture,
    build_language_models,
    load_language_models,
    load_pair,
)
from dualkit.objectives import (
    BackTranslation,
    LanguageModelling,
    PseudoNMT,
    Supervised,
    back_translate,
)
from dualkit.training import Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="The methods run on Multi30k's captions, for up to 15 times as many updates.",
)

# %% [markdown]
# ## Few pairs, much text
#
# We go on with the **synthetic** phrasebook, but keep only 300 of its pairs. So that you need not wait, a pair of attention GRUs has already been trained on them, until it stopped improving. A model from which other training goes on is called a *warm start*.

# %% tags=["live"]
start_name = lesson.pick(quick="phrasebook-start", full="small-supervised")
corpus, warm, _ = load_start(start_name, lesson.device)

figures.few_pairs_diagram(corpus)

# %% [markdown]
# Only the left-hand block is parallel. The other two are the monolingual data, which the code calls `unpaired`. They come from different pairs, of which one half lost its French and the other its English. So no monolingual sentence has its translation hidden on the other side, and no method can cheat by finding it. Here is what 300 pairs buy.

# %% tags=["live"]
english, french = lesson.pick(
    quick=("a painter eats two small pears", "un peintre mange deux petites poires"),
    full=(
        "A painter is eating two small pears.",
        "Un peintre mange deux petites poires.",
    ),
)

validate_on_test = evaluation.validator(warm, corpus.test)
scores = validate_on_test()
print(f"Test BLEU into French:  {scores['en→fr']:.1f}")
print(f"Test BLEU into English: {scores['fr→en']:.1f}")
visuals.translation_picture(english, warm.translator("fr")(english), french)

# %% [markdown]
# French is the harder of the two to write. Our painter eats a church (*église*). The model has the shape of a French sentence, but not all the words. Word frequencies are very uneven: a few words are everywhere, and most are rare. Let us count how often the model has met each French token of its vocabulary, and how often it *could* have.

# %% tags=["live"]
tokenizer = warm.tokenizers[1]
bands = {
    "never": (0, 0),
    "1 or 2": (1, 2),
    "3 to 9": (3, 9),
    "10 or more": (10, torch.inf),
}


def count_tokens(texts):
    return Counter(token for text in texts for token in tokenizer.encode(text))


parallel_counts = count_tokens([y for _, y in corpus.train])
monolingual_counts = count_tokens(corpus.unpaired[1])
vocabulary = parallel_counts.keys() | monolingual_counts.keys()


def shares(counts):
    """The percentage of the vocabulary that falls into each band."""
    times_seen = [counts[token] for token in vocabulary]
    return [
        100 * sum(low <= times <= high for times in times_seen) / len(times_seen)
        for low, high in bands.values()
    ]


visuals.bar_chart(
    list(bands),
    {
        "in the pairs": shares(parallel_counts),
        "in the monolingual French": shares(monolingual_counts),
    },
    x_label="times seen",
    y_label="% of French tokens",
    title=f"Live: {corpus.name}",
    digits=0,
)

# %% [markdown]
# More than half of the vocabulary occurs in the pairs twice or less. In the monolingual data most of it is common. That text cannot say that *poires* means pears. But it does say that the word is feminine and plural, and that people eat *poires* and never an *église*. How do we get such knowledge out?
#
# ## A language model
#
# A **language model** (LM) gives a probability $P(y)$ to any sentence $y$. It does so as our decoders do, one token after another:
#
# $$\log P(y) = \sum_{j=1}^{|y|} \log P(y_j \mid y_{<j}).$$
#
# The length $|y|$ counts the end mark. Compare this with a translator's $\log P(y_j \mid y_{<j}, x)$. A language model is a decoder with no source $x$, so it needs no translations.
#
# The quantity $-\log P(y_j \mid y_{<j})$ measures the model's surprise at a token, and is called the token's *surprisal*. Its mean is the cross-entropy of lesson 2. The usual score of a language model is its **perplexity**, which is $e$ to the power of the mean surprisal over all $N$ tokens of a held-out text:
#
# $$\text{perplexity} = \exp\Big(-\frac1N \sum \log P(y_j \mid y_{<j})\Big).$$
#
# ### By hand
#
# Suppose that a model reads *le chat dort* (the cat sleeps) like this.
#
# | token | le | chat | dort | end mark |
# |---|---|---|---|---|
# | probability | 1/2 | 1/16 | 1/4 | 1/2 |
# | surprisal | 0.69 | 2.77 | 1.39 | 0.69 |
#
# The sentence has the probability $1/256$. The mean surprisal is $1.39$, and the perplexity is $e^{1.39} = 256^{1/4} = 4$. So the model is as uncertain as if it chose among four equally likely tokens at every step. Lower is better: 1 is certainty, and blind guessing scores the size of the vocabulary. Since it counts tokens, perplexity compares two models only if they share a tokenizer.
#
# ### Exercise 1: perplexity
#
# Compute the perplexity of a padded batch. Every real token counts once, whichever sentence it is in.
#
# <details><summary>Hint</summary>
#
# The $N$ of the formula counts the real tokens of the whole batch. Would the mean of each sentence's own mean give every token the same weight?
#
# </details>


# %% tags=["exercise"]
def perplexity(log_probs, mask):
    """Each token's log_probs [B, T], mask [B, T] (False at padding) → one number."""
    raise NotImplementedError


# %% tags=["solution"]
def perplexity(log_probs, mask):
    """Each token's log_probs [B, T], mask [B, T] (False at padding) → one number."""
    return (-log_probs[mask].mean()).exp()


# %%
exercises.check_perplexity(perplexity)

# %% [markdown]
# Our language model is a single GRU. We train one for each language, on the monolingual data alone.

# %% tags=["live"]
small_gru = lesson.pick(
    quick=Architecture(embedding=48, hidden=96, dropout=0.0), full=Architecture()
)
language_models = build_language_models(warm.tokenizers, small_gru, lesson.seed)
text_batches = Batches(
    corpus,
    warm.tokenizers,
    size=1,  # a language model reads no pairs
    unpaired_size=lesson.pick(quick=32, full=64),
    seed=lesson.seed,
)
text_schedule = Schedule(
    steps=lesson.steps(quick=300, full=1500),
    learning_rate=0.012,
    validations=4,
    seed=lesson.seed,
)
text_history = lesson.train(
    LanguageModelling(*language_models),
    text_batches,
    text_schedule,
    validate=evaluation.language_validator(language_models, warm.tokenizers, corpus),
    callbacks=[visuals.LiveCurve("Language models", score="perplexity")],
)

# %% [markdown]
# Both losses fall fast, and then slowly; as always, `x` is English and `y` is French. Is the perplexity on the right a good one? We need something to compare it with. A *uniform* model guesses blindly. A *unigram* model knows how common each token is, and nothing about their order.

# %% tags=["live"]
french_model = language_models[1]
test_french = [y for _, y in corpus.test]
test_tokens = [token for y in test_french for token in tokenizer.encode(y)]

# Adding 1 to every count keeps an unseen token's probability above zero.
frequencies = torch.tensor([monolingual_counts[t] + 1.0 for t in range(len(tokenizer))])
unigram_log_probs = (frequencies / frequencies.sum()).log()
perplexities = {
    # The padding and the start mark are never written.
    "uniform": len(tokenizer) - 2,
    "unigram": (-unigram_log_probs[test_tokens].mean()).exp().item(),
    "our GRU": evaluation.perplexity(french_model, tokenizer, test_french),
}

ratio = perplexities["unigram"] / perplexities["our GRU"]
lesson.conclude(
    ratio,
    at_least=4,
    then=f"Knowing the words so far divides the perplexity by {ratio:.0f}.",
    otherwise="In this run, the GRU has learned little more than "
    "which words are common.",
)
visuals.bar_chart(
    list(perplexities),
    {"French": list(perplexities.values())},
    x_label="model",
    y_label="test perplexity",
    title="Live: French",
)

# %% [markdown]
# Frequencies take us part of the way, and context takes us much further. No model could reach 1, because nothing in *le chat voit un …* (the cat sees a …) says which animal comes next.
#
# Now we can use the language model to score sentences for *fluency*. Here is the surprisal of each token of a right sentence ("the woman buys a red car"), and of the same words in the English order, with the colour before the noun.

# %% tags=["live"]
right, wrong = lesson.pick(
    quick=("la femme achète une voiture rouge", "la femme achète une rouge voiture"),
    full=("Une femme lave une voiture rouge.", "Une femme lave une rouge voiture."),
)
right_perplexity = evaluation.perplexity(french_model, tokenizer, [right])
wrong_perplexity = evaluation.perplexity(french_model, tokenizer, [wrong])

lesson.conclude(
    wrong_perplexity / right_perplexity,
    at_least=1.5,
    then="The language model prefers the French word order.",
    otherwise="In this run, the language model can hardly tell the two apart.",
)
orders = {"French order": right, "English order": wrong}
visuals.surprise_picture(french_model, tokenizer, orders)

# %% [markdown]
# The two panels agree as far as *une*. Then the lower one jumps at *rouge*, which may not stand there, and again at the noun after it. Nobody gave the model a rule about adjectives.
#
# The widget has two larger language models, trained on real image captions. It starts on a sentence in which no token has a high surprisal. Type one and press Enter. Swap two words, or write "Two dog", and see which bar grows. Then try a correct sentence that is no caption, such as "I disagree with you." What does the model really measure?

# %% tags=["live"]
visuals.surprise_explorer(
    load_pair("small-supervised", lesson.device),
    load_language_models("small-supervised", lesson.device),
    "Two dogs are chasing a yellow ball.",
    reverse_text="Deux chiens courent après une balle jaune.",
)

# %% [markdown]
# It measures how *typical* a sentence is of its training text, which is not quite the same as how correct. And it has a second limit, which will matter in lesson 6: it never sees the source. A fluent sentence about the wrong thing scores as well as the right translation, so a language model alone cannot teach translation.
#
# It needs a partner that checks the meaning, and the dual model is one. By Bayes' rule, $P(y \mid x) \propto P(y)\, P(x \mid y)$: a good translation $y$ is fluent, and the source $x$ can be recovered from it. Choosing translations by that product is called the **noisy channel** model, and statistical translation was built on it. Lesson 6 makes a reward out of the same two factors, and [lesson 8](08_dual_supervised.ipynb) ranks a beam's candidates with them.
#
# ## Back-translation
#
# The second use of monolingual data is bolder. Training needs pairs, and we own two translators. Why not let them make some?
#
# Say that we want a better English→French model. There are two ways to get a pair for it. We could translate real English, and train on the model's own French. That is called *self-training*. It needs no second model, and with enough noise, such as dropout, it can help (He and others 2020). But its targets are the model's own output, mistakes included. Or we could start from real *French*, and let the other model generate the English. That is **back-translation**, and a pair with one generated side is called a **synthetic pair**. (The phrasebook is synthetic in another sense. In our experiments, its sentences play the part of real ones.)

# %%
figures.back_translation_diagram()

# %% [markdown]
# This is a round trip from a real sentence $s$, here a French one. Its **forward model** generates the sentence in the middle, $m$. Its **backward model** learns to reconstruct $s$ from $m$, by descending the ordinary loss $-\log P(s \mid m)$. In the package's code these two are nicknamed `writer` and `reader`, and synthetic pairs are `made_up`.
#
# Take care with these names when you read papers. We name the two models by their order in the round trip, as papers on dual learning do. Papers on back-translation look from the model that is being trained, and so call the one that generates its sources the *reverse* or backward model.
#
# The forward model's mistakes all land on the *source* side of the synthetic pair. The backward model may be given "the cat dark sleeps", but what it is trained to write is always real French, with its genders, its word order and its rare words. And this is our first real use of duality: each direction makes the training data of the other.
#
# ### Exercise 2: synthetic pairs
#
# Make training pairs for the English→French model out of a list of real French sentences.
#
# <details><summary>Hint</summary>
#
# `to_english.translate(texts)` returns a list. Which language is the source of the model that we want to train?
#
# </details>


# %% tags=["exercise"]
def made_up_pairs(french, to_english):
    """A list with a (source, target) pair for each text in `french`."""
    raise NotImplementedError


# %% tags=["solution"]
def made_up_pairs(french, to_english):
    """A list with a (source, target) pair for each text in `french`."""
    return list(zip(to_english.translate(french), french))


# %%
exercises.check_made_up_pairs(made_up_pairs)

# %% [markdown]
# The package's `back_translate` does that for all the monolingual data, in both languages. Here are the first few short pairs that it makes for English→French.

# %% tags=["live"]
back_translated = back_translate(warm, corpus)
synthetic_pairs = zip(back_translated.made_up[1], corpus.unpaired[1])
short = [(m, s) for m, s in synthetic_pairs if len(s.split()) in (7, 8)]

visuals.Table(["synthetic source", "real target"], short[:6])

# %% [markdown]
# Half of these sources are right. The others have a wrong word or two: *bons* is not "small" but "good". Every target is flawless. Training on such a fixed set beside the real pairs is back-translation as it was first proposed. The paper on the dual game calls it **pseudo-NMT**, and so will we (NMT is short for neural machine translation).
#
# ### Iterative back-translation
#
# Pseudo-NMT keeps the warm start's mistakes for ever. Yet both models are improving: a better French→English model would make better sources for English→French, which would make better sources in return. So **iterative back-translation** makes its synthetic pairs again as the models improve. Ours throws them away after every update, and generates the next ones with the models as they are now, which is also called *online* back-translation.
#
# ### Exercise 3: the loss of back-translation
#
# Write one direction's loss, on tensors this time; `writer` is the forward model, and `reader` the backward model. You will train a real pair with it. Three calls do it:
#
# - `model.generate(sources).tokens` holds greedy translations, `[B, 1, T]`. No gradient flows through them.
# - `model.log_prob(sources, targets)` scores the targets by teacher forcing.
# - `.loss(0.1)` of those scores is their cross-entropy per token, with a label smoothing of 0.1.
#
# <details><summary>Hint</summary>
#
# Follow the diagram, and ask of each model whether the real sentences are its sources or its targets. `log_prob` takes tensors of two dimensions.
#
# </details>


# %% tags=["exercise"]
def back_translation_loss(writer, reader, sentences):
    """The backward model's loss on real monolingual `sentences` [B, S]."""
    raise NotImplementedError


# %% tags=["solution"]
def back_translation_loss(writer, reader, sentences):
    """The backward model's loss on real monolingual `sentences` [B, S]."""
    middle = writer.generate(sentences).tokens[:, 0]
    return reader.log_prob(middle, sentences).loss(0.1)


# %%
loss_solved = exercises.check_back_translation_loss(back_translation_loss)
print(loss_solved)

# %% [markdown]
# Here is the package's version. Each update adds up three losses: that of a batch of real pairs, and that of a batch of synthetic pairs in each direction. Here the real pairs are the only evidence of which word means which, so we keep them in. (Lesson 19 finds that evidence in monolingual data, and then back-translates with no real pair at all.)

# %%
visuals.show_source(BackTranslation.forward, BackTranslation.made_up_loss)

# %% [markdown]
# ## A fair test
#
# It is tempting to train on, and compare the result with the warm start. But then a gain might come from nothing more than longer training. So we also train a **control**: the same warm start, the same batches of real pairs, the same schedule and number of updates, and no monolingual data. Each run is validated at its start too (`guard=True`), and keeps its best weights, so the control cannot lose by training too long.

# %% tags=["live"]
paired_size = lesson.pick(quick=16, full=32)
unpaired_size = lesson.pick(quick=24, full=40)
schedule = Schedule(
    steps=lesson.steps(quick=80, full=1200),
    learning_rate=lesson.pick(quick=0.01, full=0.003),
    weight_decay=0.1,
    validations=4,
    seed=lesson.seed,
)


def train_on(title, method, data=corpus):
    """A copy of the warm start after this method, and the history of its training."""
    pair = copy.deepcopy(warm)
    history = lesson.train(
        method(pair),
        Batches(data, warm.tokenizers, paired_size, unpaired_size, seed=lesson.seed),
        schedule,
        validate=evaluation.validator(pair, corpus.validation[:200]),
        callbacks=[],
        guard=True,
    )
    print(f"{title}: {history}")
    return pair, history


# %% tags=["live"]
control = train_on("control", Supervised)
pseudo = train_on("pseudo-NMT", PseudoNMT, data=back_translated)

# %% [markdown]
# If you solved exercise 3, the third run learns with *your* loss.


# %% tags=["live", "yours"]
class YourBackTranslation(BackTranslation):
    def made_up_loss(self, batch, side):
        forward, backward = self.pair.there_and_back(side)
        return back_translation_loss(forward, backward, batch.unpaired[side])


print("With your loss." if loss_solved else "With the package's loss.")
iterative_method = YourBackTranslation if loss_solved else BackTranslation
iterative = train_on("iterative", iterative_method)

# %% tags=["live"]
runs = {"control": control, "pseudo-NMT": pseudo, "iterative": iterative}
pairs = {"warm start": warm}
curves = {}
for title, (trained, history) in runs.items():
    pairs[title] = trained
    curves[title] = history.curve("score")

visuals.line_chart(
    curves,
    x_label="updates",
    y_label="validation BLEU, mean of directions",
    title=f"Live: {corpus.name}",
    from_zero=False,
)

# %% [markdown]
# All three curves begin at the warm start (the axis does not begin at zero), and dip while the learning rate is high. The control has nothing left to learn from its 300 pairs, and ends about where it began. (If it never beats its start, the guard makes it the warm start again.) The two that use monolingual data climb well above it. Now for the test set, with the bootstrap of lesson 3.

# %% tags=["live"]
gains = {}
intervals = {}
for to in ("fr", "en"):
    direction = warm.translator(to).direction
    sources, references = evaluation.sources_and_references(warm, corpus.test, to)
    control_outputs = pairs["control"].translator(to).translate(sources)
    for title in ("pseudo-NMT", "iterative"):
        outputs = pairs[title].translator(to).translate(sources)
        gain = evaluation.paired_bootstrap(outputs, control_outputs, references)
        gains[title, direction] = gain.difference
        intervals[f"{title}, {direction}"] = (gain.difference, gain.low, gain.high)

lesson.conclude(
    min(gains["pseudo-NMT", "en→fr"], gains["iterative", "en→fr"]),
    at_least=lesson.pick(quick=10, full=1),
    then="Into French, both methods are well ahead of the control.",
    otherwise="In this run, at least one method gains little into French.",
)
lesson.conclude(
    gains["iterative", "fr→en"] - gains["pseudo-NMT", "fr→en"],
    at_least=0.3,
    then="Into English, iterating does better than back-translating once.",
    otherwise="In this run, iterating is no better into English "
    "than back-translating once.",
)
visuals.interval_chart(
    intervals,
    x_label="test BLEU over the control, with 95% intervals",
    title=f"Live: {corpus.name}",
)

# %% [markdown]
# A dot to the right of the dashed line is a gain, and it is filled if its interval excludes zero. The two directions fare very differently. Into French the two methods are about level, and the gain is large: that is our weaker model, and its synthetic pairs come from the stronger one. Into English, pseudo-NMT gains little or nothing, probably because it is stuck with the *weaker* model's pairs. Iterating lets it profit as its partner improves. Let us go back to our painter, and try a harder sentence too.

# %% tags=["live"]
harder, answer = lesson.pick(
    quick=(
        "the doctor repairs a heavy suitcase",
        "le médecin répare une valise lourde",
    ),
    full=(
        "The doctor repairs a heavy suitcase.",
        "Le médecin répare une valise lourde.",
    ),
)
rows = [
    (title, *pair.translator("fr").translate([english, harder]))
    for title, pair in pairs.items()
]
visuals.Table(["model", english, harder], [*rows, ("reference", french, answer)])

# %% [markdown]
# Compare each row with the last. The pears (*poires*) are within reach, but the warm start's doctor "helps a sad woman", and monolingual data does not put that right. Back-translation spreads knowledge that one of the two models already has. The 300 pairs have *valise* (suitcase) only once, and *lourde* (heavy) never. For a word that it has not learned, the forward model puts some other word, and the backward model faithfully learns that wrong pair.
#
# ## On real captions
#
# The phrasebook is a kind world, with few words and strict rules. These are the **recorded** results on Multi30k. *Small* has 3,000 pairs and 13,000 monolingual sentences in each language. *Large* has 15,000 and 7,000. The figures are means of three seeds, and in brackets is the gain over the control. In Small the control has more dropout than the others, since each has what suited it on the validation set.

# %%
methods_table(["warm start", "control", "pseudo-NMT", "iterative back-translation"])

# %% [markdown]
# With few pairs, back-translating once is worth about four points of BLEU, and iterating adds nearly one more. With five times the pairs and about half the monolingual data, the gain shrinks to about a point, and iterating adds nothing clear. Large also had fewer further updates. Now compare Large's control with the best that Small can do: 12,000 more *real* pairs are worth more than 26,000 monolingual sentences.
#
# Is the second model needed for that? In Small, on one seed, we gave the same monolingual text to three untuned rivals that have none. Self-training gained nothing, reranking by a language model under half a point, and training the model to copy that text at most one point. `dualkit reproduce monolingual-rivals` repeats them.
#
# ## Summary
#
# - A language model is a decoder without a source. It learns from monolingual data, and says how typical a sentence is. The noisy channel multiplies its $P(y)$ by the dual model's $P(x \mid y)$.
# - Perplexity is $e$ to the mean surprisal per token. It compares models only under one tokenizer.
# - Back-translation makes synthetic pairs, with a generated source and a real target. Each direction supplies the other's.
# - Pseudo-NMT makes them once. Iterative back-translation makes them afresh, so that the two models lift each other.
# - A gain counts only against a control with the same start and the same number of updates.
#
# ## Reading
#
# - Brown, Della Pietra, Della Pietra and Mercer (1993), *The Mathematics of Statistical Machine Translation*: the noisy channel.
# - Bengio, Ducharme, Vincent and Jauvin (2003), *A Neural Probabilistic Language Model*.
# - Sennrich, Haddow and Birch (2016), *Improving Neural Machine Translation Models with Monolingual Data*: back-translation.
# - Hoang, Koehn, Haffari and Cohn (2018), *Iterative Back-Translation for Neural Machine Translation*.
# - He, Gu, Shen and Ranzato (2020), *Revisiting Self-Training for Neural Sequence Generation*: why a model can gain from its own output.
# - Edunov, Ott, Auli and Grangier (2018), *Understanding Back-Translation at Scale*: what noise in the synthetic source does.
#
# **Next:** in back-translation only the backward model learns from a round trip. The forward model never hears whether it did well, and our language model stood idle. [Lesson 6](06_dual_game.ipynb) asks: *can a translator learn from a score, when nobody shows it the answer?*
