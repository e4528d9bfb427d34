"""A worker's whole epoch, without the GIL. It meets the others only to take its next part from the queue."""

import math

import numpy as np

from ...parallel.caching import compiled
from ...parallel.intrinsics import fetch_add, now_ns, peek
from ...progress.board import BUSY_NS, ITEMS
from .fetching import merge_copies
from .predicting import train_piece
from .records import reader_of
from .sampling import LOW_31_BITS, STRIDE, called, inlined, mix, select
from .state import LOSS, LOSS_LANES, MERGE_LEVELS, NEXT_PART, STOP, WORDS, Worker

_worker_at = reader_of(Worker)


@compiled(_nrt=False, error_model="numpy")
def run_worker(address: int, most_parts: int) -> None:
    """Do parts until none is left, or `most_parts` are done. `address` is that of a packed `Worker`."""
    w = _worker_at(address)
    work = w.work
    for _ in range(most_parts):
        part = fetch_add(work.queue, NEXT_PART, 1)
        if part >= work.part_count or peek(work.queue, STOP):
            merge_copies(w, MERGE_LEVELS - 1)
            return
        if w.net.is_frozen:
            _infer_part(w, part)
        else:
            _train_part(w, part)


@inlined
def _train_part(w: Worker, part: int) -> None:
    work, stop = w.work, w.work.bounds[part + 1]
    slope = (work.last_alpha - work.first_alpha) / work.bounds[work.part_count]
    w.next_document = work.documents[part]
    for start in range(work.bounds[part], stop, work.piece):
        if peek(work.queue, STOP):
            return
        began_ns, end = now_ns(), min(stop, start + work.piece)
        alphas = work.first_alpha + slope * start, work.first_alpha + slope * end
        begun, read = _run_piece(w, work.key, start, end, alphas[0], alphas[1])
        fetch_add(work.read, 2 * part, begun)
        fetch_add(work.read, 2 * part + 1, read)
        w.totals[LOSS] += _take_loss(w)
        w.totals[WORDS] += read
        w.slot[ITEMS] += read
        w.slot[BUSY_NS] += now_ns() - began_ns


@inlined
def _infer_part(w: Worker, part: int) -> None:
    work, text, vectors = w.work, w.text, w.net.tags
    slope = (work.last_alpha - work.first_alpha) / max(1, work.epochs - 1)
    for document in range(work.documents[part], work.documents[part + 1]):
        began_ns, first, stop = now_ns(), text.offsets[document], text.offsets[document + 1]
        key = work.key
        for token in range(first, stop):
            key = mix(key + STRIDE + text.lexicon[2 * np.int64(text.tokens[token])])
        for column in range(vectors.size):
            share = (mix(key - column * STRIDE) & LOW_31_BITS) / 2**31
            vectors.weights[document * vectors.size + column] = (share - 0.5) / vectors.size
        read = 0
        for epoch in range(work.epochs):
            key, alpha, w.next_document = mix(key + STRIDE), work.first_alpha + slope * epoch, document
            for start in range(first, stop, work.piece):
                if peek(work.queue, STOP):
                    return
                end = min(stop, start + work.piece)
                read += _run_piece(w, key - first * STRIDE, start, end, alpha, alpha)[1]
        fetch_add(work.read, 2 * part, 1)
        fetch_add(work.read, 2 * part + 1, read)
        w.slot[ITEMS] += 1
        w.slot[BUSY_NS] += now_ns() - began_ns


@inlined
def _run_piece(
    w: Worker, key: int, start: int, stop: int, first_alpha: float, last_alpha: float
) -> tuple[int, int]:
    counts = select(w, key, start, stop)
    w.random, w.column = mix(~(key + start * STRIDE)), 0
    train_piece(w, first_alpha, last_alpha)
    return counts


@called
def _take_loss(w: Worker) -> float:
    loss = 0.0
    for lane in range(LOSS_LANES):
        loss += math.log(w.loss[lane]) + w.loss_exponents[lane] * math.log(2)
        w.loss[lane], w.loss_exponents[lane] = 1, 0
    return loss
