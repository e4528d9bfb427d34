"""The line that says when a view is not of this machine, now: a replay, a simulation, or another machine."""

from PySide6.QtWidgets import QWidget

from ....core import units
from ....core.results.live import provenance
from ....core.results.wording import describe_machine, printable
from ....core.runs.events import Header
from ...widgets.controls import ShortLabel, label, row, show_text


class Origin(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.moment = label(role="moment")
        self.source = label(role="source")
        self.machine = ShortLabel(role="muted")
        row(self.moment, self.source, self.machine, None, on=self)
        self._shown: tuple[Header, str] | None = None
        self.hide()

    def show_origin(self, header: Header, moment: str = "") -> None:
        """`moment` is "Replay", "Frozen" or nothing."""
        if self._shown and self._shown[0] is header and self._shown[1] == moment:
            return
        self._shown = header, moment
        sources, machine = provenance(header), header.machine
        source = "" if not sources else "Simulated" if header.simulated else "Another machine"
        show_text(self.moment, moment)
        show_text(self.source, source)
        facts = [
            describe_machine(machine, header.host),
            machine.processor,
            f"{units.size(machine.memory_limit_bytes)} of memory",
            "made up, not measured" if header.simulated else header.created[:16].replace("T", " "),
        ]
        is_plainly_here = moment == "Frozen" and not source
        text = "The job goes on meanwhile." if is_plainly_here else "  ·  ".join(filter(None, facts))
        self.machine.setText(printable(text))
        self.setVisible(bool(moment or source))
