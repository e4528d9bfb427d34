"""Whether a training went well: the text that it used, its loss, and whether documents find themselves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import mention, spell
from ..progress import reporting
from .engine import EpochCounts, Task
from .native import NumbaEngine, infer_quietly, sample_loss
from .settings import concatenates, is_doc2vec

# The names of the scores in `details.quality`.
TEXT_TRAINED, STABLE_LOSS, SELF_RETRIEVAL = "Text trained on", "Stable loss", "Self-retrieval"

_LOW_SHARE = 0.5
_UNSPACED_WORD_BYTES = 30  # on average. Ten Chinese characters
_QUOTED_WORD = re.compile(r"""\[?(['"]).*\1[],]""")
_COMMONEST_WORDS = 50
# Sampling moves an epoch's loss by a few percent.
_WORSE_THAN_UNTRAINED, _RISEN = 1.05, 1.25
_STEADY_LOSS = 1000  # an epoch with less to learn than this varies too much to be compared with another
# Some documents are inferred, and each looks for its own tag among those of a larger sample.
_ASKED, _CANDIDATES, _MOST_ASKED_WORDS, _MOST_PASSES = 200, 1000, 20_000, 50
_POOR_RETRIEVAL = 0.5
_ENOUGH_STEPS, _SHORT_DOCUMENT = 1000, 10  # for one document's vector; words


@dataclass(frozen=True)
class Quality:
    """`trained_share` is that of the text's words which the model could learn from, before any sampling.

    `self_retrieval` is the share of some documents whose inferred vector is nearest to a tag of their own. It
    is None for word models, and where it cannot be measured. Each of `warnings` has its likely cause.
    """

    trained_share: float
    diverged: bool
    self_retrieval: float | None
    warnings: tuple[str, ...]

    @property
    def scores(self) -> dict[str, float]:
        """From 0 to 1, and higher is better."""
        scores = {
            TEXT_TRAINED: self.trained_share,
            STABLE_LOSS: 1.0 - self.diverged,
            SELF_RETRIEVAL: self.self_retrieval,
        }
        return {name: round(score, 4) for name, score in scores.items() if score is not None}


def check_text(task: Task) -> tuple[float, list[str]]:
    """The share of the text that will be trained on, and any warning. It is told before the wait."""
    corpus, is_known = task.corpus, task.word_rows >= 0
    words = int(corpus.counts[is_known].sum())
    if not is_doc2vec(task.model):  # a word that is alone on its line has nothing to be predicted from
        words -= int(is_known[corpus.tokens[corpus.offsets[:-1][np.diff(corpus.offsets) == 1]]].sum())
    share, misreading = words / len(corpus.tokens), _misreading(task)
    told = f"{share:.0%} of the text's words are trained on"
    if not misreading and share >= _LOW_SHARE:
        reporting.note(f"{told}.")
        return share, []
    warning = f"{told}, but {misreading}." if misreading else f"Only {told}: {_why_little(task)}."
    reporting.note(warning, warning=True)
    return share, [warning]


def assess(
    task: Task, text: tuple[float, list[str]], losses: Sequence[float], last: EpochCounts | None
) -> Quality:
    """Judge a trained model, and report it. `text` is from `check_text`, and `last` is the last epoch."""
    model, diverged, retrieval, warnings = task.model, False, None, []
    # Our code cannot judge what a subclass trained in its own way.
    if last and not reporting.is_trial() and not NumbaEngine.obstacle(task):
        warnings = list(_divergence(task, losses, last))
        diverged = bool(warnings)
        if is_doc2vec(model) and not (concatenates(model) and model.dm_tag_count != 1):
            retrieval = _self_retrieval(task)
    if retrieval is not None:
        told = f"{retrieval:.0%} of a sample of documents find themselves by their inferred vectors"
        if retrieval >= _POOR_RETRIEVAL:
            reporting.note(f"{told}.")
        else:
            cause = "see the other warning" if warnings or text[1] else _why_not_found(task)
            warnings.append(f"Only {told}: {cause}.")
    for warning in warnings:
        reporting.note(warning, warning=True)
    quality = Quality(text[0], diverged, retrieval, tuple(map(spell, [*text[1], *warnings])))
    reporting.details(quality=quality.scores)
    return quality


def _misreading(task: Task) -> str | None:
    corpus = task.corpus
    word_bytes = (np.diff(corpus.spellings.starts) - 1) @ corpus.counts / len(corpus.tokens)
    # Long names, such as a graph's URLs, are ASCII and come many to a line.
    if word_bytes > _UNSPACED_WORD_BYTES and (
        corpus.spellings.text.mean() > 127 or len(corpus.tokens) < 2 * len(corpus)
    ):
        return (
            "they are as long as sentences: text without spaces, such as Chinese or Japanese, must be "
            "split into words first, by a tokenizer"
        )
    commonest = np.argpartition(-corpus.counts, min(_COMMONEST_WORDS, len(corpus.counts)) - 1)[
        :_COMMONEST_WORDS
    ]
    quoted = [word for word in corpus.spellings.take(commonest) if _QUOTED_WORD.fullmatch(str(word))]
    if 2 * len(quoted) > len(commonest):
        return (
            f"they have quotes and commas, as in {quoted[0]:.40}: the text seems to be lists that were "
            f"saved as strings, so give {mention('split', 'words')} or turn them back into lists"
        )
    return None


def _why_little(task: Task) -> str:
    model, corpus = task.model, task.corpus
    if corpus.counts[task.word_rows >= 0].sum() >= _LOW_SHARE * len(corpus.tokens):
        return "most lines have a single word, so check how the text is split into words"
    if not task.has_new_vocabulary:
        return (
            "the rest are not in the model's vocabulary, so add them with build_vocab(..., update=True), "
            "or check that the text is split and cased as it was before"
        )
    if corpus.counts[corpus.counts >= model.min_count].sum() >= _LOW_SHARE * len(corpus.tokens):
        limit = "max_final_vocab" if model.max_final_vocab else "max_vocab_size"
        return f"the rest do not fit, so raise {mention(limit)}"
    return f"the rest occur fewer than {model.min_count:,} times, so lower {mention('min_count')} or add text"


def _divergence(task: Task, losses: Sequence[float], last: EpochCounts) -> Iterator[str]:
    now = last if last.untrained_loss else sample_loss(task)
    lower = f"a lower {mention('alpha')} than {task.model.alpha:g}"
    cure = f"the model is probably ruined, so train a new one with {lower}"
    if now.loss > _WORSE_THAN_UNTRAINED * now.untrained_loss:
        yield f"The loss diverged, to {now.loss / now.untrained_loss:.1f} times an untrained model's: {cure}."
    elif last.untrained_loss > _STEADY_LOSS and losses[-1] > _RISEN * min(losses):
        yield f"The loss diverged, to {losses[-1] / min(losses):.1f} times that of the best epoch: {cure}."


def _self_retrieval(task: Task) -> float | None:
    model, corpus, tag_rows = task.model, task.corpus, task.tag_rows
    assert tag_rows is not None
    offsets, tag_offsets = corpus.offsets, corpus.tag_offsets
    drawn = np.random.default_rng(0).choice(len(corpus), min(len(corpus), _CANDIDATES), replace=False)
    tags = [tag_rows[tag_offsets[n] : tag_offsets[n + 1]] for n in drawn]
    candidates, texts, own_tags, words = np.unique(np.concatenate(tags)), [], [], 0
    for document, own in zip(drawn, tags, strict=True):
        rows = task.word_rows[
            corpus.tokens[offsets[document] : offsets[document + 1]][: _MOST_ASKED_WORDS // 20]
        ]
        if len(own) and rows.max(initial=-1) >= 0:
            texts.append(rows)
            own_tags.append(own)
            words += len(rows)
        if len(texts) == _ASKED or words >= _MOST_ASKED_WORDS:
            break
    if not texts or len(candidates) < 2:
        return None
    trained = model.dv.vectors[candidates]
    trained /= np.linalg.norm(trained, axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)
    inferred = infer_quietly(model, texts, min(model.epochs, _MOST_PASSES))
    # BLAS would leave threads spinning on cores that the caller may want next.
    nearest = candidates[np.einsum("ik,jk->ij", inferred, trained).argmax(axis=1)]
    return float(np.mean([found in own for found, own in zip(nearest, own_tags, strict=True)]))


def _why_not_found(task: Task) -> str:
    model, corpus = task.model, task.corpus
    length = len(corpus.tokens) / len(corpus)
    if length < _SHORT_DOCUMENT:
        return f"they have about {length:.0f} words each, which is too few to tell them apart"
    if length * model.epochs < _ENOUGH_STEPS:
        return f"documents of about {length:.0f} words need more {mention('epochs')} than {model.epochs:,}"
    if model.dm:
        return f"DM learns documents slowly, so try {mention('dm', 0)} or more {mention('epochs')}"
    more = f"more {mention('epochs')} or a larger {mention('vector_size')}"
    return f"the documents may be much alike, or else need {more}"
