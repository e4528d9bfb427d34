"""Making valid text of the keys that a file holds as bytes."""

import numpy as np

from ..errors import FullboreError, mention
from ..files.text import MIXED
from .keys import Packed, pack_keys, unpack_keys
from .writer import Locate, Writer


def decode_keys(keys: Packed, encoding: str | None, writer: Writer, locate: Locate) -> Packed:
    """Packed keys as UTF-8. A bad byte is spelt as an escape such as `\\xc3`, and merges no keys.

    word2vec cuts long words at a number of bytes, so even published models have keys that end mid-character.
    """
    if encoding is None and _are_utf8(*keys):
        return keys
    if encoding is not None and encoding.lower() == MIXED:
        raise FullboreError(f"The encoding {MIXED} is for text files only.", field="encoding")
    codec = encoding or "utf-8"
    repaired: dict[int, bytes] = {}
    look_alikes: set[str] = set()  # sound keys that an escaped one could be mistaken for
    for row, raw in enumerate(unpack_keys(*keys)):
        try:
            if "\\x" in (key := raw.decode(codec)):
                look_alikes.add(key)
        except UnicodeError:
            repaired[row] = raw
    spellings: dict[bytes, str] = {}
    for raw in dict.fromkeys(repaired.values()):
        key = raw.decode(codec, "backslashreplace")
        while key in look_alikes:
            key += "\\"
        look_alikes.add(key)
        spellings[raw] = key
    writer.warn_of_rows(
        f"Some keys are not valid {codec.upper()}, and are spelt with escapes "
        f"(give {mention('encoding')} if they are in another encoding)",
        list(repaired),
        lambda row: f"{spellings[repaired[row]]:.60} in {locate(row)}",
    )
    texts = (spellings.get(raw) or raw.decode(codec) for raw in unpack_keys(*keys))
    return pack_keys(text.encode("utf-8", "surrogatepass") for text in texts)


def _are_utf8(text: np.ndarray, offsets: np.ndarray) -> bool:
    if text.max(initial=0) < 0x80:
        return True
    try:
        str(text.data, "utf-8")
    except UnicodeError:
        return False
    # Half a character at the end of one key could be completed by the start of the next.
    return not np.any(text[offsets[offsets < len(text)]] & 0xC0 == 0x80)
