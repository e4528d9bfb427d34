"""Refusing what gensim would train wrongly, and naming what it would pass over in silence."""

import math
import numbers
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..limits import MAX_INT32, MAX_VECTOR_SIZE, check_integer

# The size of gensim's fixed buffers. It drops whatever a sentence, a document or a batch has beyond this.
MAX_WORDS = 10_000

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


def is_doc2vec(model: Any) -> bool:
    return hasattr(model, "dv")


def is_fasttext(model: Any) -> bool:
    return hasattr(model.wv, "bucket")


def concatenates(model: Any) -> bool:
    return is_doc2vec(model) and bool(model.dm and model.dm_concat)


def gensim_computes_loss(model: Any) -> bool:
    return bool(model.compute_loss) and not (is_doc2vec(model) or is_fasttext(model))


def check_rates(alpha: Any, min_alpha: Any) -> None:
    if not (isinstance(alpha, numbers.Real) and 0 < float(alpha) < math.inf):
        raise FullboreError(f"The learning rate must be above 0, not {alpha!r}.", field="alpha")
    if not (isinstance(min_alpha, numbers.Real) and 0 <= float(min_alpha) <= float(alpha)):
        raise FullboreError(
            f"The last learning rate must be from 0 to the first ({alpha}), not {min_alpha!r}.",
            field="min_alpha",
        )


def check_objective(hs: int, negative: int) -> None:
    check_integer("negative", negative, at_least=0, at_most=MAX_INT32)
    if not hs and not negative:
        raise FullboreError(
            "With hs=0 and negative=0 nothing would be trained: set one of them.", field="negative"
        )


def check_window(window: int, *, has_tags: bool) -> None:
    if not window and not has_tags:
        raise FullboreError(
            "With window=0 no word has a context, and only Doc2Vec would learn anything: raise it.",
            field="window",
        )


def check_callbacks(callbacks: Iterable[Any]) -> None:
    for callback in callbacks:
        if missing := [event for event in _EVENTS if not callable(getattr(callback, event, None))]:
            raise FullboreError(
                f"The callback {callback!r:.60} has no {missing[0]}: derive it from CallbackAny2Vec.",
                field="callbacks",
            )


def check_model(model: Any) -> None:
    from gensim.models import Word2Vec

    if not issubclass(type(model), Word2Vec):
        raise FullboreError(f"The model must be gensim's Word2Vec, Doc2Vec or FastText, not {model!r:.60}.")
    check_objective(model.hs, model.negative)
    check_integer("vector_size", model.vector_size, at_most=MAX_VECTOR_SIZE)
    check_integer(
        "window", model.window, at_least=0, at_most=MAX_WORDS // 2 if concatenates(model) else 10**9
    )
    check_window(model.window, has_tags=is_doc2vec(model))
    check_integer("batch_words", model.batch_words, at_most=MAX_INT32)
    if not 0 <= model.sample < math.inf:
        raise FullboreError(f"sample must be 0 or more, not {model.sample!r}.", field="sample")
    if not concatenates(model) and model.layer1_size != model.vector_size:
        raise FullboreError("vector_size cannot change once the model is made.", field="vector_size")
    if (
        concatenates(model)
        and model.layer1_size != (model.dm_tag_count + 2 * model.window) * model.vector_size
    ):
        raise FullboreError(
            "With dm_concat=1, the window cannot change once the model is made.", field="window"
        )


def mend(model: Any) -> None:
    """Put right what gensim's compiled code would misread or fail on. The model means the same afterwards."""
    if not isinstance(model.random, np.random.RandomState):  # gensim gives old saves a kind it cannot use
        model.random = np.random.RandomState(model.seed)
    if not model.window:
        model.shrink_windows = False
    for owner in (model.wv, model.dv) if is_doc2vec(model) else (model.wv,):
        for name in [name for name in vars(owner) if name.endswith("_lockf")]:
            setattr(owner, name, locks := np.ascontiguousarray(getattr(owner, name), np.float32))
            if not locks.size:
                raise FullboreError(f"The model's {name} is empty: it needs at least one number.")


def weights_of(model: Any) -> dict[str, np.ndarray]:
    """The arrays that training changes, by their places in the model."""
    return {place: getattr(owner, name) for place, owner, name, _ in _weight_places(model)}


def _weight_places(model: Any) -> list[tuple[str, Any, str, int]]:
    """Each array's place, its owner, its name there, and the rows that it must have."""
    rows = len(model.wv)
    wanted = {
        "wv.vectors_vocab" if is_fasttext(model) else "wv.vectors": rows,
        "wv.vectors_ngrams": is_fasttext(model) and model.wv.bucket,
        "dv.vectors": is_doc2vec(model) and len(model.dv),
        "syn1": model.hs and rows,
        "syn1neg": model.negative and rows,
    }
    paths = ((place, place.rpartition("."), length) for place, length in wanted.items() if length)
    return [(place, getattr(model, part) if part else model, name, n) for place, (part, _, name), n in paths]


def check_weights(model: Any, *, to_train: bool = True) -> None:
    """Compiled code uses these arrays unchecked, and crashes if one is not as it expects."""
    if model.hs and len(model.wv) < 2:
        raise FullboreError("Hierarchical softmax needs at least two words in the vocabulary.", field="hs")
    for _, owner, name, length in _weight_places(model):
        weights = getattr(owner, name, None)
        width = model.layer1_size if owner is model else model.vector_size
        if weights is None or len(weights) < length or weights.shape[1:] != (width,):
            raise FullboreError(f"The model's {name} is missing or of the wrong size, so it cannot learn.")
        if to_train and not weights.flags.writeable:
            raise FullboreError("The model's weights are read-only: load it with mmap='c', or without mmap.")
        if weights.dtype != np.float32 or not weights.flags.c_contiguous:
            raise FullboreError(f"The model's {name} must be a C-contiguous array of float32.")


def unsupported_by_gensim(model: Any) -> Iterator[str]:
    """A sentence for each setting that the engines which run gensim's code cannot honour."""
    if model.batch_words > MAX_WORDS and not is_doc2vec(model):
        yield f"Batches have {MAX_WORDS:,} words, not batch_words, as gensim drops the rest of a larger one."
    if model.compute_loss and not gensim_computes_loss(model):
        yield "The loss is unavailable: gensim computes it for Word2Vec only."


def unused_settings(model: Any) -> Iterator[str]:
    """A sentence for each setting that cannot have the effect it asks for, with any engine."""
    if not model.negative and model.ns_exponent != 0.75:
        yield "ns_exponent has no effect with negative=0."
    if not model.cbow_mean and (model.sg or concatenates(model)):
        yield "cbow_mean and dm_mean have no effect in this mode, which neither sums nor averages a context."
    if is_doc2vec(model):
        if model.dm and model.dbow_words:
            yield "dbow_words has no effect with dm=1, which always trains the word vectors."
        if not model.dm and model.dm_concat:
            yield "dm_concat has no effect with dm=0."
        if not model.dm and not model.dbow_words and model.window not in (0, 5):
            yield "window has no effect with dm=0, unless dbow_words=1."
        if model.dm_tag_count != 1 and not concatenates(model):
            yield "dm_tag_count has no effect without dm=1 and dm_concat=1."
