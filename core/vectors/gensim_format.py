"""gensim's models, saved or in memory, by the names that each release gave their parts. Needs no gensim."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FullboreError
from .detection import check_vector_size
from .keys import Packed, encode_keys
from .ngrams import Ngrams
from .sidecars import Sidecar, read_save
from .unpickling import Saved
from .writer import Writer, row_number


class Part(NamedTuple):
    """A model's words or documents. A FastText save has `own_vectors` and `ngrams`, but seldom `vectors`."""

    keys: list[Any]
    vectors: np.ndarray | None
    counts: np.ndarray | None = None
    own_vectors: np.ndarray | None = None
    ngrams: Ngrams | None = None
    lost_ngrams: bool = False


def read_gensim(path: Path, writer: Writer, scratch: Path) -> None:
    saved = read_save(path, scratch)
    for part in (saved, field(saved, "wv"), field(saved, "dv")):
        if isinstance(part, Saved):
            part.fields.pop("key_to_index", None)  # makes room for the index that replaces it
    write_model(saved, writer, str(path))


def write_model(model: Any, writer: Writer, name: str) -> None:
    """`model` is a `Saved` one, or gensim's own object."""
    parts = parts_of(model, name)
    writer.meter.begin(
        sum(2 * len(p.keys) + len(p.ngrams.vectors) if p.ngrams else len(p.keys) for p in parts.values())
    )
    for table, part in parts.items():
        _write_part(table, part, writer, name)
    if "documents" in parts:
        dbow, concat, words = (np.any(field(model, setting)) for setting in ("sg", "dm_concat", "dbow_words"))
        writer.set_doc2vec_mode(
            ("dbow+words" if words else "dbow") if dbow else "dm-concat" if concat else "dm"
        )


def parts_of(model: Any, name: str) -> dict[str, Part]:
    """The words, and any documents, checked to have one row for each key."""
    words, documents = field(model, "wv"), field(model, "dv", "docvecs")
    parts = {"words": _part(model if words is None else words, name)}
    return parts if documents is None else {**parts, "documents": _part(documents, name)}


def field(model: Any, *names: str) -> Any:
    """The first of the fields that is there, or None."""
    fields = model.fields if isinstance(model, Saved) else getattr(model, "__dict__", {})
    value = next((fields[name] for name in names if fields.get(name) is not None), None)
    return value.load() if isinstance(value, Sidecar) else value


def _packed_keys(keys: list[Any], name: str) -> Packed:
    try:
        return encode_keys(keys)
    except TypeError:
        row = next(row for row, key in enumerate(keys) if not isinstance(key, str | int | np.integer))
        raise FullboreError(
            f"{name} has the key {keys[row]!r:.40} in {row_number(row)}: keys must be text or whole numbers."
        ) from None


def _part(source: Any, name: str) -> Part:
    keys = _keys(source, name)
    vectors = field(source, "vectors_docs", "doctag_syn0", "vectors", "syn0")
    own_vectors, ngrams = field(source, "vectors_vocab"), _ngrams(source)
    if ngrams is None:
        has_buckets = field(source, "bucket", "num_ngram_vectors")
        vectors = own_vectors if vectors is None and not has_buckets else vectors
        part = Part(keys, vectors, lost_ngrams=bool(has_buckets or field(source, "hash2index")))
    else:
        part = Part(keys, vectors, own_vectors=own_vectors, ngrams=ngrams)
    matrices: list[Any] = (
        [vectors] if ngrams is None else [own_vectors, *([] if vectors is None else [vectors])]
    )
    if not isinstance(keys, list) or not all(map(_is_matrix, matrices)):
        raise FullboreError(
            f"{name} holds no vectors: it is no embedding model, or has no vocabulary yet.", field="model"
        )
    width = (ngrams.vectors if ngrams else matrices[0]).shape[1]
    check_vector_size(name, width)
    for matrix in matrices:
        if matrix.shape != (len(keys), width):
            raise FullboreError(
                f"{name} is damaged: it has {len(keys):,} keys, but a matrix of {len(matrix):,} rows x "
                f"{matrix.shape[1]:,}. Its files may come from different saves."
            )
    if ngrams and len(ngrams.vectors) != field(source, "bucket"):
        raise FullboreError(
            f"{name} is damaged: its n-grams have {len(ngrams.vectors):,} rows, not one a bucket."
        )
    return part._replace(counts=_counts(source, keys))


def _is_matrix(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] > 0 and value.dtype.kind in "fiu"
    )


def _keys(source: Any, name: str) -> Any:
    last_number, tags = field(source, "max_rawint"), field(source, "offset2doctag")
    if isinstance(last_number, int) and isinstance(tags, list):
        vectors = field(source, "vectors_docs", "doctag_syn0")
        if last_number >= (len(vectors) if _is_matrix(vectors) else 0):
            raise FullboreError(
                f"{name} is damaged: it claims {last_number + 1:,} documents, but has fewer vectors."
            )
        return [*range(last_number + 1), *tags]
    return field(source, "index_to_key", "index2word", "index2entity")


def _ngrams(source: Any) -> Ngrams | None:
    """None too for those of gensim up to 3.7.0, which hashed or packed them in ways of its own."""
    if not field(source, "bucket") or not field(source, "compatible_hash"):
        return None
    vectors, lengths = field(source, "vectors_ngrams"), [field(source, "min_n"), field(source, "max_n")]
    if not _is_matrix(vectors) or not all(
        isinstance(n, int | np.integer) and 0 <= n < 2**31 for n in lengths
    ):
        return None
    if field(source, "hash2index") and len(vectors) != field(source, "bucket"):
        return None
    return Ngrams(vectors, int(lengths[0]), int(lengths[1]))


def _counts(source: Any, keys: list[Any]) -> np.ndarray | None:
    expandos, vocabulary = field(source, "expandos"), field(source, "vocab")
    try:
        if isinstance(expandos, dict):
            counts = np.array(expandos["count"], np.int64)
        else:
            counts = np.array([field(vocabulary[key], "count") for key in keys], np.int64)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return counts if counts.shape == (len(keys),) else None


def _write_part(table: str, part: Part, writer: Writer, name: str) -> None:
    part = _without_spare_rows(part, writer)
    if part.lost_ngrams:
        writer.warn(
            "Its n-grams are in an old form that gensim 4 cannot use, so only the known words are kept."
        )
    if part.vectors is not None and part.vectors.itemsize > 4:
        writer.warn(f"Its {part.vectors.dtype} numbers were rounded to float32.")
    if part.ngrams and part.own_vectors is not None:
        writer.copy_fasttext(table, part.own_vectors, part.ngrams)
    keys = _packed_keys(part.keys, name)
    if part.vectors is not None:
        writer.copy_matrix(f"{table}.vectors", part.vectors)
    elif part.ngrams:
        from .native_ngrams import word_vectors

        blocks = word_vectors(keys, part.ngrams, part.own_vectors, writer.workers, counted=True)
        writer.add_matrix(f"{table}.vectors", part.ngrams.vectors.shape[1], writer.meter.checking(blocks))
    writer.end_table(table, keys, counts=part.counts)


def _without_spare_rows(part: Part, writer: Writer) -> Part:
    """gensim leaves an empty row at the end, under the key None, for each repeated key that it has read."""
    used = len(part.keys)
    while used and part.keys[used - 1] is None:
        used -= 1
    if used == len(part.keys):
        return part
    writer.warn(f"The rows after row {used:,} have no key, and were left out.")
    return part._make([*(None if rows is None else rows[:used] for rows in part[:4]), *part[4:]])
