"""The window's colours and style sheet, light and dark."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

ICONS = files("resources") / "icons"
SIGNS = ("#7b68ee", "#e8590c")  # negative and positive weights


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    hover: str
    line: str
    outline: str
    text: str
    muted: str
    accent: str  # fills, under white text
    link: str
    selection: str
    good: str
    warning: str
    bad: str
    bad_fill: str
    code_style: str  # a Pygments style


LIGHT = Colours(
    window="#f4f5f8",
    card="#ffffff",
    hover="#eceef3",
    line="#e1e4ea",
    outline="#c5cad5",
    text="#1b1f2a",
    muted="#5f6777",
    accent="#4f5bd5",
    link="#414dc7",
    selection="#e5e8fc",
    good="#15793f",
    warning="#965d00",
    bad="#c22b2b",
    bad_fill="#fdefef",
    code_style="xcode",
)
DARK = Colours(
    window="#15171c",
    card="#1e2128",
    hover="#2a2e38",
    line="#2f343f",
    outline="#474e5d",
    text="#e7e9ee",
    muted="#9ba3b3",
    accent="#5a66e0",
    link="#9da6ff",
    selection="#2e3460",
    good="#56cc88",
    warning="#e8b04a",
    bad="#ff8a85",
    bad_fill="#3a2226",
    code_style="github-dark",
)


def icon(name: str) -> QIcon:
    return QIcon(str(ICONS / f"{name}.svg"))


def colours() -> Colours:
    """The theme in use."""
    return DARK if QApplication.palette().window().color() == QColor(DARK.window) else LIGHT


def apply(choice: str) -> None:
    """Styles the whole application: "light", "dark", or "system" to follow the desktop."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if app.styleSheet() and theme is colours():
        return
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    for colour, roles in {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.HighlightedText),
        theme.card: (role.Base, role.AlternateBase),
        theme.muted: (role.PlaceholderText,),
        theme.selection: (role.Highlight,),
        theme.link: (role.Link,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    app.setStyleSheet("")  # replacing one sheet by another is several times slower
    app.setPalette(palette)
    size = app.font().pointSizeF()
    sheet = Template((files("resources") / "window.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(
        sheet.substitute(
            asdict(theme),
            icons=str(ICONS).replace("\\", "/"),
            small=f"{size * 0.92:.1f}pt",
            large=f"{size * 1.15:.1f}pt",
            larger=f"{size * 1.55:.1f}pt",
            largest=f"{size * 2.3:.1f}pt",
        )
    )
