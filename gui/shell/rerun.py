"""Running a recorded job again. A run file may be anyone's, so its command is shown first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.control.orders import Order
from ...core.errors import FullboreError
from ...core.jobs.sweep_options import sweep_options_from
from ...core.results.wording import printable
from ...core.runs.events import Header
from ...core.runs.file import RunReader
from ..forms.rail import Rail
from ..widgets.notices import Choice, Notices


class Rerun:
    def __init__(
        self,
        rail: Rail,
        notices: Notices,
        submit: Callable[[Order], object],
        is_known: Callable[[Path], bool],
    ) -> None:
        self._rail, self._notices = rail, notices
        self._submit, self._is_known = submit, is_known

    def again(self, run_file: Path, changes: dict[str, Any] | None = None) -> None:
        with self._notices.reporting("run"):
            header = RunReader(run_file).header
            self._offer(Order.repeating(header, changes), header, run_file)

    def resume(self, run_file: Path, budget: str = "") -> None:
        """`budget` is a sweep's further time in seconds, as it was typed."""
        with self._notices.reporting("run"):
            header = RunReader(run_file).header
            budget_s = sweep_options_from({"budget_s": budget.strip() or None}).budget_s
            self._offer(Order.resuming(header, run_file, budget_s), header, run_file)

    def edit_run(self, run_file: Path) -> None:
        with self._notices.reporting("run"):
            self.edit(Order.repeating(RunReader(run_file).header))

    def edit(self, order: Order) -> bool:
        """False if the form cannot hold the whole job."""
        with self._notices.reporting("run"):
            order.command()
            self._rail.show()
            self._rail.show_order(order)
            return True
        return False

    def refuse(self, order: Order, error: FullboreError) -> None:
        if self._rail.holds(order) and not self._rail.isHidden():
            self._rail.refuse(error)
            return

        def mend() -> None:
            if self.edit(order):
                self._rail.refuse(error)

        choices = [] if order.resumes else [Choice("Edit", "Put this job into the form.", mend)]
        self._notices.tell("run", f"Not started: {order.summary}. {error}", choices, is_failure=True)

    def _offer(self, order: Order, header: Header, run_file: Path) -> None:
        command, differences = order.command(), order.differences_from(header)
        if self._is_known(run_file) and not differences:
            self._submit(order)
            return
        verb = "Resume" if order.resumes else "Run" if order.sweep is None else "Tune"
        place = f"in {order.folder}" if order.folder else "in the current folder"
        question = f"{verb} this {f'on {order.host}' if order.host else 'here'}, {place}?"
        choices = [Choice(verb, "Start the command below.", partial(self._submit, order), role="primary")]
        if not order.resumes:
            choices.append(Choice("Edit", "Put this job into the form first.", partial(self.edit, order)))
        self._notices.ask(
            "run", printable(" ".join([question, *differences])), choices, command=printable(command)
        )
