# %% [markdown]
# # 6. The dual learning game and the policy gradient
#
# **Can a translator learn from a score, when nobody shows it the answer?**
#
# In back-translation, the forward model's mistakes cost it nothing. Yet a round trip tells us a good deal about them: if the backward model cannot reconstruct the sentence, or the language model finds the translation improbable, then the translation was probably bad. He and others (2016) turned those two signs into a *reward*, and let the two translators play for it. Learning from rewards, in place of right answers, is *reinforcement learning*. This lesson builds their game, plays it, and measures what it is worth.
#
# - **You need:** beam search from lesson 3, language models and back-translation from lesson 5, and the derivative of a logarithm.
# - **You will be able to:** derive the policy gradient (REINFORCE), explain what a baseline and an advantage are, write the game's loss, and read its results with care.
# - **Time:** about two hours, of which the computer needs one minute.

# %% tags=["live"]
import copy
import os

import torch

from dualkit import evaluation, exercises, visuals
from dualkit.corpora import Batches, pad
from dualkit.course.dual_game import figures, results
from dualkit.course.lesson import start
from dualkit.experiments.starts import load_start
from dualkit.models import Beam, load_language_models, load_pair
from dualkit.objectives import DualGame, Supervised
from dualkit.objectives.dual_game import leave_one_out  # the package's `advantages`
from dualkit.training import Schedule

# "quick" suits any laptop; "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="The game is played on Multi30k's captions, for 15 times as many updates.",
)

# %% [markdown]
# ## The game
#
# The paper calls our two languages $A$ and $B$, since either may be the source. There are two translators, with the weights $\theta_{AB}$ and $\theta_{BA}$. A round starts from a monolingual sentence $s$ of $A$, so $\theta_{AB}$ is its forward model and $\theta_{BA}$ its backward model.

# %%
figures.game_diagram()

# %% [markdown]
# Follow the solid arrows, with English as $A$. The forward model offers $K$ *candidates* $m_1, \ldots, m_K$ in French. Each gets two scores. The *language-model reward* $r_{1,k} = LM_B(m_k)$ measures its fluency: it is its log-probability under a frozen language model. The *reconstruction reward* $r_{2,k} = \log P(s \mid m_k; \theta_{BA})$ is lesson 1's reconstruction score: how well the backward model can recover $s$ from it. In the code, the two are `fluency` and `fidelity`. A number $\alpha$ from 0 to 1 mixes them (it has nothing to do with lesson 4's attention weights):
#
# $$r_k = \alpha\, r_{1,k} + (1 - \alpha)\, r_{2,k}.$$
#
# At $\alpha = 1/2$ this is half the logarithm of $P(m_k)\, P(s \mid m_k)$, the score of lesson 5's noisy channel.
#
# The dashed arrows are the learning. Both models should change so that the *expected* reward rises:
#
# $$E[r] = \sum_m P(m \mid s; \theta_{AB})\; r(m).$$
#
# For the backward model that is easy, since its weights appear inside $r$, which we can differentiate. For the forward model it is not. Its candidates are discrete words, picked by a search, and no gradient flows through a choice of words. Nor can we compute the sum, which runs over every French sentence.
#
# ## The policy gradient
#
# In reinforcement learning, a model that chooses actions is called a *policy*. Our policy is the forward model, and its action is a translation. Write $\nabla$ for the gradient with respect to its weights, and $P(m)$ for $P(m \mid s; \theta_{AB})$. Since $\nabla \log P = \nabla P / P$, we can replace $\nabla P$ by $P\, \nabla \log P$, a step that is known as the *log-derivative trick*:
#
# $$\nabla E[r] = \sum_m r(m)\, \nabla P(m) = \sum_m P(m)\; r(m)\, \nabla \log P(m) \;\approx\; \frac1K \sum_{k=1}^K r_k\, \nabla \log P(m_k).$$
#
# The second sum is an average under $P$, so $K$ *samples* can estimate it. And $\nabla \log P(m_k)$ is what teacher forcing has always given us. This gradient is called the **policy gradient**, and its estimate from samples is known as **REINFORCE**, or the score-function estimator. In words: train on your own samples, each weighted by its reward.
#
# ### By hand
#
# Shrink French to three sentences. The forward model is a softmax over three numbers, its *logits*, and those are all its weights. For a softmax, $\nabla \log P(m)$ is a vector with 1 in place $m$ and 0 elsewhere, minus the vector of probabilities.
#
# | candidate $m$ | $P(m)$ | $r(m)$ | $\nabla \log P(m)$ | $r(m)\, \nabla \log P(m)$ |
# |---|---|---|---|---|
# | 1. le chat dort (the cat sleeps) | 0.5 | −2 | (0.5, −0.3, −0.2) | (−1, 0.6, 0.4) |
# | 2. le chat noir dort (the black cat sleeps) | 0.3 | −1 | (−0.5, 0.7, −0.2) | (0.5, −0.7, 0.2) |
# | 3. le chien dort (the dog sleeps) | 0.2 | −4 | (−0.5, −0.3, 0.8) | (2, 1.2, −3.2) |
#
# The source was "the black cat sleeps", so the second earns most. The expected reward is $-2.1$. Weighting the last column by $P(m)$ gives the policy gradient $(0.05, 0.33, -0.38)$: raise the best candidate, and lower the dog. With only three sentences we can also differentiate the sum directly.

# %%
chances = torch.tensor([0.5, 0.3, 0.2])  # P(m)
rewards = torch.tensor([-2.0, -1.0, -4.0])  # r(m)

logits = chances.log().requires_grad_()
expected_reward = logits.softmax(0) @ rewards
(exact,) = torch.autograd.grad(expected_reward, logits)
slopes = torch.eye(3) - chances  # row m is ∇log P(m)

print("by autograd:  ", exact.round(decimals=2))
print("by the trick: ", ((chances * rewards) @ slopes).round(decimals=2))

# %% [markdown]
# ### Exercise 1: estimate the policy gradient
#
# In a real game we have only the few candidates that were drawn. Write the estimate $\frac1K \sum_k r_k \nabla \log P(m_k)$ for a softmax.
#
# <details><summary>Hint</summary>
#
# `torch.eye(n)[drawn]` has a row for each draw, with a 1 in its place.
#
# </details>


# %% tags=["exercise"]
def estimate(chances, drawn, rewards):
    """The REINFORCE estimate of the logits' gradient, [N].

    chances [N] are the probabilities, drawn [K] are indices into them,
    and rewards [K] has one reward for each draw.
    """
    raise NotImplementedError


# %% tags=["solution"]
def estimate(chances, drawn, rewards):
    """The REINFORCE estimate of the logits' gradient, [N].

    chances [N] are the probabilities, drawn [K] are indices into them,
    and rewards [K] has one reward for each draw.
    """
    slopes = torch.eye(len(chances))[drawn] - chances
    return (rewards[:, None] * slopes).mean(dim=0)


# %%
exercises.check_estimate(estimate)

# %% [markdown]
# ## Baselines and advantages
#
# Look at the table's last column again. Whichever candidate is drawn, its own logit goes *down*, even the best one's. Our rewards are log-probabilities, so all of them are negative. The best candidate wins in the end only because it is punished least, and that takes a great many draws to show. The estimate has a high *variance*.
#
# The cure is to subtract a **baseline** $b$ from every reward. It changes nothing on average, because the probabilities add up to 1 whatever the weights are:
#
# $$\sum_m P(m)\; b\, \nabla \log P(m) = b\, \nabla \sum_m P(m) = b\, \nabla 1 = 0.$$
#
# This holds as long as $b$ does not depend on the draw that it is used for. So for each candidate we take the mean reward of the *other* $K - 1$, the *leave-one-out* baseline. The reward minus the baseline is the candidate's **advantage**, and is positive if it did better than the others.
#
# ### Exercise 2: advantages
#
# Compute the advantages for a batch. A candidate is compared only with the other candidates for the same sentence. If you make a new tensor, give it `device=rewards.device`: this code will run inside the game, perhaps on a GPU.
#
# <details><summary>Hint</summary>
#
# For the rewards −2, −1 and −4, the first candidate's baseline is −2.5, and its advantage 0.5. You need no loop: how does the sum of the *others* follow from the sum of all?
#
# </details>


# %% tags=["exercise"]
def advantages(rewards):
    """rewards [B, K], of K ≥ 2 candidates for B sentences → advantages [B, K]."""
    raise NotImplementedError


# %% tags=["solution"]
def advantages(rewards):
    """rewards [B, K], of K ≥ 2 candidates for B sentences → advantages [B, K]."""
    k = rewards.shape[1]
    baselines = (rewards.sum(dim=1, keepdim=True) - rewards) / (k - 1)
    return rewards - baselines


# %%
exercises.check_advantages(advantages)

# %% [markdown]
# Let us see what that buys. We play 20,000 rounds of four draws, and keep each round's estimate for the best candidate's logit, whose exact gradient is 0.33. Real rewards are sums over many tokens, and lie much further below zero than ours. So we also try ours with 20 taken off each, which changes neither their order nor the exact gradient.

# %% tags=["live"]
drawn = torch.multinomial(chances, 80_000, replacement=True).view(-1, 4)  # [rounds, 4]
weights = {
    "rewards": rewards[drawn],
    "rewards − 20": rewards[drawn] - 20,
    "advantages, of either": leave_one_out(rewards[drawn] - 20),
}
# For each draw, the slope of its log-probability along the best candidate's logit.
drawn_slopes = slopes[drawn, 1]
estimates = {
    name: (weight * drawn_slopes).mean(dim=1).tolist()
    for name, weight in weights.items()
}

visuals.histograms(
    estimates,
    x_label="estimated gradient",
    title="Live: 20,000 estimates of one number",
    truth=exact[1].item(),
)

# %% [markdown]
# All three have about the right mean: the estimate is *unbiased*. But in the middle panel the noise is some fifteen times the signal. With a baseline it is smaller than the signal, however far down the rewards lie. A baseline that lies near the mean reward reduces the variance, and adds no bias.
#
# ### A beam is not a sample
#
# The game takes its candidates from a beam search, since those are much better translations than samples are. That has a price. A beam of 2 returns candidates 1 and 2 *every* time, so nothing averages out, and the estimate is *biased*.

# %%
beam = torch.tensor([0, 1])
beam_advantages = leave_one_out(rewards[beam][None])[0]
gradients = {
    "exact": exact,
    "beam, rewards": rewards[beam] @ slopes[beam] / 2,
    "beam, advantages": beam_advantages @ slopes[beam] / 2,
}
# Adding 0 turns a rounded −0.0 into 0.0, for the labels.
heights = {
    name: (gradient.round(decimals=4) + 0).tolist()
    for name, gradient in gradients.items()
}

visuals.bar_chart(
    ["1. le chat dort", "2. le chat noir dort", "3. le chien dort"],
    heights,
    x_label="candidate",
    y_label="gradient of its logit",
    title="Where a beam of 2 pushes",
    digits=2,
)

# %% [markdown]
# With plain rewards, the beam pushes *both* of its candidates down, and the dog up, which is the worst of the three. That is not noise but bias, a steady pull the wrong way, and in lesson 7 it will destroy a model. With advantages, the beam moves probability from its worse candidate to its better one. That is still not the exact gradient, but it is a sensible thing to do.
#
# ## One sentence, line by line
#
# Here is a round of the paper's Algorithm 1, with its line numbers. Lines 1 to 5 set up the models and pick $s$. Our two translators were trained on 3,000 pairs of real captions, and our language model on monolingual French ones. The pair's `primal` model is English→French, and its `dual` the reverse.
#
# **Line 6: generate $K$ candidates by beam search.**

# %%
players = load_pair("small-supervised")
forward_model = players.primal
backward_model = players.dual
english_tokenizer, french_tokenizer = players.tokenizers
caption_models = load_language_models("small-supervised")
_, french_model = caption_models

K = 3
alpha = 0.005
sentence = "Three dogs wait in front of a shop."

s = pad([english_tokenizer.encode(sentence)])  # [1, S]
m = forward_model.generate(s, Beam(K)).tokens[0]  # [K, T]
candidates = [french_tokenizer.decode(row) for row in m.tolist()]
print(*candidates, sep="\n")

# %% [markdown]
# **Lines 7 to 11: reward each of them.** A language model's `score` is its `log_prob` without a source, and `.total` adds up a sentence's tokens.

# %%
r1 = french_model.score(m).total.detach()  # LM_B(m_k)
r2 = backward_model.log_prob(m, s.expand(K, -1)).total  # log P(s | m_k)
r = (alpha * r1 + (1 - alpha) * r2).detach()
advantage = leave_one_out(r[None])[0]

columns = [column.tolist() for column in (r1, r2, r, advantage)]
visuals.Table(
    ["candidate", "language model", "reconstruction", "r", "advantage"],
    list(zip(candidates, *columns)),
)

# %% [markdown]
# The first candidate is right. The second says that the dogs *run* (*courent*). The language model likes that best, since dogs in captions mostly run, but the backward model cannot recover "wait" from it. The third has two full stops, which the backward model does not mind and the language model does. So each mistake is caught by one reward and missed by the other. With the paper's $\alpha = 0.005$ the language model has little say, and the third candidate earns about as much as the first.
#
# **Lines 12 and 13: the two gradients.** The forward model's is the policy gradient that we derived, with $r_k$ held constant; that is what `.detach()` did. The backward model's weights appear only in $r_{2,k}$, so its gradient is an ordinary one:
#
# $$\nabla_{\theta_{AB}} \hat E[r] = \frac1K \sum_k r_k\, \nabla \log P(m_k \mid s; \theta_{AB}), \qquad \nabla_{\theta_{BA}} \hat E[r] = \frac1K \sum_k (1 - \alpha)\, \nabla \log P(s \mid m_k; \theta_{BA}).$$
#
# The hat marks an estimate. Does the second look familiar? It trains the backward model to write the real $s$ from a synthetic $m_k$. *Half of the dual game is back-translation.*
#
# **Line 14: gradient ascent,** with the step sizes $\gamma_1$ for the forward model and $\gamma_2$ for the backward model. We take one small step on a copy of the models, first as the algorithm says, and then with the advantage in place of $r_k$.


# %% tags=["live"]
def log_probs(pair):
    """log P(m_k | s) and log P(s | m_k), each [K]."""
    there = pair.primal.log_prob(s, m).total
    back = pair.dual.log_prob(m, s.expand(K, -1)).total
    return there, back


def one_step(weight, gamma_1=1e-4, gamma_2=1e-4):
    """How one update changes those two."""
    pair = copy.deepcopy(players)
    there, back = log_probs(pair)

    # Lines 12 and 13: the gradients of this sum are the two estimates.
    objective = (weight * there).mean() + (1 - alpha) * back.mean()
    objective.backward()

    # Line 14: each model climbs with its own step size.
    torch.optim.SGD(pair.primal.parameters(), gamma_1, maximize=True).step()
    torch.optim.SGD(pair.dual.parameters(), gamma_2, maximize=True).step()

    new_there, new_back = log_probs(pair)
    return (new_there - there).tolist(), (new_back - back).tolist()


by_reward, of_backward = one_step(r)
by_advantage, _ = one_step(advantage)
visuals.Table(
    ["change in log P", "forward, by reward", "forward, by advantage", "backward"],
    list(zip(candidates, by_reward, by_advantage, of_backward)),
    digits=2,
)

# %% [markdown]
# With rewards, two candidates fall, and the favourite only picks up a little of what they lose. With advantages, just the running dogs fall. Both waiting ones rise, and the one with two full stops rises most: at so small an $\alpha$, nothing objects to it. Either way, the backward model gets a little better at recovering $s$ from each of them.
#
# **Lines 15 and 16** play the same round from a French sentence, with the roles exchanged. So each translator is the forward model half of the time, and the backward model the other half.
#
# ## What the rewards want
#
# A sum of log-probabilities falls with every token, so the language-model reward favours short candidates, and the rewards of long sentences vary the most. From here on we divide each reward by its number of tokens. In the widget, the left panel splits each candidate's reward into its two parts, and the right one shows the advantages, and so which candidates would be pushed up. It starts at $\alpha = 0.25$ and $K = 5$, where the wider beam has also found dogs that are walking (*marchant*), and dogs in front of an area (*une aire*). Slide $\alpha$ from 0 to 1 and watch the order change. Then raise $K$, or type a caption of your own.

# %% tags=["live"]
in_french = "Trois chiens attendent devant un magasin."
visuals.reward_explorer(players, caption_models, sentence, reverse_text=in_french)

# %% [markdown]
# At $\alpha = 1$ the winner is the most ordinary French, whatever it says. At $\alpha = 0$ it is whatever the backward model decodes most easily, be it French or not. In between, each reward partly covers the other's blind spot; *une aire* gets past both. The package's default is the paper's $\alpha = 0.005$. On real captions 0.3 did a little better on the validation set, and the recorded runs below use that.
#
# ## Playing it
#
# An optimizer wants one number to descend. So we need a *surrogate loss*: a number whose gradient is minus the two gradients above, with advantages in the policy gradient. Each translator plays both roles, so a learning rate for each model could not tell the two roles apart. Instead $\gamma_1$ becomes a *weight* on the forward model's term, and the backward model's term has the weight 1. Under Adam only their ratio matters. The code calls the forward model the writer, so that weight is `writer_step`, and $\log P(m_k \mid s)$ is `written`.
#
# ### Exercise 3: the game's loss
#
# Write that loss, as a mean over the sentences and their candidates. The checker compares its gradients with respect to `written` and `fidelity`, since its value means nothing. Use your `advantages` or, if you skipped exercise 2, `leave_one_out`.
#
# <details><summary>Hint</summary>
#
# Take the two gradients of lines 12 and 13, and for each find an expression that has it as its gradient. `fidelity` appears twice: where must it be a constant, and where must the gradient flow? Remember that the optimizer descends.
#
# </details>


# %% tags=["exercise"]
def game_loss(written, fluency, fidelity, alpha, writer_step):
    """One number to descend.

    written is log P(m_k | s), fluency the language-model reward, and fidelity
    the reconstruction reward. Each is [B, K].
    """
    raise NotImplementedError


# %% tags=["solution"]
def game_loss(written, fluency, fidelity, alpha, writer_step):
    """One number to descend.

    written is log P(m_k | s), fluency the language-model reward, and fidelity
    the reconstruction reward. Each is [B, K].
    """
    reward = (alpha * fluency + (1 - alpha) * fidelity).detach()
    forward_term = (advantages(reward) * written).mean()
    backward_term = (1 - alpha) * fidelity.mean()
    return -(writer_step * forward_term + backward_term)


# %%
loss_solved = exercises.check_game_loss(game_loss)
print(loss_solved)

# %% [markdown]
# Here is the package's round, for a whole batch of sentences at once.

# %%
visuals.show_source(DualGame.play, DualGame.loss)

# %% [markdown]
# Its default rules have $K = 2$, and four *repairs* to Algorithm 1 as it is printed. Two come from the paper's own experiments, and only its algorithm box leaves them out: a smaller step for the policy gradient than for the backward model (our `writer_step` is 0.1), and real pairs in every update (they let that share fall, and we keep it). We add the other two, the baseline and rewards per token. We play from lesson 5's warm start on the **synthetic** phrasebook, with *your* loss if you have solved the exercise.

# %% tags=["live"]
start_name = lesson.pick(quick="phrasebook-start", full="small-supervised")
corpus, warm, language_models = load_start(start_name, lesson.device)
batches = Batches(
    corpus,
    warm.tokenizers,
    size=lesson.pick(quick=16, full=32),
    unpaired_size=lesson.pick(quick=24, full=40),
    seed=lesson.seed,
)
schedule = Schedule(
    steps=lesson.steps(quick=80, full=1200),
    learning_rate=lesson.pick(quick=0.01, full=0.003),
    weight_decay=0.1,
    validations=4,
    seed=lesson.seed,
)
validation_pairs = corpus.validation[:200]


class YourGame(DualGame):
    def loss(self, written, fluency, fidelity):
        rules = self.rules
        return game_loss(written, fluency, fidelity, rules.alpha, rules.writer_step)


# %% tags=["live", "yours"]
game_class = YourGame if loss_solved else DualGame
game_title = "Your game" if loss_solved else "The dual game"

played = copy.deepcopy(warm)
history = lesson.train(
    game_class(played, language_models),
    batches,
    schedule,
    validate=evaluation.validator(played, validation_pairs),
    callbacks=[visuals.GameCurve(game_title, score="BLEU")],
)

# %% [markdown]
# The reconstruction reward climbs: sentences survive the trip better. The language-model reward, on a much finer axis, hardly moves. The *length ratio* is here the candidates' length over the source's, for want of a reference, and it stays near 1, a sign of health. But only the last panel has seen a true translation, so it is the one to trust. Now the control, with the same start, pairs and schedule, and the test set.

# %% tags=["live"]
control = copy.deepcopy(warm)
lesson.train(
    Supervised(control),
    batches,
    schedule,
    validate=evaluation.validator(control, validation_pairs),
    callbacks=[],
    guard=True,
)

# %% tags=["live"]
pairs = {"warm start": warm, "control": control, "dual game": played}
directions = []
by_model = {name: [] for name in pairs}
gains = []
for to in ("fr", "en"):
    directions.append(warm.translator(to).direction)
    sources, references = evaluation.sources_and_references(warm, corpus.test, to)
    outputs = {}
    for name, pair in pairs.items():
        outputs[name] = pair.translator(to).translate(sources)
        by_model[name].append(evaluation.bleu(outputs[name], references).value)

    gain = evaluation.paired_bootstrap(
        outputs["dual game"], outputs["control"], references
    )
    gains.append(gain)
    print(f"{directions[-1]}, game minus control: {gain}")

lesson.conclude(
    min(gain.low for gain in gains),
    at_least=0,
    then="The game beats its control in both directions, "
    "by more than the luck of the test set.",
    otherwise="In this run, the game is not clearly ahead of its control "
    "in both directions.",
)
visuals.bar_chart(
    directions,
    by_model,
    x_label="direction",
    y_label="test BLEU",
    title=f"Live: {corpus.name}",
)

# %% [markdown]
# The control has nothing more to learn; unless it beats its start, it keeps those weights and their score. The game pulls away, most of all into French. It saw no new translation.
#
# ## On real captions
#
# These are the **recorded** results on Multi30k, in lesson 5's two settings, beside those that He and others published. Theirs come from far larger models and millions of pairs of another kind of text (their Small has a tenth of their Large), so compare the gains and not the scores. They call the game *dual-NMT*, and our control stands in the place of their plain NMT. In Small, as in lesson 5, each method has the dropout that suited it, and the game weights its real pairs by 0.4.

# %%
results.beside_published_table()

# %% [markdown]
# In Small, the game gains about five or six points on its control, where the paper gained 3.4 and 5.2. In Large both gain less: they about two points, and we about one. One thing does not repeat. Their pseudo-NMT gained less than a point, and ours gets most of what the game gets.
#
# The paper has three more analyses, which we can now repeat.
#
# ### 1. The round trip
#
# This table has *round-trip BLEU*, the paper's reconstruction performance: a sentence that has gone there and back is scored against *itself*.

# %%
results.round_trip_table()

# %% [markdown]
# In every column the game lifts the round trip above the control's, and by more than it lifted BLEU. That is no surprise, since the round trip is what it trains for. Pseudo-NMT lifts it too, and in Large nearly as much. Keep the two apart: in Large, the trip from French gains over three points while French→English itself gains one.
#
# ### 2. BLEU by length

# %%
results.lengths_chart(["control", "pseudo-NMT", "dual-NMT"])

# %% [markdown]
# The paper uses such a chart to show a gain on long sentences. Ours is there at every length, and is largest on the longest captions too, but the number under that point says how few they are.
#
# ### 3. There and back, before and after
#
# `small-supervised` is the control of the first seed, and `small-dual` is its game.

# %%
shipped = {"control": players, "game": load_pair("small-dual")}
caption = "A brown horse is drinking from a lake."

trips = {}
for name, pair in shipped.items():
    there = pair.translator("fr")(caption, Beam())
    back = pair.translator("en")(there, Beam())
    trips[name] = (there, back)
visuals.round_trips_picture(caption, trips)

# %% [markdown]
# The control's horse jumps (*saute*) out of the lake, and the round trip gives the mistake away. After the game it drinks (*boit*; a French speaker would go on *dans un lac*), and the caption comes back whole. Here is where the four models looked.

# %%
traces_there = {}
for name, pair in shipped.items():
    french, _ = trips[name]
    traces_there[f"{name}, there"] = pair.translator("fr").trace(caption, french)
visuals.attention_heatmaps(traces_there)

# %%
traces_back = {}
for name, pair in shipped.items():
    middle, returned = trips[name]
    traces_back[f"{name}, back"] = pair.translator("en").trace(middle, returned)
visuals.attention_heatmaps(traces_back)

# %% [markdown]
# The maps are much alike. On the way there, both swap "brown" and "horse", and both look at "is drinking" for the verb. That suggests that the control knew where to look and lacked only the word, though a heatmap is only a hint, as lesson 4 warned. On the way back, each backward model faithfully translates the verb that it was given.
#
# We chose this caption because it shows a difference. The widget decodes with the same beam of 5. Try your own caption, and look for one that the game makes worse. Its first caption is a warning. After the game it comes back perfectly, by way of *sont lavant*, which is "are washing" word for word and not French at all.

# %% tags=["live"]
visuals.pairs_explorer(
    shipped,
    "Three boys are washing a red truck.",
    reverse_text="Trois garçons lavent un camion rouge.",
    search=Beam(),
)

# %% [markdown]
# ## What does the policy gradient add?
#
# Half of the game is back-translation, and that alone did well in lesson 5. So which half earns the gain? The row "no policy gradient" is the very same game with `writer_step = 0`: only the backward model of each round learns.

# %%
results.methods_table(
    ["control", "iterative back-translation", "no policy gradient", "dual-NMT"]
)

# %%
results.rival_chart("no policy gradient")

# %% [markdown]
# Eleven of the twelve intervals hold zero. The other is not repeated on the next two seeds, and among twelve 95% intervals, luck alone often puts one astray. **We can find no gain from the policy gradient.** Take it away, and the language model with it, and this test cannot tell the result from the game's. What remains is back-translation from two beam candidates. Plain iterative back-translation, with one candidate, is close behind that, and in the recorded runs took about half as long as the game. Xu, Niu and Carpuat (2020) came to the same view on larger data.
#
# So what pays is that each model makes the other's training data. The reinforcement learning, at this size and with our tuning, adds too little for us to see, if anything. A table with only the control and the game would have been just as true, and would have told you the wrong story. It takes a row with one part removed, an *ablation*, to say which part works. [Lesson 13](13_reward.ipynb) comes back to the policy gradient, and asks where it pays.
#
# ## Summary
#
# - The game rewards a translation for being fluent and for leading back to its source. Neither needs a reference.
# - The policy gradient (REINFORCE) turns a reward into an update: train on your own candidates, weighted by what they earned.
# - Log-probability rewards are all negative. Subtracting a baseline leaves the advantage. That removes most of the variance of samples, and the downward pull on a beam.
# - The backward model's half of the game is back-translation.
# - With few pairs, the game beats its control by several points. As far as we can measure, the back-translation half earns that.
#
# ## Reading
#
# - He, Xia, Qin, Wang, Yu, Liu and Ma (2016), *Dual Learning for Machine Translation*: the game, the published figures, and the "soft landing" on real pairs.
# - Beigy (2021), *Deep Dual Learning*, lecture slides: where we took Algorithm 1 and the three analyses from. Trust the gradients of its algorithm box; the slide before it has $\alpha$ in place of $r_k$, and $P(m_k \mid s)$ in the backward model's gradient.
# - Williams (1992), *Simple Statistical Gradient-Following Algorithms for Connectionist Reinforcement Learning*: REINFORCE.
# - Kool, van Hoof and Welling (2019), *Buy 4 REINFORCE Samples, Get a Baseline for Free!*: the leave-one-out baseline.
# - Xu, Niu and Carpuat (2020), *Dual Reconstruction: a Unifying Objective for Semi-Supervised Neural Machine Translation*.
#
# **Next:** we played with four repairs to the printed algorithm, and took them mostly on trust. [Lesson 7](07_when_it_fails.ipynb) takes them out again, and asks: *what can go wrong when two models grade each other?*
