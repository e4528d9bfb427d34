"""How much memory a model will need, known before any of it is allocated."""

from typing import Any

from .. import units
from ..errors import FullboreError
from ..machine import available_memory_bytes

# gensim's own estimates for the Python objects that go with each key. They leave room for an engine's tables.
_WORD_BYTES = 500
_TAG_BYTES = 60
_NGRAM_LIST_BYTES = 400  # the 20 or so n-grams of a word, as the model and the numba engine list them


def check_fits(*, vector_size: int, output_width: int, words: int, tags: int = 0, buckets: int = 0) -> None:
    """Refuse a model too large for this machine. `output_width` is a word's share of the output layers."""
    row_bytes = 4 * vector_size
    word_rows = 2 if buckets else 1  # FastText keeps each word with its n-grams, and without
    parts = {
        "word": (
            words,
            word_rows * row_bytes + 4 * output_width + _WORD_BYTES + bool(buckets) * _NGRAM_LIST_BYTES,
        ),
        "tag": (tags, row_bytes + _TAG_BYTES),
        "bucket": (buckets, row_bytes),
    }
    noun = max(parts, key=lambda noun: parts[noun][0] * parts[noun][1])
    advice = {
        "word": "lower vector_size, or raise min_count",
        "tag": "lower vector_size, or give large ids as text, since an integer tag is a row number",
        "bucket": "lower bucket or vector_size",
    }
    what = (
        f"The model needs {{}}, mostly for {units.plural(parts[noun][0], noun)} of {vector_size:,} dimensions"
    )
    field = "bucket" if noun == "bucket" else "vector_size"
    check_memory(sum(n * each for n, each in parts.values()), what, advice[noun], field=field)


def check_memory(needed_bytes: int, what: str, advice: str, *, field: str) -> None:
    """`what` says what needs the memory, with {} in place of the amount."""
    if needed_bytes > (free_bytes := available_memory_bytes()):
        needs = what.format(units.size(needed_bytes))
        raise FullboreError(
            f"{needs}, and {units.size(free_bytes)} of memory is free: {advice}.", field=field
        )


def check_engine_fits(engine: str, extra_bytes: int, model: Any) -> None:
    """Refuse an engine whose tables and buffers do not fit beside a model that is already made."""
    # Output layers start as zeros, which take no memory until they are trained.
    layers = [] if model.train_count else [getattr(model, name, None) for name in ("syn1", "syn1neg")]
    needed_bytes = extra_bytes + sum(layer.nbytes for layer in layers if layer is not None)
    if extra_bytes:
        workers = units.plural(model.workers, "worker")
        what = f"The {engine} engine needs {{}} more to train this model on {workers}"
        check_memory(needed_bytes, what, "use fewer workers, or a smaller model", field="workers")
