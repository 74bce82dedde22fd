# %% [markdown]
# # 1. Duality and round trips
#
# **Can a translator check its own work, with no one to give it the answer?**
#
# You may have tried the trick yourself: translate a message into a language that you cannot read, translate the result back, and see whether your meaning survived. This course turns that habit into a way of training neural networks. It is called *dual learning*, because it needs two tasks, each the reverse of the other.
#
# - **You need:** Python, and the idea of a conditional probability. No French.
# - **You will be able to:** say why labels limit deep learning, name what makes translation hard, recognise a dual pair, and score a round trip without a reference translation.
# - **Time:** about 45 minutes, of which the computer needs less than one.
#
# Every lesson starts with the same two cells. The first is folded away: it installs dualkit where that is missing, as on Colab, and otherwise does nothing. The second is the *set-up*: it imports all that the lesson uses, and picks a scale. At the `"quick"` scale everything runs on a laptop, and up to lesson 13 offline, and that is the scale this text describes. The `"full"` scale is for a GPU, and each set-up says what it changes: mostly, the same cells download real translations and train longer. Run each cell with Shift+Enter.
#
# You may run any cell twice, and stop any cell. A stopped cell has no result, since half a run would mislead, so run it again before you go on. After a restart, or when you come back another day, Python has forgotten everything: run all the cells above the place where you left off.

# %% tags=["live"]
import os

import numpy as np

from dualkit import evaluation, exercises, visuals
from dualkit.corpora import Batches, Phrasebook, load_cmudict, load_multi30k
from dualkit.course.duality import figures, results
from dualkit.course.lesson import start
from dualkit.models import Architecture, build_pair, load_pair
from dualkit.objectives import Supervised
from dualkit.training import ProgressBar, Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="The pair learns Multi30k's captions in place of pronunciations, "
    "for 12 times as many updates.",
)

# %% [markdown]
# ## There and back
#
# The course comes with a trained pair of translators, one for each direction. You will build models like them in lessons 2 to 4. For now they are two functions from text to text.

# %%
pair = load_pair("everyday-en-fr", lesson.device)
to_french = pair.translator("fr")
to_english = pair.translator("en")

french = to_french("A woman is reading a book in the garden.")
print(french)
print(to_english(french))

# %% [markdown]
# That was a *round trip*, or round-trip translation. The model that takes the sentence there is the trip's **forward model**, and the one that brings it back is the **backward model**. Now send a sentence of your own: type it into the box and press Enter.
#
# These models are small. All they have ever read is some 190,000 pairs: short **everyday sentences** from a collection called Tatoeba, and captions of photographs from one called Multi30k. So keep to one short sentence, in plain words. The menu has some to start from. Its last two are news and science, so you can see what happens outside the models' world. Turn the direction round, and it offers French ones.

# %% tags=["live"]
visuals.round_trip_explorer(
    pair,
    examples=[
        "Two kids are following a big dog along the beach.",
        "My sister would like to learn how to cook.",
        "Where did you put my red bicycle?",
        "Could you tell me where I left my blue bag?",
        "Inflation has eroded the savings of pensioners.",
        "Enzymes speed up chemical reactions in the cell.",
    ],
    reverse_examples=[
        "Ma sœur voudrait apprendre à cuisiner.",
        "Où as-tu acheté ce joli chapeau ?",
        "Trois amis attendent le train la nuit.",
    ],
)

# %% [markdown]
# The top row is what went in, the middle row its translation, and the bottom row what came back, with new words dark. Try to find three kinds of trip: one that returns word for word, one that returns the same meaning in other words, and one that loses the meaning.
#
# Notice that you can tell these three apart **without reading the middle row**. You have judged a French translation while knowing only English. The rest of this lesson is about why that is worth so much, and how far it can be trusted.
#
# ## Labels are the bottleneck
#
# Deep learning stands on three things: large models, the computing power to train them, and data.

# %%
figures.three_pillars()

# %% [markdown]
# The bottom line of the figure is where they differ. A larger model is a change of one number in a program, and more computing power can be rented by the hour. But *supervised* learning needs a *label* for every input, meaning the right answer, and labels come from people. Image classifiers learn from millions of named pictures, speech recognition systems from thousands of hours of transcribed sound, and translation systems from tens of millions of translated sentences. For most of the world's languages, and for most specialist subjects, no such collection exists.
#
# How much does that matter? We can measure it, on a task small enough to learn in seconds. CMUdict is a pronouncing dictionary of American English. It pairs each spelling with its *phonemes*, the sounds of the word, such as `K AE T` for "cat". Going from spelling to sound is a miniature translation, with letters in place of words.

# %% tags=["live"]
corpus = lesson.pick(quick=load_cmudict, full=load_multi30k)()
corpus

# %% [markdown]
# We train four models that differ only in how many labelled pairs they see. All have the same size and get the same number of *updates* (steps of gradient descent), so two of the three pillars stay fixed. Then each is tested on words that none of them has seen. Do not worry about the training code yet: lesson 2 takes it apart.

# %%
tokenizers = corpus.learn_tokenizers()
architecture = lesson.pick(
    quick=Architecture(embedding=64, hidden=96), full=Architecture(dropout=0.2)
)
schedule = Schedule(
    steps=lesson.steps(quick=250, full=3000),
    learning_rate=lesson.pick(quick=0.02, full=0.005),
    seed=lesson.seed,
)
progress = lesson.pick(quick=[], full=[ProgressBar()])


def learn_from(count, to=None):
    """New models trained on `count` pairs: into the language `to`, or both ways."""
    models = build_pair(corpus.languages, tokenizers, architecture, lesson.seed)
    few_pairs = corpus.with_few_pairs(count)
    batches = Batches(few_pairs, tokenizers, size=48, seed=lesson.seed)
    lesson.train(Supervised(models, to), batches, schedule, callbacks=progress)
    return models


# %% tags=["live"]
x_language, y_language = corpus.languages
inputs = [x for x, _ in corpus.test]
answers = [y for _, y in corpus.test]
metric = lesson.pick(quick="accuracy", full="bleu")
unit = lesson.pick(quick="% of test words right", full="test BLEU")
sizes = lesson.pick(quick=[100, 400, 1600, 6400], full=[1000, 3000, 10_000, 29_000])

scores = []
for size in sizes:
    # The last pair learns both directions, since we will send words there and back.
    small = learn_from(size, to=None if size == sizes[-1] else y_language)
    predictions = small.translator(y_language).translate(inputs)
    scores.append(evaluation.score(predictions, answers, metric))
    print(f"{size:>6,} pairs: {scores[-1]:.1f}")

# %% tags=["live"]
lesson.conclude(
    scores[-1] - scores[0],
    at_least=12,
    then=f"Labels alone took the score from {scores[0]:.0f} to {scores[-1]:.0f}.",
    otherwise="More labels made little difference in this run. "
    "Did the models get enough updates?",
)
visuals.line_chart(
    {unit: (sizes, scores)},
    x_label="training pairs (log scale)",
    y_label=unit,
    title=f"Live: {corpus.name}",
    log_x=True,
)

# %% [markdown]
# Each step along the horizontal axis multiplies the labels by four. With the fewest pairs the model can do little but memorise them, and it gets almost no new word right. The same model with the same updates does far better once it has more examples. (A word counts as right only if every one of its phonemes is.) Where the curve starts to flatten, another pillar has probably become the limit: a few seconds of training are too short to use so many pairs.
#
# Here is the same experiment on real translation, with the captions of Multi30k. It takes too long for this lesson, so the figure is drawn from a **recorded** run; its title gives the command that repeats it. The score is BLEU, which runs from 0 to 100 and measures how much of the model's translation is also in a person's. Lesson 3 builds it by hand.

# %%
results.data_size_chart()

# %% [markdown]
# The curve climbs in the same way, and the axis is logarithmic again: each further gain has to be paid for with three times as many translations as before. Here too it flattens once the fixed number of updates runs short. A larger model that is trained for longer on the same 29,000 pairs scores about ten points more.
#
# Text *without* labels, meanwhile, costs next to nothing. Every library and website is full of English that nobody has translated, and of French that nobody has translated. Such text is called **monolingual data**, in contrast to the *parallel data* of translated sentence pairs. Where the inputs are not text we say *unpaired data*, as the package's code always does. Supervised learning has no use for it at all. To learn from both kinds at once is called *semi-supervised* learning.
#
# ## What makes translation hard
#
# Why should translation need so many examples? A dictionary has all the words, after all. Look at which word translates which, in three sentences from the course's *phrasebook*. The phrasebook is **synthetic**: a grammar that we wrote, which makes up sentence pairs and knows how their words line up. That record of links is called a *word alignment*.

# %%
book = Phrasebook()
examples = [
    book.align("the man buys a red car", "l'homme achète une voiture rouge"),
    book.align("the woman buys a white hat", "la femme achète un chapeau blanc"),
    book.align("she does not see them", "elle ne les voit pas"),
]
visuals.alignment_picture(examples)

# %% [markdown]
# Two problems show in the picture.
#
# 1. **Choosing the words.** "The" is *l'* in the first sentence and *la* in the second; "a" is *une* and then *un*. The right choice depends on a noun that is still to come. In the third sentence "not" becomes two words, *ne* and *pas*, and "does" becomes nothing.
# 2. **Ordering them.** Wherever lines cross, the order has changed. Words for colours (*rouge*, red; *blanc*, white) follow the French noun, and the pronoun *les* jumps in front of its verb.
#
# Three more do not.
#
# 3. **Evaluating the result.** There is seldom one right answer, so a translation that differs from the *reference*, a person's translation of the same sentence, need not be wrong.
# 4. **Finding the data.** Learning the first two from examples takes parallel data, and we mostly have monolingual data.
# 5. **Covering all the languages.** A hundred languages make 9,900 directions. Between Persian and French we may have to *pivot* through English, and then the second translator inherits the mistakes of the first.
#
# Even our small phrasebook has the third problem. Since it is a grammar with known probabilities, we can ask for *all* the translations of a sentence, each with its exact probability.

# %%
translations = book.translations("you buy a bicycle", to="fr")
visuals.Table(["French y", "P(y | x)"], list(translations.items()), digits=2)

# %% [markdown]
# "You" may be the familiar *tu* or the polite or plural *vous*, and there are two words for a bicycle. All four translations are correct. So we will never think of a translator as a function with one answer. It is a **conditional distribution** $P(y \mid x)$: given a source sentence $x$, it assigns a probability to every target sentence $y$.
#
# ### Exercise 1: count the crossings
#
# An alignment is a set of links $(i, j)$, each joining English word $i$ to French word $j$. Write a function that counts the pairs of links that cross. The checker under it tries several inputs, and tells you if it recognises your mistake. The lesson runs to its end whether or not you solve its exercises.
#
# <details><summary>Hint</summary>
#
# Write out the links of "red car" and *voiture rouge*, and compare their order on each side. Do two links that share a word cross? Count each pair of links once.
#
# </details>


# %% tags=["exercise"]
def crossings(links):
    """The number of pairs of links (i, j) that cross."""
    raise NotImplementedError


# %% tags=["solution"]
def crossings(links):
    """The number of pairs of links (i, j) that cross."""
    return sum(i < k and j > m for i, j in links for k, m in links)


# %% tags=["yours"]
crossings_solved = exercises.check_crossings(crossings)
print(crossings_solved)
if crossings_solved:
    reordered = sum(crossings(example.links) > 0 for example in book.sample(1000))
    print(f"{reordered} of 1,000 phrasebook sentences change their word order.")

# %% [markdown]
# ## Tasks come in pairs
#
# A set of translated sentences trains two models, not one: read it from left to right for English→French, and from right to left for French→English. We call one task the **primal**, $P(y \mid x)$, and its reverse the **dual**, $P(x \mid y)$. Which is which is only a matter of naming. Together the two models are a **dual pair**. These two names stay with the models, while *forward* and *backward* are roles in one round trip: on a trip that starts from $y$, the dual model is the forward model.
#
# Translation is the plainest case, but once you look for this structure you find it in many places.

# %%
figures.five_dual_pairs()

# %% [markdown]
# In each row, the upper arrow is the primal task and the lower arrow undoes it. The course builds all five, and translation takes us up to [lesson 14](14_way_back.ipynb). Automatic speech recognition (ASR) can transcribe what a text-to-speech (TTS) model says, as ours does in [lesson 15](15_speech.ipynb). A text-to-image model can draw a caption, and its picture can be captioned again ([lesson 16](16_pictures.ipynb)). A question generated from an answer should lead a question-answering model back to that answer ([lesson 17](17_questions.ipynb)). A search engine retrieves documents for a query, and an advertiser wants the reverse: the queries that should lead to a given page ([lesson 18](18_search.ipynb)).
#
# The pairs are not all equally balanced. A French sentence holds nearly all that the English one did, while a caption throws away most of its picture. The more a task discards, the less we can expect to get back.
#
# Usually the two models of a pair are trained apart, as though they had nothing to do with each other. This course is about three ways of connecting them:
#
# | What the two models share | Method | What it needs |
# |---|---|---|
# | a round trip | the dual learning game | monolingual data |
# | one joint distribution of $x$ and $y$ | dual supervised learning | parallel data |
# | their parameters | model-level dual learning | parallel data |
#
# The first is the one that you have already tried. Lessons 2 to 4 build the translators that all three need, and lessons 5 to 7 play the game. Lesson 8 is about the second way, and lessons 9 to 11 about the third. In lesson 12 you bring your own data, and lesson 13 asks when the game's reward is worth having. Lesson 14 adapts a pretrained model, and lessons 15 to 18 build the other four pairs. Lesson 19 learns to translate from monolingual data alone, and lesson 20 does the same for images, with CycleGAN. Lesson 21 ends the course with a chat model, for which the round trip is a reward.
#
# ## A round trip is an autoencoder
#
# An *autoencoder* is a network that compresses its input into a *latent code*, and then reconstructs the input from that code. It needs no labels, because the right answer is the input itself. A round trip has the same shape. In the figure, a hat marks a model's output: $\hat y$ is its translation of $x$, and $\hat x$ is what comes back.

# %%
figures.round_trip_as_autoencoder()

# %% [markdown]
# The forward model plays the encoder and the backward model the decoder. The difference is in the middle: where the autoencoder has a list of numbers, the round trip has a sentence, and that sentence is the very thing we are after.
#
# ### By hand
#
# How likely is a sentence to return unchanged? Take $x$ = "key", and two imaginary models. The forward model writes *clé* (a key for a lock) with probability 0.7, and *touche* (a key on a keyboard) with probability 0.3. The backward model turns *clé* into "key" with probability 0.9, but *touche* only with probability 0.4, since it may also mean "touch".
#
# So two paths lead back to "key". Multiply the probabilities along each, and add the two products:
#
# $$P(\text{return}) = \sum_y P(y \mid x)\, P(x \mid y) = 0.7 \times 0.9 + 0.3 \times 0.4 = 0.75.$$
#
# Either model can raise this number. The backward model can learn to translate *touche* as "key" more often, and the forward model can move probability to *clé*, from which "key" is easier to recover. Neither needs to be told the French for "key". That is the seed of dual learning.
#
# ### Exercise 2: the probability of returning
#
# Write the sum. `forward[y]` is $P(y \mid x)$, and `backward[y]` is a dictionary from English words to their probabilities given $y$.
#
# <details><summary>Hint</summary>
#
# Some translations never lead back to `x`, so `x` may be missing from `backward[y]`. What should such a path add to the sum?
#
# </details>


# %% tags=["exercise"]
def return_probability(x, forward, backward):
    """The probability that x comes back unchanged."""
    raise NotImplementedError


# %% tags=["solution"]
def return_probability(x, forward, backward):
    """The probability that x comes back unchanged."""
    return sum(chance * backward[y].get(x, 0) for y, chance in forward.items())


# %%
exercises.check_return_probability(return_probability)

# %% [markdown]
# ## Can the backward model tell a good translation?
#
# A real model has far too many translations to sum over. So we take one translation $\hat y$, and ask the backward model how probable the original is, given that translation. The logarithm of the answer,
#
# $$\log P(x \mid \hat y),$$
#
# is the **reconstruction score**. It is 0 when the backward model is certain of $x$, and it falls as $x$ gets harder to recover. Here it is for one English sentence and four French ones that get steadily worse.

# %%
original = "A woman is reading a book in the garden."
attempts = {
    "Une femme lit un livre dans le jardin.": "right",
    "Une femme lit un journal dans le jardin.": "a newspaper, not a book",
    "Une femme lit.": "most is missing",
    "Deux chiens courent sur la plage.": "dogs on a beach",
}
log_probs = to_english.log_prob(list(attempts), [original] * len(attempts))
visuals.Table(
    ["French", "in fact", "reconstruction score"],
    list(zip(attempts, attempts.values(), log_probs)),
)

# %% [markdown]
# The score puts them in the right order, and it saw no reference translation. But we chose these four ourselves. Does it also work on a model's own mistakes, which are subtler?
#
# ### Exercise 3: score a round trip
#
# This function is the heart of the lesson. A translator has two methods that you need: `translate(texts)` returns a list of translations, and `log_prob(sources, targets)` returns $\log P(\text{target} \mid \text{source})$ for each pair. Return the reconstruction score of each text.
#
# <details><summary>Hint</summary>
#
# It takes one call to each model. In $\log P(x \mid \hat y)$, which of the two is the backward model's source, and which its target?
#
# </details>


# %% tags=["exercise"]
def reconstruction_scores(texts, forward, backward):
    """log P(x | ŷ) for each text x, where ŷ is the forward model's translation."""
    raise NotImplementedError


# %% tags=["solution"]
def reconstruction_scores(texts, forward, backward):
    """log P(x | ŷ) for each text x, where ŷ is the forward model's translation."""
    return backward.log_prob(forward.translate(texts), texts)


# %%
solved = exercises.check_reconstruction_scores(reconstruction_scores)
print(solved)

# %% [markdown]
# Now for the real test, on the last pair of models that you trained above. The next cell scores every test word, with your function if it has passed and otherwise with the package's. Longer words have more letters to get wrong, so we divide each score by the word's length. Then we sort the words into four equal groups by that score, and only *afterwards* open the dictionary to see how many in each group were pronounced correctly.

# %% tags=["live"]
forward = small.translator(y_language)
backward = small.translator(x_language)
scorer = reconstruction_scores if solved else evaluation.reconstruction_scores
lengths = np.array([len(text) for text in inputs])
per_letter = np.array(scorer(inputs, forward, backward)) / lengths

outputs = forward.translate(inputs)
quality = []
for quarter in np.array_split(per_letter.argsort(), 4):
    its_outputs = [outputs[n] for n in quarter]
    its_answers = [answers[n] for n in quarter]
    quality.append(evaluation.score(its_outputs, its_answers, metric))

# %% tags=["live"]
lesson.conclude(
    quality[-1] - quality[0],
    at_least=10,
    then=f"The quarter that is reconstructed best scores {quality[-1]:.0f}, "
    f"and the worst {quality[0]:.0f}.",
    otherwise="In this run the reconstruction score says little about "
    "which outputs are right.",
)
visuals.bar_chart(
    ["worst quarter", "second", "third", "best quarter"],
    {unit: quality},
    x_label="reconstruction score, per letter",
    y_label=unit,
    title="Sorted without labels, checked with them",
)

# %% [markdown]
# The bar on the right is much taller than the bar on the left. Words that are easy to spell back from the model's pronunciation are more often pronounced correctly. So the reconstruction score predicts the forward model's mistakes, and it needed not a single new label.
#
# Look also at how far the tallest bar is from 100. Many words can be spelled back easily from a pronunciation that is wrong. The signal is real, but it is noisy.
#
# Nor does the figure prove that we need a *second* model to get it. Some words are simply easy, in both directions. Sort by `-lengths` in place of `per_letter`, so that the shortest words come last, and most of the staircase is still there. Sort by the forward model's own confidence, `np.array(forward.log_prob(inputs, outputs))`, and it is about as steep as ours. Keep this habit through the course: before you credit duality with a result, ask what a simple rival gets without it.
#
# ## A perfect round trip can be perfectly wrong
#
# It can also be fooled completely. Here are two "translators" that bring every sentence back unchanged.


# %%
def secret_code(text):
    return text[::-1]


coded = secret_code(original)
visuals.round_trip_picture(
    original, coded, secret_code(coded), languages=["en", "“fr”"]
)

# %% [markdown]
# The bottom row is flawless, and the middle row is English written backwards. Any code that can be undone passes the round-trip test; so does simply copying the input. Two models that are rewarded only for reconstruction have no reason to speak French on the way. To earn a reward without doing the task that it stands for is called **reward hacking**, and [lesson 7](07_when_it_fails.ipynb) returns to it.
#
# The dual learning game guards against this in two ways. It starts from models that already translate a little, having learned from a few real pairs. And it adds a *language model*, which has read a lot of French and scores the middle sentence for fluency. To see the game, open a terminal (in JupyterLab: File, New, Terminal) and run `dualkit demo`. It plays on CMUdict, beside a *control*: the same models, trained for the same number of updates without the game.
#
# For the same reason, we will never take a good round trip as proof of good translation. Claims about quality are always checked against real references that the models have not seen.
#
# ## Summary
#
# - Models and computing power can be bought. Labels take people's time, and with everything else held fixed, their number decides much of the result.
# - A translator is a conditional distribution $P(y \mid x)$. It has to choose words and order them, and more than one answer may be right.
# - Many tasks have a reverse. The two models of such a dual pair can check each other.
# - A round trip is an autoencoder whose code is a sentence. Its reconstruction score needs no labels and carries real information, but a secret code would satisfy it too, which would be reward hacking.
#
# ## Reading
#
# - He, Xia, Qin, Wang, Yu, Liu and Ma (2016), *Dual Learning for Machine Translation*: the paper that proposed the game.
# - Beigy (2021), *Deep Dual Learning*, lecture slides, Sharif University of Technology: the five dual pairs, and the outline that this course follows.
# - Khoshvishkaie and Beigy (2020), *Deep Learning: Methods and Applications*, The CSI Journal on Computing Science and Information Technology 17(2), 33–44: the survey that those slides set as reading.
# - Elliott, Frank, Sima'an and Specia (2016), *Multi30K: Multilingual English-German Image Descriptions*: where our captions come from. The French is from Elliott, Frank, Barrault, Bougares and Specia (2017).
#
# **Next:** before two translators can teach each other, we need one. [Lesson 2](02_encoder_decoder.ipynb) asks: *can one vector hold a whole sentence?*
