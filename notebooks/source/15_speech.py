# %% [markdown]
# # 15. Speech recognition and synthesis: the speech chain
#
# **Can a speech recogniser and a text-to-speech model teach each other?**
#
# When you speak, you hear yourself, and correct what you say. Speech scientists call that loop the *speech chain*. It is the second of lesson 1's five dual pairs: **automatic speech recognition (ASR)** turns sound into words, and **text-to-speech (TTS)** turns words into sound. Recordings are cheap, and so is text. Only transcribing a recording takes someone's time. In this lesson we turn sound into tokens, so that everything you have built runs on it. Then we measure which model teaches which, and how much of the gain needs duality at all. Have headphones ready.
#
# - **You need:** attention from lesson 4, back-translation from lesson 5, dual inference from lesson 8, and the reconstruction reward from lessons 6 and 13.
# - **You will be able to:** compute and read a spectrogram, turn sound into discrete audio tokens and back, write a TTS model's log-likelihood and the speech chain's losses, and say which half of a dual method earns its gain.
# - **Time:** about 100 minutes, of which the computer needs four or five.
# - **Downloads:** the Free Spoken Digit Dataset, once (17 MB).

# %% tags=["live"]
import copy
import os
from dataclasses import replace

import torch

from dualkit import exercises, speech, visuals
from dualkit.corpora import BOS, PAD, Batches, pad
from dualkit.course.lesson import start
from dualkit.course.speech import figures, intelligibility, results, widgets
from dualkit.models import build_pair, load_pair
from dualkit.objectives import Outcome, Supervised
from dualkit.speech.digits import WORDS
from dualkit.speech.models import LogMelEmbedding, build_asr, build_tts
from dualkit.speech.spectra import describe, spectrogram
from dualkit.training import Schedule

# "quick" suits any laptop, and "full" is for a GPU.
SCALE = os.environ.get("DUALKIT_SCALE", "quick")
lesson = start(
    SCALE,
    extra="speech",
    full="The 60 labelled takes make six times as many strings, the warm start is "
    "twice as long, and the chain and its control are ten times as long.",
)

# %% [markdown]
# ## Too many numbers
#
# Our language has ten words, "zero" to "nine", and a sentence is one to four of them, like a PIN. The course ships a trained ASR and TTS model for it, the pair `spoken-digits`. Let it say something. A *clip* of sound is the air's pressure, measured 8,000 times a second, and each measurement is a *sample*.

# %% tags=["live"]
shipped = load_pair("spoken-digits", lesson.device)
clip = speech.tidy(speech.speak(shipped, ["six one four"], voice="jackson")[0])
print(f"Three words, and {len(clip):,} samples.")
figures.waveform_picture(clip, "“six one four”, synthesised")

# %% [markdown]
# You can count three words in the upper panel. The lower one is a close-up: a fast wave, which swells and fades about a hundred times a second. Each swell is one beat of the vocal folds, and the fast wave is the resonance of the mouth.
#
# Could we feed the samples to lesson 4's GRU? It would take some ten thousand steps for three words. Worse, a single sample means nothing. Delay the clip by one millisecond and nearly every number changes, though nobody could hear a difference. We want fewer numbers, which change only when the sound does.
#
# ## From a waveform to a spectrogram
#
# Cut the clip into short *frames*, and ask of each how much it has of every frequency. For a frame of $N$ samples $s_0, \dots, s_{N-1}$, the discrete Fourier transform answers that:
#
# $$S_k = \sum_{n=0}^{N-1} s_n \, e^{-2\pi i\, kn/N}.$$
#
# It compares the frame with a wave that swings $k$ times in it. $S_k$ is a complex number. Its *magnitude* $|S_k|$ says how strong that wave is, and its *phase* says where the wave starts. Doing this for every frame is the *short-time Fourier transform* (STFT), and its magnitudes are the **spectrogram**.
#
# ### By hand
#
# Take $N = 4$ and $k = 1$. The four factors are then $1, -i, -1, i$. For the frame $(1, 0, -1, 0)$, which swings once, $S_1 = 1 + 1 = 2$. Now delay it by one sample, to $(0, 1, 0, -1)$. Every number has changed, and $S_1 = -i - i = -2i$. But the magnitude is 2 again. The delay has gone into the phase, which we throw away.
#
# ### Exercise 1: a spectrogram
#
# A frame has `size` samples, and a new one starts every `hop` samples, so frames overlap. Cutting makes a click at both ends of a frame, so first fade it in and out: multiply it by `torch.hann_window(size)`. Return the magnitudes for $k$ from 0 to $N/2$. The others only mirror them.
#
# <details><summary>Hint</summary>
#
# First make a table with one frame in each row, by a loop or by a tensor's method for sliding windows. You need not write the sum: `torch.fft` has a transform for real input, which works on the last axis.
#
# </details>


# %% tags=["exercise"]
def spectra(samples, size, hop):
    """samples [n] → magnitudes [frames, size // 2 + 1]. Only full frames count."""
    raise NotImplementedError


# %% tags=["solution"]
def spectra(samples, size, hop):
    """samples [n] → magnitudes [frames, size // 2 + 1]. Only full frames count."""
    frames = samples.unfold(0, size, hop) * torch.hann_window(size)
    return torch.fft.rfft(frames).abs()


# %%
spectra_solved = exercises.check_spectra(spectra)
print(spectra_solved)

# %% [markdown]
# Our frames last 32 ms, which is 256 samples, and start every 8 ms. If you have solved the exercise, the next picture is drawn from *your* function.

# %% tags=["live", "yours"]
if spectra_solved:
    magnitudes = spectra(torch.tensor(clip), size=256, hop=64).numpy()
    title = "Your spectrogram"
else:
    magnitudes = spectrogram(clip)
    title = "The spectrogram"
figures.spectrogram_picture(magnitudes, title)

# %% [markdown]
# Time runs to the right, and frequency upwards. The dark bands are the mouth's resonances, the *formants*, and they tell the vowels apart. In "six" they lie flat and far apart. In "one" the dark region climbs, as the lips open.
#
# The lower panel pools the 129 frequencies into 32 *mel bands*. These are narrow at the bottom and wide at the top, since the ear tells low tones apart more finely than high ones. In both panels the shade is a logarithm, as loudness is. Such **log-mel features** are the usual input of an ASR model.
#
# The player shows how little we have lost. Its sound was made from the magnitudes alone, by the Griffin–Lim algorithm: guess the phases, build a waveform, measure that waveform's phases, and repeat. Whatever turns a spectrogram into a waveform is called a *vocoder*, and this is the simplest one.
#
# ## From a spectrogram to discrete audio tokens
#
# Our models write tokens, with a probability for each, so we give sound a vocabulary. Take segments of 32 ms from many recordings, and describe each by 64 numbers: the log-mel features of its two halves. Group them by k-means into 1,024 clusters, which needs no transcripts. The clusters' centres $c_1, \dots, c_K$ are the entries of a **codebook**.
#
# To *encode* a clip, replace the features $f_t$ of each segment by the number of the nearest entry:
#
# $$x_t = \arg\min_k \lVert f_t - c_k \rVert.$$
#
# That is *vector quantisation*, and the $x_t$ are **discrete audio tokens**. (Papers also call them discrete units.) To *decode* them, lay the entries' mean spectra end to end, and give those to the vocoder.
#
# ### Exercise 2: vector quantisation
#
# The rows of `stretches` are the segments' features, and those of `vectors` are the codebook. For each segment, return the number of the nearest entry, by Euclidean distance.
#
# <details><summary>Hint</summary>
#
# You need a table with a distance for every segment and every entry. Which of its two axes has to disappear, and do you want the smallest value along it, or its place?
#
# </details>


# %% tags=["exercise"]
def nearest_units(stretches, vectors):
    """Segments [T, D] and the codebook [K, D] → each one's nearest entry, [T]."""
    raise NotImplementedError


# %% tags=["solution"]
def nearest_units(stretches, vectors):
    """Segments [T, D] and the codebook [K, D] → each one's nearest entry, [T]."""
    return torch.cdist(stretches, vectors).argmin(dim=1)


# %%
units_solved = exercises.check_nearest_units(nearest_units)
print(units_solved)

# %% [markdown]
# Now for real voices. The Free Spoken Digit Dataset has six men, who each say every digit 50 times. One such recording is a *take*. We join a speaker's takes into strings, so that there is an order to attend to. A string's text begins with its voice, as in "theo three one", so the TTS model knows whom to imitate.
#
# The widget encodes a clip and decodes it again. Its first clip is synthesised, and so was made of the codebook's entries already. Choose a real one, and compare the two players. Then shrink the codebook. At which size can you no longer tell the digits, and at which no longer the voice?

# %% tags=["live", "yours"]
strings = lesson.pick(2000, 12_000)
corpus = speech.load_spoken_digits(labelled=1, train=strings, seed=lesson.seed)
codec, words = shipped.tokenizers
if units_solved:
    segments = torch.tensor(describe(spectrogram(clip)))
    entries = nearest_units(segments, torch.tensor(codec.vectors))
    print("Your entries:", *entries.tolist())

real = {f"real: {text}": recording for recording, text in corpus.validation[::20]}
widgets.codebook_explorer(codec, {"synthesised: jackson six one four": clip, **real})

# %% [markdown]
# Three words are now some 35 tokens, like a long sentence. The lower panel is a little shorter than the upper, since we keep at most two equal tokens in a row. In a long vowel, the likeliest next token is always the same one again, and a search would never get out.
#
# A *codec*, from things to tokens and back, is to sound what a tokenizer was to text. With it, every search and every objective of the course runs on speech.
#
# ## The ASR model and the TTS model
#
# Write $x = (x_1, \dots, x_T)$ for a clip's audio tokens, and $y$ for its text. The ASR model is $P(y \mid x)$, and the TTS model is $P(x \mid y)$. Each is lesson 4's attention GRU, trained by cross-entropy. Here is all the code that is new. First, the ASR model.

# %%
visuals.show_source(build_asr, LogMelEmbedding.forward)

# %% [markdown]
# An ordinary embedding treats the tokens 17 and 18 as strangers, even if they sound alike, and a model with few labels would meet many tokens for the first time in the test. So ours looks up the entry's 64 log-mel features, and passes those through a linear layer. In training it also disturbs them a little, as another microphone would, which is *data augmentation*.
#
# The TTS model has the usual layers, and differs only in how they start.

# %%
visuals.show_source(build_tts)

# %% [markdown]
# In translation, attention aligned words with words. Here it aligns words with time.

# %% tags=["live"]
figures.alignment_picture(shipped, clip, "jackson six one four")

# %% [markdown]
# In the middle panel, each row is a word that the ASR model writes. For a digit it listens to one short moment, near that digit's start, and for the end mark it goes to the end of the clip. For the voice it spreads its attention more thinly. Nobody told it where a word begins.
#
# In the lowest panel, each *column* is an audio token that the TTS model writes. It looks at a word as it starts to say it. Once under way, it mostly rests its attention on the end mark. Both alignments are *monotonic*: they run down the diagonal and, unlike those of English and French, never cross.
#
# ### The TTS model's log-likelihood
#
# One quantity will serve us three times, as a training loss, as a reward, and as the score of dual inference:
#
# $$\log P(x \mid y) = \sum_{t=1}^{T} \log P(x_t \mid x_{<t},\, y).$$
#
# The model encodes the text once. Then, for each $t$, it takes these steps, where $e_t$ is the embedding of the *previous* token $x_{t-1}$, $h_t$ the decoder's hidden state, and $[\,;\,]$ joins vectors end to end:
#
# | Step | In code |
# |---|---|
# | encode the text, and make $h_0$ | `encoded = tts.encode(texts)` and `(hidden,) = tts.start(encoded)` |
# | $e_t = \text{embed}(x_{t-1})$, where $x_0$ is `BOS` | `tts.target_embedding(tokens)` |
# | $z_t = \text{attend}(h_{t-1}, \text{text})$ | `tts.context(encoded, hidden)`, which returns $z_t$ and the attention weights |
# | $h_t = \text{GRU}([e_t; z_t],\, h_{t-1})$ | `tts.cell(inputs, hidden)` |
# | $o_t = \text{read out}([h_t; z_t; e_t])$ | `tts.read_out(inputs)` |
# | $\log P(\,\cdot \mid x_{<t}, y)$ from $o_t$, for every token | `tts.target_embedding.log_probs(features)` |
#
# ### Exercise 3: score a clip with the TTS model
#
# Return $\log P(x_t \mid x_{<t}, y)$ for every token of a batch of clips, and 0 where a clip is padded with `PAD`. The negative mean over the real tokens is the TTS model's loss. Every part in the table takes a whole batch, with one row for each clip.
#
# <details><summary>Hint</summary>
#
# Two things pass from one step to the next. One is the hidden state. For the other, remember teacher forcing from lesson 2: which token does the decoder read at step $t$, and which one is it scored on? If you get NaN, look at the log-probability that the model gives to `PAD`.
#
# </details>


# %% tags=["exercise"]
def audio_log_probs(tts, texts, audio):
    """Tokens, texts [B, S] and audio [B, T] → the audio's log-probabilities [B, T]."""
    raise NotImplementedError


# %% tags=["solution"]
def audio_log_probs(tts, texts, audio):
    """Tokens, texts [B, S] and audio [B, T] → the audio's log-probabilities [B, T]."""
    encoded = tts.encode(texts)
    (hidden,) = tts.start(encoded)
    previous = torch.full_like(audio[:, 0], BOS)
    columns = []
    for token in audio.unbind(dim=1):
        embedded = tts.target_embedding(previous)
        context, _ = tts.context(encoded, hidden)
        hidden = tts.cell(torch.cat([embedded, context], dim=1), hidden)
        features = tts.read_out(torch.cat([hidden, context, embedded], dim=1))
        log_probs = tts.target_embedding.log_probs(features)
        columns.append(log_probs.gather(1, token[:, None])[:, 0])
        previous = token
    return torch.stack(columns, dim=1).masked_fill(audio == PAD, 0.0)


# %%
scoring_solved = exercises.check_audio_log_probs(audio_log_probs)
print(scoring_solved)

# %% [markdown]
# How much does the TTS model need its text? Let us score our clip twice, once with the right text, and once with a wrong digit in the middle. If you have solved the exercise, the shipped model runs through *your* loop.


# %% tags=["live"]
@torch.no_grad()
def score_audio(pair, texts, audio_tokens):
    """The log-probability of each audio token, [clips, T], by the pair's TTS model."""
    tts = pair.dual
    sources = pad(words.encode_all(texts), tts.device)
    audio = pad(audio_tokens, tts.device)
    if scoring_solved:
        return audio_log_probs(tts, sources, audio)
    return tts.log_prob(sources, audio).per_token


two_texts = ["jackson six one four", "jackson six nine four"]
clip_tokens = codec.encode(clip)
two_scores = score_audio(shipped, two_texts, [clip_tokens, clip_tokens])
figures.token_losses_picture(codec.magnitudes(clip_tokens), two_texts, two_scores)

# %% [markdown]
# The curves show the loss $-\log P(x_t \mid x_{<t}, y)$ in *nats*, the unit of the natural logarithm. They part where the second word begins: a model that was told "nine" is surprised to hear "one". But they come together again before that word has ended, since the tokens so far now tell the model how the sound goes on, whatever the text says. So the text matters at a few tokens, and the rest are predicted from the audio before them. We shall meet this twice more.
#
# ### How good are they?
#
# An ASR model is scored by its **word error rate (WER)**. Find the fewest substitutions $S$, deletions $D$ and insertions $I$ that turn the true text of $N$ words into the output. Then
#
# $$\text{WER} = \frac{S + D + I}{N}.$$
#
# If "four one one" is heard as "five one", one word is substituted and one deleted, and the WER is 67%. We count only the digits, and not the voice.
#
# The shipped pair had the transcripts of all 2,400 training takes. Its ASR model then had a second round of training, on noisy clips and on sounds that are no digits, and it refuses a clip when its confidence is low. These are **recorded** results, on takes that it never heard. The WER is that of its best guesses, refused or not.

# %%
results.asr_table()

# %% [markdown]
# The first row is the usual test. The last two are from a second model, trained without one of the speakers, and we come back to them at the end.
#
# A TTS model is harder to score, since no one clip is the right one. A common test of *intelligibility* is the WER of an ASR model on the synthetic speech. Our own ASR model would be biased, because it shares the TTS model's codebook and training data. So our evaluation model is Whisper, which others trained.

# %%
results.whisper_table()

# %% [markdown]
# This smallest Whisper is no expert on such short clips, and gets about one real digit in eight wrong. What counts is the difference. Neither the codec nor the TTS model adds an error that we can tell from zero, though with only 300 digits the intervals are wide. That shows that the digits can be made out. It does not show that they sound natural, and you have ears for that.
#
# ## With sixty labels
#
# Now take the transcripts away. We keep *one* labelled take of each digit in each voice, 60 in all, and shuffle those into many strings. The other 2,340 takes become unpaired clips. Unpaired text costs nothing: it is random digits.
#
# We watch two numbers on validation clips: the ASR model's WER, and the TTS model's loss in nats per audio token. Blind guessing among the 1,024 entries would have a loss of $\ln 1024 = 6.9$.
#
# This is the lesson's longest cell, and takes two or three minutes. A TTS model soon learns to say one digit, but needs many updates to learn to keep its place in a string. The option `memory`, which you saw in `build_tts`, shortens that.

# %% tags=["live"]
shape = replace(
    speech.SPEECH,
    embedding=64,
    hidden=96,
    dropout=0.2,
    options={"noise": 0.5, "memory": 90},
)
batches = Batches(corpus, shipped.tokenizers, 16, unpaired_size=16, seed=lesson.seed)

# The primal model is the ASR model, and the dual one the TTS model.
learning_rates = {"primal": 5e-3, "dual": 1e-2}
schedule = Schedule(
    lesson.steps(2000, 4000),
    weight_decay=0.1,
    group_rates=learning_rates,
    seed=lesson.seed,
)

warm = build_pair(corpus.languages, shipped.tokenizers, shape, seed=lesson.seed)
warm_history = lesson.train(
    Supervised(warm, label_smoothing=0),
    batches,
    schedule,
    validate=speech.speech_validator(warm, corpus.validation),
    callbacks=[visuals.Progress()],
    keep="last",
)
figures.two_curves({"warm start": warm_history}, "Live: 60 labelled takes")

# %% [markdown]
# The two directions fare very differently. The ASR model, on the left, gets most digits right in the end. The TTS model, on the right, is at its best almost at once, and then slowly gets worse. It is overfitting: it learns its 60 takes by heart, and any other way to say "seven" surprises it more and more.
#
# The pair is lopsided. A clip has one right text, which is quickly learned. A text has countless right clips, and one example shows nothing of how they vary.
#
# ## The speech chain
#
# Tjandra, Sakti and Nakamura closed the loop in 2017. You know their method already: it is back-translation.

# %%
figures.chain_diagram()

# %% [markdown]
# In each half, the model in green learns to write something real from a synthetic source. With $x$ for an unpaired clip and $y$ for an unpaired text, the two losses are
#
# $$L_\text{TTS} = -\log P(x \mid \hat y), \qquad L_\text{ASR} = -\log P(y \mid \hat x).$$
#
# The synthetic transcript $\hat y$ is the ASR model's best guess for $x$. The synthetic clip $\hat x$ is *sampled* from the TTS model, given $y$. Its best guess would be the same clip every time, and an ASR model has to hear variety. No gradient flows through $\hat y$ or $\hat x$.
#
# ### Exercise 4: the chain's two losses
#
# The `recogniser` is the ASR model, and the `synthesiser` the TTS model. Transcribe the clips greedily, and make the synthetic clips with `search`. Return $L_\text{TTS}$ and $L_\text{ASR}$, each per token, with no label smoothing.
#
# As in lesson 5, `model.generate(sources, search).tokens` is [B, candidates, length], and is greedy if you give no search. `model.log_prob(sources, targets)` has a method `loss()`.
#
# <details><summary>Hint</summary>
#
# Follow each row of the diagram from left to right, and name what is in each box. In which of the two arguments of `log_prob` may a model's mistakes stand, without being learned?
#
# </details>


# %% tags=["exercise"]
def chain_losses(recogniser, synthesiser, clips, texts, search):
    """Unpaired tokens, clips [B, T] and texts [B, S] → the TTS and the ASR loss."""
    raise NotImplementedError


# %% tags=["solution"]
def chain_losses(recogniser, synthesiser, clips, texts, search):
    """Unpaired tokens, clips [B, T] and texts [B, S] → the TTS and the ASR loss."""
    heard = recogniser.generate(clips).tokens[:, 0]
    spoken = synthesiser.generate(texts, search).tokens[:, 0]
    tts_loss = synthesiser.log_prob(heard, clips).loss()
    asr_loss = recogniser.log_prob(spoken, texts).loss()
    return tts_loss, asr_loss


# %%
chain_solved = exercises.check_chain_losses(chain_losses)
print(chain_solved)

# %% [markdown]
# The TTS model's first samples are poor, so $L_\text{ASR}$ waits for half of the run. The real pairs stay in every update. The control has the same start, pairs and updates, and nothing else. If you solved the exercise, the chain runs on *your* losses. Both runs together take about a minute.


# %% tags=["live"]
class YourChain(speech.SpeechChain):
    def forward(self, batch):
        loss, diagnostics = self.supervised(batch)
        clips, texts = batch.unpaired
        asr = self.pair.primal
        tts = self.pair.dual
        tts_loss, asr_loss = chain_losses(asr, tts, clips, texts, self.search)
        loss = loss + tts_loss
        if batch.step >= self.wait:
            loss = loss + asr_loss
        return Outcome(loss, diagnostics)


further = Schedule(
    lesson.steps(300, 3000),
    learning_rate=3e-3,
    weight_decay=0.1,
    validations=4,
    seed=lesson.seed,
)
progress = visuals.Progress()


def train_further(method, **settings):
    pair = copy.deepcopy(warm)
    history = lesson.train(
        method(pair, **settings),
        batches,
        further,
        validate=speech.speech_validator(pair, corpus.validation),
        callbacks=[progress],
        guard=True,
        keep="last",
    )
    return pair, history


_, control_history = train_further(Supervised, label_smoothing=0)
chain = YourChain if chain_solved else speech.SpeechChain
chained, chain_history = train_further(chain, wait=further.steps // 2)

histories = {"control": control_history, "speech chain": chain_history}
whose = "your" if chain_solved else "the package's"
figures.two_curves(histories, f"Live: with {whose} losses")

# %% tags=["live"]
nats = chain_history.validation[-1]["nats"]
without_chain = warm_history.validation + control_history.validation
best_without = min(entry["nats"] for entry in without_chain)
lesson.conclude(
    best_without - nats,
    at_least=0.4,
    then=f"The TTS model is at {nats:.1f} nats. "
    f"Without the chain, its best was {best_without:.1f}.",
    otherwise=f"In this run the TTS model gained little: {nats:.1f} nats, "
    f"against {best_without:.1f}.",
)
for name, history in histories.items():
    print(f"WER of the {name}: {history.validation[-1]['word error']:.1f}%")

# %% [markdown]
# On the right, the chain's effect is plain. The TTS model now learns from forty times as many takes, and a transcript that is mostly right is good enough for that. On the left, the two ASR models end within a few points of each other. The validation set has only 300 digits, so a few points mean little, and we shall need more runs to judge that.
#
# ### Does it say what we ask for?
#
# A low loss does not tell us that. So we ask each TTS model for twelve strings of three digits and twelve of four, and count those in which the shipped ASR model hears just these digits. We try two searches. One is a beam. The other is lesson 8's dual inference, which is also called *noisy channel* reranking: sample eight clips, and choose the one with the highest
#
# $$(1 - w)\, \frac{\log P(x \mid y)}{|x|} + w\, \frac{\log P(y \mid x)}{|y|},$$
#
# where $|x|$ and $|y|$ are the numbers of tokens, and the weight $w$ is 0.5. (Lesson 8 also had a language model's term, which we leave out.) The second term comes from the pair's *own* ASR model. Given a clip that lacks a digit, it finds the text unlikely.

# %% tags=["live"]
live_pairs = {"before the chain": warm, "after it": chained}
counts = intelligibility.count_all(live_pairs, evaluator=shipped)
intelligibility.table(counts)

# %% tags=["live"]
right, _ = counts["after it", "dual inference"]
lesson.conclude(
    right,
    at_least=9,
    then=f"After the chain, {right} of 12 strings of three digits come out right "
    "by dual inference.",
    otherwise=f"In this run only {right} of 12 strings of three digits come out "
    "right. Train for longer.",
)

# %% [markdown]
# After so short a run, a TTS model often loses its place in a string, and the beam's clip then has too few digits, or wrong ones. The chain does not cure that, and may make it worse. Attention-based TTS models are known for such skipped and repeated words. Dual inference gets many more strings right. It also samples where the other row has a beam, so this table cannot say how much of that is due to the ASR model. It is the default in the next widget.
#
# Now listen. Type some digits and choose a voice. The shipped pair, which had all the labels, speaks third. Each title says what the shipped ASR model makes of the clip, and whether that is what you typed. Then try the random samples. Which of the first two has more ways to say a digit?

# %% tags=["live"]
all_pairs = {**live_pairs, "the shipped pair": shipped}
widgets.speaking_explorer(all_pairs, "3 1 4", evaluator=shipped)

# %% [markdown]
# Do not be surprised if the first is as clear as the second. A TTS model that replays one real take is easy to understand. What it lacks is every *other* way of saying the digit, and that is what its loss on real clips measures.
#
# ## Who teaches whom?
#
# The **recorded** experiment trains for longer, on four seeds, each with other labelled takes. (Seed 4 would label the same ones as seed 3, so we take seed 5.) To see a point or two of WER we need a larger test, so it holds out 1,080 takes, each heard in two strings, and 1,560 are left as unpaired clips. "Misheard" is the WER on the TTS model's clips of an evaluation model that had all the labels, the shipped ASR model. Whisper errs too often to show differences this small. But our model has trained on the 60 labelled takes, which may favour a TTS model that replays them. Lower is better in all three measures, and each is followed by its difference from the control, with a 95% interval.
#
# Two rows are there to test the chain. *Self-training* is the ASR model's rival with no duality: it learns from its own confident transcripts. The *shuffled* chain is the whole chain with one fault put in. Each unpaired clip gets the transcript of another clip, so the TTS model hears the same audio, and is not told what is said in it.

# %%
results.speech_table()

# %% [markdown]
# ### The TTS model: how much needs duality?
#
# The chain takes the TTS model from 6.3 nats to 2.8. Before we credit the ASR model with that, note that the control never heard the unpaired clips, and is little better than blind guessing. You also saw that most audio tokens follow from the ones before. So here is one more rival, with no ASR model and no text at all. It is a **bigram model** $P(x_t \mid x_{t-1})$, counted on the same unpaired clips and smoothed.

# %%
results.bigram_table()

# %% [markdown]
# Counting gets three quarters of the way. A GRU remembers more than one token, and with *wrong* transcripts it gets further still, to 3.06. So **over nine tenths of the chain's gain in likelihood need no duality**. They come from hearing more speech. The right transcripts are worth the last 0.23 nats, on every seed.
#
# Are they of no use, then? Look at the first table's last columns. With shuffled transcripts the TTS model follows its text less well, and 7% of its digits are misheard. With the right ones it is 2.8%, against the control's 1.7%: a little worse on every seed, though the interval holds zero. So the ASR model's part is to let the TTS model learn from all that audio, and lose little of its clarity. The bigram cannot be told what to say at all.
#
# ### The ASR model
#
# For the WER, look at the intervals. A hollow dot's interval holds zero.

# %%
results.speech_chart()

# %% [markdown]
# The chain takes the WER from 5.2% to 4.1%. It is ahead of the control on all four seeds, and its interval stays below zero, if only just. So it gains about a point. Part of that may be the control's loss: on the two seeds where we measured it, the control is half a point worse than its warm start. It also beats the shuffled chain. That fits the story that the two models help each other in turn. The ASR model's transcripts let the TTS model learn how each digit varies, and the TTS model hands that variety back, in clips whose text is known.
#
# Whether the chain beats self-training is *not* settled. It is 0.9 points ahead on average, but self-training is erratic: it wins on one seed and ties on another, and the interval holds zero.
#
# The other arms have only two of the seeds, so this table has the control and the chain on those two.

# %%
results.speech_side_table()

# %% [markdown]
# *Templates* train nothing: they match a clip against the 60 labelled takes by *dynamic time warping*, which stretches one clip in time to fit the other, and speak by replaying those takes. They make twice the ASR model's errors, but no TTS model is clearer. A TTS model that is *stopped early* has a lower loss than the control's, and cannot be understood at all. The control has not improved on its warm start, so more updates on the same pairs would not have helped.
#
# The last three rows use the score that you wrote in exercise 3. In lesson 6's game, $\log P(x \mid \hat y)$ is the reconstruction reward of a policy gradient, here with two sampled transcripts of each clip. On these two seeds it does as well as the chain, and like the chain it cannot be told from self-training. In dual inference the same score reranks the ASR model's beam, which gains half a point at most. Such a score helps only if it falls when the transcript is wrong, so let us test that. We score every validation clip with its true text, and again with one wrong digit.


# %% tags=["live"]
def with_a_wrong_digit(text):
    *before, last = text.split()
    return " ".join([*before, WORDS[WORDS.index(last) - 1]])


recordings, true_texts = zip(*corpus.validation)
wrong_texts = [with_a_wrong_digit(text) for text in true_texts]
real_tokens = codec.encode_all(recordings)

rows = []
for name, pair in all_pairs.items():
    given_true = score_audio(pair, true_texts, real_tokens).sum(dim=1)  # [clips]
    given_wrong = score_audio(pair, wrong_texts, real_tokens).sum(dim=1)
    losses = [-given_true.mean().item(), -given_wrong.mean().item()]
    true_wins = (given_true > given_wrong).float().mean().item()
    rows.append([name, *losses, 100 * true_wins])

visuals.Table(
    ["TTS model", "nats a clip, true text", "one wrong digit", "true text wins, %"],
    rows,
    f"Live: {len(recordings)} validation clips.",
)

# %% [markdown]
# A wrong digit changes only a small part of a clip's loss, but the score does fall. Before the chain, the TTS model still picks the wrong one of just two texts for a good many clips, so it is a poor critic of an ASR model that gets 95% of its digits right. After the chain it is a far better one. By then, though, it has learned from the ASR model's own transcripts, and so may well share that model's mistakes, which are also harder to spot than our arbitrary wrong digit. These are likely reasons why reranking gains so little, and we have not tested them.
#
# ## Your own voice
#
# Before you try, look at what to expect. On its six voices the shipped ASR model gets about one digit in sixty wrong. The model that was trained without one of them got about one in thirty of his digits wrong, and refused one in fourteen of his strings. And he is an easy stranger: a man, like the five others, recorded in the same way. We have no such figure for women or children. With a hiss of a tenth of the speech's power, 100 of the 119 test strings come out right, 12 are refused and 7 are wrong. So expect some errors.
#
# Record one to four digits, with short pauses. A phone's voice memo (M4A) will do, and so will WAV, MP3, WebM, FLAC or Ogg. Upload the file, or type its path. On Colab, which loses uploads of 1 MB or more, drop the file into the Files pane and type its path. Clicks and steady noise are taken out first, and a clip that is no string of one to four digits is usually refused. The clip goes only to the machine that runs this notebook. If you save the notebook with its widgets' state, the clip is saved in it too.

# %% tags=["live"]
(example,) = speech.speak(shipped, ["eight zero three"], voice="theo")
widgets.upload_explorer(shipped, example)

# %% [markdown]
# The words come back, if all goes well, but in another man's voice. Your pitch, your pace and your room were never in the text, so no TTS model could bring them back. In translation, a round trip could return the very sentence. Here it can return only what the text holds.
#
# ## Summary
#
# - A spectrogram keeps the magnitudes of short frames, and drops the phases. A codebook from k-means turns it into discrete audio tokens, and sound is then a sequence like any other.
# - Attention between sound and words is a monotonic alignment in time, learned with no timings.
# - The speech chain is back-translation between ASR and TTS. Transcripts are made greedily, and clips are sampled.
# - With 60 labels, the chain took the TTS model's loss from an overfitted control's 6.3 nats to 2.8, where stopping early gives 4.9. But a bigram of audio tokens has three quarters of that gain, and a chain with shuffled transcripts nine tenths. The right transcripts cut its misheard digits from 7% to 3%.
# - The chain lowered the WER from 5.2% to 4.1%. We could not show that it beats self-training.
# - Likelihood and intelligibility are different virtues. Measure both, the second with an evaluation model that took no part in training.
#
# ## Open questions
#
# - Self-training helped on some seeds and did harm on another. Would it add to the chain, or share its gain?
# - Does the gain in WER hold for a speaker with no labelled take? The TTS model would have no name for that voice.
#
# ## Reading
#
# - Tjandra, Sakti and Nakamura (2017), *Listening while Speaking: Speech Chain by Deep Learning*.
# - Ren and others (2019), *Almost Unsupervised Text to Speech and Automatic Speech Recognition*: the same loop, with 200 labelled sentences.
# - Park and others (2020), *Improved Noisy Student Training for Automatic Speech Recognition*: self-training at scale.
# - Lakhotia and others (2021), *On Generative Spoken Language Modeling from Raw Audio*: discrete audio tokens from k-means.
# - Griffin and Lim (1984), *Signal Estimation from Modified Short-Time Fourier Transform*.
# - The course's page *Speech*, in `docs/speech.md`. The recordings are by Zohar Jackson and the dataset's other contributors, under CC BY-SA 4.0.
#
# **Next:** in [lesson 16](16_pictures.ipynb), one side again holds far more than the other: pictures and captions. *Which direction would you expect to teach the other?*
