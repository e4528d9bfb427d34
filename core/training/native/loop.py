"""A worker's whole epoch, without the GIL. It meets the others only to take its next part from the queue."""

from typing import Any

from ...progress.board import BUSY_NS, ITEMS
from .codegen import (
    DOUBLE,
    FLOAT,
    Record,
    Value,
    Variable,
    call,
    count,
    finish,
    integer,
    maximum,
    minimum,
    when,
)
from .fetching import merge_copies
from .predicting import train_piece
from .sampling import LOW_31_BITS, STRIDE, mix, restart_negatives, select
from .simd import Shape
from .state import KEPT_WORDS, LOSS_BITS, MERGE_LEVELS, NEXT_PART, OUTPUTS, STOP, TILE, WORDS, Variant, Worker


def write_worker(variant: Variant, lanes: int, address: Value, turns: Value) -> None:
    """Work until the queue is empty and return 0, or return 1 after `turns` pieces or parts of inference.

    `address` is that of a packed `Worker`.
    """
    shapes = {"inputs_shape": Shape(variant.size, lanes), "outputs_shape": Shape(variant.output_size, lanes)}
    w = Record(Worker, address, variant=variant, **shapes)
    work = w.work
    for _ in count(0, turns):
        is_new = w.position == w.part_end
        with when(is_new):
            w.part = work.queue.fetch_add(NEXT_PART, 1)
        with when((w.part >= work.part_count) | (work.queue.peek(STOP) != 0)):
            if not variant.is_frozen:
                merge_copies(w, MERGE_LEVELS - 1)
            finish(0)
        if variant.is_frozen:
            for document in count(work.documents[w.part], work.documents[w.part + 1]):
                _infer(w, document)
            continue
        with when(is_new):
            w.position, w.part_end = work.bounds[w.part], work.bounds[w.part + 1]
            w.next_document = work.documents[w.part]
        _train_next_piece(w)
    finish(1)


def _train_next_piece(w: Record) -> None:
    work, began_ns, start = w.work, call(w.clock), w.position
    w.position = stop = minimum(w.part_end, start + work.piece)
    with when(w.trained < 0):
        restart_negatives(w, work.key + start * STRIDE)
        w.trained = 0
    slope = (work.last_alpha - work.first_alpha) / work.bounds[work.part_count].to(DOUBLE)
    begun, read = select(w, work.key, start, stop)
    train_piece(w, *((work.first_alpha + slope * end.to(DOUBLE)).to(FLOAT) for end in (start, stop)))
    for lane in range(TILE):
        w.totals[LOSS_BITS] += w.loss.exponents[lane]
        w.totals[OUTPUTS] += w.loss.outputs[lane]
        w.loss.exponents[lane] = w.loss.outputs[lane] = 0
    w.totals[WORDS] += read
    w.totals[KEPT_WORDS] += w.last - w.first
    _report(w, begun, read, read, began_ns)


def _infer(w: Record, document: Any) -> None:
    work, text, size, began_ns = w.work, w.text, w.variant.size, call(w.clock)
    first, stop, key, read = (
        text.offsets[document],
        text.offsets[document + 1],
        Variable(work.key),
        Variable(0),
    )
    for token in count(first, stop):
        key.set(mix(key + STRIDE + text.lexicon[2 * text.tokens[token]]))
    for column in count(0, size):
        share = (mix(key - integer(column) * STRIDE) & LOW_31_BITS).to(DOUBLE) / 2**31
        work.inferred[document * size + column] = ((share - 0.5) / size).to(FLOAT)
    restart_negatives(w, key)
    slope = (work.last_alpha - work.first_alpha) / maximum(work.epochs - 1, 1).to(DOUBLE)
    for epoch in count(0, work.epochs):
        key.set(mix(key + STRIDE))
        alpha, w.next_document = (work.first_alpha + slope * epoch.to(DOUBLE)).to(FLOAT), document
        for start in count(first, stop, work.piece):
            with when(work.queue.peek(STOP) != 0):
                finish(0)
            read += select(w, key - first * STRIDE, start, minimum(stop, start + work.piece))[1]
            train_piece(w, alpha, alpha)
    _report(w, 1, read, 1, began_ns)


def _report(w: Record, documents: Any, words: Any, items: Any, began_ns: Any) -> None:
    w.work.read.fetch_add(2 * w.part, documents)
    w.work.read.fetch_add(2 * w.part + 1, words)
    w.slot[ITEMS] += items
    w.slot[BUSY_NS] += call(w.clock) - began_ns
