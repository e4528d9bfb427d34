"""Counting a large corpus on all cores. Importing this loads numba.

The text goes by in rounds. In each, the workers split their pieces and look the words up in one table, which
nobody changes meanwhile. One thread then enters the few words that were new, in the order of the text, so
the numbers do not depend on the workers. The caller meanwhile reads the next round and stores the last.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from ..errors import FullboreError
from ..parallel import library_for
from ..parallel.arguments import worker_count
from . import kernels
from .counting import Numbered, check_words, with_room
from .documents import BLOCK, Batch, Tags, Text, Words
from .spellings import Spellings
from .splitting import separators

# Reading is serial, and keeps no more workers than this busy. The limit also bounds a round's memory.
_MOST_WORKERS = 16
_BLOCKS_A_WORKER, _FEWEST_BLOCKS = 2, 8
_MOST_PIECES = 4096
_FIRST_SLOTS = 1 << 19
_MOST_WORDS = 2**30 - 1  # so that a slot's number fits 31 bits


class NativeCounter:
    def __init__(self, split: str, workers: int | None) -> None:
        self._workers = min(worker_count(workers), _MOST_WORKERS)
        self._separators = separators(split)
        self._cuts = np.concatenate([self._separators[:128], np.zeros(128, np.uint8)])
        self._known = 0
        self._spellings, self._starts = np.zeros(0, np.uint8), np.zeros(1, np.int64)
        self._counts, self._slots = np.zeros(0, np.int64), np.zeros((_FIRST_SLOTS, 3), np.int64)
        self._round_characters = BLOCK * max(_BLOCKS_A_WORKER * self._workers, _FEWEST_BLOCKS)
        self._found = np.empty((3, self._round_characters + 2 * BLOCK), np.int32)

    def number(self, batches: Iterable[Batch]) -> Generator[Numbered, None, None]:
        with ThreadPoolExecutor(1, "fullbore-counting") as counter:
            previous = None
            for work in self._rounds(batches):
                current = counter.submit(work)
                if previous is not None:
                    yield self._counted(previous.result())
                previous = current
            if previous is not None:
                yield self._counted(previous.result())

    def vocabulary(self) -> tuple[Spellings, np.ndarray]:
        starts = self._starts[: self._known + 1]
        return Spellings(self._spellings[: starts[-1]], starts), self._counts[: self._known]

    def _counted(self, stretch: Numbered) -> Numbered:
        self._counts = with_room(self._counts, self._known)
        kernels.count(stretch.tokens, self._counts)
        return stretch

    def _rounds(self, batches: Iterable[Batch]) -> Iterator[Callable[[], Numbered]]:
        # Rounds start short, as nearly every word of the first ones is new, and so is entered serially.
        texts: list[Text] = []
        size, enough = 0, BLOCK // 2
        for batch in batches:
            if texts and (isinstance(batch, Words) or size >= enough or len(texts) == _MOST_PIECES):
                yield partial(self._number_text, *_packed(texts), [text.tags for text in texts])
                texts, size, enough = [], 0, min(2 * enough, self._round_characters)
            if isinstance(batch, Words):
                yield partial(self._number_words, batch)
            else:
                texts.append(batch)
                size += batch.size
        if texts:
            yield partial(self._number_text, *_packed(texts), [text.tags for text in texts])

    def _number_text(self, text: np.ndarray, pieces: np.ndarray, tags: list[Tags]) -> Numbered:
        if len(text) > self._found.shape[1]:
            self._found = np.empty((3, len(text) * 5 // 4), np.int32)
        arguments = text, pieces, self._separators, self._cuts, self._lexicon(), self._found
        library_for(kernels.look_up, len(pieces), *arguments, workers=self._workers)
        self._make_room(int(pieces[:, kernels.UNKNOWN].sum()), len(text))
        self._known = kernels.settle(text, pieces, self._cuts, self._lexicon(), self._known, self._found)
        starts, words, documents = pieces.T[[kernels.START, kernels.TOKENS, kernels.DOCUMENTS]]
        tokens, ends = self._joined(0, starts, words), self._joined(2, starts, documents)
        ends = ends + np.repeat(np.cumsum(words) - words, documents)
        return Numbered(tokens, ends, list(zip(documents.tolist(), tags, strict=True)))

    def _joined(self, row: int, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.concatenate([self._found[row, a : a + n] for a, n in zip(starts, lengths, strict=True)])

    def _number_words(self, batch: Words) -> Numbered:
        check_words(batch.words)
        text, starts, _ = Spellings.of(batch.words)
        text = np.concatenate([text, np.zeros(kernels.PADDING, np.uint8)])
        self._make_room(len(batch.words), len(text))
        tokens = np.empty(len(batch.words), np.int32)
        self._known = kernels.enter_all(text, starts, self._lexicon(), self._known, tokens)
        return Numbered(tokens, np.array(batch.ends, np.int64), [(len(batch.ends), batch.tags)])

    def _lexicon(self) -> tuple[np.ndarray, ...]:
        return self._spellings, self._starts, self._slots

    def _make_room(self, new_words: int, new_bytes: int) -> None:
        words = self._known + new_words
        if words > _MOST_WORDS:
            raise FullboreError(f"The corpus has more than {self._known:,} distinct words.", field="corpus")
        self._spellings = with_room(self._spellings, int(self._starts[self._known]) + new_bytes)
        self._starts = with_room(self._starts, words + 1)
        if 3 * words > 2 * len(self._slots):
            # Entered again in order, the early words, which are the common ones, get the shortest probes.
            self._slots = np.zeros((1 << (2 * words).bit_length(), 3), np.int64)
            numbers = np.empty(self._known, np.int32)
            kernels.enter_all(self._spellings, self._starts, self._lexicon(), 0, numbers)


def _packed(texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
    """The texts as UTF-8, end to end, and a row of `pieces` for each."""
    encoded = [batch.text.encode("utf-8", "surrogatepass") for batch in texts]
    # A space after each makes sure that its last word ends inside it.
    text = np.frombuffer(bytearray(b" ").join([*encoded, bytes(kernels.PADDING)]), np.uint8)
    bounds = np.cumsum([0, *(len(piece) + 1 for piece in encoded)])
    pieces = np.zeros((len(texts), kernels.UNKNOWN + 1), np.int64)
    pieces[:, kernels.START], pieces[:, kernels.STOP] = bounds[:-1], bounds[1:]
    pieces[:, kernels.IS_ASCII] = [batch.text.isascii() for batch in texts]
    return text, pieces
