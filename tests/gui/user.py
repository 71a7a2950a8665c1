"""Drives the window with real events, and reads what it shows."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit

from gui.figures.card import FigureCard, PlotSlot

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self.workspace = window.workspace
        self.panel, self.options = self.workspace.panel, self.workspace.panel.options

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=600_000)

    def settle(self):
        self.wait(lambda: not self.session.reader.waited and not self.session.exporter.running)

    def drop(self, *paths, on=None):
        """Through the native window, so that Qt chooses the widget that takes it."""
        files = QMimeData()
        files.setUrls([QUrl.fromLocalFile(path) for path in paths])
        at = on.mapTo(self.window, on.rect().center()) if on else QPoint(300, 300)
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        rest = actions, files, LEFT, Qt.KeyboardModifier.ShiftModifier
        QApplication.sendEvent(self.window.windowHandle(), QDragEnterEvent(QPointF(at), *rest))
        QApplication.sendEvent(self.window.windowHandle(), drop := QDropEvent(QPointF(at), *rest))
        assert drop.dropAction() == Qt.DropAction.CopyAction  # a move would delete the file
        self.settle()

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))

    def type(self, field, text, enter=True):
        field.clear()
        self.qtbot.keyClicks(field, text)
        if enter:
            self.qtbot.keyClick(field, Qt.Key.Key_Return)
            self.settle()

    def pick(self, choice, text):
        choice.setCurrentIndex(index := choice.findText(text))
        assert index >= 0
        choice.activated.emit(index)

    def keep_only(self, *keys):
        for key, card in self.panel.cards.items():
            if card.tick.isChecked() != (key in keys):
                self.click(card.tick)

    def export(self):
        self.click(self.panel.export)
        self.settle()
        return self.session.report

    def get_dialog(self):
        """The open dialog, or None."""
        return next((each for each in self.window.findChildren(QDialog) if each.isVisible()), None)

    def copied_command(self):
        self.click(self.panel.copy)
        return QApplication.clipboard().text()

    def field(self, name):
        self.qtbot.wait(1)
        fields = self.window.findChildren(QLineEdit)
        (field,) = (f for f in fields if f.isVisible() and f.accessibleName() == name)
        return field

    def reads(self, part=None):
        """All the text of the labels on screen."""
        self.qtbot.wait(1)
        labels = (part or self.window).findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    def column(self, table, title):
        model = table.model()
        titles = [
            model.headerData(i, Qt.Orientation.Horizontal) for i in range(model.columnCount())
        ]
        return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())]

    def figures(self, heading):
        """The cards under a heading of the results, by title, once their plots are drawn."""
        results = self.workspace.results
        titles = [results.headings.tabText(i) for i in range(results.headings.count())]
        results.headings.setCurrentIndex(titles.index(heading))
        self.qtbot.wait(1)
        cards = [card for card in results.findChildren(FigureCard) if card.isVisible()]
        self.wait(lambda: all(s.canvas for card in cards for s in card.findChildren(PlotSlot)))
        self.qtbot.wait(20)  # for the layouts, which settle over a few turns of the event loop
        return {card.figure.title: card for card in cards}


def canvas(card):
    return card.findChild(PlotSlot).canvas


def drawn(card):
    """The pyqtgraph items of a card's series, by name."""
    items = canvas(card).view.addedItems
    return {item.opts["name"]: item for item in items if getattr(item, "opts", {}).get("name")}
