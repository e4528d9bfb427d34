"""Code that runs as each Python process of a job starts. This folder goes first on the job's PYTHONPATH."""

import os


def with_startup(variables: dict[str, str]) -> dict[str, str]:
    """`variables`, with a PYTHONPATH that has each Python of the job run `sitecustomize`."""
    before = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
    return variables | {"PYTHONPATH": os.pathsep.join(filter(None, (os.path.dirname(__file__), before)))}
