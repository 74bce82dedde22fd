#import "theme.typ": *

#show: deck.with(notes: [
  Paragraphs are free, and questions about them are not. Asking is the reverse of answering, so today an asker makes up the
  training data, and a round trip decides what to keep.
])

#slide([Both models read the passage], notes: [
  An answer alone says nothing of its question. So the passage is given on both sides, and is never scored. With that, the
  course's objectives run unchanged. A long passage is read in overlapping windows, and the asker chooses among their answers.
])[
  #picture("asking_diagram")
]

#slide([Ask, and answer back], notes: [
  Both roles are FLAN-T5-small, under two prompts. The passage is made up, so it cannot be known by heart. Open the notebook's
  widget, paste a paragraph from the room, and have them choose the answers.
])[
  #picture("asking_explorer")
]

#slide([The pupil answers by pointing], notes: [
  FLAN-T5 has little left to learn, so our pupil is a small encoder that has never looked for an answer. It scores each word
  as the first and as the last. After 64 questions it knows what answers look like, and not yet which is wanted.
])[
  #picture("stretches_picture")
]

#slide([Keep a question if its answer comes back], notes: [
  Pick a likely answer, write a question, and answer it. Without the last step this is back-translation. A poor question can
  be a good one about something else, and would then teach a wrong answer.
])[
  #picture("what comes back.")
]

#ask(notes: [
  It keeps only what it can already answer, which is where it has least to learn. The questions are cleaner, but fewer and
  easier. A filter is only as good as its examiner.
])[
  The pupil filters its own made-up questions.

  What kind of question never reaches it?
]

#slide([What the made-up questions are worth], notes: [
  Three seeds, with the same start, real questions and updates. The rule learns nothing, and FLAN-T5 was trained on these very
  questions, so they mark the two ends. Compare the filtered rows with the unfiltered one: that difference is the filter's share.
])[
  #v(1fr)
  #recorded("answers_table", columns: ("64 labels", "questions kept", "F1", "change (95%)"), size: 13pt)
  #v(1fr)
]

#slide([A perfect round trip can ask nothing], notes: [
  After twenty updates with an asker that gives the answer away, the pupil has learned to find the same words twice. The round
  trip is excellent, and on real questions it is worse than before. This is lesson 7's secret code.
])[
  #picture("hold their own answer.")
]

#slide([So a question needs three measures], notes: [
  BLEU compares with the real question. The outside answerer took no part in training. The last column counts questions that
  hold their answer. The rule puts "what" into the sentence, which has the best round trip and the worst BLEU.
])[
  #v(1fr)
  #recorded("asked_table", columns: ("questions by", "BLEU", "answered back, F1", "give it away, %"), size: 17pt)
  #v(1fr)
]

#slide([The asker has seen the test set], notes: [
  This is contamination. XQuAD comes from SQuAD's development set, so it looks held out. But the list of FLAN's training tasks has
  it twice, as tasks 1608 and 1609. Our split by article cannot undo that. The pupil never saw a test question, but its teacher did.
  We have not measured how much of each gain that explains.
])[
  FLAN-T5 was trained to answer XQuAD's questions, and to ask them.
  #v(1fr)
  #facts(
    size: 17pt,
    ([Recorded figure], [What contamination means for it]),
    ([F1 of FLAN-T5, BLEU of the askers], [no score on unseen questions]),
    ([gain of dual inference], [the asker has seen the questions]),
    ([gains of made-up questions], [may be smaller on new text]),
  )
  #v(1fr)
]

#slide([In the notebook, you write the filter], notes: [
  The notebook takes about 70 minutes, and downloads 400 MB. Its last section says what the models have seen: much of the gain
  is FLAN-T5's knowledge of SQuAD, handed on to a smaller model.
])[
  #v(1fr)
  #facts(
    size: 17pt,
    ([You write], [It gives]),
    (`best_stretch`, [an answer, from two scores a word]),
    (`answer_f1`, [part marks for an answer]),
    (`round_trip_filter`, [the questions to train on]),
  )
  #v(1fr)
  *Next, lesson 18:* is a model that suggests queries a search engine?
  #v(0.5fr)
]
