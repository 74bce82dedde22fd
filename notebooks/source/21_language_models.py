# %% [markdown]
# # 21. Language models: the round trip as a reward, and GRPO
#
# **What can a round trip teach a language model, when nobody can check its answers?**
#
# Today's chat models finish their training with reinforcement learning. It works best where a program can check the answer, as with a sum or with code that has tests. Most of what we ask has no such program. But a chat model can be asked for either direction of almost any task, so it brings its own way back. In this lesson a small one describes restaurants from a list of facts, reads the facts back from its own description, and is paid for what it recovers. The method is GRPO, which you will find to be lesson 6 with two more lines.
#
# - **You need:** the policy gradient from lesson 6, reward hacking from lesson 7, dual inference from lesson 8, and LoRA from lesson 14.
# - **You will be able to:** write GRPO and say what each of its parts is for, tell what a round trip can verify from what it cannot, and explain the reversal curse by Bayes' rule.
# - **Time:** about 100 minutes, of which the computer needs up to five.
# - **Downloads:** once, the model SmolLM2-135M-Instruct (272 MB) and the E2E data (2 MB).

# %% tags=["live"]
import os
from statistics import fmean

import torch

from dualkit import exercises, visuals
from dualkit.corpora import Batches
from dualkit.course.language_models import figures, losses, results, reversal, widgets
from dualkit.course.language_models.data import load_restaurants
from dualkit.course.language_models.facts import Facts
from dualkit.course.language_models.measures import measure, repeats_itself
from dualkit.course.language_models.recipe import describe
from dualkit.course.language_models.rewards import shared_words
from dualkit.course.lesson import start
from dualkit.models import Sampling, load_pair
from dualkit.objectives import Objective, Outcome, Supervised
from dualkit.objectives.dual_game import standardised
from dualkit.objectives.reference import copy_of
from dualkit.training import Schedule

# "quick" suits any laptop, and "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    extra="pretrained",
    full="GRPO takes ten times as many updates, and the test has 630 sets of facts.",
)

# %% [markdown]
# ## One model, two instructions
#
# The task is *data-to-text generation*. The E2E data has facts about restaurants, with descriptions that people wrote of them. We allow ourselves just 32 such pairs. Facts alone are cheap, as they would be in a firm with a database, and we draw 1,000 synthetic sets of them at random. We have no unpaired descriptions, so back-translation has nothing to start from: it needs real examples of the side that we want to *write*.
#
# A chat model is a Transformer decoder with no encoder. Its source goes into a **prompt**, with an instruction, and its target is the reply. A *chat template* puts marks round each speaker's turn. Here is all that our forward model reads about a place that we made up.

# %% tags=["live"]
data = load_restaurants(pairs=32)
warm = load_pair("restaurants", lesson.device)

# %%
heron = Facts(
    name="The Heron",
    kind="pub",
    food="Italian",
    price="cheap",
    rating="3 out of 5",
    area="riverside",
    family="no",
    near="Kings Lock",
)
print(warm.tokenizers[0].original.decode(warm.primal.prompt(str(heron))))

# %% [markdown]
# The backward model is the same network with another instruction, "List the facts in this description." Each direction has its own LoRA adapter, of rank 1, on the same 135 million frozen weights. The two adapters that we loaded have had a warm start on the 32 pairs, which in this field is called **supervised fine-tuning** (SFT).

# %%
figures.round_trip_diagram()

# %% [markdown]
# This is lesson 6's game, with two simplifications. There is no separate language model, since the forward model was born as one. And the backward model does not learn during the game, so the two cannot drift into a secret code together.
#
# To *measure* descriptions we do have a checker, which looks for each fact's usual wordings. We are pretending that we have none, so it never enters a loss or a reward. Here is its verdict on the warm start.

# %% tags=["live"]
(first_try,) = describe(warm, [heron])
figures.marked_facts(heron, {"the warm start": first_try})

# %% [markdown]
# The English is fluent, but facts go missing. A fact with a wrong value counts twice, as one lost and one invented. We will report **errors** per 100 given facts: the lost, the invented, and those that a text denies, as in "not near Kings Lock".
#
# ## From REINFORCE to GRPO
#
# Let $s$ be the facts, and $m_1, \dots, m_K$ descriptions that the forward model samples for them. The forward model is the *policy*, and the $K$ samples are a *group*. The reward $r_k$ is $\log P(s \mid m_k)$ under the backward model, divided by the number of tokens of $s$. Lesson 6 gave us the REINFORCE loss, with an advantage $A_k$ that is held constant:
#
# $$L_\text{REINFORCE} = -\frac1K \sum_k A_k \log P(m_k \mid s).$$
#
# **Group relative policy optimisation** (GRPO), by Shao and others (2024), changes two things. The first is the advantage. Lesson 6 subtracted a baseline, the mean reward of the others. GRPO subtracts the group's mean, and also divides by the group's standard deviation:
#
# $$A_k = \frac{r_k - \operatorname{mean}(r)}{\operatorname{std}(r) + \varepsilon}.$$
#
# By hand: the rewards −0.2, −0.4, −0.4 and −1.0 have the mean −0.5, and lie 0.3, 0.1, 0.1 and −0.5 from it. The squares of those have the mean 0.09, so the deviation is 0.3, and the advantages are 1, ⅓, ⅓ and −1⅔. Multiply the rewards by a hundred, and the advantages stay the same. So one learning rate suits any reward, which will let us compare several. The price is that a group of nearly equal texts pushes as hard as a group with a real winner.
#
# ### Exercise 1: the group's advantages
#
# Write $A_k$ for a batch of groups, with $\varepsilon = 10^{-4}$. The deviation divides by $K$, as it did by hand.
#
# <details><summary>Hint</summary>
#
# With `keepdim=True`, a mean over one axis can be subtracted from the whole table. Look up what torch's `std` divides by, and try your function on the four rewards above.
#
# </details>


# %% tags=["exercise"]
def group_advantages(rewards):
    """The rewards [B, K] of B groups → advantages [B, K]."""
    raise NotImplementedError


# %% tags=["solution"]
def group_advantages(rewards):
    """The rewards [B, K] of B groups → advantages [B, K]."""
    centred = rewards - rewards.mean(dim=1, keepdim=True)
    deviation = rewards.std(dim=1, correction=0, keepdim=True)
    return centred / (deviation + 1e-4)


# %%
exercises.check_group_advantages(group_advantages)

# %% [markdown]
# Here is a real group. We sample at a temperature of 0.7, because at 1 so small a model often loses its thread. That biases the gradient a little, towards the texts that greedy search would write.

# %% tags=["live"]
sampling = Sampling(4, temperature=0.7, max_length=56)
(group,) = warm.translator("text").candidates([str(heron)], sampling)
group_texts = [sample.text for sample in group]


def round_trip_rewards(facts, texts):
    """log P(facts | text) for each text, per token of the facts."""
    reader = warm.translator("facts")
    totals = reader.log_prob(texts, [str(facts)] * len(texts))
    return [total / len(reader.target_tokenizer.encode(str(facts))) for total in totals]


group_rewards = round_trip_rewards(heron, group_texts)
group_scores = {
    "reward": group_rewards,
    "advantage": standardised(torch.tensor([group_rewards]))[0].tolist(),
}
figures.scored_texts(group_texts, group_scores, f"Live: a group for “{heron}”")

# %% [markdown]
# Every reward is negative, as a log-probability must be. The advantages add up to zero, and the texts with blue bars would be made likelier. Count the facts in each text, and see whether you agree with the backward model.
#
# ### Staying near the start
#
# The reward asks only that the facts can be read back, and not that the text be good English. GRPO's second change guards what the model already knew. It keeps a frozen copy of the starting policy, the **reference model** $P_0$, and penalises the Kullback–Leibler (KL) divergence from it, $\sum P \log (P / P_0)$. That does the job of lesson 6's language model.
#
# The divergence is a mean over all texts, and we have only our samples. For one sampled token, let $u = P_0(\text{token}) / P(\text{token})$, both given the facts and the tokens before. Under $P$, the mean of $-\log u$ is the divergence at that step, by definition. But a single $-\log u$ is often negative. The mean of $u$ is $\sum P \cdot P_0 / P = 1$, so we may add $u - 1$ and keep the mean. For a text, we sum over its tokens $j$:
#
# $$D(m) = \sum_j \big(u_j - 1 - \log u_j\big).$$

# %%
ratios = torch.linspace(0.15, 3, 58)
estimates = {
    "u − 1 − log u": (ratios.tolist(), (ratios - 1 - ratios.log()).tolist()),
    "− log u": (ratios.tolist(), (-ratios.log()).tolist()),
}
visuals.line_chart(
    estimates,
    x_label="u: the token's probability at the start, over its probability now",
    y_label="the token's penalty",
    title="Two estimates of the KL divergence, with the same mean",
)

# %% [markdown]
# The solid curve is never negative, and is flat at $u = 1$. So at the start, when nothing has changed, the penalty has no gradient. Later it pulls each sampled token back towards its old probability, from either side. If training has doubled a token's probability, then $u = 0.5$, and it costs $0.5 - 1 + 0.69 = 0.19$.
#
# Two things are rougher than they look. At our temperature the samples are not quite from $P$. And since no gradient passes through the sampling, that of $D$ belongs to the divergence with $P$ and $P_0$ exchanged, which has the same minimum.
#
# ### Exercise 2: the KL penalty
#
# Write $D$. You get the log-probability of each token under the policy, and under the reference model. Both are 0 at padding.
#
# <details><summary>Hint</summary>
#
# A ratio of probabilities is a difference of their logarithms. Work out what a padded place adds, before you write a mask for it.
#
# </details>


# %% tags=["exercise"]
def kl_penalty(now, at_start):
    """Two tables of log-probabilities [N, T] → the penalty of each text, [N]."""
    raise NotImplementedError


# %% tags=["solution"]
def kl_penalty(now, at_start):
    """Two tables of log-probabilities [N, T] → the penalty of each text, [N]."""
    log_u = at_start - now
    return (log_u.exp() - 1 - log_u).sum(dim=1)


# %%
exercises.check_kl_penalty(kl_penalty)

# %% [markdown]
# ### The whole loss
#
# With a weight $\beta$ on the penalty, this is GRPO:
#
# $$L_\text{GRPO} = \frac1K \sum_k \Big[ -A_k \log P(m_k \mid s) + \beta\, D(m_k) \Big].$$
#
# In their paper you will find two more things. It may use a batch of samples for several updates, and so weights each token by the ratio of its probability now to that when it was sampled, *clipped* to stay near 1, as in proximal policy optimisation (PPO). We sample afresh for every update, so that ratio is 1, and its gradient is ours. The paper also divides each text's terms by its length. We do not, since that would punish a bad text less for being long.
#
# ### Exercise 3: GRPO with a round trip
#
# Write $L_\text{GRPO}$ as a mean over all the texts, and return the rewards too. Each of the three models has `log_prob(sources, targets)`, whose result has `.per_token`, `.total`, and `.mean` per token. A source may have several targets, in consecutive rows, but a target cannot have several sources. Only the policy may get a gradient. Use your two functions above.
#
# <details><summary>Hint</summary>
#
# You need three calls of `log_prob`. In one of them the texts are the sources, and each needs a row of facts beside it. Which two belong under `torch.no_grad()`?
#
# </details>


# %% tags=["exercise"]
def grpo_loss(policy, reference, backward, facts, texts, beta):
    """Facts [B, S], and K texts for each, [B·K, T] → (the loss, rewards [B, K])."""
    raise NotImplementedError


# %% tags=["solution"]
def grpo_loss(policy, reference, backward, facts, texts, beta):
    """Facts [B, S], and K texts for each, [B·K, T] → (the loss, rewards [B, K])."""
    k = len(texts) // len(facts)
    with torch.no_grad():
        read_back = backward.log_prob(texts, facts.repeat_interleave(k, dim=0))
        at_start = reference.log_prob(facts, texts)
    rewards = read_back.mean.view(-1, k)
    advantages = group_advantages(rewards).flatten()  # [B·K]

    now = policy.log_prob(facts, texts)
    reinforce = -advantages * now.total
    penalty = kl_penalty(now.per_token, at_start.per_token)
    return (reinforce + beta * penalty).mean(), rewards


# %%
grpo_solved = exercises.check_grpo_loss(grpo_loss)
print(grpo_solved)

# %% [markdown]
# ## Training
#
# Each update samples four texts for each of three sets of facts, and $\beta$ is the paper's 0.04. As in lesson 6, it also has the supervised loss, here on one real pair, and GRPO's loss gets a smaller weight beside it. The warm start serves as both the reference and the backward model, since a copy of it does the learning.


# %%
class RoundTripGRPO(Objective):
    def __init__(self, pair, loss_of_samples, beta=0.04):
        super().__init__()
        self.pair = pair
        self.loss_of_samples = loss_of_samples
        self.beta = beta
        self.on_pairs = Supervised(pair, to="text", label_smoothing=0)
        self.rewards = []  # the mean of each update, and
        self.texts = []  # its samples, for us to look at

    def forward(self, batch):
        policy = self.pair.primal
        facts = batch.unpaired[0]  # [B, S]
        texts = policy.generate(facts, sampling).tokens.flatten(0, 1)  # [B·K, T]
        loss, rewards = self.loss_of_samples(
            policy, warm.primal, warm.dual, facts, texts, self.beta
        )
        self.rewards.append(rewards.mean().item())
        self.texts.append([warm.tokenizers[1].decode(row) for row in texts.tolist()])
        return Outcome(self.on_pairs(batch).loss + 0.3 * loss, {})


# %% [markdown]
# The next cell is the lesson's long one, up to two minutes on two cores. It runs your loss if exercise 3 is solved, and otherwise ours.

# %% tags=["live"]
batches = Batches(data.corpus, warm.tokenizers, 1, unpaired_size=3, seed=lesson.seed)
schedule = Schedule(lesson.steps(8, 80), 4e-3, warmup=0.1, seed=lesson.seed)

game = RoundTripGRPO(copy_of(warm), grpo_loss if grpo_solved else losses.grpo_loss)
lesson.train(game, batches, schedule, callbacks=[visuals.Progress()])

updates = list(range(1, len(game.rewards) + 1))
lengths = [fmean(len(text.split()) for text in texts) for texts in game.texts]
repeating = [100 * fmean(map(repeats_itself, texts)) for texts in game.texts]
live_curves = {
    "reward": {"live": (updates, game.rewards)},
    "words": {"live": (updates, lengths)},
    "texts that repeat, %": {"live": (updates, repeating)},
}
figures.training_curves(live_curves, "Live: the twelve samples of each update")

# %% [markdown]
# The curves jump about, since every update has other facts. Look at the trend of the reward, and then at the two panels beside it, which no loss has asked about. A text *repeats* if some three words in a row come twice.
#
# A rising reward proves nothing, for it is what we optimised. So we train the control, with the same start, updates and real pairs but no round trips, and give all three models held-out facts from the E2E test file. Most of them have seven or eight facts, and they include pubs and cuisines that none of the 32 pairs has.

# %% tags=["live"]
control = copy_of(warm)
on_pairs = Supervised(control, to="text", label_smoothing=0)
lesson.train(on_pairs, batches, schedule, callbacks=[visuals.Progress()])

held_out = dict(list(data.test.items())[: lesson.steps(32, 630)])
compared = {"warm start": warm, "control": control, "GRPO": game.pair}
measured = {
    name: measure(held_out, describe(pair, held_out)) for name, pair in compared.items()
}
columns = ["lost", "invented", "denied", "errors", "BLEU", "words"]
live_rows = [[name, *map(one.score, columns)] for name, one in measured.items()]

without = min(measured[name].score("errors") for name in ("warm start", "control"))
with_it = measured["GRPO"].score("errors")
lesson.conclude(
    without - with_it,
    at_least=3,
    then=f"The round trip took the errors from {without:.0f} to {with_it:.0f} "
    "per 100 facts, with no new description to learn from.",
    otherwise=f"This run shows no clear gain: {with_it:.0f} errors per 100 facts, "
    f"and {without:.0f} without the round trip.",
)
visuals.Table([f"live, on {len(held_out)} sets of facts", *columns], live_rows)

# %% [markdown]
# ## Try it
#
# Give the model facts of your own. Change the name, try a cuisine that it has never described, or leave facts out and see whether it makes some up. Each change takes a few seconds. The marks are the checker's, which knows only the usual wordings, so read the texts too.

# %% tags=["live"]
widgets.facts_explorer({"before": warm, "after GRPO": game.pair}, heron)

# %% [markdown]
# ## The recorded experiment
#
# One run on 32 sets of facts is thin evidence. It also flatters GRPO: our warm start is the weakest of the experiment's three, and a control with one pair an update learns little. So the **recorded** experiment has three seeds, each with its own 32 pairs, and 100 sets of test facts. A trained arm has ten updates unless we say otherwise. It chose between two learning rates on validation data, by BLEU and the checker's count, which is the one place where we stop pretending. The control could also take 16 updates of eight pairs, and did.
#
# Four more arms use the round trip. One has no KL penalty, and one has five times ours, with 16 updates. *Reranking* trains nothing, and picks the best of four samples. And **direct preference optimisation** (DPO) uses only the best text of each group, $m^+$, and the worst, $m^-$. With $\rho(m) = \log P(m \mid s) - \log P_0(m \mid s)$, and $\sigma$ the sigmoid, it descends $-\log \sigma\big(\beta\,(\rho(m^+) - \rho(m^-))\big)$.
#
# The rivals use no duality. *Prompting alone* is the chat model with no adapter, and *self-training* learns from its own greedy descriptions. Two run GRPO with another reward: the text's *length*, or the share of the facts' words that it has, *shared words*, which can rerank too. The *template* is twenty lines that put each fact into a fixed sentence. The last row is one of the data's own descriptions, as our checker sees it.

# %%
results.language_models_table()

# %%
results.language_models_chart()

# %% [markdown]
# **The reward works.** GRPO takes the errors from the control's 22.2 to 15.6, and is ahead on every seed. Its BLEU is within a point, though the seeds are too few to be sure of that. In lessons 6 and 14 the policy gradient added nothing that we could see. Here the backward model is frozen, so the gain must be the policy gradient's, and self-training on the same facts does harm. One caution: we ran the stronger penalty first, and added this arm after we had seen test scores, so its gain may be a little flattering.
#
# **It is not just length.** The rewarded texts are longer, and a longer text has room for more facts. But paying for length alone gives texts of 48 words, and no fewer errors.
#
# **The details matter less than one might think.** With so few updates we cannot tell our KL penalty from none. The arm with five times as much, which also chose twice the learning rate, repeats half as often. Reranking takes the warm start from 23.9 errors to 17.8 with no training at all, and shared words rerank as well. Against the control, neither reranking nor the stronger penalty has a clear gain, and nor has DPO.
#
# **Two rivals make fewer errors.** Counting shared words gets 12.2, with no backward model. It pays 7 points of BLEU for that. And the template makes no error at all, with the best BLEU of the table. If your facts have eight fixed slots, write a template. A round trip is for tasks where you cannot, and where the right output shares few words with its input.
#
# ## What a round trip can verify
#
# A policy learns whatever its reward prefers, so we should find out what that is before it does. We write eight descriptions of The Heron, and put them before the backward model. This time its rating is not among the facts.

# %% tags=["live"]
unrated = Facts("The Heron", "pub", "Italian", "cheap", area="riverside", family="no")
opening = "The Heron is a cheap Italian pub by the riverside."
faithful = f"{opening} It is not family friendly."
probes = {
    "faithful": faithful,
    "a fact lost": faithful.replace("Italian ", ""),
    "a fact changed": faithful.replace("Italian", "French"),
    "“not” lost": faithful.replace("not ", ""),
    "a rating invented": f"{faithful} It is rated 5 out of 5.",
    "a history invented": f"{faithful} It opened in 1820.",
    "said twice": f"{faithful} {faithful}",
    "the list, copied": str(unrated),
}
probe_rewards = dict(zip(probes, round_trip_rewards(unrated, list(probes.values()))))
probe_scores = {
    "round-trip reward": list(probe_rewards.values()),
    "shared words": [shared_words(str(unrated), text) for text in probes.values()],
}
labels = [f"{kind}: {text}" for kind, text in probes.items()]
figures.scored_texts(labels, probe_scores, f"Live: rewards for “{unrated}”")

# %% [markdown]
# Compare each bar with the first.
#
# - **It catches what changes the reading.** A lost fact and a changed one both cost reward. So does an invented rating, because the backward model then expects a rating in the list. Counting words cannot see that.
# - **It is only as good as the backward model.** Ours has seen 32 pairs, and does not notice the lost "not", which reverses a fact. Counting words does.
# - **It is blind to what the facts have no place for.** The invented history costs nothing, and here it even gains. No better backward model would mend that: a round trip shows that the facts *can be recovered* from a text, and never that the text is true.
# - **It has no taste.** Saying it all twice earns a little more than saying it once, and the bare list earns by far the most.
#
# ## Reward hacking, as it happens
#
# So the reward's best text is no description at all, and training only has to find it. The chart follows the samples of three recorded runs. The third has lost both safeguards, the KL penalty and the real pairs. It and the first have twice the learning rate of the second. For every fifth update of that third run, the table has the text with the highest reward in one group.

# %%
results.hacking_chart()

# %%
results.hacking_table()

# %% [markdown]
# The unguarded run goes wrong in two stages. Within four updates nearly every sample says something twice, and the texts grow until our limit of 56 tokens cuts them off. Then the texts shrink again, and drift towards the list's own words and order, with a little glue: "a pub and Indian food. It's price moderate". The reward ends far higher than it began, and the English is worse.
#
# Our main arm is not clean either: half of its texts repeat themselves, against 8% of the control's. And one run with three changes cannot say which safeguard matters. Here is what four runs say about The Heron.

# %%
hacked = results.recorded_examples(
    "GRPO, round trip", "no KL and no pairs", "GRPO, shared words", "GRPO, length"
)
figures.marked_facts(heron, hacked)

# %% [markdown]
# The checker finds most of the facts in all four, and nobody would publish any of them. It even accepts "priced at 3 out of 5" as a rating, so it flatters the arms that write such things. Keep several measures that training never sees, and read the outputs.
#
# ## The reversal curse
#
# So far we have trusted that a model which knows one direction can be asked for the other. For what stands in its prompt, that is so. For what stands in its *weights*, it is not. Berglund and others (2024) taught models sentences of the form "A is B", and found that they could not then say what B is. They called it the **reversal curse**. The gradient of $\log P(B \mid A)$ changes what the model predicts after A, and nothing asks it to change what it predicts after B.
#
# We try that on twelve invented places, each with one dish. A fresh adapter learns to answer "What does The Anchor serve?" for all twelve. For three of them it also learns "Who serves …?", so that it knows the form of that answer. We test on the other nine.

# %% tags=["live"]
menu = reversal.draw_menu(lesson.seed)
pupil = reversal.new_pupil(lesson.seed)
menu_batches = Batches(menu.corpus, pupil.tokenizers, len(menu.corpus.train))
lesson.train(
    Supervised(pupil, to="answer", label_smoothing=0),
    menu_batches,
    Schedule(lesson.steps(16, 24), 3e-3, warmup=0.1),
    callbacks=[visuals.Progress()],
)

ask = pupil.translator("answer")
about_places = [reversal.what_is_served(place) for place in menu.places]
about_dishes = [reversal.who_serves(dish) for dish in menu.dishes]
print(about_places[0], ask(about_places[0]))
print(about_dishes[0], ask(about_dishes[0]))

# log P(answer | question), with a row for each question. Both tables are [9, 9].
as_taught = reversal.answer_scores(ask, about_places, menu.dishes)
asked_in_reverse = reversal.answer_scores(ask, about_dishes, menu.places)

# %% [markdown]
# The knowledge is in the model, but only as $P(\text{dish} \mid \text{place})$. You have turned such a model round before, by dual inference. With $a$ for a place and $b$ for a dish, Bayes' rule says
#
# $$P(a \mid b) = \frac{P(b \mid a)\, P(a)}{\sum_{a'} P(b \mid a')\, P(a')}.$$
#
# ### Exercise 4: turn the model round
#
# Write that for all $a$ and $b$ at once.
#
# <details><summary>Hint</summary>
#
# The numerator is a sum of logarithms, and a softmax does the rest. Along which axis must the result add up to 1?
#
# </details>


# %% tags=["exercise"]
def invert(log_likelihood, log_prior):
    """log P(b | a) [A, B] and log P(a) [A] → the probabilities P(a | b), [B, A]."""
    raise NotImplementedError


# %% tags=["solution"]
def invert(log_likelihood, log_prior):
    """log P(b | a) [A, B] and log P(a) [A] → the probabilities P(a | b), [B, A]."""
    joint = log_likelihood.T + log_prior  # log P(a, b), [B, A]
    return joint.softmax(dim=1)


# %%
invert_solved = exercises.check_invert(invert)
print(invert_solved)

# %% [markdown]
# Every place is equally likely beforehand. To be fair to the direct question, it too has to choose only among the nine.

# %% tags=["live"]
by_bayes = invert if invert_solved else reversal.by_bayes
uniform = torch.full((9,), 1 / 9).log()
reverse_answers = {
    "asked directly": asked_in_reverse.softmax(dim=1),
    "by dual inference": by_bayes(as_taught, uniform),
}
direct, dual = map(reversal.right_answers, reverse_answers.values())
print(f"As taught, it gets {reversal.right_answers(as_taught)} of 9 right.")
lesson.conclude(
    dual - direct,
    at_least=3,
    then=f"In reverse it gets {direct}, where guessing would get 1. "
    f"Dual inference gets {dual}, from the same weights.",
    otherwise=f"In reverse it gets {direct}, and dual inference {dual}: "
    "no clear difference in this run.",
)
figures.reversal_maps(
    menu.places, menu.dishes, as_taught.softmax(dim=1), reverse_answers
)

# %% [markdown]
# The right answers lie on the diagonal. It is there on the left, missing in the middle, and back on the right. Lesson 8 measured a *duality gap* between two models that should describe one joint distribution. Here the gap is inside a single model. Dual inference has its usual price: it needs a list of candidates, and scores each of them. That is fine for nine places, and not for every name in the world, where the usual cure is to train on the data in both orders.
#
# ## Where the idea lives now
#
# You will seldom read the words "dual learning" in a paper on language models. But you will now recognise it.
#
# - **Instruction back-translation** (Li and others, 2024) is lesson 5. The web has many good answers and few instructions. A backward model writes the instruction that a passage would answer, the forward model rates the pairs, and it is trained on the best. As ever, the synthetic side is the source, and the real text the target.
# - **Round-trip tests of code** (Allamanis and others, 2024) are lesson 1. A model describes a piece of a program, and then writes it anew from the description alone. The project's own tests say whether it has come home. No one has to write a benchmark, though a failure does not say which direction erred.
# - **DuPO** (She and others, 2025) is this lesson, for tasks with no inverse. From the answer 8, nobody could recover the question "What is 3 + 5?". So it hides only a part, and asks which number makes 3 + ? equal 8. Getting that part back is the reward, and GRPO the method. It reports gains in translation and in mathematics, with no labels in the reward.
#
# ## Summary
#
# - A chat model plays both directions of a task, with an instruction and an adapter for each. So it can reward itself by a round trip, with no checker.
# - GRPO is REINFORCE with advantages that are standardised within a group, and a KL penalty towards the starting model.
# - From 32 pairs and facts with no text, that reward removed three in ten of the control's errors. A count of shared words removed more, at a cost in BLEU, and a template removed them all.
# - A round trip verifies that the input can be recovered, as far as the backward model can read. It does not verify that the output is true, or good. Its best output is a copy, and unguarded training drifts that way.
# - A model that has learned $P(b \mid a)$ in its weights has not learned $P(a \mid b)$. Dual inference gets it by Bayes' rule, if the candidates can be listed.
#
# ## Open questions
#
# - Our reward cannot see an invention that the facts have no place for. A round trip from the *text* would: list its facts, and describe them again. What would that reward be hacked by?
# - Both directions share one network, and so its blind spots. When does a model that checks itself only confirm its own mistakes, and how would you find out without a checker?
# - Hiding a part of the input, as DuPO does, gives almost any task a dual. Which part should be hidden, so that a right answer is the only way to get it back?
# - In this course a simple rival often did as well as duality. Does that change with the size of the models, or with tasks for which nobody can write a rule?
#
# ## Reading
#
# - Shao and others (2024), *DeepSeekMath*: GRPO. Liu and others (2025), *Understanding R1-Zero-Like Training*, on the biases of dividing by the length and by the deviation.
# - Schulman and others (2017), *Proximal Policy Optimization Algorithms*, and Schulman (2020), *Approximating KL Divergence*.
# - Rafailov and others (2023), *Direct Preference Optimization*, and She and others (2025), *DuPO: Enabling Reliable LLM Self-Verification via Dual Preference Optimization*.
# - Berglund and others (2024), *The Reversal Curse*.
# - Li and others (2024), *Self-Alignment with Instruction Backtranslation*, and Allamanis, Panthaplackel and Yin (2024), *Unsupervised Evaluation of Code LLMs with Round-Trip Correctness*.
# - The data: Novikova, Dušek and Rieser (2017), *The E2E Dataset*, under CC BY-SA 4.0. The model: Ben Allal and others (2025), *SmolLM2*, under Apache 2.0.
# - The course's page *Language models*, in `docs/language-models.md`.
#
# **Next:** the course ends here, where it began: send something there and back, and see what arrives. You have used that as training data, as a reward, as a constraint, as a way to share weights and as a way to decode. You have also learned to ask for the control and the simple rival before believing any of it. [Lesson 12](12_your_own_pair.ipynb) has the tools for a pair of your own. *Which task of yours has a way back that nobody has used?*
