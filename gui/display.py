"""What to tell someone whose machine cannot open the window."""

import ctypes
import os
import sys
from pathlib import Path

_HEADLESS = "To work without the window, run `portgui export MODEL` or `portgui inspect MODEL`."
_PACKAGES = (
    "libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0"
    " libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-randr0 libxcb-xfixes0"
)
NO_DISPLAY = (
    "portgui found no display to open its window on.\n"
    f"Start it from a desktop, or log in with `ssh -X`.\n{_HEADLESS}"
)


def is_absent() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform == "linux" and not any(map(os.environ.get, names))


def advice(cause: str) -> str:
    """For a library that Qt cannot load."""
    way_out = "Reinstall Qt with `pip install --force-reinstall PySide6`."
    if sys.platform == "linux":
        way_out = (
            "Install Qt's system libraries. On Debian and Ubuntu:\n"
            f"  sudo apt-get install {_PACKAGES}"
        )
    return f"portgui cannot open its window: {cause}\n{way_out}\n{_HEADLESS}"


def explain_failure(plugins: Path) -> str:
    """Qt gives the same words for a missing library and for a display that does not answer."""
    if sys.platform == "linux":
        try:
            ctypes.CDLL(plugins / "platforms" / "libqxcb.so")
        except OSError as error:
            return advice(str(error))
    names = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    tried = "".join(f"\n  {name}={os.environ[name]}" for name in names if name in os.environ)
    return f"{NO_DISPLAY}\nIt tried:{tried}" if tried else NO_DISPLAY
