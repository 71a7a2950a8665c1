"""The real frameworks, run in this process so that they are imported once."""

import json
import pickle
import sys
from dataclasses import replace

import h5py
import keras
import numpy as np
import pytest
import tf_keras
from sklearn.preprocessing import StandardScaler

from core import data
from core.check.original.answers import answer
from core.check.original.keras.config import Sanitiser
from core.check.original.messages import Question
from core.check.tolerance import compute_max_error
from core.data import Samples
from core.errors import Refusal
from core.graph import Graph, evaluate, ops
from core.network import ReadOptions
from core.readers import read
from core.readers.keras import load
from tests.check.helpers import checked, weights
from tests.models import edited_keras_example, saved_mlp
from tests.readers.keras.cases import CORPUS, Case

both = pytest.mark.parametrize("k", [keras, tf_keras], ids=["keras", "tf-keras"])


def saved(model, path):
    model.set_weights([weights(*w.shape, seed=i) / 2 for i, w in enumerate(model.get_weights())])
    model.save(path)
    return path


def verdict(path, **options):
    return checked(read(path, ReadOptions(**options)))


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("activation-hard-sigmoid--keras-2.15", "tf-keras"),
        ("activation-hard-sigmoid--keras-3.16-keras", "Keras 3"),
        ("cnn-classifier--keras-2.15-keras", "tf-keras"),
        ("embedding-mask-lstm--keras-2.15", "tf-keras"),
        ("float64--keras-2.4", "tf-keras"),
        ("lstm-stateful--keras-2.15-keras", "tf-keras"),
        ("multi-head-attention--keras-2.4", "tf-keras"),
        ("multi-input-output--keras-3.16-json", "Keras 3"),
        ("nested--keras-2.2.4", "tf-keras"),
        ("none-time--keras-2.4", "tf-keras"),
        ("op-graph-layers--keras-2.4", "tf-keras"),
        ("thesis-pima--keras-2.2.4", "tf-keras"),
    ],
)
def test_the_rebuilt_original_gives_what_its_writer_gave(name, library):
    case = Case(CORPUS / name)
    reply, _ = answer(Question(case.model, case.options, case.arrays("x")))
    assert (reply.doubt, reply.name[: len(library)]) == ("", library)
    graph = read(case.model, case.options).graph
    error = compute_max_error(graph, case.arrays("x"), reply.outputs, case.arrays("y"))
    assert error < (1e-12 if "float64" in name else 1e-5)
    assert (reply.precision == "float64") == ("float64" in name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("upsampling-bilinear--keras-2.2.4", "differently from Keras 2.2.4"),
        ("lambda-arithmetic--keras-2.2.4", "stood in"),
    ],
)
def test_what_cannot_be_rerun_agrees_only_with_recorded_outputs(name, cause):
    case = Case(CORPUS / name)
    network = read(case.model, case.options)
    report, result = checked(network)
    assert (result.status, report.reference.is_original) == ("consistent", False)
    assert cause in result.reason
    assert checked(network, Samples(case.arrays("x"), case.arrays("y")))[1].status == "agrees"


def test_a_mask_that_an_earlier_keras_3_passed_on(tmp_path):
    layers = keras.layers
    recurrent = layers.SimpleRNN(3, return_sequences=True), layers.SimpleRNN(2)
    path = saved(
        keras.Sequential([keras.Input((5, 2)), layers.Masking(), *recurrent]), tmp_path / "m.h5"
    )
    with h5py.File(path, "r+") as file:
        file.attrs["keras_version"] = "3.10.0"
    assert "differently from Keras 3.10.0" in verdict(path)[1].reason
    assert checked(read(path), Samples((weights(9, 5, 2),)))[1].status == "agrees"  # no padding


@both
def test_layers_that_a_plain_load_leaves_unfinished(k, tmp_path):
    normalization = k.layers.Normalization()
    normalization.adapt(weights(9, 3) * 5 + 2)
    inner = k.Sequential([k.Input((3,)), normalization])
    model = k.Sequential([k.Input((3,)), inner, k.layers.Dense(2, k.layers.PReLU("ones"))])
    model(weights(1, 3))
    model.save(tmp_path / "m.h5")
    assert verdict(tmp_path / "m.h5")[1].status == "agrees"


def test_an_early_file_without_a_name_or_reset_after(tmp_path):
    model = tf_keras.Sequential([tf_keras.layers.GRU(2, reset_after=False, input_shape=(3, 2))])
    with h5py.File(saved(model, tmp_path / "m.h5"), "r+") as file:
        gru = json.loads(file.attrs["model_config"])["config"]["layers"][1]
        del gru["config"]["reset_after"]
        config = json.dumps({"class_name": "Sequential", "config": [gru]})
        file.attrs.update(keras_version="2.1.4", model_config=config)
    assert verdict(tmp_path / "m.h5")[1].status == "agrees"


def test_theano_kernels(tmp_path):
    model = tf_keras.Sequential([tf_keras.layers.Conv1D(2, 3, input_shape=(5, 2))])
    with h5py.File(saved(model, tmp_path / "m.h5"), "r+") as file:
        file.attrs.update(keras_version="2.1.3", backend="theano")
    _, result = verdict(tmp_path / "m.h5")
    assert result.status == "consistent"
    assert "Theano" in result.reason


@both
def test_scaling_and_a_preprocessor(k, tmp_path):
    model = k.Sequential([k.Input((2, 3)), k.layers.Flatten(), k.layers.Dense(2, "tanh")])
    scaler = tmp_path / "scaler.pkl"
    scaler.write_bytes(pickle.dumps(StandardScaler().fit(weights(9, 3) * 5 + 20)))
    options = {"preprocess": scaler, "input_scale": 1 / 255, "input_offset": 3}
    assert verdict(saved(model, tmp_path / "m.keras"), **options)[1].status == "agrees"


@both
@pytest.mark.parametrize("sequences", [True, False])
def test_a_stream_is_compared_with_the_whole_sequence(k, sequences, tmp_path):
    convolution = k.layers.Conv1D(3, 3, padding="causal")
    model = k.Sequential(
        [k.Input((50, 1)), convolution, k.layers.GRU(3, return_sequences=sequences)]
    )
    _, result = verdict(saved(model, tmp_path / "m.h5"), stateful=True, shapes=((2, 1),))
    assert result.status == "agrees"


@both
def test_half_precision_is_rerun_in_float32(k, tmp_path):
    model = k.Sequential([k.Input((8,)), k.layers.Dense(8, dtype="mixed_float16")])
    report, result = verdict(saved(model, tmp_path / "m.keras"))
    assert (result.status, result.error < 1e-6) == ("agrees", True)
    assert "rerun in float32" in report.notes[0]


@both
def test_named_inputs_and_outputs_of_other_types(k, tmp_path):
    inputs = {
        "z": k.Input((3,), dtype="uint8", name="z"),
        "a": k.Input((3,), dtype="int32", name="a"),
    }
    outputs = {
        "y": k.layers.Dense(2)(k.layers.Rescaling(0.5)(inputs["z"])),
        "b": k.layers.Embedding(7, 2)(inputs["a"]),
    }
    assert verdict(saved(k.Model(inputs, outputs), tmp_path / "m.keras"))[1].status == "agrees"


@both
def test_the_first_layer_that_diverges_is_found_against_the_originals_own(k, tmp_path):
    inner = k.Sequential([k.Input((4,)), k.layers.Dense(4, name="b")], name="inner")
    layers = k.layers.Dense(4, name="a"), inner, k.layers.Dense(4, name="c")
    network = read(saved(k.Sequential([k.Input((4,)), *layers]), tmp_path / "m.h5"))
    a = network.layers[1].outputs[0]
    b = ops.dense(a, weights(4, 4))  # as a reader might misread it
    c = replace(network.graph.outputs[0], inputs=(b, *network.graph.outputs[0].inputs[1:]))
    rows = [
        replace(row, outputs=(y,)) for row, y in zip(network.layers[1:], (a, b, c), strict=True)
    ]
    _, result = checked(
        replace(network, layers=tuple(rows), graph=Graph(network.graph.inputs, (c,)))
    )
    assert result.status == "disagrees"
    diverging = {each.layer: each.error > 1e-4 for each in result.layer_errors}
    assert diverging == {"a": False, "inner/b": True, "c": True}


def test_scikit_learn(tmp_path):
    report, result = verdict(saved_mlp(tmp_path / "m.pkl"), input_scale=2)
    assert (result.status, result.labels_changed, report.tolerance) == ("agrees", 0, 1e-9)
    assert report.reference.name.startswith("scikit-learn")


@both
def test_a_stored_lambda_is_never_run(k, tmp_path):
    marker = tmp_path / "marker"
    function = eval(f"lambda x: (open({str(marker)!r}, 'w').close(), x * 2)[1]")
    layers = k.layers.Dense(3), k.layers.Lambda(function, (3,), name="odd"), k.layers.Dense(2)
    path = saved(k.Sequential([k.Input((3,)), *layers]), tmp_path / "m.h5")
    marker.unlink(missing_ok=True)
    report, result = verdict(path, lambdas={"odd": "x * 2"})
    assert (result.status, marker.exists()) == ("consistent", False)
    assert "keras" in report.reference.name.lower()
    assert "'odd'" in result.reason


def test_a_custom_layer_with_weights_is_stood_in_for(tmp_path):
    class Gain(keras.layers.Layer):
        def build(self, shape):
            self.gain = self.add_weight(shape=shape[1:], name="gain")

        def call(self, x):
            return x * self.gain

    plugin = tmp_path / "plugin.py"
    plugin.write_text(
        "from core.readers.keras import lowering\n"
        "lowering('Gain')(lambda layer, x: x * next(iter(layer.weights.values())))"
    )
    model = keras.Sequential([keras.Input((3,)), Gain(), keras.layers.Dense(2)])
    for name in "m.h5", "m.keras":
        report, result = verdict(saved(model, tmp_path / name), plugins=(plugin,))
        assert (result.status, report.reference.name[:5]) == ("consistent", "Keras")


@pytest.mark.parametrize("key", ["kernel_initializer", "kernel_constraint", "seed"])
def test_a_module_that_a_config_names_is_never_imported(key, tmp_path, monkeypatch):
    (tmp_path / "keras_cv.py").write_text("")  # Keras trusts a package of this name
    monkeypatch.syspath_prepend(tmp_path)

    def edit(layers, _):
        layers[-1]["config"][key] = {"module": "keras_cv", "class_name": "Any", "config": {}}

    _, result = verdict(edited_keras_example(tmp_path / "m.h5", edit))
    assert result.status == ("consistent" if key == "seed" else "agrees")
    assert "keras_cv" not in sys.modules


def test_an_operation_that_feeds_no_output_is_never_run(tmp_path):
    marker, x = tmp_path / "marker", tf_keras.Input((3,))
    path = saved(tf_keras.Model(x, tf_keras.layers.Dense(2)(x)), tmp_path / "m.h5")
    node = ["_CONSTANT_VALUE", -1, str(marker), {"contents": "text"}]
    settings = {"name": "write", "function": "io.write_file"}
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        layer = {"class_name": "TFOpLambda", "name": "write", "config": settings}
        config["config"]["layers"].append(layer | {"inbound_nodes": [node]})
        file.attrs["model_config"] = json.dumps(config)
    assert (verdict(path)[1].status, marker.exists()) == ("agrees", False)


def test_the_calls_that_are_timed_compute_the_model():
    case = Case(CORPUS / "thesis-pima--keras-2.2.4")
    _, prepare = answer(Question(case.model, case.options, case.arrays("x")))
    (calls,) = prepare([3])
    assert len(calls.tuned) == 2  # with and without XLA
    for call in calls.as_called, *calls.tuned:
        assert np.ravel(call()) == pytest.approx(case.arrays("y")[0][:3].ravel(), abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("TFOpLambda", {"function": "io.write_file"}),
        ("TensorFlowOpLayer", {"node_def": {"op": "WriteFile"}}),
    ],
)
def test_the_sanitiser_does_not_rely_on_the_reader_having_refused_an_operation(kind, settings):
    case = Case(CORPUS / "op-graph-layers--keras-2.4")
    file, registry = load(case.model, case.options)
    file.config["config"]["layers"][1] |= {"class_name": kind, "config": settings | {"name": "a"}}
    with pytest.raises(Refusal, match="operation"):
        Sanitiser(file, registry, read(case.model)).model(case.arrays("x"))


@pytest.mark.parametrize("step", [1, -1])
def test_a_branch_beside_attention_loses_its_mask_when_keras_erases_it(step, tmp_path):
    layers, ids = keras.layers, keras.Input((5,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True)(ids)
    branches = layers.MultiHeadAttention(2, 2)(x, x), layers.LSTM(4, return_sequences=True)(x)
    joined = layers.Concatenate()([layers.Dense(4)(branch) for branch in branches][::step])
    model = keras.Model(ids, layers.Flatten()(joined))
    assert verdict(saved(model, tmp_path / "m.h5"))[1].status == "agrees"


@both
def test_the_keys_of_an_input_dictionary_name_the_columns(k, tmp_path):
    inputs = {"tenure": k.Input((1,)), "age": k.Input((1,))}
    model = k.Model(inputs, k.layers.Dense(1)(k.layers.Concatenate()([*inputs.values()])))
    network = read(saved(model, tmp_path / "m.keras"))
    (tmp_path / "x.csv").write_text("tenure,age\n1,30\n2,50\n")
    samples = data.load(tmp_path / "x.csv", network, None)
    expected = model({"tenure": np.float32([[1], [2]]), "age": np.float32([[30], [50]])})
    np.testing.assert_allclose(evaluate(network.graph, samples.inputs)[0], expected, rtol=1e-5)
    assert checked(network, samples)[1].status == "agrees"
