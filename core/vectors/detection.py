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
from .archives import Member, heads, member_at
from .layout import MAGIC

SAMPLE_BYTES = 1 << 18

# The first line of a word2vec file: how many rows, and how many numbers in each.
SIZES = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r?\n|\Z)")
NUMBER = re.compile(
    rb"[-+]?(?:(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE
)

_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n[\w.]+\n(?:p\d|\()")
_CELL_BREAK = re.compile(rb"[ \t,;]+")
_MODELS_NAMED = 12
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NO_MODEL = {
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype\s+html|html[\s>]|head>|body>|!--)": (
        "an HTML page, probably a server's error or sign-in page: download the model again"
    ),
    rb"<\?xml\s+v": "an XML document, probably a server's error message: download the model again",
    rb"version https://(git-lfs|hawser)": "a Git LFS pointer: fetch the real file with `git lfs pull`",
    rb"(\.\./)*(\.git)?/annex/objects/": "a git-annex pointer: fetch the real file with `git annex get`",
    rb"PK\x03\x04": "a zip archive inside another archive: unpack the outer one",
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
        if member_at(path):
            return path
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
    if member := member_at(path):
        name, head = _chosen(member)
        return _format_of(member.archive / name, head)
    return _format_of(path, read_head(path))


def model_in_archive(path: Path) -> Member | None:
    """The member that a path names, or an archive's one model. None for a path outside any zip archive."""
    if (member := member_at(path)) is None:
        return None
    return member._replace(name=_chosen(member)[0])


def models_in_archive(path: Path) -> list[Path]:
    """The path of each model in the zip archive that `path` is, or leads through."""
    if (member := member_at(path)) is None:
        return []
    return [
        member.archive / name for name, head in heads(member.archive, SAMPLE_BYTES) if _looks_like_model(head)
    ]


def _chosen(member: Member) -> tuple[str, bytes]:
    """The name and the first bytes of the model."""
    archive, models = member.archive, {}
    for name, head in heads(archive, SAMPLE_BYTES):
        if name == member.name:
            return name, head
        if name.endswith("/data.pkl"):
            raise FullboreError(
                f"{archive} is a PyTorch checkpoint, which Fullbore does not read.", field="model"
            )
        if _looks_like_model(head):
            models[name] = head
    if len(models) == 1 and not member.name:
        return models.popitem()
    if not models:
        raise FullboreError(
            f"{archive} is a zip archive in which no model was found. If it holds one, add that file's name "
            f"to the path, as in {archive / 'NAME'}.",
            field="model",
        )
    names = ", ".join(list(models)[:_MODELS_NAMED]) + ", ..." * (len(models) > _MODELS_NAMED)
    holds = f"no {member.name}, but" if member.name else f"{len(models):,} models:"
    raise FullboreError(
        f"{archive} holds {holds} {names}. Choose one by adding its name to the path, as in "
        f"{archive / next(iter(models))}.",
        field="model",
    )


def _looks_like_model(head: bytes) -> bool:
    """Tells a model from a licence or a read-me beside it."""
    try:
        if _format_of(Path(), head) != Format.TEXT or SIZES.match(head):
            return True
    except FullboreError:
        return False
    rows = [_CELL_BREAK.split(line.strip()) for line in head.splitlines()[:20] if line.strip()]
    return 2 * sum(len(row) > 2 and all(map(NUMBER.fullmatch, row[-2:])) for row in rows) > len(rows)


def _format_of(path: Path, head: bytes) -> Format:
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
