# %% [markdown]
# # 16. Image captioning and text-to-image generation
#
# **Can a model that draws teach a model to see?**
#
# An image **captioner** turns a picture into words, and a **text-to-image model** turns words into a picture. That is the third of lesson 1's dual pairs. Real systems of this kind learn from hundreds of millions of photographs. Ours learn from emoji, which are small enough for a laptop and yet pose a real question, that of *compositional generalisation*. A model has seen a woman astronaut, and it has seen dark skin. Can it recognise, and draw, the two together? And if captions are scarce, which of the two can teach the other? Guess now, and see whether your answer survives a better control.
#
# - **You need:** attention from lesson 4, back-translation from lesson 5, dual inference from lesson 8, and the idea of a codebook from lesson 15.
# - **You will be able to:** turn a picture into tokens, write a text-to-image model's output layer and its generation loop, read both models' attention, test for combinations that were never seen, tell a method's gain from a control's weakness, and say what cycle consistency can and cannot prove.
# - **Time:** about 110 minutes, of which the computer needs two.
# - **Downloads:** none. The emoji come as a package, which on Colab the next cell installs.

# %% tags=["live"]
import copy
import os
from dataclasses import replace
from statistics import fmean

import torch

from dualkit import exercises, pictures, visuals
from dualkit.corpora import FIRST, Batches, pad
from dualkit.course.lesson import start
from dualkit.course.pictures import figures, results, widgets
from dualkit.course.pictures.neighbours import nearest_caption
from dualkit.course.pictures.tones import TonedCaptions, caption_measures
from dualkit.course.pictures.two_paths import (
    ColourPath,
    ShapePath,
    TwoPathCaptioner,
    with_two_paths,
)
from dualkit.models import build_pair, load_pair
from dualkit.objectives import Supervised
from dualkit.pictures.captioner import ImageEncoder
from dualkit.pictures.codec import learn_palette
from dualkit.pictures.drawer import Drawer
from dualkit.training import Schedule

# "quick" suits any laptop, and "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    extra="pictures",
    full="The live pair learns men as well as women, for ten times as many updates.",
)

# %% [markdown]
# ## Pictures with names
#
# Every emoji has an official name, and the OpenMoji project has drawn them all. We shrink each drawing to 32 × 32 pixels. A pixel is three numbers from 0 to 255, for red, green and blue.

# %%
emoji = pictures.load_emoji()
all_emoji = emoji.train + emoji.validation + emoji.test + pictures.one_offs()
real = {text: picture for picture, text in all_emoji}
print(emoji)

examples = [
    "woman astronaut",
    "woman astronaut: dark skin tone",
    "woman cook: light skin tone",
    "victory hand: medium skin tone",
    "taco",
    "rainbow",
    "flag: south africa",
]
originals = [real[text] for text in examples]
figures.gallery({"real": originals}, examples, "Some of the data")

# %% [markdown]
# There are two kinds of name here. Those on the left *compose*: a person, a job and a skin tone can each change alone. We call all the emoji that differ only in their tones a *family*, and what they share, such as "woman cook", their *figure*. Those on the right are *one-offs*. Nothing in the other pictures tells you what a taco looks like.
#
# So a random test set would mix two questions, one of them hopeless. Ours holds out **combinations**, whose every word is seen in training, and keeps a few one-offs apart. It is also split by picture, and not by name. OpenMoji draws "pilot" and "man pilot" alike, so one of them in training would give the other away. For such twins, either name counts as right.
#
# ### What this task would mean with real faces
#
# Our captioner will label pictures with a skin tone and a gender. For emoji that is harmless and well defined: the five tones are five fixed colours, and the designer chose each label along with the drawing. None of that holds for photographs of people. Skin colour is continuous, and its pixels depend on the light and the camera. It does not tell you a person's ethnicity, and a face does not tell you their gender identity. A system that assigns such labels can be used to profile people without their consent, and data protection law in many countries restricts it. Its errors are also seldom shared equally: Buolamwini and Gebru (2018) found that commercial gender classifiers were wrong for up to 35% of darker-skinned women, and under 1% of lighter-skinned men. They labelled skin type in order to *audit* those systems, and that is its legitimate use. So do not point this lesson's models at people, and for any model that does see people, report its errors group by group.
#
# ## A picture as a sentence
#
# Our models write tokens, so a picture needs a codec. Cut it into *patches* of 2 × 2 pixels, and read them as you would a page: along the top row, then along the next. That is called *raster order*, and makes a sentence of 256 patches, each of 12 numbers.
#
# ### Exercise 1: cut a picture into patches
#
# Within a patch, keep the order of the picture: row, column, colour.
#
# <details><summary>Hint</summary>
#
# Two loops with slices will do. To do without them, note that a pixel's row says two things: in which row of patches it lies, and where inside its patch. So does its column. Which two of those four say *which patch*?
#
# </details>


# %% tags=["exercise"]
def cut_patches(picture, side):
    """A tensor [size, size, 3] → its patches row by row, [patches, side · side · 3]."""
    raise NotImplementedError


# %% tags=["solution"]
def cut_patches(picture, side):
    """A tensor [size, size, 3] → its patches row by row, [patches, side · side · 3]."""
    count = len(picture) // side
    blocks = picture.reshape(count, side, count, side, 3).transpose(1, 2)
    return blocks.reshape(count * count, -1)


# %%
print(exercises.check_cut_patches(cut_patches))

# %% [markdown]
# There are $256^{12}$ possible patches, which is no vocabulary. So we use vector quantisation, as we did for sound. K-means finds a **codebook** of 1,024 typical patches, and each patch is replaced by the number of the nearest entry. (Large systems learn their codebook with a network, a VQ-VAE, and the idea is the same.) The course ships a trained pair, `emoji`, and this is its codec at work.

# %%
shipped = load_pair("emoji", lesson.device)
codec = shipped.tokenizers[0]
figures.sentence_picture(codec, real["woman astronaut: dark skin tone"])

# %% [markdown]
# The framed row is laid out on the right. Entry 0 is plain white, and is by far the commonest word of this language. The others differ a little from the patches that they stand for.
#
# That quantisation error is a limit: no model that writes these tokens can come closer to the real picture than the codec does. Larger patches would make the sentence shorter and the model quicker, so let us see what they cost.


# %% tags=["live"]
def through(patches, captions):
    """The real pictures, encoded and decoded again."""
    return [patches.decode(patches.encode(real[text])) for text in captions]


coarse = pictures.Patches(learn_palette(emoji.training_text(0)[::8], 512, side=4))
versions = {
    "real": originals,
    "2 × 2 patches": through(codec, examples),
    "4 × 4 patches": through(coarse, examples),
}
figures.gallery(versions, examples, "What a codec keeps")

# %% [markdown]
# The middle row is hard to tell from the top one. In the bottom row, 64 tokens from a codebook of 512 have to carry the whole picture. The outlines survive, but small areas of colour are averaged with their surroundings: look at the taco's filling, and at the rainbow. A face has only a few pixels too, so this codec loses much of what the caption names.
#
# ## The captioner
#
# Write $x$ for a picture's tokens and $y$ for its caption. The captioner is $P(y \mid x)$, and its decoder is lesson 4's attention GRU, unchanged. Only the encoder is new. We put the tokens' patches together again, and run three convolutions over the picture.

# %%
visuals.show_source(ImageEncoder)

# %% [markdown]
# The convolutions leave a grid of 8 × 8 cells, each with a state, where a translator had one state for each word. A state is the sum of what its cell shows, an embedding of its position, and a summary of the whole picture. The loss is the usual cross-entropy of the caption's words, $-\sum_j \log P(y_j \mid y_{<j}, x)$.
#
# Attention over those states is a map, which we can lay over the picture. These three pictures were never seen in training.

# %% tags=["live"]
unseen = [
    "woman artist: medium-light skin tone",
    "woman cook: medium skin tone",
    "woman scientist: medium-dark skin tone",
    "woman firefighter: dark skin tone",
    "woman pilot: light skin tone",
    "woman mage: medium-dark skin tone",
]
three_pictures = [real[text] for text in unseen[:3]]
figures.looking_picture(shipped, three_pictures)

# %% [markdown]
# You may have expected the hat to light up for the job, and the face for the tone. Instead, the captioner attends to much the same few cells for every word. It need not look around, because every state carries the summary, which we added since it makes training far quicker. Attention shows where a model *fetches* its information, and not where that came from.
#
# There is a more direct test, called *occlusion*. Paint a small square of the picture white, and measure how much less likely each word becomes. Then move the square.

# %% tags=["live"]
figures.looking_picture(shipped, three_pictures, by_hiding=True)

# %% [markdown]
# Now the words come apart. In the first row, "woman" rests on the long hair, "artist" on the beret and the brush, and the tone on the face. Nobody told it which word belongs to which part, and it has learned this artist's conventions, such as long hair for a woman, as if they were facts. A pale panel means that no one square is needed, since there are other clues.
#
# ## The text-to-image model
#
# The other direction is *autoregressive*, as a translator is, and as the first DALL·E was. It writes one patch after another, and its loss is the cross-entropy of the real picture's tokens:
#
# $$-\log P(x \mid y) = -\sum_{t=1}^{256} \log P(x_t \mid x_{<t},\, y).$$
#
# A translator's output layer has a learned vector for each word, and knows nothing of a word that it has seldom met. That suits us badly. To draw a new combination, the model has to put down patches that it has seldom used: this helmet's edge, beside that skin. So it does not score tokens directly. At each position it predicts the 12 numbers that it wants, $\mu_t$, and an entry $c_k$ of the codebook is likely if it is near them:
#
# $$P(x_t = k \mid x_{<t}, y) = \frac{\exp\big(-s\,\lVert c_k - \mu_t\rVert^2\big)}{\sum_j \exp\big(-s\,\lVert c_j - \mu_t\rVert^2\big)}.$$
#
# The constant $s$ is an *inverse temperature*: the larger it is, the more sharply the model prefers the nearest entry. This is still a softmax over tokens, so scoring, sampling and beam search all work as before.
#
# ### By hand
#
# Let a patch be one number, and the codebook $(0, 1, 2)$: white, grey and black. The model predicts $\mu = 0.75$, with $s = 2$. The squared distances are 0.56, 0.06 and 1.56, so the exponents are −1.12, −0.12 and −3.12. Their exponentials are 0.325, 0.882 and 0.044, and the probabilities 26.0%, 70.5% and 3.5%. Grey wins, though the model never named it. If the truth was white, the loss is a mild $-\ln 0.26 = 1.35$, since the model was close. If it was black, the loss is $-\ln 0.035 = 3.35$.
#
# ### Exercise 2: a softmax over the codebook
#
# Write that formula for a batch. Each row of `predicted` is a $\mu$, and each row of `codebook` an entry $c_k$. Return logarithms.
#
# <details><summary>Hint</summary>
#
# Start from the table of distances that you made for vector quantisation in lesson 15. What are the logits? For a large $s$ their exponentials underflow to 0, so do not take a logarithm of probabilities.
#
# </details>


# %% tags=["exercise"]
def patch_log_probs(predicted, codebook, inverse_temperature):
    """μ [B, D] and the codebook [K, D] → the log-probability of each entry, [B, K]."""
    raise NotImplementedError


# %% tags=["solution"]
def patch_log_probs(predicted, codebook, inverse_temperature):
    """μ [B, D] and the codebook [K, D] → the log-probability of each entry, [B, K]."""
    logits = -inverse_temperature * torch.cdist(predicted, codebook).square()
    return logits.log_softmax(dim=1)


# %%
choice_solved = exercises.check_patch_log_probs(patch_log_probs)
print(choice_solved)

# %% [markdown]
# ### Where the prediction comes from
#
# The model has two parts, which you see below. `encode` runs once for a caption. Each of the 256 positions has a learned query, with which it attends to the caption's words. That is *cross-attention*, and what a position finds becomes its *plan* $p_t$. Then `predict` runs once for each patch. It joins the plan with two patches that are already there, the previous one and the one above:
#
# $$\mu_t = \text{predict}\big(p_t,\ [c_{x_{t-1}};\, c_{x_{t-16}}]\big).$$

# %%
visuals.show_source(Drawer.encode, Drawer.predict)

# %% [markdown]
# ### Exercise 3: generate a picture
#
# Write the loop that draws a batch of pictures greedily, in raster order. At each position, call `predict(plans_here, neighbours)`, which takes [B, W] and [B, 2 D], and returns $\mu$ as [B, D]. Then choose the likeliest entry of the codebook.
#
# The neighbours are the *chosen entries' vectors*, joined end to end: first that of the previous position, and then that of the position above. A row has `columns` patches. At the start of a row, the previous patch is simply the last of the row before. Where there is no such patch yet, use zeros, which mean white.
#
# <details><summary>Hint</summary>
#
# Keep a list of what you have chosen so far. In a picture with 3 columns, which positions have no previous patch, and which have none above? How far back in your list is the patch above position 7? And to find the likeliest entry, do you need $s$, or a softmax at all?
#
# </details>


# %% tags=["exercise"]
def generate_patches(plans, predict, codebook, columns):
    """Plans [B, positions, W], codebook [K, D] → the chosen entries, [B, positions]."""
    raise NotImplementedError


# %% tags=["solution"]
def generate_patches(plans, predict, codebook, columns):
    """Plans [B, positions, W], codebook [K, D] → the chosen entries, [B, positions]."""
    white = codebook.new_zeros(len(plans), codebook.shape[1])
    chosen = []
    for position, plan in enumerate(plans.unbind(dim=1)):
        previous = white
        if position >= 1:
            previous = codebook[chosen[position - 1]]
        above = white
        if position >= columns:
            above = codebook[chosen[position - columns]]
        predicted = predict(plan, torch.cat([previous, above], dim=1))
        chosen.append(torch.cdist(predicted, codebook).argmin(dim=1))
    return torch.stack(chosen, dim=1)


# %%
generation_solved = exercises.check_generate_patches(generate_patches)
print(generation_solved)

# %% [markdown]
# If you have solved it, the shipped model now draws through *your* loop.


# %% tags=["live", "yours"]
@torch.no_grad()
def draw_with_your_loop(text):
    model = shipped.dual
    source = pad([shipped.tokenizers[1].encode(text)], model.device)
    plans, _ = model.encode(source).cache
    codebook = model.colours[FIRST:]  # the tokens before FIRST are the special ones
    entries = generate_patches(plans, model.predict, codebook, columns=16)
    return codec.decode((FIRST + entries[0]).tolist())


if generation_solved:
    drawing = draw_with_your_loop(unseen[0])
    title = f"“{unseen[0]}”, as your loop draws it"
else:
    (drawing,) = pictures.draw(shipped, [unseen[0]])
    title = f"“{unseen[0]}”, as it appears"
figures.appearing_picture(drawing, title)

# %% [markdown]
# The picture appears like a page of text, and no patch is ever revised. Here is the cross-attention behind its plans. There are four heads, and within a head the panels add up to 1 at each position.

# %% tags=["live"]
figures.reading_picture(shipped, unseen[0])

# %% [markdown]
# The heads have shared out the work. Two of them look at the job nearly everywhere, since that decides the shapes, and one rests on the end mark. Head 1 supplies the colour. Around the figure it too looks at the job, but on the face and hair it turns to the tone, and to the word beside it. (The encoder reads in both directions, so the state at "skin" knows the tone too.)
#
# ## How good are they?
#
# Now the test. None of these captions was in training. If you solved exercise 2, *your* softmax chooses every patch. Beside the drawings stands a nearest-neighbour baseline, which copies the training picture with the most similar caption.

# %% tags=["live", "yours"]
text_to_image = shipped.translator("picture")
if choice_solved:
    text_to_image = exercises.with_patch_log_probs(text_to_image, patch_log_probs)

asked = [*unseen, "giraffe"]
whose = "with your softmax" if choice_solved else "the model"
rows = {
    "real": [real[text] for text in asked],
    "through the codec": through(codec, asked),
    whose: text_to_image.translate(asked),
    "the nearest neighbour": nearest_caption(emoji.train, asked),
}
figures.gallery(rows, asked, "Never seen in training")

# %% [markdown]
# The neighbour has the right figure, as sharp as can be, in the nearest tone that it has. The model has the right tone as well. And the last column shows what a one-off is. The word "giraffe" was in no training caption, so the model read only an unknown token.
#
# The **recorded** results have all the held-out pictures. First the captions, which are right only if every word is.

# %%
results.captioner_table()

# %% [markdown]
# Our captioner names four new combinations in five exactly, and no one-off. The nearest training picture is never right, but that says nothing: it is always some other emoji, so it scores zero by construction.
#
# The third row is a serious rival, which trains no network and sees the exact pixels. It takes the figure from the training picture with the nearest *outline*, and the tone from a *histogram of the colours*, by a linear classifier (ridge regression). It gets 92%, and beats our captioner by 11 points. We have told it what the captioner has to discover, that shape and colour are independent, and it would be useless on photographs. Still, keep it in mind. The last three rows give our captioner the same drawings from other files, and a small or lossy one costs a few points.
#
# A drawing gets two measures. *Pixel error* is the root of the mean squared difference from the real picture, in per cent of the way from black to white. It forgives a wrong detail that is small, however much that matters. So an evaluation model also has to *name* each drawing. It is a second captioner, trained apart from this pair.

# %%
results.text_to_image_table()

# %% [markdown]
# Read the first row first: the evaluation model names only 77% of the *real* pictures, so that is full marks. The second row has to equal it, since the evaluation model sees every picture through our codec. The coarse codec loses a third. The pair's drawings get 69%. They are also closer to the truth than the neighbour is, though it has no codec to pass through. Yet the neighbour's pixel error is nearly as low, and it is never named rightly. One measure alone would have misled us.
#
# Build a caption yourself. A star marks a tone that this figure never had in training. The drawing is then read back by the captioner, which closes the round trip.

# %% tags=["live"]
widgets.caption_explorer(shipped, emoji)

# %% [markdown]
# ## Who teaches whom?
#
# Take most of the captions away. We keep two pictures of each family, and to be quick, only the families whose names begin with "woman". Of about half of the other emoji we keep only the caption, and the rest are held out. Both models learn from the few pairs first. That takes about a minute.

# %% tags=["live"]
everyone = pictures.load_emoji(captioned=2, seed=lesson.seed)
prefix = lesson.pick("woman ", ("woman ", "man "))
few = [(picture, text) for picture, text in everyone.train if text.startswith(prefix)]
unpaired_captions = [text for text in everyone.unpaired[1] if text.startswith(prefix)]
used = {*unpaired_captions, *(text for _, text in few)}
held_out = [
    (picture, text)
    for text, picture in real.items()
    if text.startswith(prefix) and text not in used
]

corpus = replace(everyone, train=few)
codecs = (codec, pictures.Captions.learn(everyone.training_text(1)))
warm = build_pair(corpus.languages, codecs, pictures.PICTURES, seed=lesson.seed)

# Each model has its own schedule, by the side that it writes.
steps = lesson.steps(500, 5000)
schedules = {
    "caption": Schedule(steps, 2.5e-3, weight_decay=0.6, seed=lesson.seed),
    "picture": Schedule(steps, 1e-2, weight_decay=0.01, seed=lesson.seed),
}
progress = visuals.Progress()
for to, schedule in schedules.items():
    batches = Batches(corpus, codecs, size=16)
    lesson.train(Supervised(warm, to), batches, schedule, callbacks=[progress])

synthetic_pictures = warm.translator("picture").translate(unpaired_captions)
shown = unpaired_captions[::12][:7]
comparison = {
    "through the codec": through(codec, shown),
    "drawn": synthetic_pictures[::12][:7],
}
figures.gallery(
    comparison, shown, f"Live: drawings for unpaired captions, after {len(few)} pairs"
)

# %% [markdown]
# The text-to-image model has met each figure in two tones, and now tries a third. The shapes are right. The tone is right in some drawings, and blotchy or wrong in others. The captioner has a harder time, because it has a *shortcut*. With two examples of a figure, it can get both right by recalling which two tones go with that shape, and never has to learn what a tone is.
#
# So the text-to-image model has something to teach. Pair each unpaired caption $y$ with its drawing $\hat x$, and let the captioner also minimise $-\log P(y \mid \hat x)$. That is lesson 5's back-translation: a synthetic source, and a real target. The control has the same start and updates, on the real pairs alone.

# %% tags=["live"]
further = Schedule(
    lesson.steps(300, 3000),
    learning_rate=2e-3,
    weight_decay=0.6,
    validations=4,
    seed=lesson.seed,
)
held_out_pictures = [picture for picture, _ in held_out]


def train_captioner(training_pairs):
    pair = copy.deepcopy(warm)

    # This only draws the curve. It chooses nothing, since the last weights are kept.
    def measure():
        captions = pair.translator("caption").translate(held_out_pictures)
        return {"score": fmean(pictures.named_rightly(captions, held_out))}

    history = lesson.train(
        Supervised(pair, "caption"),
        Batches(replace(corpus, train=training_pairs), codecs, size=16),
        further,
        validate=measure,
        callbacks=[visuals.Progress()],
        keep="last",
    )
    return history.curve("score")


synthetic_pairs = list(zip(synthetic_pictures, unpaired_captions))
curves = {
    "control": train_captioner(few),
    "back-translation": train_captioner(few + synthetic_pairs),
}
visuals.line_chart(
    curves,
    x_label="further updates",
    y_label="captions right, %",
    title=f"Live: {len(held_out)} held-out pictures",
)

# %% tags=["live"]
final = {name: scores[-1] for name, (_, scores) in curves.items()}
taught = final["back-translation"]
control = final["control"]
lesson.conclude(
    taught - control,
    at_least=3,
    then=f"With the synthetic pairs, {taught:.0f}% of the captions are right. "
    f"The control has {control:.0f}%.",
    otherwise=f"In this run the synthetic pairs gave little: {taught:.0f}% right, "
    f"and the control {control:.0f}%.",
)

# %% [markdown]
# That is one short run, and one half of one method. The **recorded** experiment has all the families, 664 pairs, three seeds, and both directions. Its codebook has 512 entries, half as many as ours. Each method chose between two settings, on a fourth seed. The drawings are named by the shipped captioner, which takes no part in the training. "The game" is lesson 6's, and DSL is lesson 8's dual supervised learning.

# %%
results.pictures_table()

# %% [markdown]
# Each change is from the control, with its 95% interval. The teaching runs from the text-to-image model to the captioner. Back-translation and the game each add about 8 points of right captions. Self-training, in which the captioner learns from its own guesses, loses 6. DSL makes no synthetic pairs, and changes nothing.
#
# The largest gain needs no further training. In dual inference, or *noisy channel* reranking, the captioner's beam proposes five captions, and we take the one with the highest
#
# $$(1 - w)\, \frac{\log P(y \mid x)}{|y|} + w\, \frac{\log P(x \mid y)}{|x|},$$
#
# where $|y|$ and $|x|$ are the numbers of tokens. (We leave out lesson 8's term for a language model.) Validation chose the weight $w = 0.95$, so it is mostly the text-to-image model that says which caption best explains the picture. That lifts 38% to 64%. The right caption was often among the captioner's guesses, and it took the other model to tell which.
#
# Does the text-to-image model get anything back? Its pixel error falls from 6.3 to 5.6 with back-translation, on every seed. But its drawings are named no better. So it has gained by one measure and not by the other, and a report should give both.
#
# ### How much of that needs duality?
#
# A gain of 27 points is suspicious. Either the method is very good, or the control is very weak. So we give the rival of outlines and colour histograms the same 664 pairs, and no unpaired data.

# %%
results.pictures_seeds_table()

# %% [markdown]
# It gets 87%, and beats every dual method on every seed, by about 20 points or more. So **none of this accuracy needs duality**: the 664 pairs hold enough to learn the task, and our captioner fails to learn it. The dual methods repair a part of that weakness. To see what they are worth, we need a control that is as good as the rival.
#
# ## A captioner with no shortcut
#
# The rival is told that a name consists of a figure and its tones, and that the one depends on shape and the other on colour. Such an assumption, built into a model, is called an *inductive bias*. Let us give the same one to a network. With $f$ for the figure's words and $t_r$ for the tone of a region $r$,
#
# $$P(y \mid x) = P\big(f \mid \text{shape}(x)\big) \prod_r P\big(t_r \mid \text{colours}_r(x)\big).$$
#
# One person has one region, the whole picture, and a couple has two, the left half and the right. Each factor has a *path* of its own through the network. The shape path sees lines and a silhouette. The colour path sees a histogram, which says how often each colour occurs, and not where.

# %%
visuals.show_source(ShapePath.forward, ColourPath.forward)

# %% [markdown]
# A new codec spells a caption in that order, with a marker before each tone: "kiss: woman, man, dark skin tone" becomes `kiss woman man <left> <dark> <right> <dark>`. A GRU decoder, with the shape as its fixed context, writes the words and the markers. After a marker, the colour path takes over. Both feed one output layer, and the loss is the cross-entropy as before.

# %%
visuals.show_source(TwoPathCaptioner.decode)

# %% [markdown]
# The shortcut is now closed. What predicts the tone sees neither the shape nor the words so far, so every picture teaches it the same rule. We train this *two-path captioner* on the same few pairs as above, and compare it with the first captioner's warm start. To see where each goes wrong, we also score the figure and the tone apart.

# %% tags=["live"]
toned_codecs = (codec, TonedCaptions.learn(everyone.training_text(1)))
two_paths = with_two_paths(
    build_pair(corpus.languages, toned_codecs, pictures.PICTURES), seed=lesson.seed
)
lesson.train(
    Supervised(two_paths, "caption"),
    Batches(corpus, toned_codecs, size=16),
    Schedule(lesson.steps(300, 3000), weight_decay=0.1, seed=lesson.seed),
    callbacks=[visuals.Progress()],
)


def shares_right(pair):
    captions = pair.translator("caption").translate(held_out_pictures)
    measures = caption_measures(captions, held_out)
    return [fmean(measures[part]) for part in ("figure", "tone", "right")]


shares = {"first captioner": shares_right(warm), "two paths": shares_right(two_paths)}
visuals.bar_chart(
    ["the figure", "the tone", "both"],
    shares,
    x_label="part of the caption",
    y_label="right, %",
    title=f"Live: two captioners, from the same {len(few)} pairs",
    digits=0,
)

# %% tags=["live"]
first_tone = shares["first captioner"][1]
second_tone = shares["two paths"][1]
lesson.conclude(
    second_tone - first_tone,
    at_least=15,
    then=f"With no unpaired data and no second model, the share of right tones rises "
    f"from {first_tone:.0f}% to {second_tone:.0f}%.",
    otherwise=f"In this run the two paths gave little: {second_tone:.0f}% of the tones "
    f"are right, against {first_tone:.0f}%.",
)

# %% [markdown]
# The first captioner fails mostly on the tone, as the shortcut predicts, and the two paths repair that.
#
# So we ran the experiment again from this stronger control, with the same pairs, seeds and test pictures, and a codebook of 1,024 entries. To be fair to the rival, we gave it what we had learned too. The *improved rival* also compares silhouettes, reads both halves of a couple with one classifier, and learns from its own captions of the unpaired pictures. Each method chose its setting on the validation pictures. These results are **recorded**.

# %%
results.two_paths_table()

# %% [markdown]
# Start with the control. It gets 85% where the first captioner had 38%, and cannot be told from the first rival's 87%. It does that under a handicap, since it sees only what the codec has kept. The first row gives that rival the same handicap, which costs it 8 points.
#
# Now the dual methods. Back-translation no longer helps the captioner, and self-training still harms it. Dual inference, which gave 27 points, gives 2. The chart sets the gains over the two controls side by side. A hollow dot cannot be told from its control.

# %%
results.two_paths_chart()

# %% [markdown]
# In the table's last row, **the captioner teaches first**. The captioner is now right most of the time, so its captions of the unpaired pictures are good training data for the text-to-image model. That is back-translation the other way round, and it improves the drawings by both measures:

# %%
results.two_paths_drawings_table()

# %% [markdown]
# Read the gain in naming with care. This text-to-image model had 1,500 updates where the first experiment's had 2,500, and it only climbs back to that control's 57%. The pixel error fell nearly as much with the weak captioner.
#
# The better text-to-image model then reranks the control's beam, and adds 3.8 points, with an interval of 0.7 to 7.2. Most of that is in the figure, and not the tone. It is the best of three dual methods, so it may flatter a little, and it is ahead of plain dual inference on only two seeds of the three. So duality is worth 2 to 4 points here, where the weak control had suggested 27.
#
# Does it beat the rivals? On every seed it is ahead of the first, by 2 points on average, and behind the improved one, by 3. Both intervals include zero. So we have *not* shown that duality beats good features on this task. Those features were designed for emoji, and would be useless on photographs. So were our two paths, and without them dual inference reached only 64%. Where you know the structure of your problem, build it in first, and measure a dual method from there.
#
# ## The best of K drawings
#
# The captioner can also help with no training. DALL·E sampled hundreds of pictures for each caption, and showed those that a second model found to fit it best. That is *best-of-K reranking*: dual inference for the other direction, with $w = 1$.
#
# ### Exercise 4: choose a drawing
#
# Return the drawing $x$ with the highest $\log P(y \mid x)$. Here `captioner.log_prob(sources, targets)` takes two lists of the same length, and returns a list of log-probabilities.
#
# <details><summary>Hint</summary>
#
# What is the captioner's source, and what is its target? A drawing is an array, which Python cannot compare or use as a key, so work with its place in the list.
#
# </details>


# %% tags=["exercise"]
def best_drawing(captioner, drawings, caption):
    """The one of the drawings from which the captioner finds this caption likeliest."""
    raise NotImplementedError


# %% tags=["solution"]
def best_drawing(captioner, drawings, caption):
    """The one of the drawings from which the captioner finds this caption likeliest."""
    scores = captioner.log_prob(drawings, [caption] * len(drawings))
    return drawings[scores.index(max(scores))]


# %%
best_solved = exercises.check_best_drawing(best_drawing)
print(best_solved)

# %% tags=["live"]
# For each caption, eight samples from the best to the worst.
ranked = pictures.best_of(warm, shown, count=8)

best = [samples[0] for samples in ranked]
if best_solved:
    best = [
        best_drawing(warm.translator("caption"), samples[::-1], text)
        for samples, text in zip(ranked, shown)
    ]
extremes = {
    "through the codec": through(codec, shown),
    "the best": best,
    "the worst": [samples[-1] for samples in ranked],
}
figures.gallery(extremes, shown, "Live: eight samples of each, ranked by the captioner")

# %% [markdown]
# The best and the worst are hard to tell apart. DALL·E's samples were different *pictures*, and so there was much to choose from. Our model has one plan for a caption, and its samples differ only in their speckles. So the gain in the first recorded experiment is small. The evaluation model names 60% of the chosen drawings, against 56% of single samples and 57% of the greedy ones, and the pixel error hardly moves.
#
# ## Cycle consistency, and secret codes
#
# In 2017, CycleGAN and DualGAN learned to turn one kind of picture into another, with no pairs at all. Their loss will look familiar. With $G$ from photographs to paintings and $F$ back, it is
#
# $$L_\text{cycle} = \lVert F(G(x)) - x \rVert_1,$$
#
# and is called **cycle consistency**. Another network, the *discriminator*, scores whether $G(x)$ looks like a painting, as lesson 6's language model scored the French.

# %%
figures.cycles_diagram()

# %% [markdown]
# The two rows differ in the middle. A painting has as many numbers as a photograph, and the gradient flows straight through it, with no need for a policy gradient. That is also a danger. Chu and others found that a CycleGAN which turned aerial photographs into maps could bring back every tree, though its maps showed none. It hid them in faint noise that only its partner could read. This *steganography* is the reward hacking of lesson 7, and it gives a nearly perfect cycle. In [lesson 20](20_cyclegan.ipynb) you train a CycleGAN yourself.
#
# A caption is too narrow to hide a picture in. But our other round trip, from a caption through a drawing, has a wide middle too: 256 tokens, to carry five words. A text-to-image model that is rewarded by its partner could spell the caption in a few stray patches. That is why the recorded drawings were named by an evaluation model that took no part in their training.
#
# Last, try the edges. Type any caption, such as "red heart" or "man cook: light skin tone", or make one up from known words. Or give it a picture, such as a screenshot of one of the emoji above: upload it, or type its path. On Colab, which loses uploads of 1 MB or more, drop the file into the Files pane and type its name as the path. The captioner has seen each figure only on white, at one size and in one place, so your figure is first cut out and framed in that way. It knows only OpenMoji's style. It will call a photograph *something*, and that says nothing about anyone in it.

# %% tags=["live"]
widgets.free_explorer(shipped, emoji, "baby astronaut")

# %% [markdown]
# Unicode has no baby astronaut, so there is no right picture to show. The text-to-image model does what it can with the words, and the captioner answers with a name that it knows.
#
# ## Summary
#
# - A codebook of patches makes a picture a sentence. The codec limits every drawing, so show it beside them.
# - An output layer that scores entries by their distance from a prediction can choose ones that it has never used before.
# - Test compositional generalisation on new combinations of known words, and report one-offs apart. Split by picture, and not by name.
# - Which direction teaches depends on the models. The text-to-image model teaches a weak captioner, but its drawings teach a strong one nothing. With either captioner, back-translation lowers the pixel error.
# - A large gain may only measure a weak control. Dual inference adds 27 points to a captioner with a shortcut, and 2 to 4 points to one with the right inductive bias.
# - Compare with the best simple rival, and work on it as hard as on your method. Here the improved rival has the highest score of all.
# - Cycle consistency is a round trip. The wider its middle, the easier it is to hide a code there, so evaluate with a model that took no part in training.
#
# ## Open questions
#
# - We closed the shortcut ourselves. Could a model discover from the pairs alone which words depend on colour, and which on shape?
# - The rivals see exact pixels, and the networks only tokens. Would dual inference win with a codec that lost less?
# - What would these models make of the same emoji by another artist?
#
# ## Reading
#
# - Xu and others (2015), *Show, Attend and Tell*: attention over a picture.
# - Ramesh and others (2021), *Zero-Shot Text-to-Image Generation*: pictures as tokens, and reranking many samples.
# - Zhu and others (2017), *Unpaired Image-to-Image Translation using Cycle-Consistent Adversarial Networks*, and Yi and others (2017), *DualGAN*.
# - Chu, Zhmoginov and Sandler (2017), *CycleGAN, a Master of Steganography*.
# - Geirhos and others (2020), *Shortcut Learning in Deep Neural Networks*.
# - Buolamwini and Gebru (2018), *Gender Shades: Intersectional Accuracy Disparities in Commercial Gender Classification*.
# - The course's page *Pictures*, in `docs/pictures.md`. All emoji are designed by OpenMoji, the open-source emoji and icon project, under CC BY-SA 4.0.
#
# **Next:** in [lesson 17](17_questions.ipynb), the round trip becomes a filter for synthetic data. *Can a model that asks questions write the training data for one that answers them?*
