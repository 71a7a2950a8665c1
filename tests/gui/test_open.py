"""Dropping files, inspecting layers, and putting a model's problems right in place."""

import json
import pickle

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from gui import tasks
from gui.keras_controls import KerasBackendChoice
from resources.examples import EXAMPLES
from tests.gui import models
from tests.gui.models import dense, layer
from tests.gui.user import LEFT

BRANCHES = (dense("left", "x"), dense("right", "x"), layer("Add", "sum", "left", "right"))
PLUGIN = """
from core.readers.keras import lowering

@lowering("Twice")
def twice(layer, x):
    return x * 2
"""


def test_layers_show_in_the_table_the_diagram_and_the_details(user, tmp_path):
    assert "Drop a trained model here" in user.reads()
    user.drop(models.write(tmp_path / "net.h5", *BRANCHES))
    page = user.workspace.model

    assert user.column(page.table, "Layer") == ["x", "left", "right", "sum"]
    assert user.column(page.table, "Multiply-adds") == ["0", "12", "12", "0"]
    assert user.column(page.table, "Share") == ["0.0%", "50.0%", "50.0%", "0.0%"]
    assert "2.15.0" in user.reads()
    assert page.diagram.box(1).top() == page.diagram.box(2).top()

    middle = page.diagram.mapFromScene(page.diagram.box(2).center())
    user.qtbot.mouseClick(page.diagram.viewport(), LEFT, pos=middle)
    user.settle()
    assert page.details.title.text() == "right"
    assert "units" in user.column(page.details.settings, "Setting")
    user.wait(lambda: page.details.heat_map.canvas and page.details.histogram.canvas)
    heat_map = page.details.heat_map.canvas
    np.testing.assert_array_equal(heat_map.view.addedItems[0].image, models.KERNEL)
    assert heat_map.describe(QPointF(heat_map.place(2, 3))).endswith("[3, 2] = 2")

    page.select("sum")
    user.settle()
    assert "No weights" in user.reads(page.details)


def test_a_refused_file_is_explained_and_leaves_the_open_model(user, tmp_path):
    (pointer := tmp_path / "<b>net.h5").write_text("version https://git-lfs.github.com/spec/v1\n")
    user.drop(pointer)
    assert "<b>net.h5 is a Git LFS pointer" in user.reads()
    user.drop(EXAMPLES[1].model)
    assert "Git LFS" not in user.reads()
    user.drop(pointer, on=user.options.name)
    assert "Git LFS" in user.reads()
    assert user.session.request.model == EXAMPLES[1].model


def test_an_unportable_layer_is_marked_until_a_plugin_adds_it(user, tmp_path):
    user.drop(models.write(tmp_path / "net.h5", dense("a", "x"), layer("Twice", "mine", "a")))
    assert user.column(user.workspace.model.table, "Layer") == ["x", "a", "⚠ mine"]
    assert "Twice" in user.reads(user.workspace.model.remedies)
    assert not user.panel.export.isEnabled()

    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    user.click(user.options.more)
    user.type(user.options.plugin, str(plugin))
    assert user.panel.export.isEnabled()
    user.type(user.options.plugin, "")
    assert not user.panel.export.isEnabled()
    user.type(user.field("Expression of mine"), "x * 2")
    assert user.panel.export.isEnabled()


def test_an_open_size_is_asked_for_in_place(user, tmp_path):
    user.drop(models.write(tmp_path / "net.h5", dense("a", "x"), shape=(None, 4)))
    assert not user.panel.export.isEnabled()
    assert user.field("Shape of x").text() == "? × 4"
    user.type(user.field("Shape of x"), "7,4")
    assert user.column(user.workspace.model.table, "Output shape") == ["7 × 4", "7 × 3"]
    assert user.panel.export.isEnabled()


def test_a_lambda_is_edited_in_place(user, tmp_path):
    unreadable = layer("Lambda", "f", "a", function="helper", function_type="function")
    user.drop(models.write(tmp_path / "net.h5", dense("a", "x"), unreadable))
    assert not user.panel.export.isEnabled()
    user.type(user.field("Expression of f"), "x[:, :2]")
    assert user.column(user.workspace.model.table, "Output shape")[-1] == "2"
    user.type(user.field("Expression of f"), "x[:, :1] ** 2")
    assert user.column(user.workspace.model.table, "Output shape")[-1] == "1"
    assert "--lambda 'f=x[:, :1] ** 2'" in user.copied_command()


def test_a_recurrent_model_can_keep_its_state(user, tmp_path):
    recurrent = layer("SimpleRNN", "r", "x", units=3, activation="tanh")
    user.drop(models.write(tmp_path / "net.h5", recurrent, shape=(5, 4)))
    assert "kept between calls" not in user.reads(user.workspace.model)
    user.click(user.options.more)
    user.click(user.options.stateful)
    user.settle()
    assert "kept between calls" in user.reads(user.workspace.model)
    assert "--stateful" in user.copied_command()


def test_an_architecture_and_its_weights_come_in_either_order(user, tmp_path):
    (described := tmp_path / "net.json").write_text(json.dumps(models.architecture(*BRANCHES)))
    user.drop(described)
    assert "Now drop the file that holds its weights" in user.reads()
    user.drop(models.write(tmp_path / "first.h5", *BRANCHES, weights_only=True))
    assert user.window.windowTitle() == "first.h5 – portgui"
    user.drop(models.write(tmp_path / "second.h5", *BRANCHES, weights_only=True))
    assert "--architecture is a JSON file that you drop" in user.reads()
    user.drop(described)
    assert user.window.windowTitle() == "second.h5 – portgui"


def test_a_dropped_scaler_goes_in_front_of_this_model_only(user, tmp_path):
    from sklearn.preprocessing import StandardScaler

    (scaler := tmp_path / "scaler.pkl").write_bytes(pickle.dumps(StandardScaler().fit(np.eye(4))))
    model = models.write(tmp_path / "net.h5", dense("a", "x", "softmax"))
    user.drop(model)
    user.drop(scaler)
    assert "StandardScaler" in user.column(user.workspace.model.table, "Type")
    user.type(user.options.classes, "cat, dog, eel")
    assert "cat, dog, eel" in user.reads(user.workspace.model)

    user.drop(model)  # as after retraining
    assert "--classes cat,dog,eel --preprocess" in user.copied_command()
    user.drop(EXAMPLES[1].model)
    assert user.options.classes.text() == user.options.scaler.text() == ""
    assert "--preprocess" not in user.copied_command()


def test_data_shows_a_preview_and_a_label_picker(user):
    example, page = EXAMPLES[1], user.workspace.data
    user.drop(example.data)
    assert "Now drop the model" in user.reads()
    user.drop(example.model)
    user.workspace.go_to("Data")

    assert page.label.currentText() == example.label
    assert set(user.column(page.table, f"{example.label} (true)")) == {"benign", "malignant"}
    user.pick(page.label, "None")
    assert "--label" not in user.copied_command()


def test_a_problem_that_names_keras_options_offers_their_controls(user, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text(
        "from core.errors import Refusal\n"
        + PLUGIN.replace("return x * 2", "raise Refusal('give --keras-version or --keras-backend')")
    )
    user.drop(models.write(tmp_path / "net.h5", dense("a", "x"), layer("Twice", "mine", "a")))
    user.click(user.options.more)
    user.type(user.options.plugin, str(plugin))
    user.pick(user.workspace.model.remedies.findChild(KerasBackendChoice), "tensorflow")
    user.settle()
    user.type(user.field("Version of Keras that wrote the file"), "2.15.0")
    assert user.options.keras_version.text() == "2.15.0"
    assert user.options.keras_backend.currentText() == "tensorflow"
    assert "--keras-version 2.15.0 --keras-backend tensorflow" in user.copied_command()
    user.drop(EXAMPLES[1].model)
    assert not user.options.keras_version.text() and not user.options.keras_backend.isEnabled()


def test_an_internal_error_is_shown_as_such(user):
    session = user.session
    session.reader.ask(tasks.inspect, None, then=pytest.fail, otherwise=session.complain)
    user.settle()
    assert user.window.notice.text().startswith("portgui: internal error")
    assert "AttributeError" in user.window.notice.text()
