#import "theme.typ": *

#show: deck.with(notes: [
  The last of the five pairs: from a query to a document, and from a document to its queries. Bayes' rule makes the second
  model a search engine. At the end we look back over the whole course.
])

#slide([Words alone miss what a query means], notes: [
  Each row is a query, darker is a higher rank, and the frames are the right passages. Visitors say dog, and the guide says
  pets. We wrote this guide to be hard for BM25. On real questions it is a strong baseline.
])[
  #picture("BM25: ")
]

#slide([Two models, one for each direction], notes: [
  The matcher turns each text into a vector, so documents are read once and a search is a matrix product. The suggester reads
  a document and scores the query word by word. That is slow, but it sees the two together.
])[
  #picture("two_rankers_diagram")
]

#slide([By Bayes' rule, a suggester ranks], notes: [
  With a flat prior, the best document makes the query least surprising. After the price, "how much is" is expected. But the
  other passage has the words ticket and ferry, and here it wins. The suggester is fond of copying.
])[
  $ P(d | q) prop P(q | d) thin P(d) $
  #picture("words_picture")
]

#ask(notes: [
  When they err on different queries. The matcher blurs who and when, and the suggester is drawn to shared words. Two copies
  of one model would gain nothing. It was the same for dual inference on digits.
])[
  Two rankers are about equally good.

  When is the mean of their scores better than either?
]

#slide([A second opinion helps the matcher], notes: [
  These are paired differences in top-1 on SelQA, with the weight chosen on other articles. Among all sentences, the matcher
  makes a shortlist of ten, and the suggester only puts that in a new order. The two together beat the matcher, and not the
  suggester alone.
])[
  #picture("leads_chart")
]

#slide([A good suggestion finds its own passage], notes: [
  This is the last lesson's filter, with a ranking in the place of an answer. The matcher drops what is vague or about
  something else. BM25, which had no say, agrees with its choice.
])[
  #picture("suggestions_picture")
]

#slide([Training on suggestions gains nothing here], notes: [
  The matcher's control trains on stretches of words cut from the passages. The last two rows write the suggestions into
  BM25's index, which is called doc2query, and their control is plain BM25. This matcher is not short of data.
])[
  #v(1fr)
  #recorded("teaching_table", size: 15pt)
  #v(1fr)
]

#slide([The course in one table], notes: [
  Compare within a row. For errors, lower is better. The way back helped most as a maker of training data, and as a second
  opinion. Ask the room which row is nearest to a task of their own.
])[
  #recorded("course_table", columns: ("pair", "method", "measure", "without", "with it"), size: 11pt)
]

#slide([In the notebook, you rank by asking], notes: [
  The notebook takes about 70 minutes. Its widget searches the course's own lessons, or a text file of the student's.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`mean_reciprocal_rank`, [the measure of a ranking]),
    (`by_suggesting`, [a ranker from a suggester]),
    (`matching_loss`, [a matcher that learns from suggestions]),
  )
  #v(1fr)
  *Next:* what is the way back from the task that you care about?
  #v(0.5fr)
]
