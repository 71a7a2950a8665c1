import gzip
import io
import random
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from sklearn.impute import SimpleImputer

from core import data
from core.errors import Refusal
from core.graph import Graph, evaluate, ops
from core.network import Classifier, Network, ReadOptions, Signal
from core.readers import read
from resources.examples import EXAMPLES
from tests.data.readers import create_port
from tests.readers.sklearn import zoo
from tests.readers.sklearn.helpers import fit, saved

X = [[1.5, 2000.25, -3], [0.1, 5, 6], [7, 8, 9e-3], [0.30000000000000004, 1, 2]]
TRUTH = [1, 0, 2, 1]
LABELS = ("NA", "café", "milk, hot")
FRAME = pd.DataFrame(X, columns=["a", "b", "size (µm)"]).assign(kind=[LABELS[t] for t in TRUTH])
CLEAN = FRAME.to_csv(index=False)


def network(shape=(3,), output=(3,), rule="largest", labels=LABELS, framework="sklearn", **signal):
    inputs, outputs = (Signal("x", shape, **signal),), (Signal("y", output),)
    classifier = Classifier(rule, labels) if rule else None
    return Network(
        None, ReadOptions(), framework, "", "float64", inputs, outputs, (), None, (), classifier
    )


NAMED = network(features=tuple(FRAME.columns[:3]))
REGRESSOR = network(output=(1,), rule=None)


@pytest.fixture
def load(tmp_path):
    def load(content, label=None, model=NAMED):
        (path := tmp_path / "data").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return data.load(path, model, label)

    return load


def written(write, *arguments, **options):
    write(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


def matlab(**arrays):
    return written(scipy.io.savemat, arrays, do_compression=True)


# SciPy's reader crashes on a number type that does not exist.
UNKNOWN_TYPE = written(scipy.io.savemat, {"x0": X}).replace(b"\x09\0\0\0\x60", b"\x0e\0\0\0\x60")
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "no header": FRAME.to_csv(index=False, header=False),
    "numbered header": FRAME.set_axis(range(4), axis=1).to_csv(index=False),
    "numbered header and index": FRAME.set_axis(range(4), axis=1).to_csv(),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles": "Results of 2024,,,\nSamples: 4\n\n" + CLEAN,
    "comment as header": "# " + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "thousands": CLEAN.replace("2000.25", '"2,000.25"'),
    "index": FRAME.set_axis([7, 3, 90, 4]).to_csv(),
    "index without header": FRAME.to_csv(header=False),
    "row names as R writes them": FRAME.set_axis(list("wxyz")).to_csv(index_label=False),
    "labels as integers": FRAME.assign(kind=TRUTH).to_csv(index=False),
    "one-hot": pd.get_dummies(FRAME, dtype=int).to_csv(index=False),
    "one-hot out of order": pd.get_dummies(FRAME).iloc[:, [0, 1, 2, 5, 3, 4]].to_csv(index=False),
    "xlsx": written(
        FRAME.assign(a=X[0][:1] + FRAME.a[1:].astype(str).tolist()).to_excel, startrow=2, startcol=1
    ),
    "npy": written(np.save, np.column_stack([X, TRUTH])),
    "mat": matlab(table=np.column_stack([X, TRUTH])),
}


@pytest.mark.parametrize("model", [NAMED, network()], ids=["named", "unnamed"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form, model, load):
    samples = load(FORMS[form], "3", model)
    assert (samples.inputs[0].tolist(), samples.truth.tolist()) == (X, TRUTH)


def test_skipped_rows_and_columns_are_reported(load):
    samples = load("Title\n" + CLEAN.replace("\n7.0", "\n\n7.0"))
    assert samples.notes == (
        "Read as a title: row 1.",
        "Empty, so skipped: row 5.",
        "Not used: column 'kind'.",
    )


def test_empty_rows_that_are_samples_are_reported(load):
    samples = load("1,2,3\n,,\n", model=create_port("imputing").network)
    assert samples.notes == ("Empty, so imputed: row 2.",)


def test_columns_are_matched_by_name(load):
    shuffled = FRAME.iloc[:, ::-1].assign(note="text").rename(columns={"a": " A"})
    assert load(shuffled.to_csv(index=False), "kind").inputs[0].tolist() == X


def test_a_first_row_that_counts_is_still_a_sample(load):
    assert load("0,1,2\n3,4,5\n").inputs[0].tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("title", ["café", "Café", "a"])
def test_a_first_row_whose_label_equals_a_name_is_a_sample(title, load):
    model = network(labels=(title, "tea", "milk"), features=("a", "b", "c"))
    header = "a,b,c,café\n" if title != "a" else ""
    samples = load(f"{header}1,2,3,{title}\n4,5,6,tea\n", "café" if header else "-1", model)
    assert (samples.truth.tolist(), samples.notes) == ([0, 1], ())


def test_a_header_of_numbers_is_known_by_the_label_name(load):
    assert load("400,410,420,kind\n1,2,3,café\n", "kind", network()).truth.tolist() == [1]


def test_a_first_feature_that_counts_is_kept_beside_several_label_columns(load):
    two_classes = network(output=(2,), labels=("u", "v"))
    text = "1,7,7,0,1\n2,7,7,1,0\n3,7,7,0,1\n"
    for label in "-1", "3,4":
        assert load(text, label, two_classes).inputs[0][:, 0].tolist() == [1, 2, 3]
    assert load(text, "3,4", network(output=(2,), rule=None)).inputs[0][:, 0].tolist() == [1, 2, 3]
    with pytest.raises(Refusal, match="first column counts the rows"):
        load(text, "-1", network(output=(2,), rule=None))
    with pytest.raises(Refusal, match="4 columns besides the label"):
        load("day,b,c,d,y\n" + text, "y", REGRESSOR)
    assert load("id,b,c,d,y\n" + text, "y", REGRESSOR).inputs[0][:, 0].tolist() == [7] * 3


@pytest.mark.parametrize(
    ("model", "hint"),
    [
        (network(), "write the class names"),
        (network(labels=(0, 1, 2), framework="keras"), "--classes 1,2,3"),
        (network(rule=None, framework="keras"), "--classes 1,2,3"),
    ],
)
def test_labels_are_not_guessed_to_count_from_0(model, hint, load):
    with pytest.raises(Refusal, match=f"from 0 or from 1.*{hint}"):
        load("1,2,3,1\n4,5,6,2\n", "-1", model)
    with pytest.raises(Refusal, match=f"count from 1.*{hint}"):
        load("1,2,3,1\n4,5,6,3\n", "-1", model)
    assert load("1,2,3,0\n4,5,6,2\n", "-1", model).truth.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("labels", "expected"), [((0, 1, 2), [1, 2]), ((1, 2, 3), [0, 1]), (("2", "1", "0"), [1, 0])]
)
def test_known_class_numbers_settle_where_labels_count_from(labels, expected, load):
    assert load("1,2,3,1\n4,5,6,2\n", "-1", network(labels=labels)).truth.tolist() == expected


def test_predictions_can_rule_out_that_labels_count_from_1(load):
    x = ops.placeholder((3,))
    model = replace(network(labels=(0, 1, 2), framework="keras"), graph=Graph((x,), (x,)))
    assert load("0,9,0,1\n0,0,9,2\n" * 3, "-1", model).truth.tolist() == [1, 2] * 3
    with pytest.raises(Refusal, match="from 0 or from 1"):
        load("9,0,0,1\n0,9,0,2\n" * 3, "-1", model)


def test_one_hot_columns_go_by_name(load):
    text = "a,b,c,{}\n1,2,3,1,0,0\n"
    model = network(labels=("spam", "not spam", "unsure"))
    assert load(text.format("K_Not_Spam,K_Unsure,K_Spam"), "k", model).truth.tolist() == [1]
    numbered = network(labels=(0, 1, 2), framework="keras")
    assert load(text.format("y_3,y_1,y_2"), "y", numbered).truth.tolist() == [2]
    with pytest.raises(Refusal, match="'k_spam' names the class 'spam'"):
        load(text.format("k_ham,k_other,k_spam"), "k", model)


@pytest.mark.parametrize("save", [matlab, lambda **arrays: written(np.savez, **arrays)])
def test_arrays_go_to_the_inputs_that_they_name(save, load):
    for first, second in ("age", "fee"), ("x1", "x0"), ("y0", "y1"):
        model = replace(REGRESSOR, inputs=(Signal(first, (1,)), Signal(second, (1,))))
        samples = load(save(**{second.upper(): [3, 4], first: [1, 2], "id": [0]}), model=model)
        assert np.ravel(samples.inputs).tolist() == [1, 2, 3, 4]
        assert (samples.outputs, samples.notes) == ((), ("Not used: array 'id'.",))
    with pytest.raises(Refusal, match="name only 'y0' of the model's inputs"):
        load(save(y0=[1, 2], x0=[3, 4], x1=[5, 6]), model=model)


def test_one_column_with_decimal_commas(load):
    assert load("1,5\n2\n3\n", model=network((1,))).inputs[0].tolist() == [[1.5], [2], [3]]


def test_a_long_column_may_mix_numbers_and_text(load):
    text = "1,5;2;3\n" * 300_000 + "1.000,5;2;3\n"
    assert load(text).inputs[0][[0, -2, -1], 0].tolist() == [1.5, 1.5, 1000.5]


@pytest.mark.parametrize(
    ("content", "label", "words"),
    [
        (CLEAN.replace("0.1,", ","), "kind", r"row 3, column 1 \('a'\) has no value"),
        ("5,2,3,0\n4,5,6,1\n", None, "4 columns, but the model takes 3.*--label '3'"),
        (CLEAN.replace("b,", "c,"), "kind", "no column 'b'"),
        (CLEAN, "sort", "no column 'sort' for --label"),
        (CLEAN, "a", "one of the model's features"),
        (CLEAN.replace("NA", "tea"), "kind", "row 3, column 4 .* 'tea', which is none of"),
        (CLEAN.replace("NA", ""), "kind", "row 3, column 4 .* has no value"),
        ("1,2,3,1,1,0\n4,5,6,0,0,1\n", "-1", "row 1 is not one-hot"),
        ("a,b,c\n", None, "no rows of numbers"),
        (b"\x80\x04N.", None, "pickle"),
        (written(np.save, np.array([[{}] * 3])), None, "pickled objects"),
        (written(np.savez, x0=np.array([{}])), None, "pickled objects"),
        (written(np.save, np.ones((3, 5))), None, r"shape \(3, 5\).*Transpose"),
        (written(np.save, np.ones((9, 3)))[:150], None, "damaged"),
        (written(np.savez, x0=X, y0=X[:2]), None, "y0 has 2 samples, but x0 has 4"),
        (UNKNOWN_TYPE, None, "damaged"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(500), None, "-v7"),
        (matlab(train=X, test=X), None, "unclear which"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, label, words, load):
    with pytest.raises(Refusal, match=words):
        load(content, label)


def test_gaps_are_allowed_only_where_the_model_imputes(load, tmp_path):
    columns = zoo.by_column((SimpleImputer(), [0]), remainder="passthrough")
    model = read(saved(tmp_path, fit(zoo.chain(columns, zoo.classifier()), np.array(X), TRUTH)))
    assert np.isnan(load(",2,3\nNA,5,6\n7,8,9\n", model=model).inputs[0][:2, 0]).all()
    with pytest.raises(Refusal, match="row 2, column 2 has no value"):
        load(",2,3\n4,,6\n7,8,9\n", model=model)


def test_regression_targets(load):
    assert load("0.5,1,2,3\n9,4,5,6\n", "0", REGRESSOR).truth.tolist() == [[0.5], [9]]
    two = network(output=(2,), rule=None)
    assert load("a,b,c,u,v\n1,2,3,4,5\n", "v,u", two).truth.tolist() == [[5, 4]]


def test_labels_are_values_before_they_are_positions(load):
    assert load("1,2,3,5\n4,5,6,2.0\n", "-1", network(labels=(0, 2, 5))).truth.tolist() == [2, 1]
    with pytest.raises(Refusal, match="none of the model's classes: 0, 2, 5"):
        load("1,2,3,1\n", "-1", network(labels=(0, 2, 5)))


def test_several_labels_in_a_row(load):
    samples = load("1,2,3,1,1,0\n4,5,6,0,0,0\n", "3,4,5", network(rule="multilabel"))
    assert samples.truth.tolist() == [[True, True, False], [False] * 3]


def test_the_answers_show_what_a_keras_model_is_for(load):
    logits = network(rule=None, framework="keras")
    assert load("1,2,3,2\n1,2,3,0\n", "-1", logits).classifier == Classifier("largest", (0, 1, 2))
    assert load("1,2,3,.5,7,1\n", "-1", logits).classifier is None
    sigmoid = network(output=(1,), rule="threshold", labels=(0, 1), framework="keras")
    assert load("1,2,3,1\n", "-1", sigmoid).classifier == sigmoid.classifier
    assert load("1,2,3,0.25\n", "-1", sigmoid).truth.tolist() == [[0.25]]


def test_arrays_for_several_inputs_with_recorded_outputs(load):
    image, ids = np.arange(24, dtype=np.uint8).reshape(4, 2, 3), np.ones((4, 2), int)
    model = replace(NAMED, inputs=(Signal("image", (2, 3, 1)), Signal("ids", (2,), vocabulary=2)))
    labels = np.array(FRAME.kind, object)
    for content in (
        written(np.savez, x0=image, x1=ids, y0=X, kind=labels.astype(str)),
        matlab(x0=image, x1=ids, y0=X, kind=labels),
    ):
        samples = load(content, "kind", model)
        assert samples.inputs[0].tolist() == image[..., None].tolist()
        assert (samples.outputs[0].tolist(), samples.truth.tolist()) == (X, TRUTH)
    with pytest.raises(Refusal, match="token ids from 0 to 1"):
        load(written(np.savez, x0=image, x1=ids * 2), model=model)


def test_a_sheet_with_a_far_corner_is_refused(load):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(Refusal, match="spans more than"):
        load(written(book.save))


def test_a_false_size_allocates_nothing(load):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**14, 3)}
    array = written(np.lib.format.write_array_header_1_0, header)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("x0.npy", array)
    for content in array, stream.getvalue():
        with pytest.raises(Refusal, match="damaged"):
            load(content)


def test_damaged_tables_are_read_or_refused_cleanly(load):
    rng, outcomes = random.Random(0), set()
    texts = [form for form in FORMS.values() if isinstance(form, str)]
    for _ in range(300):
        text = list(rng.choice(texts))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 1, 20])] = rng.choice([*',;\t \n\r"#.-e1x', "inf"])
        try:
            outcomes.add(load("".join(text), "-1").inputs[0].shape[1:])
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {(3,), "refused"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_the_examples_preview_and_classify(example):
    model = read(example.model)
    preview = data.preview(example.data, model)
    assert preview.label == preview.columns[-1] == data.preview(example.data).label == example.label
    assert {len(row) for row in preview.rows} == {len(preview.columns)}
    samples = data.load(example.data, model, preview.label)
    chosen = samples.classifier.choose(evaluate(model.graph, samples.inputs)[0])
    assert (chosen == samples.truth).mean() > 0.9


def test_a_preview_finds_labels_in_the_first_column(tmp_path):
    (path := tmp_path / "data").write_text("2,5,9,0\n1,7,3,0\n")
    assert data.preview(path, network()) == data.Preview(
        tuple("0123"), (tuple("2590"), tuple("1730")), "0"
    )
