#import "theme.typ": *

#show: deck.with(notes: [
  In lesson 6 we switched the reward gradient off, and nothing got worse. Yet the same gradient trains today's language
  models. Today we find a place where it works, and then take its advantages away one at a time, to see which of them
  it needed.
])

#slide([On captions, the reward gained nothing], notes: [
  The last two rows differ only in whether the writer learns from its rewards. Collect explanations from the room
  before you show ours. On captions all three hold at once, so that experiment cannot tell them apart.
])[
  #recorded("methods_table", columns: ("BLEU (over the control)", "Small, en→fr", "Small, fr→en"), rows: ("control", "dual-NMT", "no reward gradient"), size: 15pt)
  #v(1fr)
  + *The estimate was poor:* two candidates stood for all.
  + *The reader knew nothing new:* it had the writer's training.
  + *The job was done:* back-translation had taught the writer.
  #v(1fr)
]

#slide([A game with ten moves has none of the three], notes: [
  The middle is a digit's label, so we can try every move and estimate nothing. The reader is one Gaussian for each
  label, and sees images otherwise than the classifier does. All the unpaired data are images, so the writer hears of
  them only by the reward. There are three labelled images of each digit.
])[
  #picture("ten_moves_diagram")
]

#slide([The exact gradient has a baseline built in], notes: [
  The expected reward is a sum of ten terms, and this is its gradient for one logit. Read the picture from left to
  right: the writer hesitates, the reader does not, and probability flows to the label that pays more. Nobody has said
  what the true label is.
])[
  #picture("push_picture(warm")
  $ "push"(m) = q(m | s) thin (r(m) - E[r]) $
]

#slide([Here, the same ablation matters], notes: [
  Compare the writer's bars: without the reward it gains little. Then the reader's: it improves too, so the
  writer has not just copied a fixed teacher. A better writer sorts the images better, and that makes a better reader.
])[
  #picture("Live: digits with 30 labels")
]

#slide([The reward beats all but one of its rivals], notes: [
  These are ten draws of the labels, and every method had equal tuning. Left of the line, the reward makes fewer
  errors. Label spreading, which has no network and no duality, beats it. Say too that if all train on distorted images,
  the lead over self-training and back-translation shrinks to a point, which we cannot tell from zero.
])[
  #picture("reward_rivals_chart")
]

#ask(notes: [
  Only a group with a right and a wrong draw in it can push the right one up. The chance of that is 1 − p² − (1 − p)²,
  about 2%. Even the exact push has the factor q, so a writer that is sure of the wrong label hardly feels the reward.
  A reward reaches only what the writer sometimes says.
])[
  The writer gives the right label a probability of 0.01, and the reader would pay well for it.

  We draw two labels. How often does the writer learn anything about it?
]

#slide([Here, noise can be borne and bias cannot], notes: [
  Noise is the spread of one batch's gradient, in units of the exact gradient's length. The cosine says whether its
  mean points the right way. Two samples with a baseline are noisy and work. A beam has no noise, points the wrong
  way, and ruins the writer at this step size, unless the reward only picks its best candidate. Our game on captions
  used a beam.
])[
  #v(1fr)
  #recorded("reward_estimates_table", size: 14pt)
  #v(1fr)
]

#slide([With its entropy, the game is the ELBO], notes: [
  Judge and reader together are a model of images. Multiply and divide by q, and use Jensen's inequality. The bound is
  tight when the writer is the reader's posterior, so the writer is learning the reader's Bayes' rule. EM computes that
  posterior, and wake–sleep learns it from made-up data, which is back-translation.
])[
  $ log p(s) >= sum_m q(m | s) thin (underbrace(log p(m), "judge") + underbrace(log p(s | m), "reader") - underbrace(log q(m | s), "entropy")) $
  #v(1fr)
  #facts(
    ([Method], [The writer learns from]),
    ([EM], [there is none: Bayes' rule is computed]),
    ([wake–sleep, back-translation], [the reader's made-up $s$]),
    ([the game], [the reward, on real $s$]),
    ([the ELBO], [the reward and the entropy, on real $s$]),
  )
  #v(1fr)
]

#slide([A reward is worth what the reader knows], notes: [
  Only the reader changes between these rows. The first three are Gaussians. The network is the most flexible, and the
  worst, we think because it can predict a pixel from its neighbours and hardly needs the label. The writer follows it
  down, and ends worse than the control.
])[
  #v(1fr)
  #recorded("reward_readers_table", size: 15pt)
  #v(1fr)
]

#slide([On sequences, real targets beat a reward], notes: [
  The writer pronounces words, and the reader spells them back. The writer has 500 pairs, and the reader
  has learned from 30,000 others. From spellings alone, the reward beats self-training, and picking the best of four
  does at least as well. The beam does no harm here. But the last row also has real pronunciations to imitate, and gains
  over twice as much. Our captions had such text in both languages.
])[
  #v(1fr)
  #recorded("reward_sounds_table", columns: ("method", "error, %", "beam minus it"), size: 14pt)
  #v(1fr)
]

#slide([Which method, when], notes: [
  This is an order in which to try things, from three small tasks. Our captions leave at the first question, and the
  digits at the third. A language model with a program that checks its answers gets to the fourth: the checker knows
  more than it does, there are few worked solutions to imitate, and pre-training makes a right answer likely enough.
])[
  #picture("method_map")
]

#slide([In the notebook, you play the exact game], notes: [
  The notebook takes about 90 minutes. The first exercise is the hard one: each term has to detach the other model's
  part. Students then train with their own loss. Ask what, in a task of their own, is easier to check than to do.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`exact_loss`, [the game's loss, with no sampling]),
    (`mixed_group`, [the chance that a group of draws teaches]),
    (`elbo`, [the bound for each image]),
  )
  #v(1fr)
  *Next, lesson 14:* can a pretrained model teach itself the way back?
  #v(0.5fr)
]
