"""The manual, which is the project's `docs` folder."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTextBrowser

from ..theme import RESOURCES, Theme, fixed_font
from ..widgets.controls import describe, row
from .view import View

MANUAL = RESOURCES.parent / "docs"  # in a checkout and in an installed wheel alike

_FIRST_PAGES = ("window.md", "views.md", "code.md", "demos.md", "running.md", "tuning.md", "diagnosis.md")
_LIST_LINES, _TEXT_LINES, _PICTURE_LINES = 15, 62, 42  # the most that each is wide, in lines of text
_FILE = Qt.ItemDataRole.UserRole


class HelpView(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._theme, self._page = theme, ""
        self.pages, self.text = QListWidget(), _Browser()
        describe(self.pages, "Pages", "The manual's pages.")
        self.text.setAccessibleName("Manual")
        self.text.setOpenLinks(False)
        self.text.document().setDocumentMargin(20)
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pages.setWordWrap(True)
        self.pages.setTextElideMode(Qt.TextElideMode.ElideNone)
        for name in dict.fromkeys([*_FIRST_PAGES, *sorted(path.name for path in MANUAL.glob("*.md"))]):
            title = (MANUAL / name).read_text("utf-8").partition("\n")[0].strip("# ").replace("`", "")
            QListWidgetItem(title, self.pages).setData(_FILE, name)
        box = row(self.pages, self.text, None, on=self, spacing=10)
        box.setStretch(0, 300)
        box.setStretch(1, 800)
        self.set_theme(theme)
        self.first_control = self.text
        self.pages.currentItemChanged.connect(lambda item, _: self._load(item.data(_FILE)))
        self.text.anchorClicked.connect(self._follow)

    def open_page(self, address: str) -> None:
        """`address` is a page's file, perhaps with a #heading. Any other leaves the page as it is."""
        name, _, heading = address.partition("#")
        for item in map(self.pages.item, range(self.pages.count())):
            if item.data(_FILE) == name:
                self.pages.setCurrentItem(item)
        self.text.verticalScrollBar().setValue(0)
        for block in _blocks(self.text.document()):
            if block.blockFormat().headingLevel() and _slug(block.text()) == heading:
                self.text.moveCursor(QTextCursor.MoveOperation.End)  # so that the heading comes to the top
                self.text.setTextCursor(QTextCursor(block))

    def set_theme(self, theme: Theme) -> None:
        self._theme, line_px = theme, self.fontMetrics().height()
        self.pages.setMaximumWidth(_LIST_LINES * line_px)
        self.text.setMaximumWidth(_TEXT_LINES * line_px)
        if self._page:
            self._load(self._page)

    def _follow(self, url: QUrl) -> None:
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
        else:
            self.open_page(url.toString())

    def _load(self, name: str) -> None:
        """Qt reads Markdown, but gives it little air and takes no style sheet for it."""
        self._page, document, line_px = name, self.text.document(), self.fontMetrics().height()
        self.text.setMarkdown((MANUAL / name).read_text("utf-8"))
        for block in _blocks(document):
            cursor, look = QTextCursor(block), block.blockFormat()
            if look.headingLevel():
                look.setTopMargin(line_px * 1.2)
                look.setBottomMargin(line_px * 0.5)
            elif look.hasProperty(QTextFormat.Property.BlockCodeFence):
                look.setBackground(self._theme.colour("band"))
                look.setNonBreakableLines(False)
            look.setLineHeight(115, look.LineHeightTypes.ProportionalHeight.value)
            cursor.setBlockFormat(look)
            for span in block.textFormats():
                cursor.setPosition(block.position() + span.start)
                cursor.setPosition(block.position() + span.start + span.length, cursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(self._look_of(span.format))
        for table in (each for each in document.rootFrame().childFrames() if isinstance(each, QTextTable)):
            frame = table.format()
            frame.setCellPadding(line_px / 3)
            frame.setBorder(1)
            frame.setBorderCollapse(True)
            frame.setTopMargin(line_px / 2)
            frame.setBorderBrush(self._theme.colour("border"))
            frame.setBottomMargin(line_px / 2)
            table.setFormat(frame)

    def _look_of(self, given: QTextCharFormat) -> QTextCharFormat:
        look = QTextCharFormat()
        if given.isAnchor():
            look.setForeground(self._theme.colour("accent"))
        if given.fontFixedPitch() or fixed_font().family() in (given.fontFamilies() or ()):
            look.setFontPointSize(0.92 * self._theme.body_pt)
        return look


class _Browser(QTextBrowser):
    def loadResource(self, type: int, name: QUrl | str) -> Any:
        picture = QImage(str(MANUAL / QUrl(name).fileName()))
        width_px = min(picture.width(), _PICTURE_LINES * self.fontMetrics().height())
        return width_px and picture.scaledToWidth(width_px, Qt.TransformationMode.SmoothTransformation)


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def _slug(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
