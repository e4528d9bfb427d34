"""Checking a job and handing it to a supervisor, in the folder that its paths are relative to.

As a program it does that for a caller in another folder, whose own must not change under its threads.
"""

from pathlib import Path
from typing import Any, Self

import msgspec

from ..jobs.catalogue import spec_from
from ..jobs.spec import JobSpec
from ..jobs.sweep_options import SweepOptions, sweep_of, sweep_options_from
from .request import JobRequest, Reply, send_reply, serve, submit


class Start(msgspec.Struct, frozen=True, kw_only=True, tag="start"):
    """A job that has not been checked yet. Defaults are left out, so an older release takes all it can do."""

    spec: dict[str, Any]
    sweep: dict[str, Any] | None = None  # its options
    folder: str = ""

    @classmethod
    def of(cls, spec: JobSpec, options: SweepOptions | None, folder: str = "") -> Self:
        return cls(
            spec={"kind": spec.kind} | _chosen(spec), sweep=options and _chosen(options), folder=folder
        )


def begin(order: Start) -> Path:
    """The run file of the job, started in the current folder."""
    spec, sweep = spec_from(order.spec), None
    if order.sweep is None:
        spec.check()
    else:
        sweep = sweep_of(spec, sweep_options_from(order.sweep))
    return submit(JobRequest(msgspec.to_builtins(spec), sweep))


def _chosen(record: msgspec.Struct) -> dict[str, Any]:
    values = ((field, getattr(record, field.name)) for field in msgspec.structs.fields(record))
    return {field.name: value for field, value in values if value != field.default}


if __name__ == "__main__":
    serve(Start, lambda order: send_reply(Reply(run_file=str(begin(order)))))
