"""Comparing two texts as answers, in which the order of lines, timings and talk of workers do not count.

Each line is split into its numbers and its pattern, the text around them. Lines of one pattern form a table,
and tables are compared column by column, so a column that always varies does not hide a fault in another.
"""

import functools
import math
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...runs.events import DifferenceKind

DOUBLE_TOLERANCE = 1e-9  # relative: what summing in another order can do
SINGLE_TOLERANCE = 1e-5
NEAR_ZERO = 1e-12

_MAX_CHANGED_LINES = 200_000
_MAX_TABLE_LINES = 1000  # of a longer table, only the lines that changed are read
_MAX_LINES_A_WORKER = 4
_MANY_NUMBERS = 20  # among this many, one may well be rounded the other way
_SHOWN_CHARS = 160

_N = r"\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"
_IS = r"""(?: ?[(\[]\w+[)\]])?["']?(?: is| was| of)?[ :=]+"""
_NOT_AN_ANSWER = re.compile(
    "|".join(
        (
            r"(?:\d{4}-\d\d-\d\d[T ])?(?<!\d)\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?!\d)",  # a clock
            rf"(?<![\w.])(?:\d+m ?)?{_N} ?(?:[nuµm]?s|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?)\b",
            rf"(?<![\w.]){_N} ?(?:[a-z]+ ?){{0,2}}(?:/ ?|per )(?:s|sec|second|min|minute)\b",
            r"(?<![a-z])(?:(?:run|wall)?time(?:stamp| taken)?|elapsed|took|duration|wall|sec(?:ond)?s|eta"
            rf"|speed(?:.?up)?|throughput|latency|p?pid|rss|memory|(?<=_)(?:m?s|sec)){_IS}{_N}",
            # how the work was cut up
            rf"(?:(?:chunk|shard|block|batch).?size|chunks|shards|partitions|per.worker){_IS}{_N}",
            rf"(?<![\w.]){_N} (?:chunk|shard|partition|slice|part)s?\b(?: of {_N})?",
            rf"(?<![\w.]){_N} (?:\w+ )?(?:each|(?:per|a) (?:worker|thread|process|chunk))\b",
            r"/tmp/[\w.-]+",
        )
    ),
    re.IGNORECASE,
)
_WORKER = "worker|thread|process(?!ed|ing)|job|core|cpu"
_PLURAL = re.compile(rf"({_WORKER})e?s\b", re.IGNORECASE)
_WORKER_ID = re.compile(
    r"(?<!\b1 )"  # "with 1 worker: 1001" gives an answer
    r"(?:worker|thread|process|executor|\b(?:rank|chunk|shard|part|slice))\W{0,3}\d[\d_]*\b(?!\.\d)"
    r"(?:\[\d+])?",  # and its process id
    re.IGNORECASE,
)
_MODE = re.compile(r"\b(?:serial(?:ly)?|sequential(?:ly)?|(?:in )?parallel)\b", re.IGNORECASE)
_ABOUT_WORKERS = re.compile(rf"{_WORKER}|pool|<mode>", re.IGNORECASE)
_ABOUT_PROGRESS = re.compile("done|processed|finished|completed|handled|progress", re.IGNORECASE)
_RUNNING_VALUE = re.compile(r"so far|running|current|<time>.*%\||%\|.*<time>", re.IGNORECASE)
_COUNTER = re.compile(r"(?<![\d.])(\d{1,12})(?:\.\d+)?( ?/ ?\d{1,12}(?!\d)| of \d{1,12}(?!\d)|%)")
_FLAT_DICT = re.compile(r"\{[^{}\[\]()]*}")
_VALUE = re.compile(
    r"(\b(?=[a-f]*\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b(?!\.\d)|(?:(?<!\w)-)?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
)


class Text(NamedTuple):
    data: bytes
    workers: int
    wall_s: float


class Change(NamedTuple):
    field: str  # names the same place in every comparison with one baseline
    kind: DifferenceKind
    place: str
    expected: str | None  # None for a line that is missing
    found: str | None


class _Row(NamedTuple):
    number: int
    line: str
    values: tuple[str, ...]
    is_of_long_table: bool


def compare_lines(baseline: Text, other: Text) -> list[Change]:
    """The places in which `other` gives another answer, the earliest first."""
    ours, theirs = baseline.data.splitlines(), other.data.splitlines()
    changed = {line for line, _ in Counter(ours).items() ^ Counter(theirs).items()}
    if len(changed) > _MAX_CHANGED_LINES:
        number, a, b = next(
            ((n, a, b) for n, (a, b) in enumerate(zip(ours, theirs, strict=False), 1) if a != b),
            (min(len(ours), len(theirs)) + 1, b"", b""),
        )
        return [Change("", "bytes", f"line {number:,}", *_excerpts(_decode(a), _decode(b)))]
    if not changed:
        return []
    sizes = Counter(map(_without_digits, ours))
    short = {shape for shape in map(_without_digits, changed) if sizes[shape] <= _MAX_TABLE_LINES}
    counters = _progress_counters(baseline.data) | _progress_counters(other.data)
    before, after = (_tables(lines, changed, short, counters) for lines in (ours, theirs))

    found: list[tuple[str, DifferenceKind, _Row | None, _Row | None]] = []
    for pattern in {**before, **after}:
        a, b = before.get(pattern, []), after.get(pattern, [])
        if not _is_chatter(pattern, a, b, baseline.workers, other.workers):
            found += _compare_table(pattern, a, b, baseline, other)
    # A line that went and one that came are most likely one line that changed.
    came = iter([b for _, _, a, b in found if a is None])
    changes = []
    for field, kind, a, b in sorted(found, key=lambda entry: (entry[2] is None, entry[2] or entry[3])):
        b = b or next(came, None)
        number = a.number if a else b.number if b else 0
        changes.append(Change(field, kind, f"line {number:,}", *_excerpts(a and a.line, b and b.line)))
    return changes


def is_only_timings(data: bytes) -> bool:
    """Whether a short text, such as "Done in 3.2 s", holds nothing that could be an answer."""
    lines = [line for line in _decode(data).splitlines() if line.strip()]
    masked = [_NOT_AN_ANSWER.subn("", line) for line in lines]
    return all(timings and not re.search(r"\d", rest) and len(rest.split()) <= 3 for rest, timings in masked)


def _decode(line: bytes) -> str:
    return line.decode(errors="backslashreplace")


def _without_digits(line: bytes) -> bytes:
    return line.translate(None, b"0123456789.-")


def _progress_counters(data: bytes) -> set[str]:
    """Endings such as "/40" or "%", before which a number climbs from line to line."""
    seen: dict[str, list[int]] = defaultdict(list)
    for count, ending in _COUNTER.findall(_decode(data[: 1 << 20])):
        seen[ending].append(int(count))
    return {
        ending
        for ending, counts in seen.items()
        if len(set(counts)) >= 3 and counts == sorted(counts) and counts[-1] >= 2 * counts[0]
    }


def _tables(
    lines: list[bytes], changed: set[bytes], short: set[bytes], counters: set[str]
) -> dict[str, list[_Row]]:
    tables: dict[str, list[_Row]] = defaultdict(list)
    for number, raw in enumerate(lines, 1):
        is_short = bool(short) and _without_digits(raw) in short
        if (is_short or raw in changed) and (text := " ".join(_decode(raw).split())):
            if _FLAT_DICT.fullmatch(text):  # its keys come in the order in which the workers finished
                text = ", ".join(sorted(text[1:-1].split(", ")))
            if counters:
                text = _COUNTER.sub(lambda found: "<progress>" if found[2] in counters else found[0], text)
            text = _WORKER_ID.sub("<id>", _NOT_AN_ANSWER.sub("<time>", text))
            parts = _VALUE.split(_PLURAL.sub(r"\1", _MODE.sub("<mode>", text)))
            pattern = "#".join(parts[::2])
            if pattern == "#" and "." in text:  # with no labels, this is all that tells a time from a total
                pattern = "#.#"
            tables[pattern].append(_Row(number, _decode(raw), tuple(parts[1::2]), not is_short))
    return tables


def _is_chatter(pattern: str, a: list[_Row], b: list[_Row], workers: int, other_workers: int) -> bool:
    """Whether these lines tell how the work went, and not what came of it."""
    is_long = (a or b)[0].is_of_long_table
    is_about_progress = "<id>" in pattern and _ABOUT_PROGRESS.search(pattern)
    if max(len(a), len(b)) > 1 and (is_about_progress or _RUNNING_VALUE.search(pattern)):
        return True
    if len(a) == len(b):
        return False
    if "<progress>" in pattern or not re.search(r"[\w#]", re.sub(r"<\w+>", "", pattern)):
        return True
    if "<id>" in pattern or _ABOUT_WORKERS.search(pattern):
        return not is_long and min(len(a), len(b)) <= _MAX_LINES_A_WORKER**2 * max(workers, other_workers)
    # So many lines from each worker, and perhaps a total.
    return not is_long and any(
        len(a) - each * workers == len(b) - each * other_workers in (0, 1)
        for each in range(1, _MAX_LINES_A_WORKER + 1)
    )


def _compare_table(
    pattern: str, a: list[_Row], b: list[_Row], baseline: Text, other: Text
) -> Iterator[tuple[str, DifferenceKind, _Row | None, _Row | None]]:
    gone, new = _unmatched(a, b), _unmatched(b, a)
    if len(a) != len(b):
        yield (pattern, "line", gone[0], None) if len(a) > len(b) else (pattern, "line", None, new[0])
        return
    if not gone:
        return
    is_many = a[0].is_of_long_table or len(a) * len(a[0].values) >= _MANY_NUMBERS
    is_close = functools.partial(_is_close, may_round_apart=is_many)
    agreeing, differing = [], []
    for column in range(len(a[0].values)):
        ours, theirs = ([row.values[column] for row in rows] for rows in (a, b))
        is_the_count = {*ours} == {str(baseline.workers)} and {*theirs} == {str(other.workers)}
        is_running_total = "<progress>" in pattern and len(a) > 2 and _climbs(ours) and _climbs(theirs)
        if not (is_running_total or (is_the_count and not a[0].is_of_long_table)):
            is_same = all(map(is_close, sorted(ours, key=_order), sorted(theirs, key=_order)))
            (agreeing if is_same else differing).append(column)

    # Rows are paired by the columns that agree, and first by those that have no fractions.
    agreeing.sort(key=lambda column: "." in a[0].values[column])
    gone, new = (sorted(rows, key=lambda r: [_order(r.values[c]) for c in agreeing]) for rows in (gone, new))
    pairs = sorted(zip(gone, new, strict=True))
    for name, columns in (*((column, [column]) for column in differing), ("pairing", agreeing)):
        for x, y in pairs:
            if not all(is_close(x.values[c], y.values[c]) for c in columns):
                values = x.values[columns[0]], y.values[columns[0]]
                if kind := _kind_of_lone_value(*values, baseline, other) if len(a) == 1 else "value":
                    yield f"{pattern} {name}", kind, x, y
                break


def _unmatched(rows: list[_Row], others: list[_Row]) -> list[_Row]:
    left = Counter(row.values for row in others)
    unmatched = []
    for row in rows:
        left[row.values] -= 1
        if left[row.values] < 0:
            unmatched.append(row)
    return unmatched


def _kind_of_lone_value(a: str, b: str, baseline: Text, other: Text) -> DifferenceKind | None:
    """A number with no label may be the program's own time. None if it is sure to be."""
    if "." not in a + b:
        return "value"
    x, y = _order(a)[0], _order(b)[0]
    if not (baseline.wall_s / 5 <= x <= baseline.wall_s and other.wall_s / 5 <= y <= other.wall_s):
        return "value"
    error_s = abs((baseline.wall_s - x) - (other.wall_s - y))
    if abs(x - y) > max(x, y) / 4 and error_s < abs(x - y) / 3:
        return None
    return "time" if error_s < 0.1 + 0.1 * baseline.wall_s else "value"


@functools.lru_cache(1 << 16)
def _order(value: str) -> tuple[float, str]:
    try:
        return float(value), value
    except ValueError:  # a hash
        return math.inf, value


def _climbs(values: Sequence[str]) -> bool:
    return list(values) == sorted(values, key=_order)


def _is_close(a: str, b: str, *, may_round_apart: bool) -> bool:
    """Whole numbers must be equal. A float may differ as much as a sum in its precision can."""
    if a == b:
        return True
    x, y = _order(a)[0], _order(b)[0]
    if not math.isfinite(x + y) or not re.search(r"\.|e-", a + b):
        return False
    if x.is_integer() and y.is_integer() and abs(x) < 2**53:
        return x == y
    tolerance = SINGLE_TOLERANCE if _could_be_single(a) and _could_be_single(b) else DOUBLE_TOLERANCE
    step = min(_last_place(a), _last_place(b))
    is_rounded = may_round_apart and step <= 1e-3 * min(1, abs(x))
    return math.isclose(x, y, rel_tol=tolerance, abs_tol=max(NEAR_ZERO, 1.5 * step * is_rounded))


def _last_place(text: str) -> float:
    """What one in the last printed digit is worth."""
    digits, _, exponent = text.lower().partition("e")
    return float(f"1e{int(exponent or 0) - len(digits.partition('.')[2])}")


def _could_be_single(text: str) -> bool:
    """Whether some float32 would be printed so."""
    value = float(text)
    if abs(value) >= 1e38:
        return False
    return abs(struct.unpack("f", struct.pack("f", value))[0] - value) <= _last_place(text) / 2


def _excerpts(a: str | None, b: str | None) -> tuple[str | None, str | None]:
    """Long lines are cut to the part around their first difference."""
    same = next((i for i, (x, y) in enumerate(zip(a or "", b or "", strict=False)) if x != y), 0)
    start = 0 if same < _SHOWN_CHARS - 20 else same - _SHOWN_CHARS // 2
    end = start + _SHOWN_CHARS
    x, y = (line and "…" * (start > 0) + line[start:end] + "…" * (len(line) > end) for line in (a, b))
    return x, y
