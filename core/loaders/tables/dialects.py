"""Cutting CSV text into rows and cells."""

import contextlib
import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv


class Dialect(NamedTuple):
    delimiter: str
    width: int
    has_crlf: bool = False
    is_padded: bool = False  # with a space after each delimiter

    def tidied(self, content: bytes) -> tuple[bytes, int]:
        """The same lines without what saving them added, and the number of rows of empty cells among them."""
        mark = re.escape(self.delimiter.encode())
        quoted = rb'(?<![^\n%s]) *+("(?:[^"]++|"")*+")' % mark
        if self.has_crlf and b'"' in content:
            content = content.replace(b"\r\n", b"\n")
        if self.is_padded:
            content = re.sub(quoted + rb"|(?<=%s) ++" % mark, rb"\1", content)
        empty = self.delimiter.encode() * (self.width - 1)
        if not empty or not (content.startswith(empty) or b"\n" + empty in content):
            return content, 0
        rows = re.compile(quoted + rb"|(?<![^\n])%s\r?(?![^\n])" % re.escape(empty))
        return rows.sub(lambda found: found[0] if found[1] else b"", content), rows.findall(content).count(
            b""
        )

    def whole_rows(self, text: bytes) -> int:
        """Where the last line that ends outside quotes ends. A quote opens only at the start of a cell."""
        if b'"' not in text:
            return text.rfind(b"\n") + 1
        inside_cell = b"[^\n%s]" % re.escape(self.delimiter.encode())
        quoted = rb'(?:(?<!%s)"(?:[^"]++|"")*+"|(?<=%s)")' % (inside_cell, inside_cell)
        rows = re.match(rb'(?:[^"\n]*+(?:%s[^"\n]*+)*+\n)*+' % quoted, text)
        return rows.end() if rows else 0

    def split(self, content: bytes, positions: Sequence[int]) -> list[pa.Array]:
        """The columns at these positions, as text. An empty cell is null unless it is quoted."""
        if not content.strip(b"\r\n"):
            return [pa.array([], pa.large_string()) for _ in positions]
        names, wanted = list(map(str, range(self.width))), list(map(str, positions))
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        return [column.combine_chunks() for column in table.columns]

    def rows(self, content: bytes, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line number. This is slow, and is for naming a position."""
        csv.field_size_limit(max(csv.field_size_limit(), len(content)))
        reader = csv.reader(map(bytes.decode, content.splitlines(keepends=True)), delimiter=self.delimiter)
        start = 0
        with contextlib.suppress(csv.Error):
            for row in reader:
                if row and (len(row) > 1 or self.width == 1 or row[0].strip()):
                    yield first_line + start, row
                start = reader.line_num
