# %% [markdown]
# # 4. Attention and the Transformer
#
# **What if the decoder could look back?**
#
# The model of lesson 2 squeezed every sentence into one vector, and long sentences did not fit. Yet its encoder computed a state for *every* source token, and then threw nearly all of them away. In this lesson we keep them, and let the decoder choose, before each word that it writes, which of them to read.
#
# - **You need:** the encoder–decoder of lesson 2, and BLEU and the bootstrap from lesson 3.
# - **You will be able to:** compute attention by hand and in code, mask it, read and score a heatmap, and say how a Transformer is put together.
# - **Time:** about 90 minutes, of which the computer needs one or two.

# %% tags=["live"]
import os

import torch

from dualkit import exercises, visuals
from dualkit.corpora import Batches, Phrasebook, load_multi30k, load_phrasebook
from dualkit.course.attention import figures, results
from dualkit.course.lesson import start
from dualkit.evaluation import (
    alignment_error_rate,
    attention_links,
    bleu,
    bleu_by_length,
    paired_bootstrap,
    validator,
)
from dualkit.models import AdditiveAttention, Architecture, Beam, build_pair, load_pair
from dualkit.models.transformer import Block, position_code
from dualkit.objectives import Supervised
from dualkit.training import Callback, Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE, full="Larger models learn Multi30k's captions, for 10 times as many updates."
)

# %% [markdown]
# ## A new context at every step
#
# As before, $h^X_i$ is the encoder's state at source position $i$, and $h^Y_j$ is the decoder's state at target position $j$. The fixed context $z$ becomes a context $z_j$ that is mixed afresh for each step.

# %%
figures.attention_diagram()

# %% [markdown]
# The decoder has written *le chat* and needs an adjective. Its previous state, called the *query*, gives each source state a score. The scores become weights $\alpha_i$ that add up to 1, and the context is the weighted sum of the states. The thick line shows most of the weight going to "black". In symbols:
#
# $$s_i = v^\top \tanh\big(W_x h^X_i + W_y h^Y_{j-1}\big), \qquad \alpha_i = \frac{\exp s_i}{\sum_k \exp s_k}, \qquad z^Y_j = \sum_i \alpha_i\, h^X_i. \qquad (1)$$
#
# The matrices $W_x$ and $W_y$ and the vector $v$ are learned. They make a small network with one hidden layer, which asks how well a source state suits the query. Since the two are added inside the tanh, this is called *additive* attention, or Bahdanau attention after its first author. The superscript on $z^Y_j$ says that it is the context for writing $Y$. The query has to be the *previous* state, because the new state $h^Y_j$ is computed from the context.
#
# ### By hand
#
# Take states of two numbers. Let $W_x$ and $W_y$ be the identity, $v = (2, 2)$, and the query $h^Y_{j-1} = (1, -1)$.
#
# | word | state $h^X_i$ | plus the query | tanh | score $s_i$ | $\exp s_i$ | weight $\alpha_i$ |
# |---|---|---|---|---|---|---|
# | the | (−1, 0) | (0, −1) | (0, −0.762) | −1.523 | 0.218 | 0.035 |
# | black | (0, 1) | (1, 0) | (0.762, 0) | 1.523 | 4.587 | 0.728 |
# | cat | (1, 0) | (2, −1) | (0.964, −0.762) | 0.405 | 1.499 | 0.238 |
#
# Each column is computed before rounding. The exponentials add up to 6.304, and dividing by that gives the weights. The context is $0.035\,(-1, 0) + 0.728\,(0, 1) + 0.238\,(1, 0) \approx (0.20, 0.73)$, which is mostly "black". Let us check that, and try a second query.

# %%
states = torch.tensor([[-1.0, 0.0], [0.0, 1.0], [1.0, 0.0]])
v = torch.tensor([2.0, 2.0])

weights_by_query = {}
for query in [(1, -1), (-1, 1)]:
    scores = torch.tanh(states + torch.tensor(query)) @ v
    weights = scores.softmax(dim=0)
    context = weights @ states
    weights_by_query[f"query {query}"] = weights.tolist()
    print(f"query {query}: context", [round(number, 2) for number in context.tolist()])

visuals.bar_chart(
    ["the", "black", "cat"],
    weights_by_query,
    x_label="source word",
    y_label="weight α",
    title="One sentence, two queries",
    digits=3,
)

# %% [markdown]
# The first query gives the weights in the table. The second moves the weight to "cat", though the source has not changed. Every step here is differentiable, so the ordinary translation loss can teach the model where to look. Nobody has to mark which word translates which.
#
# ### Masks
#
# In a batch, short sentences are padded, and the padding has states too. If it got any weight, a sentence's translation would depend on which others share its batch. So before the softmax we set the scores of padding to $-\infty$. A score of 0 would not do, since $\exp 0 = 1$; but $\exp(-\infty) = 0$, and the other weights still add up to 1. The Boolean tensor that says which positions are real is called a *mask*.
#
# ### Exercise 1: attention
#
# Write Eq. 1 for a batch of $B$ sentences of $S$ tokens. States have $H$ numbers, and the hidden layer has $A$. The attention GRUs of this lesson do exactly this, and you will run one of them on your version.
#
# <details><summary>Hint</summary>
#
# Follow the columns of the table above, and write down the shape of each. A sentence has $S$ states and only one query, so the query needs a dimension to be broadcast along. `masked_fill` sets entries where its mask is *true*.
#
# </details>


# %% tags=["exercise"]
def attend(query, states, mask, W_x, W_y, v):
    """Returns the context [B, H] and the weights [B, S].

    query [B, H]; states [B, S, H]; mask [B, S], which is False at padding;
    W_x and W_y [A, H]; v [A].
    """
    raise NotImplementedError


# %% tags=["solution"]
def attend(query, states, mask, W_x, W_y, v):
    """Returns the context [B, H] and the weights [B, S]."""
    hidden = torch.tanh(states @ W_x.T + (query @ W_y.T)[:, None])  # [B, S, A]
    scores = hidden @ v  # [B, S]
    weights = scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
    context = (weights[:, :, None] * states).sum(dim=1)
    return context, weights


# %%
attend_solved = exercises.check_attend(attend)
print(attend_solved)

# %% [markdown]
# Here is the package's version, whose comments call the score $e_i$, as many papers do. It computes $W_x h^X_i$ once per sentence instead of once per step, and takes $K$ queries at a time, one for each prefix in a beam.

# %%
visuals.show_source(AdditiveAttention.forward)

# %% [markdown]
# ### The other direction
#
# The dual model, French→English, is the same with the roles exchanged. Now the French states $h^Y_j$ come from an encoder, the English decoder's previous state $h^X_{i-1}$ is the query, and we call the weights $\beta_j$:
#
# $$s_j = v^\top \tanh\big(W_x h^X_{i-1} + W_y h^Y_j\big), \qquad \beta_j = \frac{\exp s_j}{\sum_k \exp s_k}, \qquad z^X_i = \sum_j \beta_j\, h^Y_j. \qquad (2)$$
#
# To work one step, give *le*, *chat* and *noir* the states (−1, 0), (1, 0) and (0, 1), and ask with $h^X_{i-1} = (1, -1)$. The arithmetic is that of the table with its last two rows swapped, so $\beta = (0.035, 0.238, 0.728)$ and the decoder reads *noir*. The letters $v$, $W_x$ and $W_y$ are the same in both equations, but each of our two models learns its own. (In the code, `W_x` always multiplies the source, and `W_y` the query.)
#
# ## Watching it learn
#
# We train both directions on the **synthetic** phrasebook, at the size of lesson 2. A *callback* is an object that the training loop calls as it goes. Ours keeps a `trace` of one sentence at each validation: a record of the attention weights while the model reads the reference translation.

# %% tags=["live"]
corpus = lesson.pick(quick=load_phrasebook, full=load_multi30k)()
tokenizers = corpus.learn_tokenizers()
batch_size = lesson.pick(quick=32, full=64)
batches = Batches(corpus, tokenizers, batch_size, seed=lesson.seed)
schedule = Schedule(
    steps=lesson.steps(quick=400, full=4000),
    learning_rate=lesson.pick(quick=0.012, full=0.005),
    warmup=0.1,
    validations=8,
    seed=lesson.seed,
)
size = lesson.pick(quick={"embedding": 48, "hidden": 96, "dropout": 0.0}, full={})


def fit(architecture, title, to=None, make_callback=None):
    """A new pair, trained into the language `to`, or both ways."""
    pair = build_pair(corpus.languages, tokenizers, architecture, lesson.seed)
    validate = validator(pair, corpus.validation[:100], to=to)
    callbacks = [visuals.LiveCurve(title, score="BLEU")]
    if make_callback is not None:
        callbacks.append(make_callback(pair))
    objective = Supervised(pair, to)
    lesson.train(objective, batches, schedule, validate=validate, callbacks=callbacks)
    return pair


# %% tags=["live"]
english, french = lesson.pick(
    quick=(
        "the tired man does not buy the red car",
        "l'homme fatigué n'achète pas la voiture rouge",
    ),
    full=(
        "A tired man is washing a red car.",
        "Un homme fatigué lave une voiture rouge.",
    ),
)
snapshots = {}


class Snapshots(Callback):
    def __init__(self, pair):
        self.translator = pair.translator("fr")
        snapshots["before training"] = self.translator.trace(english, french)

    def on_validation(self, history):
        snapshots[f"update {history.done}"] = self.translator.trace(english, french)


with_attention = Architecture("attention", **size)
attentive = fit(with_attention, "Attention GRU", make_callback=Snapshots)
to_french = attentive.translator("fr")
to_english = attentive.translator("en")

# %% [markdown]
# Compare the scale of the right-hand panel with lesson 2: the validation BLEU goes far higher, in fewer updates. (English→French cannot reach 100, since the reference is only one of several right translations.) The snapshots show why.

# %% tags=["live"]
names = list(snapshots)
shown = [names[0], *names[2:5:2], names[-1]]
visuals.attention_heatmaps({name: snapshots[name] for name in shown})

# %% [markdown]
# Read a heatmap row by row. Each row is one step of the decoder, labelled with the token that it writes, and its cells are the weights $\alpha_i$ over the source. Before training the weight is spread thinly over every row. By the end, most rows have settled on one or two words.
#
# ### Are those the right words?
#
# For the phrasebook we know the true, or *gold*, alignment. Here are both directions, with the gold links ringed.

# %% tags=["live"]
book = Phrasebook()
links = book.align(english, french).links if lesson.scale == "quick" else set()
mirrored = {(j, i) for i, j in links}
traces = {
    "α: English→French": to_french.trace(english, french),
    "β: French→English": to_english.trace(french, english),
}

visuals.attention_heatmaps(traces, gold=[links, mirrored])

# %% [markdown]
# The rings leave the diagonal where the languages differ: each adjective swaps places with its noun, and "not" is linked to both *n'* and *pas*. The rings on the right are those on the left, mirrored. The dark cells follow most of the rings. Where they do not, ask whether the decoder needed to look at all: once it has written *n'* and a verb, *pas* is certain to follow.
#
# To measure the agreement, link each French word to the English word with the most weight. If $L$ is the set of those links and $G$ the gold set, the *alignment error rate* (AER) is $1 - 2\,|L \cap G| \,/\, (|L| + |G|)$. We give it as a percentage, and lower is better. For comparison we take the diagonal, which just guesses that the word order is the same.


# %% tags=["live"]
def diagonal_links(weights):
    """The links of an unchanged word order, for a heatmap [French, English]."""
    # The last row and the last column are the end marks.
    french_words = weights.shape[0] - 1
    english_words = weights.shape[1] - 1
    return {
        (int((j + 0.5) * english_words / french_words), j) for j in range(french_words)
    }


if lesson.scale == "quick":
    examples = corpus.test[:200]
    gold = [book.align(x, y).links for x, y in examples]
    heatmaps = [to_french.trace(x, y).attention[0, 0] for x, y in examples]
    learned = alignment_error_rate(list(map(attention_links, heatmaps)), gold)
    diagonal = alignment_error_rate(list(map(diagonal_links, heatmaps)), gold)
    print(f"Alignment error: attention {learned:.0f}%, the diagonal {diagonal:.0f}%.")
    lesson.conclude(
        diagonal - learned,
        at_least=10,
        then="Attention has found more of the alignment than word order gives away.",
        otherwise="In this run, attention aligns no better than the diagonal.",
    )
else:
    print("Real captions have no gold alignment, so no rings and no error rate.")

# %% [markdown]
# The model never saw an alignment; it found this one because it helps to translate. Still, take heatmaps as hints and not as explanations. Each encoder state has read the whole sentence, so a decoder can learn about a word by looking at its neighbour.
#
# ## Long sentences, again
#
# For a fair test we train the fixed-context model as a control, with the same size of state, the same batches and the same schedule.

# %% tags=["live"]
control = fit(Architecture("fixed", **size), "Fixed-context GRU", to="fr")

# %% [markdown]
# Its loss stays higher and its BLEU far lower. Now we test both, and sort the sentences by length.

# %% tags=["live"]
sources = [x for x, _ in corpus.test]
references = [y for _, y in corpus.test]
outputs = {
    "fixed context": control.translator("fr").translate(sources),
    "attention": to_french.translate(sources),
}
gain = paired_bootstrap(outputs["attention"], outputs["fixed context"], references)
print("Attention minus fixed context:", gain)

band_starts = lesson.pick(quick=(6, 10, 15, 20), full=(10, 13, 16, 21))
lines = {}
for name, translations in outputs.items():
    bands = bleu_by_length(sources, translations, references, band_starts)
    lines[name] = ([band.label for band in bands], [band.bleu for band in bands])

_, attention_bleus = lines["attention"]
_, fixed_bleus = lines["fixed context"]
gap_on_shortest = attention_bleus[0] - fixed_bleus[0]
gap_on_longest = attention_bleus[-1] - fixed_bleus[-1]
lesson.conclude(
    gap_on_longest - gap_on_shortest,
    at_least=lesson.pick(quick=10, full=2),
    then=f"The gap grows from {gap_on_shortest:.0f} BLEU on the shortest sentences "
    f"to {gap_on_longest:.0f} on the longest.",
    otherwise="In this run, attention helps long sentences no more than short ones.",
)
visuals.line_chart(lines, "source length in words", "test BLEU", f"Live: {corpus.name}")

# %% [markdown]
# The control slides downhill as it did in lesson 2. The line for attention stays high: a longer sentence brings more states to look at, so the memory grows with the need. (Part of the gap is only speed of learning: the control is still improving when it stops, and is behind even on the shortest sentences. The evidence for a bottleneck is its slope, which more updates did not remove in lesson 2.) Here is the **recorded** comparison on real captions.

# %%
results.length_chart(["fixed-context GRU", "attention GRU"])

# %% [markdown]
# Attention is ahead at every length, by 11 BLEU on the shortest captions and 25 on the longest. But this time its line falls too, though less steeply. So the bottleneck explains part of the fall that we saw in lesson 2, and not all of it: long captions are also rarer in training, and give a model more chances to go wrong. The last point rests on few sentences, as the number under it shows.
#
# The translators of lesson 1 are models of this very kind, trained for longer and on more pairs. If you solved exercise 1, the next cell runs the English→French one on *your* attention.

# %% tags=["yours"]
shipped = load_pair("everyday-en-fr", lesson.device)
example = "My brother left his green coat at the station."

print("package's attention:", shipped.translator("fr")(example, Beam()))
if attend_solved:
    yours = exercises.with_attend(shipped.translator("fr"), attend)
    print("your attention:     ", yours(example, Beam()))
else:
    print("your attention:      not run, since `attend` has not passed its check")

# %% [markdown]
# Now look inside it. Type a sentence, and drag the slider to step through the decoding. On the left is the heatmap so far, with the current row outlined; on the right, the tokens that the model is choosing between. Find the step at which it skips over "green" to write *manteau* (coat), and the one at which it goes back. Then turn the direction round.

# %% tags=["live"]
reverse = "Mon frère a laissé son manteau vert à la gare."
visuals.attention_explorer(shipped, example, reverse_text=reverse)

# %% [markdown]
# ## The Transformer
#
# If attention can fetch any word from any distance, do we need the recurrence at all? An RNN has to take its steps one after another. The *Transformer* drops it, and lets the tokens of a sentence attend to *each other*, which is called *self-attention*. All the positions can then be trained at once. It takes four ideas.
#
# **1. Scaled dot-product attention.** Three linear layers turn states into *queries* $Q$ (what I am looking for), *keys* $K$ (what I can be found by) and *values* $V$ (what I hand over). These are the usual letters; they have nothing to do with lesson 3's beam width $K$ and vocabulary size $V$. Each is a matrix with one row per token, and the score is a plain dot product:
#
# $$\text{attention}(Q, K, V) = \text{softmax}\left(\frac{Q K^\top}{\sqrt d}\right) V.$$
#
# Here $d$ is the number of elements in a key. Sums of $d$ random products grow like $\sqrt d$, and without the division the softmax would start out nearly all on one token, with little gradient for the others.
#
# ### Exercise 2: dot-product attention
#
# Write that formula for one sentence, without a mask.
#
# <details><summary>Hint</summary>
#
# `queries @ keys.T` is `[T, S]`. Each of its rows should become weights that add up to 1.
#
# </details>


# %% tags=["exercise"]
def dot_product_attention(queries, keys, values):
    """queries [T, d], keys [S, d], values [S, e] → [T, e]."""
    raise NotImplementedError


# %% tags=["solution"]
def dot_product_attention(queries, keys, values):
    """queries [T, d], keys [S, d], values [S, e] → [T, e]."""
    scores = queries @ keys.T / keys.shape[-1] ** 0.5
    return scores.softmax(dim=-1) @ values


# %%
exercises.check_dot_product_attention(dot_product_attention)

# %% [markdown]
# **2. Multi-head attention.** One softmax tends to look at one place, but a word may need its noun and its verb at once. So the vectors are cut into a few slices, called *heads*. Each attends on its own, and their results are joined.
#
# **3. Positional encoding.** A weighted sum does not know the order of its terms, so "dog bites man" would look like "man bites dog". We therefore add to each token's embedding a vector that encodes its position.

# %%
visuals.value_heatmap(
    position_code(torch.arange(30), 48),
    x_label="element of the vector",
    y_label="position",
    title="Sines (left half) and cosines (right half)",
)

# %% [markdown]
# Each row is the encoding of one position. Each column is a wave, fast at the left of its half and slow at the right, like the hands of a clock. No two rows are the same, and neighbouring rows are alike.
#
# **4. A causal mask.** Teacher forcing gives the decoder the whole reference at once. With free self-attention, each position would just read its answer from the next one. A *causal* mask forbids that.
#
# ### Exercise 3: the causal mask
#
# Return a Boolean matrix whose entry `[j, k]` is `True` if decoder position `j` may attend to position `k`.
#
# <details><summary>Hint</summary>
#
# Draw the matrix for three positions. The decoder's input is one step late: does a position that sees itself see its own answer?
#
# </details>


# %% tags=["exercise"]
def causal_mask(length):
    """[length, length], True where attending is allowed."""
    raise NotImplementedError


# %% tags=["solution"]
def causal_mask(length):
    """[length, length], True where attending is allowed."""
    return torch.ones(length, length, dtype=torch.bool).tril()


# %%
exercises.check_causal_mask(causal_mask)

# %%
source = ["the", "cat", "</s>", "<pad>"]
decoder_input = ["<s>", "le", "chat"]

is_real = torch.tensor([token != "<pad>" for token in source])
positions = torch.arange(len(decoder_input))
encoder_mask = is_real.expand(len(source), -1)
decoder_mask = positions <= positions[:, None]
cross_mask = is_real.expand(len(decoder_input), -1)

visuals.mask_pictures(
    {
        "Encoder self-attention": (encoder_mask, source, source),
        "Decoder self-attention": (decoder_mask, decoder_input, decoder_input),
        "Cross-attention": (cross_mask, decoder_input, source),
    }
)

# %% [markdown]
# A Transformer attends in these three places; crosses mark what is hidden. The decoder's attention to the source, which is all that our GRU had, is here called *cross-attention*. The first and the last hide only padding, and the middle one is the causal mask. Here is how they fit together.

# %%
figures.transformer_diagram()

# %% [markdown]
# Read it from the bottom up. A *block* lets the tokens exchange information by self-attention, and then passes each one alone through a small *feed-forward* network. Each of these parts normalises its input (*layer normalisation*), and *adds* its result to the token's vector instead of replacing it. This *residual connection* gives gradients a direct path, as the GRU's gate did. Blocks are stacked in *layers*.
#
# Now compare the two columns. A decoder block is an encoder block with a causal mask and one more part, the green cross-attention. In the package they are one class, and a block that is given no source simply skips that part. Keep this in mind: model-level dual learning rests on it, using one network as a language's encoder *and* as its decoder.

# %%
visuals.show_source(Block.forward)

# %% [markdown]
# (`past` holds the keys and values of the tokens written so far, so that decoding need not compute them again.) We train a Transformer with two layers and four heads, on the same batches with the same schedule.

# %% tags=["live"]
transformer_size = lesson.pick(quick=size, full={"hidden": 512})
two_layers = Architecture("transformer", layers=2, heads=4, **transformer_size)
transformer = fit(two_layers, "Transformer", to="fr")

all_three = {**outputs, "Transformer": transformer.translator("fr").translate(sources)}
rows = [(name, bleu(texts, references).value) for name, texts in all_three.items()]
visuals.Table(["model", "test BLEU"], rows)

# %% [markdown]
# Do not read this table as a ranking of architectures. It is one seed after a few hundred updates, and a Transformer has to learn from scratch that nearby words belong together, which an RNN assumes by its construction: that is the RNN's *inductive bias*. Here is where the four heads of its last layer look in the source.

# %% tags=["live"]
visuals.head_heatmaps(transformer.translator("fr").trace(english, french))

# %% [markdown]
# On so simple a grammar the heads have much in common, but they need not agree, and no single one has to be *the* alignment. In the explorer, the menus for layer and head now have something to offer. At quick scale this model knows only the phrasebook's words, in lower case.

# %% tags=["live"]
visuals.attention_explorer(transformer, english, to="fr")

# %% [markdown]
# Last, the **recorded** results of all our models on real captions, each with the same batches and schedule, one seed, and a beam of 5.

# %%
results.architecture_table()

# %% [markdown]
# The large step is the one from a fixed context to attention: about 18 BLEU, with nearly the same number of parameters. Beside that, the kind of cell hardly matters. The Transformer is a little behind the attention GRU, but its interval holds zero, so this test set cannot tell them apart. Its real advantage is one that a small model on a CPU cannot show: in training it has no loop over positions, and so can keep a large GPU busy.
#
# ## Summary
#
# - Attention scores every source state against the decoder's previous state, and mixes the states by the softmax of those scores. The dual model does the same the other way round.
# - Masks set scores to $-\infty$: for padding always, and for the future in a Transformer's decoder.
# - Alignment emerges from the translation loss alone, though a heatmap is no full explanation.
# - Attention removes the bottleneck, and long sentences gain the most.
# - A Transformer is built of attention and feed-forward layers. Its encoder and decoder are nearly the same network.
#
# ## Reading
#
# - Bahdanau, Cho and Bengio (2015), *Neural Machine Translation by Jointly Learning to Align and Translate*.
# - Vaswani and others (2017), *Attention Is All You Need*.
# - Xia and others (2018), *Model-Level Dual Learning*: Eq. 1 and 2 are numbered as in its appendix.
# - Och and Ney (2003), *A Systematic Comparison of Various Statistical Alignment Models*: the alignment error rate.
#
# **Next:** we have two good translators, but each of them needed thousands of translated sentences. [Lesson 5](05_unpaired_text.ipynb) returns to the question with which the course began: *what can they learn from text that nobody has translated?*
