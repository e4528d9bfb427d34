"""The form of one kind of job."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ...core.control.inputs import READING_OPTIONS, Source
from ...core.control.orders import Order
from ...core.errors import FullboreError
from ...core.jobs.catalogue import spec_from, spec_type
from ...core.jobs.options import Hints, option, options_of
from ...core.jobs.presets import Entered
from ...core.jobs.shell import script_of
from ...core.jobs.sweep_options import SweepOptions, sweep_options_from
from ..widgets.controls import button, column, label, row
from .choosers import ColumnField, PathField, field_for
from .fields import Field
from .preview import Preview


class _Place(msgspec.Struct):
    """What a terminal has by itself."""

    folder: Annotated[
        str | None,
        option("Where the job runs, and relative paths start.", path="input", unset="the current one"),
    ] = None


class JobForm(QWidget):
    """The main options in sight, and the others and the tuner's under "More"."""

    changed = Signal()

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.setObjectName("rows")
        self._host: str | None = None
        self._job_fields = [field_for(each) for each in options_of(spec_type(kind))]
        self._sweep_fields = [field_for(each) for each in options_of(SweepOptions)]
        self._folder = field_for(options_of(_Place)[0])
        fields = (*self._job_fields, self._folder, *self._sweep_fields)
        self.fields = {field.option.name: field for field in fields}
        self.preview = Preview()
        self._input = self.fields.get("corpus", self._job_fields[0])
        self._more = QWidget()
        self.more_button = button("More", "Show or hide the other options.", self._toggle_more, role="link")
        self._lay_out(spec_type(kind).tuning_notice)
        for field in fields:
            field.changed.connect(self._on_change)
            if isinstance(field, ColumnField):
                self.preview.columns_found.connect(field.offer_columns)

    def order(self, *, tuning: bool) -> Order:
        """Raises `FullboreError` for the first field that is wrong."""
        values = _values_of(self._job_fields) | {"kind": self.kind}
        if values.get("shell"):  # which does its own splitting
            values["command"] = [self.fields["command"].entered()] if "command" in values else []
        spec = spec_from(values, elsewhere=self._host is not None)
        sweep = _values_of(self._sweep_fields) if tuning else None
        sweep_options_from(sweep or {})
        return Order(spec=msgspec.to_builtins(spec), sweep=sweep, host=self._host, folder=self._folder_path())

    def entered(self) -> Entered:
        return {name: text for name, field in self.fields.items() if (text := field.entered()) is not None}

    def enter(self, values: Mapping[str, Any]) -> list[str]:
        """Fill in every field, with its default if `values` lacks it. Returns the names with no field."""
        self.blockSignals(True)
        for name, field in self.fields.items():
            field.set_value(values.get(name))
        if values.get("shell") and isinstance(words := values.get("command"), list | tuple):
            self.fields["command"].set_value(script_of(words))
        self.blockSignals(False)
        self._on_change()
        return sorted(values.keys() - self.fields.keys() - {"kind"})

    def take_inputs(self, inputs: Mapping[str, Any]) -> None:
        """Keep the settings, but nothing that was about other files, such as the output or a column."""
        kept = {
            name: text
            for name, text in self.entered().items()
            if name not in ("file_format", "resume")
            and ((each := self.fields[name].option).scalar is not str or each.choices)
        }
        self.enter(kept | dict(inputs))

    def set_host(self, host: str | None) -> None:
        self._host = host
        for field in self.fields.values():
            field.set_host(host)
        self._show_preview()

    def mark(self, error: FullboreError | None) -> Field | None:
        """Outline the field at fault, and return it. None clears the mark."""
        at_fault = self.fields.get(error.field or "") if error else None
        for field in self.fields.values():
            field.mark(str(error) if field is at_fault else "")
        if at_fault and self._more.isAncestorOf(at_fault):
            self._show_more(True)
        return at_fault

    def browse(self) -> None:
        """Open the chooser of the job's first input."""
        if not self._host and isinstance(self._input, PathField):
            self._input.browse()

    def _lay_out(self, notice: str) -> None:
        def is_main(hints: Hints) -> bool:
            return hints.main or hints.positional or hints.is_mode

        def rank(field: Field) -> int:
            hints = field.option.hints
            return [hints.is_mode, hints.positional, hints.is_column, True].index(True)

        main = sorted((field for field in self._job_fields if is_main(field.option.hints)), key=rank)
        rest = [field for field in self._job_fields if field not in main]
        is_corpus = "corpus" in self.fields
        reading = [field for field in rest if is_corpus and field.option.name in READING_OPTIONS]
        groups = {
            "Reading the corpus": reading,
            "Job": [*(field for field in rest if field not in reading), self._folder],
            "Tuning": self._sweep_fields,
        }
        more = column(on=self._more, spacing=6)
        for title, fields in groups.items():
            for widget in (label(title, role="group"), *fields) if fields else ():
                more.addWidget(widget)
        self._tucked_away = [*rest, self._folder, *self._sweep_fields]
        parts: list[QWidget] = list(main)
        parts.insert(main.index(self._input) + 1, self.preview)
        parts += [label(notice, role="muted", scale=0.9, wrap=True)] if notice else []
        box = column(*parts, row(self.more_button, None), self._more, None, on=self, spacing=6)
        box.setContentsMargins(14, 0, 14, 8)
        self.preview.setVisible(is_corpus)
        self._show_more(False)

    def _on_change(self) -> None:
        if not self.signalsBlocked():
            self._show_more(not self._more.isHidden())
            self._show_preview()
            self.changed.emit()

    def _show_preview(self) -> None:
        wants_columns = any(isinstance(field, ColumnField) for field in self._job_fields)
        paths = self._input.value() if wants_columns and not self._host else None
        if not paths:
            self.preview.show_source(None)
            return
        options = _values_of([field for field in self._job_fields if field.option.name in READING_OPTIONS])
        paths = [paths] if isinstance(paths, str) else paths
        self.preview.show_source(Source(paths, self._folder_path(), options, "corpus" in self.fields))

    def _folder_path(self) -> str | None:
        folder = self._folder.value()
        return folder if self._host else self._folder.option.at_home(folder)

    def _toggle_more(self) -> None:
        self._show_more(self._more.isHidden())

    def _show_more(self, shown: bool) -> None:
        """A remembered value must not work unseen, so the button counts those that it hides."""
        hidden = sum(field.entered() is not None for field in self._tucked_away)
        self._more.setVisible(shown)
        self.more_button.setText("Less ▴" if shown else f"More, {hidden} set ▾" if hidden else "More ▾")


def _values_of(fields: list[Field]) -> dict[str, Any]:
    return {field.option.name: value for field in fields if (value := field.value()) is not None}
