"""How near each of the numba engine's kernels comes to one core's limits, on the dictionary corpus.

The arithmetic limit is the time that a mode's multiply-adds would take at the rate of a loop that does
nothing else. The memory limit is the time of a loop that only fetches and rewrites the rows which the mode
needs, in the same order and in the same model. Each is given as a share of the time that one worker really
takes.
"""

import argparse
import logging
from typing import Any

import numpy as np
from measuring import Targets, dictionary_corpus, seconds
from training_cases import CASES

from fullbore.core import Corpus, train
from fullbore.core.training.native import compiling, steps
from fullbore.core.training.native.codegen import POINTER, Array, Part, Variable, count, finish
from fullbore.core.training.native.network import Tables
from fullbore.core.training.native.simd import Shape
from fullbore.core.training.native.state import CONCATENATED, SEPARATE, Layer, Network, Variant
from fullbore.core.training.vocabulary import word_rows

SAMPLE_WORDS = 400_000
ROWS_AHEAD = 16
CHAINS, TURNS = 12, 10_000_000  # enough independent sums to fill any core's pipelines


def peak_rate() -> float:
    """Multiply-adds a second."""
    lanes = compiling.vector_lanes()

    def write(address: Any, turns: Any) -> None:
        numbers, parts = Array(address.instruction), [Part(chain * lanes, lanes) for chain in range(CHAINS)]
        sums, factor = [Variable(numbers[part]) for part in parts], numbers[parts[0]]
        for _ in count(0, turns):
            for total in sums:
                total.set(total + total * factor)
        for total, part in zip(sums, parts, strict=True):
            numbers[part] = total.get()
        finish(0)

    code, numbers = compiling.load(compiling.machine_code(write)), np.zeros(CHAINS * lanes, np.float32)
    return CHAINS * lanes * TURNS / min(seconds(lambda: code(numbers.ctypes.data, TURNS)) for _ in range(8))


def memory_seconds(addresses: np.ndarray, size: int) -> float:
    """To fetch and rewrite the rows at these addresses."""

    def write(address: Any, length: Any) -> None:
        rows = Array(address.instruction, POINTER)
        for index in count(0, length - ROWS_AHEAD):
            steps.prefetch_row(rows[index + ROWS_AHEAD], size, level=2)
            row = rows[index]
            for part in Shape(size, compiling.vector_lanes()).parts():
                row[part] += 0.0
        finish(0)

    code = compiling.load(compiling.machine_code(write))
    return seconds(lambda: code(addresses.ctypes.data, len(addresses)))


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


def needed_rows(model: Any, v: Variant, net: Network, words: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """For each length of row, the addresses in the order of their use."""
    places, uses = np.arange(len(words)), list[tuple[Layer, np.ndarray, np.ndarray]]()
    if v.has_words:
        uses.append((net.words, words, places))
    if v.has_ngrams:
        uses.append((net.ngrams, *listed(net.ngram_offsets, net.ngram_places, words)))
    if v.has_tree:
        uses.append((net.nodes, *listed(net.path_offsets, net.path_places, words)))
    if v.negative:
        draws = np.random.default_rng(0).integers(model.cum_table[-1], size=(v.renewed, len(words)))
        uses += [(net.targets, rows, places) for rows in (words, *model.cum_table.searchsorted(draws))]
    lists = []
    for size in {layer.weights.shape[1] for layer, *_ in uses}:
        alike = [use for use in uses if use[0].weights.shape[1] == size]
        addresses = [layer.weights.ctypes.data + 4 * size * rows.astype(np.int64) for layer, rows, _ in alike]
        order = np.argsort(np.concatenate([places for *_, places in alike]), kind="stable")
        lists.append((np.concatenate(addresses)[order], size))
    return lists


def multiply_adds(v: Variant, net: Network, words: np.ndarray, neighbours: float) -> float:
    """For an average word. An addition counts as one too."""
    outputs = bool(v.negative) + v.negative + (np.diff(net.path_offsets)[words].mean() if v.has_tree else 0)
    ngrams = np.diff(net.ngram_offsets)[words].mean() if v.has_ngrams else 0
    inputs = v.has_tags + (2 * net.window if v.mode == CONCATENATED else neighbours * v.has_words)
    if v.mode == SEPARATE:
        return (3 * outputs * inputs + 2 * ngrams) * v.size
    return 3 * outputs * v.output_size + 2 * (inputs + ngrams) * v.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    names = [name for name, case in CASES.items() if not case.has_topics]
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--size", type=int, default=100)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    targets, corpus, peak = Targets(), Corpus(dictionary_corpus()), peak_rate()
    targets.figure("one core's arithmetic limit", 2 * peak / 1e9, "GFLOP/s")
    for name in arguments.models:
        model = CASES[name].ready(corpus, arguments.size)
        words, neighbours = kept_words(model, corpus)
        word_s = train(model, corpus, workers=1, epochs=1).training_s / len(words)
        tables = Tables(model)
        v, net = tables.variant, tables.network(model, {}, 1)
        memory_s = sum(memory_seconds(*rows) for rows in needed_rows(model, v, net, words[:SAMPLE_WORDS]))
        arithmetic_s = multiply_adds(v, net, words, neighbours) / peak
        targets.figure(f"{name}: time for a trained word", word_s * 1e9, "ns")
        targets.figure(f"{name}: arithmetic limit", 100 * arithmetic_s / word_s, "%")
        targets.figure(f"{name}: memory limit", 100 * memory_s / SAMPLE_WORDS / word_s, "%")


if __name__ == "__main__":
    main()
