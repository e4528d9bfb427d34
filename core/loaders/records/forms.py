"""Telling how a record file is written, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec

_NUMBER = r"(?i:[-+]?((\d+{0}?\d*|{0}\d+)(e[-+]?\d+)?|nan|inf|infinity))"
# What stands between numbers, and what starts a fraction.
_SPELLINGS = ((" ", "."), (",", "."), (";", "."), ("|", "."), (" ", ","), (";", ","))
_KEY_HEADING = re.compile(r"(?i)|(\w*[-_ ]|doc|query|[pq])?(id|key|name)")


class Form(msgspec.Struct, frozen=True):
    delimiter: str  # after the key
    separator: str = " "  # between numbers. A space stands for any run of spaces and tabs.
    point: str = "."
    width: int = 0  # the numbers in a record, or 0 if records hold text
    header_lines: int = 0

    def values(self, line: str) -> str:
        return _split_key(line, self.delimiter)[1].strip().strip('"').strip("[]")

    def fields(self, line: str) -> list[str]:
        """The line's values, as text."""
        values = self.values(line)
        return values.split() if self.separator == " " else [v.strip() for v in values.split(self.separator)]

    def is_number(self, text: str) -> bool:
        return re.fullmatch(_NUMBER.format(re.escape(self.point)), text, re.ASCII) is not None

    def fault(self, line: str) -> str:
        """Why the parser refused this line."""
        fields = self.fields(line)
        if (stray := next((field for field in fields if not self.is_number(field)), None)) is not None:
            return f"{stray!r:.40} is not a number"
        if len(fields) != self.width:
            return f"the record's length is {len(fields):,}, where that of the others is {self.width:,}"
        return "a number is too large for float32, or is set off by an unusual character"


def detect_form(lines: Sequence[str], delimiter: str | None) -> Form:
    """The form that most of the lines have. Records hold text unless at least half of them hold numbers."""
    records = [line for line in lines if line.strip()]
    usual = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in records) >= len(records)]
    # A key may hold any mark but a tab.
    delimiters = [delimiter] if delimiter else usual[:1] if "\t" in usual else usual or ["\t"]
    best, best_score = Form(delimiters[0]), (0, 0)
    for form in (Form(mark, *spelling) for mark in delimiters for spelling in _SPELLINGS):
        widths = Counter(
            len(row) for row in map(form.fields, records) if row and all(map(form.is_number, row))
        )
        for width, _ in widths.most_common(1):
            if 2 * widths.total() >= len(records) and (score := (widths.total(), width)) > best_score:
                best, best_score = msgspec.structs.replace(form, width=width), score
    if best.width and len(records) > 1 and _is_header(records[0], best):
        return msgspec.structs.replace(best, header_lines=lines.index(records[0]) + 1)
    return best


def _split_key(line: str, delimiter: str) -> tuple[str, str]:
    key, _, values = (line.lstrip() if delimiter == " " else line).partition(delimiter)
    return key.strip().strip('"'), values


def _is_header(line: str, form: Form) -> bool:
    """Column names, also pandas' `id,0,1,2`, or the count and width with which a word2vec file starts."""
    if form.width > 1 and re.fullmatch(rf"\s*\d+\s+{form.width}\s*", line):
        return True
    fields = form.fields(line)
    is_heading = _KEY_HEADING.fullmatch(_split_key(line, form.delimiter)[0]) is not None
    if not any(map(form.is_number, fields)):
        return is_heading or len(fields) == form.width > 1
    return is_heading and fields == [str(column) for column in range(form.width)]
