# %% [markdown]
# # 14. Pretrained models, LoRA and back-translation
#
# **A model was trained on English→French, and never on French→English. Can it teach itself the way back?**
#
# So far, every model began with random weights. Hardly anyone works that way today. One downloads a *pretrained* model, which others have trained on a great deal of text, and *fine-tunes* it. That changes the balance of a dual pair: one direction may be strong from the start, while the other does not work at all. In this lesson the strong direction writes the training data for the weak one, and we add no human translation.
#
# - **You need:** Transformers from lesson 4, back-translation from lesson 5, and the rewards of lessons 6 and 13.
# - **You will be able to:** add low-rank adapters (LoRA) to a pretrained model, train a new direction from monolingual data, work out when a round-trip reward pays for copying, and say what a pretrained model's score can and cannot show.
# - **Time:** about 100 minutes, of which the computer needs two.
# - **Downloads:** two models from the Hugging Face hub, once: T5-small (242 MB) and DistilGPT2 (353 MB).

# %% tags=["live"]
import math
import os
from dataclasses import replace

import torch

from dualkit import exercises, visuals
from dualkit.corpora import Batches, load_multi30k, load_phrasebook, pad
from dualkit.course.lesson import start
from dualkit.course.way_back import figures, results, widgets
from dualkit.evaluation import validator
from dualkit.models import Scores, load_pair
from dualkit.objectives import Supervised
from dualkit.pretrained import Judge, Player, adapted_layers, pretrained_pair
from dualkit.pretrained.player import Numbering
from dualkit.training import Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="T5 back-translates 25,600 captions of Multi30k in place of 480 phrasebook "
    "sentences, and its adapters train on them for 800 updates in place of 30.",
)

# %% [markdown]
# ## A model that knows one direction
#
# T5-small is an encoder–decoder Transformer like lesson 4's, with six layers in its encoder and six in its decoder. It has 60 million weights, thirty times as many as one of our translators. It was pretrained to fill gaps in English web pages, and was also trained on a list of supervised tasks. A few words before the input, the *task prefix*, say which task is meant. "translate English to French: " was on the list. The reverse was not.
#
# `pretrained_pair` makes a dual pair of it, with one prefix for each direction. Everything that you know about pairs works as before, so let us send a sentence on a round trip.

# %% tags=["live"]
MODEL = "google-t5/t5-small"
LANGUAGES = ("en", "fr")
published = pretrained_pair(MODEL, LANGUAGES, rank=(1, 9)).to(lesson.device)

sentence = "We are looking for a small house."
there = published.translator("fr")(sentence)
back = published.translator("en")(there)
visuals.round_trip_picture(sentence, there, back, LANGUAGES)

# %% [markdown]
# The French is good. On the way back T5 does not know what we want, and repeats its input. Yet it must know that *maison* goes with "house", since it has just used that. The knowledge is in its weights, but only one direction can reach it.
#
# ### The model, in code
#
# The Transformer itself is the one in Hugging Face's library `transformers`, and is called `network` below. The class `Player` gives it the interface of lesson 2. `encode` puts the prefix before the source and runs the encoder. `run_decoder` gives the decoder the true target, one step late, which is teacher forcing. `score` then picks the log-probability of each true token from the decoder's logits. (Here `target_embedding` only converts our token numbers to T5's.)

# %%
visuals.show_source(Player.encode, Player.run_decoder, Numbering.score)

# %% [markdown]
# ## Low-rank adaptation
#
# We could train all 60 million weights on the new direction. But the old direction uses the same weights, so it would get worse, which is called *catastrophic forgetting*. To keep it, we would have to store a second copy of 242 MB. *Parameter-efficient fine-tuning* avoids both problems. It freezes every pretrained weight, and learns a small correction, an *adapter*.
#
# A linear layer computes $y = Wx$, where the matrix $W$ has a row for each output and a column for each input. **Low-rank adaptation**, or **LoRA**, adds a second path through two thin matrices:
#
# $$y = Wx + c\,B\,(Ax).$$
#
# $A$ projects the input down to $r$ numbers, and $B$ projects those up to the outputs. The small number $r$ is the *rank*, since the change $BA$ to the layer's matrix has at most that rank. The scale $c$ is fixed, here at 2.

# %%
figures.adapter_diagram()

# %% [markdown]
# Only the green matrices are trained. $A$ starts at random and $B$ at zero, so the adapted model starts as exactly the one that we downloaded. They must not both start at zero: each one's gradient is multiplied by the other, so neither would ever move.
#
# ### By hand
#
# Take two inputs, two outputs and rank 1. Let $W$ be the identity, $A = (1 \;\; {-1})$, and $B$ the column $(0, \; 0.5)$. For $x = (3, 1)$, the frozen layer gives $(3, 1)$. On the second path, $Ax = 3 - 1 = 2$, and $c\,B \cdot 2 = (0, 2)$. So $y = (3, 3)$.
#
# Each unit of rank is one such rule. A row of $A$ measures one thing about the input, here how much larger the first number is than the second. A column of $B$ says what to add in proportion. For $x = (4, 4)$ the measurement is zero, and the layer gives what it gave before.
#
# ### Exercise 1: an adapted layer
#
# In PyTorch the vectors are rows, so the frozen layer is `x @ W.T`. Write the layer with its adapter.
#
# <details><summary>Hint</summary>
#
# Follow the last dimension: on the second path it goes from `inputs` to `rank` to `outputs`. Which matrix makes each of those steps?
#
# </details>


# %% tags=["exercise"]
def adapted(x, W, A, B, scale):
    """x [..., inputs] → the layer's output, [..., outputs].

    W is [outputs, inputs], A is [rank, inputs], and B is [outputs, rank].
    """
    raise NotImplementedError


# %% tags=["solution"]
def adapted(x, W, A, B, scale):
    """x [..., inputs] → the layer's output, [..., outputs].

    W is [outputs, inputs], A is [rank, inputs], and B is [outputs, rank].
    """
    return x @ W.T + scale * x @ A.T @ B.T


# %%
layer_solved = exercises.check_adapted(adapted)
layer_solved

# %% [markdown]
# ### Exercise 2: what the adapters cost
#
# Count the numbers that have to be trained and stored, if each of several layers gets an adapter of the same rank.
#
# <details><summary>Hint</summary>
#
# Try it on the diagram first. Its one layer should come to 9,216.
#
# </details>


# %% tags=["exercise"]
def adapter_size(shapes, rank):
    """The (outputs, inputs) of each frozen matrix → the size of all their adapters."""
    raise NotImplementedError


# %% tags=["solution"]
def adapter_size(shapes, rank):
    """The (outputs, inputs) of each frozen matrix → the size of all their adapters."""
    return sum(rank * (outputs + inputs) for outputs, inputs in shapes)


# %%
exercises.check_adapter_size(adapter_size)

# %% [markdown]
# Our pair has an adapter on every linear layer but the output layer. French→English has rank 9. English→French, which we shall never train, has rank 1.

# %%
layers = adapted_layers(published.dual)
frozen_count = sum(layer.base_layer.weight.numel() for layer in layers)
trainable = [weight for weight in published.dual.parameters() if weight.requires_grad]
trainable_count = sum(weight.numel() for weight in trainable)
print(
    f"{len(layers)} layers have {frozen_count:,} frozen weights, and "
    f"{trainable_count:,} in their adapters ({trainable_count / frozen_count:.1%})."
)

# %% [markdown]
# The two directions share the one frozen model, so this is lesson 9's weight tying taken almost to its limit. Since the shared weights never move, training one direction cannot harm the other.
#
# ### Exercise 3: add LoRA to a whole model
#
# The package leaves this job to the library `peft`. Now do it yourself, for any model. If your function passes, the training in the next section runs on *your* adapters.
#
# 1. Freeze all the weights that the model has.
# 2. Find every `torch.nn.Linear` in it, but leave out the output layer, whose name is `"lm_head"`.
# 3. Give each of those layers two new parameters, `layer.A` and `layer.B`, shaped as in exercise 1. Draw $A$ with a standard deviation of $1/\sqrt{\text{inputs}}$, so that $Ax$ is about as large as the entries of $x$.
# 4. Make the layer add its correction. After `layer.register_forward_hook(hook)`, PyTorch calls `hook(layer, inputs, output)` whenever the layer has run, and uses what the hook returns as the output. `inputs` is a tuple, with $x$ as its only item.
#
# <details><summary>Hint</summary>
#
# `model.named_modules()` yields every layer with its name, however deeply it is nested. The order of the steps matters, since freezing reaches every parameter that exists at that moment. In the hook, take $A$ and $B$ from the hook's own `layer`: by the time that it runs, your loop's variables have moved on.
#
# </details>


# %% tags=["exercise"]
def add_lora(model, rank, scale):
    """Freeze the model, add an adapter to its linear layers, and return it."""
    raise NotImplementedError


# %% tags=["solution"]
def add_lora(model, rank, scale):
    """Freeze the model, add an adapter to its linear layers, and return it."""
    model.requires_grad_(False)
    for name, layer in model.named_modules():
        if not isinstance(layer, torch.nn.Linear) or name == "lm_head":
            continue
        A = torch.randn(rank, layer.in_features) / math.sqrt(layer.in_features)
        B = torch.zeros(layer.out_features, rank)
        layer.A = torch.nn.Parameter(A)
        layer.B = torch.nn.Parameter(B)
        layer.register_forward_hook(
            lambda layer, inputs, y: y + scale * inputs[0] @ layer.A.T @ layer.B.T
        )
    return model


# %%
lora_solved = exercises.check_add_lora(add_lora)
lora_solved

# %% [markdown]
# ## Back-translation, with one model in both roles
#
# Now we need something to train on. Lesson 5 needed a few real pairs, to give both directions a warm start. Here English→French works already, and back-translation asks for nothing more than that and English monolingual data.

# %%
figures.way_back_diagram()

# %% [markdown]
# As in lesson 5, the synthetic sentence is the source, and the real one is the target. At quick scale the English comes from the phrasebook, which a small grammar generates, and at full scale from Multi30k's captions. We throw their French away, except for a few pairs to measure with. Translating takes a quarter of a minute.

# %% tags=["live"]
if SCALE == "quick":
    corpus = load_phrasebook(train=2000, held_out=300)
else:
    corpus = load_multi30k()
most_words = lesson.pick(quick=8, full=30)
batch_size = lesson.pick(quick=16, full=32)
updates = lesson.steps(quick=30, full=800)


def short_pairs(pairs):
    return [(x, y) for x, y in pairs if len(x.split()) <= most_words]


english = [x for x, _ in short_pairs(corpus.train)][: updates * batch_size]
held_out = short_pairs(corpus.validation)[: 2 * updates]
synthetic = list(zip(english, published.translator("fr").translate(english)))

if SCALE == "quick":
    header = ["English, real", "French, by T5"]
    shown = visuals.Table(header, synthetic[:5], f"5 of {len(synthetic)} pairs")
else:
    shown = f"{len(synthetic):,} synthetic pairs"
shown

# %% [markdown]
# From here on it is ordinary supervised training, into English. With $x$ for a real English sentence and $\hat{y}$ for T5's French, the loss is lesson 2's cross-entropy per token:
#
# $$\mathcal{L}(A, B) = -\frac{1}{N} \sum_{(x, \hat{y})} \; \sum_j \log P(x_j \mid x_{<j},\, \hat{y};\; W + c\,BA).$$
#
# The first sum runs over a batch, the second over the tokens of $x$, and $N$ is the number of those tokens in the batch. The gradient flows back through all the frozen layers, but only $A$ and $B$ are updated. In the code, `per_token` holds these log-probabilities, and we use no label smoothing.

# %%
visuals.show_source(Scores.loss)

# %% [markdown]
# Each pair is read only once, so there is little to overfit, and we switch dropout off. With `guard=True` the loop also measures the model before its first update.

# %% tags=["live"]
# At rank 0 the package gives French→English no adapters, so that it can have yours.
ranks = (1, 0) if lora_solved else (1, 9)
tuned = pretrained_pair(MODEL, LANGUAGES, rank=ranks, seed=lesson.seed, dropout=0.0)
if lora_solved:
    tuned.dual.network = add_lora(tuned.dual.network, rank=9, scale=2.0)

synthetic_corpus = replace(corpus, train=synthetic)
learning_rate = lesson.pick(quick=5e-3, full=3e-3)
history = lesson.train(
    Supervised(tuned, to="en", label_smoothing=0),
    Batches(synthetic_corpus, tuned.tokenizers, batch_size, seed=lesson.seed),
    Schedule(updates, learning_rate, validations=3, seed=lesson.seed),
    validate=validator(tuned, held_out, to="en"),
    callbacks=[visuals.LiveCurve("Live: French→English", "BLEU")],
    guard=True,
)

before = history.validation[0]["score"]
after = max(entry["score"] for entry in history.validation)
change = f"from {before:.1f} BLEU to {after:.1f}"
lesson.conclude(
    after - before,
    at_least=25,
    then=f"It went {change}, in {updates} updates and with no real pair.",
    otherwise=f"In this run French→English has not got far: {change}.",
)

# %% [markdown]
# Look at the right panel: most of the gain comes in the first ten updates. Nobody learns French from 160 sentences. What the adapters learn first is *which task is wanted*, and the vocabulary comes with the frozen model. Here is the round trip again, with a sentence that is not from the phrasebook.

# %% tags=["live"]
there_again = tuned.translator("fr")(sentence)
back_again = tuned.translator("en")(there_again)
print("The French is unchanged." if there_again == there else "The French has changed.")
visuals.round_trip_picture(sentence, there_again, back_again, LANGUAGES)

# %% [markdown]
# It comes back in English. The model has also picked up the habits of its few hundred targets: the phrasebook has no capitals, and only a handful of verbs.
#
# ## The same, for longer
#
# The **recorded** run did this with 32,000 everyday English sentences from Tatoeba. To see what real French would have been worth, a second run had the same sentences and updates, with the translations that Tatoeba's contributors wrote. Each was run on one seed.

# %%
results.way_back_chart()

# %% [markdown]
# Both curves rise fast and then slowly, and neither has levelled off. The real pairs stay a few points ahead. With 32,000 synthetic pairs we get about as far as with 16,000 real ones.
#
# The first run ships with the course, as `t5-en-fr`. Its file holds only the adapters, and has under 3 MB. These scores are on 1,000 test pairs, with a beam of 5. The last row is the course's own small GRU pair, trained on Tatoeba from random weights.

# %%
results.way_back_table()

# %% [markdown]
# French→English goes from 0.3 BLEU to 36 with no real pair, and English→French has not moved at all. Dual inference, also called noisy channel reranking, adds two points more: the strong direction scores how well each English candidate explains the French. But real pairs would have been worth 6.6 points. And the small GRU is far ahead of all of them, since it has read many times as many of Tatoeba's pairs, over and over. A pretrained model is no substitute for data from the right domain.
#
# ### What the synthetic data lacks
#
# French has two words for "you": the polite *vous*, and the familiar *tu*. The English does not say which is meant, so a translator has to choose.

# %%
results.familiar_table()

# %% [markdown]
# T5 almost never writes *tu*, so the adapters hardly ever read it. Look back at the column for the 91 test sentences with *tu*. There the synthetic pairs are 22 points behind the real ones, three times the overall gap. **Back-translation teaches a model to understand only what the other direction writes.** Greedy decoding makes this worse, since it takes the likelier of two forms every time.
#
# ### Turn the adapters down
#
# An adapter's output is added to its layer's, so we can add only a part of it. The widget multiplies all of them by one *strength*. If you have solved exercise 1, it runs on *your* function, in all 96 layers. Find the strength at which French turns into English, go past 1, and try a sentence of your own. The widgets of this lesson take about 15 words, since T5 is slow on a CPU.

# %% tags=["live"]
shipped = load_pair("t5-en-fr", lesson.device)
to_english = shipped.translator("en")
to_fade = exercises.with_adapted(to_english, adapted) if layer_solved else to_english
widgets.fade_explorer(to_fade, "Mon voisin cherche une petite maison.")

# %% [markdown]
# At strength 0 you have T5 as it was published, which writes French, and here not even the right French. By 0.4 it has turned to English, except for one word: *voisin* is still copied. So for this sentence a part of the correction is enough to switch the task, and the rarest word needs more. At 2 the correction drowns what it was meant to correct.
#
# ## From French text alone
#
# Now suppose that our monolingual data is French, and that we have no English to back-translate. We then hold only inputs of the direction that we want to train. Lesson 13 suggests a reward for this case, if the other direction knows more, as it does here. So we play lesson 6's game from French. For a French sentence $s$, the forward model, French→English, writes candidates $m$, and learns by the policy gradient from
#
# $$r = \alpha \underbrace{\log P(m)}_{\text{fluency}} + \; (1 - \alpha) \underbrace{\log P(s \mid m)}_{\text{reconstruction}}.$$
#
# This $r$ is the reward, as in lesson 6, and not the rank. The reconstruction reward comes from the backward model, the frozen English→French. The fluency reward, lesson 6's language-model reward, comes from DistilGPT2, a pretrained language model of English. It has another vocabulary than T5, so the class `Judge` decodes each candidate, and scores the text in its own tokens.

# %%
visuals.show_source(Judge.score)

# %% [markdown]
# There is a catch, and you saw its cause in the first figure. Let us score three candidates for one sentence.

# %% tags=["live"]
french = "Le train part dans dix minutes."
candidates = {
    "a translation": "The train leaves in ten minutes.",
    "a mistake": "The train is ten minutes late.",
    "a copy": french,
}
texts = list(candidates.values())
codec = published.tokenizers[0]
language_model = Judge("distilbert/distilgpt2", codec).to(lesson.device)

with torch.no_grad():
    fluency_scores = language_model.score(pad(codec.encode_all(texts), lesson.device))
fluencies = fluency_scores.total.tolist()
token_counts = fluency_scores.mask.sum(dim=1).tolist()
reconstructions = published.translator("fr").log_prob(texts, [french] * len(texts))

rewards = dict(zip(candidates, zip(fluencies, reconstructions)))
visuals.Table(
    ["", "m", "fluency", "reconstruction", "DistilGPT2's tokens"],
    list(zip(candidates, texts, fluencies, reconstructions, token_counts)),
)

# %% [markdown]
# The reconstruction reward tells the translation from the mistake, as we hoped. But it is highest for **the copy**. Asked to translate French into French, T5 repeats it, so doing nothing makes a nearly perfect round trip. This is lesson 7's reward hacking. There, two models had to drift into a private code, and this pair comes with one.
#
# Only the language model objects, so everything depends on its weight $\alpha$.
#
# ### Exercise 4: when does copying stop paying?
#
# A translation has a higher fluency reward than a copy, and a lower reconstruction reward. At which $\alpha$ do the two earn the same $r$?
#
# <details><summary>Hint</summary>
#
# Write out $r$ for both candidates, and set them equal. As a check: if the translation gains exactly as much in one reward as it loses in the other, the answer is ½.
#
# </details>


# %% tags=["exercise"]
def break_even(translation, copied):
    """Each is (fluency, reconstruction) → the α at which their rewards are equal."""
    raise NotImplementedError


# %% tags=["solution"]
def break_even(translation, copied):
    """Each is (fluency, reconstruction) → the α at which their rewards are equal."""
    gained = translation[0] - copied[0]
    lost = copied[1] - translation[1]
    return lost / (lost + gained)


# %%
exercises.check_break_even(break_even)

# %% tags=["live"]
figures.alpha_chart(rewards)

# %% [markdown]
# At each $\alpha$, the policy gradient pushes the forward model towards the highest line. The copy is on top until about 0.15, and from there the translation. He and others used $\alpha = 0.005$, at which the copy wins clearly. At the far right, where only fluency counts, even the mistake wins, since it is good English too.
#
# ### Why not rewards per token?
#
# Lesson 6 divided each reward by its number of tokens, because a sum of log-probabilities favours short candidates. Here we have taken the rewards of whole sentences, and so do the recorded runs below. The reason is in the table's last column. DistilGPT2's vocabulary was made for English, so it cuts French into more tokens: ten for the copy, and eight for the translation. Dividing by length spreads the copy's low score over more tokens, and so forgives a part of the very thing that we want to punish.
#
# Work it out. Per token, the fluency reward is $-37.9 / 8 = -4.74$ for the translation and $-67.1 / 10 = -6.71$ for the copy, a gain of 1.97. The reconstruction reward is divided by the 8 tokens of $s$ for both, so the translation loses $5.0 / 8 = 0.63$. The two now break even at $\alpha = 0.24$ in place of 0.15. So an $\alpha$ belongs to one way of counting, and does not carry over to the other. Our choice has a price: whole-sentence rewards bring back the bias towards short candidates. We have no recorded run with rewards per token to compare with.
#
# ### The game, and its rivals
#
# A reward can reinforce only what the model sometimes writes, and T5 as published writes no English here. So the **recorded** runs first give it a short warm start, on 1,000 synthetic pairs. After that, every method has 60 updates. The control spends them on those pairs again. The others have the same pairs, and 480 new French sentences. The game and best of 4 have $\alpha = 0.3$, twice our example's break-even point. Self-training is the rival that uses no duality: the model trains on its own confident outputs, with no reward.

# %%
results.french_alone_table()

# %% [markdown]
# The game is ahead of the control on both seeds, but by less than a point on average, and its interval holds zero. Best of 4 gains nothing, and self-training does harm, presumably because it learns its own mistakes. So the reward avoided that harm, but we cannot show that it taught anything. These runs are short, and a longer one might. Still, compare the cost. An update of the game takes as long as a dozen or more of the control's, and the first 4,000 back-translated sentences above reached 24 BLEU on the validation pairs. If you can get monolingual data in the target language, use it.
#
# ## Where it looks
#
# Our own GRU has one attention, and lesson 4 read it as an alignment. T5's decoder has 48: eight heads in each of six layers. Each attends to the encoder's states, which is called *cross-attention*. Here are three of the layers, each as the mean of its heads, beside the GRU. All are given the same sentence and its translation.

# %% tags=["live"]
everyday = load_pair("everyday-en-fr", lesson.device)
source = "Mon chien aime la voiture rouge."
target = "My dog likes the red car."

traces = {"our GRU": everyday.translator("en").trace(source, target)}
t5_trace = to_english.trace(source, target)
for number in (2, 4, 6):
    traces[f"T5, layer {number}"] = figures.one_layer(t5_trace, number)
visuals.attention_heatmaps(traces)

# %% [markdown]
# The GRU shows the crossing that you know, but a step early. It jumps ahead to *rouge* while it still writes "the", and is back on *voiture* when it writes "red": its state can carry a word from one step to the next. T5's layer 4 looks at both words for "red", and at *voiture* alone for "car". Layer 2 runs one step behind, and looks at the word whose translation has *just been written*, as if to mark its place. Layer 6 is faint. (T5's rows need not add up to one here, since some weight goes to the prefix, which is left out.) No single layer is *the* alignment.
#
# A mean hides the single heads, and they differ. The widget opens on one that hardly looks at the sentence at all. Look for one that follows the words, starting in layer 4.

# %% tags=["live"]
widgets.heads_explorer(shipped, source, to="en")

# %% [markdown]
# ## What has it seen?
#
# We said that French→English was learned with no real pair. That is true of what *we* did. It is not true of T5, and a report has to say so.
#
# - **It has read millions of pairs.** Its English→French task was trained on the WMT 2015 data, which is mostly the proceedings of parliaments and other official texts. We did not make knowledge out of nothing. We made what was there usable in the other direction.
# - **It may have read our test sentences,** which is called *contamination*. Its pretraining text, C4, is the English part of a crawl of the web from April 2019. Tatoeba's sentences stand on many web pages, some beside their translations. We have not searched C4 for them. That T5 avoids *tu* suggests that it has not learned Tatoeba's French by heart, and says nothing about the English.
# - **It cannot spell everything.** Its vocabulary was fixed before we came, and lacks some French letters, such as Ç, À, Ê and œ. Those reach the model as the unknown token. About 3% of everyday French sentences have one, which is bearable. But T5 has no braces and no Chinese either, so dualkit refuses to train it on such text.
#
# So the *level* of a pretrained model's score is doubtful on any text that was public before it was trained. A *difference* between two runs from the same model is safer, since both have the same past. Safest are sentences that nobody has published, such as your own. Try some, on T5 and on our GRU, which has seen nothing but its training pairs.

# %% tags=["live"]
widgets.round_trips_explorer(
    {"T5": shipped, "our GRU": everyday},
    "Inflation has reduced the savings of pensioners.",
)

# %% [markdown]
# Our GRU copies "Inflation" as though it were a name, cannot translate "pensioners", and invents words on the way back. T5 has read the proceedings of parliaments, and its French is right. On the way back it loses some of the meaning, since its adapters were trained on everyday sentences alone. Each model is good in the *domain* of its training data, and a test set measures only one domain.
#
# ## Summary
#
# - LoRA adds a trained low-rank correction $c\,BAx$ to each frozen layer. Two sets of adapters make a dual pair of one pretrained model, and neither direction can harm the other.
# - A model that knows one direction can learn the other by back-translation, from monolingual data in the target language. It learns which task is wanted in a few updates, and the rest slowly.
# - Synthetic pairs were 6.6 BLEU behind real ones, and 22 behind on sentences with *tu*, which T5 hardly writes. A small GRU that had read many more real pairs beat both.
# - A pretrained pair may be ready to hack its reward: for T5, a copy earns the best reconstruction reward. The weight of the fluency reward has to outweigh that, and the weight that it needs depends on whether rewards are per token.
# - From French text alone, a short game gained nothing that we can tell from zero, best of 4 gained nothing, and self-training did harm.
# - A pretrained model has a past. Say what it may have seen, and trust differences more than levels.
#
# ## Open questions
#
# - Would sampled sources bring *tu* into the synthetic data, and close a part of that gap?
# - Does the game's small lead grow with more updates, or does the model find its way back to copying?
#
# ## Reading
#
# - Raffel and others (2020), *Exploring the Limits of Transfer Learning with a Unified Text-to-Text Transformer*: T5, and C4.
# - Hu and others (2022), *LoRA: Low-Rank Adaptation of Large Language Models*. Their scale is written $\alpha / r$, with an $\alpha$ that has nothing to do with our reward's.
# - Edunov, Ott, Auli and Grangier (2018), *Understanding Back-Translation at Scale*: why greedy sources are too plain.
# - Han and others (2021), *Unsupervised Neural Machine Translation with Generative Language Models Only*: the same loop, with a far larger model.
# - Dodge and others (2021), *Documenting Large Webtext Corpora*: which test sets stand in C4.
# - The course's pages *Pretrained models*, in `docs/pretrained.md`, and *Results: the way back*, in `docs/results-way-back.md`.
#
# **Next:** in [lesson 15](15_speech.ipynb) we leave text behind. *Can a speech recogniser and a speech synthesiser teach each other?*
