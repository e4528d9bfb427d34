"""JSON Lines: what a line may hold, and what is said of one that holds something else.

The loaders parse sound lines faster, with pyarrow and msgspec, and come here with any that those refuse.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..limits import MAX_NESTING

# An opening bracket becomes 1, a closing one -1, and a quote 0.
_STEPS = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
_NO_MARKS = bytes(set(range(256)) - set(b'[{]}"'))


def json_objects(
    lines: Iterable[str], path: Path, *, advice: str = "mend it", first_line: int = 1
) -> Iterator[tuple[int, str, Any]]:
    """The number, the text and the object of each line that is not blank. Numbers stay text, as written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    for number, line in enumerate(lines, first_line):
        if not (line := line.removeprefix("\ufeff").strip()):  # joined files leave their marks
            continue
        has_many = ("[" in line or line.rfind("{") > 0) and line.count("[") + line.count("{") > MAX_NESTING
        if has_many and is_too_deep(line.encode(errors="replace")):
            raise FullboreError(f"{path}, line {number}: the JSON is nested over {MAX_NESTING} deep.")
        try:
            record, end = decoder.raw_decode(line)
        except ValueError:
            record, end = None, 0
        if not isinstance(record, dict) or end < len(line):
            if line[0] == "[":
                advice = "this is a JSON array, which `jq -c '.[]'` turns into such lines"
            raise FullboreError(
                f"{path}, line {number}: JSON Lines needs one whole JSON object on each line; {advice}."
            )
        yield number, line, record


def is_too_deep(content: bytes) -> bool:
    """Whether lists and objects nest past the limit. A parser would follow until its stack overflowed."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(content.translate(_STEPS, _NO_MARKS), np.int8)
    is_outside = ~np.logical_xor.accumulate(marks == 0)
    return marks[is_outside].cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING
