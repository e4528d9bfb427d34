"""How a file of keyed rows is written, and what is wrong with a row that does not fit."""

import json
import re

import msgspec

from ...errors import mention
from ...units import plural
from ..dialect import QUOTED

_NUMBERS = {
    point: re.compile(
        rf"(?ai)[-+]?(?:(?:\d++(?:[{point}]\d*+)?|[{point}]\d++)(?:e[-+]?\d++)?|nan|infinity|inf)"
    )
    for point in ".,"
}

json_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode  # the values are left as they were written
_json_at_start = json.JSONDecoder().raw_decode


class RowFormat(msgspec.Struct, frozen=True):
    delimiter: str  # after the key
    separator: str = " "  # between numbers. A space stands for any run of spaces and tabs.
    point: str = "."
    width: int = 0  # the numbers in a row, or 0 if rows hold text
    header_lines: int = 0
    header: str | None = None  # the line that names the columns, which joined files repeat
    quoted: bool = True  # whether quotes around a cell are CSV's, and no part of it
    is_wrapped: bool = False  # whether numbers stand in quotes or brackets
    promised: int | None = None  # the rows that a header counts
    has_end_mark: bool = False  # whether the delimiter also ends each row of text
    json_name: str | None = None  # where rows are JSON objects, the name of their text or numbers

    def split(self, row: str) -> tuple[str, str]:
        """A row's key, and the rest. Of a JSON object, only the rest."""
        if self.json_name is not None:
            return "", bytes(json_fields(row).get(self.json_name, b"")).decode()
        row = row.lstrip() if self.delimiter == " " else row
        found = self.quoted and re.match(rf" *({QUOTED}) *?{re.escape(self.delimiter)}", row)
        if found:
            return unquoted(found[1]), row[found.end() :]
        key, _, rest = (row.replace("\t", " ") if self.delimiter == " " and self.width else row).partition(
            self.delimiter
        )
        return key.strip(" \t"), rest

    def numbers(self, row: str) -> str:
        """A row's numbers with a semicolon or blanks between them, and without quotes or brackets."""
        text = self.split(row)[1].rstrip(" \t\r\n" + self.delimiter + self.separator).lstrip(" \t")
        if self.separator != self.point and re.fullmatch('"[^"]*"', text):
            text = text[1:-1].strip(" \t")
        if text.startswith("[") and text.endswith("]"):
            text = text[1:-1]
        pieces = text.split('"')
        if self.separator not in " ;":
            pieces[::2] = [p.replace(";", "?").replace(self.separator, ";") for p in pieces[::2]]
        return "".join(pieces)

    def fields(self, row: str) -> list[str]:
        text = self.numbers(row)
        if self.separator == " ":
            return re.findall(r"[^ \t\r\n]+", text)
        return [field.strip(" \t\r\n") for field in text.split(";")] if text else []

    def is_number(self, text: str) -> bool:
        return _NUMBERS[self.point].fullmatch(text) is not None

    def width_of(self, row: str) -> int:
        """How many numbers follow the key, or 0 if anything else does."""
        is_hopeless = re.search(
            r"[^-+.,;|\s\d\"\[\]aefintyAEFINTY]", self.split(row)[1][:200].replace(self.separator, "")
        )
        fields = [] if is_hopeless else self.fields(row)
        return len(fields) if all(map(self.is_number, fields)) else 0

    def fault(self, row: str, *, is_first: bool) -> str:
        """Why the parser refused this row, and the option that gets past it if there is one."""
        fields = self.fields(row)
        advice = f"; if the line is part of a title or header, give {mention('header_lines')}" * is_first
        if self.delimiter == " " and "\t" in row:
            fields = row.split()[1:]
        elif self.delimiter == " ":
            while len(fields) not in (0, 1, self.width) and not re.match(r"[-+.]*\d", fields[0]):
                del fields[0]  # the rest of a key with spaces in it
        if (stray := next((field for field in fields if not self.is_number(field)), None)) is not None:
            if _NUMBERS[other := "," if self.point == "." else "."].fullmatch(stray):
                advice = (
                    f"; give {mention('decimal', 'comma' if other == ',' else 'point')} if all are written so"
                )
            return f"{stray!r:.40} is not a number{advice}"
        if len(fields) == self.width:
            return "a number is too large for float32, or is set off by an unusual character"
        if len(fields) > self.width and self.delimiter == " ":
            advice += "; if its key ends in a number, put a tab after the key"
        source = "other rows have" if self.promised is None else "the header says"
        return f"it has {plural(len(fields), 'number')} where {source} {self.width:,}{advice}"

    def text(self, rest: str) -> str:
        """What follows a key, without the quotes around its cells."""
        if self.json_name is not None:
            return rest[: rest.find("]") + 1] if self.width else _json_at_start(rest)[0]
        rest = rest.removesuffix(self.delimiter) if self.has_end_mark else rest
        rest = rest if self.delimiter.isspace() else rest.lstrip(" ")
        if not self.quoted or '"' not in rest:
            return rest
        mark = re.escape(self.delimiter)
        return re.sub(rf"(?<![^{mark}]) *({QUOTED}) *(?![^{mark}])", lambda found: unquoted(found[1]), rest)


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').replace("\r\n", "\n")
