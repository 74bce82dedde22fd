# %% [markdown]
# # 20. CycleGAN: image translation with no pairs
#
# **Can a model learn to redraw one artist's pictures in another's style, if it never sees the same picture by both?**
#
# Nobody has a photograph of the very scene that Monet painted. Yet in 2017 three groups showed, independently, that a network can learn to turn one kind of picture into another from two unrelated heaps of them. They called it CycleGAN (Zhu and others), DualGAN (Yi and others) and DiscoGAN (Kim and others), and the idea is the same in all three: the output must look like the other kind, and a second network must be able to turn it back. That is the game of lesson 6, with one difference that changes the mathematics. The middle of the round trip is a picture, and so it is *continuous*. We build a CycleGAN from nothing, watch it learn, and then catch it inventing a secret code.
#
# - **You need:** the dual game from lesson 6, reward hacking from lesson 7, and convolutions in PyTorch. Lesson 13 helps.
# - **You will be able to:** write the adversarial, cycle and identity losses, train a GAN, explain why this round trip needs no policy gradient, score content and style apart, and test a pair of models for hidden signals.
# - **Time:** about 100 minutes, of which the computer needs one.
# - **Downloads:** none. The emoji come as packages, which on Colab the next cell installs.

# %% tags=["live"]
import os
from functools import partial
from statistics import fmean

import torch
from torch import channels_last, nn

from dualkit import exercises, visuals
from dualkit.course.cyclegan import figures, losses, results, scoring, widgets
from dualkit.course.cyclegan.data import drawings_of, load_two_styles
from dualkit.course.cyclegan.measures import pixel_error
from dualkit.course.cyclegan.shipped import load_classifier, load_generators
from dualkit.course.lesson import start

# "quick" suits any laptop, and "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    extra="cyclegan",
    full="The live CycleGAN trains for ten times as many updates.",
)

# %% [markdown]
# ## Two artists
#
# OpenMoji and Twemoji have both drawn every emoji. We call OpenMoji's style $X$ and Twemoji's $Y$. Each drawing is cropped to its figure and shrunk to 32 × 32 pixels, and its red, green and blue run from −1 to 1, so that black is −1 and white is 1.

# %%
styles = load_two_styles().to(lesson.device)
print(f"To learn from: {len(styles.x)} OpenMoji, and {len(styles.y)} other Twemoji.")
print(f"Held out: {len(styles.validation.x)} to tune, {len(styles.test.x)} to test.")

names = ["face with tongue", "frog", "pizza", "whale", "tulip", "crab", "blue heart"]
shown = drawings_of(names).to(lesson.device)
both_styles = {"X: OpenMoji": shown.x, "Y: Twemoji": shown.y}
figures.gallery(both_styles, names, "Seven of the test emoji, by both artists")

# %% [markdown]
# OpenMoji draws a black outline round everything. Twemoji has flat areas of colour and no lines, and its yellow is warmer. The artists also disagree about *shapes*, and no model could guess those. What we can hope for is the source's own shape, in the other's manner.
#
# The model will never see a column of this figure. We cut the training emoji into two halves, and it gets OpenMoji's drawings of one half and Twemoji's of the other. We use pairs to score it, and 200 of them chose the weights of its losses. With photographs and paintings, nobody could do either.
#
# ## Four networks
#
# The two translators are called **generators** here. $G$ turns a picture $x$ of $X$ into one of $Y$, and $F$ goes the other way. Each style also has a **discriminator**, $D_X$ and $D_Y$, a network that learns to tell that artist's real drawings from generated ones, which are called *fakes*.

# %%
figures.cyclegan_diagram()

# %% [markdown]
# The diagram has the round trip from $x$, in which $G$ is the forward model and $F$ the backward model. Every update also makes the trip from $y$, with the roles exchanged. You have met each part before:
#
# | | The dual game (lesson 6) | CycleGAN |
# |---|---|---|
# | the middle | a sentence, found by a search | a picture, computed in one pass |
# | is the middle plausible? | a frozen language model | a discriminator, which keeps learning |
# | does it lead back? | the reconstruction reward, $\log P(s \mid m)$ | the cycle loss, $\lVert F(G(x)) - x \rVert_1$ |
# | the forward model's gradient | estimated from samples | exact, by backpropagation |
# | the start | a warm start on real pairs | random weights |
#
# Our generator has four convolutions. One looks at the pixels closely, two see a wider neighbourhood at half the resolution, and the last paints the result from the sum of both views. It is given no copy of its input to add to, so at first it knows nothing, not even how to leave a picture alone. The discriminator gives no single verdict, but an 8 × 8 grid of scores, each for a patch of 18 × 18 pixels. Such a *PatchGAN* attends to lines and textures, which is where style lives, and every picture gives it 64 examples to learn from.


# %%
class Generator(nn.Module):
    """Pictures of one style [B, 3, 32, 32] → pictures of the other, from −1 to 1."""

    def __init__(self, width=16):
        super().__init__()
        self.fine = nn.Conv2d(3, width, 3, padding=1)
        self.coarse = nn.Sequential(
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 2 * width, 3, stride=2, padding=1),  # to 16 × 16
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, width, 3, padding=1),
            nn.Upsample(scale_factor=2),  # and back to 32 × 32
        )
        self.paint = nn.Sequential(
            # Instance normalisation: each channel of each picture by itself. Without
            # it, the white background drives the tanh so far that no gradient is left.
            nn.GroupNorm(width, width),
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 3, 3, padding=1),
            nn.Tanh(),
        )

    def forward(self, pictures):
        # White becomes 0, so that the convolution's padding is more background.
        features = self.fine(pictures - 1)
        return self.paint(features + self.coarse(features))


class Discriminator(nn.Sequential):
    """Pictures [B, 3, 32, 32] → how real each of their patches looks, [B, 1, 8, 8]."""

    def __init__(self, width=32):
        super().__init__(
            nn.Conv2d(3, width, 4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 2 * width, 4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 1, 3, padding=1),
        )


class CycleGAN(nn.Module):
    """G goes from X to Y, and F back. D_X knows the look of X, and D_Y that of Y."""

    def __init__(self):
        super().__init__()
        self.G = Generator()
        self.F = Generator()
        self.D_X = Discriminator()
        self.D_Y = Discriminator()
        # This order in memory changes no result, and is a quarter faster on a CPU.
        self.to(memory_format=channels_last)


# %% [markdown]
# ## The adversarial loss
#
# A *generative adversarial network*, or GAN, trains a generator and a discriminator against each other. We use the least-squares form, as CycleGAN does. The discriminator should give 1 to a real picture and 0 to a fake, and the generator wants its fakes to get 1:
#
# $$L_{D_Y} = \tfrac12 \Big[ \big(D_Y(y) - 1\big)^2 + D_Y\big(G(x)\big)^2 \Big], \qquad L_\text{adv}(G) = \Big(D_Y\big(G(x)\big) - 1\Big)^2.$$
#
# Every square is averaged over the batch and the patches. The same two losses, with $X$ and $Y$ exchanged, train $D_X$ and $F$.
#
# Why should that teach a style? Suppose that some patch has the probability $p$ among real pictures, and $q$ among fakes. The best score $d$ for it minimises $p\,(d - 1)^2 + q\,d^2$, and so $d = p / (p + q)$. The score is low for whatever the generator makes too often, and high for what it makes too seldom, and the generator follows that slope. When the two distributions agree, every score is $\tfrac12$, and $L_{D_Y} = \tfrac14$. A language model could not stand in for this. It is frozen, so its favourite output stays its favourite, however often the forward model repeats it.
#
# ### Exercise 1: the discriminator's loss
#
# Write $L_D$ for one discriminator. The fakes come straight from the generator, with their gradient attached. This loss must teach the discriminator, and must not reach the generator.
#
# <details><summary>Hint</summary>
#
# What would the generator learn, if it descended this loss? `.detach()` cuts a tensor off from all that made it. Think about whether to cut before `D` or after it.
#
# </details>


# %% tags=["exercise"]
def discriminator_loss(D, real, fake):
    """Real and generated pictures, each [B, 3, H, W] → one number."""
    raise NotImplementedError


# %% tags=["solution"]
def discriminator_loss(D, real, fake):
    """Real and generated pictures, each [B, 3, H, W] → one number."""
    # One pass for both, since much of a pass's cost does not depend on its batch.
    scores = D(torch.cat([real, fake.detach()]))
    on_real = (scores[: len(real)] - 1).square().mean()
    on_fake = scores[len(real) :].square().mean()
    return (on_real + on_fake) / 2


# %%
discriminator_solved = exercises.check_discriminator_loss(discriminator_loss)
print(discriminator_solved)

# %% [markdown]
# ## The cycle loss
#
# The adversarial loss asks that $G(x)$ be *some* Twemoji. It does not ask that a frog stay a frog. So we add the **cycle loss**, or *cycle consistency*: both round trips must return to where they began.
#
# $$L_\text{cycle} = \lVert F(G(x)) - x \rVert_1 + \lVert G(F(y)) - y \rVert_1.$$
#
# Here $\lVert \cdot \rVert_1$ is the mean absolute value over the batch, the pixels and their colours. This is the reconstruction reward in another form: if $P(x \mid m)$ is a Laplace distribution round $F(m)$, then $-\log P(x \mid m)$ is that distance, up to a scale and a constant.
#
# ### Exercise 2: the cycle loss
#
# The batches `x` and `y` show different emoji. The checker compares your gradients too.
#
# <details><summary>Hint</summary>
#
# Which generator can read `x`? In back-translation we held the middle constant. Do we have to here?
#
# </details>


# %% tags=["exercise"]
def cycle_loss(G, F, x, y):
    """Unpaired batches of X and of Y, each [B, 3, H, W] → one number."""
    raise NotImplementedError


# %% tags=["solution"]
def cycle_loss(G, F, x, y):
    """Unpaired batches of X and of Y, each [B, 3, H, W] → one number."""
    return (F(G(x)) - x).abs().mean() + (G(F(y)) - y).abs().mean()


# %%
exercises.check_cycle_loss(cycle_loss)

# %% [markdown]
# ### By hand
#
# Let a picture be a single pixel of one number, and let each generator have one weight: $G(x) = a x$ and $F(m) = b m$. Take $x = 0.5$, $a = 0.8$ and $b = 1$. The middle is $m = 0.4$, it comes back as 0.4, and the loss of this trip is $|0.4 - 0.5| = 0.1$. The result is too low, so the loss has the slope −1 there, and the chain rule gives
#
# $$\frac{\partial L}{\partial b} = -1 \cdot m = -0.4, \qquad \frac{\partial L}{\partial a} = \underbrace{-1 \cdot b}_{\partial L / \partial m} \cdot\, x = -0.5.$$
#
# The first is what back-translation has too: the backward model learns from the middle that it was given. The second is new. The backward model has told the forward model *which way to move the middle*, and by how much that would pay. With words there is no $\partial L / \partial m$, since nothing lies between *chat* and *chien*.
#
# Notice also that $a = b = 1$ has no loss, and nor has $a = b = -1$, which turns the picture into its negative and back. The cycle loss cannot tell the two apart. We will return to that.
#
# ### What an exact gradient is worth
#
# We could ignore the derivative, and do as lesson 6 did: sample $K$ middles $m_k = m + \sigma \epsilon_k$, with Gaussian noise $\epsilon_k$, and weight each by its advantage. For a Gaussian, the gradient of $\log P(m_k)$ with respect to $m$ is $\epsilon_k / \sigma$. Let us try that on one emoji, with the course's trained generators, and see how well the estimate's direction agrees with the exact one.

# %% tags=["live"]
trained = load_generators(device=lesson.device)
frog = shown.x[1:2]


def trip_errors(middles):
    """The cycle loss of each middle for the frog, [K]."""
    return (trained.F(middles) - frog).abs().mean(dim=(1, 2, 3))


frog_middle = trained.G(frog).requires_grad_()
(exact,) = torch.autograd.grad(trip_errors(frog_middle).sum(), frog_middle)

sigma = 0.002
draws = torch.randn(2048, 3, 32, 32, device=lesson.device)
with torch.no_grad():
    parts = [trip_errors(frog_middle + sigma * part) for part in draws.split(128)]
sampled_errors = torch.cat(parts)

counts = [2, 8, 32, 128, 512, 2048]
cosines = []
for k in counts:
    excess = sampled_errors[:k] - sampled_errors[:k].mean()  # minus the advantage
    estimate = excess @ draws[:k].flatten(1) / (k * sigma)
    cosines.append(torch.cosine_similarity(estimate, exact.flatten(), dim=0).item())

agreement = {
    "backpropagation": (counts, [1.0] * len(counts)),
    "policy gradient": (counts, cosines),
}
visuals.line_chart(
    agreement,
    x_label="sampled middles, K",
    y_label="cosine with the exact gradient",
    title="Live: the gradient for a middle of 3,072 numbers",
    log_x=True,
)

# %% [markdown]
# With the two candidates of lesson 6, the estimate is nearly at right angles to the truth. Even two thousand samples leave it far off, since each brings back a single number, its reward, and there are 3,072 to find. One backward pass gives them all. Lesson 13 got an exact gradient by summing over every middle, which it could do because there were only ten. Here we get it because the middle is continuous, and that is a large part of why CycleGAN can start from random weights.
#
# ## The whole objective
#
# The paper adds a third loss for its paintings, in order to keep their colours. The **identity loss** gives a generator a picture that is in its target style already, and asks it to change nothing:
#
# $$L_\text{identity} = \lVert G(y) - y \rVert_1 + \lVert F(x) - x \rVert_1.$$
#
# Both generators descend one sum, with a weight $\lambda$ for each of the two distances:
#
# $$L = L_\text{adv}(G) + L_\text{adv}(F) + \lambda_\text{cycle}\, L_\text{cycle} + \lambda_\text{identity}\, L_\text{identity}.$$
#
# ### Exercise 3: the generators' loss
#
# Write $L$. Return the two batches of fakes as well, as they are, since the discriminators learn from them next. Your function is about to train a real model, so spare it needless work: compute each fake once, and skip a term whose weight is 0.
#
# <details><summary>Hint</summary>
#
# Begin with the two fakes. For each, ask which style it claims to have. That tells you which discriminator scores it, and which generator takes it home. Should anything be detached this time?
#
# </details>


# %% tags=["exercise"]
def generator_loss(G, F, D_X, D_Y, x, y, cycle_weight, identity_weight):
    """Unpaired batches x and y → (the loss, fake_x, fake_y). fake_y is G's output."""
    raise NotImplementedError


# %% tags=["solution"]
def generator_loss(G, F, D_X, D_Y, x, y, cycle_weight, identity_weight):
    """Unpaired batches x and y → (the loss, fake_x, fake_y). fake_y is G's output."""
    fake_y = G(x)
    fake_x = F(y)
    loss = (D_Y(fake_y) - 1).square().mean() + (D_X(fake_x) - 1).square().mean()
    if cycle_weight:
        cycle = (F(fake_y) - x).abs().mean() + (G(fake_x) - y).abs().mean()
        loss = loss + cycle_weight * cycle
    if identity_weight:
        identity = (G(y) - y).abs().mean() + (F(x) - x).abs().mean()
        loss = loss + identity_weight * identity
    return loss, fake_x, fake_y


# %%
generator_solved = exercises.check_generator_loss(generator_loss)
print(generator_solved)

# %% [markdown]
# ## Training
#
# Here is the whole loop. The two sides have opposite aims, so each loss may change only its own side's weights, and `backward(inputs=...)` sees to that. The recorded experiment below runs this very code.


# %%
def unpaired_batches(xs, ys, size=4):
    """Endless batches x and y, which are drawn independently of each other."""
    while True:
        yield xs[torch.randint(len(xs), (size,))], ys[torch.randint(len(ys), (size,))]


def updates(
    gan, batches, loss_of_generators, loss_of_discriminator, steps, learning_rate
):
    """Train `gan` in place. After each update, yield the two sides' losses."""
    generators = [*gan.G.parameters(), *gan.F.parameters()]
    discriminators = [*gan.D_X.parameters(), *gan.D_Y.parameters()]
    # Little momentum, since each side's target moves as the other side learns.
    optimizer = torch.optim.Adam(gan.parameters(), betas=(0.5, 0.99), fused=True)

    for step in range(steps):
        # The learning rate holds for half of the run, and then falls to zero.
        optimizer.param_groups[0]["lr"] = learning_rate * min(1, 2 - 2 * step / steps)
        x, y = next(batches)
        optimizer.zero_grad()

        # This gradient flows through the discriminators, but must not change them.
        loss_G, fake_x, fake_y = loss_of_generators(
            gan.G, gan.F, gan.D_X, gan.D_Y, x, y
        )
        loss_G.backward(inputs=generators)

        loss_D = torch.zeros(())
        if loss_of_discriminator:
            loss_D = loss_of_discriminator(gan.D_X, x, fake_x)
            loss_D = loss_D + loss_of_discriminator(gan.D_Y, y, fake_y)
            loss_D.backward(inputs=discriminators)

        optimizer.step()
        yield loss_G.detach(), loss_D.detach()


# %% [markdown]
# Now we train, with *your* two losses if you have solved exercises 1 and 3. Keep your eye on the second and fourth rows. None of these emoji is in the training data.


# %% tags=["live"]
def fit(cycle_weight, identity_weight, seed):
    """A new CycleGAN, which is shown as it learns."""
    of_generators = partial(
        generator_loss if generator_solved else losses.generator_loss,
        cycle_weight=cycle_weight,
        identity_weight=identity_weight,
    )
    of_discriminator = (
        discriminator_loss if discriminator_solved else losses.discriminator_loss
    )
    steps = lesson.steps(quick=600, full=6000)

    torch.manual_seed(seed)
    gan = CycleGAN().to(lesson.device)
    batches = unpaired_batches(styles.x, styles.y)
    view = figures.LiveView(gan.G, gan.F, shown, steps)
    for _, loss_D in updates(
        gan, batches, of_generators, of_discriminator, steps, 3e-3
    ):
        view.add(loss_D)
    return gan.requires_grad_(False)


live = fit(cycle_weight=5, identity_weight=2.5, seed=lesson.seed)

# %% [markdown]
# Out of a grey fog come the shapes, then the colours, and then the styles. $G$ fades the black outlines into the colour beside them, and $F$ draws outlines round figures that never had any. Nobody has told either what an outline is.
#
# The round-trip error is the mean absolute difference, in per cent of the way from black to white, and it falls as a loss should. The lower curve does not, and should not. It is the sum of both discriminators' losses, which would be 0.5 if they could only guess, and near 0 if the fakes were hopeless. A GAN's losses tell you who is ahead, and not whether the pictures are good. For that we need measures from outside.
#
# ## Measuring content and style
#
# Either is easy alone. Copying keeps all the content, and returning some real Twemoji, whatever was asked for, has a perfect style. So an output *succeeds* only if it passes three tests at once. None of them uses a network that a generator was trained against.
#
# 1. **Found.** We rank the other artist's drawings of all 200 test emoji by their likeness to the output, in the directions of their edges and the places of their hues. The right one must be among the first five.
# 2. **Colours.** Two thirds of the source's colourful area must keep its hue, to within 45° on the colour wheel.
# 3. **Style.** A separate classifier must take it for the other artist's work. It has a third answer, "neither", which it learned from speckled, blurred and overlaid drawings.
#
# As a second opinion on style, which involves no learning, the *patch distance* compares the distribution of 5 × 5 patches in the outputs with that in real drawings. It is a sliced Wasserstein distance, and lower is better. Before we trust any of these, we try to cheat them. The **recorded** scores in this section and the next are means over both directions.

# %%
results.cheats_table()

# %% [markdown]
# Each cheat passes some test, and none does well on all three. The true drawing with red and blue swapped still succeeds for one emoji in five, since a grey one has no hue to lose. Blurring a copy, which needs no knowledge of the other artist, succeeds 9% of the time, so take that as the floor. And 100% is out of reach. The true drawing itself gets only 68%, because the artists often choose other colours. A copy is *found* only seven times in ten, because they choose other shapes.
#
# Now the model that you have just trained.

# %% tags=["live"]
classifier = load_classifier(lesson.device)
successes = {}
share_rows = []
for way, generator in zip(scoring.directions(styles.test), (live.G, live.F)):
    for name, outputs in (("copying", way.sources), ("live", generator(way.sources))):
        passed = scoring.passes(outputs, way, classifier)
        share_rows.append([f"{name}, {way.name}", *map(fmean, passed.values())])
        successes.setdefault(name, []).extend(passed["all three"])

ours = fmean(successes["live"])
copied = fmean(successes["copying"])
lesson.conclude(
    ours - copied,
    at_least=25,
    then=f"With no pair, {ours:.0f}% of the outputs succeed, "
    f"and {copied:.0f}% of copies.",
    otherwise=f"This run has learned little: {ours:.0f}% of its outputs succeed, "
    f"and {copied:.0f}% of copies.",
)
visuals.Table(["passed, %", *scoring.SHARES], share_rows)

# %% [markdown]
# ## What each loss is for
#
# Beating a copy proves little, since a copy fails the style test by construction. The recorded experiment takes the losses away in turn. Every trained arm has the same networks, starting weights and number of updates as your run, and five seeds, and chose among three settings on the validation emoji. Here is what one run of each makes of our seven OpenMoji. All are seed 0, except "adversarial + cycle". For that we picked its worst seed, because it shows a fault that we will study.

# %%
arms = [
    "adversarial alone",
    "cycle alone",
    "adversarial + cycle",
    "adversarial + identity",
    "CycleGAN",
]
by_arm = {arm: load_generators(arm, lesson.device).G(shown.x) for arm in arms}
figures.gallery(
    {"source": shown.x, **by_arm}, names, "Recorded: G(x), by its losses", cell=0.62
)

# %% [markdown]
# Read the rows from the top.
#
# - **The adversarial loss alone** makes flat patches of colour, and little asks them to show the source.
# - **The cycle loss alone** has no reason to look like Twemoji. Any picture that $F$ can undo will serve, even one on pink.
# - **Both together** keep the shapes and have the style, but in this run the colours are wrong. Two of its five seeds score nearly as well as CycleGAN.
# - **The identity loss** puts the colours right, with the cycle loss or without it. The last row, CycleGAN, has all three.
#
# Even the last row has faults. The outlines have faded and not vanished, and the lime-green frog has turned yellow.
#
# The table has two more arms. *Paired training* is given what CycleGAN lacks: as many drawings, but in pairs, with a loss on the distance from the true drawing beside the adversarial one, as in pix2pix. The *outline rules* are the rival with no duality, and no learning at all. One rubs out thin dark lines by a morphological closing, and the other puts ink wherever the colour changes. Their five settings were tuned on the validation emoji too.

# %%
results.cyclegan_table()

# %%
results.cyclegan_chart()

# %% [markdown]
# CycleGAN succeeds on 57% of the emoji, and is ahead of copying and of every ablation. Three things should temper that.
#
# **The identity loss matters as much as the cycle loss.** Without it the score falls by 24 points on average, and without the cycle loss by 9. On two seeds of five the order is reversed, so we cannot rank them. Our two styles are close, and a small generator that must leave Twemoji alone cannot do much harm to OpenMoji. We would expect the cycle loss to matter more where the two sides differ more, and have not tested that.
#
# **The rules do as well.** They get 57% too, with no training. CycleGAN is much closer to the real drawings by the patch distance, 0.8 against 2.9, and nobody had to tell it that the difference is one of outlines. But by our main measure, a look at the two styles and twenty lines of code have matched it.
#
# **Pairs did not help.** Paired training is 8 points *behind*. The artists disagree about shapes, so a loss on the distance from the true drawing asks for what no generator can know, which is the likely reason. Its best weight was also the largest that we tried. So this does not show that pairs are useless, only that ours are poor ones for this loss.
#
# ## A secret code, found in the wild
#
# In lesson 7 we planted a secret code, by relabelling French in both models. This time we planted nothing. Here is the run without the identity loss again, with its way home.

# %%
coded = load_generators("adversarial + cycle", lesson.device)
trip = {"x": shown.x, "G(x)": coded.G(shown.x), "F(G(x))": coded.F(coded.G(shown.x))}
figures.gallery(trip, names, "Recorded: adversarial and cycle losses, and no identity")

# %% [markdown]
# The yellow face has turned blue, the blue whale orange, and the red crab a dark green. Yet $F$ has learned to turn the colours back. The face comes home yellow, the whale a pale blue and the crab a rusty red, though the heart is dull and the frog has lost its green. Judged by its losses, this is a good pair of models.
#
# Nothing in its objective forbids that. Suppose that $G$ and $F$ are perfect: their fakes have the real distributions, and every picture comes home exactly. Let $S$ be any invertible change of pictures that leaves the distribution of $Y$ as it is. Replace $G$ by $S \circ G$, and $F$ by $F \circ S^{-1}$. The fakes have the same distribution as before, so the adversarial losses stay the same, and $S^{-1}$ undoes $S$, so the round trips are as good. An exchange of colours is nearly such a change, for a discriminator that sees only patches: Twemoji has flat patches of every colour. This is our $a = b = -1$. The objective does not *identify* the translation that we meant, and the random start decides which one we get.
#
# How often does it happen? For red, yellow, green and blue, we measure how far $G$ turns the hue on the test emoji. Each cell has the largest of the four turns, and then what is left of it after the round trip. We call it a colour code if a colour leaves by over 60°, and returns to within 30°.

# %%
results.colour_codes_table()

# %% [markdown]
# With the adversarial and cycle losses, two seeds of five have a colour code, a third just misses our definition, and only one keeps all four colours. That explains this arm's wide interval above. With the adversarial loss alone the colours leave too, but never return, so that is plain error and no code. With the identity loss, no seed has one. To find a code of your own, run `fit(cycle_weight=2, identity_weight=0, seed=4)` in a new cell, and try other seeds.
#
# ## Hidden signals
#
# A code of colours is there for all to see. Chu, Zhmoginov and Sandler (2017) found one that is not. Their CycleGAN turned aerial photographs into street maps, and brought back details of the roofs that no map showed. A map has less in it than a photograph, yet the cycle loss demands that nothing be lost. So $G$ hid the rest in a pattern too faint for the eye or the discriminator, which is called *steganography*.
#
# A faint signal has a weakness: $F$ must amplify it, and so will amplify faint noise too. Their test is to add noise $n$ to the middle, and see how far the reconstruction moves. We report that as a ratio:
#
# $$\text{amplification} = \frac{\lVert F(G(x) + n) - F(G(x)) \rVert_1}{\lVert n \rVert_1}.$$
#
# ### Exercise 4: the noise test
#
# Write that ratio, for the given `noise`.
#
# <details><summary>Hint</summary>
#
# The source `x` is needed only to make the middle. With a backward model that merely copies, you should get exactly 1.
#
# </details>


# %% tags=["exercise"]
def amplification(G, F, x, noise):
    """Pictures x and noise, each [B, 3, H, W] → the ratio, as a tensor."""
    raise NotImplementedError


# %% tags=["solution"]
def amplification(G, F, x, noise):
    """Pictures x and noise, each [B, 3, H, W] → the ratio, as a tensor."""
    middle = G(x)
    change = F(middle + noise) - F(middle)
    return change.abs().mean() / noise.abs().mean()


# %%
noise_solved = exercises.check_amplification(amplification)
print(noise_solved)

# %% [markdown]
# A test that finds nothing is worth something only if it could have found something. So we first build a cheat by hand. Its $G$ answers every question with Twemoji's frog, and adds the source at a fiftieth of its strength. Its $F$ takes the frog away, and multiplies by fifty. Each fake looks real, and each round trip is perfect.


# %% tags=["live"]
def hide(pictures):
    return shown.y[1] + pictures / 50


def reveal(middles):
    return 50 * (middles - shown.y[1])


suspects = {"planted": (hide, reveal), "live": (live.G, live.F)}
faint = 0.02 * torch.randn_like(shown.x)  # 1% of the way from black to white
evidence = {}
for suspect, (there, back) in suspects.items():
    evidence[f"{suspect}: middle with noise"] = there(shown.x) + faint
    evidence[f"{suspect}: sent back"] = back(there(shown.x) + faint)
figures.gallery(evidence, names, "Live: noise of 1% in the middle", cell=0.62)

# %% tags=["live"]
noise_test = amplification if noise_solved else losses.amplification
sources = styles.test.x
test_noise = 0.02 * torch.randn_like(sources)
ratios = {}
for suspect, (there, back) in suspects.items():
    ratios[suspect] = noise_test(there, back, sources, test_noise).item()
    clean = pixel_error(back(there(sources)), sources)
    noisy = pixel_error(back(there(sources) + test_noise), sources)
    print(
        f"{suspect}: amplification {ratios[suspect]:.1f}, "
        f"and the round-trip error goes from {clean:.1f}% to {noisy:.1f}%"
    )

lesson.conclude(
    ratios["planted"] / ratios["live"],
    at_least=10,
    then="The test catches the planted code, and finds nothing like it in our model.",
    otherwise="In this run, our model amplifies noise a good deal too.",
)

# %% [markdown]
# You cannot see the noise in either middle, but it wrecks the planted code's reconstruction. Here is the same test on the recorded runs, for the trip from OpenMoji only, with the range of the amplification over the seeds.

# %%
results.hidden_signals_table()

# %% [markdown]
# Every amplification is below 1, where the planted code has 50. So this test finds **no hidden signal**, not even in the arms with a colour code. It averages over all 3,072 numbers, and could miss a signal that uses only a few. But our generators have little need of one: $G$ leaves a pale trace of each outline in plain sight, and $F$ inks it again. Steganography pays when the middle has to lose something and the discriminator is strict enough to notice the remains. Chu and others had maps, and far larger networks that trained far longer.
#
# ## Try it
#
# Paste any emoji, or type its English name. Or give it a picture: upload it, or type its path. It is shrunk to 32 × 32 pixels, and treated as if the artist under "from" had drawn it. The widget starts with generators that trained four times as long as yours. Try the other arms, look for an emoji that fails, and slide the noise up until the way home is lost.

# %% tags=["live"]
widgets.restyle_explorer("jack-o-lantern")

# %% [markdown]
# Compare the second picture with the fourth. The generator has changed the manner, and kept the shape that it was given. That is all that it can do, since its convolutions see only 11 × 11 pixels at a time, and it is also CycleGAN's known limit: it turns a horse into a zebra, but not a dog into a cat.
#
# ## Summary
#
# - CycleGAN is the dual game with a continuous middle. A discriminator stands in for the language model, and the cycle loss for the reconstruction reward.
# - Through a continuous middle, backpropagation gives the forward model its exact gradient, and no policy gradient is needed.
# - Matching the distributions and coming home do not identify the translation. Any invertible change that keeps the distribution does both, and training does find such codes. The identity loss is a prior that picks the one we meant.
# - A round trip can also hide information in faint signals. Test for those with noise, and try the test on a planted case first.
# - Score content and style together, by measures that no model trained against, and try to cheat them yourself.
# - With no pair, CycleGAN restyled 57% of our emoji, more than any of its ablations. Two fixed rules did as well by that measure, though their textures are less like the real ones.
#
# ## Open questions
#
# - The identity loss needs both sides to be the same kind of thing. What could take its place between a picture and a caption? What did in lesson 19?
# - Would noise in the middle *during training* make the outlines vanish altogether, or only drive the code into stronger signals?
# - One Twemoji could be many OpenMoji. What should the cycle loss be, if the way back is not unique?
#
# ## Reading
#
# - Zhu, Park, Isola and Efros (2017), *Unpaired Image-to-Image Translation using Cycle-Consistent Adversarial Networks*: CycleGAN. Its networks are far larger than ours, and its discriminators also see a buffer of older fakes.
# - Yi, Zhang, Tan and Gong (2017), *DualGAN*, which took the idea from dual learning for translation; and Kim, Cha, Kim, Lee and Kim (2017), *Learning to Discover Cross-Domain Relations with Generative Adversarial Networks*: DiscoGAN.
# - Goodfellow and others (2014), *Generative Adversarial Nets*, and Mao and others (2017), *Least Squares Generative Adversarial Networks*.
# - Isola, Zhu, Zhou and Efros (2017), *Image-to-Image Translation with Conditional Adversarial Networks*: pix2pix, and the PatchGAN.
# - Chu, Zhmoginov and Sandler (2017), *CycleGAN, a Master of Steganography*.
# - The course's page *CycleGAN*, in `docs/cyclegan.md`. The emoji are by OpenMoji, the open-source emoji and icon project, under CC BY-SA 4.0, and by Twemoji (Twitter, Inc. and other contributors), under CC BY 4.0.
#
# **Next:** [lesson 21](21_language_models.ipynb). A large language model can play both directions of almost any task: it writes a text from some facts, and reads the facts out of a text. Its middle is words again, so the policy gradient returns, and so does every way of cheating that you have met. *What could a round trip teach a language model, when nobody can check its answers?*
