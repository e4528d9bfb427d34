"""An epoch of each mode beside a plain numpy statement of gensim's updates, and beside gensim itself.

The engine takes some steps together that gensim takes one after another. At a small learning rate the two
differ only in the second order.
"""

import copy

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import infer, train
from fullbore.core.training.native import network, parts
from fullbore.core.training.native.network import alias_table
from fullbore.core.training.settings import weights_of

RATE = 4e-5
WORDS = [f"w{n}" * (1 + n % 3) for n in range(40)]
_random = np.random.default_rng(0)
TEXTS = [[WORDS[int(n)] for n in 40 * _random.random(length) ** 2] for length in (1, 2, 9, 30, 150, 0, 4)]
DOCUMENTS = [TaggedDocument(words, [f"own {n}", f"shared {n % 2}"]) for n, words in enumerate(TEXTS)]
MODES = {
    "skip-gram": (Word2Vec, {"sg": 1}),
    "cbow": (Word2Vec, {}),
    "cbow summed": (Word2Vec, {"cbow_mean": 0}),
    "dbow": (Doc2Vec, {"dm": 0}),
    "dbow with words": (Doc2Vec, {"dm": 0, "dbow_words": 1}),
    "dm": (Doc2Vec, {}),
    "dm summed": (Doc2Vec, {"cbow_mean": 0}),
    "dm concatenated": (Doc2Vec, {"dm_concat": 1, "dm_tag_count": 2}),
    "fasttext skip-gram": (FastText, {"sg": 1, "bucket": 300}),
    "fasttext cbow": (FastText, {"bucket": 300}),
    "fasttext cbow summed": (FastText, {"bucket": 300, "cbow_mean": 0}),
}
each_mode = pytest.mark.parametrize("mode", MODES)


def new_model(mode, **options):
    """A model in which nothing is left to chance: every negative is its commonest word."""
    kind, settings = MODES[mode]
    steady = {"sample": 0, "shrink_windows": False, "min_count": 1, "alpha": RATE, "min_alpha": RATE}
    model = kind(**steady | {"vector_size": 21, "window": 3, "workers": 1, "epochs": 1} | settings | options)
    model.build_vocab(DOCUMENTS if kind is Doc2Vec else TEXTS)
    if model.negative:
        model.cum_table[:] = 2**31 - 1
    random = np.random.default_rng(1)
    for weights in weights_of(model).values():
        weights[:] = random.normal(0, 0.1, weights.shape)
    return model


def corpus_of(model):
    return DOCUMENTS if isinstance(model, Doc2Vec) else TEXTS


def logistic(model, score, frozen):
    """In training, the line through the steps of gensim's table."""
    if not frozen:
        score = score - 1 / 64 if isinstance(model, FastText) else 0.996 * score - 0.03
    return 1 / (1 + np.exp(-score))


def learn(model, hidden, word, frozen):
    """Train the outputs that predict a word. Returns the step for `hidden`, and the loss."""
    outputs = []
    if model.hs:
        path = zip(model.wv.expandos["point"][word], model.wv.expandos["code"][word], strict=True)
        outputs += [(model.syn1[point], 1 - int(code)) for point, code in path]
    if model.negative:
        outputs += [(model.syn1neg[word], 1)] + [(model.syn1neg[0], 0)] * (model.negative if word else 0)
    step, loss = np.zeros(len(hidden)), 0.0
    for output, label in outputs:
        chance = logistic(model, hidden @ output, frozen)
        step += RATE * (label - chance) * output
        output += RATE * (label - chance) * hidden * (not frozen)
        loss -= np.log(chance if label else 1 - chance)
    return step, loss


def rows_of(model, word):
    """A word's input rows, each with its share of the learning rate."""
    wv = model.wv
    if not isinstance(model, FastText):
        return [(wv.vectors[word], wv.vectors_lockf[word % len(wv.vectors_lockf)])]
    locks = wv.vectors_ngrams_lockf
    ngrams = [(wv.vectors_ngrams[n], locks[n % len(locks)]) for n in wv.buckets_word[word]]
    return [(wv.vectors_vocab[word], wv.vectors_vocab_lockf[word % len(wv.vectors_vocab_lockf)]), *ngrams]


def plain_document(model, text, tags, frozen=False):
    words, total = [model.wv.key_to_index[word] for word in text], 0.0
    for centre, word in enumerate(words):
        around = [n for n in range(centre - model.window, centre + model.window + 1) if n != centre]
        context = [rows_of(model, words[n]) for n in around if 0 <= n < len(words)]
        if getattr(model, "dm_concat", 0):
            padded = [words[n] if 0 <= n < len(words) else model.wv.key_to_index["\0"] for n in around]
            rows = tags + [rows_of(model, each)[0] for each in padded]
            step, loss = learn(model, np.concatenate([row for row, _ in rows]), word, frozen)
            moves = list(zip(rows, np.split(step, len(rows)), strict=True))
        elif model.sg:
            moves, loss = [], 0.0
            for rows in [[tag] for tag in tags] + (
                context if getattr(model, "dbow_words", 1) > frozen else []
            ):
                step, part = learn(model, sum(row for row, _ in rows) / max(1, len(rows) - 1), word, frozen)
                moves, loss = moves + [(row, step) for row in rows], loss + part
        elif rows := tags + [row for rows in context for row in rows]:
            hidden = sum(row for row, _ in rows) / (len(rows) if model.cbow_mean else 1)
            step, loss = learn(model, hidden, word, frozen)
            moves = [(row, step / (1 if model.cbow_mean else len(rows))) for row in rows]
        else:
            continue
        total += loss
        for (row, lock), step in moves[: 1 if frozen else None] if not model.sg or not frozen else moves:
            row += lock * step
    return total


def plain_epoch(model):
    """Returns the loss."""
    loss = 0.0
    for text, tags in DOCUMENTS:
        numbers = map(model.dv.get_index, tags) if isinstance(model, Doc2Vec) else []
        rows = [
            (model.dv.vectors[n], model.dv.vectors_lockf[n % len(model.dv.vectors_lockf)]) for n in numbers
        ]
        loss += plain_document(model, text, rows)
    return loss


def assert_same_change(ours, expected, start):
    changed = 0
    for name, before in weights_of(start).items():
        change = weights_of(expected)[name] - before
        changed += change.any()
        error = np.linalg.norm(weights_of(ours)[name] - before - change)
        rounding = np.linalg.norm(np.spacing(before)[change != 0])
        assert error <= 0.02 * np.linalg.norm(change) + 2 * rounding, name
    assert changed >= 2


@each_mode
@pytest.mark.parametrize(
    "options",
    [
        {"negative": 5},
        {"negative": 0, "hs": 1, "vector_size": 5, "window": 1},
        {"negative": 8, "hs": 1, "window": 7, "batch_words": 16},
    ],
    ids=str,
)
def test_an_epoch_makes_the_updates_and_has_the_loss_of_the_plain_statement(mode, options):
    start = new_model(mode, **options)
    ours, expected = copy.deepcopy(start), copy.deepcopy(start)
    result = train(ours, corpus_of(ours), engine="numba", workers=1)
    assert result.loss == pytest.approx(plain_epoch(expected), rel=2e-3)
    assert_same_change(ours, expected, start)


@pytest.mark.parametrize(("mode", "size"), [("skip-gram", 100), ("cbow", 231), ("dbow", 3)])
def test_so_it_does_with_many_negatives_and_any_length_of_row(mode, size):
    test_an_epoch_makes_the_updates_and_has_the_loss_of_the_plain_statement(
        mode, {"negative": 13, "vector_size": size}
    )


@pytest.mark.parametrize("mode", [mode for mode in MODES if "summed" not in mode])
def test_locked_rows_learn_at_their_share_of_the_rate(mode):
    start = new_model(mode)
    for owner in (start.wv, getattr(start, "dv", start.wv)):
        for name in [name for name in vars(owner) if name.endswith("_lockf")]:
            setattr(owner, name, np.float32([1, 0, 0.5]))
    ours, expected = copy.deepcopy(start), copy.deepcopy(start)
    train(ours, corpus_of(ours), engine="numba", workers=1)
    plain_epoch(expected)
    assert_same_change(ours, expected, start)


@each_mode
def test_the_plain_statement_is_that_of_gensim(mode, monkeypatch):
    """gensim reads the logistic function from a table, which outside FastText is slightly askew."""
    edge, steps = (8, 512) if MODES[mode][0] is FastText else (6, 1000)
    start = new_model(mode, hs=1, negative=0)
    plain, stock = copy.deepcopy(start), copy.deepcopy(start)
    stock.train(corpus_of(stock), total_examples=len(TEXTS), epochs=1)
    table = logistic(start, np.linspace(-edge, edge, steps + 1), frozen=True)
    monkeypatch.setitem(
        globals(), "logistic", lambda _, score, __: table[int((score + edge) * (steps // edge // 2))]
    )
    plain_epoch(plain)
    assert_same_change(plain, stock, start)


@each_mode
def test_what_two_workers_learn_in_their_copies_all_reaches_the_model(mode, every_worker, monkeypatch):
    """One part is all the work, so that the other worker has no update to lose in a race."""
    monkeypatch.setattr(parts, "SHORTEST_PART", 1000)
    start = new_model(mode, hs=1, negative=8)
    ours, alone = copy.deepcopy(start), copy.deepcopy(start)
    train(ours, corpus_of(ours)[4:5], engine="numba", workers=2)
    train(alone, corpus_of(ours)[4:5], engine="numba", workers=1)
    assert_same_change(ours, alone, start)


@pytest.mark.parametrize("mode", [mode for mode in MODES if MODES[mode][0] is Doc2Vec])
def test_inference_makes_the_updates_of_the_plain_statement(mode):
    model = new_model(mode, hs=1)
    if model.dm_concat:
        model.dm_tag_count, model.layer1_size = 1, model.layer1_size - model.vector_size
        model.syn1, model.syn1neg = (w[:, model.vector_size :].copy() for w in (model.syn1, model.syn1neg))
    ours = infer(model, TEXTS)
    model.alpha = model.min_alpha = 1e-30
    start = infer(model, TEXTS)
    expected = start.copy()
    for text, row in zip(TEXTS, expected, strict=True):
        plain_document(model, text, [(row, 1)], frozen=True)
    assert np.linalg.norm(ours - expected) < 0.01 * np.linalg.norm(expected - start)


def first_steps(model, texts, **options):
    """How far each output moves in an epoch, in first steps, when every input is 1 and stays so."""
    model.build_vocab(texts)
    inputs = getattr(model, "dv", model.wv)
    inputs.vectors[:], inputs.vectors_lockf[:] = 1, 0
    train(
        model,
        texts,
        engine="numba",
        workers=1,
        epochs=1,
        **{"start_alpha": 1e-12, "end_alpha": 1e-12} | options,
    )
    return model.syn1neg[:, 0] / 0.5e-12


COUNTS = np.array([32000, 16000, 8000, 4000])
LONG = [np.random.default_rng(0).permutation(np.repeat(list("abcd"), COUNTS)).tolist()]


@pytest.mark.parametrize(("exponent", "cached_bytes"), [(0.75, 0), (0.75, 1 << 20), (0, 0), (-0.5, 0)])
def test_negatives_are_drawn_by_a_power_of_their_counts_whether_reused_or_not(
    exponent, cached_bytes, monkeypatch
):
    monkeypatch.setattr(network, "_CACHED_LAYER_BYTES", cached_bytes)
    model = Word2Vec(vector_size=1, sample=0, negative=3, ns_exponent=exponent)
    drawn = COUNTS - first_steps(model, LONG)
    chances = COUNTS**exponent / (COUNTS**exponent).sum()
    assert drawn == pytest.approx(3 * chances * (COUNTS.sum() - COUNTS), rel=0.06)


def tree_steps(texts, *, end_alpha=1e-12, **options):
    """The predictions of an epoch of skip-gram, weighted by their rates, for each of two words."""
    model = Word2Vec(vector_size=1, sg=1, hs=1, negative=0, min_count=1, **options)
    model.build_vocab(texts)
    model.wv.vectors[:], model.wv.vectors_lockf[:] = 1, 0
    model.wv.expandos["code"] = [np.zeros(1, np.uint8)] * len(model.wv)
    model.wv.expandos["point"] = [np.full(1, n, np.uint32) for n in range(len(model.wv))]
    train(model, texts, engine="numba", workers=1, epochs=1, start_alpha=1e-12, end_alpha=end_alpha)
    return model, model.syn1[:, 0] / (1e-12 * (1 - logistic(model, 0, frozen=False)))


def test_common_words_are_thinned_out_as_gensim_thins_them():
    model, steps = tree_steps(LONG, window=1, sample=0.05)
    kept = model.wv.expandos["sample_int"] / 2**32
    assert kept[0] < 0.5 and kept[-1] == pytest.approx(1)
    assert steps == pytest.approx(2 * COUNTS * kept, rel=0.03)


@pytest.mark.parametrize(("shrinks", "neighbours"), [(True, 5), (False, 8)])
def test_windows_shrink_evenly_if_asked_to(shrinks, neighbours):
    assert tree_steps(LONG, window=4, sample=0, shrink_windows=shrinks)[1] == pytest.approx(
        neighbours * COUNTS, rel=0.03
    )


def test_the_learning_rate_falls_evenly():
    texts = [["first"] * 1000, ["second"] * 999]
    steps = tree_steps(texts, window=1, sample=0, end_alpha=0, batch_words=300)[1]
    assert steps == pytest.approx([2000 * 0.75, 2000 * 0.25], rel=0.01)


@given(st.lists(st.integers(0, 2**24), min_size=1, max_size=60).filter(any))
def test_the_alias_table_gives_each_word_its_share(weights):
    thresholds, first, second = alias_table(np.array(weights)).T
    below = thresholds / 2**31
    shares = np.bincount(first, below, len(weights)) + np.bincount(second, 1 - below, len(weights))
    assert shares / len(weights) == pytest.approx(np.array(weights) / sum(weights), abs=1e-8)
