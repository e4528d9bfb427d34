"""Decoding text: byte-order marks, line ends, and encodings other than UTF-8.

chardet guesses the encoding of what is not UTF-8. A guess is always announced, with a few words as it reads.
"""

import codecs
import contextlib
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from ..errors import FullboreError, mention
from ..progress.reporting import note
from .compression import open_binary

MIXED = "utf-8+cp1252"
UTF8 = "utf-8-sig"  # also reads UTF-8 that has no mark

_SAMPLE_BYTES = 1 << 20
# A few accents among names and numbers give chardet less than this, and it then guesses at random.
_LEAST_CONFIDENCE = 0.07
_STRAYS_AS_WESTERN = "fullbore-cp1252"
# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: UTF8,
}
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive of several files, or an Office document: unpack it, or export it as text",
    rb"(?s).{257}ustar[\x00 ][0 ]": "a tar archive: unpack it",
    rb"%PDF-\d": "a PDF document: export it as text",
    rb"version https://git-lfs": "a Git LFS pointer: fetch the real file with `git lfs pull`",
}


class TextForm(NamedTuple):
    """How to decode a file: the arguments of `open`, and a sentence for the user if they were detected."""

    encoding: str
    errors: str
    newline: str | None
    announcement: str | None

    @property
    def is_utf8(self) -> bool:
        """Whether the bytes can be parsed as they are, after any byte-order mark."""
        return self.encoding == UTF8 and self.errors == "strict"


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is neither one of Python's text encodings nor `utf-8+cp1252`."""
    if encoding is not None and str(encoding).lower() != MIXED:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding).read()
        except (LookupError, TypeError, ValueError):
            raise FullboreError(
                f"There is no text encoding {encoding!r}: try utf-8, utf-16 or cp1252.", field="encoding"
            ) from None


def text_form(path: Path, encoding: str | None = None) -> TextForm:
    """Judge a file by its start. A byte-order mark decides, then `encoding`, then the content."""
    check_encoding(encoding)
    with open_binary(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    for magic, what in _NOT_TEXT.items():
        if re.match(magic, sample):
            raise FullboreError(f"{path} is {what}.")
    mixed = encoding is not None and encoding.lower() == MIXED
    given = encoding and ("utf-8" if mixed else codecs.lookup(encoding).name)
    given = UTF8 if given == "utf-8" else given
    marked = next((name for mark, name in _MARKS.items() if sample.startswith(mark)), None)
    chosen = marked or given or _detect_encoding(path, sample)
    text, announcement = sample.decode(chosen, "replace"), None
    if chosen != (given or UTF8):
        why = "as its byte-order mark says" if marked else _doubt(text)
        announcement = f"Reading {path} as {chosen.removesuffix('-sig')}, {why}."
    # A stray CR in a file of LF lines must not start a line, or every later line number would shift.
    mostly_cr = "\r" in text and text.count("\r") - text.count("\r\n") > text.count("\n")
    newline = None if mostly_cr or "\n" not in text else "\n"
    errors = _STRAYS_AS_WESTERN if mixed and chosen == UTF8 else "strict"
    return TextForm(chosen, errors, newline, announcement)


@contextlib.contextmanager
def open_text(
    path: Path,
    encoding: str | None = None,
    *,
    announce: Callable[[str], object] = lambda message: note(message, warning=True),
) -> Iterator[TextIO]:
    """The file's text, unpacked and decoded. Lines end in LF or CRLF, also if the file's end in CR.

    A byte that cannot be decoded raises `FullboreError`, with its line and the option that gets past it.
    """
    form = text_form(path, encoding)
    if form.announcement:
        announce(form.announcement)
    try:
        with open_binary(path) as file, io.TextIOWrapper(file, *form[:3]) as text:
            yield text
    except UnicodeError as error:
        raise _undecodable(path, form) or error from None


def _undecodable(path: Path, form: TextForm) -> FullboreError | None:
    """Read the file again to find its first bad byte. None if it has none, and the error was the caller's."""
    decoder = codecs.getincrementaldecoder(form.encoding)(form.errors)
    line, problem = 1, None
    with open_binary(path) as file:
        while problem is None:
            block, state = file.read(_SAMPLE_BYTES), decoder.getstate()
            text = ""
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                problem = f"the byte 0x{error.object[error.start]:02X}"
                decoder.setstate(state)
                text = decoder.decode(block[: max(0, len(block) - (len(error.object) - error.start))])
            except UnicodeError:
                problem = "the text"
            line += text.count(form.newline or "\n") or (0 if form.newline else text.count("\r"))
            if not block and problem is None:
                return None
    return _not_encoded(path, line, problem, form.encoding)


def check_utf8(path: Path, content: bytes, first_line: int) -> None:
    """For readers that take a UTF-8 file as bytes."""
    try:
        _ = content.isascii() or content.decode()
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise _not_encoded(path, line, f"the byte 0x{content[error.start]:02X}", UTF8) from None


def _not_encoded(path: Path, line: int, what: str, encoding: str) -> FullboreError:
    stray = f"{mention('encoding', MIXED)} to read stray bytes as Western text, or " * (encoding == UTF8)
    return FullboreError(
        f"{path}, line {line}: {what} is not {encoding.removesuffix('-sig').upper()}; give {stray}its real "
        f"encoding with {mention('encoding')}.",
        field="encoding",
    )


def _detect_encoding(path: Path, sample: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):  # plain UTF-8 is spared the time that chardet takes to load
        if codecs.getincrementaldecoder(UTF8)().decode(sample).count("\0") <= max(len(sample) // 100, 1):
            return UTF8
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(sample, encoding_era=era, max_bytes=len(sample), prefer_superset=True)
    if guess["encoding"] is None:
        raise FullboreError(f"{path} holds binary data: give {mention('encoding')} if it is text after all.")
    name = codecs.lookup(guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else "cp1252").name
    return UTF8 if name == "utf-8" else name


def _doubt(text: str) -> str:
    first = found.start() if (found := re.search(r"[^\0-\x7f]", text)) else 0
    words = " ".join(text[max(first - 20, 0) : first + 30].split())
    return (
        f"which gives {words!r}: if that is wrong, give its real encoding with {mention('encoding')}, or "
        f"{mention('encoding', MIXED)} for UTF-8 with stray bytes"
    )


def _read_strays_as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAYS_AS_WESTERN, _read_strays_as_western)
