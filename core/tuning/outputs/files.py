"""Reading what a trial produced, in bounded memory, and comparing it with what the first trial produced."""

import contextlib
import io
import os
import re
import stat
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ... import units
from ...errors import FullboreError
from ...files import compression_of, open_binary
from ...runs.events import Difference, Output
from .lines import DOUBLE_TOLERANCE, SINGLE_TOLERANCE, Change, Text, compare_lines, is_only_timings

STDOUT = "standard output"
MANY = "many"  # the field that stands for all the differences that were not recorded

_MAX_KEPT_BYTES = 1 << 25  # of each source. Past it, only digests are kept
_MAX_KEPT_LINES = 1_000_000
_MAX_DIFFERENCES = 30  # for each source
_BLOCK_BYTES = 1 << 20
_SHORT_BYTES = 1000
_BINARY = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")

Stamps = dict[Path, tuple[int, int, int]]


@dataclass
class _Content:
    """A file's bytes, unpacked if they were compressed. Digests hold only within this process."""

    data: bytes | None = None  # None if it was too large to keep
    size_bytes: int = 0
    is_text: bool = True
    blocks: list[int] = field(default_factory=list)  # a digest of each
    lines: int = 0
    lines_digest: int = 0  # whatever their order
    packed_digest: int | None = None
    is_damaged: bool = False  # it looks compressed, but does not unpack


@dataclass
class Produced:
    trial: int
    workers: int
    wall_s: float
    sources: dict[str, dict[str, _Content]]  # by the source's label, then by the path within it

    def has_answer(self) -> bool:
        contents = [content for files in self.sources.values() for content in files.values()]
        return any(
            each.data is None or each.size_bytes > _SHORT_BYTES or not is_only_timings(each.data)
            for each in contents
        )

    def describe(self) -> str:
        """What there is to compare, such as "3 lines of standard output and 1 file"."""
        [printed] = self.sources[STDOUT].values()
        files = sum(map(len, self.sources.values())) - 1
        lines = units.plural(max(1, printed.lines), "line")
        amount = lines if printed.is_text else units.size(printed.size_bytes)
        parts = {f"{amount} of {STDOUT}": printed.size_bytes, units.plural(files, "file"): files}
        return " and ".join(text for text, present in parts.items() if present)


def stamps(path: Path, *, skipping: Path | None = None) -> Stamps:
    """The regular files at or under `path`, each with what changes when it is written."""
    files = [path]
    for folder, folders, names in os.walk(path):
        folders[:] = [n for n in folders if n != "__pycache__" and Path(folder, n).resolve() != skipping]
        files += (Path(folder, name) for name in names)
    found = {}
    for file in sorted(files):
        with contextlib.suppress(OSError):
            if stat.S_ISREG((status := file.stat()).st_mode):
                found[file] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return found


def read_source(
    root: Path, files: list[Path], scratch: Path, should_stop: Callable[[], bool]
) -> dict[str, _Content]:
    """Raises `OSError` or `FullboreError` for a file that cannot be read, or if told to stop."""
    contents, room_bytes = {}, _MAX_KEPT_BYTES
    for file in files:
        content = None
        if looks_packed := bool(compression_of(file)):
            with contextlib.suppress(FullboreError), open_binary(file) as stream:  # or it only looks packed
                content = _read(stream, room_bytes, should_stop)
        with file.open("rb") as stream:
            raw = _read(stream, 0 if content else room_bytes, should_stop)
        if content:
            content.packed_digest = hash(tuple(raw.blocks))
        raw.is_damaged = looks_packed and content is None
        content = content or raw
        if content.data and content.is_text:  # each trial has a folder of its own
            content.data = content.data.replace(os.fsencode(scratch), b"{scratch}")
        room_bytes -= len(content.data or b"")
        name = "" if file == root else "/" + file.relative_to(root).as_posix()
        contents[name.encode(errors="replace").decode()] = content
    return contents


def compare(baseline: Produced, other: Produced) -> Output:
    differences = []
    for index, (label, ours) in enumerate(baseline.sources.items()):
        changes = _compare_source(ours, other.sources.get(label, {}), baseline, other)
        for number, (name, change) in enumerate(changes):
            key = MANY if number == _MAX_DIFFERENCES else f"{zlib.crc32(f'{name} {change.field}'.encode()):x}"
            differences.append(Difference(f"{index} {key}", change.kind, label + name, *change[2:]))
            if key == MANY:
                break
    return Output(baseline=baseline.trial, differences=differences)


def _read(stream: io.BufferedReader, room_bytes: int, should_stop: Callable[[], bool]) -> _Content:
    content, kept, unfinished = _Content(), [], b""
    while block := stream.read(_BLOCK_BYTES):
        if should_stop():
            raise InterruptedError
        content.size_bytes += len(block)
        content.blocks.append(hash(block))
        content.is_text = content.is_text and not _BINARY.search(block, 0, 1 << 13)
        if content.is_text:
            *lines, unfinished = (unfinished + block).split(b"\n")
            if len(unfinished) > _BLOCK_BYTES:
                lines, unfinished = [*lines, unfinished], b""
            content.lines += len(lines)
            content.lines_digest += sum(map(hash, lines))
        if content.size_bytes <= room_bytes:
            kept.append(block)
    content.lines_digest += hash(unfinished)
    if content.size_bytes <= room_bytes and content.lines <= _MAX_KEPT_LINES:
        content.data = b"".join(kept)
    return content


def _compare_source(
    ours: Mapping[str, _Content], theirs: Mapping[str, _Content], baseline: Produced, other: Produced
) -> Iterator[tuple[str, Change]]:
    """Numbered files are joined if the two sets differ, as they do when each worker writes its own."""
    families: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((ours, theirs)):
        for name in names:
            families[re.sub(r"\d+", "*", name)][side].append(name)
    for family, (a, b) in families.items():
        if a == b:
            pairs = [(name, ours[name], theirs[name]) for name in a]
        elif a and b and any(ours[name].size_bytes for name in a):
            pairs = [(family, _joined(ours, a), _joined(theirs, b))]
        else:
            name = min({*a} ^ {*b})
            there = ["the file" if name in names else None for names in (a, b)]
            yield name, Change("", "line", "its files", *there)
            continue
        for name, x, y in pairs:
            yield from ((name, change) for change in _compare_contents(x, y, baseline, other))


def _joined(contents: Mapping[str, _Content], names: list[str]) -> _Content:
    parts = [contents[name] for name in sorted(names, key=lambda name: (len(name), name))]
    is_text = all(part.is_text for part in parts)
    data = [part.data for part in parts if part.data is not None]
    ended = (each + b"\n" if is_text and not each.endswith(b"\n") else each for each in data if each)
    return _Content(
        data=b"".join(ended) if len(data) == len(parts) else None,
        size_bytes=sum(part.size_bytes for part in parts),
        is_text=is_text,
        blocks=[block for part in parts for block in part.blocks],
        lines=sum(part.lines for part in parts),
        lines_digest=sum(part.lines_digest for part in parts),
    )


def _compare_contents(a: _Content, b: _Content, baseline: Produced, other: Produced) -> list[Change]:
    is_text = a.is_text and b.is_text
    if a.blocks == b.blocks or (is_text and a.lines_digest == b.lines_digest):
        repacked = a.packed_digest != b.packed_digest
        return [Change("packing", "packing", "its compressed bytes", None, None)] if repacked else []
    if a.is_damaged != b.is_damaged:
        states = ("damaged data" if each.is_damaged else "sound data" for each in (a, b))
        return [Change("", "value", "its compressed bytes", *states)]
    if a.data is None or b.data is None:
        block = _first_unequal(a.blocks, b.blocks)
        sizes = (units.plural(c.lines, "line") if is_text else f"{c.size_bytes:,} bytes" for c in (a, b))
        return [Change("", "bytes", f"the megabyte from byte {block * _BLOCK_BYTES:,}", *sizes)]
    if is_text:
        return compare_lines(
            Text(a.data, baseline.workers, baseline.wall_s), Text(b.data, other.workers, other.wall_s)
        )
    if a.data == b.data:
        return []
    if a.data.startswith(b"\x93NUMPY"):
        with contextlib.suppress(ValueError, TypeError, EOFError):  # not plain numbers after all
            return _compare_arrays(a.data, b.data)
    at = _first_unequal(a.blocks, b.blocks) * _BLOCK_BYTES
    at += _first_unequal(a.data[at:], b.data[at:])
    shown = (f"{data[at : at + 8].hex(' ') or 'the end'} of {len(data):,} bytes" for data in (a.data, b.data))
    return [Change("", "bytes", f"byte {at:,}", *shown)]


def _first_unequal(a: list[int] | bytes, b: list[int] | bytes) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _compare_arrays(ours: bytes, theirs: bytes) -> list[Change]:
    import numpy as np  # which the supervisor otherwise does without

    a, b = (np.lib.format.read_array(io.BytesIO(data), allow_pickle=False) for data in (ours, theirs))
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return [Change("", "value", "its shape", f"{a.shape} of {a.dtype}", f"{b.shape} of {b.dtype}")]
    equal = a == b
    if a.dtype.kind in "fc":
        share = DOUBLE_TOLERANCE if np.finfo(a.dtype).bits >= 64 else SINGLE_TOLERANCE
        # A sum that cancels keeps the error of its terms, which are taken to be of the array's usual size.
        usual = float(np.median(np.abs(a[np.isfinite(a)]))) if np.isfinite(a).any() else 0
        equal = np.isclose(a, b, rtol=share, atol=share * usual, equal_nan=True)
    if equal.all():
        return []
    index = tuple(map(int, np.unravel_index(np.argmin(equal), a.shape)))
    return [Change("", "value", f"index {list(index)}", str(a[index])[:80], str(b[index])[:80])]
