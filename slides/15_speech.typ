#import "theme.typ": *

#show: deck.with(notes: [
  Recordings are cheap, and so is text. Only transcripts cost time. Today we turn sound into tokens, so that every method
  of the course runs on it, and then measure who teaches whom. Have the notebook open: each picture has a player there.
])

#slide([Three words are ten thousand numbers], notes: [
  Our language is strings of one to four digits. The close-up shows single samples, 8,000 a second. Ask what happens to
  these numbers if the clip starts a millisecond later: nearly all change, and nobody hears it.
])[
  #picture("waveform_picture")
]

#slide([A spectrogram keeps what we hear], notes: [
  Cut frames of 32 ms, take each one's Fourier transform, and keep the magnitudes. The delay goes into the phases, which we
  drop. Dark bands are where the mouth rings. Mel bands pool the frequencies roughly as the ear does.
])[
  #picture("spectrogram_picture")
]

#slide([Clustering turns sound into tokens], notes: [
  K-means finds 1,024 typical stretches of sound, with no labels. A clip becomes the numbers of the nearest ones, and their
  mean spectra make a sound again. This codec is all that is new. In the notebook, take units away and listen.
])[
  #picture("units_explorer")
]

#slide([Attention aligns words with time], notes: [
  Both models are lesson 4's GRU. The recogniser listens near each digit's start. The synthesiser looks at a word just
  before saying it, and then looks away, since the units so far tell it how the word goes on. That will matter.
])[
  #picture("alignment_picture")
]

#slide([An outsider can make out the synthesis], notes: [
  Our own recogniser would be a partial judge, so Whisper listens. It errs on real clips too, and the difference is what
  counts. This says that the digits are clear, and nothing of whether they sound natural.
])[
  #v(1fr)
  #recorded("listener_table", size: 18pt)
  #v(1fr)
]

#slide([With sixty labels, the pair is lopsided], notes: [
  We keep one take of each digit in each voice. The recogniser copes. The synthesiser learns its takes by heart, and real
  clips surprise it more and more. A clip has one right text, and a text has countless right clips.
])[
  #picture("Live: 60 labelled takes")
]

#slide([The speech chain is back-translation], notes: [
  Each model learns to write something real from a made-up source. Texts are made up greedily, and clips are drawn, since
  a recogniser has to hear variety. The second half waits until the synthesiser has learned from the first.
])[
  #picture("chain_diagram")
]

#ask(notes: [
  Not necessarily. One that replays a single real take is perfectly clear, and gives every other take almost no
  probability. Nats measure how well it covers the ways to say a thing. That is what makes it a useful teacher.
])[
  The chain more than halves the synthesiser's nats on real clips.

  Will it be easier to understand?
]

#slide([The synthesiser gains range, and not clarity], notes: [
  Lower is better throughout. Misheard is another recogniser's error on the synthesis. Templates only replay the labelled
  takes, and nothing is clearer. Every method that lets the synthesiser learn from real clips reaches the same nats.
])[
  #v(1fr)
  #recorded("speech_table", columns: ("60 labels", "word error, %", "nats a unit", "misheard, %"), rows: ("templates", "control", "self-training", "the chain", "the game"), size: 17pt)
  #v(1fr)
]

#slide([Only the whole chain seems to help the recogniser], notes: [
  It is ahead on all three seeds, and its interval just reaches zero. With the first half alone, the gain is gone. The game
  and dual inference ask the synthesiser to judge a text, and we saw how little it looks at one. The other way round, dual
  inference does help: in the notebook, the recogniser picks out the clip that has all its digits.
])[
  #picture("speech_chart")
]

#slide([In the notebook, you build the codec and the chain], notes: [
  The notebook takes about 80 minutes, and needs headphones. At the end students can upload a clip of their own. Warn them
  that the model knows six men's voices.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`spectra`, [a spectrogram]),
    (`nearest_units`, [sound as tokens]),
    (`chain_losses`, [both halves of the speech chain]),
  )
  #v(1fr)
  *Next, lesson 16:* between pictures and captions, which teaches which?
  #v(0.5fr)
]
