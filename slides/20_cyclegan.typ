#import "theme.typ": *

#show: deck.with(notes: [
  In 2017 three groups had the same idea independently: CycleGAN (Zhu and others), DualGAN (Yi and others) and DiscoGAN
  (Kim and others). The output must look like the other kind of picture, and a second network must be able to turn it
  back. That is lesson 6’s game with a continuous middle. Today we build one, ask what each loss is for, and catch it
  inventing a secret code.
])

#slide([Two artists, and no picture by both], notes: [
  Ask the room to describe the difference: outlines against flat colour, and a warmer yellow. The artists also disagree
  about shapes, which no model could guess. The model never sees a column of this figure. It gets OpenMoji's drawings
  of one half of the emoji and Twemoji's of the other. Pairs score it, and chose the weights of its losses.
])[
  #picture("both_styles")
  The model learns from *disjoint halves* of the emoji. Pairs tune and score it.
]

#slide([CycleGAN is the dual game, with pictures], notes: [
  G and F are the generators: the forward and the backward model. The discriminator stands where the game has its
  language model, and the cycle loss where it has the reconstruction reward. Every update also makes the trip from y,
  with a second discriminator. Unlike the game, all four networks start from random weights.
])[
  #picture("cyclegan_diagram")
  A *discriminator* replaces the language model, and a distance the reward.
]

#slide([The adversarial loss matches two distributions], notes: [
  This is the least-squares GAN. Derive the best score on the board: minimise p times (d − 1)² plus q times d². It is
  low for whatever the generator makes too often. A frozen language model cannot do that, since its favourite stays its
  favourite. Students forget to detach the fake in the first loss, and then the generator learns to be caught.
])[
  #v(1fr)
  $
    L_(D_Y) = 1 / 2 [(D_Y (y) - 1)^2 + D_Y (G(x))^2] quad quad L_"adv" (G) = (D_Y (G(x)) - 1)^2
  $
  #v(0.7fr)
  A patch has the probability $p$ among real pictures, and $q$ among fakes. \
  Its best score is then
  $ d = p / (p + q), $
  which is $1 slash 2$ everywhere once the two distributions agree.
  #v(1fr)
]

#slide([By hand: the gradient passes through the middle], notes: [
  A picture is one number here. The result is too low, so the loss has the slope −1, and the rest is the chain rule.
  The first gradient is back-translation's. The second is new: the backward model tells the forward model which way to
  move the middle. With words there is no such derivative, since nothing lies between two words.
])[
  #v(1fr)
  $ L_"cycle" = norm(F(G(x)) - x)_1 + norm(G(F(y)) - y)_1 $
  #v(0.5fr)
  Let $G(x) = a x$ and $F(m) = b m$, with $x = 0.5$, $a = 0.8$ and $b = 1$.
  #facts(
    ([Quantity], [Formula], [Value]),
    ([the middle], $m = a x$, [0.4]),
    ([the loss of this trip], $abs(b m - x)$, [0.1]),
    ([the backward model's gradient], $-1 dot m$, [−0.4]),
    ([the forward model's gradient], $-1 dot b dot x$, [−0.5]),
  )
  #v(1fr)
]

#slide([One backward pass beats two thousand samples], notes: [
  We pretend that the middle has no derivative, and use lesson 6’s estimator: add Gaussian noise, and weight each
  sample by its advantage. Each sample brings back one number, and there are 3,072 to find. Lesson 13 got an exact
  gradient by summing over ten middles; here we get it from continuity.
])[
  #picture("agreement")
  A continuous middle needs no policy gradient.
]

#slide([The whole method], notes: [
  The identity loss gives a generator a picture that is in its target style already. The paper added it to keep the
  colours of its paintings; keep the room in suspense about why that is needed. The generators' gradient flows through
  the discriminators, and must not change them. Our batches have four pictures of each style.
])[
  #algorithm(
    given: [unpaired pictures of $X$ and of $Y$, and four random networks],
    repeat: [with independent batches $x$ and $y$],
    [Make the fakes $G(x)$ and $F(y)$.],
    [$L_"identity" = norm(G(y) - y)_1 + norm(F(x) - x)_1$.],
    [$G$ and $F$ descend $L_"adv" (G) + L_"adv" (F) + lambda_"cycle" L_"cycle" + lambda_"identity" L_"identity"$.],
    [$D_X$ and $D_Y$ descend $L_(D_X) + L_(D_Y)$, with the fakes detached.],
  )
]

#slide([Outlines fade and appear, with no pair], notes: [
  Run this cell in front of the room if you can: it takes well under a minute. None of these emoji was trained on. The
  round-trip error falls as a loss should. The discriminators' loss does not: it would be 0.5 if both could only guess.
  Students read a GAN's loss as its quality, but it only says who is ahead.
])[
  #picture("figures.LiveView")
  A GAN's loss says who is ahead, and not whether the pictures are good.
]

#slide([Try to cheat your measures first], notes: [
  An output succeeds if its emoji is among the five nearest of 200 drawings by the other artist, it keeps its source's
  colours, and a separate classifier takes it for the other artist's. Even the true drawing often fails on colours,
  since the artists choose differently. Each cheat passes some test. A slight blur needs no knowledge of the other
  artist, so take its score as the floor.
])[
  #v(1fr)
  #recorded("cheats_table")
  #v(1fr)
  An output *succeeds* only if it passes all three tests.
]

#ask(notes: [
  No. Take any invertible change S of pictures that leaves the distribution of Y as it is, apply it after G, and undo
  it before F. The fakes have the same distribution and the round trips are as good, so no loss changes. In the worked
  example, a = b = −1 makes a negative and comes home perfectly. Ask what such an S might be for emoji.
])[
  No discriminator can tell the fakes from real drawings, \
  and every picture comes home exactly.

  Must $G$ be the translation that we meant?
]

#slide([A secret code, found and not planted], notes: [
  This run has the adversarial and cycle losses, and nothing else. Yellow leaves as blue and blue as orange, and F turns
  them back. A discriminator that sees patches finds flat colour of every hue in Twemoji, so it does not object. Two of
  our five seeds found such a code, and with the identity loss none did. It is lesson 7’s secret code, with nobody
  planting it.
])[
  #picture("coded")
  With no identity loss, the colours leave and still come home.
]

#slide([CycleGAN beats its ablations, and ties with two rules], notes: [
  These are means of five seeds and both directions. Read the column “all three”. Taking away the identity loss costs 24
  points, and taking away the cycle loss 9. The outline rules learn nothing and do as well, though their patch distance
  is far worse. Paired training is behind, probably because the two artists disagree about shapes.
])[
  #v(1fr)
  #recorded("cyclegan_table", columns: ("arm", "all three, %", "patch distance"), size: 14pt)
  #v(1fr)
]

#slide([Noise exposes a hidden signal], notes: [
  Chu, Zhmoginov and Sandler (2017) found that a CycleGAN hid an aerial photograph's details in its maps. A faint
  signal must be amplified, and faint noise is amplified with it. The top two rows are a code that we planted, to show
  that the test works: a frog, plus the source at a fiftieth of its strength. Our own model shrugs the noise off. Its
  code, if you like, is the pale outline that anyone can see.
])[
  #picture("evidence")
  The planted code breaks, and the trained model's round trip does not.
]

#slide([In the notebook, you write CycleGAN's losses], notes: [
  Allow about 100 minutes. The networks and the loop stand in the notebook, and the live run trains on the student's
  own losses. The checkers compare gradients as well as values, since the usual mistake is a detach in the wrong place.
  A widget restyles any emoji, or an upload, and sends it back.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`discriminator_loss`, [1 for real pictures, and 0 for fakes]),
    (`cycle_loss`, [the error of both round trips]),
    (`generator_loss`, [the whole objective]),
    (`amplification`, [the test for hidden signals]),
  )
  #v(1fr)
  *Next, lesson 21:* what could a round trip teach a language model?
  #v(0.5fr)
]
