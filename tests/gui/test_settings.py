import json

import pytest

from gui.settings import Settings
from resources.examples import EXAMPLES


def test_choices_are_remembered(launch):
    first = launch()
    first.drop(EXAMPLES[1].model)
    first.keep_only("java")
    first.window.choose_theme("dark")
    first.window.close()

    second = launch()
    assert second.session.settings.theme == "dark"
    assert second.session.settings.geometry
    second.window.recent.aboutToShow.emit()
    second.window.recent.actions()[0].trigger()
    second.settle()
    assert "--targets java" in second.copied_command()


def test_a_newer_format_is_refused_and_left_alone(launch, tmp_path):
    (path := tmp_path / "settings.json").write_text(newer := '{"format": 2, "theme": "dark"}')
    user = launch()
    assert "has settings format 2" in user.reads()
    assert user.session.settings.theme == "system"
    user.window.close()
    assert path.read_text() == newer


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": "x"}', '{"format": 1, "recent": [3], "toolchains": 1}']
)
def test_damaged_settings_give_the_defaults(tmp_path, text):
    (path := tmp_path / "settings.json").write_text(text)
    Settings(path).save()
    stored = json.loads(path.read_text())
    assert (stored["format"], stored["recent"], stored["toolchains"]) == (1, [], {})
