"""Everything that a worker's compiled code reads and writes, and packing it behind one address.

The weights are the model's own arrays. Only a *hot* row, which all workers would otherwise write at once, has
a copy in each worker. Tables name a row by its *place*: its number, or `~n` for the layer's nth hot row.
"""

import dataclasses
import functools
import math
import struct
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, get_args

import numpy as np

Floats = Annotated[np.ndarray, np.float32]
Bytes = Annotated[np.ndarray, np.int8]
Ints = Annotated[np.ndarray, np.int32]
Longs = Annotated[np.ndarray, np.int64]
Rows = Annotated[np.ndarray, np.uintp]  # the addresses of rows

CELL_BYTES, LINE_BYTES = 8, 64
# Apple's cache lines are this long, and x86 fetches its lines in pairs.
_APART_BYTES = 128

# How the inputs of a prediction meet. SEPARATE is skip-gram and DBOW; MEAN and SUM are CBOW and DM.
SEPARATE, MEAN, SUM, CONCATENATED = range(4)
# The cells of `Work.queue`. Workers write NEXT_PART and only read STOP, so they are on different lines.
NEXT_PART, STOP, QUEUE_CELLS = 0, 16, 32
# The cells of `Worker.totals`: words read, outputs scored, and whole bits of loss.
WORDS, KEPT_WORDS, OUTPUTS, LOSS_BITS = range(4)
# A hot row of level k is merged whenever a worker has trained another MERGE_TICK << k words.
MERGE_TICK, MERGE_LEVELS = 32, 12

# Two inputs by six outputs, and their operands, fill the sixteen registers of AVX2.
TILE, SCORE_LANES = 6, 8
DRAWN_AT_ONCE = 48  # negatives


class Variant(NamedTuple):
    """The settings that are compiled into the code."""

    mode: int
    size: int  # of an input row
    output_size: int
    is_frozen: bool  # only the tags learn, and each document's tag is its number
    has_words: bool  # as inputs
    has_tags: bool
    has_ngrams: bool
    has_locks: bool
    has_tree: bool
    tree_cutoff: float  # gensim learns nothing from a score beyond it
    noise_cutoff: float
    score_scale: float  # and the shift, which bend the logistic function as gensim's table of it does
    score_shift: float
    negative: int
    renewed: int  # how many of a prediction's negatives are newly drawn
    lap: int  # the predictions between two uses of one negative
    ahead: int  # rows are fetched this many words before their turn
    group: int  # skip-gram scores this many inputs before any of them learns

    @property
    def noise_width(self) -> int:
        """The places in the tiles of a word and its negatives."""
        return whole_tiles(1 + self.negative) if self.negative else 0

    @property
    def reused(self) -> int:
        """How far back in the stream of negatives a prediction reaches."""
        return (math.ceil(self.negative / self.renewed) - 1) * self.lap * self.renewed if self.negative else 0

    @property
    def stream_size(self) -> int:
        return power_of_two(self.reused + (self.ahead + 2) * self.negative + DRAWN_AT_ONCE)


@dataclass
class Layer:
    """One of the model's matrices."""

    weights: Floats
    locks: Floats  # gensim's lockf: row r learns at locks[r % lock_count] of the rate
    lock_count: int
    hot_rows: Ints
    due: Longs  # for each level, how many of the hot rows are merged at least that often
    shares: Floats  # how much of what a copy has learnt goes into the model
    copies: Floats  # the worker's own, in whole cache lines
    bases: Floats  # the copies as they were after the last merge


@dataclass
class Network:
    """The model, and tables that are indexed by the row of a word."""

    words: Layer
    ngrams: Layer
    tags: Layer
    targets: Layer  # syn1neg
    nodes: Layer  # syn1
    window: int  # 0 if words are no input
    shrinking: int  # a word's window is narrower by a random number below this
    word_places: Ints
    null_place: int
    ngram_offsets: Longs
    ngram_places: Ints
    target_places: Ints
    noise: Ints  # an alias table. A row has a threshold, the place below it, and the place from it on
    noise_rows: int
    path_offsets: Longs
    path_places: Ints
    path_signs: Bytes


@dataclass
class Text:
    """An `Encoded` corpus."""

    tokens: Ints
    offsets: Longs
    lexicon: Ints  # for each distinct word: its row, and the greatest 31-bit random number that keeps it
    tag_offsets: Longs
    tag_rows: Longs


@dataclass
class Work:
    """An epoch of training, or all the epochs of inference, in parts that workers take from one queue."""

    key: int  # of every random number
    first_alpha: float
    last_alpha: float
    epochs: int
    part_count: int
    bounds: Longs  # the token at which each part starts, and the end of the last
    documents: Longs  # the document in which each starts
    piece: int  # a part is trained this many tokens at a time
    queue: Longs
    read: Longs  # for each part, the documents begun and the words read
    inferred: Floats


@dataclass
class Loss:
    """The loss is the logarithm of a product, which each lane keeps as a mantissa and an exponent."""

    mantissas: Floats
    exponents: Ints
    outputs: Ints  # how many were scored


@dataclass
class Worker:
    net: Network
    text: Text
    work: Work
    clock: int  # the address of a C function that gives nanoseconds
    slot: Longs  # on the progress board
    totals: Longs
    loss: Loss

    # The words of the piece that survived sampling. Those from `first` to `last` are to be predicted, and
    # any others are there as their context.
    rows: Ints
    lefts: Ints
    rights: Ints
    documents: Longs
    sources: Rows  # each one's input vector
    source_gains: Floats
    targets: Rows
    members_before: Longs  # the rows that FastText has for the words before each

    negatives: Rows  # a ring, which holds the latest of a stream

    # A ring of FastText's sums of n-grams, for the words in the window: as they are, and as they were.
    sum_mask: int
    sums: Floats
    first_sums: Floats

    # One prediction. The tiles of the negatives come first, and then those of the path.
    outputs: Rows
    signs: Floats
    filling: Floats  # rows that stand in a tile's empty places
    hidden: Floats
    change: Floats
    errors: Floats

    part: int = 0
    position: int = 0  # in the tokens
    part_end: int = 0
    next_document: int = 0
    first: int = 0
    last: int = 0
    count: int = 0
    width: int = 0  # of the tiles
    random: int = 0
    next_negative: int = 0
    drawn: int = 0  # negatives
    fetched: int = 0  # negatives
    document: int = -1  # of the last prediction
    depth: int = 0  # the predictions before it in that document
    trained: int = -1  # words in this epoch, or -1 before its first piece


class Packed:
    """A record as compiled code reads it: a cell for each number, and for the address of each array."""

    def __init__(self, record: Any) -> None:
        self.record, values = record, _cells(record)  # the record keeps its arrays alive
        self._cells = own_lines(len(values), np.int64)
        self._cells[:] = values
        self.address: int = self._cells.ctypes.data

    def update(self, **fields: Any) -> None:
        kind = type(self.record)
        for name, value in fields.items():
            setattr(self.record, name, value)
            first, values = cell_offsets(kind)[name], _cells_of(kind.__dataclass_fields__[name], value)
            self._cells[first : first + len(values)] = values


@functools.cache
def cell_offsets(kind: Any) -> dict[str, int]:
    """The cell at which each field starts. The key "" has the end of the last."""
    offsets, end = {}, 0
    for field in dataclasses.fields(kind):
        offsets[field.name] = end
        end += cell_offsets(field.type)[""] if dataclasses.is_dataclass(field.type) else 1
    return offsets | {"": end}


def own_lines(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start a cache line, and share none with anything else."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * _APART_BYTES, np.uint8)
    start = -memory.ctypes.data % _APART_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def padded(size: int) -> int:
    """The numbers in the whole cache lines that a row of this size takes."""
    return size + -size % (LINE_BYTES // 4)


def whole_tiles(rows: int) -> int:
    return rows + -rows % TILE


def power_of_two(at_least: int) -> int:
    return 1 << max(0, at_least - 1).bit_length()


def _cells(record: Any) -> list[int]:
    fields = record.__dataclass_fields__
    return [cell for name, field in fields.items() for cell in _cells_of(field, getattr(record, name))]


def _cells_of(field: Any, value: Any) -> list[int]:
    if field.type is int:
        return [int(value)]
    if field.type is float:
        return [*struct.unpack("q", struct.pack("d", value))]
    if not isinstance(value, np.ndarray):
        return _cells(value)
    if value.dtype != (dtype := get_args(field.type)[1]) or not value.flags.c_contiguous:
        raise TypeError(f"{field.name} must be a contiguous array of {dtype.__name__}")
    return [value.ctypes.data]
