"""Telling a model's format from its first bytes, and saying what a file is if it is no model."""

import enum
import os
import re
import stat
from pathlib import Path

from ..errors import FullboreError
from ..files import open_binary
from ..limits import MAX_VECTOR_SIZE
from . import facebook_header
from .layout import MAGIC

SAMPLE_BYTES = 1 << 18

# The first line of a word2vec file: how many rows, and how many numbers in each.
SIZES = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r?\n|\Z)")
NUMBER = re.compile(
    rb"[-+]?(?:(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE
)

_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n[\w.]+\n(?:p\d|\()")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NO_MODEL = {
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype\s+html|html[\s>]|head>|body>|!--)": (
        "an HTML page, probably a server's error or sign-in page: download the model again"
    ),
    rb"<\?xml\s+v": "an XML document, probably a server's error message: download the model again",
    rb"version https://(git-lfs|hawser)": "a Git LFS pointer: fetch the real file with `git lfs pull`",
    rb"(\.\./)*(\.git)?/annex/objects/": "a git-annex pointer: fetch the real file with `git annex get`",
    rb"PK\x03\x04": "a zip archive (or a PyTorch checkpoint): unpack it, and name the model inside",
    rb"(?s).{257}ustar(\x0000|  \x00)": "a tar archive: unpack it, and name the model inside",
    rb"\x93NUMPY": "a numpy array, which has no keys: if it is part of a gensim save, name the main file",
    rb"%%MatrixMarket": "a Matrix Market file, such as a gensim corpus, which holds no model",
    rb"SQLite format 3\x00": "an SQLite database, which Fullbore does not read",
    rb"\x89HDF\r\n": "an HDF5 file, which Fullbore does not read",
    rb"GGUF.\x00": "a GGUF language model, which Fullbore does not read",
    rb'(?s).{4}\x00{4}\{"': "a safetensors file, which Fullbore does not read",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON, which is no model format that Fullbore reads",
    rb"\s*\Z": "empty",
}


class Format(enum.StrEnum):
    MAPPED = "mapped"
    GENSIM = "gensim"
    FACEBOOK = "Facebook fastText"
    BINARY = "word2vec binary"
    TEXT = "text"


def model_path(name: str | os.PathLike[str]) -> Path:
    """Refuse what is not a regular file. Reading a pipe would use up its content, or wait for ever."""
    try:
        path = Path(os.path.expanduser(name))
        mode = path.stat().st_mode
    except FileNotFoundError:
        raise FullboreError(f"The file {name} does not exist.", field="model") from None
    except OSError as error:
        raise FullboreError(f"Cannot read {name}: {error.strerror}.", field="model") from error
    except (TypeError, ValueError):
        raise FullboreError(f"{name!r:.60} is not the path of a model.", field="model") from None
    if not stat.S_ISREG(mode):
        what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise FullboreError(f"{path} is {what}: name a model's file.", field="model")
    return path


def detect_format(path: Path) -> Format:
    """Text is the answer for whatever is left, and its reader judges that further."""
    head = read_head(path)
    if head.startswith(MAGIC):
        return Format.MAPPED
    if _PICKLE.match(head):
        return Format.GENSIM
    if facebook_header.is_at_start_of(head):
        return Format.FACEBOOK
    if sizes := SIZES.match(head):
        return Format.TEXT if _is_text(head[sizes.end() :], int(sizes[2])) else Format.BINARY
    fields = head.partition(b"\n")[0].split()
    is_row = len(fields) > 1 and all(map(NUMBER.fullmatch, fields[1:]))  # whatever its key looks like
    for pattern, what in _NO_MODEL.items():
        if re.match(pattern, head) and not is_row:
            raise FullboreError(f"{path} is {what}.", field="model")
    return Format.TEXT


def read_head(path: Path) -> bytes:
    with open_binary(path) as file:
        return file.read(SAMPLE_BYTES)


def check_vector_size(path: object, size: int) -> None:
    if not 0 < size <= MAX_VECTOR_SIZE:
        raise FullboreError(
            f"{path} gives a vector size of {size:,}, which must be from 1 to {MAX_VECTOR_SIZE:,}."
        )


def _is_text(rows: bytes, width: int) -> bool:
    """Raw floats hold control characters and bad UTF-8 almost at once. A text file's keys may too."""
    lines = [fields for line in rows.split(b"\n", 20)[:20] if (fields := line.split())]
    endings = [fields[1:][-min(width, 3) :] for fields in lines]
    numeric = sum(bool(ending) and all(map(NUMBER.fullmatch, ending)) for ending in endings)
    if 2 * numeric >= len(lines):
        return True
    return not _CONTROL.search(rows) and "\ufffd" not in rows.decode("utf-8", "replace").rstrip("\ufffd")
