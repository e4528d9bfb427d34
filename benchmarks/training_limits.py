"""How near each of the numba engine's kernels comes to one core's limits, on the dictionary corpus.

The arithmetic limit is the time that a mode's multiply-adds would take at the rate of a loop that does
nothing else. The memory limit is the time of a loop that only fetches and rewrites the rows which the mode
needs, in the same order and in the same model. Each is given as a share of the time that one worker really
takes.
"""

import argparse
import logging
from typing import Any

import numba
import numpy as np
from measuring import Targets, dictionary_corpus, seconds
from training_cases import CASES

from fullbore.core import Corpus, train
from fullbore.core.training.native import network, steps
from fullbore.core.training.native.simd import LONG, Code, step
from fullbore.core.training.native.state import CONCATENATED, SEPARATE, Layer, Network
from fullbore.core.training.vocabulary import word_rows

SAMPLE_WORDS = 400_000
ROWS_AHEAD = 16
CHAINS, WIDEST = 12, 16  # enough independent sums to fill any core's pipelines, and the most lanes


@step
def multiply_add(code: Code, numbers: steps.Address, turns: steps.Count) -> None:
    """`turns` times WIDEST multiply-adds on each of CHAINS sums."""
    parts = [code.part(chain * code.lanes, code.lanes) for chain in range(CHAINS)]
    sums, factor = [code.variable(code.lanes) for _ in parts], parts[0][numbers]
    for total, part in zip(sums, parts, strict=True):
        total.add(part[numbers])
    for _ in code.range(LONG(0), code.builder.mul(turns, LONG(WIDEST // code.lanes))):
        for total in sums:
            total.add(total.get() * factor)
    for total, part in zip(sums, parts, strict=True):
        part[numbers] = total.get()


@numba.njit
def only_arithmetic(numbers: np.ndarray, turns: int) -> None:
    multiply_add(numbers.ctypes.data, turns)


@numba.njit
def only_memory(addresses: np.ndarray, sizes: np.ndarray, zeros: np.ndarray) -> None:
    for index in range(len(addresses) - ROWS_AHEAD):
        steps.prefetch_row(addresses[index + ROWS_AHEAD], sizes[index + ROWS_AHEAD])
        steps.subtract(addresses[index], zeros.ctypes.data, sizes[index])


def peak_rate() -> float:
    numbers, turns = np.zeros(CHAINS * WIDEST, np.float32), 20_000_000
    return CHAINS * WIDEST * turns / min(seconds(lambda: only_arithmetic(numbers, turns)) for _ in range(8))


def kept_words(model: Any, corpus: Corpus) -> tuple[np.ndarray, float]:
    """The rows of the words that an epoch trains, and how many others an average window has."""
    encoded, random = corpus.encoded, np.random.default_rng(0)
    rows = word_rows(model, encoded)[encoded.tokens]
    is_kept = (rows >= 0) & (random.integers(2**32, size=len(rows)) < model.wv.expandos["sample_int"][rows])
    lengths = np.diff(np.append(0, is_kept.cumsum())[encoded.offsets])
    distances = np.arange(1, model.window + 1)
    pairs = [2 * np.maximum(lengths - distance, 0).sum() for distance in distances]
    return rows[is_kept], float(np.dot(pairs, distances[::-1] / model.window) / is_kept.sum())


def listed(offsets: np.ndarray, rows: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in the lists of some words, and for each the place of its word."""
    lengths = np.diff(offsets)[words]
    places = np.repeat(np.arange(len(words)), lengths)
    return rows[np.arange(len(places)) + (offsets[words] - (lengths.cumsum() - lengths))[places]], places


def needed_rows(model: Any, net: Network, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places, uses = np.arange(len(words)), list[tuple[Layer, np.ndarray, np.ndarray]]()
    if net.window:
        uses.append((net.words, words, places))
    if net.has_ngrams:
        uses.append((net.ngrams, *listed(net.ngram_offsets, net.ngram_places, words)))
    if net.has_tree:
        uses.append((net.nodes, *listed(net.path_offsets, net.path_places, words)))
    if net.negative:
        draws = np.random.default_rng(0).integers(model.cum_table[-1], size=(net.renewed, len(words)))
        uses += [(net.targets, rows, places) for rows in (words, *model.cum_table.searchsorted(draws))]
    addresses = [
        layer.weights.ctypes.data + 4 * layer.size * rows.astype(np.int64) for layer, rows, _ in uses
    ]
    sizes = [np.full(len(rows), layer.size) for layer, rows, _ in uses]
    order = np.argsort(np.concatenate([places for *_, places in uses]), kind="stable")
    return np.concatenate(addresses)[order], np.concatenate(sizes)[order]


def multiply_adds(net: Network, words: np.ndarray, neighbours: float, has_tag: bool) -> float:
    """For an average word. An addition counts as one too."""
    outputs = (
        bool(net.negative) + net.negative + (np.diff(net.path_offsets)[words].mean() if net.has_tree else 0)
    )
    ngrams = np.diff(net.ngram_offsets)[words].mean() if net.has_ngrams else 0
    inputs = has_tag + (2 * net.window if net.mode == CONCATENATED else neighbours * bool(net.window))
    if net.mode == SEPARATE:
        return (3 * outputs * inputs + 2 * ngrams) * net.words.size
    return 3 * outputs * net.targets.size + 2 * (inputs + ngrams) * net.words.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--size", type=int, default=100)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    targets, corpus, peak = Targets(), Corpus(dictionary_corpus()), peak_rate()
    targets.figure("one core's arithmetic limit", 2 * peak / 1e9, "GFLOP/s")
    for name in arguments.models:
        model = CASES[name].untrained(corpus, arguments.size)
        words, neighbours = kept_words(model, corpus)
        word_s = min(train(model, corpus, workers=1, epochs=1).training_s for _ in range(2)) / len(words)
        net, zeros = (
            network.network_of(model, np.zeros(len(model.wv)), 1),
            np.zeros(model.layer1_size, np.float32),
        )
        samples = [needed_rows(model, net, some) for some in words[: 3 * SAMPLE_WORDS].reshape(3, -1)]
        memory_s = min(seconds(lambda rows=rows, zeros=zeros: only_memory(*rows, zeros)) for rows in samples)
        arithmetic_s = multiply_adds(net, words, neighbours, hasattr(model, "dv")) / peak
        targets.figure(f"{name}: time for a trained word", word_s * 1e9, "ns")
        targets.figure(f"{name}: arithmetic limit", 100 * arithmetic_s / word_s, "%")
        targets.figure(f"{name}: memory limit", 100 * memory_s / SAMPLE_WORDS / word_s, "%")


if __name__ == "__main__":
    main()
