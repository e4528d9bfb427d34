import csv
import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import simulated_runs as simulated
from compared_runs import HOSTILE, quality, run, server, sweep

from fullbore.core.cli.main import main
from fullbore.core.export import saving as exporting
from fullbore.core.runs import events as e


def fullbore(*words):
    return main([str(word) for word in words])


def samples(tmp_path, *runs):
    assert fullbore("report", *runs, "--output", tmp_path / "samples.CSV") == 0
    with (tmp_path / "samples.CSV").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_stored_run_is_reported_with_no_display_and_no_qt(tmp_path):
    stored = Path(__file__).parents[1] / "runs" / "format-1"
    program = (
        "import sys; sys.modules['PySide6'] = sys.modules['pyqtgraph'] = None;"
        "from fullbore.core.cli.main import main; sys.exit(main())"
    )
    words = ["report", stored / "run.jsonl", stored / "sweep.jsonl", "--output", tmp_path / "both.html"]
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = subprocess.run([sys.executable, "-c", program, *words], env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "<svg" in (tmp_path / "both.html").read_text(encoding="utf-8")


def test_several_runs_are_compared_in_the_terminal_against_the_chosen_baseline(tmp_path, capsys):
    slow, fast = run(tmp_path, workers=1), run(tmp_path, seconds=4, on=server())
    assert fullbore("report", fast, "--baseline", slow) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("server is 2.00x as fast as simulated.")
    assert "4.00 s (0.50x)" in printed and "A larger one" in printed


def test_names_are_not_markup_or_escape_codes_in_the_terminal(tmp_path, capsys):
    runs = [
        run(tmp_path, spec={"kind": "command", "command": [word]}) for word in ("[bold]x", "\x1b]0;y\x07")
    ]
    assert fullbore("report", *runs) == 0
    printed = capsys.readouterr().out
    assert "A  [bold]x" in printed and "\x1b" not in printed


def test_a_result_names_its_machine_and_host_and_shows_loss_and_quality(tmp_path, capsys):
    events = [quality(Pairs=0.58), *(e.Measured(name="loss", value=value) for value in (2.5, 1.25))]
    path = run(tmp_path, on=server(), header={"host": "big", "simulated": True}, events=events)
    fullbore("show", path, "--json")
    result = json.loads(capsys.readouterr().out)
    assert (result["host"], result["machine"]["hostname"], result["simulated"]) == ("big", "server", True)
    assert result["metrics"] == {"loss": [2.5, 1.25]}
    fullbore("show", path)
    printed = capsys.readouterr().out
    assert printed.startswith("Simulated")
    assert all(part in printed for part in ("1.25, down from 2.5", "Pairs 0.580", "on big (24 usable cores)"))


def test_the_table_has_every_sample_with_missing_readings_left_empty(tmp_path):
    small = run(tmp_path, seconds=2, items=800, busy=1.5)
    large = run(tmp_path, seconds=1, items=0, on=server(4), load={"memory_bytes": None, "job_load": None})
    rows = samples(tmp_path, small, large)
    assert [row["run"] for row in rows] == [small.stem] * 8 + [large.stem] * 4
    assert [float(row["time_s"]) for row in rows[:8]] == [0.25 * n for n in range(1, 9)]
    assert {row["items_per_s"] for row in rows[:8]} == {"400.0"}
    assert [rows[0][f"core_{core}_job_percent"] for core in range(4)] == ["100", "50", "", ""]
    assert [rows[-1][name] for name in ("memory_bytes", "items_per_s", "core_0_job_percent")] == [""] * 3
    assert rows[-1]["core_0_all_percent"] == "100"


def test_each_trial_of_a_sweep_is_timed_from_its_own_start(tmp_path):
    rows = samples(tmp_path, sweep(tmp_path, {1: 100, 2: 200}))
    starts = [(row["trial"], row["workers"], row["items_per_s"]) for row in rows if row["time_s"] == "0.25"]
    assert len(starts) == 6 and starts[:2] == [("0", "1", "100.0"), ("1", "2", "200.0")]


@pytest.mark.parametrize(
    ("word", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+x", "'+x"),
        ("-x", "'-x"),
        (" \t@SUM(A1)", "' \t'@SUM(A1)"),
        ("a;=cmd()", "a;'=cmd()"),
        ("warm-up, é", "warm-up, é"),
        (HOSTILE, HOSTILE),
    ],
)
def test_cells_that_a_spreadsheet_would_run_stay_text(tmp_path, word, cell):
    row = samples(
        tmp_path, run(tmp_path, seconds=1, phase=word, unit=word, header={"id": word, "host": word})
    )[0]
    assert [row[name] for name in ("run", "host", "phase", "item_unit")] == [cell] * 4


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("missing/report.html", "does not exist"),
        (".", "is a folder"),
        ("report.pdf", "must end in .html"),
        ("link.html", "one of the run files"),
        (None, "Give --output"),
    ],
)
def test_a_bad_output_is_refused_in_a_sentence(tmp_path, capsys, output, message):
    path = simulated.run_file(tmp_path, simulated.trial([]))
    (tmp_path / "link.html").symlink_to(path)
    before = path.read_bytes()
    assert fullbore("report", path, *(["--output", tmp_path / output] if output else [])) == 2
    assert message in capsys.readouterr().err
    assert path.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_leaves_the_earlier_file_as_it_was(tmp_path, capsys, monkeypatch):
    def fill_the_disk(readers, file):
        file.write("half a row")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(exporting, "write_samples", fill_the_disk)
    (output := tmp_path / "old.csv").write_text("earlier")
    assert fullbore("report", run(tmp_path), "--output", output) == 2
    assert "no room" in capsys.readouterr().err
    assert output.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2
