"""Results as text for a terminal. Everything is printed as `Text`, so nothing in it is taken for markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from .. import units
from ..reports.results import RunResult, SweepResult
from ..reports.wording import (
    describe_evidence,
    describe_finding,
    summary_rows,
    sweep_rows,
    trial_failures,
    verdict,
)

_SPLIT_PARTS = ("working", "serial", "waiting", "wasted")


def print_table(rows: Sequence[Sequence[str]], *, headings: Sequence[str] = ()) -> None:
    table = Table(box=None, show_header=bool(headings), pad_edge=False, header_style="dim")
    for index in range(len(rows[0])):
        style = "dim" if index == 0 and not headings else ""
        table.add_column(headings[index] if headings else "", style=style, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)


def print_summary(result: RunResult) -> None:
    if result.error_cause == "bad-input":
        Console(stderr=True, soft_wrap=True).print(Text(verdict(result), "bold red"))
        return
    console = Console(soft_wrap=True)
    console.print(Text(verdict(result), "bold red" if result.error else "bold"), end="\n\n")
    if isinstance(result, SweepResult):
        _print_curve(result)
    else:
        print_table(summary_rows(result))
    for note in result.notes:
        console.print(Text(f"\n{note}"))
    for finding in result.findings:
        colour = "green" if finding.cause == "scales" else "yellow"
        console.print(Text.assemble("\n", (f"{finding.cause}: ", colour), describe_finding(finding)))
        console.print(Text(describe_evidence(finding), "dim"))
    console.print(Text(f"\nRun {result.id}", "dim"))


def _print_curve(result: SweepResult) -> None:
    curve = result.curve
    if curve and curve.points:
        pick = curve.recommended()
        splits = {(split.workers, split.value): split for split in result.time_splits}
        rows = []
        for point in curve.points:
            split = splits.get(point.candidate)
            shares = [f"{getattr(split, name):.0%}" if split else "" for name in _SPLIT_PARTS]
            mark = "use this" if point is pick else "" if point.sound else "unsound"
            name = " ".join(filter(None, (str(point.workers), point.value)))
            rows.append(
                (name, curve.describe(point.speed), units.size(point.peak_memory_bytes), *shares, mark)
            )
        print_table(rows, headings=("Workers", "Speed", "Memory", *map(str.capitalize, _SPLIT_PARTS), ""))
    if rows := sweep_rows(result):
        Console().print()
        print_table(rows)
    for message in trial_failures(result):
        Console(soft_wrap=True).print(Text(message, "red"))
