"""A running port refuses another model whose named values its caller would misread."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest

from core.graph import Graph, ops
from core.network import Classifier, Signal
from core.targets.cpp import sources, weights_file
from core.targets.java.model_json import write_model
from tests.targets.cpp.ports import against_library, export, layer, port_of, run
from tests.targets.java.ports import java, output_of

INPUTS = ("age", "income", "input_1", "input_2")
OUTPUTS = ("risk", "price", "lstm_1", "lstm_1", "T", "t")
FEATURES = ("a", "b", "c")
LABELS = ("cat", "dog", "fox")

# The changed names, and whether the model is compatible.
LAYER_NAME_CASES = {
    "unchanged": ({}, True),
    "renamed": ({"inputs": ("w", "x", "y", "z"), "outputs": tuple("mnopqr")}, True),
    "renumbered": ({"inputs": ("age", "income", "input_2", "input_3")}, True),
    "swapped inputs": ({"inputs": ("income", "age", "input_1", "input_2")}, False),
    "swapped inputs in upper case": ({"inputs": ("INCOME", "AGE", "input_1", "input_2")}, False),
    "swapped numbered inputs": ({"inputs": ("age", "income", "input_2", "input_1")}, False),
    "swapped outputs": ({"outputs": ("price", "risk", *OUTPUTS[2:])}, False),
    "shifted output": ({"outputs": ("price", "other", *OUTPUTS[2:])}, False),
    "swapped outputs that differ in case": ({"outputs": (*OUTPUTS[:4], "t", "T")}, False),
}
JAVA_CASES = LAYER_NAME_CASES | {
    "unnamed features": ({"features": ()}, True),
    "renamed feature": ({"features": ("a", "b", "d")}, True),
    "inserted feature": ({"features": ("a", "new", "b", "c")}, True),
    "inserted label": ({"labels": ("ant", "cat", "dog", "fox")}, True),
    "swapped features": ({"features": ("a", "c", "b")}, False),
    "shifted features": ({"features": ("b", "c", "d")}, False),
    "swapped and inserted features": ({"features": ("b", "a", "c", "d")}, False),
    "swapped labels": ({"labels": ("dog", "cat", "fox")}, False),
}


def create_port(inputs=INPUTS, outputs=OUTPUTS, features=FEATURES, labels=LABELS):
    """Only the first input names its features."""

    def named(random):
        tensors = tuple(ops.placeholder((len(features) or 3,)) for _ in inputs)
        merged = ops.concatenate(tensors, 0)
        graph = Graph(tensors, tuple(layer(random, merged, len(labels)) for _ in outputs))
        signals = [Signal(name, tensors[0].shape) for name in inputs]
        signals[0] = replace(signals[0], features=features)
        return graph, signals, Classifier("largest", labels)

    port = port_of(named, optimize="size")
    signals = tuple(Signal(name, (len(labels),)) for name in outputs)
    return replace(port, network=replace(port.network, outputs=signals))


def test_java_refuses_reordered_names(tmp_path):
    built = export(create_port(), "java", tmp_path / "java")
    for case, (names, _) in JAVA_CASES.items():
        write_model(create_port(**names), tmp_path / case)
    for case, features in ("old", [*FEATURES, *"defghijkl"]), ("old swapped", [*"bacdefghijkl"]):
        content = json.loads((tmp_path / "unchanged").read_text()) | {"features": features}
        del content["names"], content["classifier"]["multilabel"]
        (tmp_path / case).write_text(json.dumps(content))
    (tmp_path / "Load.java").write_text("""
        public class Load {
            public static void main(String[] files) throws Exception {
                for (String file : files) {
                    try {
                        named_net.Model.load(java.nio.file.Path.of(file));
                        System.out.println("loaded");
                    } catch (IllegalArgumentException e) {
                        System.out.println(e.getMessage());
                    }
                }
            }
        }
    """)
    expected = {case: is_compatible for case, (_, is_compatible) in JAVA_CASES.items()}
    expected |= {"old": True, "old swapped": False}
    result = java("-cp", built.folder / "named_net.jar", "Load.java", *expected, cwd=tmp_path)
    messages = dict(zip(expected, output_of(result).splitlines(), strict=True))
    assert {case: message == "loaded" for case, message in messages.items()} == expected
    assert all("in another order" in messages[case] for case in expected if not expected[case])
    assert '"b" has index 2, but 1 in this jar' in messages["swapped features"]


@pytest.fixture(scope="module")
def load_weights(tmp_path_factory):
    """Returns a function from a file's bytes to the message for the status of loading it."""
    directory = tmp_path_factory.mktemp("weights")
    source = """
        #include <cstdio>
        #include "named_net.hpp"
        int main() { std::printf("%s", named_net_message(named_net::Model().load("case"))); }
    """
    program = against_library(source, directory, export(create_port(), "cpp", directory / "cpp"))

    def load(content):
        (directory / "case").write_bytes(content)
        return run(program, cwd=directory).stdout

    return load


def serialize_weights(port, directory):
    weights_file.write(directory / "weights", port, sources.program_of(port))
    return (directory / "weights").read_bytes()


@pytest.mark.parametrize("case", LAYER_NAME_CASES)
def test_cpp_refuses_reordered_names(case, load_weights, tmp_path):
    names, is_compatible = LAYER_NAME_CASES[case]
    message = load_weights(serialize_weights(create_port(**names), tmp_path))
    assert ("no error" if is_compatible else "another model") in message


def test_cpp_loads_version_1_which_has_no_names(load_weights, tmp_path):
    port = create_port()
    content, weights = serialize_weights(port, tmp_path), sources.program_of(port).weights
    checksum = weights_file.checksum(weights)
    header = struct.pack("<16sQ32sQ", content[:16], 1, content[24:56], checksum)
    assert load_weights(header + weights.tobytes()) == "no error"


def test_cpp_detects_damaged_names(load_weights, tmp_path):
    content = serialize_weights(create_port(), tmp_path)
    hash_bytes = np.uint64().nbytes * len(INPUTS + OUTPUTS)
    for damaged in content[:-hash_bytes], content[:-1] + bytes([content[-1] ^ 1]):
        assert "damaged" in load_weights(damaged)
