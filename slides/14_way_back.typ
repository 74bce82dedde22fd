#import "theme.typ": *

#show: deck.with(notes: [
  So far every model began with random weights. Today we download one that knows a single direction, and let it teach
  itself the other. No person translates a sentence for it.
])

#slide([T5 is a one-way street], notes: [
  It was taught English to French, and never the reverse. Asked for the way back, it repeats the French. Yet it must
  know which words go together, since it has just used that.
])[
  #picture("untaught = pretrained_pair")
]

#slide([An adapter learns a correction beside each frozen layer], notes: [
  A squeezes the input into nine numbers, and B spreads them out. B starts at zero, so we start from the very model that
  we downloaded. What both directions share never moves, so neither can harm the other.
])[
  #picture("adapter_diagram")
]

#slide([The strong direction teaches the weak one], notes: [
  This is lesson 5's back-translation, with no real pairs at all. The made-up French is the source, and the real English
  is the target.
])[
  #picture("way_back_diagram")
]

#slide([Made-up pairs get most of the way], notes: [
  Both runs have the same English sentences and updates. One has T5's French, and the other that of people. Neither
  has levelled off.
])[
  #picture("way_back_chart")
]

#ask(notes: [
  Sentences with tu. English does not say which is meant, and T5 nearly always chooses vous. So its pupil hardly ever
  reads the other form.
])[
  French has two words for “you”, and T5 learned its French from parliaments.

  On which sentences will its pupil do worst?
]

#slide([A pupil understands only what its teacher says], notes: [
  Overall, real pairs are worth some points more. On the sentences with tu the gap is three times as wide. Our own small
  GRU beats both, since it has read far more of these pairs.
])[
  #v(1fr)
  #recorded("way_back_table", size: 15pt)
  #v(1fr)
]

#slide([This pair comes with a secret code], notes: [
  Now we have French text alone, and play the game. The reader pays most for a copy, since T5 repeats French that it is
  given. Only the judge objects, so its share has to be far larger than in the original paper.
])[
  #picture("alpha_chart")
]

#slide([From French alone, a short game gains nothing clear], notes: [
  The game is ahead on both seeds, and its interval holds zero. Self-training learns its own mistakes. These runs are
  short, but text in the target language bought far more, and more cheaply.
])[
  #v(1fr)
  #recorded("french_alone_table", columns: ("fr→en", "BLEU", "each seed", "BLEU over the control"), size: 17pt)
  #v(1fr)
]

#slide([No one layer is the alignment], notes: [
  The GRU crosses for red and car, and so does T5's fourth layer. The second runs a step behind, and looks at the word
  that has just been translated.
])[
  #picture("attention_heatmaps")
]

#slide([In the notebook, you write the adapter], notes: [
  The notebook takes about 75 minutes, and downloads two models. It closes with what T5 may have seen: millions of pairs
  in the other direction, and perhaps our test sentences. Trust differences more than levels.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`adapted`, [a layer with its adapter]),
    (`adapter_size`, [what has to be stored]),
    (`break_even`, [the α at which a copy stops paying]),
  )
  #v(1fr)
  *Next, lesson 15:* can listening and speaking teach each other?
  #v(0.5fr)
]
