import os

import pytest

from fullbore.core import job, run

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="Only forked workers share a handle.")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "v.tsv").write_text("".join(f"d{i}\t{' '.join([f'{i}.25'] * 40)}\n" for i in range(2000)))
    return tmp_path / "v.tsv"


@pytest.mark.parametrize(
    ("reader", "workers"),
    [("cached", 3), ("positional", 3), pytest.param("shared-handle", 1, marks=needs_fork)],
)
def test_every_record_that_arrives_is_the_one_asked_for(path, reader, workers):
    result = run(job("records", path, reader=reader, workers=workers, epochs=2))
    assert (result.status, result.items) == ("finished", 4000)
    assert (result.audit.expected, result.audit.missed, result.audit.repeated) == (4000, 0, 0)
    assert "wrong-data" not in [finding.cause for finding in result.findings]


@needs_fork
def test_a_shared_handle_really_gives_wrong_rows(path):
    result = run(job("records", path, reader="shared-handle", workers=4, epochs=60))
    finding = result.findings[0]
    assert (finding.cause, finding.action) == ("wrong-data", {"reader": "cached"})
    assert result.audit.missed == finding.evidence["another_record"] + finding.evidence["broken_line"] > 0


def test_a_malformed_record_is_bad_input(path):
    path.write_text(path.read_text() + "last\t1 2\n")
    result = run(job("records", path))
    assert (result.error_cause, "line 2001" in result.error) == ("bad-input", True)
