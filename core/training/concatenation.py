"""Doc2Vec with `dm_concat=1`, without the GIL and with the right gradient.

gensim's `corpus_file` loop for this mode moves a document's vector by the gradient of one of the context
words, which no way of driving it can mend. This is the loop of its iterable mode instead, around the same
compiled steps of gensim's.
"""

from typing import Any, NamedTuple

import numpy as np
from gensim.models import doc2vec_inner  # pyright: ignore[reportAttributeAccessIssue]
from llvmlite import ir
from numba import types
from numba.extending import get_cython_function_address, intrinsic

from ..parallel import compiled
from .arrays import flattened
from .chunks import Chunk, Report, lines_of
from .engine import Task
from .settings import MAX_WORDS


class Network(NamedTuple):
    """A model's arrays, as compiled code takes them. Those of an objective that is off are empty."""

    words: np.ndarray
    word_locks: np.ndarray
    documents: np.ndarray
    document_locks: np.ndarray
    word_rows: np.ndarray  # of each word of the corpus, or -1
    keep_below: np.ndarray  # a word is kept if a 32-bit random number is no greater
    null_row: int
    window: int
    negative: int
    negative_step: int
    cum_table: np.ndarray
    syn1neg: np.ndarray
    softmax_step: int
    path_offsets: np.ndarray  # divides `points` and `codes` among the words
    points: np.ndarray
    codes: np.ndarray
    syn1: np.ndarray


def network_of(task: Task) -> Network:
    model, vectors = task.model, task.model.wv
    path_offsets, points = flattened(vectors.expandos["point"] if model.hs else [])
    no_layer = np.empty((0, 0), np.float32)
    return Network(
        words=np.asarray(vectors.vectors),
        word_locks=np.asarray(vectors.vectors_lockf, np.float32),
        documents=np.asarray(model.dv.vectors),
        document_locks=np.asarray(model.dv.vectors_lockf, np.float32),
        word_rows=task.word_rows,
        keep_below=np.array(vectors.expandos["sample_int"] if model.sample else [], np.uint32),
        null_row=int(vectors.key_to_index["\0"]),
        window=int(model.window),
        negative=int(model.negative),
        negative_step=get_cython_function_address(doc2vec_inner.__name__, "fast_document_dmc_neg"),
        cum_table=np.array(model.cum_table if model.negative else [], np.uint32),
        syn1neg=np.asarray(model.syn1neg) if model.negative else no_layer,
        softmax_step=get_cython_function_address(doc2vec_inner.__name__, "fast_document_dmc_hs"),
        path_offsets=path_offsets,
        points=points,
        codes=flattened(vectors.expandos["code"] if model.hs else [], np.uint8)[1],
        syn1=np.asarray(model.syn1) if model.hs else no_layer,
    )


class ConcatenationTrainer:
    def __init__(self, task: Task, network: Network) -> None:
        self._task, self._network = task, network
        layers = np.empty((2, 1 + 2 * network.window, task.model.vector_size), np.float32)
        self._scratch = (np.empty(MAX_WORDS + 2 * network.window, np.int64), *layers)

    def train(self, chunk: Chunk) -> Report:
        corpus, rows = self._task.corpus, self._task.tag_rows
        assert rows is not None
        documents, ends = lines_of(corpus.offsets, chunk.start, chunk.stop)
        high, low = self._task.model.random.randint(0, 2**24, 2).tolist()
        lines = (corpus.tokens[chunk.start : chunk.stop], ends, rows[documents])
        alphas = (float(chunk.first_alpha), float(chunk.last_alpha))
        return Report(*_train_lines(self._network, lines, alphas, np.uint64(high << 24 | low), self._scratch))

    def compile(self) -> None:
        nothing = np.empty(0, np.int64)
        lines = (self._task.corpus.tokens[:0], nothing, nothing)
        _train_lines(self._network, lines, (0.0, 0.0), np.uint64(0), self._scratch)

    def close(self) -> None:
        pass


@compiled
def _train_lines(net: Network, lines: Any, alphas: Any, random: Any, scratch: Any) -> tuple[int, int]:
    """Returns the lines and the words that it went through."""
    tokens, ends, rows = lines
    padded, layer, error = scratch
    n_lines = n_words = 0
    for line in range(len(ends)):
        alpha = np.float32(alphas[0] + (alphas[1] - alphas[0]) * n_words / len(tokens))
        length = net.window
        while n_words < ends[line]:
            word = net.word_rows[tokens[n_words]]
            n_words += 1
            if word >= 0 and len(net.keep_below):
                word = -1 if net.keep_below[word] < random >> np.uint64(16) else word
                random = (random * np.uint64(25214903917) + np.uint64(11)) & np.uint64(2**48 - 1)
            if word >= 0:
                padded[length] = word
                length += 1
        for place in range(net.window):
            padded[place] = padded[length + place] = net.null_row
        for centre in range(net.window, length):
            random = _train_word(net, rows[line], padded, centre, alpha, random, layer, error)
        n_lines += 1
    return n_lines, n_words


@compiled(internal=True, _nrt=False)
def _train_word(
    net: Network, row: int, padded: Any, centre: int, alpha: Any, random: Any, layer: Any, error: Any
) -> Any:
    """Predict one word from its document and its context, laid side by side in `layer`, and learn."""
    parts, size = layer.shape
    for part in range(parts):
        source = net.words[_context(padded, centre, net.window, part)] if part else net.documents[row]
        for i in range(size):
            layer[part, i], error[part, i] = source[i], 0
    word = padded[centre]
    sizes = (np.int32(parts * size), np.int32(size), np.int32(1))
    learning = (alpha, error.ctypes.data, *sizes)
    if len(net.syn1):
        first, length = net.path_offsets[word], net.path_offsets[word + 1] - net.path_offsets[word]
        path = (net.points[first:].ctypes.data, net.codes[first:].ctypes.data, np.int32(length))
        _call(net.softmax_step, (*path, layer.ctypes.data, net.syn1.ctypes.data, *learning))
    if net.negative:
        noise = (np.int32(net.negative), net.cum_table.ctypes.data, len(net.cum_table), random)
        target = (layer.ctypes.data, net.syn1neg.ctypes.data, np.int32(word))
        random = _call(net.negative_step, (*noise, *target, *learning))
    _add(net.documents, net.document_locks, row, error[0])
    for part in range(1, parts):
        _add(net.words, net.word_locks, _context(padded, centre, net.window, part), error[part])
    return random


@compiled(internal=True, _nrt=False)
def _context(padded: Any, centre: int, window: int, part: int) -> int:
    """The word in a part of the layer. Parts 1 to `window` come before the centre, and the rest after it."""
    return padded[centre - window + part - (part <= window)]


@compiled(internal=True, _nrt=False)
def _add(vectors: Any, locks: Any, row: int, change: Any) -> None:
    vector, share = vectors[row], locks[row % len(locks)]
    for i in range(len(vector)):
        vector[i] += share * change[i]


def _define_call(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        values = [builder.extract_value(operands[1], index) for index in range(len(arguments))]
        shape = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(operands[0], shape.as_pointer()), values)

    return types.uint64(address, arguments), generate


# Calls the C function at an address. Unlike a ctypes function, an address lets the caller be cached.
_call: Any = intrinsic(_define_call)
