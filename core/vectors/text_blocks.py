"""A text model as blocks of whole lines in UTF-8, however it was saved."""

import codecs
import contextlib
import itertools
import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..files import open_binary, open_text, text_form
from ..limits import MAX_VECTOR_LINE_BYTES
from .detection import read_head

_BLOCK_BYTES = 1 << 20
# The start of a UTF-8 character, at the end of a key.
_CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?=[ \t]|\Z)"
)


def utf8_blocks(
    path: Path, encoding: str | None, announce: Callable[[str], None]
) -> Generator[bytes, None, None]:
    """UTF-8 is passed on unchecked, as a bad byte in a key is mended later."""
    is_raw = _is_plain_utf8(path, encoding)
    with open_binary(path) if is_raw else open_text(path, encoding, announce=announce) as file:
        for index in itertools.count():
            block: Any = file.read(_BLOCK_BYTES)
            rest = file.readline(MAX_VECTOR_LINE_BYTES)
            if len(rest) == MAX_VECTOR_LINE_BYTES:
                raise FullboreError(
                    f"{path} has a line of over {MAX_VECTOR_LINE_BYTES:,} bytes, which is no row of a model."
                )
            if not block:
                return
            block = block + rest if is_raw else (block + rest).encode("utf-8", "surrogatepass")
            yield block if index else block.removeprefix(codecs.BOM_UTF8)


def below(blocks: Iterator[bytes], lines: int) -> Iterator[bytes]:
    """The blocks without their first `lines`."""
    for block in blocks:
        *above, block = block.split(b"\n", min(lines, len(block))) if lines else [block]
        lines -= len(above)
        if block and not lines:
            yield block


def _is_plain_utf8(path: Path, encoding: str | None) -> bool:
    head = read_head(path)
    if encoding is None and b"\0" not in head and b"\n" in head:
        # Keys that were cut short would otherwise be taken as signs of a Western code page.
        with contextlib.suppress(UnicodeError):
            return bool(head.isascii() or _CUT_CHARACTER.sub(b"", head).decode())
    try:
        form = text_form(path, encoding)
    except FullboreError as error:
        if encoding is not None:
            raise
        raise FullboreError(
            f"{path} is in no model format that Fullbore reads: it starts with {head[:16]!r}.", field="model"
        ) from error
    return form.is_utf8 and form.newline is not None
