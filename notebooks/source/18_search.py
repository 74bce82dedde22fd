# %% [markdown]
# # 18. Retrieval and query generation
#
# **Is a model that generates queries also a search engine?**
#
# *Retrieval* leads from a query to a document. An advertiser, or an author who wants to be found, needs the reverse: *query generation*, from a document to the queries that should lead to it. That is the last of lesson 1's five dual pairs. In this lesson Bayes' rule turns a query generator into a ranker with no training, and the two models rank together. We set them against the rivals that a search engineer would try first, and test whether synthetic queries can improve a retriever. Then we look back over Parts 1 and 2.
#
# - **You need:** Bayes' rule and dual inference from lessons 8 and 10, and lesson 17's round-trip filter.
# - **You will be able to:** compute BM25, measure a ranking, retrieve with a bi-encoder and rerank by query likelihood or with a cross-encoder, train a bi-encoder with a contrastive loss, and judge a dual method against its strongest rival.
# - **Time:** about 100 minutes, of which the computer needs one.
# - **Downloads:** a cross-encoder (91 MB); and FLAN-T5-small (308 MB) and MiniLM (91 MB), unless lesson 17 has fetched them.

# %% tags=["live"]
import math
import os

import torch

from dualkit import exercises, retrieval, visuals
from dualkit.course.common.summary import course_table
from dualkit.course.lesson import start
from dualkit.course.search import figures, results, widgets
from dualkit.retrieval import CrossEncoder, Matcher, Matching, Suggester, load_ranker
from dualkit.retrieval.rankers import stock_matcher, stock_suggester
from dualkit.training import Schedule

# In this lesson, "full" is only a little larger than "quick".
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    extra="search",
    full="Little changes: six times as many synthetic queries, and 200 updates in "
    "place of 24. It needs no GPU.",
)

# %% [markdown]
# ## BM25: ranking by shared words
#
# The classic ranker is **BM25**. It learns nothing, and has been hard to beat for thirty years. A document $d$, which we also call a *passage*, scores for each term $t$ that it shares with the query $q$:
#
# $$\text{BM25}(q, d) = \sum_{t \in q} \text{idf}(t) \, \frac{\text{tf}}{\text{tf} + k_1 \left(1 - b + b \, \dfrac{|d|}{\bar{L}}\right)}, \qquad \text{idf}(t) = \log\left(1 + \frac{N - n_t + \frac12}{n_t + \frac12}\right).$$
#
# - The *inverse document frequency*, idf, makes a rare term count more. There are $N$ documents, and $n_t$ of them contain $t$.
# - The *term frequency*, tf, is how often $t$ stands in $d$. The fraction rises with it, but never reaches 1, so each repetition adds less. The constant $k_1$ says how soon it levels off.
# - $|d|$ is the document's number of terms, and $\bar{L}$ is the mean of that. A long document contains more terms by chance, and $b$ says how much it is marked down.
#
# We take $k_1 = 0.9$ and $b = 0.4$. Many books multiply the whole by $k_1 + 1$, which changes no ranking.
#
# ### By hand
#
# The documents are "red boats sail", "red red kites fly high" and "cats nap", so $N = 3$ and $\bar{L} = 10/3$. The query is "red boats". Two documents have "red", so its idf is $\log(1 + 1.5/2.5) = 0.47$. Only one has "boats", whose idf is 0.98.
#
# The first document has each term once. Its fraction is $1 / (1 + 0.9 \cdot 0.96) = 0.536$ for both, so it scores $(0.47 + 0.98) \cdot 0.536 = 0.78$. The second has "red" twice and is longer: $0.47 \cdot 2 / (2 + 0.9 \cdot 1.2) = 0.31$. The third scores 0. Here is the formula in code, beside the package's ranker, which is a function from a query and passages to their scores.


# %%
def bm25_scores(query, documents, k1=0.9, b=0.4):
    """The query and each document are lists of terms."""
    mean_length = sum(map(len, documents)) / len(documents)
    scores = [0.0] * len(documents)
    for term in query:
        n = sum(term in document for document in documents)
        idf = math.log(1 + (len(documents) - n + 0.5) / (n + 0.5))
        for number, document in enumerate(documents):
            tf = document.count(term)
            length_factor = 1 - b + b * len(document) / mean_length
            scores[number] += idf * tf / (tf + k1 * length_factor)
    return scores


bm25 = load_ranker("bm25")
toy = ["red boats sail", "red red kites fly high", "cats nap"]
by_formula = bm25_scores(["red", "boats"], [text.split() for text in toy])
visuals.Table(
    ["document", "by the formula", "by the package"],
    list(zip(toy, by_formula, bm25("red boats", toy))),
    digits=2,
)

# %% [markdown]
# The package's terms are lower-cased word *stems*, so that "boat" finds "boats". But no stem leads from one word to another with the same meaning, which is called *vocabulary mismatch*. Here is a small guide to an invented island, and what visitors might ask it. Query number $n$ is answered by passage number $n$, and the last four passages answer none.

# %%
guide = {
    "When does the first boat leave?": (
        "The earliest ferry sails at seven in the morning."
    ),
    "How much is a ticket for the ferry?": "A return crossing costs twelve pounds.",
    "Can I bring my dog?": "Pets are welcome, but must stay on a lead.",
    "Where can I get something to eat?": "The old kitchen serves soup and sandwiches.",
    "Who built the lighthouse?": (
        "The lighthouse was designed by the engineer Ingrid Voss."
    ),
    "When was the lighthouse built?": "Work on the tower was finished in 1874.",
    "Where do the puffins nest?": "Puffins nest on the northern cliffs.",
    "What do the puffins eat?": (
        "The birds feed on sand eels, which they catch far out at sea."
    ),
    "Can I stay overnight?": (
        "Two rooms in the keepers' cottage can be rented by the night."
    ),
    "What if I get hurt?": "The warden has a first-aid kit, and can call a helicopter.",
}
distractors = [
    "The ferry was repainted last spring, and the ticket office has moved.",
    "The lighthouse can be seen from the boat on a clear day.",
    "Postcards of puffins are sold in the museum.",
    "Please do not eat the wild mushrooms.",
]
queries = list(guide)
passages = [*guide.values(), *distractors]
right_passages = list(range(len(queries)))


def score_table(ranker):
    """The ranker's scores, [queries, passages]."""
    return torch.tensor([ranker(query, passages) for query in queries])


figures.scores_picture({"BM25": score_table(bm25)}, queries, right_passages)

# %% [markdown]
# Each row is a query, and the darker a cell, the higher that passage ranks. A perfect ranker would be darkest in the red frames. BM25 is not, because visitors say "dog" where the guide says "pets". It is often drawn to the last columns, which have the query's words and no answer. We wrote the guide to show this, so it is unfair to BM25. The real test comes later.
#
# ### Measuring a ranking
#
# *Top-1* is the share of queries whose right passage comes first. The **mean reciprocal rank**, MRR, gives part marks: 1 for first place, ½ for second, ⅓ for third. If three queries have their passage in places 1, 2 and 4, then top-1 is 33%, and
#
# $$\text{MRR} = \tfrac13 \big(1 + \tfrac12 + \tfrac14\big) = 0.58.$$
#
# ### Exercise 1: the mean reciprocal rank
#
# Each row of `scores` is a query, and a higher score ranks a passage earlier. `right` has the number of each query's right passage. Return the MRR.
#
# <details><summary>Hint</summary>
#
# You need not sort. If a passage is third, how many passages have a higher score?
#
# </details>


# %% tags=["exercise"]
def mean_reciprocal_rank(scores, right):
    """scores [queries, passages], with no ties; the right passages [queries] → MRR."""
    raise NotImplementedError


# %% tags=["solution"]
def mean_reciprocal_rank(scores, right):
    """scores [queries, passages], with no ties; the right passages [queries] → MRR."""
    ranks = 1 + (scores > scores.gather(1, right[:, None])).sum(dim=1)
    return float((1 / ranks).mean())


# %%
exercises.check_mean_reciprocal_rank(mean_reciprocal_rank)

# %% [markdown]
# ## Two neural rankers
#
# We have two pretrained models, one for each direction.

# %%
figures.two_rankers_diagram()

# %% [markdown]
# ### The bi-encoder
#
# A **bi-encoder** encodes the query and the document separately, each as one vector, and searching with such vectors is called *dense retrieval*. Ours is MiniLM, lesson 17's student model, now at the job that it was made for. The package calls it `Matcher`. It takes the mean of a text's token states, which is called *mean pooling*, and scales that to length 1.

# %%
visuals.show_source(Matcher.forward)

# %% [markdown]
# With $u_q$ for the query's vector and $v_d$ for a document's,
#
# $$P(d \mid q) = \frac{\exp(20\, u_q \cdot v_d)}{\sum_{d'} \exp(20\, u_q \cdot v_{d'})}.$$
#
# The product is a cosine, from −1 to 1, and the factor 20 lets the softmax make a sharp choice. Papers write it as a *temperature* of 0.05. The documents' vectors are computed once and kept, as the *index*. A search is then one matrix product, even among millions.
#
# ### The query generator
#
# The **query generator** is FLAN-T5-small, with the prompt "Write a question about this sentence: ". The package calls it `Suggester`. It is lesson 14's `Player`, with that prompt as its prefix, and it scores a query by teacher forcing.

# %%
visuals.show_source(Suggester.__init__, Suggester.log_probs)

# %% [markdown]
# This score, $\log P(q \mid d) = \sum_j \log P(q_j \mid q_{<j}, d)$, is the **query likelihood**. Nobody made the generator for searching. But Bayes' rule says
#
# $$P(d \mid q) = \frac{P(q \mid d)\, P(d)}{\sum_{d'} P(q \mid d')\, P(d')}.$$
#
# The prior $P(d)$ is how often a document is wanted at all. We know nothing about that, and take it to be uniform. So the best document is the one that makes the query likeliest. Lesson 10 classified digits in just this way, with a model that could only draw them.

# %% tags=["live"]
generator = stock_suggester()
figures.words_picture(generator, queries[1], [passages[1], distractors[0]])

# %% [markdown]
# Each bar is one token of the query, and shorter is likelier. The blue passage is the right one. After it, "How much is" costs little: the generator expects a question about a price. But it finds "ticket" and "ferry" far likelier after the other passage, which has those very words, and here that decides the sum. So the query likelihood reflects what *kind* of question a passage answers, and it also rewards shared words.
#
# ### Exercise 2: rank by query likelihood
#
# Turn a table of query likelihoods, with a row for each query, into $P(d \mid q)$. You get logarithms, and a prior that need not be uniform. Return probabilities.
#
# <details><summary>Hint</summary>
#
# Write Bayes' rule in logarithms first. Its denominator only makes each query's row add up to 1.
#
# </details>


# %% tags=["exercise"]
def by_suggesting(log_likelihoods, log_prior):
    """log P(q | d) [Q, D] and log P(d) [D] → P(d | q), [Q, D]."""
    raise NotImplementedError


# %% tags=["solution"]
def by_suggesting(log_likelihoods, log_prior):
    """log P(q | d) [Q, D] and log P(d) [D] → P(d | q), [Q, D]."""
    return (log_likelihoods + log_prior).softmax(dim=1)


# %%
bayes_solved = exercises.check_by_suggesting(by_suggesting)
bayes_solved

# %% [markdown]
# ### Both together
#
# We now have two estimates of the same $P(d \mid q)$. Dual inference, or noisy channel reranking, takes a weighted mean of their logarithms, with the weight $w$ for the query likelihood:
#
# $$\text{score}(d) = (1 - w) \log P(d \mid q) + w \log P(q \mid d).$$
#
# The package's `both_ways` computes it, with $w = 0.1$. If you solved the exercise, the middle panel is ranked by *your* function.

# %% tags=["live"]
similarities = score_table(load_ranker("matcher"))
likelihoods = score_table(load_ranker("suggester"))
if bayes_solved:
    uniform_prior = torch.zeros(len(passages)).log_softmax(dim=0)
    likelihoods = by_suggesting(likelihoods.double(), uniform_prior).log()

tables = {
    "bi-encoder": similarities,
    "query likelihood": likelihoods,
    "dual inference": retrieval.both_ways(similarities, likelihoods),
}
figures.scores_picture(tables, queries, right_passages)

# %% [markdown]
# Both models do better than BM25 on this guide. But compare the rows in which they fail. The bi-encoder misses three queries: the ticket's price, when the lighthouse was built, and what puffins eat. The query likelihood misses **the same three**, and two more. In each of the three, both put first a passage that has the query's words and no answer, and twice it is the very same passage.
#
# A mean of two scores helps where the models make different mistakes. It cannot help where both put the same wrong passage first. Here the generator is never right where the bi-encoder is wrong, and dual inference repairs none of its mistakes. But ten queries that were written to mislead cannot settle the matter. For that we need hundreds of real ones, and a way to search that is fast enough.
#
# ### Exercise 3: retrieve, and then rerank
#
# The generator has to read a passage again for every query, which is far too slow for a large collection. So search engines work in stages. A fast model *retrieves* a shortlist, and a slow one *reranks* it. Write such a search.
#
# 1. Compute the bi-encoder's $\log P(d \mid q)$ over all the passages. `index` has their vectors, and `bi_encoder.vectors(a list of texts)` gives one row for each text.
# 2. Keep the `k` likeliest.
# 3. Get the query likelihood of those alone. `generator.log_probs(a list of queries, a list of passages)` gives a list of numbers, one for each query with its passage.
# 4. Return a list of `(passage, score)`, with the score of dual inference, best first.
#
# <details><summary>Hint</summary>
#
# After step 2 there are two numberings: a passage's place in the index, and its place in the shortlist. Each of the two scores goes by one of them.
#
# </details>


# %% tags=["exercise"]
def retrieve_and_rerank(query, passages, index, bi_encoder, generator, k, weight):
    """A text, a list of texts and their vectors [passages, E] → k of (text, score)."""
    raise NotImplementedError


# %% tags=["solution"]
def retrieve_and_rerank(query, passages, index, bi_encoder, generator, k, weight):
    """A text, a list of texts and their vectors [passages, E] → k of (text, score)."""
    # The bi-encoder scores every passage, in one matrix product.
    query_vector = bi_encoder.vectors([query])[0]
    log_posteriors = (20 * index @ query_vector).log_softmax(dim=0)  # log P(d | q)
    shortlist = log_posteriors.argsort(descending=True)[:k]

    # The generator reads only the shortlist.
    texts = [passages[n] for n in shortlist]
    log_likelihoods = generator.log_probs([query] * len(texts), texts)  # log P(q | d)

    hits = []
    for n, log_likelihood in zip(shortlist, log_likelihoods):
        score = (1 - weight) * float(log_posteriors[n]) + weight * log_likelihood
        hits.append((passages[n], score))
    return sorted(hits, key=lambda hit: hit[1], reverse=True)


# %%
search_solved = exercises.check_retrieve_and_rerank(retrieve_and_rerank)
search_solved

# %% [markdown]
# Now the two real models search the guide, through your function if it has passed, and otherwise through the package's `Index`. Both rerank a shortlist of ten, though an `Index` draws it up with the help of BM25, as you will see next.

# %% tags=["live"]
index = retrieval.Index(passages)
my_query = "How much is a ticket for the ferry?"
if search_solved:
    hits = retrieve_and_rerank(
        my_query,
        index.passages,
        index.vectors,
        bi_encoder=stock_matcher(),
        generator=generator,
        k=10,
        weight=0.1,
    )
else:
    hits = index.search(my_query, "dual")
top_hits = [(text, float(score)) for text, score in hits[:4]]
visuals.Table([my_query, "score"], top_hits, digits=2)

# %% [markdown]
# The ticket office comes first, as in the figure, and the price only third. Put in a query of your own. Whatever the first stage leaves off its shortlist, the second can never bring back.
#
# ## Two rivals with no duality
#
# It is not enough for dual inference to beat the bi-encoder, or BM25. Someone who builds a search engine would try two other things first, and neither needs a generator.
#
# ### The hybrid
#
# BM25 is exact about names and numbers, and the bi-encoder knows synonyms. A **hybrid** adds the two:
#
# $$\text{score}(d) = 3.93 \, \frac{\text{BM25}(q, d)}{\max_{d'} \text{BM25}(q, d')} + 0.67 \, \log P(d \mid q).$$
#
# BM25's scores grow with the length of the query, so we divide by the best one. The two weights were fitted on real questions. A common way to do without weights is *reciprocal rank fusion*, in which each ranker gives a passage $1 / (60 + \text{its rank})$. Either is as fast as the bi-encoder, and so can serve as the first stage.
#
# ### The cross-encoder
#
# A **cross-encoder** reads the query and the passage as one text, so that every token of the one can attend to every token of the other. It ends in a single number, the logit that the passage is relevant. Like the generator, it needs a pass for every pair, and so it reranks. Unlike the generator, it was trained for this very job, on queries to the Bing search engine with passages marked as relevant (MS MARCO). Ours is the size of the bi-encoder, under a third of the generator's.

# %%
visuals.show_source(CrossEncoder.forward)

# %% tags=["live"]
rivals = {name: score_table(load_ranker(name)) for name in ("hybrid", "cross-encoder")}
figures.scores_picture(rivals, queries, right_passages)

# %% [markdown]
# The guide was written to mislead BM25, and here BM25 drags the hybrid below the bi-encoder alone. The cross-encoder is the first ranker to find the ticket's price, but it too misses when the lighthouse was built and what puffins eat. On ten such queries it is no better than the bi-encoder. Now for real ones.
#
# ## On real questions
#
# We use two sets of questions that people wrote about Wikipedia. In both, the task is to find a sentence that answers the question.
#
# - **SelQA** gives each question the sentences of one section, about twelve. Half of its articles are our *development set*, on which every weight is chosen. The other half give 813 test questions and 7,314 sentences.
# - **SQuADShifts**, from lesson 17, gives each a paragraph of about five sentences, which we also call its section. We draw 400 questions, and *tune nothing* on them. They show whether a result holds when the questions come from other people.
#
# A question is ranked within its own section, or among all the sentences of its set. Among all, every reranker gets **the same shortlist**, the hybrid's best ten. Otherwise we could not tell a better reranker from a better shortlist. First, the weight of dual inference.

# %%
results.weight_chart()

# %% [markdown]
# The curve is the mean log-probability that the mixture gives to the right sentence, within its section. For each $w$, the scores are first divided by the temperature that suits them best, so that no weight loses just for being too sure. Its left end is the bi-encoder alone, and its right end the query likelihood. By this measure a mixture beats both, and the best has $w = 0.1$. That gives the generator more of a say than it seems, since its scores are sums over a whole query, and lie much further apart.
#
# The other mixtures have their weights fitted to the same measure, on the same questions. A "+" in the **recorded** table means such a weighted sum. The first row is the usual BM25, which drops common *stop words* such as "the", and our comparisons are with that one. It cannot tell "vitamin A" from "vitamin C", so the package's, in the second row, keeps all words. Within a section, the package's also counts its idf in that section alone.

# %%
results.rankers_table()

# %% [markdown]
# All the rankers answer the same questions, so their paired differences are the sharpest test, as in lesson 3. A hollow dot marks an interval that holds zero.

# %%
results.leads_chart()

# %% [markdown]
# Against BM25, dual inference is clearly ahead in one test of the four, and cannot be told from it in the others. It is behind the hybrid in three, although the hybrid is far cheaper. And **the cross-encoder beats it everywhere**, by 5 to 9 points. Nor does the mixture ever beat the query likelihood alone. Among all of SQuADShifts' sentences it is 7 points worse than that, so a weight that was chosen on one set of questions need not suit another.
#
# That compares whole rankers. The question of this course is narrower: what does the *reverse direction* add? So take three forward models, from the weakest to the strongest, and add the query likelihood to each. The table has the points of top-1 that this gains, with 95% intervals.

# %%
results.generator_adds_table()

# %% [markdown]
# The reverse direction adds 2 to 7 points to the bi-encoder, 1 to 5 to the hybrid, and **nothing once the cross-encoder is in the sum**. That suggests what the generator was contributing. It reads the query and the passage *together*, word by word, which a bi-encoder never does. Once the forward model does that too, the other direction adds nothing that we can measure. Lesson 16 pointed the same way: the gain fell from 27 points to 2 when the captioner got better.
#
# So `load_ranker()` with no name gives the cross-encoder. We chose it before testing, by the first table's last column: the cheapest ranker within one standard error of the best on the development set.
#
# ### What the models had seen
#
# SelQA and SQuADShifts are not in the published training data of the generator, the bi-encoder or the cross-encoder, though all three may have read the Wikipedia pages. But the generator and the bi-encoder were both trained on SQuAD, and SQuADShifts was collected in just the way that SQuAD was, so it has the kind of question that they know. The cross-encoder lists only MS MARCO. On the other hand, ranking is the one job that it was trained for. The generator met labels of relevance only among many other tasks, such as QNLI, which asks whether a sentence answers a question. So we have compared the tools that you can download, and not two designs with the same training. And both of our sets are English questions about Wikipedia. On your own documents, always run BM25 beside the others.
#
# ## Synthetic queries
#
# So far nothing was trained. Now let the generator write training data, as in lesson 17. It has the same fault here: much of what it writes is vague, or about something else. So we filter by round-trip consistency again. A query passes if it *retrieves its own passage* among all the others.

# %% tags=["live"]
figures.suggestions_picture(index, passages[11], count=6)

# %% [markdown]
# Beside each query is the bi-encoder's probability of getting back to this passage. Now read the green ones. Some are poor English, or ask what the passage does not say, and they come back almost surely all the same, because they repeat its words. The round trip tests whether a query *points to* its passage. It does not test whether anyone would ask it, or whether the passage answers it.
#
# In the recorded run, a query is kept if the bi-encoder puts its sentence first among SelQA's 7,314.

# %%
results.filter_table()

# %% [markdown]
# BM25 finds the sentence for three in four of the kept queries, and for one in four of the dropped. It is tempting to call the kept ones better. But BM25 counts only shared words, so this shows only that the filter favours *word overlap*, and a copy of the sentence would score best of all.
#
# To learn whether they are good *questions*, we ask two models that took no part in writing or filtering them. Does the cross-encoder find the sentence relevant, with a logit above 0? And does a QA model, DistilBERT trained on SQuAD, find a clear answer in it, giving one span more than half of its probability? A model can be fooled too, so three rows test the measures themselves. People's questions should score high. The same questions beside another sentence of their section should score low, and so should words that are merely copied from the right one.

# %%
results.query_quality_table()

# %% [markdown]
# The test rows show that neither measure is enough alone. Copied words are all "relevant", and the QA model finds an answer in a third of the *wrong* sentences. Only real questions score high on both. The kept queries come close to them, and share no more words with their sentence than people's do. Most of the dropped ones are not relevant to their sentence. So the filter picks the more relevant queries, by the cross-encoder's judgement. The QA model cannot tell the kept from the dropped. The filter also picks easy ones: BM25 finds 77% of them, and 68% of the real test questions.
#
# The last test of a query is whether it is of any use. Each query with its passage is a synthetic training pair for the bi-encoder. That is back-translation once more, and it needs no real query at all.
#
# ### Exercise 4: the contrastive loss
#
# For a batch of $B$ queries $q_n$, each with its own passage $d_n$, the loss is
#
# $$\mathcal{L} = -\frac1B \sum_{n=1}^{B} \log P(d_n \mid q_n),$$
#
# with the bi-encoder's $P(d \mid q)$ from above. It is called a **contrastive loss**, or InfoNCE, because it pulls a query's vector towards its own passage, the *positive*, and pushes it away from the others, the *negatives*. With a large collection, the negatives are usually just the other passages of the batch. Ours are all the rest of the index.
#
# <details><summary>Hint</summary>
#
# This is a classifier with one class for each passage. What are its logits, and what are its labels?
#
# </details>


# %% tags=["exercise"]
def matching_loss(queries, index, places):
    """Unit vectors [B, E] and [passages, E], and each query's passage [B] → loss."""
    raise NotImplementedError


# %% tags=["solution"]
def matching_loss(queries, index, places):
    """Unit vectors [B, E] and [passages, E], and each query's passage [B] → loss."""
    log_probs = (20 * queries @ index.T).log_softmax(dim=1)
    return -log_probs.gather(1, places[:, None]).mean()


# %%
loss_solved = exercises.check_matching_loss(matching_loss)
loss_solved

# %% [markdown]
# The package's objective is called `Matching`. Read it once you have tried your own.

# %%
visuals.show_source(Matching.forward, Matching.loss)

# %% [markdown]
# We train only the encoding of queries, so that the index stays as it is. We watch the loss on two sets that it does not train on: two more synthetic queries for each passage, and the guide's ten.


# %% tags=["live"]
class YourMatching(Matching):
    def loss(self, queries, index, places):
        return matching_loss(queries, index, places)


draws = lesson.pick(quick=8, full=48)
generated = generator.suggest(passages, count=draws, seed=lesson.seed)

# An example is a query, and the number of its passage.
training_examples = []
held_out_examples = []
for number, texts in enumerate(generated):
    held_out_examples.extend((text, number) for text in texts[:2])
    training_examples.extend((text, number) for text in texts[2:])
watched = {
    "held-out synthetic queries": held_out_examples,
    "the guide's queries": list(zip(queries, right_passages)),
}

# %% tags=["live"]
bi_encoder = Matcher()
if loss_solved:
    objective = YourMatching(bi_encoder, index.vectors)
else:
    objective = Matching(bi_encoder, index.vectors)


def watched_losses():
    # The loop asks for a score to choose weights by, but we keep the last ones.
    losses = {"score": 0.0}
    for name, examples in watched.items():
        texts, places = zip(*examples)
        log_probs = bi_encoder.log_probs(texts, index.vectors)
        losses[name] = -float(log_probs[range(len(texts)), places].mean())
    return losses


history = lesson.train(
    objective,
    objective.batches(training_examples, size=16, seed=lesson.seed),
    Schedule(lesson.steps(quick=24, full=200), 3e-5, validations=6, seed=lesson.seed),
    validate=watched_losses,
    callbacks=[visuals.Progress()],
    guard=True,
    keep="last",
)
curves = {name: history.curve(name) for name in watched}
visuals.line_chart(
    curves,
    x_label="updates",
    y_label="−log P(right passage), nats",
    title=f"Live: training on {len(training_examples)} synthetic queries",
)

# %% tags=["live"]
first_losses = []
for name, (_, values) in curves.items():
    print(f"On {name}, the loss went from {values[0]:.2f} to {values[-1]:.2f}.")
    first_losses.append(values[0])

on_synthetic, on_guide = first_losses
lesson.conclude(
    on_guide - on_synthetic,
    at_least=0.3,
    then="Before any training, the synthetic queries were far easier than the guide's.",
    otherwise="In this run, the synthetic queries were about as hard as the guide's.",
)

# %% [markdown]
# Lower is better, and look at the levels. A synthetic query tends to be easy, because it reuses its passage's words. The guide's queries use other words, and practice on easy queries need not help with those. But ten queries can only show the machinery, so again we turn to the record. Its control makes the same updates with no generator: its "queries" are spans of words, cropped at random from the passages.
#
# The last two rows try the simplest use of all, *document expansion*, known as **doc2query**. Append each passage's synthetic queries to it in the index, and let BM25 search as before. If the generator thinks of "dog", the passage about pets can now be found. Their control is plain BM25.

# %%
results.teaching_table()

# %% [markdown]
# Neither helps. With synthetic queries the bi-encoder is two points *worse* than its control, which needs no generator, and filtering does not save it. BM25 stays where it was. Published work gains from both methods, with far larger generators, or with dozens of queries for each passage, where we have two, and train for only 60 updates. And MiniLM has already learned from a billion pairs, so it is not short of data. Those are likely reasons, and we have tested none of them.
#
# ## Search something of your own
#
# The widget searches our guide, the text of this course's lessons, or a text file of yours, of up to 400 kB and 10,000 lines. A line of notes is a passage, and so is a sentence of prose. Upload the file, or type its path. On Colab, drop the file into the Files pane and type its path, such as `/content/notes.txt`, since uploads of 1 MB or more get lost there.
#
# The bi-encoder would need a quarter of a minute or more to read all the lessons. So the widget puts one more stage in front of an `Index`: BM25 and sums of word embeddings, which need no pass through a network, make a shortlist of some forty sentences for the models to rank. That has a price. In a long text, a passage that shares no word with the query often misses the shortlist. An `Index` encodes everything once, and has no such gap.
#
# It starts with the cross-encoder. It also generates queries for the best passage, and shows the two with the best round trip. Choose the lessons, ask `why can a round trip be misleading?`, and compare the rankers.

# %% tags=["live"]
widgets.search_explorer(index, "Is there a place to sleep?")

# %% [markdown]
# Your file goes only to the machine that runs this notebook. If you save the notebook with its widgets' state, the file is saved in it too.
#
# ## Looking back on Parts 1 and 2
#
# You have now built all five of lesson 1's pairs. This table is made from the course's records. Each row has a method beside its own control and, where we tried one, beside the best rival that uses no duality. Compare within a row, and not down a column. The last three rows are from Part 3, and can wait until you get there.

# %%
course_table()

# %% [markdown]
# Read each row twice. The difference from the control says whether the method works. The rival says whether you need it. Four things run through the lessons so far.
#
# - **Of the dual methods that train, try back-translation first.** It is the simplest, and on translation it clearly beat its control. It is no sure thing: it gained nothing clear on inflection, and lost to its control in this lesson.
# - **Dual inference is cheap to try,** since it needs no training. It gains where the backward model knows something that the forward one does not. As you saw today, that can end when the forward model gets better.
# - **A policy gradient has to earn its cost.** It worked on digits. On translation the game did as well without it.
# - **Beating the control is not enough.** On digits, label spreading beat the game. Today a cross-encoder beat dual inference. Neither rival uses the reverse direction.
#
# These are small models on small data, and at another scale the order may change. What carries over is the way to find out: a control with the same start and updates, the best simple rival that uses no duality, several seeds, and a test that took no part in any choice.
#
# One thing never changed. Every lesson so far began from *some* pairs: a few thousand translations, thirty labelled digits, or a pretrained model that had learned from somebody else's. The round trip had only to improve two models that already knew roughly what goes with what. Part 3 takes those pairs away.
#
# ## Summary
#
# - BM25 adds up the query's terms, weighted by idf. A bi-encoder compares two vectors, and is trained by a contrastive loss. A hybrid adds the two. A cross-encoder reads the query and the passage together. Top-1 and MRR measure a ranking.
# - By Bayes' rule, a query generator is a ranker, through its query likelihood. It is slow, so it reranks a shortlist.
# - Dual inference improves a bi-encoder by 2 to 7 points of top-1. But a hybrid with BM25 does as well or better, and a cross-encoder beats both.
# - The stronger the forward model, the less the reverse direction adds. To a cross-encoder it added nothing.
# - Training on synthetic queries left the bi-encoder two points behind its control, with or without the filter, and doc2query gained nothing.
# - In Parts 1 and 2, the reverse direction helped most as a source of synthetic data and as a reranker, and on some tasks a simple rival beat both.
#
# ## Open questions
#
# - The cross-encoder needs labels of relevance, and a generator needs only passages with their questions. How many labels does it take before the cross-encoder wins? And would a generator a hundred times as large still add nothing to it?
# - Would a filter that keeps the *hard* queries, with few of their passage's words, make better training data?
#
# ## Reading
#
# - Robertson and Zaragoza (2009), *The Probabilistic Relevance Framework: BM25 and Beyond*.
# - Karpukhin and others (2020), *Dense Passage Retrieval for Open-Domain Question Answering*: bi-encoders and their contrastive loss.
# - Nogueira and Cho (2019), *Passage Re-ranking with BERT*: the cross-encoder.
# - Sachan and others (2022), *Improving Passage Retrieval with Zero-Shot Question Generation*. Ponte and Croft ranked by query likelihood in 1998, with counts of words.
# - Nogueira and others (2019), *Document Expansion by Query Prediction*, and Gospodinov and others (2023), *Doc2Query--: When Less is More*.
# - Dai and others (2023), *Promptagator*: a bi-encoder trained on synthetic queries that pass a round trip.
# - The data: Jurczyk, Zhai and Choi (2016), *SelQA*, under Apache 2.0; and SQuADShifts, by Miller, Krauth, Recht and Schmidt (2020).
# - The course's page *Question answering and retrieval*, in `docs/questions.md`.
#
# **Next:** [lesson 19](19_no_pairs.ipynb) has a pile of text in each of two languages, and not one translation. *Can two models learn to translate with no pairs at all?*
