"""The native number parser, against Python's."""

import re

import numpy as np

from fullbore.core.files.floats import POINT, SPACE, parse_row


def seeds(folder):
    return [
        b"0.5 -1.25e-3 16777217.0000000000000001 3.4028235e38 .5 5. inf",
        b"1e-45 0.000000000000000000007",
    ]


def read(path):
    for field in path.read_bytes().split():
        out = np.empty(1, np.float32)
        is_read = parse_row(np.frombuffer(field, np.uint8), 0, len(field), SPACE, POINT, out)
        try:
            expected = np.float32(float(field.replace(b"_", b"?")))
        except ValueError:
            expected = None
        is_too_large = expected is not None and np.isinf(expected) and re.search(rb"\d", field)
        assert is_read == (expected is not None and not is_too_large), field
        assert not is_read or np.array_equal(out[0], expected, equal_nan=True), field
