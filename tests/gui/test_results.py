"""A saved report, whose names are as odd as they come."""

import csv
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent, QImage, QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QToolButton,
    QToolTip,
)

from core.report import to_json
from gui import theme
from gui.pages.workspace import TABS
from gui.widgets import tip
from tests.fakes import ODD
from tests.gui.user import canvas, drawn
from tests.report.sample import full_report


@pytest.fixture
def user(user, tmp_path):
    (saved := tmp_path / "report.json").write_text(to_json(full_report()), encoding="utf-8")
    user.drop(saved)
    return user


def test_it_shows_again_with_values_on_hover(user):
    assert "Disagrees with keras 3.16.0" in user.reads()
    assert f"first diverges at {ODD[3]}" in user.reads()
    assert not user.panel.export.isEnabled()
    assert user.copied_command() == full_report().command

    accuracy = user.figures("Accuracy")
    errors, counts = drawn(accuracy["Distribution of errors"])["C++"].getData()
    assert (errors.min(), errors.max(), counts.max()) == (-9, -6, 90)
    matrix = canvas(accuracy["Confusion matrix: Original, C++, Java"])
    assert matrix.describe(matrix.place(0, 1)) == f"True =1+1, predicted {ODD[3]}: 2"
    scatter = canvas(accuracy["Port against original"])
    assert "C++: Original 0.25, Port 0.25" in scatter.describe(scatter.place(0.25, 0.25))
    assert scatter.describe(scatter.place(0.1, 0.8)) == ""
    bars = canvas(user.figures("Speed")["Time for one sample"])
    assert bars.describe(bars.place(-7.5, 2)) == "C++: 50 ns, 2,000× faster"

    user.workspace.results.findChild(QScrollArea).ensureWidgetVisible(bars.parent())
    at = bars.place(-7.5, 2).toPoint()
    user.qtbot.mouseMove(user.window.windowHandle(), bars.mapTo(user.window, at))
    QApplication.sendEvent(
        bars.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, bars.mapToGlobal(at))
    )
    user.qtbot.wait(500)  # a tooltip that is told to hide lingers for a moment
    assert QToolTip.isVisible() and "C++: 50 ns" in QToolTip.text()


def test_a_chart_saves_as_png_svg_and_csv(user, tmp_path):
    card = user.figures("Speed")["Time by layer"]
    actions = card.findChild(QToolButton).menu().actions()
    for action, kind in zip(actions, ("png", "svg", "csv"), strict=True):
        action.trigger()
        dialog = card.findChildren(QFileDialog)[-1]
        dialog.fileSelected.emit(str(tmp_path / f"chart.{kind}"))
        dialog.reject()

    image = QImage(str(tmp_path / "chart.png"))
    assert image.size() == card.size() * 2
    middle = image.width() * 6 // 10
    assert "#1f88cc" in {image.pixelColor(middle, y).name() for y in range(image.height())}
    texts = {
        text.strip() for text in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    }
    assert "<image" not in (tmp_path / "chart.svg").read_text()
    assert {"Time by layer", "C++", "75.0%", "Share of the time", "=1+1"} <= texts
    rows = list(csv.reader((tmp_path / "chart.csv").read_text().splitlines()))
    assert rows[1:3] == [["C++", "0.75", ODD[3]], ["C++", "0.25", "'=1+1"]]


def test_every_page_shows_plain_text_and_names_its_controls(user):
    for choice, colours in (("dark", theme.DARK), ("light", theme.LIGHT)):
        user.window.choose_theme(choice)
        for tab in TABS:
            user.workspace.go_to(tab)
            user.settle()
            assert user.window.grab().toImage().pixelColor(4, 300).name() == colours.window
    labels = [label for label in user.window.findChildren(QLabel) if label.text()]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    for kind in (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit):
        for control in user.window.findChildren(kind):
            takes_focus = control.focusPolicy() & Qt.FocusPolicy.TabFocus
            if takes_focus and control.window() is user.window and not control.objectName():
                name = control.text() if kind is QAbstractButton else ""
                assert name or control.accessibleName(), control


@pytest.mark.parametrize("text", [*ODD[:5], "<img src=x>", "&lt;"])
def test_a_tooltip_shows_its_text_as_it_is(qapp, text):
    document = QTextDocument()
    document.setHtml(tip(text))
    assert document.toPlainText() == text
