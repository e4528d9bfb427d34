"""What a user says about a text file of rows, in place of letting it be detected."""

import numbers
from typing import Any, NamedTuple

from ..errors import FullboreError
from .text import check_encoding

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


class Hints(NamedTuple):
    """None means that it is detected."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_lines: int | None = None  # the lines above the first row
    quoted: bool | None = None


def checked_hints(
    *,
    encoding: str | None = None,
    delimiter: Any = None,
    decimal: Any = None,
    header_lines: Any = None,
    quoted: Any = None,
) -> Hints:
    """A mark may be given by its name, such as `tab` or `comma`."""
    check_encoding(encoding)
    delimiter, decimal = (_NAMED.get(m, m) if isinstance(m, str) else m for m in (delimiter, decimal))
    is_mark = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter.isascii()
    if delimiter is not None and (not is_mark or delimiter in '\r\n\0"'):
        raise FullboreError(
            f"delimiter must be one ASCII character, `tab` or `space`, not {delimiter!r:.40}.",
            field="delimiter",
        )
    if decimal not in (None, ".", ","):
        raise FullboreError(f"decimal must be `point` or `comma`, not {decimal!r:.40}.", field="decimal")
    if header_lines is not None:
        is_count = isinstance(header_lines, numbers.Integral) and not isinstance(header_lines, bool)
        if not is_count or (header_lines := int(header_lines)) < 0:
            raise FullboreError(
                f"header_lines must be a whole number from 0 up, not {header_lines!r:.40}.",
                field="header_lines",
            )
    if quoted is not None and not isinstance(quoted, bool):
        raise FullboreError(f"quoted must be True or False, not {quoted!r:.40}.", field="quoted")
    return Hints(encoding, delimiter, decimal, header_lines, quoted)
