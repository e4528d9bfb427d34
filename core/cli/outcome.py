"""How a command ends: its JSON object or its refusal, and its exit status."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..results.result import RunResult

FINISHED, FAILED, BAD_INPUT, CANCELLED = 0, 1, 2, 130

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
host_option = click.option(
    "--host", metavar="NAME[:FOLDER]", help="Another machine, as ssh knows it. Paths then name files there."
)


def print_json(record: Any) -> None:
    import msgspec

    from ..results.result import SCHEMA_VERSION

    fields = {"schema_version": SCHEMA_VERSION} | msgspec.to_builtins(record)
    click.echo(msgspec.json.format(msgspec.json.encode(fields)))


def print_result(result: "RunResult", *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        from .summary import print_summary

        print_summary(result)


def refuse(message: str, *, command: str, as_json: bool) -> None:
    message = message.encode(errors="replace").decode()
    click.echo(message, err=True)
    if as_json:
        from ..results.result import RunResult, SweepResult

        record = SweepResult if command in ("tune", "resume") else RunResult
        print_json(record(status="failed", error=message, error_cause="bad-input"))


def conclude(result: "RunResult", *, as_json: bool) -> int:
    """Print the result of a run that this command started, and give the exit status for it."""
    print_result(result, as_json=as_json)
    if result.error_cause == "bad-input":
        return BAD_INPUT
    return {"finished": FINISHED, "cancelled": CANCELLED}.get(result.status, FAILED)
