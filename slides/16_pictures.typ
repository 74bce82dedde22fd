#import "theme.typ": *

#show: deck.with(notes: [
  A captioner and a drawer are the third of the five pairs. We train them on emoji, which are small enough for a laptop, and
  still ask the real question: can a model handle a combination that it has never seen?
])

#slide([Some names compose, and some are one-offs], notes: [
  A person, a job and a tone can each change alone. Nothing tells you what a taco looks like. So we hold out combinations of
  known words, and report one-offs apart. We split by picture, since some drawings have two names.
])[
  #picture("Some of the data")
]

#slide([A picture is a sentence of 256 patches], notes: [
  Each patch of two by two pixels becomes the number of the nearest in a palette, which k-means has found. That is the whole
  codec, and with it every method of the course runs. The codec is also a ceiling: no drawer can be better.
])[
  #picture("sentence_picture")
]

#slide([Hide a square, and see which word suffers], notes: [
  The captioner's attention stares at the same cells for every word, so it explains little. Hiding parts of the picture is the
  more direct test. In the first row the hair makes the woman, the beret and brush the artist, and the face the tone.
])[
  #picture("What the captioner needs")
]

#slide([The drawer says what it wants, and takes the nearest], notes: [
  An ordinary output layer could not choose a patch that it never used at this place. Here the drawer names twelve numbers,
  and patches are likely by their distance from those. It is still a distribution, so scoring and search are unchanged.
])[
  $ P(k) prop exp(-s thin norm(c_k - mu)^2) $
  #picture("appearing_picture")
]

#slide([It draws combinations that it never saw], notes: [
  None of these captions was in training. The rival copies the picture with the nearest caption, and has the wrong tone. The
  last column is a one-off, whose name the drawer has never read.
])[
  #picture("Never seen in training.")
]

#slide([An outsider names the drawings], notes: [
  Pixel error forgives a small wrong detail, so a second captioner, trained apart, also has to name each drawing. The real
  pictures show how good that judge is, and the codec's row is the ceiling.
])[
  #v(1fr)
  #recorded("drawer_table", columns: ("drawings by", "pixel error", "named, %"), size: 17pt)
  #v(1fr)
]

#ask(notes: [
  The drawer. It has to paint the tone at many places, in every family, and so learns it as a rule. The captioner can get both
  examples right by remembering which tones go with that shape. In speech it was the other way round.
])[
  Each figure keeps its caption in just two skin tones.

  Which model will cope better with a third: the captioner, or the drawer?
]

#slide([The drawer teaches the captioner], notes: [
  Every method has the control's warm start, pairs and updates, on three seeds. A hollow dot cannot be told from the control.
  Ask which of the rows for captions make use of the drawer. The drawer's own pixel error falls too, but its drawings are
  named no better.
])[
  #picture("pictures_chart")
]

#slide([A wide middle can hide a code], notes: [
  CycleGAN's loss is our round trip. Its middle is as wide as its input, and it has been caught hiding a photograph in faint
  noise. A caption is too narrow for that, but a drawing is not. So an outsider judges our drawings.
])[
  #picture("cycles_diagram")
]

#slide([In the notebook, you make the drawer choose], notes: [
  The notebook takes about 75 minutes. Students build captions that were never seen, have them drawn and read back, and can
  upload a picture. All emoji are designed by OpenMoji, under CC BY-SA 4.0.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`cut_patches`, [a picture as a sentence]),
    (`patch_log_probs`, [the drawer's choice of every patch]),
    (`best_drawing`, [the best of K, by the captioner]),
  )
  #v(1fr)
  *Next, lesson 17:* can an asker write the lessons for an answerer?
  #v(0.5fr)
]
