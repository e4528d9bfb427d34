"""Results as text for a terminal. Everything is printed as `Text`, so nothing in it is taken for markup."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..results.answer import discard_warning, main_fault
from ..results.change import Change, change_since_last
from ..results.comparison import Comparison
from ..results.evidence import describe_evidence
from ..results.profile import excerpt, place_cost, place_title, top_places
from ..results.result import RunResult, SweepResult
from ..results.wording import (
    SIMULATED,
    curve_table,
    describe_finding,
    describe_machine,
    printable,
    summary_rows,
    sweep_rows,
    trial_failures,
    verdict,
)
from ..runs.causes import Cause

_COLUMN_WIDTH = 20
_MOST_PLACES = 5


def print_table(rows: Sequence[Sequence[str]], *, headings: Sequence[str] = ()) -> None:
    table = Table(box=None, show_header=bool(headings), pad_edge=False, header_style="dim")
    for index in range(len(rows[0])):
        style = "dim" if index == 0 and not headings else ""
        table.add_column(_text(headings[index] if headings else ""), style=style, overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    Console().print(table)


def print_rows(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A line for each row, however wide, and without the columns that are empty."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    widths = [max(map(cell_len, column)) for column in columns]
    lines = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in zip(*columns, strict=True)]
    Console().out(lines[0], style="dim", highlight=False)
    print("\n".join(lines[1:]))


def print_summary(result: RunResult) -> None:
    if result.error_cause == "bad-input":
        Console(stderr=True, soft_wrap=True).print(_text(verdict(result), "bold red"))
        return
    console = Console(soft_wrap=True)
    if result.simulated:
        console.print(_text(SIMULATED, "yellow"))
    console.print(_text(verdict(result), "bold red" if result.error else "bold"), end="\n\n")
    if fault := main_fault(result):
        console.print(_text(fault.message, "bold yellow"), end="\n\n")
    if change := change_since_last(result):
        _print_change(console, change)
    if isinstance(result, SweepResult):
        _print_curve(result)
    else:
        print_table(summary_rows(result))
    for note in filter(None, [discard_warning(result), *result.notes]):
        console.print(_text(f"\n{note}"))
    for finding in result.findings:
        colour = "green" if finding.cause == Cause.SCALES else "yellow"
        console.print(
            Text.assemble(
                "\n",
                _text(f"{finding.cause}: ", colour),
                _text(describe_finding(finding, brief=finding is fault)),
            )
        )
        console.print(_text(describe_evidence(finding), "dim"))
        if finding.snippet:
            console.print(_text("\n" + textwrap.indent(finding.snippet.strip("\n"), "    "), "cyan"))
    _print_places(result)
    where = f" on {describe_machine(result.machine, result.host)}" if result.machine else ""
    console.print(_text(f"\nRun {result.id}{where}", "dim"))


def print_comparison(comparison: Comparison) -> None:
    console, runs = Console(soft_wrap=True), comparison.runs
    console.print(_text(comparison.verdict, "bold"))
    for caution in comparison.cautions:
        console.print(_text(caution, "yellow"))
    names = [f"{own.key}  {own.name}" for own in runs]
    rows = [("", *("baseline" if own is comparison.baseline else "" for own in runs))]
    for heading, cells in comparison.measures:
        rows.append((heading, *(f"{text} ({change})" if change else text for text, change in cells)))
    rows += [(label, *values) for label, values in comparison.settings]
    rows.append(("Run", *(own.header.id for own in runs)))
    _print_columns(rows, names)
    if len(comparison.machine_keys) > 1:
        _print_columns([(label, *values) for label, values in comparison.machines], comparison.machine_keys)


def _print_change(console: Console, change: Change) -> None:
    console.print(
        _text(change.sentence, {True: "bold green", False: "bold yellow", None: "bold"}[change.is_better])
    )
    for line in change.edits:
        console.print(_text(f"  {line}", "green" if line.startswith("+ ") else "dim"))
    for caution in change.cautions:
        console.print(_text(caution, "yellow"))
    console.print()


def _print_columns(rows: Sequence[Sequence[str]], headings: Sequence[str]) -> None:
    """A table with a column for each heading, in as many blocks as the terminal's width asks for."""
    each = max(2, Console().width // _COLUMN_WIDTH - 1)
    for first in range(0, len(headings), each):
        Console().print()
        block = [(label, *values[first : first + each]) for label, *values in rows]
        print_table(block, headings=("", *headings[first : first + each]))


def _print_places(result: RunResult) -> None:
    """The first has the lines around it too."""
    console = Console(soft_wrap=True)
    for index, place in enumerate(top_places(result)[:_MOST_PLACES]):
        if index == 0:
            console.print(_text("\nWhere the cores stood idle", "bold"))
        console.print(Text.assemble(_text(f"{place_cost(place):>13}  ", "yellow"), _text(place_title(place))))
        for number, line in excerpt(result.source, place, around=0 if index else 2):
            is_it = number == place.line
            console.print(
                Text.assemble(
                    _text(f"{number:>18} {'>' if is_it else ' '} ", "dim"),
                    _text(line, "" if is_it else "dim"),
                )
            )


def _print_curve(result: SweepResult) -> None:
    headings, points = curve_table(result)
    if points and result.error_cause != "no-work":  # whose speeds mean nothing
        print_table(points, headings=headings)
    if rows := sweep_rows(result):
        Console().print()
        print_table(rows)
    if result.without_fullbore:
        Console(soft_wrap=True).print(_text("\nWithout Fullbore", "dim"))
        Console(soft_wrap=True).print(_text(textwrap.indent(result.without_fullbore, "  ")))
    for message in trial_failures(result):
        Console(soft_wrap=True).print(_text(message, "red"))


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
