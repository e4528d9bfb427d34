"""Runs that never ran, in the test's history."""

import json

from simulated_runs import run_file

from fullbore.core.storage.folders import runs_folder


def stored_run(run_id, day, *trials, command=("true",), **options):
    """A run of the given day of January."""
    runs_folder().mkdir(parents=True, exist_ok=True)
    draft = run_file(runs_folder(), *trials, spec={"kind": "command", "command": command}, **options)
    header, events = draft.read_text().split("\n", 1)
    header = json.loads(header) | {"id": run_id, "created": f"2026-01-{day:02}T12:00:00+00:00"}
    draft.write_text(f"{json.dumps(header)}\n{events}")
    return draft.rename(draft.with_stem(run_id))
