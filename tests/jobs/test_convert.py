import pytest
from gensim.models import KeyedVectors

from fullbore.core import FullboreError, job, open_vectors, run


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "model.vec"
    path.write_text("3 2\na 1 2\nb 3 4\na 5 6\n")
    return path


@pytest.mark.parametrize(("to", "reader"), [("mapped", open_vectors), ("gensim", KeyedVectors.load)])
def test_a_run_writes_the_model_counts_its_rows_and_reports_a_repeat(source, tmp_path, to, reader):
    result = run(job("convert", source, output=tmp_path / "out", to=to, workers=2))
    assert (result.status, result.items, result.details["words"]) == ("finished", 3, 2)
    assert reader(str(tmp_path / "out")).vectors.tolist() == [[1, 2], [3, 4]]
    assert "repeats row 1" in str(result.notes)


def test_a_damaged_row_fails_the_run_as_bad_input(source, tmp_path):
    source.write_text("2 2\na 1 2\nb 3\n")
    result = run(job("convert", source, output=tmp_path / "out"))
    assert (result.status, result.error_cause) == ("failed", "bad-input")
    assert "row 2" in result.error
    assert not (tmp_path / "out").exists()


def test_bad_files_are_refused_before_the_run_with_their_field(source, tmp_path):
    (page := tmp_path / "model.bin").write_text("<!doctype html>")
    for model, output, field in [
        (page, "out", "model"),
        (source, "no/out", "output"),
        (source, source, "output"),
    ]:
        with pytest.raises(FullboreError) as refusal:
            job("convert", model, output=tmp_path / output).check()
        assert refusal.value.field == field


def test_a_trial_writes_only_to_its_scratch_folder(source, tmp_path):
    assert job("convert", source, output="out").for_trial(tmp_path).output.startswith(str(tmp_path))
