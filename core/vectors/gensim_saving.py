"""Saves that stock gensim maps, with nothing left to work out, and that older gensim and numpy open too."""

import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..storage.atomic import check_writable, replacing, writing
from .compact import norms_of

_PROTOCOL = 4  # gensim's own
# gensim would try to unpack a file of such a name, and cannot map one.
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")


def check_gensim_name(path: Path, *, field: str | None = "output") -> None:
    if path.suffix.lower() in _PACKED_SUFFIXES:
        raise FullboreError(
            f"gensim cannot map a compressed model: name the output without {path.suffix}.", field=field
        )


def save_for_gensim(
    model: Any, path: str | os.PathLike[str], *, check: Callable[[], None] | None = None
) -> None:
    """Save any gensim embedding model so that `load(path, mmap="r")` shares every matrix and recomputes none.

    A whole model can be trained further. `model` is not changed, and `path` only once the save is complete.
    `check` is called just before that, and may raise.
    """
    path = Path(path)
    check_gensim_name(path)
    check_writable(path, field="output")
    with writing(path), replacing(path) as draft:
        stripped = _strip(model, str(draft), is_trainable=hasattr(model, "wv"))
        with draft.open("wb") as file:
            _PortablePickler(file, _PROTOCOL).dump(stripped)
        if check:
            check()


def _strip(model: Any, prefix: str, *, is_trainable: bool) -> Any:
    """A shallow copy, of gensim's own class, whose matrices have gone to files as `SaveLoad.save` does it."""
    from gensim.models.fasttext import FastTextKeyedVectors, KeyedVectors
    from gensim.utils import SaveLoad

    kind: Any = next(kind for kind in type(model).__mro__ if kind.__module__.startswith("gensim."))
    fields = dict(vars(model))
    if isinstance(model, KeyedVectors):
        fields["norms"] = norms_of(model.vectors)
    if isinstance(model, FastTextKeyedVectors):
        # Only training reads it, but gensim rebuilds it on loading unless it holds something.
        fields["buckets_word"] = _as_views(model.buckets_word) if is_trainable else [None]
    ignored = ["cum_table"] if "cum_table" in fields else []  # always rebuilt
    inner = [name for name, value in fields.items() if isinstance(value, SaveLoad)]
    arrays = [name for name, value in fields.items() if _is_worth_mapping(name, value)]
    for name in inner:
        fields[name] = _strip(fields[name], f"{prefix}.{name}", is_trainable=is_trainable)
    for name in arrays:
        np.save(f"{prefix}.{name}.npy", np.ascontiguousarray(fields.pop(name)))
    fields.update(dict.fromkeys(ignored))
    fields.update({"__numpys": arrays, "__scipys": [], "__ignoreds": ignored, "__recursive_saveloads": inner})
    stripped = kind.__new__(kind)
    vars(stripped).update(fields)
    return stripped


def _is_worth_mapping(name: str, value: Any) -> bool:
    is_numbers = isinstance(value, np.ndarray) and value.size > 0 and not value.dtype.hasobject
    return is_numbers and (value.ndim == 2 or name == "norms")


class _View:
    """Unpickles as a view into bytes that all words share, which is far quicker than an array of its own."""

    __slots__ = ("arguments",)

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray, self.arguments


def _as_views(rows: list[Any] | None) -> list[_View] | None:
    if not rows or rows[0] is None:
        return None  # gensim works them out
    shared, ends = np.concatenate(rows).astype("<u4").tobytes(), np.cumsum(list(map(len, rows))).tolist()
    return [
        _View(end - start, "<u4", shared, 4 * start) for start, end in zip([0, *ends], ends, strict=False)
    ]


class _PortablePickler(pickle.Pickler):
    """numpy 2 pickles through private names that numpy 1 lacks. This uses the public ones that both have."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray):
            return np.ndarray, ((0,), "b"), np.asarray(obj).__reduce__()[2]
        if isinstance(obj, np.generic):
            return type(obj.item()), (obj.item(),)
        if isinstance(obj, np.random.Generator):
            obj = np.random.RandomState(0)  # gensim gives one to old models, but cannot train with it
        if isinstance(obj, np.random.RandomState):
            return np.random.RandomState, (0,), obj.get_state()
        return NotImplemented
