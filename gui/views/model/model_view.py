"""Trying a model. All that touches the model happens on other threads."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QProgressBar, QWidget

from ....core.control.models import Answer, ModelBrowser, model_saved_by
from ....core.errors import FullboreError, spell
from ....core.runs.recording import Recording
from ...background import Tasks
from ...theme import VERDICT, Theme
from ...widgets.cards import Invitation
from ...widgets.controls import (
    ChoiceBox,
    ShortLabel,
    button,
    column,
    describe,
    label,
    row,
    scaled_font,
    scrolling,
)
from ..view import View
from .neighbours import NeighbourList, printable

_INVITATION = (
    "Is my model any good?",
    "Open a model, or train one, and see the nearest words and documents as you type. It can be a gensim "
    "save or a fastText, word2vec or GloVe file, also compressed or in a zip archive.",
    ("###########.", "#########...", "ooooooo.....", "ooooo......."),
)
_OPENING = "Opening it. The first time, this makes a mapped copy in Fullbore's cache."


class ModelView(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.dialog: QFileDialog | None = None
        self._tasks = Tasks(self)
        self._browser: ModelBrowser | None = None
        self._members: list[Path] = []
        self._shown_path: Path | None = None
        self._new_run: Recording | None = None  # one whose model has not been shown yet
        self.title = ShortLabel(scale=VERDICT)
        self.facts = label(role="muted", wrap=True)
        self.warnings, self.error = label(role="caution", wrap=True), label(role="error", wrap=True)
        self.progress = QProgressBar(maximum=0, textVisible=False)
        self.open_button = button("Open another…", "Choose a model's file.", self.browse)
        self.choices = ChoiceBox()
        describe(self.choices, "Model in the archive", "This archive holds several models.")
        self.choices.activated.connect(lambda index: self.open_model(self._members[index]))
        self.search = QLineEdit(placeholderText="A word, or a sum such as: king -man woman")
        self.search.setFont(scaled_font(self.search.font(), 1.25))
        describe(self.search, "Search", "Words or documents' tags to add up. A minus sign subtracts one.")
        another = button("Another", "Try a frequent word, chosen at random.", self._try_example)
        self.words, self.documents = NeighbourList("Word", theme), NeighbourList("Document", theme)
        self._results, page = QWidget(), QWidget()
        lists = row(self.words, self.documents, spacing=12)
        for each in (self.words, self.documents):
            each.chosen.connect(lambda key: self._type(str(key)))
            lists.setStretchFactor(each, 1)
        column(row(self.search, another), lists, on=self._results)
        heading = row(self.title, None, self.open_button)
        parts = (
            heading,
            self.facts,
            self.progress,
            self.error,
            self.choices,
            self._results,
            self.warnings,
            None,
        )
        column(*parts, on=page).setStretchFactor(self._results, 1000)
        first = button("Open a model…", "Choose a model's file.", self.browse, role="primary")
        self._invitation, self._page = Invitation(*_INVITATION, first), scrolling(page)
        column(self._invitation, self._page, on=self)
        self._page.hide()
        self.search.textChanged.connect(self._ask)
        self._show_only()
        self.first_control = first

    @property
    def has_content(self) -> bool:
        return not self._results.isHidden()

    @property
    def is_searching(self) -> bool:
        return self._tasks.is_busy

    def open_model(self, path: Path) -> None:
        self.shut_down()
        if self._new_run and model_saved_by(self._new_run):
            self._new_run = None  # the user's choice stands
        browser = self._browser = ModelBrowser(path)
        self._invitation.hide()
        self._page.show()
        self.title.setText(printable(path.name))
        self.facts.setText(_OPENING)
        self._members = []
        self._show_only(self.progress)

        def open_it() -> str:
            browser.open()
            return browser.example()

        self._tasks.run(open_it, lambda example: self._show_model(browser, example), self._refuse)

    def browse(self) -> None:
        if self.dialog is None:
            self.dialog = QFileDialog(self, "Open a model")
            self.dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
            self.dialog.fileSelected.connect(lambda name: self.open_model(Path(name)))
        self.dialog.show()

    def show_run(self, recording: Recording) -> None:
        self._new_run = recording

    def redraw(self) -> None:
        if self._new_run and (path := model_saved_by(self._new_run)):
            self.open_model(path)

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def set_theme(self, theme: Theme) -> None:
        for each in (self.words, self.documents):
            each.set_theme(theme)

    def shut_down(self) -> None:
        self._tasks.forget()
        if self._browser:
            self._browser.close()

    def _show_only(self, *shown: QWidget) -> None:
        for part in (self.progress, self.error, self._results, self.warnings):
            part.setVisible(part in shown)
        self.choices.setVisible(len(self._members) > 1)
        self.first_control = self.search if self.has_content else self.open_button

    def _show_model(self, browser: ModelBrowser, example: str) -> None:
        self.facts.setText(browser.description)
        self._list_members()
        self.warnings.setText("\n".join(printable(spell(warning)) for warning in browser.warnings))
        self.documents.setVisible(browser.has_documents)
        for each in (self.words, self.documents):
            each.show_answer(Answer())
        self._show_only(self._results, *[self.warnings] * bool(browser.warnings))
        # After a new training, the same text shows what has changed.
        self._type(self.search.text() if browser.path == self._shown_path else example)
        self._shown_path = browser.path

    def _refuse(self, error: FullboreError) -> None:
        self.facts.setText("This file cannot be searched.")
        self._list_members()
        self.error.setText(str(error))
        self._show_only(self.error)

    def _list_members(self) -> None:
        if (browser := self._browser) and browser.path in browser.members:
            self._members = browser.members
            self.title.setText(printable(browser.path.name))
            self.choices.clear()
            self.choices.addItems([printable(member.name) for member in browser.members])
            self.choices.setCurrentIndex(browser.members.index(browser.path))

    def _try_example(self) -> None:
        if self._browser:
            self._tasks.forget()
            self._tasks.run(self._browser.example, self._type, self._refuse)

    def _type(self, text: str) -> None:
        self.search.setText(text)
        self.search.selectAll()
        self._ask()  # also if the text was there already
        if self.isVisible():
            self.search.setFocus()

    def _ask(self) -> None:
        """One search runs at a time. When it ends, the text as it is by then is searched for."""
        browser, text = self._browser, self.search.text()
        if browser is None or self._tasks.is_busy:
            return

        def show(answers: tuple[Answer, Answer]) -> None:
            for each, answer in zip((self.words, self.documents), answers, strict=True):
                each.show_answer(answer)
            if self.search.text() != text:
                self._ask()

        self._tasks.run(lambda: browser.nearest(text), show, self._refuse)
