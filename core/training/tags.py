"""Doc2Vec's tags: laying them out as gensim does, and finding their rows in a model with its own order."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import units
from ..corpus.encoded import Encoded
from ..errors import FullboreError
from ..progress import reporting
from .settings import concatenates

_HARMLESS_GAPS = 100


def count_tags(corpus: Encoded) -> int:
    """The rows that the tags need. An integer tag is a row number, and text tags follow the highest."""
    return int(corpus.tags.max(initial=-1)) + 1 + len(corpus.tag_names)


def warn_of_gaps(corpus: Encoded, vector_size: int) -> None:
    """Say, before they are allocated, if most rows would belong to no document."""
    highest = int(corpus.tags.max(initial=-1))
    used = len(np.unique(corpus.tags[corpus.tags >= 0])) if highest >= 2 * len(corpus) else highest + 1
    if (unused := highest + 1 - used) > max(used, _HARMLESS_GAPS):
        reporting.note(
            f"An integer tag is a row number, so the tag {highest:,} adds {unused:,} vectors "
            f"({units.size(4 * vector_size * unused)}) that belong to no document, and will turn up as "
            "neighbours: give the tags as text, with str(tag), or number the documents from 0.",
            warning=True,
        )


def add_tags(vectors: Any, corpus: Encoded) -> None:
    names = corpus.tag_names
    first = count_tags(corpus) - len(names)
    vectors.index_to_key = [*range(first), *names]
    vectors.key_to_index = {name: row for row, name in enumerate(names, first)}
    if names:
        named = corpus.tags < 0
        rows = first + ~corpus.tags[named]
        lengths = np.repeat(np.diff(corpus.offsets), np.diff(corpus.tag_offsets))[named]
        vectors.expandos["word_count"] = np.bincount(rows, lengths, len(vectors)).astype(np.int64)
        vectors.expandos["doc_count"] = np.bincount(rows, None, len(vectors)).astype(np.int64)


def check_tag_counts(model: Any, corpus: Encoded) -> None:
    if not len(corpus.tags):
        raise FullboreError("No document has a tag, so Doc2Vec has no vectors to train.", field="corpus")
    counts = np.diff(corpus.tag_offsets)
    if concatenates(model) and len(odd := np.flatnonzero(counts != model.dm_tag_count)):
        raise FullboreError(
            f"With dm_concat=1, every document needs as many tags as dm_tag_count ({model.dm_tag_count}), "
            f"and document {odd[0]:,} has {counts[odd[0]]}.",
            field="dm_tag_count",
        )


def tag_rows(vectors: Any, corpus: Encoded) -> np.ndarray:
    """The model's row for each of `corpus.tags`. A tag that has none is refused: gensim would skip it."""
    rows = np.where(corpus.tags < len(vectors), corpus.tags, -1)
    if not all(isinstance(key, str) for key in vectors.key_to_index):
        rows = np.array([vectors.get_index(tag, -1) for tag in corpus.tags.tolist()])
    named = corpus.tags < 0
    name_rows = np.array([vectors.get_index(name, -1) for name in corpus.tag_names], np.int64)
    rows[named] = name_rows[~corpus.tags[named]]
    if len(unknown := corpus.tags[rows < 0]):
        tag = int(unknown[0]) if unknown[0] >= 0 else corpus.tag_names[~unknown[0]]
        raise FullboreError(
            f"The model has no vector for {units.plural(len(np.unique(unknown)), 'tag')} of the corpus, such "
            f"as {tag!r:.60}: build it from a corpus with them all, or use infer_vector for new documents.",
            field="corpus",
        )
    return rows


def untrainable_documents(
    tokens: np.ndarray, offsets: np.ndarray, word_rows: np.ndarray, consequence: str
) -> Iterator[str]:
    """Sentences about the documents that have no word to learn from. An unknown word's row is -1."""
    starts, stops = offsets[:-1], offsets[1:]
    empty, unknown = (starts == stops).nonzero()[0], (starts != stops).nonzero()[0]
    for place in range(8):  # nearly every document shows a known word at once
        if len(unknown):
            unknown = unknown[word_rows[tokens[np.minimum(starts[unknown] + place, stops[unknown] - 1)]] < 0]
    unknown = [n for n in unknown.tolist() if word_rows[tokens[starts[n] : stops[n]]].max() < 0]
    for numbers, what in ((empty, "empty document"), (unknown, "document")):
        if len(numbers):
            shown = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
            why = "" if numbers is empty else " with no word in the vocabulary"
            yield (
                f"{units.plural(len(numbers), what)}{why} cannot be trained, and {consequence} "
                f"(counting from 0: {shown})."
            )
