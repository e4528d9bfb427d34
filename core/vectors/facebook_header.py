"""The header of fastText's `.bin` files: the training settings, and the size of the dictionary."""

import struct
from typing import NamedTuple

MAGIC = struct.pack("<i", 793712314)
NEWEST_VERSION = 12
SUPERVISED = 3

_FIELDS = struct.Struct("<12id3iq")


class Header(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    min_n: int
    max_n: int
    update_rate: int
    sample: float
    entries: int
    words: int
    labels: int
    tokens: int

    @property
    def is_sound(self) -> bool:
        return (
            min(self.dim - 1, self.bucket, self.min_n, self.max_n, self.words, self.labels) >= 0
            and 1 <= self.loss <= 4
            and 1 <= self.model <= SUPERVISED
            and self.entries == self.words + self.labels
        )


SIZE_BYTES = _FIELDS.size


def unpack(raw: bytes) -> Header:
    return Header(*_FIELDS.unpack(raw))


def is_at_start_of(head: bytes) -> bool:
    """Files from before 2017 have no magic number, and are known by a header that makes sense."""
    return head.startswith(MAGIC) or (len(head) >= SIZE_BYTES and unpack(head[:SIZE_BYTES]).is_sound)
