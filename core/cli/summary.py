"""Results as text for a terminal. Everything is printed as `Text`, so nothing in it is taken for markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from .. import units
from ..reports.results import RunResult, SweepResult
from ..reports.wording import summary_rows, verdict

_BAR_WIDTH = 24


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
        console.print(
            Text.assemble("\n", (f"{finding.cause}: ", "yellow"), finding.message, " ", finding.advice)
        )
    console.print(Text(f"\nRun {result.id}", "dim"))


def _print_curve(result: SweepResult) -> None:
    curve = result.curve
    if curve and curve.points:
        top = max(point.speed for point in curve.points)
        block = "#" if Console().options.ascii_only else "█"
        rows = [
            (
                str(point.workers),
                curve.describe(point.speed),
                f"±{(max(point.speeds) - min(point.speeds)) / 2 / point.speed:.0%}"
                if point.speeds[1:]
                else "",
                units.size(point.peak_memory_bytes),
                block * max(1, round(_BAR_WIDTH * point.speed / top)),
                "use this"
                if point.workers == result.recommended_workers
                else ""
                if point.sound
                else "unsound",
            )
            for point in curve.points
        ]
        print_table(rows, headings=("Workers", "Speed", "Spread", "Memory", "", ""))
    for trial in result.trials:
        if trial.error and trial.error != result.error:
            message = f"With {units.plural(trial.workers or 0, 'worker')}: {trial.error}"
            Console(soft_wrap=True).print(Text(message, "red"))
