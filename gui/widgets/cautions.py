"""What must be read with a verdict. The gravest few are always in sight, and a button shows the rest."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from ...core.results.wording import printable
from .controls import button, column, label, row

_LONGEST = 800  # a failure's message may run to pages


class Cautions(QFrame):
    def __init__(self, in_sight: int) -> None:
        super().__init__()
        self._in_sight = in_sight
        self._cautions: list[str] = []
        self.setObjectName("cautions")
        self.words = label(wrap=True)
        self.more = button("More", "Show or hide the rest of the cautions.", self._write, role="quiet")
        self.more.setCheckable(True)
        row(self.words, column(None, self.more), on=self, margin=5).setStretch(0, 1)
        self.hide()

    def show_all(self, cautions: Sequence[str]) -> None:
        tidied = [" ".join(printable(caution).split()) for caution in cautions]
        if tidied != self._cautions:
            self._cautions = tidied
            self._write()

    def _write(self) -> None:
        shown = self._cautions if self.more.isChecked() else self._cautions[: self._in_sight]
        self.words.setText("\n".join(text[:_LONGEST] + "…" * (len(text) > _LONGEST) for text in shown))
        self.more.setText(
            "Fewer" if self.more.isChecked() else f"{len(self._cautions) - self._in_sight} more"
        )
        self.more.setVisible(len(self._cautions) > self._in_sight)
        self.setVisible(bool(shown))
