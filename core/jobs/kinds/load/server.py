"""One process of the `load` job. It takes each step when told to, and answers with what it measured."""

import contextlib
import functools
import random
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import threadpoolctl

from ....errors import FullboreError
from ....progress import reporting
from ....progress.board import DONE, STATE
from ....vectors.detection import SIZES, Format, detect_format, read_head
from ....vectors.opening import open_vectors


class ServerSettings(NamedTuple):
    path: Path
    method: str
    encoding: str | None
    queries: int
    threads: int


class Memory(NamedTuple):
    """None stands for what the system does not tell."""

    private_bytes: int | None  # what no other process could share
    proportional_bytes: int | None  # with each shared page divided among its users


class Times(NamedTuple):
    """Each counts from the moment when opening began."""

    open_s: float
    first_lookup_s: float
    first_search_s: float


def run_server(pipe: Connection, settings: ServerSettings) -> None:
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):  # the job is being stopped
        try:
            for answer in _steps(settings):
                pipe.send(answer)
                pipe.recv()
        except FullboreError as error:
            pipe.send(error)


def _steps(settings: ServerSettings) -> Iterator[Any]:
    open_model = _opener(settings.path, settings.method, settings.encoding)
    threadpoolctl.threadpool_limits(settings.threads)
    cells = reporting.slot()
    yield None
    yield _memory()
    began = time.perf_counter()
    try:
        model = open_model()
    except FullboreError:
        raise
    except Exception as error:
        raise FullboreError(
            f"{settings.method} cannot open {settings.path}: {error!r:.200}.", field="method"
        ) from error
    vectors, open_s = getattr(model, "wv", model), time.perf_counter() - began
    if not len(vectors):
        raise FullboreError(f"{settings.path} has no words to look up.", field="model")
    key = vectors.index_to_key[0]
    vectors[key].sum()  # a view alone would read nothing
    first_lookup_s = time.perf_counter() - began
    threads = {"workers": settings.threads} if settings.method == "mapped" else {}
    vectors.most_similar([key], **threads)
    yield Times(open_s, first_lookup_s, time.perf_counter() - began)
    choose = random.Random(0).choice
    for _ in range(settings.queries):
        vectors.most_similar([choose(vectors.index_to_key) or key], **threads)  # gensim may hold None
        reporting.advance()
    cells[STATE] = DONE
    yield None
    yield _memory()


def _memory() -> Memory:
    memory: Any = psutil.Process().memory_full_info()
    if sys.platform == "linux":
        # Not the unique set size, which counts a file's pages as private while one process alone maps them.
        return Memory(memory.rss - memory.shared, memory.pss)
    return Memory(getattr(memory, "private", None), None)


def _opener(path: Path, method: str, encoding: str | None) -> Callable[[], Any]:
    """A function that opens the model. Its imports are done here, so that they are not timed with it."""
    if method == "mapped":
        return functools.partial(open_vectors, path)
    from gensim.models.fasttext import KeyedVectors, load_facebook_vectors
    from gensim.utils import SaveLoad

    # gensim would fetch a name that looks like an address.
    name, found, codec = str(path.absolute()), detect_format(path), encoding or "utf-8"
    if found == Format.GENSIM:
        return functools.partial(SaveLoad.load, name, mmap="r" if method == "gensim-mmap" else None)
    if found == Format.FACEBOOK:
        return functools.partial(load_facebook_vectors, name, codec)
    layout = {"binary": found == Format.BINARY, "no_header": not SIZES.match(read_head(path))}
    return functools.partial(KeyedVectors.load_word2vec_format, name, encoding=codec, **layout)
