# %% [markdown]
# # 2. The encoder–decoder
#
# **Can one vector hold a whole sentence?**
#
# In lesson 1 a translator was a closed box that gave us $P(y \mid x)$, the probability of a target sentence $y$ given a source sentence $x$. Now we build one. The plan is the simplest that could work: one network reads the source and sums it up in a vector, and a second network writes the translation from that vector. This is the *encoder–decoder*, also called a sequence-to-sequence (seq2seq) model. We will train it, see it translate, and then find the point at which it breaks.
#
# - **You need:** lesson 1, and basic PyTorch: tensors, `nn.Linear`, softmax, a training loop.
# - **You will be able to:** turn text into padded batches, write a GRU step, train a model by teacher forcing, and show by experiment what a fixed context costs.
# - **Time:** about 75 minutes, of which the computer needs one.

# %% tags=["live"]
import os
import re

import torch

from dualkit import exercises, visuals
from dualkit.corpora import BOS, PAD, Batches, load_multi30k, load_phrasebook, pad
from dualkit.course.attention.results import length_chart
from dualkit.course.encoder_decoder import figures
from dualkit.course.lesson import start
from dualkit.evaluation import bleu, bleu_by_length, validator
from dualkit.models import Architecture, EncoderDecoder, build_pair, load_pair
from dualkit.objectives import Supervised
from dualkit.training import Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="A larger model learns Multi30k's captions, for 11 times as many updates.",
)

# %% [markdown]
# ## From text to batches
#
# At quick scale we learn from the **synthetic** phrasebook of lesson 1. Its sentences have 3 to 30 words and are always grammatical, if not always sensible. A model can learn much of it in half a minute, which no real language allows.
#
# The corpus comes in three parts. The model learns from the *training* pairs. We watch its progress and make our choices on the *validation* pairs. The *test* pairs are kept for the final measurement.

# %% tags=["live"]
corpus = lesson.pick(quick=load_phrasebook, full=load_multi30k)()
print(corpus)

short_pairs = [example for example in corpus.train if len(example[0]) < 45]
visuals.Table(["English", "French"], short_pairs[:3])

# %% [markdown]
# ### Tokens
#
# A network takes numbers, so a *tokenizer* cuts the text into *tokens* and looks each one up in a numbered list, the *vocabulary*. The phrasebook has only a few hundred words a side, so there each word can be a token. We learn the vocabulary from the training text alone: anything taken from the test set, even a list of its words, would flatter the result.

# %% tags=["live"]
tokenizers = corpus.learn_tokenizers()
english, french = tokenizers

tokens = english.encode("the black cat sees a skateboarder")
print(f"{len(english)} English tokens and {len(french)} French ones")
print(tokens)
print(english.pieces(tokens))

# %% [markdown]
# Four numbers are reserved in every vocabulary:
#
# | Number | Name | Written | Meaning |
# |---|---|---|---|
# | 0 | `PAD` | `<pad>` | filler, to make rows equally long |
# | 1 | `BOS` | `<s>` | the beginning of a sentence: the decoder's first input |
# | 2 | `EOS` | `</s>` | the end of a sentence: how a model says that it has finished |
# | 3 | `UNK` | `<unk>` | anything that is not in the vocabulary |
#
# The skateboarder came out as `<unk>`, and is lost. With real text this would happen all the time, because there is always another name or rare word. The cure is *subwords*. *Byte-pair encoding* (BPE) starts from single characters, and repeatedly merges the two neighbours that occur together most often, until the vocabulary has the size we want. Common words end up whole, and rare ones are spelled from parts. Here is the subword tokenizer of a translator that has learned from captions; `▁` marks the start of a word.

# %%
subwords = load_pair("multi30k-en-fr").tokenizers[0]
numbers = subwords.encode("The black cat sees an unbelievable skateboarder.")
print(subwords.pieces(numbers))

# %% [markdown]
# "Skateboarder" is one token here, because people photograph a lot of them, while "unbelievable" has to be pieced together. A vocabulary is a portrait of its training text.
#
# ### Padding and buckets
#
# We train on many sentences at once, and a tensor is a rectangle. So shorter sentences are filled up with `PAD`.

# %%
captions = ["A dog runs.", "Two men play chess in a park.", "Snow."]
pad([subwords.encode(caption) for caption in captions])

# %% [markdown]
# Each row ends with 2, the end mark, and then zeros. Padding means nothing, yet the network spends time on it. The remedy is *bucketing*: put sentences of about the same length into the same batch, and shuffle the batches. The class `Batches` does this, and `batches[n]` is the batch for update `n`.

# %% tags=["live"]
batch_size = lesson.pick(quick=32, full=64)
batches = Batches(corpus, tokenizers, batch_size, seed=lesson.seed)
x, y = batches[0].paired  # [batch, source length] and [batch, target length]

as_they_come = pad([english.encode(text) for text, _ in corpus.train[: len(x)]])
visuals.padding_picture({"As they come": as_they_come, "Bucketed": x})

# %% [markdown]
# Each bar is a sentence. On the left, one long sentence sets the width for all the others, and everything grey is wasted work. On the right there is little or none.
#
# ## Reading a sentence, one token at a time
#
# The first layer of the model is an *embedding*: a table with one learned vector for each token. It turns a sentence into a sequence of vectors $e_1, e_2, \ldots$ A *recurrent neural network* (RNN) reads them in order. It keeps a *hidden state* $h_t$, or state for short, a vector that sums up what it has read up to position $t$, and updates it with the same small network, the *cell*, at every step:
#
# $$h_t = \text{cell}(e_t,\ h_{t-1}).$$
#
# The obvious cell is one linear layer and a tanh. It rewrites its whole state at every step, so early words soon fade, and so do the gradients that would teach it to keep them: this is the problem of *vanishing gradients*. The *gated recurrent unit* (GRU) lets the network choose what to overwrite.

# %%
figures.gru_diagram()

# %% [markdown]
# Follow the thick line along the top: the old state reaches the new one through nothing but a multiplication and a sum. In symbols, with $\sigma$ the sigmoid, which squeezes a number between 0 and 1, and $\odot$ multiplication element by element:
#
# $$\begin{aligned}
# r &= \sigma(W_r e_t + U_r h_{t-1}) && \text{reset gate: how much of the past to consult} \\
# u &= \sigma(W_u e_t + U_u h_{t-1}) && \text{update gate: how much of the past to keep} \\
# n &= \tanh(W_n e_t + r \odot U_n h_{t-1}) && \text{a proposal for the new state} \\
# h_t &= u \odot h_{t-1} + (1 - u) \odot n
# \end{aligned}$$
#
# Each $W$ and $U$ is a learned linear layer. Papers often call the proposal $n$ the *candidate state*. This is the GRU as PyTorch computes it; many texts apply the reset gate before $U_n$, and not after it.
#
# **By hand.** Take a state of one number, $h_{t-1} = 0.8$, and a proposal $n = -0.5$. If the update gate is $u = 0.9$, then $h_t = 0.9 \times 0.8 + 0.1 \times (-0.5) = 0.67$: the memory is barely touched. If it is $u = 0.1$, then $h_t = 0.08 - 0.45 = -0.37$: the memory is gone. With a steady gate, the share of a memory that is left after $t$ steps is $u^t$.

# %%
delays = list(range(31))
visuals.line_chart(
    {f"u = {u}": (delays, [u**t for t in delays]) for u in (0.99, 0.9, 0.5)},
    x_label="tokens read since",
    y_label="share of the memory left",
    title="The update gate decides how long a memory lasts",
)

# %% [markdown]
# At $u = 0.5$ a word is forgotten within a few tokens. At $u = 0.99$ three quarters of it outlast our longest sentence. Every element of the state has its own gate, computed afresh at each step, so one element can hold on to the subject of the sentence while another follows the current word.
#
# The *long short-term memory* (LSTM) is the GRU's older relative. It carries a second vector, the *cell state* or memory $c_t$, and has three gates, each computed like $u$ above: $f$ to forget, $i$ to let a proposal $n$ in, and $o$ to let the memory out.
#
# $$c_t = f \odot c_{t-1} + i \odot n, \qquad h_t = o \odot \tanh(c_t).$$
#
# The idea is the same: a path along which the past is only scaled and added to. We will train both.
#
# ### Exercise 1: a GRU step
#
# Write the four equations. The linear layers are done for you: `W(e)` returns the three tensors $W_r e$, $W_u e$ and $W_n e$, and `U(h)` does the same for the state. The checker compares your step with PyTorch's own. Later in the lesson, it will drive a trained translator.
#
# <details><summary>Hint</summary>
#
# You need `torch.sigmoid`, `torch.tanh`, `+` and `*`. The reset gate multiplies `h_n` only.
#
# </details>


# %% tags=["exercise"]
def gru_step(e, h, W, U):
    """The next state [batch, size], from a token's vector e and the last state h."""
    e_r, e_u, e_n = W(e)
    h_r, h_u, h_n = U(h)
    raise NotImplementedError


# %% tags=["solution"]
def gru_step(e, h, W, U):
    """The next state [batch, size], from a token's vector e and the last state h."""
    e_r, e_u, e_n = W(e)
    h_r, h_u, h_n = U(h)
    r = torch.sigmoid(e_r + h_r)
    u = torch.sigmoid(e_u + h_u)
    n = torch.tanh(e_n + r * h_n)
    return u * h + (1 - u) * n


# %%
gru_solved = exercises.check_gru_step(gru_step)
print(gru_solved)

# %% [markdown]
# ## Two networks and one vector
#
# A translator needs two RNNs. We write $h^X_i$ for the *encoder's* state at source position $i$, and $h^Y_j$ for the *decoder's* state at target position $j$.

# %%
figures.encoder_decoder_diagram()

# %% [markdown]
# The encoder, on the left, is *bidirectional*: it is really two RNNs, one reading from each end, so that neither end of the sentence is always the one read longest ago. Their two final states are joined into the **context** vector $z$. That green box is all that crosses from English to French.
#
# The decoder, on the right, starts from a state computed from $z$. At each step it takes the previous target token $y_{j-1}$ and the context, updates its state, and turns the result into a probability for every token in the vocabulary, with a linear layer and a softmax:
#
# $$h^Y_j = \text{cell}\big([\,y_{j-1};\ z\,],\ h^Y_{j-1}\big), \qquad P(y_j \mid y_{<j}, x) = \text{softmax}\big(\text{output}(h^Y_j, z, y_{j-1})\big).$$
#
# Square brackets join vectors end to end, a token stands for its embedding, and $y_{<j}$ means all the tokens before position $j$. A model that predicts each token from those before it is called *autoregressive*. The probability of a whole sentence is the product of its tokens' probabilities, so its logarithm is a sum:
#
# $$\log P(y \mid x) = \sum_j \log P(y_j \mid y_{<j}, x).$$
#
# Here is the decoder as it stands in the package. In the comments, `B` counts sentences, `T` target tokens, `E` the numbers in an embedding and `H` those in a state. `cache[0]` is $z$, and `advance` is one step of the cell. The loop ends in `E` *features* for each position; a last layer, not shown, compares them with every token's embedding and takes the softmax. Ignore the lines about attention until lesson 4.

# %%
visuals.show_source(
    EncoderDecoder.context, EncoderDecoder.decode, EncoderDecoder.read_out
)

# %% [markdown]
# Note that `context` returns the same summary at every step. That is why this is called the *fixed-context* model. (To train on a CPU, the package runs a faster form of this loop, which a test holds equal to it.) Let us build one and check its shapes. `build_pair` always makes both directions; today we use only English→French.

# %% tags=["live"]
size = lesson.pick(quick={"embedding": 48, "hidden": 96, "dropout": 0.0}, full={})
gru_architecture = Architecture("fixed", "gru", **size)
new_pair = build_pair(corpus.languages, tokenizers, gru_architecture, lesson.seed)
untrained = new_pair.translator("fr")

context = untrained.model.encode(x).cache[0]
token_log_probs = untrained.model.log_prob(x, y).per_token
print(untrained)
print("source tokens:          ", list(x.shape))
print("context:                ", list(context.shape))
print("target tokens:          ", list(y.shape))
print("their log-probabilities:", list(token_log_probs.shape))

# %% [markdown]
# The source has a dimension for its length. The context does not: three words or thirty, it is the same 96 numbers.
#
# ## Teacher forcing
#
# The decoder needs the previous token. While translating, that can only be its own last output. While training we have something better, the reference translation, and we feed that in whatever the model would have said. This is called *teacher forcing*.

# %%
figures.teacher_forcing_diagram()

# %% [markdown]
# In both halves the model wrongly prefers *chien* (dog) at the second step. On the left it is told *chat* anyway, and can go on to learn from the rest of the sentence. On the right its mistake becomes its next input. Teacher forcing is exactly what the sum above asks for, since each term is conditioned on the true $y_{<j}$. Its price is that the model never practises recovering from errors of its own, which is known as *exposure bias*.
#
# The *loss* is the negative log-probability of the reference, averaged over its tokens. It is called the *cross-entropy*, or the negative log-likelihood, and with natural logarithms its unit is the *nat*.
#
# **By hand.** Say the model gives *le*, *chat*, *noir* and `</s>` the probabilities 0.8, 0.25, 0.5 and 1.0. The sentence has probability $0.8 \times 0.25 \times 0.5 \times 1.0 = 0.1$, and the loss is $-\ln(0.1)/4 = 0.58$ nats per token. A perfect and certain model would have 0.
#
# ### Exercise 2: what the decoder is fed
#
# From a batch of targets, make the decoder's inputs: the same tokens one step late, with `BOS` first. So `[5, 7, 2]` becomes `[1, 5, 7]`.
#
# <details><summary>Hint</summary>
#
# The result is as wide as `targets`, so one column comes in and one has to go. `torch.full_like` makes a tensor of the same type, on the same device, as the one that you give it.
#
# </details>


# %% tags=["exercise"]
def decoder_inputs(targets):
    """[batch, length] → [batch, length]."""
    raise NotImplementedError


# %% tags=["solution"]
def decoder_inputs(targets):
    """[batch, length] → [batch, length]."""
    return torch.cat([torch.full_like(targets[:, :1], BOS), targets[:, :-1]], dim=1)


# %%
exercises.check_decoder_inputs(decoder_inputs)

# %% [markdown]
# ### Exercise 3: the loss
#
# Pick out the log-probability of each target token, and return minus their mean, as a tensor of one number. Padding must count neither in the sum nor in the number that you divide by.
#
# <details><summary>Hint</summary>
#
# Look up `torch.gather`, whose index needs as many dimensions as the tensor that it picks from. Then ask which positions hold real tokens, and average over those alone.
#
# </details>


# %% tags=["exercise"]
def token_loss(log_probs, targets):
    """log_probs [batch, length, vocabulary], targets [batch, length] → the loss."""
    raise NotImplementedError


# %% tags=["solution"]
def token_loss(log_probs, targets):
    """log_probs [batch, length, vocabulary], targets [batch, length] → the loss."""
    chosen = log_probs.gather(2, targets[:, :, None])[:, :, 0]
    return -chosen[targets != PAD].mean()


# %%
exercises.check_token_loss(token_loss)

# %% [markdown]
# ## Training
#
# Every method in this course runs in the same loop, `train`. It takes an *objective*, which turns a batch into a loss; the batches; and a *schedule*, which raises the learning rate briefly and then lowers it to zero. Today's objective, `Supervised`, is your last two exercises with one addition. *Label smoothing* moves a tenth of each target's probability onto the whole vocabulary, which keeps the model from growing overconfident.
#
# The optimizer is *Adam*, which divides each weight's gradient by its recent size, so that scaling the whole loss changes next to nothing. Where pairs are few, two more things keep a model from *overfitting*, that is, from learning them by heart: *dropout* zeroes a random share of the activations in training, and *weight decay* shrinks every weight a little at each update.
#
# Now and then the loop has the model translate some validation sentences, always taking the likeliest next token, and at the end it keeps the weights that did best. The score is BLEU, from 0 to 100, as in lesson 1. We call the loop as `lesson.train`, which gives it the lesson's device, and ends the cell if you press Stop.

# %% tags=["live"]
schedule = Schedule(
    steps=lesson.steps(quick=700, full=8000),
    learning_rate=lesson.pick(quick=0.012, full=0.003),
    validations=5,
    seed=lesson.seed,
)


def fit(cell):
    """A new model with this kind of cell, trained from English to French."""
    architecture = Architecture("fixed", cell, **size)
    pair = build_pair(corpus.languages, tokenizers, architecture, lesson.seed)
    validate = validator(pair, corpus.validation[:200], to="fr")
    curve = visuals.LiveCurve(f"Fixed-context {cell.upper()}", score="BLEU")
    objective = Supervised(pair, to="fr")
    lesson.train(objective, batches, schedule, validate=validate, callbacks=[curve])
    return pair.translator("fr")


# %% tags=["live"]
gru = fit("gru")

# %% [markdown]
# On the left, the loss drops steeply while the model learns which French words are common and which follow which, and then more slowly as it learns to use the source. On the right, its translations improve. Now the LSTM, on the same batches with the same schedule.

# %% tags=["live"]
lstm = fit("lstm")

# %% [markdown]
# The LSTM learns in the same way, though not necessarily at the same pace. Time to translate. If you solved exercise 1, the next cell also puts *your* step in place of the decoder's GRU cell, keeps the trained weights, and translates the test set with it.

# %% tags=["live", "yours"]
sources = [source for source, _ in corpus.test]
references = [reference for _, reference in corpus.test]
outputs = {"GRU": gru.translate(sources), "LSTM": lstm.translate(sources)}

if gru_solved:
    yours = exercises.with_gru_step(gru, gru_step).translate(sources)
    same = sum(mine == theirs for mine, theirs in zip(yours, outputs["GRU"]))
    print(f"Your step and PyTorch's agree on {same} of {len(sources)} translations.")
else:
    print("Your step is not tried, since `gru_step` has not passed its check.")

plain = ["he sees the cat", "she does not see them", "the girl buys a red car"]
short = lesson.pick(quick=plain, full=[f"{text.capitalize()}." for text in plain])
rows = list(zip(short, gru.translate(short), lstm.translate(short)))
visuals.Table(["English", "GRU", "LSTM"], rows)

# %% [markdown]
# The right answers are *il voit le chat*, *elle ne les voit pas* and *la fille achète une voiture rouge*. Compare word by word. Nobody told the models about word order or negation; whatever they have right, they found in the examples.
#
# ## Where it breaks
#
# Now make the sentences longer. The slider picks a test sentence of a given length, and shows the GRU's translation above the reference. Start at the left and work your way to the right.

# %% tags=["live"]
visuals.length_explorer(gru, corpus.test)

# %% [markdown]
# Dark words stand nowhere in the reference. In longer sentences the output still looks like French, but words get replaced by others of the same kind, and whole clauses go missing. The decoder seems to know that someone did something somewhere, and to be making up the rest.
#
# One example proves nothing, so we sort the whole test set by length.

# %% tags=["live"]
band_starts = lesson.pick(quick=(6, 10, 15, 20), full=(10, 13, 16, 21))
lines = {}
drops = {}
for name, translations in outputs.items():
    bands = bleu_by_length(sources, translations, references, band_starts)
    lines[name] = ([band.label for band in bands], [band.bleu for band in bands])
    drops[name] = bands[0].bleu - bands[-1].bleu

lesson.conclude(
    min(drops.values()),
    at_least=lesson.pick(quick=15, full=5),
    then=f"From shortest to longest, the GRU loses {drops['GRU']:.0f} BLEU "
    f"and the LSTM {drops['LSTM']:.0f}.",
    otherwise="In this run, at least one model does about as well on long sentences "
    "as on short ones.",
)
visuals.line_chart(lines, "source length in words", "test BLEU", f"Live: {corpus.name}")

# %% [markdown]
# Both lines fall, so the trouble does not lie in one kind of cell. But is it really the length? Perhaps long sentences are simply harder, with rarer words or trickier grammar.
#
# We can test that. A long phrasebook sentence is just a few short clauses, joined by words such as "and" and "but". So we cut each one at its joints, give the *same model* one clause at a time, and join the translations with the French for those few linking words. The clauses and the weights stay the same. What changes is how much has to pass through the context at once, and that the model gets the linking words for free, which are about one word in twelve.

# %%
LINKS = {
    "and": "et",
    "but": "mais",
    "because": "parce que",
    "while": "pendant que",
    "when": "quand",
}


def clause_by_clause(translator, text):
    # The parts alternate: clause, link, clause, link, clause.
    parts = re.split(rf" ({'|'.join(LINKS)}) ", text)
    parts[::2] = translator.translate(parts[::2])
    parts[1::2] = [LINKS[link] for link in parts[1::2]]
    # French shortens "que" before a vowel.
    return re.sub(r"\bque (?=[aeiou])", "qu'", " ".join(parts))


# %% tags=["live"]
long_pairs = [example for example in corpus.test if len(example[0].split()) >= 20]
long_sources, long_references = zip(*long_pairs)
whole = bleu(gru.translate(long_sources), long_references).value
rejoined = [clause_by_clause(gru, text) for text in long_sources]
in_parts = bleu(rejoined, long_references).value

lesson.conclude(
    in_parts - whole,
    at_least=10,
    then=f"The same model does {in_parts - whole:.0f} BLEU better "
    "when it has less to remember.",
    otherwise="Cutting did not help much. "
    "Real sentences do not fall apart as neatly as the phrasebook's.",
)
visuals.bar_chart(
    ["whole sentence", "clause by clause"],
    {"GRU": [whole, in_parts]},
    x_label="what the encoder is given",
    y_label="test BLEU",
    title=f"The {len(long_pairs)} test sentences of 20 words or more",
)

# %% [markdown]
# The right-hand bar is far higher, by much more than so few free words would give. The model can translate much of what is in these sentences; it cannot carry it all at once. The context of fixed size is a *bottleneck*.
#
# Our models are tiny and were trained for seconds, and a larger context or longer training would move the point at which they fail. So here is a **recorded** run on real captions, with a context of 256 numbers and far more training.

# %%
length_chart(["fixed-context GRU", "fixed-context LSTM"])

# %% [markdown]
# On real captions both cells fall too, and much alike. Here we cannot cut the sentences apart, so some of the fall may be because long captions are harder in other ways. Lesson 4 comes back to this figure with a model that has no bottleneck, and we will see how much of the fall remains.
#
# A human translator does not read a sentence once, shut the book, and write from memory. The eye keeps going back to the page. That is the repair we will make, and it is called *attention*.
#
# ## Summary
#
# - Text becomes tokens, from a vocabulary learned on training text only. Subwords cope with new words, and bucketing saves work on padding.
# - GRUs and LSTMs remember by gating: the old state is scaled and added to, not rewritten.
# - An encoder–decoder gives $\log P(y \mid x)$ as a sum over target tokens. Teacher forcing trains it by feeding in the reference.
# - A context of fixed size is a bottleneck. The same model translates the same clauses far better one at a time than all together.
#
# ## Reading
#
# - Cho and others (2014), *Learning Phrase Representations using RNN Encoder–Decoder for Statistical Machine Translation*: the GRU, and the model of this lesson.
# - Sutskever, Vinyals and Le (2014), *Sequence to Sequence Learning with Neural Networks*: the same idea with large LSTMs.
# - Hochreiter and Schmidhuber (1997), *Long Short-Term Memory*.
# - Sennrich, Haddow and Birch (2016), *Neural Machine Translation of Rare Words with Subword Units*.
#
# **Next:** we have taken two things on trust: that the likeliest next token is the one to write, and that BLEU means something. Before we claim to have repaired anything, [lesson 3](03_decoding_and_measuring.ipynb) asks: *how do we find a model's best translation, and how do we know that it is better?*
