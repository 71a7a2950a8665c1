"""Reopening a model restores its export's options, and a changed interface is confirmed."""

import shutil

import pytest
from PySide6.QtCore import Qt

import core
from gui.dialogs import ChangeConfirmation, Overwrite, PluginConfirmation
from gui.settings import Settings
from tests.fakes import snapshot
from tests.gui import models
from tests.gui.models import dense, layer
from tests.gui.test_open import PLUGIN
from tests.models import remove_optional_report_keys, save_scaler


@pytest.fixture(autouse=True)
def hide_toolchains(tmp_path):
    """Nothing is compiled."""
    toolchains = dict.fromkeys(["cpp", "mex", "java"], str(tmp_path / "absent"))
    Settings(tmp_path / "settings.json", toolchains=toolchains).save()


@pytest.fixture
def model(tmp_path):
    return models.write(tmp_path / "net.h5", dense("a", "x", "softmax"))


@pytest.fixture
def scaler(tmp_path):
    return save_scaler(tmp_path / "scaler.pkl")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "net_port"


def test_window_export_is_repeated_after_a_restart(launch, model, scaler, tmp_path):
    output = tmp_path / "far/away/from/the/model"
    first = launch()
    first.drop(model, scaler)
    first.type(first.options.folder, str(output))
    first.export()
    first.window.close()
    before = snapshot(output / "java")

    second = launch()
    second.drop(model)
    assert f"export in {output}: --preprocess scaler.pkl" in second.window.notice.text()
    assert second.options.scaler.isVisible()
    assert second.export().output == str(output)
    assert snapshot(output / "java") == before


@pytest.mark.parametrize("is_old_report", [False, True])
def test_command_line_options_are_shown(user, model, scaler, tmp_path, monkeypatch, is_old_report):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("a,b,c,d,e\n1,2,3,5,0\n7,1,2,2,2\n")
    options = {"name": "pets", "input_scale": "1/255", "classes": "cat,dog,eel", "build": False}
    core.port(
        "net.h5", "deploy", "java", preprocess=scaler.name, data="rows.csv", label=-1, **options
    )
    if is_old_report:
        remove_optional_report_keys(tmp_path / "deploy")
    user.drop(model)

    fields = user.options.name, user.options.scale, user.options.classes
    assert [field.text() for field in fields] == ["pets", "1/255", "cat,dog,eel"]
    assert [card.tick.isChecked() for card in user.panel.cards.values()] == [False, False, True]
    assert user.workspace.data.label.currentText() == "-1"
    assert user.session.request.preprocess == (scaler,)
    assert user.export() and not user.get_dialog()
    assert user.session.settings.unticked == []


def test_choosing_an_export_directory_restores_its_options(user, model, scaler, tmp_path):
    core.port(model, output := tmp_path / "a/b/c/d", preprocess=scaler, build=False)
    user.drop(model)
    assert user.session.request.preprocess == ()
    user.type(user.options.folder, str(output))
    assert user.session.request.preprocess == (scaler,)


def test_missing_scaler_blocks_the_export_until_it_is_cleared(user, model, scaler, output):
    core.port(model, output, preprocess=scaler, build=False)
    before = snapshot(output)
    scaler.unlink()
    user.drop(model)
    assert f"{scaler}, which no longer exists" in user.window.notice.text()
    assert not user.panel.export.isEnabled()

    user.type(user.options.scaler, "")
    assert user.export() is None
    assert "from scaler.pkl to none" in user.get_dialog().items.toPlainText()
    user.qtbot.keyClick(user.get_dialog(), Qt.Key.Key_Return)
    user.settle()
    assert snapshot(output) == before


def test_dropped_scaler_replaces_a_missing_one(user, model, scaler, output, tmp_path):
    core.port(model, output, preprocess=scaler, build=False)
    moved = scaler.rename(tmp_path / "moved.pkl")
    user.drop(model)
    user.drop(moved)
    assert user.session.request.preprocess == (moved,)
    assert user.export() and not user.get_dialog()


def test_overwriting_and_changing_are_each_confirmed_once(user, model, output):
    user.drop(model)
    user.keep_only("cpp", "java")
    user.export()
    (output / "java/README.md").write_text("mine")
    user.keep_only("java")
    user.type(user.options.scale, "2")
    user.export()
    for dialog_type in Overwrite, ChangeConfirmation:
        dialog = user.get_dialog()
        assert isinstance(dialog, dialog_type)
        text = dialog.items.toPlainText()
        user.click(dialog.accept_button)
        user.settle()
    assert "input scale changes" in text and "renamed to cpp.outdated/" in text
    assert (output / "cpp.outdated").is_dir() and not user.get_dialog()


def test_plugin_runs_only_after_consent(user, tmp_path, output):
    model = models.write(tmp_path / "net.h5", dense("a", "x"), layer("Twice", "mine", "a"))
    marker, plugin = tmp_path / "marker", tmp_path / "plugin.py"
    plugin.write_text(f"open({str(marker)!r}, 'w').close(){PLUGIN}")
    core.port(model, output, plugins=[plugin], build=False)
    marker.unlink()
    user.drop(model)
    dialog = user.get_dialog()
    assert isinstance(dialog, PluginConfirmation)
    assert not marker.exists() and not user.panel.export.isEnabled()
    user.click(dialog.accept_button)
    user.settle()
    assert marker.exists() and user.export()


def test_second_transformer_is_appended_and_can_be_reordered(user, model, scaler, tmp_path):
    second = shutil.copy(scaler, tmp_path / "second.pkl")
    user.drop(model, scaler)
    user.drop(second)
    user.drop(scaler)
    assert user.session.request.preprocess == (scaler, second)
    assert "scaler.pkl, then second.pkl" in user.window.notice.text()
    assert user.column(user.workspace.model.table, "Type").count("StandardScaler") == 2
    user.click(user.options.scalers.move_up_buttons[1])
    assert user.session.request.preprocess == (second, scaler)
    user.type(user.options.scaler, "")
    assert user.session.request.preprocess == (scaler,)
    assert user.options.scaler.text().endswith("scaler.pkl")


def test_second_model_in_one_drop_is_named(user, model, tmp_path):
    user.drop(model, shutil.copy(model, tmp_path / "other.h5"))
    assert "net.h5, and not other.h5" in user.window.notice.text()
