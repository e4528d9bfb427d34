"""Everything that a worker's compiled code reads and writes.

The weights are the model's own arrays. Only a *hot* row, which all workers would otherwise write at once, has
a copy in each worker. Tables name a row by its *place*: its number, or `~n` for the layer's nth hot row.
"""

from dataclasses import dataclass

from .records import Bytes, Doubles, Floats, Ints, Longs

# How the inputs of a prediction meet. SEPARATE is skip-gram and DBOW; MEAN and SUM are CBOW and DM.
SEPARATE, MEAN, SUM, CONCATENATED = range(4)
# The cells of `Work.queue`. Workers write NEXT_PART and only read STOP, so they are on different lines.
NEXT_PART, STOP, QUEUE_CELLS = 0, 16, 32
# The cells of `Worker.totals`.
WORDS, LOSS = range(2)
# A hot row of level k is merged whenever a worker has trained another MERGE_TICK << k words.
MERGE_TICK, MERGE_LEVELS = 32, 12

# Two inputs by six outputs, and their operands, fill the sixteen registers of AVX2.
TILE = 6
# The loss is the logarithm of a product, which is kept as mantissas and then exponents: 8 of each for
# `score_one`, and 16 for `score_two`.
LOSS_LANES = 24
# Skip-gram scores this many inputs before any of them learns: all of a default window.
GROUP = 10


@dataclass
class Layer:
    """One of the model's matrices."""

    weights: Floats
    size: int
    locks: Floats  # gensim's lockf: row r learns at locks[r % lock_count] of the rate
    lock_count: int
    hot_rows: Ints
    due: Longs  # for each level, how many of the hot rows are merged at least that often
    shares: Floats  # how much of what a copy has learnt goes into the model
    stride: int
    copies: Floats  # the worker's own
    bases: Floats  # the copies as they were after the last merge


@dataclass
class Network:
    """The model, its settings, and tables that are indexed by the row of a word."""

    words: Layer
    ngrams: Layer
    tags: Layer
    targets: Layer  # syn1neg
    nodes: Layer  # syn1
    mode: int
    is_frozen: bool  # only the tags learn, and each document's tag is its number
    window: int  # 0 if words are no input
    shrinks: bool
    word_places: Ints
    null_place: int
    has_ngrams: bool
    ngram_offsets: Longs
    ngram_places: Ints
    negative: int
    renewed: int  # how many of a prediction's negatives are newly drawn
    target_places: Ints
    noise: Ints  # an alias table. A row has a threshold, the place below it, and the place from it on
    noise_rows: int
    noise_cutoff: float
    has_tree: bool
    path_offsets: Longs
    path_places: Ints
    path_codes: Bytes
    tree_cutoff: float


@dataclass
class Text:
    """An `Encoded` corpus."""

    tokens: Ints
    offsets: Longs
    lexicon: Ints  # for each distinct word: its row, and the greatest 31-bit random number that keeps it
    has_tags: bool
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


@dataclass
class Worker:
    net: Network
    text: Text
    work: Work
    slot: Longs  # on the progress board
    totals: Doubles

    # The words of the piece that survived sampling. Those from `first` to `last` are to be predicted, and
    # any others are there as their context.
    rows: Ints
    lefts: Ints
    rights: Ints
    documents: Longs
    sources: Longs  # the address of each one's input vector
    source_gains: Floats

    # A ring of the tiles that the next words are predicted with. Those of the negatives come first.
    ring_mask: int
    ahead: int
    noise_width: int
    ring_width: int
    outputs: Longs
    signs: Floats
    widths: Longs
    filling: Floats  # rows that stand in a tile's empty places

    # A ring of FastText's sums of n-grams, for the words in the window: as they are, and as they were.
    sum_mask: int
    sums: Floats
    first_sums: Floats
    members: Longs
    member_gains: Floats

    # One prediction.
    inputs: Longs
    gains: Floats
    hidden: Floats
    change: Floats
    zeros: Floats
    errors: Floats
    loss: Floats
    loss_exponents: Ints

    first: int = 0
    last: int = 0
    count: int = 0
    next_document: int = 0
    random: int = 0
    column: int = 0  # of the negative that is renewed next
    trained: int = 0  # words
