"""Guessing the encoding of text that has no byte-order mark."""

import codecs
import contextlib
import re
from pathlib import Path

from ..errors import FullboreError

UTF8 = "utf-8-sig"  # also reads UTF-8 that has no mark

_EAST_ASIAN = ("gb18030", "cp932", "cp949", "big5", "euc_jp")
# The most used first, which settles ties.
_CODE_PAGES = ("cp1252", "cp1251", "cp1250", *_EAST_ASIAN, "koi8_r", *(f"cp{n}" for n in range(1253, 1258)))
# What other alphabets, Polish, Czech and Turkish look like when they are read as cp1252.
_NOT_WESTERN = re.compile(r"\ufffd|[^\x00-\x7f]{4}|[a-z][¹¿£¥¯¾][a-z ]|[³ìù][a-z]|œ\b|[ðþýÐÞÝ]|[a-z][À-Ö]")


def guess_encoding(path: Path, sample: bytes) -> str:
    """The encoding of a file that starts with `sample`. UTF-8, unless there is real evidence for another."""
    if 0 in sample and sample.count(0) > len(sample) / 100:
        return _detect_wide(path, sample)
    with contextlib.suppress(UnicodeDecodeError):
        codecs.getincrementaldecoder("utf-8")().decode(sample)
        return UTF8
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    strays = len(re.findall("[\udc80-\udcff]", text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    # One byte is no evidence. East Asian code pages give a sound UTF-8 character now and then, by chance.
    if strays < 2 or sound * 2 >= strays:
        return UTF8
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", sample)) > len(sample) / 50:
        raise _binary(path)
    code_page = _detect_code_page(sample)
    return code_page if code_page and (code_page in _EAST_ASIAN or strays > 20 * sound) else UTF8


def _detect_wide(path: Path, sample: bytes) -> str:
    """UTF-16 without a mark, known by the side on which the zero bytes of spaces and line ends fall."""
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if min(even, odd) * 10 < max(even, odd) and max(even, odd) > 1:
        return "utf-16-be" if even > odd else "utf-16-le"
    if even + odd == 1:
        return UTF8
    raise _binary(path)


def _detect_code_page(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    telling = b"\n".join(line for line in sample.splitlines()[:-1] if not line.isascii()) or sample
    if _reads_as_western(telling):
        return "cp1252"
    matches = list(from_bytes(telling, cp_isolation=list(_CODE_PAGES), preemptive_behaviour=False))
    best = [m for m in matches if m.chaos <= matches[0].chaos and m.coherence >= matches[0].coherence]
    names = {name for match in best for name in match.could_be_from_charset}
    return next((name for name in _CODE_PAGES if name in names), None)


def _reads_as_western(sample: bytes) -> bool:
    """Statistics cannot tell the Latin code pages apart on a few accents, so the commonest gets first try."""
    text = sample.decode("cp1252", "replace")
    return len(_NOT_WESTERN.findall(text)) * 50 <= len(text) - len(text.encode("ascii", "ignore"))


def _binary(path: Path) -> FullboreError:
    return FullboreError(f"{path} holds binary data, not text: give --encoding if it is text after all.")
