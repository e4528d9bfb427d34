"""A whole gensim model from its save, through the allow-list."""

import os
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..progress import reporting
from .archives import needs_extracting
from .detection import Format, detect_format, model_path
from .gensim_format import Part, field, parts_of
from .keys import encode_keys
from .native_ngrams import ngram_rows, word_vectors
from .sidecars import Sidecar, read_save
from .unpickling import FUNCTION_FIELDS, Global, Saved, SavedRandom

_PLAIN = frozenset({str, int, float, bool, bytes, type(None)})


class TooOldError(FullboreError):
    """gensim 4 cannot restore the model, although its vectors can be read."""


def load_gensim(
    path: str | os.PathLike[str], *, workers: int | None = None, scratch: Path | None = None
) -> Any:
    """The model or keyed vectors that gensim's `load(path, mmap="c")` gives, but safely, and sooner.

    It can infer and go on training, and its files are never changed. Arrays that have to be unpacked or
    worked out go in nameless files, in `scratch` or the system's temporary folder.
    """
    source = model_path(path)
    if (found := detect_format(source)) != Format.GENSIM:
        raise FullboreError(f"{source} is not a gensim save: its format is {found}.", field="model")
    if needs_extracting(source):
        raise FullboreError(
            f"A whole model cannot be loaded from {source}: unpack the archive.", field="model"
        )
    saved = read_save(source, scratch)
    for name in saved.left_out:
        reporting.note(f"{source}: its {name} field holds code, and was left out.", warning=True)
    parts = parts_of(saved, str(source))
    _complete_fasttext(field(saved, "wv") or saved, parts["words"], workers, scratch)
    try:
        if "docvecs" in saved.fields:
            _renew_documents(saved, parts["documents"])
        model = _Restorer().restore(saved)
        model._load_specials(str(source), None, False, None)  # brings an older save up to date
    except (AttributeError, ImportError, TypeError, LookupError, ValueError, RecursionError) as error:
        raise TooOldError(
            f"gensim 4 cannot restore {source}, which is too old or is damaged: {error}.", field="model"
        ) from error
    return model


def _renew_documents(saved: Saved, part: Part) -> None:
    """gensim 4 loads gensim 3's Doc2Vec without its document vectors, which it looks for by another name."""
    from gensim.models import KeyedVectors

    documents: Any = KeyedVectors(field(saved, "vector_size"))
    documents.index_to_key, documents.vectors = part.keys, np.asarray(part.vectors)
    documents.key_to_index = {key: row for row, key in enumerate(part.keys) if isinstance(key, str)}
    documents.next_index, documents.vectors_lockf = len(part.keys), np.ones(1, np.float32)
    del saved.fields["docvecs"]
    saved.fields["dv"] = documents
    saved.fields["__recursive_saveloads"].remove("docvecs")


def _complete_fasttext(words: Saved, part: Part, workers: int | None, scratch: Path | None) -> None:
    """Work out natively what gensim would, word by word."""
    if part.ngrams is None or part.own_vectors is None or not part.keys:
        return
    keys = encode_keys(list(map(str, part.keys)))
    starts, rows = ngram_rows(keys, part.ngrams, workers)
    cuts = starts.tolist()
    words.fields["buckets_word"] = list(map(rows.__getitem__, map(slice, cuts, cuts[1:])))
    if part.vectors is None:
        with tempfile.TemporaryFile(dir=scratch) as file:
            file.writelines(
                block.data for block in word_vectors(keys, part.ngrams, part.own_vectors, workers)
            )
            file.flush()
            words.fields["vectors"] = np.asarray(
                np.memmap(file, np.float32, "c", shape=part.own_vectors.shape)
            )


class _Restorer:
    """Turns stand-ins into the real things."""

    def __init__(self) -> None:
        self._restored: dict[int, Any] = {}

    def restore(self, value: Any) -> Any:
        if type(value) in _PLAIN or (type(value) is np.ndarray and not value.dtype.hasobject):
            return value
        if id(value) not in self._restored:
            self._restored[id(value)] = self._build(value)
        return self._restored[id(value)]

    def _build(self, value: Any) -> Any:
        match value:
            case Saved():
                return self._build_object(value)
            case Sidecar():
                return value.load()
            case SavedRandom():
                random = np.random.RandomState(0)
                if value.twister:
                    random.set_state(("MT19937", *value.twister, 0, 0.0))
                return random
            case Global(name=name) if name in FUNCTION_FIELDS:
                module, _, function = name.rpartition(".")
                return getattr(import_module(module), function)
            case np.ndarray():
                return (
                    np.frompyfunc(self.restore, 1, 1)(np.asarray(value))
                    if value.dtype.hasobject
                    else np.asarray(value)
                )
            case dict():
                items = {key: self.restore(item) for key, item in value.items()}
                return defaultdict(int, items) if isinstance(value, defaultdict) else items
            case list() | tuple():
                return type(value)(map(self.restore, value))
        return value

    def _build_object(self, saved: Saved) -> Any:
        kind = getattr(import_module(saved.module), type(saved).__name__)
        fields = {name: self.restore(value) for name, value in saved.fields.items()}
        # The arrays are in place already, and gensim must look for no file itself.
        fields.update({"__numpys": [], "__ignoreds": []} if "__numpys" in fields else {})
        if "mapfile_path" in fields:
            fields["mapfile_path"] = None
        built = kind.__new__(kind)
        vars(built).update(fields)
        return built
