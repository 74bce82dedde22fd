# %% [markdown]
# # 3. Beam search and BLEU
#
# **How do we find a model's best translation, and how do we know that it is better?**
#
# The decoder of lesson 2 does not produce sentences. It produces probabilities for one next token, and we made sentences from them by always taking the likeliest. Then we scored those sentences with a number that we never defined. Both steps can change the verdict on a model, and the dual learning game depends on both: it needs several candidates for each sentence, and its gains must be told apart from luck.
#
# - **You need:** lesson 2, above all that $\log P(y \mid x)$ is a sum over the tokens of $y$.
# - **You will be able to:** decode greedily, by sampling and with a beam; compute BLEU by hand; and put an interval on the difference between two systems.
# - **Time:** about 75 minutes, of which the computer needs less than one.

# %% tags=["live"]
import math
import os
from collections import Counter

import torch

from dualkit import exercises, visuals
from dualkit.corpora import Batches, load_multi30k, load_phrasebook
from dualkit.course.decoding_and_measuring import results
from dualkit.course.lesson import start
from dualkit.evaluation import bleu, chrf, paired_bootstrap
from dualkit.models import (
    Architecture,
    Beam,
    Greedy,
    Sampling,
    build_pair,
    load_pair,
    search,
)
from dualkit.objectives import Supervised
from dualkit.training import ProgressBar, Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE, full="Larger models learn Multi30k's captions, for 18 times as many updates."
)

# %% [markdown]
# ## Decoding is a search
#
# We would like the target sentence $y$ with the highest probability given the source $x$. With a vocabulary of 4,000 tokens there are $4000^{10}$ sentences of ten tokens, a number with 37 digits, so we cannot try them all.
#
# Picture them as a tree. The root is the empty sentence, each branch adds one token, and a path ends at the end mark `</s>`. Each node is a *prefix*, the start of a sentence, and its probability is the product of the probabilities along its path. To find a good path is called *decoding*, and a decoding method is a rule for which few branches to explore.
#
# ### Greedy search, by hand
#
# *Greedy* search takes the likeliest token at every step. Here is an imaginary model translating "the bike". Its first word is *la* with probability 0.6, or *le* with 0.4. After *la* it hesitates between *bicyclette* (0.55) and *moto* (0.45). After *le* it is nearly sure of *vélo* (0.9) over *cycle* (0.1). Both *la* and *le* mean "the", and must suit their noun. A *moto* is a motorbike, and the other three are bicycles.

# %%
next_token = {
    (): {"la": 0.6, "le": 0.4},
    ("la",): {"bicyclette": 0.55, "moto": 0.45},
    ("le",): {"vélo": 0.9, "cycle": 0.1},
}
chances = {(): 1.0}
for prefix, options in next_token.items():
    for token, chance in options.items():
        chances[(*prefix, token)] = chances[prefix] * chance

greedy_path = ("la", "bicyclette")
visuals.tree_picture(
    chances, [], greedy_path, "A toy model", legend="Dark: the path of greedy search."
)

# %% [markdown]
# Greedy search follows the dark path, and ends with probability $0.6 \times 0.55 = 0.33$. But *le vélo* has $0.4 \times 0.9 = 0.36$. The best sentence began with the second-best word, and greedy search never goes back.
#
# ### Sampling
#
# *Sampling* draws each token at random, according to the model's probabilities. Our toy model would then write *le vélo* 36% of the time, *la bicyclette* 33% of the time, and so on. It does not look for the best sentence; it shows the model's whole distribution.
#
# A *temperature* $\tau$ controls the risk. Divide the log-probabilities by $\tau$ and normalise again. At $\tau = 1$ nothing changes. At $\tau = 0.5$ every probability is squared, so 0.6 and 0.4 become 0.36 and 0.16, or 0.69 and 0.31 once they add up to 1. As $\tau$ nears 0, sampling turns into greedy search.
#
# Let us watch a real model, an English→French translator that has learned from captions alone. Its tokens are subwords, and `▁` starts a word.

# %% tags=["live"]
translator = load_pair("multi30k-en-fr", lesson.device).translator("fr")
sentence = "A kid rides a bike."

visuals.sample_tree(translator, sentence, Sampling(count=5, temperature=0.7, seed=1))

# %% [markdown]
# The samples share a path where the model is confident, and part where it has a choice. Follow any path to the right, and the number under it can only shrink. Raise the temperature to 1.5 and run the cell again: thousands of tokens are each very unlikely, but together they get drawn, and one bad draw can derail the rest of a sentence.
#
# ### Exercise 1: temperature
#
# Turn log-probabilities into the probabilities to sample from at a given temperature.
#
# <details><summary>Hint</summary>
#
# Softmax takes the exponential and normalises in one go.
#
# </details>


# %% tags=["exercise"]
def heated(log_probs, temperature):
    """[batch, vocabulary] log-probabilities → [batch, vocabulary] probabilities."""
    raise NotImplementedError


# %% tags=["solution"]
def heated(log_probs, temperature):
    """[batch, vocabulary] log-probabilities → [batch, vocabulary] probabilities."""
    return torch.softmax(log_probs / temperature, dim=-1)


# %%
exercises.check_temperature(heated)

# %% [markdown]
# ### Beam search
#
# *Beam search* is greedy search that keeps its options open. It holds the $K$ likeliest prefixes, which papers call *hypotheses*, where $K$ is the beam's *width*. At each step it extends every one of them by every one of the $V$ tokens in the vocabulary, and keeps the best $K$ of those $K \cdot V$. A prefix that has ended keeps its place for as long as its probability earns it, and the search stops when all $K$ have ended.
#
# On the toy model, a beam of 2 keeps both *la* and *le*. Then four extensions compete, with 0.33, 0.27, 0.36 and 0.04, and it keeps *le vélo* and *la bicyclette*. It has found the sentence that greedy search missed. A beam of 1 *is* greedy search, and a beam wide enough to hold everything would be an exhaustive one.

# %% tags=["live"]
visuals.beam_tree(translator, sentence, Beam(width=3))

# %% [markdown]
# This is the real model with a beam of 3. Each column is one step. The coloured boxes are in the beam, and the white one on a dotted line is the best prefix that just missed it. Some prefixes have several children in the next column and some have none: a beam is not three separate searches.
#
# ### Exercise 2: one step of the beam
#
# This is the core of the search. For each of $B$ sentences you get the log-probability `scores` of its $K$ prefixes, and the model's `log_probs` for the token after each. Return the $K$ best extensions, as two tensors of whole numbers: which prefix each one extends, and with which token.
#
# <details><summary>Hint</summary>
#
# All $K \cdot V$ extensions of a sentence compete with each other, and `topk` ranks along one dimension only. If you lay a $K \times V$ table out as a single row, how do you get an entry's row and column back from its index?
#
# </details>


# %% tags=["exercise"]
def beam_step(scores, log_probs):
    """scores [B, K] and log_probs [B, K, V] → parents [B, K] and tokens [B, K]."""
    raise NotImplementedError


# %% tags=["solution"]
def beam_step(scores, log_probs):
    """scores [B, K] and log_probs [B, K, V] → parents [B, K] and tokens [B, K]."""
    _, width, vocabulary = log_probs.shape
    extended = scores[:, :, None] + log_probs
    best = extended.flatten(1).topk(width).indices
    return best // vocabulary, best % vocabulary


# %%
beam_solved = exercises.check_beam_step(beam_step)
print(beam_solved)

# %% [markdown]
# The package's search calls a step just like yours. The rest is bookkeeping: each survivor takes over its parent's decoder state, so that nothing is computed twice, and finished sentences leave the batch. If your step has passed, the next cell searches with it. What comes back is an *n-best list*, all the finished sentences in the beam.

# %% tags=["yours"]
beam = Beam(width=5, step=beam_step) if beam_solved else Beam(width=5)
(n_best,) = translator.candidates([sentence], beam)

whose = "your" if beam_solved else "the package's"
visuals.Table(
    ["translation", "log P", "tokens", "log P per token"],
    [(text, log_p, len(tokens), log_p / len(tokens)) for text, log_p, tokens in n_best],
    caption=f"Found with {whose} beam step.",
    digits=2,
)

# %% [markdown]
# *Enfant*, *gamin* and *garçon* are a child, a kid and a boy, and the last row has put the child on a motorbike. The list is sorted by its last column. Here $\log P$ gives the same order, but it need not. Every token multiplies the probability by something below 1, so raw probability favours short sentences, even ones that leave something out. The usual correction is *length normalisation*, also called a *length penalty*: rank the finished sentences by
#
# $$\frac{\log P(y \mid x)}{|y|^{\,\lambda}},$$
#
# where $|y|$ is the number of tokens, with the end mark. With $\lambda = 0$ there is no correction. With $\lambda = 1$, our default, we compare log-probability per token. Here is the package's step, and how its beam starts and ranks what it finds. `grow` is the loop with the bookkeeping.

# %%
visuals.show_source(search.beam_step, Beam.__call__)

# %% [markdown]
# Now explore, with lesson 1's translator, which also takes everyday sentences. Set the width to 1 to see greedy search, then widen it until the result stops changing. Then move the penalty $\lambda$. The tree stays as it is, because the penalty only chooses among the finished sentences, but the dark path may jump to a longer or a shorter one. Here both *cuisine* (cooks) and *est en train de cuisiner* (is in the middle of cooking) are right.

# %% tags=["live"]
everyday = load_pair("everyday-en-fr", lesson.device).translator("fr")
visuals.search_explorer(everyday, "My father is cooking.")

# %% [markdown]
# ## BLEU, by hand
#
# A search finds what the *model* likes. To learn whether that is any good, we compare it with a *reference*, a translation made by a person. Asking for an exact match would be too harsh, so BLEU gives credit for pieces. An *n-gram* is a run of $n$ words, and the *precision* $p_n$ is the share of the output's n-grams that are also in the reference.
#
# | | |
# |---|---|
# | reference | the black cat sleeps in the big garden |
# | output | the black cat sleeps in the garden |
#
# - All 7 words of the output are in the reference: $p_1 = 7/7$.
# - Of its 6 pairs of words, only "the garden" is not: $p_2 = 5/6$.
# - Of its 5 triples, only "in the garden" is not: $p_3 = 4/5$.
# - Of its 4 runs of four, only "sleeps in the garden" is not: $p_4 = 3/4$.
#
# Single words reward the right vocabulary, and longer runs the right order. There are two ways to cheat at precision, and BLEU blocks both.
#
# The first is to repeat a safe word: "the the the the" has nothing but words from the reference. So matches are **clipped**: an n-gram counts at most as often as the reference has it, here twice.
#
# The second is to say very little: "the black cat sleeps" is perfectly precise. So an output of $c$ words against a reference of $r$ words pays a **brevity penalty** if it is the shorter one. The whole formula is
#
# $$\text{BLEU} = 100 \cdot \min\big(1,\ e^{\,1 - r/c}\big) \cdot (p_1\, p_2\, p_3\, p_4)^{1/4}.$$
#
# In our example the product of the precisions is $1/2$, and its fourth root is 0.841. The penalty is $e^{1 - 8/7} = 0.867$. That makes 72.9. Does sacreBLEU, the standard implementation, agree?

# %%
reference = "the black cat sleeps in the big garden"
output = "the black cat sleeps in the garden"

by_hand = 100 * math.exp(1 - 8 / 7) * (7 / 7 * 5 / 6 * 4 / 5 * 3 / 4) ** (1 / 4)
print(f"by hand:   {by_hand:.6f}")
print(f"sacreBLEU: {bleu([output], [reference]).value:.6f}")

# %% [markdown]
# ### Exercise 3: BLEU for a whole test set
#
# BLEU is meant for many sentences at once, as *corpus BLEU*, and that is *not* the average of their scores. Add up the matches, the n-grams and the lengths over all the sentences first, and apply the formula once. Words are separated by spaces. If some $p_n$ is zero, return 0.
#
# <details><summary>Hint</summary>
#
# For two `Counter`s, `a & b` keeps the smaller of each count, which is exactly the clipping. `a.total()` adds the counts up.
#
# </details>


# %%
def ngrams(text, n):
    """How often each run of n words occurs."""
    words = text.split()
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))


# %% tags=["exercise"]
def my_bleu(outputs, references):
    """Corpus BLEU, from 0 to 100."""
    raise NotImplementedError


# %% tags=["solution"]
def my_bleu(outputs, references):
    """Corpus BLEU, from 0 to 100."""
    product = 1.0
    for n in (1, 2, 3, 4):
        matches = 0
        for output, reference in zip(outputs, references):
            matches += (ngrams(output, n) & ngrams(reference, n)).total()
        if matches == 0:
            return 0.0
        product *= matches / sum(ngrams(text, n).total() for text in outputs)

    c = sum(len(text.split()) for text in outputs)
    r = sum(len(text.split()) for text in references)
    brevity_penalty = min(1, math.exp(1 - r / c))
    return 100 * brevity_penalty * product ** (1 / 4)


# %%
bleu_solved = exercises.check_bleu(my_bleu)
print(bleu_solved)

# %% [markdown]
# ### What BLEU cannot see
#
# BLEU counts words and knows nothing of their meaning. Here it is beside *chrF*, a related score that counts runs of characters, and so gives some credit for a word that is nearly right.

# %%
attempts = {
    "one word is missing": output,
    "a slip of grammar": "the black cat sleep in the big garden",
    "the opposite meaning": "the black cat never sleeps in the big garden",
    "the same meaning": "in the large garden a black cat is sleeping",
}
rows = [
    (what, text, bleu([text], [reference]).value, chrf([text], [reference]).value)
    for what, text in attempts.items()
]
visuals.Table(
    ["what it is", "output", "BLEU", "chrF"], rows, caption=f"Reference: {reference}"
)

# %% [markdown]
# On both scores the sentence with the opposite meaning does well, and the faithful paraphrase does worst. (It shares no triple with the reference, so our formula would give it 0. sacreBLEU puts a small number in the place of a zero precision, which is called *smoothing*.) So never judge one sentence by BLEU. Over a thousand sentences such accidents tend to even out, and it becomes a useful way to compare similar systems on the same test set.
#
# Even then, the number depends on details, such as whether capitals matter and how punctuation is split off. We always score plain text, never a model's own subwords, and let sacreBLEU split it. It reports its settings in a *signature*, and two scores can be compared only if their signatures and test sets agree.
#
# ## Does the search matter?
#
# We now have all we need for an experiment. We train a small model on the **synthetic** phrasebook, and we train it three times, changing nothing but the *seed* from which the starting weights and the order of the batches are drawn. The two spare models are for the next section. All have attention, which lesson 4 explains; here we only need something that learns fast.

# %% tags=["live"]
corpus = lesson.pick(quick=load_phrasebook, full=load_multi30k)()
tokenizers = corpus.learn_tokenizers()
architecture = lesson.pick(
    quick=Architecture(embedding=48, hidden=96, dropout=0.0), full=Architecture()
)


def trained(seed):
    """A new English→French translator, whose weights and batches this seed draws."""
    pair = build_pair(corpus.languages, tokenizers, architecture, seed)
    batch_size = lesson.pick(quick=32, full=64)
    batches = Batches(corpus, tokenizers, batch_size, seed=seed)
    schedule = Schedule(
        steps=lesson.steps(quick=220, full=4000),
        learning_rate=lesson.pick(quick=0.012, full=0.005),
        seed=seed,
    )
    objective = Supervised(pair, to="fr")
    progress = lesson.pick(quick=[], full=[ProgressBar()])
    history = lesson.train(objective, batches, schedule, callbacks=progress)
    print(f"seed {seed}: {history}")
    return pair.translator("fr")


first_seed = 3 * lesson.seed
model = trained(first_seed)
siblings = [trained(first_seed + 1), trained(first_seed + 2)]

# %% tags=["live", "yours"]
sources = [x for x, _ in corpus.test]
references = [y for _, y in corpus.test]
searches = {
    "sampling": Sampling(seed=0),
    "sampling, τ = 0.5": Sampling(temperature=0.5, seed=0),
    "greedy": Greedy(),
    "beam of 5": Beam(5),
}
outputs = {name: model.translate(sources, searches[name]) for name in searches}
scores = {name: bleu(outputs[name], references) for name in searches}

print("greedy:", scores["greedy"])
if bleu_solved:
    yours = my_bleu(outputs["greedy"], references)
    # With "none", sacreBLEU splits at spaces only, as yours does.
    theirs = bleu(outputs["greedy"], references, tokenize="none").value
    print(f"Your BLEU: {yours:.4f}. sacreBLEU's: {theirs:.4f}.")
else:
    print("Your BLEU is not tried, since `my_bleu` has not passed its check.")

# %% [markdown]
# That is how a score should be reported: with its signature, and with the *length ratio*, the number of output words over the number of reference words. A ratio well below 1 warns that the brevity penalty is at work.

# %% tags=["live"]
cost = scores["greedy"].value - scores["sampling"].value
lesson.conclude(
    cost,
    at_least=5,
    then=f"With the very same weights, sampling scores {cost:.0f} BLEU "
    "below greedy search.",
    otherwise="In this run, sampling is about as good as greedy search.",
)
visuals.bar_chart(
    list(scores),
    {"BLEU": [score.value for score in scores.values()]},
    x_label="search",
    y_label="test BLEU",
    title=f"Live: one model, four searches, {corpus.name}",
)

# %% [markdown]
# Plain sampling is far behind, and a lower temperature recovers much of the loss. The gap between greedy search and the beam is much smaller than that loss. Is it real?
#
# ## When a difference is noise
#
# Our test set is a few hundred sentences that happened to be drawn. Another draw would give other scores, and might put the two searches in the other order. We have no other test set, but we can imitate one. The **paired bootstrap** goes like this:
#
# 1. From the $N$ test sentences, draw $N$ *with replacement*, so that some come twice and some not at all.
# 2. Score both systems on that same draw, and note the difference.
# 3. Repeat a thousand times. The middle 95% of the differences is the *95% confidence interval*.
#
# Using the same draw for both is what "paired" means. A draw full of hard sentences lowers both scores, and cancels in the difference. If the interval holds zero, this test set cannot say which system is better. If it leaves zero out, the difference is called *statistically significant*.

# %% tags=["live"]
beam_gain = paired_bootstrap(outputs["beam of 5"], outputs["greedy"], references)
print(f"Beam minus greedy: {beam_gain}.")
if beam_gain.significant:
    print("The interval leaves zero out: the difference is significant.")
else:
    print("The interval holds zero: this test set gives no verdict.")
visuals.bootstrap_chart(
    beam_gain,
    x_label="BLEU of the beam minus BLEU of greedy search",
    title="1,000 resampled test sets",
)

# %% [markdown]
# The histogram shows how far the difference wanders from one resampled test set to the next. Read it by asking whether the dashed line at zero falls inside the shaded band. The band's width depends on how many sentences we have, as we can see by using fewer.

# %% tags=["live"]
intervals = {}
for count in (20, 100, len(references)):
    gain = paired_bootstrap(
        outputs["beam of 5"][:count], outputs["greedy"][:count], references[:count]
    )
    intervals[f"{count} sentences"] = (gain.difference, gain.low, gain.high)

visuals.interval_chart(
    intervals,
    x_label="BLEU of the beam minus BLEU of greedy search",
    title="The same comparison on less data",
)

# %% [markdown]
# As a rule, it takes four times the sentences to halve an interval. With twenty, it is so wide that a difference of a point or two would mean nothing. (If an interval holds zero, its dot is drawn hollow.)
#
# ### The luck that the bootstrap cannot see
#
# Now for the two models from the other seeds, our model's siblings. All three have the same architecture, data and schedule, so no *method* is better than another here. What does the bootstrap say?

# %% tags=["live"]
gaps = [
    paired_bootstrap(sibling.translate(sources), outputs["greedy"], references)
    for sibling in siblings
]
for gap in gaps:
    print(f"A sibling minus our model: {gap}.")
if any(gap.significant for gap in gaps):
    print("An interval leaves zero out, although nothing but the seed has changed.")
else:
    print("These three seeds cannot be told apart. Try others: that is not always so.")

# %% [markdown]
# Mind what the 95% means. If two models were equally good, about one test set in twenty would still give an interval that leaves zero out. That is not the chance that a difference which you have found is false, for that also depends on how often the models you compare really differ. Siblings usually do: they have different weights, so one of those *models* may well be better. But the bootstrap knows only the luck of the test set, and training has luck of its own, most of all in short runs like ours. To claim that a *method* is better, train it with several seeds, report them all, and give its control the same budget.
#
# Finally, here is a **recorded** comparison on real text: the translator of captions from above, on the 1,000 test captions of Multi30k. One model is used throughout, so seeds play no part in the differences between the searches.

# %%
results.decoding_table()

# %%
results.beam_chart()

# %% [markdown]
# Sampling is far behind here too, by about 20 BLEU, and a lower temperature wins nearly all of that back. Every beam is ahead of greedy search, by one or two points, and no interval in the chart touches zero. More than half of the gain comes with the second prefix: going from 2 to 20 takes about ten times the work, for less than one more point.
#
# Now look at the length ratios. Without the penalty, the wider beam writes the *shorter* sentences, and scores no better than the narrow one. It is the better search for the likeliest sentence, but the likeliest sentence tends to be too short. (Each interval compares a search with greedy search. To compare two beams, we would need a bootstrap of those two.)
#
# ## Summary
#
# - Greedy search takes the likeliest token and can miss the likeliest sentence. Sampling shows the model's whole distribution, at a cost in quality. A beam keeps $K$ prefixes, and returns $K$ candidates.
# - Raw probability favours short sentences. A length penalty corrects for that.
# - BLEU is the geometric mean of four clipped precisions, times a brevity penalty, over a whole test set. Report it with its signature and length ratio.
# - The paired bootstrap measures the luck of the test set. Only more seeds measure the luck of training.
#
# ## Reading
#
# - Papineni, Roukos, Ward and Zhu (2002), *BLEU: a Method for Automatic Evaluation of Machine Translation*.
# - Post (2018), *A Call for Clarity in Reporting BLEU Scores*: why signatures exist.
# - Popović (2015), *chrF: character n-gram F-score for automatic MT evaluation*.
# - Koehn (2004), *Statistical Significance Tests for Machine Translation Evaluation*: the paired bootstrap.
#
# **Next:** no search can recover what the encoder has forgotten. With a ruler that we can trust, [lesson 4](04_attention.ipynb) returns to the long sentences and asks: *what if the decoder could look back?*
