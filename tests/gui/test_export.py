"""Drop, Export, done, with the real compilers."""

import shlex
import shutil

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from core import command, report
from core.report.figures import TITLES
from core.report.verdicts import verdicts
from gui.dialogs import Overwrite, Preferences
from resources.examples import EXAMPLES
from tests.fakes import have_ended, program, sleeper, snapshot, wait_until
from tests.gui.user import canvas, drawn

ANSWERS_VERSION = "import sys\nif '--version' in sys.argv:\n    sys.exit(print('fake 1.2'))\n"


@pytest.fixture
def model(tmp_path):
    return shutil.copy(EXAMPLES[1].model, tmp_path / "cancer.joblib")


def prefer(user, key, path):
    dialog = Preferences(user.window, user.session)
    dialog.open()
    user.type(dialog.fields[key], str(path))
    dialog.accept()


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_an_example_is_one_click_from_a_full_report(user, tmp_path, index):
    user.click(user.window.start.examples[index])
    user.settle()

    assert not user.window.notice.text()
    folder = tmp_path / "Documents" / f"{EXAMPLES[index].model.stem}_port"
    saved = report.load(folder / "report.json")
    assert [(t.status, t.reason) for t in saved.targets.values()] == [("agrees", "")] * 3
    assert all(verdict.text in user.reads().replace("\n", " ") for verdict in verdicts(saved))
    assert [card.status.text() for card in user.panel.cards.values()] == ["Agrees"] * 3

    accuracy = user.figures("Accuracy")
    (matrix,) = (card for title, card in accuracy.items() if title.startswith("Confusion"))
    counts = canvas(matrix).view.addedItems[0].image
    assert counts.sum() == saved.samples
    assert np.trace(counts) / saved.samples == pytest.approx(saved.reference.accuracy)
    for key, target in saved.targets.items():
        assert drawn(accuracy["Right answers"])[TITLES[key]].opts["x1"] == [target.accuracy]
        x, y = drawn(accuracy["Port against original"])[TITLES[key]].getData()
        assert (tuple(x), tuple(y)) == (target.scatter.x, target.scatter.y)

    speed = user.figures("Speed")
    for key, target in saved.targets.items():
        seconds = [each.seconds_per_sample for each in target.speed]
        (bar,) = drawn(speed["Time for one sample"])[TITLES[key]].opts["x1"]
        assert 10**bar == pytest.approx(seconds[0])
        _, rates = drawn(speed["Throughput"])[TITLES[key]].getData()
        assert 10**-rates == pytest.approx(seconds)

    table, shares = user.workspace.model.table, saved.targets["cpp"].layer_shares
    shown = dict(zip(user.column(table, "Layer"), user.column(table, "C++ time"), strict=True))
    assert shares and all(shown[name] == f"{share:.1%}" for name, share in shares.items())

    code = user.workspace.code
    user.workspace.go_to("Code")
    user.settle()
    user.click(code.copy)
    assert QApplication.clipboard().text() == saved.targets["cpp"].snippet
    assert code.view.toPlainText().split() == saved.targets["cpp"].snippet.split()
    flags = Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive
    code.tree.setCurrentItem(code.tree.findItems("main.cpp", flags)[0])
    user.settle()
    assert code.view.toPlainText().split() == (folder / "cpp" / "main.cpp").read_text().split()
    assert user.copied_command() == saved.command


def test_a_failing_compiler_is_quoted_and_stops_no_other_target(user, model, tmp_path):
    broken = program(tmp_path / "cc", ANSWERS_VERSION + "sys.exit('<b>fatal: out of cheese')")
    prefer(user, "cpp", broken)
    user.drop(model)
    user.keep_only("cpp", "java")
    result = user.export()

    assert {key: t.status for key, t in result.targets.items()} == {
        "cpp": "failed",
        "java": "agrees",
    }
    assert user.panel.cards["cpp"].status.text() == "Failed"
    assert (
        "<b>fatal: out of cheese" in user.workspace.results.findChild(QPlainTextEdit).toPlainText()
    )
    user.wait(lambda: "<b>fatal: out of cheese" in user.workspace.log.view.toPlainText())


def test_a_missing_toolchain_says_what_to_do_and_still_gives_sources(user, model, tmp_path):
    prefer(user, "mex", tmp_path / "nowhere")
    user.drop(model)
    user.keep_only("mex")
    user.wait(lambda: "nowhere" in user.reads(user.panel.cards["mex"]))

    assert user.export().targets["mex"].status == "not built"
    assert "Generated, but not built." in user.reads()
    assert (tmp_path / "cancer_port" / "mex" / "build_cancer_net.m").is_file()


def start_endless_export(user, model, tmp_path):
    pids = tmp_path / "pids"
    prefer(user, "cpp", program(tmp_path / "cc", ANSWERS_VERSION + sleeper(pids)))
    user.drop(model)
    user.keep_only("cpp")
    user.click(user.panel.export)
    user.wait(pids.exists)
    return pids


def test_cancel_ends_the_compiler_and_the_next_export_works(user, model, tmp_path):
    pids = start_endless_export(user, model, tmp_path)
    user.wait(lambda: user.panel.cards["cpp"].status.text() == "Compiling…")
    user.click(user.panel.cancel)
    user.settle()

    assert "Cancelled" in user.panel.status.text()
    wait_until(lambda: have_ended(pids))
    assert not (tmp_path / "cancer_port" / "cpp").exists()
    prefer(user, "cpp", "")
    assert user.export().targets["cpp"].status == "agrees"


def test_cancel_ends_python_work_that_never_looks_up(user, model, tmp_path):
    plugin, busy = tmp_path / "plugin.py", tmp_path / "busy"
    user.drop(shutil.copy(EXAMPLES[0].model, tmp_path / "digits.h5"))
    plugin.write_text("")
    user.options.unfold(True)
    user.type(user.options.plugin, str(plugin))
    plugin.write_text(f"open({str(busy)!r}, 'w')\nsum(range(10**14))")  # holds the GIL
    user.click(user.panel.export)
    user.wait(busy.exists)
    user.click(user.panel.cancel)
    user.settle()
    assert "Cancelled" in user.panel.status.text()


def test_closing_during_an_export_leaves_no_process(launch, model, tmp_path):
    before = set(psutil.Process().children())
    user = launch()
    pids = start_endless_export(user, model, tmp_path)
    assert user.window.close()

    assert set(psutil.Process().children()) <= before
    wait_until(lambda: have_ended(pids))
    assert not (tmp_path / "cancer_port" / "cpp").exists()


def test_edited_files_are_replaced_only_after_a_yes(user, model, tmp_path):
    prefer(user, "mex", tmp_path / "nowhere")  # nothing to compile
    user.drop(model)
    user.keep_only("mex")
    user.export()
    edited = tmp_path / "cancer_port" / "mex" / "README.md"
    edited.write_text("mine")
    before = snapshot(tmp_path / "cancer_port")

    def answer():
        user.export()
        (dialog,) = (each for each in user.window.findChildren(Overwrite) if each.isVisible())
        assert dialog.items.toPlainText() == "mex/README.md"
        return dialog

    user.qtbot.keyClick(answer(), Qt.Key.Key_Return)
    user.settle()
    assert snapshot(tmp_path / "cancer_port") == before
    user.click(answer().accept_button)
    user.settle()
    assert edited.read_text() != "mine"
    edited.write_text("mine again")
    answer().reject()  # one yes is not kept for later


def test_export_waits_for_the_label_of_data_that_was_just_typed(user, model, tmp_path):
    prefer(user, "mex", tmp_path / "nowhere")
    user.drop(model)
    user.keep_only("mex")
    user.type(user.options.data, str(EXAMPLES[1].data), enter=False)
    assert f"--label {EXAMPLES[1].label}" in user.export().command


def test_the_copied_command_holds_every_option(user, model, tmp_path):
    user.drop(model, EXAMPLES[1].data)
    user.keep_only("cpp", "java")
    options = user.options
    user.click(options.more)
    user.pick(options.precision, "float32")
    user.pick(options.platform, "linux-aarch64")
    user.pick(options.optimize, "For size")
    user.type(options.folder, str(tmp_path / "my port"))
    user.type(options.scale, "1/255")
    user.type(options.package, "org.example")
    user.type(options.name, "tumour", enter=False)

    request, _ = command.parse(shlex.split(user.copied_command())[3:], "", "")
    assert request == command.Request(
        model,
        output=tmp_path / "my port",
        targets=("cpp", "java"),
        name="tumour",
        data=EXAMPLES[1].data,
        label=EXAMPLES[1].label,
        precision="float32",
        input_scale=1 / 255,
        platform="linux-aarch64",
        optimize="size",
        java_package="org.example",
    )


def test_a_wrong_option_is_named_and_starts_nothing(user, model):
    user.drop(model)
    user.type(user.options.scale, "half", enter=False)
    user.click(user.panel.export)
    assert "'half' is not a number" in user.reads(user.options)
    assert not user.session.exporter.running
    user.keep_only()
    assert not user.panel.export.isEnabled()
    assert "Tick at least one target" in user.reads()
