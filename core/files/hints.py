"""What a user says about a text file of rows, in place of letting it be detected."""

from typing import Any, NamedTuple

from ..errors import FullboreError
from ..limits import check_integer
from .text import check_encoding

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|", "point": "."}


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
    ascii_only: bool = True,
) -> Hints:
    """A mark may be given by its name, such as `tab` or `comma`."""
    check_encoding(encoding)
    delimiter, decimal = (_NAMED.get(m, m) if isinstance(m, str) else m for m in (delimiter, decimal))
    is_mark = isinstance(delimiter, str) and len(delimiter) == 1 and (delimiter.isascii() or not ascii_only)
    if delimiter is not None and (not is_mark or delimiter in '\r\n\0"'):
        raise FullboreError(
            f"delimiter must be one ASCII character, or a name such as `tab`, not {delimiter!r:.40}.",
            field="delimiter",
        )
    if decimal not in (None, ".", ","):
        raise FullboreError(f"decimal must be `point` or `comma`, not {decimal!r:.40}.", field="decimal")
    if header_lines is not None:
        header_lines = check_integer("header_lines", header_lines, at_least=0)
    if quoted is not None and not isinstance(quoted, bool):
        raise FullboreError(f"quoted must be True or False, not {quoted!r:.40}.", field="quoted")
    return Hints(encoding, delimiter, decimal, header_lines, quoted)
