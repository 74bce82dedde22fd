#import "theme.typ": *

#show: deck.with(notes: [
  Translation has sentences on both sides. Many dual pairs are lopsided: a classifier boils an image down to one word,
  and its dual has to make up all the rest. We tie two such partners, and then put the methods so far in one
  table. Say that this setting is our own reconstruction; the paper's appendix does not define it.
])

#slide([An image is a sentence of eight rows], notes: [
  A component needs a sequence, so we read a digit from the top down. Cover the lower rows, and have the room guess.
  After five rows they can name the digit, and also say how it will go on. Those are our two tasks, and they draw on
  the same knowledge.
])[
  #picture("What the cell has read")
]

#slide([A label's component is one matrix], notes: [
  A label has no order and nothing to attend to, so all that is left of its component is a vector for each label. To
  classify, the cell reads under the null context. To generate, the label's vector is the context. Point out the
  three shared parts: the embedding, the cell and the matrix.
])[
  #picture("label_diagram")
]

#slide([By hand: one matrix, two uses], notes: [
  The bar over h is the mean of the cell's states. Have the room compute the two scores, and then the softmax. If the
  label really is 1, training pulls its vector towards the mean state. The next time that the generator is asked for
  a 1, it gets that changed vector.
])[
  #v(1fr)
  $ P(y | x) = "softmax"_y (W_y dot macron(h)) wide h_i = phi^c ("row" i - 1, h_(i-1), W_y) $
  #v(1fr)
  Let $W_0 = (1, 0)$, $W_1 = (0, 2)$ and $macron(h) = (0.5, 1)$. The scores are 0.5 and 2.
  $ P(1 | x) = e^2 / (e^0.5 + e^2) = 0.82 $
  #v(1fr)
]

#ask(notes: [
  The classifier can learn a few hundred images by heart in no time, and drags the shared cell along. So we scale its
  loss down. Untied, the same factor does nothing, because Adam takes steps of the same size however a model's whole
  loss is scaled. A weight matters only where two losses meet.
])[
  The classifier makes one choice for an image, and the generator 64.

  Should we simply add their losses? And would a weight between them matter if the models were not tied?
]

#slide([The same weights read digits, and draw them], notes: [
  This pair has seen only 200 labelled images, about twenty of each digit. The drawings are rough, but most can be
  read. The classifier has just one small layer to itself. In the notebook's widget, students hand the generator a
  vector that lies between two labels.
])[
  #picture("drawn by the tied pair")
]

#slide([A generator is a second classifier], notes: [
  Ask the generator how likely the image is under each label, and turn that round by Bayes' rule. Dual inference mixes
  the two opinions: on the left is the classifier alone, and on the right the generator alone. The mixture beats both
  ends, because they err on different images.
])[
  #picture("Live: dual inference")
  $ P(y | x) prop P(x | y) thin hat(P)(y) $
]

#slide([Distorted images matter more than tying], notes: [
  A nearest neighbour, which learns nothing, has about half the error of either pair as we first trained it. So we were
  comparing two losers. Now each training image is shifted, slanted and stretched afresh, and under the null context the
  generators also draw the unlabelled images. In the tied pair, that trains the classifier's own cell.
])[
  #picture("with distortions and all images")
]

#slide([For text, a row is a token again], notes: [
  This tied pair has learned from film reviews, which Pang and Lee collected. Blue tokens are likelier in a positive
  review, and orange ones in a negative one; their sum is the generator's verdict. It was never trained to judge, and
  has still found out what praise is. Take a sentence from the room, and try irony.
])[
  #picture("review_explorer")
]

#slide([Tying buys a smaller pair, and little more], notes: [
  The digits are distorted in training, or neither classifier would beat the nearest neighbour, and their generators
  also learn from unlabelled images, or in the last rows from unlabelled reviews. All four intervals hold zero, and the tied generator is always the worse one. Both
  kinds of pair had equally many tuning runs. Ask the room how they would word this result in a paper.
])[
  #v(1fr)
  #recorded("labels_table", columns: ("task", "pair", "parameters", "error %", "change (95%)"), size: 11pt)
  #v(1fr)
]

#slide([Unpaired text matters most], notes: [
  All rows have the same 3,000 pairs, and one seed. The models differ in size, so read the gains, each over the row
  that is named. The large ones all come from training on unpaired text. The game lifts a tied pair too, though by less than
  it lifts the larger one. From DSL we can measure nothing, with tying or without.
])[
  #recorded("all_methods_table", columns: ("method", "en→fr", "fr→en", "mean gain", "over"), size: 12.5pt)
]

#slide([In the notebook, you share the weights], notes: [
  The notebook takes about 85 minutes. In the third exercise, the plain formula gives zero over zero, since an image's
  probability is far too small for floating point; let students run into that. Next comes the paper's theorem about
  tying, and what it does not promise.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`classify`, [the labels' probabilities, from the states]),
    (`share`, [the same embedding, cell and label matrix]),
    (`by_bayes`, [a classifier, from a generator]),
  )
  #v(1fr)
  *Next, lesson 11:* what can be promised about data that we have not seen?
  #v(0.5fr)
]
