"""How much memory a model will need, known before any of it is allocated."""

from .. import units
from ..errors import FullboreError
from ..machine import available_memory_bytes

# gensim's own estimates for the Python objects that go with each key.
_WORD_BYTES = 500
_TAG_BYTES = 60


def check_fits(*, vector_size: int, output_width: int, words: int, tags: int = 0, buckets: int = 0) -> None:
    """Refuse a model too large for this machine. `output_width` is a word's share of the output layers."""
    row_bytes = 4 * vector_size
    word_rows = 2 if buckets else 1  # FastText keeps each word with its n-grams, and without
    parts = {
        "word": (words, word_rows * row_bytes + 4 * output_width + _WORD_BYTES),
        "tag": (tags, row_bytes + _TAG_BYTES),
        "bucket": (buckets, row_bytes),
    }
    needed_bytes, free_bytes = sum(n * each for n, each in parts.values()), available_memory_bytes()
    if needed_bytes <= free_bytes:
        return
    noun = max(parts, key=lambda noun: parts[noun][0] * parts[noun][1])
    advice = {
        "word": "lower vector_size, or raise min_count",
        "tag": "lower vector_size, or give large ids as text, since an integer tag is a row number",
        "bucket": "lower bucket or vector_size",
    }
    raise FullboreError(
        f"The model needs {units.size(needed_bytes)}, mostly for {units.plural(parts[noun][0], noun)}"
        f" of {vector_size:,} dimensions, and {units.size(free_bytes)} of memory is free: {advice[noun]}.",
        field="bucket" if noun == "bucket" else "vector_size",
    )
