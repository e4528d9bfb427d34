from pathlib import Path

import pytest

from fullbore.core import FullboreError
from fullbore.core.files.hints import Hints
from fullbore.core.files.tables import find_columns, find_dialect


@pytest.mark.parametrize(
    ("text", "columns", "layout"),
    [
        ("id,text\n1,a b\n", (), (",", ("id", "text"), 1, 2)),
        ("a\t0.5\t1e-3\nb\t2\t3\n", (), ("\t", None, 0, 3)),
        ("a;0,5;1,5\nb;2,5;3,5\n", (), (";", None, 0, 3)),
        ("Report;;\n\nkey;x;y\na;1;2\nb;3;4\n", (), (";", ("key", "x", "y"), 3, 3)),
        ("sep=|\nid|text\n1|a, b\n", (), ("|", ("id", "text"), 2, 2)),
        ('Reviews, 2024\n\n ID ; Text\n1;"a\nb"\n', ("text", "id"), (";", ("ID", "Text"), 3, 2)),
        ("kind,body\ntext,a b\n", ("text",), (",", ("kind", "body"), 1, 2)),
        ("text\none, two\nthree; four\n", ("text",), ("\t", ("text",), 1, 1)),
    ],
)
def test_the_layout_of_a_table_is_found(text, columns, layout):
    dialect, _ = find_dialect(text.splitlines(keepends=True), Path("t.csv"), Hints(), columns)
    assert (dialect.delimiter, dialect.header, dialect.data_line, dialect.width) == layout


def test_blank_lines_are_no_table():
    assert find_dialect(["\n", " \n"], Path("t.csv"), Hints()) == (None, None)


def test_a_column_is_found_in_any_case_unless_that_is_ambiguous():
    path = Path("t.csv")
    assert find_columns(["id", " Body  Text"], ["body text"], path=path) == [1]
    assert find_columns(["Text", "text"], ["text"], path=path) == [1]
    with pytest.raises(FullboreError, match="2 columns named"):
        find_columns(["Text", "text"], ["TEXT"], path=path)
    with pytest.raises(FullboreError, match="no column 'body': it has 'id', 'text'"):
        find_columns(["id", "text"], ["body"], path=path)
