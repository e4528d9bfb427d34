"""fastText's character n-grams, for one word at a time. `native_ngrams` does the same for many."""

from typing import NamedTuple

import numpy as np

FNV_BASIS, FNV_PRIME = 2166136261, 16777619


class Pruning(NamedTuple):
    """Of its `buckets`, a quantised model may keep only some. An n-gram in any other does not count."""

    buckets: int
    kept: np.ndarray  # ascending: the bucket of each row

    def rows(self, buckets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of those buckets that were kept, and whether each was."""
        rows = np.minimum(np.searchsorted(self.kept, buckets), len(self.kept) - 1)
        is_kept = self.kept[rows] == buckets
        return rows[is_kept].astype(np.uint32), is_kept


class Ngrams(NamedTuple):
    """The vectors that n-grams of `min_n` to `max_n` characters are hashed to."""

    vectors: np.ndarray
    min_n: int
    max_n: int
    pruning: Pruning | None = None

    @property
    def buckets(self) -> int:
        return self.pruning.buckets if self.pruning else len(self.vectors)

    def rows(self, word: object) -> list[int]:
        """The row of each n-gram of `<word>`, in fastText's order."""
        characters = [character.encode("utf-8", "surrogatepass") for character in f"<{word}>"]
        buckets, count = [], self.buckets
        for start in range(len(characters)):
            code = FNV_BASIS
            for n, character in enumerate(characters[start : start + self.max_n], 1):
                for byte in character:
                    # fastText widens each byte as a signed one, and every model depends on that.
                    code = (code ^ (byte if byte < 128 else byte - 256)) * FNV_PRIME & 0xFFFFFFFF
                if n >= self.min_n and (n > 1 or 0 < start < len(characters) - 1):
                    buckets.append(code % count)
        return self.pruning.rows(np.array(buckets, np.uint32))[0].tolist() if self.pruning else buckets

    def vector(self, word: object) -> np.ndarray:
        """The mean of the word's n-grams, or zeros if it has none."""
        rows = self.rows(word)
        return self.vectors[rows].sum(axis=0) / np.float32(max(len(rows), 1))
