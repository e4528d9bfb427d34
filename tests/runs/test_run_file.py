import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import FullboreError, read_run
from fullbore.core.results.wording import verdict
from fullbore.core.runs.recording import Recording

SAMPLES = Path(__file__).parent / "format-1"
RUN = (SAMPLES / "run.jsonl").read_bytes()


def written(folder, content):
    (folder / "copy.jsonl").write_bytes(content)
    return folder / "copy.jsonl"


def test_a_run_of_format_1_opens_whole():
    result = read_run(SAMPLES / "run.jsonl")
    assert (result.status, result.workers, result.items, result.item_unit) == ("finished", 2, 50, "rows")
    assert list(result.phases) == ["running", "counting"]
    assert (result.audit.expected, result.audit.missed, result.details) == (50, 0, {"engine": "sample"})
    assert result.notes == ["A note."]


def test_a_sweep_of_format_1_opens_whole():
    result = read_run(SAMPLES / "sweep.jsonl")
    assert (result.status, result.recommended_workers) == ("finished", 2)
    assert {trial.workers for trial in result.trials} == {1, 2}


def test_unknown_events_and_fields_are_skipped_without_complaint(tmp_path):
    header, first, *rest = RUN.splitlines(keepends=True)
    later = json.dumps(json.loads(first) | {"new_field": 1}).encode() + b'\n{"event":"from-the-future"}\n'
    result = read_run(written(tmp_path, b"".join([header, later, *rest])))
    assert (result.status, result.items, result.notes) == ("finished", 50, ["A note."])


def test_a_damaged_line_is_reported(tmp_path):
    lines = RUN.splitlines(keepends=True)
    lines[5] = lines[5][:20] + b"\n"
    assert "1 damaged line" in read_run(written(tmp_path, b"".join(lines))).notes[-1]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (RUN.replace(b'"version":1', b'"version":2', 1), "version 2"),
        (b"", "not a Fullbore run file"),
        (b"\xff\x00 binary\n", "not a Fullbore run file"),
        (b'{"format":"fullbore-run","version":1}\n', "damaged"),
    ],
    ids=["newer", "empty", "binary", "bare"],
)
def test_a_file_that_is_no_readable_run_is_refused(tmp_path, content, complaint):
    with pytest.raises(FullboreError, match=complaint):
        read_run(written(tmp_path, content))


@given(st.integers(RUN.index(b"\n"), len(RUN) - 2))
def test_a_file_cut_anywhere_opens_as_interrupted(tmp_path_factory, length):
    result = read_run(written(tmp_path_factory.getbasetemp(), RUN[:length]))
    assert result.status == "interrupted"
    assert "supervisor" in verdict(result)


@given(st.integers(1, 3000))
def test_reading_in_pieces_gives_every_event_once(max_bytes):
    recording, numbers = Recording(SAMPLES / "run.jsonl"), []
    while not recording.is_over:
        numbers += [event.seq for event in recording.refresh(max_bytes=max_bytes)]
    assert recording.status == "finished"
    assert numbers == list(range(1, RUN.count(b"\n")))
