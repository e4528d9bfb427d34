"""Reading gensim's pickles through an allow-list, without running any code that they name.

Every global that a pickle may name is replaced by a stand-in, which checks how it is used. gensim's objects
become inert `Saved` records, and arrays are built only from bytes of a plain type. The checks are strict
enough that a file which passes them is also fit for gensim's own loader.

A model may also hold its user's callbacks or hash function, which have no bearing on its vectors. Those are
read as `_Foreign` objects that do nothing, and are left out. Such a file is not fit for gensim's loader.
"""

import math
import pickle
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import numpy as np

from ..errors import FullboreError
from ..files import open_binary
from .pickle_memo import check_memo

_KEYED_VECTORS = (
    "KeyedVectors Word2VecKeyedVectors EuclideanKeyedVectors Doc2VecKeyedVectors FastTextKeyedVectors"
)
_GENSIM_CLASSES = {
    "gensim.models.keyedvectors": f"{_KEYED_VECTORS} Vocab CompatVocab",
    "gensim.models.word2vec": "Word2Vec Word2VecVocab Word2VecTrainables Vocab",
    "gensim.models.doc2vec": "Doc2Vec Doc2VecVocab Doc2VecTrainables DocvecsArray Doctag",
    "gensim.models.fasttext": "FastText FastTextVocab FastTextTrainables FastTextKeyedVectors",
    "gensim.models.wrappers.fasttext": "FastText FastTextKeyedVectors",
}
_RANDOM = re.compile(
    r"numpy\.random\.(_pickle\.)?__(RandomState|randomstate|bit_generator|generator)_ctor"
    r"|numpy\.random\.(_mt19937\.MT19937|_pcg64\.PCG64|bit_generator\.(__pyx_unpickle_)?SeedSequence)"
    r"|numpy\.random\.mtrand\.RandomState"
)
# Other names that Python 2 and numpy 1 gave the same things.
_OLD_NAMES = {
    r"^__builtin__\.long$": "builtins.int",
    r"^__builtin__\.": "builtins.",
    r"^UserString\.defaultdict$": "collections.defaultdict",
    r"^numpy\.core\.memmap\.": "numpy.",
    r"^numpy\.core\.": "numpy._core.",
}
_PLAIN_TYPE = re.compile(r"[biuf][1248]|O[48]|[US]\d{1,6}")
_OBJECT_FLAGS, _PLAIN_FLAGS = (27, 63), (0, 8)
_TWISTER_WORDS = 624


class _Refused(Exception):
    """Its message completes "the file ..."."""


def _misuse(name: str) -> NoReturn:
    raise _Refused(f"uses {name} in a way that gensim's saves never do")


class Global:
    """A function or class that a pickle named. It can be called only if it has an `action`."""

    __slots__ = ("action", "name")

    def __init__(self, name: str, action: Callable[..., Any] | None = None) -> None:
        self.name, self.action = name, action

    def __call__(self, *args: Any) -> Any:
        return _misuse(self.name) if self.action is None else self.action(*args)

    def __setstate__(self, _: object) -> None:
        _misuse(self.name)


class _Foreign:
    """Stands for any class, function or object outside the allow-list, and keeps nothing that it is given."""

    __slots__ = ()

    def __new__(cls, *_: object, **__: object) -> "_Foreign":
        return super().__new__(cls)

    def _ignore(self, *_: object) -> "_Foreign":
        return _Foreign()

    __call__ = __setstate__ = __setitem__ = append = extend = add = _ignore


class Saved:
    """One of gensim's objects, as the name of its class and its fields."""

    __slots__ = ("fields", "left_out")
    module: ClassVar[str]
    fields: dict[str, Any]
    left_out: list[str]  # the fields that held the user's code

    def __new__(cls, *_: object) -> "Saved":
        saved = super().__new__(cls)
        saved.fields, saved.left_out = {}, []
        return saved

    def __init__(self, *_: object) -> None:
        _misuse(type(self).__name__)  # unpickling calls no constructor, and gensim's take file names

    def __setstate__(self, state: Any) -> None:
        for name, value in state.items():
            # A function among the fields could stand in for a method that gensim calls.
            is_class = isinstance(value, type) and not issubclass(value, _Foreign)
            if is_class or (isinstance(value, Global) and value.name not in FUNCTION_FIELDS):
                _misuse(f"the field {name!r:.40}")
        self.fields.update(state)  # as for a real object, whose state may come in several pieces


class SavedRandom:
    """Any part of a random generator. Only the state of a Mersenne Twister is kept."""

    __slots__ = ("twister",)

    def __init__(self, *parts: object) -> None:
        self.twister: tuple[np.ndarray, int] | None = None
        for part in parts:
            # numpy calls some of these arguments.
            if isinstance(part, type) or (isinstance(part, Global) and part.action is not SavedRandom):
                _misuse("numpy.random")

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple) and isinstance(state[0], dict):
            state = state[0]
        if isinstance(state, dict) and state["bit_generator"] == "MT19937":
            state = "MT19937", state["state"]["key"], state["state"]["pos"]
        if isinstance(state, tuple | list) and isinstance(state[0], str):
            if len(state[1]) != _TWISTER_WORDS or not 0 <= state[2] <= _TWISTER_WORDS:
                _misuse("numpy.random")
            self.twister = np.asarray(state[1], np.uint32), int(state[2])


class _Dtype:
    """A real dtype's state could be made to pass raw bytes off as pointers."""

    __slots__ = ("real",)

    def __init__(self, code: str, *_: object) -> None:
        if not _PLAIN_TYPE.fullmatch(code):
            _misuse("numpy.dtype")
        self.real = np.dtype("O" if code.startswith("O") else code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, order, *structure, size, _, flags = state
        expected_flags = _OBJECT_FLAGS if self.real.hasobject else _PLAIN_FLAGS
        if structure != [None] * 3 or size not in (-1, self.real.itemsize) or flags not in expected_flags:
            _misuse("numpy.dtype")
        self.real = self.real.newbyteorder(order)


class _Array(np.ndarray):
    __slots__ = ()

    def __setstate__(self, state: tuple[Any, ...]) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        version, shape, dtype, is_fortran, data = state
        if self.size or (dtype.real.hasobject and len(data) != math.prod(shape)):
            _misuse("numpy.ndarray")
        super().__setstate__((version, shape, dtype.real, is_fortran, data))


def _empty_array(kind: Global, shape: tuple[int], code: object) -> np.ndarray:
    if kind.name not in ("numpy.ndarray", "numpy.memmap") or shape != (0,) or code not in ("b", b"b"):
        _misuse("numpy.ndarray")
    return _Array(0, np.int8)


def _array(shape: Any, code: str, buffer: bytes | None = None, offset: int = 0) -> np.ndarray:
    """`save_for_gensim` calls the constructor: for an empty array to fill, or for a view of n-gram rows."""
    if (shape, code, buffer) == ((0,), "b", None):
        return _Array(0, np.int8)
    if code != "<u4" or type(buffer) is not bytes or shape < 0:
        _misuse("numpy.ndarray")
    return np.frombuffer(buffer, code, shape, offset)


def _from_buffer(data: Any, dtype: _Dtype, shape: Any = None, order: Any = "C") -> Any:
    """numpy refuses to make objects from a buffer. Python 2's bytes arrive as text."""
    if not isinstance(data, bytes | bytearray | str):
        _misuse("numpy.ndarray")
    values = np.frombuffer(data.encode("latin-1") if isinstance(data, str) else data, dtype.real)
    return values[0] if shape is None else values.reshape(shape, order=order)


def _same(kind: type) -> Callable[[Any], Any]:
    """`save_for_gensim` saves numpy's scalars as Python's, by such a call."""
    return lambda value: value if type(value) is kind else _misuse(kind.__name__)


def _counter(factory: Global | None = None) -> defaultdict[Any, int]:
    return defaultdict(int) if factory is None or factory.name == "builtins.int" else _misuse("defaultdict")


FUNCTION_FIELDS = ("builtins.hash", "gensim.utils.call_on_class_only")
_ACTIONS: dict[str, Callable[..., Any] | None] = {
    **dict.fromkeys([*FUNCTION_FIELDS, "numpy.memmap"]),
    **{f"builtins.{kind.__name__}": _same(kind) for kind in (bool, int, float, str)},
    "_codecs.encode": lambda text, codec: text.encode(codec) if codec == "latin1" else _misuse("encode"),
    "builtins.bytes": lambda: b"",
    "builtins.frozenset": frozenset,
    "builtins.set": set,
    "collections.Counter": dict,
    "collections.OrderedDict": dict,
    "collections.defaultdict": _counter,
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _array,
    "numpy._core.multiarray._reconstruct": _empty_array,
    "numpy._core.multiarray.scalar": lambda dtype, data: _from_buffer(data, dtype),
    "numpy._core.numeric._frombuffer": _from_buffer,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module_name: str, global_name: str, /) -> Any:
        if global_name in _GENSIM_CLASSES.get(module_name, "").split():
            return type(global_name, (Saved,), {"__slots__": (), "module": module_name})
        name = f"{module_name}.{global_name}"
        for old, new in _OLD_NAMES.items():
            name = re.sub(old, new, name)
        if _RANDOM.fullmatch(name):
            return Global(name, SavedRandom)
        if name not in _ACTIONS:
            raise _Refused(
                f"names {name!r:.80}, which is no part of a stock Word2Vec, Doc2Vec or FastText model"
            )
        return Global(name, _ACTIONS[name])


class _LenientUnpickler(_Unpickler):
    def find_class(self, module_name: str, global_name: str, /) -> Any:
        if global_name == "defaultdict":  # callbacks often keep their history in one of lists
            return Global(global_name, _counter_or_foreign)
        try:
            return super().find_class(module_name, global_name)
        except _Refused:
            return type("Foreign", (_Foreign,), {"__slots__": ()})


def _counter_or_foreign(factory: Any = None) -> Any:
    try:
        return _counter(factory)
    except (_Refused, AttributeError):
        return _Foreign()


def _without_users_code(path: Path) -> Saved | None:
    """The model, if nothing but the fields for its user's code is outside the allow-list."""
    with open_binary(path) as file:
        try:
            saved = _LenientUnpickler(file, encoding="latin1").load()
        except Exception:  # noqa: BLE001 - the caller has a refusal to raise
            return None
    if not isinstance(saved, Saved):
        return None
    for name, stock in {"callbacks": (), "hashfxn": Global("builtins.hash")}.items():
        if _holds_foreign(saved.fields.get(name)):
            saved.fields[name] = stock
            saved.left_out.append(name)
    return saved if saved.left_out and not _holds_foreign(saved) else None


def _holds_foreign(value: Any) -> bool:
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if type(value) in (str, int) or id(value) in seen:
            continue
        seen.add(id(value))
        if issubclass(value if isinstance(value, type) else type(value), _Foreign):
            return True
        if isinstance(value, Saved):
            pending.append(value.fields)
        elif isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list | tuple | set | frozenset):
            pending += value
        elif isinstance(value, np.ndarray) and value.dtype.hasobject:
            pending.extend(value.flat)
    return False


def unpickle(path: Path, *, strict: bool = False) -> Saved:
    """`strict` refuses callbacks and hash functions too."""
    check_memo(path)
    with open_binary(path) as file:
        try:
            saved = _Unpickler(file, encoding="latin1").load()
        except _Refused as refusal:
            if not strict and (saved := _without_users_code(path)):
                return saved
            raise FullboreError(
                f"{path} is refused, as a pickle can run code and this one {refusal}. "
                "If you trust it, load it with gensim and pass the model to fullbore.core.convert.",
                field="model",
            ) from None
        except FullboreError:
            raise
        except Exception as error:  # a damaged pickle can raise anything
            where = f"byte {file.tell():,}" if file.seekable() else "some byte of its unpacked content"
            if isinstance(error, EOFError) or "truncated" in str(error):
                raise FullboreError(f"{path} is truncated: its pickle breaks off at {where}.") from error
            raise FullboreError(f"{path} is damaged at or before {where}: {error!r:.120}.") from error
    if not isinstance(saved, Saved):
        raise FullboreError(f"{path} is a pickle, but not of a gensim model.", field="model")
    return saved
