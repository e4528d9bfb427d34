"""The form of one kind of job."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ...core.errors import FullboreError
from ...core.jobs.catalogue import spec_from, spec_type
from ...core.jobs.options import options_of
from ...core.jobs.spec import JobSpec
from ...core.jobs.sweep_options import SweepOptions, sweep_options_from
from ..controls import button, column, label, row
from .fields import field_for


class JobForm(QWidget):
    """The main options in sight, and the others and the tuner's under "More"."""

    changed = Signal()

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.setObjectName("rows")
        self._job_fields = [field_for(option) for option in options_of(spec_type(kind))]
        self._sweep_fields = [field_for(option) for option in options_of(SweepOptions)]
        self.fields = {field.option.name: field for field in (*self._job_fields, *self._sweep_fields)}
        main = [
            field for field in self._job_fields if field.option.hints.main or field.option.hints.positional
        ]
        rest = [field for field in self._job_fields if field not in main]

        self._more = QWidget()
        column(*rest, label("Tuning", scale=1.05), *self._sweep_fields, on=self._more, spacing=10)
        self._more_button = button("More", "Show or hide the other options.", self._toggle_more, role="quiet")
        self._general_error = label(role="error", wrap=True)
        parts = (*main, self._general_error, row(self._more_button, None), self._more, None)
        column(*parts, on=self, spacing=10).setContentsMargins(14, 0, 14, 8)
        self._show_more(False)
        self.mark(None)
        for field in self.fields.values():
            field.changed.connect(self.changed)

    def spec(self) -> JobSpec:
        values = {
            field.option.name: value for field in self._job_fields if (value := field.value()) is not None
        }
        return spec_from({**values, "kind": self.kind})

    def sweep_options(self) -> SweepOptions:
        return sweep_options_from({field.option.name: field.value() for field in self._sweep_fields})

    def fill(self, values: Mapping[str, Any]) -> None:
        for field in self._job_fields:
            field.set_value(values.get(field.option.name))

    def mark(self, error: FullboreError | None) -> QWidget | None:
        """Show `error` under the field at fault, and return the widget that does. None clears it."""
        at_fault = self.fields.get(error.field or "") if error else None
        for field in self.fields.values():
            field.mark(str(error) if field is at_fault else "")
        self._general_error.setText(str(error) if error and not at_fault else "")
        self._general_error.setVisible(bool(self._general_error.text()))
        if at_fault and self._more.isAncestorOf(at_fault):
            self._show_more(True)
        return error and (at_fault or self._general_error)

    def _toggle_more(self) -> None:
        self._show_more(self._more.isHidden())

    def _show_more(self, shown: bool) -> None:
        self._more.setVisible(shown)
        self._more_button.setText("Less ▴" if shown else "More ▾")
