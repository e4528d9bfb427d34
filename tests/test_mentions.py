"""A message names an option as its reader would type it, wherever the message was made."""

import json
import pickle

import pytest

from fullbore.core import FullboreError, job, read_run, run
from fullbore.core.cli.main import main
from fullbore.core.errors import as_argument, mention, options_spelled, spell
from fullbore.core.jobs.mentions import as_flag, as_label


@pytest.mark.parametrize(
    ("option", "value", "spelled"),
    [
        ("text_column", None, ["text_column=", "--text-column", "“Text column”"]),
        ("file_format", "text", ["file_format='text'", "--format text", "“File format: Plain text”"]),
        ("header_lines", 0, ["header_lines=0", "--header-lines 0", "“Header lines: 0”"]),
        ("shuffle", False, ["shuffle=False", "--no-shuffle", "“Shuffle: off”"]),
        (
            "text_column",
            'é "x"',
            ["text_column='é \"x\"'", "--text-column 'é \"x\"'", '“Text column: é "x"”'],
        ),
        ("missing", "skip", ["missing='skip'"] * 3),  # only Python has it
    ],
)
def test_an_option_is_an_argument_a_flag_or_a_label(option, value, spelled):
    assert [spell(mention(option, value), way) for way in (as_argument, as_flag, as_label)] == spelled


def test_a_users_text_that_looks_like_an_option_is_left_alone():
    theirs = "--text-column text_column= {text_column} `encoding` \ufdd0 \ufdd1"
    error = pickle.loads(pickle.dumps(FullboreError(f"{theirs}: give {mention('encoding')}.", field="x")))
    assert (str(error), error.args[0], error.field) == (f"{theirs}: give encoding=.",) * 2 + ("x",)
    with options_spelled(as_label):
        assert str(error) == f"{theirs}: give “Encoding”."


def test_a_stored_error_is_spelled_for_whoever_reads_the_run(tmp_path, capsys):
    path = tmp_path / "--encoding.txt"
    path.write_bytes(b"plain words here\n" * 100_000 + b"caf\xe9\n")
    result = run(job("word2vec", path, workers=1))
    assert "--encoding.txt" in result.error and "give encoding='utf-8+cp1252'" in result.error
    main(["show", result.run_file, "--json"])
    assert "give --encoding utf-8+cp1252" in json.loads(capsys.readouterr().out)["error"]
    with options_spelled(as_label):
        assert "--encoding.txt" in (error := read_run(result.run_file).error) and "“Encoding”" in error
