#import "theme.typ": *

#show: deck.with(notes: [
  Reinforcement learning on chat models works best where a program can check the answer. Most tasks have no such
  program. But a chat model can be asked for either direction of a task, so it brings its own way back. Today we turn
  lesson 6 into GRPO, find out what a round trip can verify, and close the course.
])

#slide([One chat model plays both directions], notes: [
  The task is data-to-text: facts about a restaurant go in, and a description comes out. We have 32 pairs, and many
  facts with no text. Ask why back-translation cannot start: it needs real examples of the side that we want to write.
  Each direction is an instruction and a LoRA adapter. The backward model stays frozen, so no secret code can arise.
])[
  #picture("round_trip_diagram")
  The reward is how well the facts can be *read back*.
]

#slide([After 32 pairs it is fluent, and loses facts], notes: [
  The marks come from a checker, which looks for each fact's usual wordings. We pretend to have none, so it never enters
  a loss or a reward. Errors are the lost, the invented and the denied facts, per 100 that were given.
])[
  #picture("first_try")
  No loss and no reward uses the checker.
]

#slide([GRPO is REINFORCE with two changes], notes: [
  The first term is lesson 6. The advantage is now divided by the group's deviation, so that one learning rate suits any
  reward. The penalty does the job of lesson 6’s language model. The paper also clips a ratio of probabilities, as PPO
  does, which matters only if a batch of samples is used more than once. And it divides by the length, which we do not.
])[
  #v(1fr)
  $ L = 1 / K sum_k [ - A_k log P(m_k | s) + beta D(m_k) ] $
  #v(0.6fr)
  *The advantage* is standardised within the group of $K$ samples:
  $ A_k = (r_k - "mean"(r)) / ("std"(r) + epsilon) $
  *The KL penalty* $D$ keeps the policy near the model $P_0$ that it started as.
  #v(1fr)
]

#slide([By hand: a group of four], notes: [
  Have the room do it. The mean is −0.5. The squared distances are 0.09, 0.01, 0.01 and 0.25, whose mean is 0.09, so the
  deviation is 0.3. Then ask what happens if every reward is a hundred times as large: nothing. The price is that a
  group of nearly equal texts pushes as hard as one with a real winner.
])[
  #v(1fr)
  #facts(
    size: 18pt,
    sides: right,
    ([Text], [Reward], [Minus the mean], [Divided by 0.3]),
    ([1], [−0.2], [0.3], [1.00]),
    ([2], [−0.4], [0.1], [0.33]),
    ([3], [−0.4], [0.1], [0.33]),
    ([4], [−1.0], [−0.5], [−1.67]),
  )
  #v(1fr)
]

#slide([The backward model prefers texts with more facts], notes: [
  These are four real samples for one set of facts. Let the room count the facts in each before you show the bars. All
  rewards are negative, and the advantages add up to zero. The texts with blue bars are made likelier.
])[
  #picture("group_scores")
]

#slide([The KL penalty is estimated token by token], notes: [
  The mean of minus log u under the policy is the divergence, but one sample of it is often negative. The mean of u is
  1, so adding u − 1 keeps the mean. The result is never negative, and flat at 1: at the start it has no gradient. If
  training has doubled a token's probability, u is 0.5 and the token costs 0.19.
])[
  #picture("estimates")
  $ D(m) = sum_j (u_j - 1 - log u_j), quad u_j = P_0 ("token" j) slash P("token" j) $
]

#slide([The round trip helps, and a template is better], notes: [
  Means of three seeds. GRPO is ahead of the control on each, with about the same BLEU. Length alone does not explain
  it. A reward for shared words makes fewer errors still, and pays in BLEU. With eight fixed slots, a template wins
  outright. We added this GRPO arm after seeing the test scores of one with a stronger penalty.
])[
  #v(1fr)
  #recorded(
    "language_models_table",
    columns: ("arm", "errors", "BLEU", "words"),
    rows: ("control", "GRPO, round trip", "DPO, round trip", "self-training", "GRPO, length", "GRPO, shared words", "template"),
    size: 15pt,
  )
  #v(1fr)
]

#ask(notes: [
  The list itself, copied: the backward model need only copy it in turn. The invented history costs nothing, since no
  listed fact becomes less probable. A round trip shows that the input can be recovered, and never that the output is
  true. The next slide has the real scores.
])[
  The reward is $log P("facts" | "text")$.

  Which text earns the most?

  And what does it cost to add “It opened in 1820”?
]

#slide([A round trip verifies recovery, and not truth], notes: [
  Compare each bar with the first. A lost fact, a changed one and an invented rating all cost reward. The lost “not”
  does not, which is this backward model's weakness. The invented history does not either, which no backward model could
  mend. Repeating pays a little, and the bare list pays most.
])[
  #picture("probe_scores")
]

#slide([Unguarded training repeats, and drifts towards the list], notes: [
  The green run has no KL penalty and no real pairs, and a larger learning rate than our GRPO. First nearly every sample
  says something twice. Then the texts shrink, and come near the list of facts with a little glue. Our own GRPO repeats
  too. Keep several measures that training never sees, and read the outputs.
])[
  #picture("hacking_chart")
  Update 20: “… is a pub and Indian food. It's price moderate …”
]

#slide([The reversal curse, and dual inference], notes: [
  An adapter learns which dish each invented place serves. Asked in reverse, it is near chance, even when it only has to
  choose among the nine. The gradient changed what follows the place, and nothing that follows the dish. Bayes' rule
  gets the answer from the same weights, at the price of scoring every candidate.
])[
  #picture("reversal_maps")
  $ P("place" | "dish") prop P("dish" | "place") P("place") $
]

#slide([Where the idea lives now], notes: [
  Few papers on language models say “dual learning”. Instruction back-translation is by Li and others, and the tests of
  code by Allamanis and others, both of 2024. DuPO, by She and others in 2025, handles tasks with no inverse: from 8
  nobody can recover 3 + 5, but given the 3 one can recover the 5. Ask which part of their own task they would hide.
])[
  #v(1fr)
  #facts(
    ([Method], [There], [And back], [Lesson]),
    ([instruction back-translation], [a passage's instruction], [train to write the passage], [5]),
    ([round-trip tests of code], [describe the code], [write it anew, and test it], [1]),
    ([DuPO], [solve the problem], [recover a hidden part of it], [21]),
  )
  #v(1fr)
]

#slide([In the notebook, you write GRPO], notes: [
  Allow about 100 minutes. The live run trains the chat model on the student's own loss, and a widget marks each of
  their own facts as kept or lost, before and after. This is the last lesson: send them to lesson 12’s tools with a
  pair of their own, a control and a simple rival.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`group_advantages`, [each reward in deviations from its group's mean]),
    (`kl_penalty`, [the cost of leaving the starting model]),
    (`grpo_loss`, [the whole loss, with the round trip as its reward]),
    (`invert`, [the other direction, by Bayes' rule]),
  )
  #v(1fr)
  *Next:* which task of yours has a way back that nobody has used?
  #v(0.5fr)
]
