# %% [markdown]
# # 12. Your own dual pair
#
# **Does any of this work on your data?**
#
# So far the data came clean, split and ready. Yours will be a spreadsheet with a title on top, or a download in some encoding, and it will have the same sentence in it three times. This lesson goes from such a file to a tested model that you can hand to someone else, and on the way you plug in a model of your own. We then invent a new task, follow a whole term project on German inflection from the download to the report, and translate between two languages for which we have no pairs at all. Run the lesson once as it stands, and then again with a file of your own.
#
# - **You need:** the bootstrap from lesson 3, attention from lesson 4, and back-translation from lesson 5. The worked project also uses dual inference from lesson 8.
# - **You will be able to:** read and split your own pairs without a leak, compare a method with its control and with baselines in one call, plug in your own model, share it, and plan and report a project.
# - **Time:** about two hours, of which the computer needs two minutes.

# %% tags=["live"]
import os
import random
import warnings

import torch
from torch import nn

from dualkit import evaluation, exercises, visuals
from dualkit.corpora import PAD, make_corpus
from dualkit.course.lesson import start
from dualkit.course.your_own_pair import (
    example,
    figures,
    look_back,
    results,
    settings,
    verdicts,
)
from dualkit.models import (
    Beam,
    ConditionalModel,
    Decoded,
    Embedding,
    Encoded,
    TiedEmbedding,
    copying,
    load_pair,
    register_model,
    save_pair,
)
from dualkit.projects import compare, make_plan, train_project
from dualkit.readers import read_pairs

# "quick" suits any laptop, and "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    full="The example has real captions from Multi30k, and eight times the updates.",
)

# %% [markdown]
# ## From a file to pairs
#
# The next cell is the only one that you have to change. Set `FILES` to the path of one file of pairs, or of two files that are aligned line by line. To get a file here, drag it into the file browser on the left, in JupyterLab or in Colab. If you have none, [manythings.org/anki](https://www.manythings.org/anki/) has sentences from Tatoeba's contributors in dozens of languages, and its zip files can be read as they are.

# %% tags=["live"]
FILES = []  # such as ["fra-eng.zip"], or ["train.en", "train.fr"]
LANGUAGES = ("en", "fr")  # your names for the first and the second side
UNPAIRED = {}  # monolingual text, a sentence a line, such as {"fr": "novel.txt"}
FOLDER = lesson.folder("my-project")  # where the runs are kept; any path will do
SEEDS = 2  # take three or more for a report

# Updates in a run on your files. None follows their size, and can take hours on a CPU.
STEPS = None

# %% [markdown]
# While `FILES` is empty, we use an example that we have made untidy on purpose: **synthetic** pairs from the phrasebook, as a French spreadsheet program might save them. (At full scale they are real captions.) Here are the file's first bytes.

# %% tags=["live"]
inputs = settings.gather(FILES, LANGUAGES, UNPAIRED, FOLDER, SCALE)
print(verdicts.first_bytes(inputs.files[0]))

# %% [markdown]
# A file does not say how it is to be read: its encoding, what separates the columns, whether it has a title or a header. `read_pairs` works that out, for text files, spreadsheets and archives.

# %% tags=["live"]
with warnings.catch_warnings(record=True) as doubts:
    reading = read_pairs(*inputs.files, languages=inputs.languages)
print(reading, *(f"Mind: {doubt.message}" for doubt in doubts), sep="\n")

# %% [markdown]
# Always read this report. Every line of the file is either a pair or is listed here with a reason. If a file can be read in two ways, for instance because it has three columns of text, you get an error that names the option to settle it. The options have the names that `dualkit inspect FILE` takes in a terminal: for `--encoding`, pass `encoding=` here.
#
# The report cannot tell you whether the two sides are aligned, that is, whether each sentence stands beside its own translation. A quick check is to plot the length of each sentence against that of its partner.

# %% tags=["live"]
print(verdicts.lengths_verdict(reading.pairs))
figures.lengths_picture(
    {
        "your pairs": reading.pairs,
        "with partners drawn at random": verdicts.mismatched(reading.pairs),
    },
    inputs.languages,
)

# %% [markdown]
# Long sentences have long translations, so aligned pairs lie in a band, and misaligned ones in a cloud. One lost line misaligns every later pair, and no method will help until you have found it. So read the end of the file too. Is each language under its own name?

# %% tags=["live"]
visuals.Table(inputs.languages, reading.pairs[-3:])

# %% [markdown]
# ## Splitting without a leak
#
# A test set must be new to the model. But real files give one sentence several translations: "you sing" is both *tu chantes* and *vous chantez*. Cut the file at a random row, and one of those may land in training and the other in the test. That is *data leakage*, or a *leak* for short. The model then gets credit for remembering, and every score is too high.
#
# ### By hand
#
# | Row | English | French |
# |---|---|---|
# | 1 | you sing | tu chantes |
# | 2 | you sing | vous chantez |
# | 3 | you are singing | vous chantez |
# | 4 | he runs | il court |
#
# Rows 1 and 2 share their English, so they must stay together. Rows 2 and 3 share their French, which is what the dual model reads. So row 3 has to go with row 1 as well, though they have no sentence in common. Four rows make just two *families*, $\{1, 2, 3\}$ and $\{4\}$, and a safe split deals out whole families. (This is known as a *group split*. Our groups are the connected components of the graph that links rows with a sentence in common.)
#
# ### Exercise 1: count the leaks
#
# Count the test pairs of which either sentence also stands in the training pairs, on the same side.
#
# <details><summary>Hint</summary>
#
# Make a set of each side's training sentences.
#
# </details>


# %% tags=["exercise"]
def leaked(train, test):
    """Two lists of (x, y) → a whole number."""
    raise NotImplementedError


# %% tags=["solution"]
def leaked(train, test):
    """Two lists of (x, y) → a whole number."""
    xs = {x for x, _ in train}
    ys = {y for _, y in train}
    return sum(x in xs or y in ys for x, y in test)


# %%
print(leaks_solved := exercises.check_leaked(leaked))

# %% [markdown]
# `make_corpus` splits by families. Two sentences count as the same if they differ only in how they were typed: in case, in a curly apostrophe, or in a space before a question mark. It keeps a tenth of the pairs for validation and a tenth for the test, and at most 1,000 each. It also removes those sentences from your monolingual data, where they would leak just as well.
#
# It then chooses the *units* of tokenization, which say what one token stands for. Sentences get subwords. Single words or names get characters, because a new word has to be put together from its letters. Our example has so few different words that we give each a token.

# %% tags=["live", "yours"]
corpus = make_corpus(
    reading.pairs,
    inputs.languages,
    unpaired=inputs.unpaired,
    units="words" if inputs.is_synthetic else None,  # None chooses by the data
    name=inputs.name,
)
print(corpus)
print("Units:", dict(zip(corpus.languages, corpus.units)))

if leaks_solved:
    rows = random.Random(0).sample(reading.pairs, len(reading.pairs))
    test_size = len(corpus.test)
    print("Leaks by rows:", leaked(rows[test_size:], rows[:test_size]))
    print("Leaks by families:", leaked(corpus.train, corpus.test))

# %% [markdown]
# ## A method, its control and the baselines
#
# `compare` does what the earlier lessons did by hand. For each seed it trains one warm start. From there it goes on with each method that you name, and always with the control, `"supervised"`, which sees the pairs alone. Each of these is an *arm* of the comparison, and all are tested on the same pairs.

# %%
figures.stages_diagram()

# %% [markdown]
# A *plan* holds the hyperparameters, with defaults that follow the size of your corpus. We take lesson 5's iterative back-translation. Others are `"pseudo-nmt"`, `"dual-game"`, `"dsl"`, `"model-level"` and `"dual-inference"`, and you may list several. For the example we cut the updates short.

# %% tags=["live"]
METHOD = "back-translation"
steps = lesson.steps(quick=360, full=2800) if inputs.is_example else STEPS
batch_size = lesson.pick(quick=32, full=48)
plan = make_plan(corpus, steps=steps, seed=lesson.seed).changed(batch_size=batch_size)
folder = inputs.folder / f"{plan.steps}-updates"

stock = compare(
    corpus,
    folder / "stock",
    methods=[METHOD],
    seeds=SEEDS,
    plan=plan,
    callbacks=[visuals.Progress()],
)
figures.stages_chart(stock, f"Live: {corpus.name}, first seed")

# %% [markdown]
# These *learning curves* are one until the warm start ends, and part after it. (Dual supervised learning and tying act from the first update, so theirs would part at once.) If your score is still near zero at that point, raise `STEPS` or find more pairs: a model that cannot translate yet makes synthetic pairs that are nonsense, and the other model learns nothing from them.
#
# **After Stop, a restart or a disconnection,** run the cells again. A run saves itself about every two minutes, and goes on from there; the lines above then say so. On Colab, tick `USE_DRIVE` in the first cell, so that `FOLDER` outlives the runtime. Other `STEPS` start afresh. If you change the data or the rest of the plan, the folder is refused and left as it is, so give each experiment a `FOLDER` of its own.
#
# Is the difference more than luck? And has either arm learned anything at all?

# %% tags=["live"]
print(stock, verdicts.gains_verdict(stock), sep="\n\n")
figures.gains_chart(stock, f"Live: {corpus.name}")

# %% [markdown]
# The bars on the left are the test scores. The last two are *baselines*, which every comparison includes: one copies the source, and one answers with the target of the most similar training pair. Neither needs any training. If your control loses to one of them, the report says so in its first line, and you should mend the control before you ask what a method adds to it.
#
# On the right is the method's gain over the control. Its interval comes from a bootstrap that draws both the test sentences and the seeds anew, and a filled dot means that it excludes zero. Two seeds show little of the luck of training, so raise `SEEDS` before you report a gain: only the new ones are trained. If you run the cell with another `METHOD`, its rows are added, and the control is not trained again.
#
# **Tuning.** We have taken the default hyperparameters, which a report should not. Add `tune={"learning_rate": [0.01, 0.02]}` to the call, with a new `FOLDER`. Every arm, the control included, then tries each value and chooses by its *validation* score, and only its choice is tested. Choosing by the test score would overfit the test set, and tuning the method alone would credit it with what tuning adds.
#
# **The report.** The folder now holds what a write-up needs: the tables as `results.md`, `results.tex` and `results.csv`, the figure above as `results.pdf`, the learning curves as `curves.pdf`, and every test source with each arm's output as `outputs.csv`. Start your error analysis from that last file. Here are its first rows.

# %% tags=["live"]
first_rows = stock.outputs()[:3]
visuals.Table(list(first_rows[0]), [list(row.values()) for row in first_rows])

# %% [markdown]
# ## A model of your own
#
# No method but tying looks inside a model. Each asks it only to score a target and to generate one. A subclass of `ConditionalModel` gets both, with every search, by writing three methods: `encode` reads the source, `start` gives the decoder's first state, and `decode` goes on from a state over some tokens.
#
# Here is a design to try. Lesson 4's decoder attends to the source *before* each step, so it needs a loop over the tokens. In *Luong attention* (Luong and others 2015) it attends *afterwards*. A GRU runs over the target tokens so far, and its state $q_j$ at position $j$ is the query. With $h_i$ the encoder's state at source position $i$, and $H$ the size of both,
#
# $$\alpha_{ji} = \operatorname{softmax}_i \frac{q_j \cdot h_i}{\sqrt{H}}, \qquad z_j = \sum_i \alpha_{ji} h_i .$$
#
# The next token is predicted from $q_j$ and the context $z_j$, side by side. The context never flows back into the GRU, so all positions take one call. (Dividing by $\sqrt{H}$ makes it the Transformer's scaled dot-product attention.)
#
# ### Exercise 2: write the decoder
#
# Finish `decode`, for $T$ target tokens and $S$ source tokens. Run the decoder from `state`, attend to `states` but not to their padding, and pass queries and contexts through `self.readout`. A search calls it with one token at a time, so return the new state too.
#
# <details><summary>Hint</summary>
#
# A GRU's state has a first axis for its layers, which ours lacks: add one on the way in, and drop it on the way out. One batched matrix product gives all the $T \times S$ dot products, and a score of $-\infty$ gets the weight 0. The weights that you return need two more axes, for one layer and one head.
#
# </details>


# %% tags=["exercise"]
class LookBack(ConditionalModel):
    def __init__(self, source_size, target_size, architecture):
        super().__init__()
        E = architecture.embedding
        H = architecture.hidden
        self.source_embedding = Embedding(source_size, E)
        self.target_embedding = TiedEmbedding(target_size, E)  # also the output layer
        self.encoder = nn.GRU(E, H, batch_first=True)
        self.decoder = nn.GRU(E, H, batch_first=True)
        self.readout = nn.Sequential(
            nn.Linear(2 * H, E), nn.LayerNorm(E), nn.Dropout(architecture.dropout)
        )

    def encode(self, source):
        states, _ = self.encoder(self.source_embedding(source))  # [sentences, S, H]
        return Encoded(states, source != PAD)

    def start(self, encoded, copies=1):
        last = encoded.states[torch.arange(len(encoded.mask)), encoded.mask.sum(1) - 1]
        return (last.repeat_interleave(copies, 0),)  # [targets, H]

    def decode(self, encoded, previous, state, attention=False):
        """[targets, T] → Decoded(features, state, weights).

        The features are [targets, T, E], and the weights [targets, 1, 1, T, S].
        """
        # A beam has several targets for each source.
        copies = len(previous) // len(encoded.mask)
        states = encoded.states.repeat_interleave(copies, 0)  # [targets, S, H]
        mask = encoded.mask.repeat_interleave(copies, 0)  # [targets, S]; False: padding
        raise NotImplementedError


# %% tags=["solution"]
class LookBack(ConditionalModel):
    def __init__(self, source_size, target_size, architecture):
        super().__init__()
        E = architecture.embedding
        H = architecture.hidden
        self.source_embedding = Embedding(source_size, E)
        self.target_embedding = TiedEmbedding(target_size, E)  # also the output layer
        self.encoder = nn.GRU(E, H, batch_first=True)
        self.decoder = nn.GRU(E, H, batch_first=True)
        self.readout = nn.Sequential(
            nn.Linear(2 * H, E), nn.LayerNorm(E), nn.Dropout(architecture.dropout)
        )

    def encode(self, source):
        states, _ = self.encoder(self.source_embedding(source))  # [sentences, S, H]
        return Encoded(states, source != PAD)

    def start(self, encoded, copies=1):
        last = encoded.states[torch.arange(len(encoded.mask)), encoded.mask.sum(1) - 1]
        return (last.repeat_interleave(copies, 0),)  # [targets, H]

    def decode(self, encoded, previous, state, attention=False):
        """[targets, T] → Decoded(features, state, weights).

        The features are [targets, T, E], and the weights [targets, 1, 1, T, S].
        """
        # A beam has several targets for each source.
        copies = len(previous) // len(encoded.mask)
        states = encoded.states.repeat_interleave(copies, 0)  # [targets, S, H]
        mask = encoded.mask.repeat_interleave(copies, 0)  # [targets, S]; False: padding
        queries, last = self.decoder(self.target_embedding(previous), state[0][None])
        scores = queries @ states.mT / states.shape[-1] ** 0.5  # [targets, T, S]
        weights = scores.masked_fill(~mask[:, None], -torch.inf).softmax(-1)
        features = self.readout(torch.cat([queries, weights @ states], -1))
        return Decoded(features, (last[0],), weights[:, None, None])


# %%
print(model_solved := exercises.check_look_back(LookBack))

# %% [markdown]
# `register_model` gives the class a name. From then on it is a kind of model like ours: it trains, saves and resumes. We run the same comparison with *your* class, if you have solved the exercise, and one seed for a first look. The folder's name follows the class's code, so an edited model starts afresh.

# %% tags=["live"]
Mine = LookBack if model_solved else look_back.LookBack
register_model("mine", Mine)

mine = compare(
    corpus,
    folder / f"mine-{look_back.version(Mine)}",
    methods=[METHOD],
    seeds=1,
    plan=plan.changed(kind="mine"),
    callbacks=[visuals.Progress()],
)

# %% tags=["live"]
print(verdicts.gains_verdict(mine))
figures.models_chart(
    {"lesson 4's model": stock, "LookBack": mine}, f"Live: {corpus.name}"
)

# %% [markdown]
# Within each model, the bars say what the method adds. Across the two, they compare the models, but that is only a hint: it has no interval, and the plan was not tuned for each. Now the design is yours to change. Try an encoder that reads both ways, or a second layer.
#
# A score never tells you *how* a model fails. Here are the new model's attention weights while it translates a test sentence, in both directions.

# %% tags=["live"]
my_pair = mine.projects[METHOD][0].pair
x_text, y_text = min(corpus.test, key=lambda pair: abs(len(pair[0]) - 30))
there = my_pair.translator(inputs.languages[1])
back = my_pair.translator(inputs.languages[0])
visuals.attention_heatmaps(
    {there.direction: there.trace(x_text), back.direction: back.trace(y_text)}
)

# %% [markdown]
# Each row is a token written, and its darkest cell is the source token with the most attention. Look for an alignment, a path through the source, as in lesson 4. If every row attends to the same place, the decoder is not using its attention, and probably needs more pairs. Ten minutes with the widget will show you more.

# %% tags=["live"]
visuals.pairs_explorer(
    {"control": mine.projects["supervised"][0].pair, METHOD: my_pair},
    x_text,
    Beam(),
    reverse_text=y_text,
)

# %% [markdown]
# ## Saving and sharing
#
# To give away a model without the state of its training or your test sentences, save it by itself.

# %% tags=["live"]
trained_pair = stock.projects[METHOD][0].pair
shared = save_pair(trained_pair, inputs.folder / "to-share", overwrite=True)
print(load_pair(shared))
visuals.Table(
    ["file", "kilobytes"],
    [[path.name, path.stat().st_size / 1000] for path in sorted(shared.iterdir())],
)

# %% [markdown]
# These files hold numbers and text, and no code, so they are safe to load from a stranger. For the same reason, whoever loads `my_pair` needs your class too, and must register it first. Mind that the terms of your data may also hold for a model that was trained on it. Each checkpoint that `compare` has saved also has a *model card*, `model-card.md`, which says what it was trained on and how it scored. A saved model works from a terminal too:
#
# ```sh
# dualkit translate --model to-share --to fr < letter.txt
# ```
#
# ## A new task in a few lines
#
# A dual pair need not be two languages. Any list of pairs will do, if each side tells you much about the other. Let us turn statements into questions: "the cat is black" ↔ "is the cat black ?".
#
# ### Exercise 3: ask
#
# Move the first *is*, *are*, *do* or *does* to the front, and end with a space and a question mark. Every statement that you get has one of the four.
#
# <details><summary>Hint</summary>
#
# Split into words, and go through them, not through the four verbs. A list's `pop` takes out the item at a position.
#
# </details>


# %% tags=["exercise"]
def ask(statement):
    """'the cat is black' → 'is the cat black ?'"""
    raise NotImplementedError


# %% tags=["solution"]
def ask(statement):
    """'the cat is black' → 'is the cat black ?'"""
    words = statement.split()
    verbs = ("is", "are", "do", "does")
    place = next(n for n, word in enumerate(words) if word in verbs)
    verb = words.pop(place)
    return " ".join([verb, *words, "?"])


# %%
print(ask_solved := exercises.check_ask(ask))

# %% [markdown]
# The phrasebook supplies short statements, and *your* function the questions, if you have solved the exercise. An answer is right or wrong here, so we score by accuracy. With nothing to compare, `train_project` makes a single run.

# %% tags=["live"]
to_question = ask if ask_solved else example.ask
questions = make_corpus(
    [(statement, to_question(statement)) for statement in example.statements()],
    ("statement", "question"),
    units="words",
    name="Questions (synthetic)",
)
question_plan = make_plan(
    questions,
    steps=lesson.steps(quick=250, full=1000),
    seed=lesson.seed,
    metric="accuracy",
)
project = train_project(
    questions,
    inputs.folder / f"questions-{question_plan.steps}",
    question_plan,
    resume=True,
    callbacks=[visuals.Progress()],
)

lesson.conclude(
    min(project.scores.values()),
    at_least=50,
    then=f"It gets most new sentences exactly right. {project}",
    otherwise=f"In this run it has not learned the task yet. {project}",
)
visuals.attention_heatmap(
    project.pair.translator("question").trace("the black cat is very small"),
    "Live: statement to question",
)

# %% [markdown]
# Nobody told it about verbs. For its first word it attends ahead, to the verb or beyond, and after that it copies, stepping over the verb. The dual model has the harder job in principle: it has to find out where the subject ends, to put the verb back there.
#
# ## A worked project: German inflection
#
# Here is a whole term project, on real data. *Morphological inflection* goes from a *lemma*, a word's dictionary form, and some grammatical *tags* to the inflected form. Its inverse is *morphological analysis*.
#
# | Lemma and tags | Form | What the tags say |
# |---|---|---|
# | Hund N;DAT;PL | Hunden | noun, dative, plural |
# | Maus N;NOM;PL | Mäuse | noun, nominative, plural |
# | aufkochen V;IND;PST;3;SG | kochte auf | verb, indicative, past, third person, singular |
#
# Pairs like these need a linguist, but bare forms stand in any text. So **the question** is: with 1,000 pairs and some thousands of bare forms, does a dual method help? We set the target before we began: 80% of the test forms exactly right. The data is that of the CoNLL–SIGMORPHON 2017 shared task, with its official splits. It does not come with the course, so the results here are **recorded**.
#
# ### Step 1: look for leaks
#
# We take the bare forms from the task's larger training set. It has none of the test pairs, but it has *other forms* of over half of the test lemmas, and one form of an irregular verb gives away the stem of the others. No program that compares strings can see this leak, so we drop every row that has a validation or test lemma or form. That leaves 7,830 different forms of the 10,000 rows.
#
# ### Step 2: build the rival first
#
# The obvious rival has no neural network. For each set of tags, *suffix rules* count how the training words changed their endings, and change a new word as those were changed that end most like it. A second version, *rules with grammar*, got as much care as our model. It pools the tags that German inflects alike, moves a verb's particle such as *auf*, and prefers an output that ends like one of the bare forms. So it uses the same data as a dual method, and no duality. Both are in `dualkit/course/your_own_pair/rules.py`.
#
# ### Step 3: make the control strong
#
# Most of a form is its lemma, letter for letter, and lesson 4's model spends its few pairs on learning to spell. A *pointer-generator* (See and others 2017) can copy instead. At step $j$ a gate $g_j$, between 0 and 1, mixes the usual distribution over the vocabulary with the attention weights $\alpha_{ji}$ on the source tokens $x_i$:
#
# $$P(y_j = w) = (1 - g_j)\, P_\text{vocabulary}(w) + g_j \sum_{i:\, x_i = w} \alpha_{ji} .$$

# %%
figures.copying_diagram()

# %% [markdown]
# Our $g_j$ is the probability of copying; the paper's $p_\text{gen}$ is $1 - g_j$. In the figure the model has written *Hun*. It attends to the *d* with $\alpha = 0.8$, its gate is $0.9$, and its vocabulary gives *d* only $0.2$. So $P(d) = 0.1 \times 0.2 + 0.9 \times 0.8 = 0.74$. After the *d* it should shut the gate, and generate the ending *en*.
#
# Ours is the kind `"copying"`. It is your `LookBack` with an encoder that reads both ways, the mixture above, and one more term in the attention scores: a learned bonus for a source position whose preceding tokens equal the last ones written, since a copy that is under way would go on from there. Both arms, the control and the method, get this model.

# %%
visuals.show_source(copying.PointerGenerator.decode)

# %%
visuals.show_source(copying.PointerGenerator.shares, copying.MixtureOutput.log_probs)

# %% [markdown]
# ### Step 4: tune on validation data, and test once
#
# We chose the model, the rules and the methods on the validation pairs alone. One command then ran everything. (`docs/project.md` has the download, and the few lines that make `forms.txt` and `rivals.py`.)
#
# ```sh
# dualkit compare --pairs german-train-medium --validation german-dev \
#     --test german-uncovered-test --columns 1+3 2 --keep-splits \
#     --languages lemma form --units tagged characters --unpaired form=forms.txt \
#     --kind copying --metric accuracy --set learning_rate=0.01,0.02 --plugin rivals.py \
#     --methods self-training,back-translation,dual-inference,back-translation+dual-inference \
#     --out inflection
# ```
#
# `--columns 1+3 2` joins a lemma and its tags into one side, and the unit `tagged` makes each tag one token. `--keep-splits` keeps the published splits, so that our scores can stand beside those of papers. Back-translation analyses the bare forms, and trains inflection on the synthetic pairs. Dual inference reranks the beam by the noisy channel, with the analysis model and a language model of the forms. Self-training, in which a model learns from its own confident outputs, uses no duality. Since the bare forms are sources only for analysis, that is where it can help.

# %%
results.inflection_chart()

# %%
results.inflection_table()

# %% [markdown]
# ### Step 5: say what you found
#
# **The target is met.** Back-translation with dual inference, which we chose by its validation score, gets 82.0% of the test forms right. That is five points above the plain suffix rules, and the interval of that gain is far from zero. A careless report would stop here. A careful one goes on:
#
# - **The control meets the target too,** with 80.6%. With the same plan, lesson 4's model got 76.6% in a single run. One run is thin evidence, but it suggests that the larger step was the copying model, which has nothing to do with duality.
# - **The gain from duality is not established.** It is 1.5 points, with an interval from −0.5 to +3.7. Look at the seeds: back-translation gained nearly four points in one, and in the other two its second stage never beat the warm start on the validation pairs. Had we run the lucky seed alone, we would have reported a clear win.
# - **The rules with grammar are as good,** at 82.4%, with no neural network. We cannot tell them from our best method, and they have the higher mean.
#
# Why does back-translation add so little? A likely reason is that its synthetic pairs are wrong just where they would be news. The analysis model finds the right lemma for about three forms in four, and changed stems, which inflection gets wrong, are among its usual mistakes. Its score in the lower panel is far lower still, about 30%, because the tags must be right too, and a form seldom settles them: *Tassen* is the plural in all four cases.
#
# So our report says: *a pointer-generator reaches 80%; dual methods may add a point or two, which three seeds cannot confirm; and good rules do as well.* That is a sound result, and it tells the next student what to try: more seeds, fewer pairs, or a language with more irregular forms.
#
# ## Through a pivot
#
# With $N$ languages there are $N(N-1)$ directions, and for most of them nobody has pairs. Many languages have no parallel text at all, and lesson 19 asks what can be done then. Of those that have some, it is most often with English, so go through that: German → English → French. The language in the middle is the *pivot*, and the method is *pivot translation*.
#
# ### Exercise 4: a chain of translators
#
# Pass a list of texts through any number of translators, in order.
#
# <details><summary>Hint</summary>
#
# `translator.translate(texts)` takes a list and gives a list.
#
# </details>


# %% tags=["exercise"]
def chain(translators, texts):
    """A list of translators and a list of texts → what the last translator writes."""
    raise NotImplementedError


# %% tags=["solution"]
def chain(translators, texts):
    """A list of translators and a list of texts → what the last translator writes."""
    for translator in translators:
        texts = translator.translate(texts)
    return texts


# %%
print(chain_solved := exercises.check_chain(chain))

# %% [markdown]
# The course has an English–German and an English–French pair, and has never trained on German with French. We try the chain on twelve captions that we wrote in all three languages, or at full scale on Multi30k's test set.

# %% tags=["live"]
to_english = load_pair("multi30k-en-de", lesson.device).translator("en")
to_french = load_pair("multi30k-en-fr", lesson.device).translator("fr")
german, english, french = example.three_languages(real=SCALE == "full")

pivot = to_english.translate(german)
if chain_solved:
    chained = chain([to_english, to_french], german)
else:
    chained = to_french.translate(pivot)
direct = to_french.translate(english)
difference = evaluation.paired_bootstrap(chained, direct, french)
print("From German, against the true English:", difference)
visuals.Table(["German", "the pivot", "French"], list(zip(german, pivot, chained))[:5])

# %% [markdown]
# It works, with flaws that a direct model need not have. In the third row, *Freundin* is a friend who is a woman. French can say that, with *une amie*, but the English "friend" did not carry it. And look at the interval: twelve sentences cannot even tell us the sign of the difference. Here are all 1,000 test captions, **recorded**.

# %%
results.pivot_chart()

# %% [markdown]
# The chain loses 17 BLEU points against starting from the true English. One cause is *error propagation*: the second model cannot see the German, so it translates every mistake of the first. Not all of the loss is error, though. The French references were translated from the English captions, so a pivot that says the same in other words is marked down too.
#
# ### From Persian
#
# The example of Beigy's lecture, which this course follows, is Persian→English→French, and there the first link is the trouble: Tatoeba's Persian file has only 3,179 pairs. With that file, and any English text of your own, the chain is two commands in a terminal:
#
# ```sh
# dualkit train --pairs pes.txt --languages en fa --unpaired en=english.txt --method back-translation --out persian
# dualkit translate --model persian --to en mine.txt | dualkit translate --model everyday-en-fr --to fr
# ```
#
# Here is that plan **recorded**, with and without 30,000 monolingual English sentences, on 300 that Tatoeba has in all three languages.

# %%
results.persian_table()

# %% [markdown]
# So few pairs buy very little. At about 10 BLEU, this is no translator to rely on. Back-translating the monolingual English adds two or three points on every seed, and over half of that survives the second link. But the second link alone, from the true English, scores about 42. **The weakest link sets the score**, and that is where more pairs should go.
#
# ## Project ideas
#
# Each of these is a question that can be settled in a week, with a control, a rival that uses no duality, three seeds and an interval.
#
# 1. **A language that you know.** Take 3,000 pairs from Tatoeba and find monolingual data. Which method gains most? Read 50 outputs, and say whether you agree with BLEU.
# 2. **Domain mismatch.** Back-translate from news, or from a novel, and test on everyday sentences. How far from the test's domain may the monolingual data be before it stops helping?
# 3. **Make the reward count.** On captions we found no gain from the dual game's policy gradient, and [lesson 13](13_reward.ipynb) says what it needs. Give it that on a task of your own, against `writer_step=0`.
# 4. **Where does tying stop paying?** Plot its gain against the number of pairs. Does it differ between close languages and distant ones?
# 5. **Close the triangle.** Use the pivot to make synthetic German–French pairs, and train a direct model on them. That is distillation. Can the student model beat the chain that taught it?
# 6. **Another duality.** Digits ↔ number words, a date in two formats, text with and without its accents, a formula ↔ its expansion. Choose one in which one direction loses information, and see what that does to the round trip.
# 7. **Inflection in another language.** The shared task has many more. Write its suffix rules first. Is there a language, or a number of pairs, at which a dual method beats them clearly?
#
# ## Summary
#
# - Read the report of what was dropped, and plot the lengths, before you train.
# - Split by families of sentences, not by rows.
# - `compare` runs the control and the baselines, gives each arm the same tuning on validation data, and puts an interval on each difference.
# - Work as hard on the simplest rival as on your method, and report whichever wins.
# - A model of your own is three methods and a name.
# - A new task is a list of pairs. A new direction can be a chain, and loses something at each link.
#
# ## Reading
#
# - The course's page *Your own data*, `docs/your-data.md`: every format, option and limit, and training on several GPUs. *A worked project*, `docs/project.md`, has the inflection project's commands.
# - Luong, Pham and Manning (2015), *Effective Approaches to Attention-based Neural Machine Translation*.
# - See, Liu and Manning (2017), *Get To The Point: Summarization with Pointer-Generator Networks*.
# - Cotterell and others (2017), *CoNLL-SIGMORPHON 2017 Shared Task: Universal Morphological Reinflection in 52 Languages*.
# - Koehn and Knowles (2017), *Six Challenges for Neural Machine Translation*: what goes wrong on other people's data.
# - Sennrich and Zhang (2019), *Revisiting Low-Resource Neural Machine Translation*: how much a well-tuned baseline matters.
# - Qin (2020), *Dual Learning*: a book on the whole field.
#
# **Next:** one result of this course is still a puzzle. [Lesson 13](13_reward.ipynb) asks: *is the policy gradient useless, or did we try it in the wrong place?*
