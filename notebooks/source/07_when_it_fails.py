# %% [markdown]
# # 7. When dual learning fails: collapse and reward hacking
#
# **What can go wrong when two models grade each other?**
#
# The game of lesson 6 worked. But its reward is only a *proxy*, a stand-in for good translation, and training optimises the proxy. In this lesson we break the game on purpose, in four ways: we make it collapse, we hack its reward with a secret code, we start from models that are too weak, and we fake a gain. Each failure comes with a sign that you can watch for in your own experiments.
#
# - **You need:** the policy gradient and its baseline from lesson 6, and BLEU's brevity penalty from lesson 3.
# - **You will be able to:** recognise a collapse and find the repair that matters, explain reward hacking and what a round trip cannot prove, and check whether a gain is only longer output.
# - **Time:** about 75 minutes, of which the computer needs one or two.

# %% tags=["live"]
import copy
import math
import os
import textwrap
import warnings
from dataclasses import replace

import torch

from dualkit import evaluation, exercises, visuals
from dualkit.corpora import Batches
from dualkit.course.lesson import start
from dualkit.course.when_it_fails import results
from dualkit.course.when_it_fails.study import ladder
from dualkit.experiments.starts import load_start
from dualkit.models import Beam, build_pair
from dualkit.objectives import ALGORITHM_1, DualGame, GameRules, Supervised
from dualkit.training import Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="The failures are tried on Multi30k's captions, in runs that are still short.",
)

# %% [markdown]
# ## 1. The collapse
#
# The rules `ALGORITHM_1` are the paper's algorithm box, with none of lesson 6's four repairs: not even the two that its authors used themselves. We give it equal step sizes for the forward and the backward model, and our usual optimizer, Adam, where the box takes plain gradient steps. The warm start is the one that we know, on the **synthetic** phrasebook. For once we switch off the training loop's guard, and keep the last weights instead of the best.

# %% tags=["live"]
start_name = lesson.pick(quick="phrasebook-start", full="small-supervised")
corpus, warm, language_models = load_start(start_name, lesson.device)
batch_size = lesson.pick(quick=16, full=32)
batches = Batches(corpus, warm.tokenizers, batch_size, batch_size, seed=lesson.seed)
schedule = Schedule(
    steps=lesson.steps(quick=50, full=100),
    learning_rate=0.005,
    warmup=0.1,
    validations=5,
    seed=lesson.seed,
)
validation_pairs = corpus.validation[:100]


def play(rules, first=warm, batches=batches, schedule=schedule, guard=False):
    """A copy of the pair `first` after the game, and the history of its training.

    With None as the rules, this is the control: it trains on the real pairs alone.
    """
    pair = copy.deepcopy(first)
    objective = DualGame(pair, language_models, rules) if rules else Supervised(pair)
    history = lesson.train(
        objective,
        batches,
        schedule,
        validate=evaluation.validator(pair, validation_pairs),
        callbacks=[],
        guard=guard,
        keep="best" if guard else "last",
    )
    return pair, history


def score(pair):
    """Validation BLEU in each direction, with their mean as "score"."""
    validate = evaluation.validator(pair, validation_pairs)
    return validate()


# %% tags=["live"]
ruined, history = play(ALGORITHM_1)
# Without the guard, the loop does not validate the start. The curve needs it.
history.validation.insert(0, {"step": 0, **score(warm)})
before = history.validation[0]["score"]
after = history.validation[-1]["score"]

lesson.conclude(
    before - after,
    at_least=before / 3,
    then=f"In {history.done} updates, BLEU fell from {before:.0f} to {after:.0f}.",
    otherwise=f"This run got away with it: BLEU went from {before:.0f} to {after:.0f}.",
)
visuals.game_curves(history, "Algorithm 1", score="BLEU")

# %% [markdown]
# Read the last panel first. Within ten updates the pair has lost much of what it knew, and it never recovers: the training has *collapsed*. The other three panels give no clear warning. The rewards are here sums over whole sentences, and jump about with the length of each batch. Here is what the two models now do with a simple sentence.

# %% tags=["live"]
english = lesson.pick(
    quick="the young boy eats a cake in the quiet garden",
    full="A young boy eats a cake in a garden.",
)


def trip(pair, text):
    there = pair.translator("fr")(text)
    back = pair.translator("en")(there)
    return there, back


visuals.round_trips_picture(
    english, {"before": trip(warm, english), "after": trip(ruined, english)}
)

# %% [markdown]
# You need no French to see the damage: compare the sentence that came back with the start.
#
# You met the cause in lesson 6. Every reward is negative, so without a baseline every term of the policy gradient makes one of the beam's candidates *less* likely, and the beam holds the model's best translations. When those have sunk, the next best take their place and are pushed down in turn. Probabilities add up to 1, so what the candidates lose does raise other sentences, some of them good. But the rule does not choose which, and as soon as one of them gets into the beam, it is pushed down too.
#
# This is not what the authors ran, so it does not show that their results were wrong. They kept real pairs in their batches, and took a much smaller step along the policy gradient than for the backward model. It shows how much can hang on what a box of pseudo-code does not say.
#
# ### Exercise 1: sound the alarm
#
# The loss cannot warn us, since the value of the game's surrogate loss means nothing. A few true translations can. Given the validation scores of a run, find the first that has fallen below 60% of the best score *so far*.
#
# <details><summary>Hint</summary>
#
# In 20, 15, 50, 25 the alarm rings at the last score, and not at the second. What do you have to remember as you go along?
#
# </details>


# %% tags=["exercise"]
def first_collapse(scores):
    """The index of the first score below 0.6 times the best so far; −1 if none is."""
    raise NotImplementedError


# %% tags=["solution"]
def first_collapse(scores):
    """The index of the first score below 0.6 times the best so far; −1 if none is."""
    for n, value in enumerate(scores):
        if value < 0.6 * max(scores[: n + 1]):
            return n
    return -1


# %%
alarm_solved = exercises.check_first_collapse(first_collapse)
print(alarm_solved)

# %% [markdown]
# That is the training loop's **guard**, a form of *early stopping* that is on by default for any method that learns from its own output. (It also asks for a fall of 5 points, so that the jitter of a very weak model does not count.) It ends the run with a warning, and puts the best weights back. Here is the same run with the guard on.

# %% tags=["live", "yours"]
if alarm_solved:
    updates, validation_scores = history.curve("score")
    alarm = first_collapse(validation_scores)
    if alarm > 0:
        print(f"Your alarm would have rung at update {updates[alarm]}.")

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    guarded, _ = play(ALGORITHM_1, guard=True)
print(*(warning.message for warning in caught), sep="\n")
print(f"The pair now scores {score(guarded)['score']:.1f}.")

# %% [markdown]
# ### Repairing it, one change at a time
#
# A guard saves the model, but teaches it nothing. Lesson 6 played with four repairs at once. To learn which of them matter, we add them one after another, each run keeping the repairs before it.
#
# | Repair | What it does | From |
# |---|---|---|
# | baseline | pushes a candidate down only if the other candidate did better | added here |
# | rewards per token | stops long sentences from outweighing short ones | added here |
# | small policy-gradient step | weights the noisy policy gradient by 0.1 (`writer_step`), so that the backward model's gradient dominates | the paper, with other numbers |
# | real pairs | adds a supervised batch to every update | the paper, where their share falls |

# %% tags=["live"]
validate_once = replace(schedule, validations=1)
reached = {"the start": before, "Algorithm 1": after}
for name, rules in ladder().items():
    if name not in reached:
        _, its_history = play(rules, schedule=validate_once)
        reached[name] = its_history.validation[-1]["score"]

won_by_baseline = reached["+ baseline"] - after
gain_over_start = reached["+ real pairs"] - before
lesson.conclude(
    min(won_by_baseline - 15, gain_over_start),
    at_least=0,
    then="The baseline undoes most of the damage. "
    "With all four repairs, the game gains.",
    otherwise="In this run, the repairs do not tell the usual story. "
    "Read the bars with care.",
)
visuals.bar_chart(
    [textwrap.fill(name, width=12) for name in reached],
    {"BLEU": list(reached.values())},
    x_label="rules",
    y_label="validation BLEU",
    title=f"Live: four repairs, {corpus.name}",
)

# %% [markdown]
# The big step is the first one. But a game that no longer collapses is not yet one that helps: here it takes the real pairs to lift it clearly above its start. These runs are short and noisy, so do not rank bars that differ by a point or two. Here are the same repairs in a **recorded** run on real captions: 100 updates from `small-supervised`, scored on the validation set.

# %%
results.repairs_table()

# %% [markdown]
# Here Adam has a fifth of our learning rate, and the damage is a slide of four points, not a crash. The baseline wins back part of it, and the real pairs the rest; the two repairs in between make no clear difference. With real pairs, even the game without a baseline loses less than a point here. The last row has no baseline and no real pairs, but plain stochastic gradient descent (SGD, at a learning rate of 0.02) and a policy-gradient step a hundredth of the backward model's. It does no harm either. So there is more than one way to keep the downward pull in check. None of the rows has *gained* yet; the recorded gains of lesson 6 took 1,200 updates. (In these tables the length ratio is over the reference.)
#
# ## 2. Reward hacking: a secret code
#
# The second failure is quieter, because everything that the game can see looks fine. **Reward hacking** is earning a high reward without doing the task that the reward stands for.
#
# ### By hand
#
# Take two English words and two French ones. The forward model is a table `forward`, whose rows are $P(\text{French} \mid \text{English})$. The backward model is a table `backward`, whose rows are $P(\text{English} \mid \text{French})$.
#
# | `forward` | *chat* | *chien* | | `backward` | cat | dog |
# |---|---|---|---|---|---|---|
# | **cat** | 0.9 | 0.1 | | ***chat*** | 0.9 | 0.1 |
# | **dog** | 0.2 | 0.8 | | ***chien*** | 0.1 | 0.9 |
#
# This is an honest pair: "cat" becomes *chat* nine times in ten. By way of *chat* or of *chien*, it returns with probability $0.9 \times 0.9 + 0.1 \times 0.1 = 0.82$.
#
# Now swap the two columns of `forward`, so that the forward model calls a cat *chien*, and the two rows of `backward`, so that the backward model expects it. Then "cat" returns with probability $0.1 \times 0.1 + 0.9 \times 0.9 = 0.82$. The round trip is a sum over the French words, and a sum does not care what its terms are called.
#
# ### Exercise 2: relabel French
#
# Give both tables a code: French word `j` of the new tables is French word `order[j]` of the old ones.
#
# <details><summary>Hint</summary>
#
# A tensor of indices picks rows with `table[order]`, and columns with `table[:, order]`. In which table is French the rows?
#
# </details>


# %% tags=["exercise"]
def relabel(forward, backward, order):
    """The two tables with the code in them.

    forward is [English, French], backward [French, English], and order [French].
    """
    raise NotImplementedError


# %% tags=["solution"]
def relabel(forward, backward, order):
    """The two tables with the code in them.

    forward is [English, French], backward [French, English], and order [French].
    """
    return forward[:, order], backward[order]


# %%
code_solved = exercises.check_relabel(relabel)
print(code_solved)

# %% [markdown]
# A network can be relabelled in just the same way. All that it knows of a word is that word's row in its embedding, which in the forward model is also the output layer. So we exchange a few rows, in both models. (This part uses the phrasebook at either scale.)

# %% tags=["live"]
book, honest, book_language_models = load_start("phrasebook-start", lesson.device)
swaps = {
    "chat": "chien",
    "femme": "fille",
    "jardin": "parc",
    "petit": "grand",
    "petite": "grande",
    "noir": "blanc",
    "noire": "blanche",
    "voit": "regarde",
    "et": "mais",
    "maison": "cuisine",
}
words = honest.tokenizers[1].vocabulary
order = torch.arange(len(words), device=lesson.device)
for word, partner in swaps.items():
    order[words.index(word)] = words.index(partner)
    order[words.index(partner)] = words.index(word)

coded = copy.deepcopy(honest)
output_layer = coded.primal.target_embedding  # where the forward model writes French
input_layer = coded.dual.source_embedding  # where the backward model reads it
output_rows = output_layer.weight.data  # [French, embedding]
input_rows = input_layer.weight.data  # [French, embedding]
if code_solved:
    # Your function takes French as the columns of its first table.
    columns, rows = relabel(output_rows.T.cpu(), input_rows.cpu(), order.cpu())
    output_layer.weight.data = columns.T.contiguous().to(lesson.device)
    input_layer.weight.data = rows.to(lesson.device)
else:
    output_layer.weight.data = output_rows[order]
    input_layer.weight.data = input_rows[order]

# The first two tokens, the padding and the start mark, have no bias.
output_layer.bias.data = output_layer.bias.data[order[2:] - 2]

# %% [markdown]
# The coded pair gets a cat and a dog mixed up, and black and white, and a few more. Type other sentences from those words: *woman*, *garden*, *small*, *house*. Compare the two French rows word by word, and then the two that came back.

# %% tags=["live"]
visuals.pairs_explorer(
    {"honest": honest, "coded": coded},
    "the girl sees a black cat",
    reverse_text="la fille voit un chat noir",
)

# %% [markdown]
# *La femme regarde un chien blanc* means "the woman watches a white dog". It is flawless French, it is wrong in every word that matters, and it comes back perfectly. Let us measure that on the test set.


# %% tags=["live"]
def three_views(pair):
    """The round-trip BLEU, the perplexity and the BLEU of the pair's French."""
    sources, references = evaluation.sources_and_references(pair, book.test, "fr")
    there = pair.translator("fr").translate(sources)
    back = pair.translator("en").translate(there)
    return [
        evaluation.bleu(back, sources).value,
        evaluation.perplexity(book_language_models[1], pair.tokenizers[1], there),
        evaluation.bleu(there, references).value,
    ]


views = {"honest": three_views(honest), "coded": three_views(coded)}
honest_trip, _, honest_bleu = views["honest"]
coded_trip, _, coded_bleu = views["coded"]
bleu_lost = honest_bleu - coded_bleu
lesson.conclude(
    bleu_lost - 10 * abs(honest_trip - coded_trip),
    at_least=10,
    then="The round trip is as good as ever, "
    f"and the translation {bleu_lost:.0f} BLEU worse.",
    otherwise="In this run, the code is not as well hidden as it should be.",
)
measures = [
    "round-trip BLEU\n(the backward model)",
    "perplexity of the French\n(the language model)",
    "BLEU\n(the references)",
]
visuals.bar_chart(
    measures,
    views,
    x_label="measure",
    y_label="score",
    title="Live: English→French on the phrasebook (synthetic)",
)

# %% [markdown]
# The reconstruction reward cannot tell the two pairs apart at all. The language model hardly can, since we swapped words that are used alike. Only the references show the damage.
#
# We planted this code by hand, so we have not shown that training would find one. The point is that the reward gives the game next to no reason to leave it, or to avoid drifting into one. What holds the two models to the true meanings is the warm start and the real pairs. CycleGAN, in lesson 20, has neither, and there we look for codes that nobody planted. So **never report round-trip BLEU as a measure of translation**.
#
# ## 3. A start too weak
#
# If the game gets its meanings from the pairs, how few will do? We train a new warm start on just 30 of them, and let the fully repaired game and its control go on from it. The monolingual data and the language models are as before.

# %% tags=["live"]
thirty_pairs = replace(corpus, train=corpus.train[:30])
few = Batches(thirty_pairs, warm.tokenizers, 16, unpaired_size=16, seed=lesson.seed)
from_scratch = replace(
    schedule, steps=lesson.steps(quick=120, full=400), learning_rate=0.01
)
weak = build_pair(corpus.languages, warm.tokenizers, warm.architecture, lesson.seed)
lesson.train(Supervised(weak), few, from_scratch, callbacks=[])

further = replace(schedule, steps=lesson.steps(quick=50, full=300), validations=1)
weak_control, _ = play(None, first=weak, batches=few, schedule=further)
weak_game, _ = play(GameRules(), first=weak, batches=few, schedule=further)


# %% tags=["live"]
def rewards_and_bleu(pair):
    """The reward from the right translations, that from the wrong ones, and BLEU."""
    examples = corpus.test[:200]
    sources, references = evaluation.sources_and_references(pair, examples, "fr")
    tokens = sum(len(pair.tokenizers[0].encode(text)) for text in sources)
    there = pair.translator("fr").translate(sources)
    backward = pair.translator("en")
    reward = sum(backward.log_prob(there, sources)) / tokens
    # With the list reversed, each sentence meets another one's translation.
    mismatched_reward = sum(backward.log_prob(there[::-1], sources)) / tokens
    return [reward, mismatched_reward, evaluation.bleu(there, references).value]


measured = {
    "30 pairs, control": rewards_and_bleu(weak_control),
    "30 pairs, game": rewards_and_bleu(weak_game),
    "warm start": rewards_and_bleu(warm),
}
control_reward, _, control_bleu = measured["30 pairs, control"]
game_reward, _, game_bleu = measured["30 pairs, game"]
reward_gain = game_reward - control_reward
bleu_gain = game_bleu - control_bleu
lesson.conclude(
    # The reward should gain at least 0.3, and BLEU at most 5.
    min(reward_gain - 0.3, 5 - bleu_gain),
    at_least=0,
    then=f"The game's reward is {reward_gain:.2f} above its control's, "
    f"but its BLEU is {game_bleu:.1f} against {control_bleu:.1f}.",
    otherwise="In this run, reward and BLEU have not come apart.",
)
header = [
    "en→fr",
    "reconstruction reward per token",
    "from another sentence's translation",
    "test BLEU",
]
visuals.Table(header, [[name, *row] for name, row in measured.items()], digits=2)

# %% [markdown]
# The game has done what it was asked, and raised the reward. But the translations are as useless as the control's. The middle column says why: there we hand the backward model the translation of some *other* sentence. The warm start's backward model is lost without the right one. The weak one hardly minds, since its forward model's candidates say so little about their sources. It has mostly learned to predict English while ignoring its input, as a language model does. **Dual learning amplifies what a pair already knows.** The policy gradient can only push up a candidate that was generated, so with no right candidates to prefer there is nothing to amplify. In reinforcement learning this is called a failure of *exploration*. The game's other half, back-translation, fails with it, since a synthetic source that says nothing about its target teaches no translation.
#
# What the game needs is a start that already translates a little, and real pairs are only the simplest way to get one. Lesson 19 builds such a start from no pairs at all, by inducing a dictionary from monolingual data.
#
# ## 4. A gain that is only length
#
# The last failure is not the model's but the experimenter's. Models trained on little data tend to stop too early, and BLEU punishes that. With $\rho$ for the output's length over the reference's, lesson 3's brevity penalty multiplies the score by $\min(1, e^{1 - 1/\rho})$. At $\rho = 0.9$ that is $e^{-0.11} = 0.89$, so a BLEU of 36 would be 40 without it. The reconstruction reward may well favour long candidates, which leave the backward model more to go on. Could the game's gain be nothing more than that?
#
# First, see how cheap such a gain is. We decode the warm start with a beam and no length penalty, a common way to get short output. Then we change one number, the bias of its end mark, and train nothing.

# %% tags=["live"]
sources, references = evaluation.sources_and_references(
    warm, corpus.validation[:200], "fr"
)
labels = []
scores = []
for shift in range(6):
    lengthened = copy.deepcopy(warm)
    # The first of the biases is the end mark's.
    lengthened.primal.target_embedding.bias.data[0] -= shift
    outputs = lengthened.translator("fr").translate(sources, Beam(5, length_penalty=0))
    result = evaluation.bleu(outputs, references)
    labels.append(f"{shift}\n({result.length_ratio:.2f})")
    scores.append(result.value)

gains = [value - scores[0] for value in scores]
lesson.conclude(
    max(gains),
    at_least=1,
    then=f"At best, lowering that one number gains {max(gains):.1f} BLEU.",
    otherwise="This model's output is long enough already, so there is little to gain.",
)
visuals.bar_chart(
    labels,
    {"BLEU over the warm start": gains},
    x_label="taken off the end mark's bias (and the length ratio that results)",
    y_label="validation BLEU over no change",
    title=f"Live: English→French, {corpus.name}",
)

# %% [markdown]
# As the length ratio climbs towards 1, BLEU rises by as much as many a paper reports for a new method. The model knows no more French than before.
#
# ### Exercise 3: undo the penalty
#
# To see how much of a gain is length, take the penalty out of both scores. What is left is the geometric mean of the n-gram precisions.
#
# <details><summary>Hint</summary>
#
# BLEU is the penalty times that mean. `math.exp` and `min` are all that you need.
#
# </details>


# %% tags=["exercise"]
def without_penalty(bleu, ratio):
    """What a BLEU score at this length ratio would be with no brevity penalty."""
    raise NotImplementedError


# %% tags=["solution"]
def without_penalty(bleu, ratio):
    """What a BLEU score at this length ratio would be with no brevity penalty."""
    return bleu / min(1, math.exp(1 - 1 / ratio))


# %%
exercises.check_without_penalty(without_penalty)

# %% [markdown]
# Now we can put lesson 6's **recorded** gain on trial.

# %%
results.penalty_table()

# %% [markdown]
# The control's output is hardly short, so there is little penalty to take out. Into French, length explains about half a point. In Small that leaves nearly all of the gain, and in Large only half. The verdict is mostly not guilty, but we could not have known that from BLEU alone.
#
# ## The same idea, today
#
# Few translation systems play this game now; back-translation is simpler, and has become the standard. But the game's other half, the policy gradient, lives on. It is how large language models are trained to follow instructions and to solve problems: sample several answers, score them, and push up those that beat the others.
#
# | In the dual game | In training a language model by reward |
# |---|---|
# | the warm start | pre-training, and then supervised fine-tuning |
# | a monolingual sentence $s$ | a prompt |
# | $K$ candidates from a beam | a group of sampled answers |
# | the backward model and the language model | a reward model learned from people's preferences (RLHF), or a program that checks the answer |
# | the mean of the other rewards as the baseline | exactly that in RLOO; GRPO takes the group's mean, and divides by its spread |
# | real pairs in every update | a penalty for drifting from the starting model (the *KL penalty*) |
#
# The failures have come along too. A model may please its reward model without getting better: that is reward hacking, as with our coded pair. A model that never samples a right answer has nothing to push up, like our weak start. And rewarded answers often simply get longer. The defences are the ones that you have just used: a measure that the reward cannot see, a control, and an eye on the length.
#
# That leaves a puzzle. Why does the policy gradient work there, when in lesson 6 we could find no gain from it? [Lesson 13](13_reward.ipynb) answers it, and you can go there straight from here, after a look at lesson 10's digits.
#
# ## Summary
#
# | Failure | Its sign | What to do |
# |---|---|---|
# | collapse | validation BLEU falls; the rewards may not show it | use a baseline; keep a guard |
# | reward hacking, by a secret code | good round trips, poor BLEU | keep real pairs in training; score against references |
# | a start too weak | the reward rises, and BLEU hardly does | get more pairs first, or a start like lesson 19's |
# | only longer output | the length ratio moves with the gain | report it; compare without the penalty |
#
# ## Reading
#
# - Choshen, Fox, Aizenbud and Abend (2020), *On the Weaknesses of Reinforcement Learning for Neural Machine Translation*.
# - Lample, Conneau, Denoyer and Ranzato (2018), *Unsupervised Machine Translation Using Monolingual Corpora Only*: a start made without any pairs, which is the subject of lesson 19.
# - Ouyang and others (2022), *Training Language Models to Follow Instructions with Human Feedback*: RLHF, reinforcement learning from human feedback.
# - Ahmadian and others (2024), *Back to Basics*: RLOO, REINFORCE with a leave-one-out baseline.
# - Shao and others (2024), *DeepSeekMath*: GRPO, group relative policy optimization.
#
# **Next:** the game links two models through monolingual data. But they are linked on *parallel* data too, since $P(x)\,P(y \mid x)$ and $P(y)\,P(x \mid y)$ are one and the same number. [Lesson 8](08_dual_supervised.ipynb) asks: *do two trained translators agree on it, and does it help to make them?*
