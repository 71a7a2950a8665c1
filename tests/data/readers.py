"""The three table readers behind one interface: --data, the C++ program and the Java program.

Each returns the samples as lists, with IMPUTED for a missing value, or the error message.
"""

import atexit
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from core import data
from core.errors import Refusal
from core.graph import Graph, ops
from core.network import Signal
from core.targets import TARGETS
from core.targets.java.toolchain import QUICK_START, java_of
from tests.targets.cpp.ports import WARNINGS, run
from tests.targets.java.ports import JDK, export, make_port

IMPUTED = -999
FEATURES = ("age", "Monthly_Fee", "größe (µm)")
MODELS = {
    "unnamed": [Signal("x", (3,))],
    "named": [Signal("x", (3,), FEATURES)],
    "imputing": [Signal("x", (3,), ("a", "b", "c"), imputed=True)],
    "inputs": [Signal("age", (1,)), Signal("input_1", (2,))],
    "mixed": [Signal("age", (1,)), Signal("spectrum", (2,), ("400", "410"))],
    "scalar": [Signal("size", (1,), imputed=True)],
    "pair": [Signal("x", (2,))],
}
CPP_FLAGS = ["-O0"]


@cache
def get_directory():
    directory = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, directory)
    return Path(directory)


@cache
def create_port(model):
    """It returns its inputs."""
    inputs = tuple(ops.placeholder(signal.shape) for signal in MODELS[model])
    outputs = tuple(ops.where(ops.apply("isnan", x), float(IMPUTED), x) for x in inputs)
    port = make_port(Graph(inputs, outputs), precision="float64")
    network = replace(port.network, inputs=tuple(MODELS[model]))
    return replace(port, network=network, options=replace(port.options, optimize="size"))


def generate_sources(model, target):
    (directory := get_directory() / target / model / "net").mkdir(parents=True)
    TARGETS[target].generate(create_port(model), directory)
    return directory


@cache
def build_cpp(model):
    directory = generate_sources(model, "cpp")
    sources = "main.cpp", "net.cpp"
    run("g++", "-std=c++17", *CPP_FLAGS, *WARNINGS, *sources, "-o", "net", cwd=directory)
    return directory / "net"


@cache
def build_java_classes():
    """The classes are the same for every model."""
    jar = export(create_port("unnamed"), get_directory() / "jar")
    driver = Path(__file__).with_name("ReadTables.java")
    run(*JDK.command, "-cp", jar, "-d", get_directory() / "driver", driver)
    return jar, get_directory() / "driver"


@cache
def start_java(model):
    class_path = generate_sources(model, "java").parent, *build_java_classes()
    process = subprocess.Popen(
        [
            java_of(JDK),
            *QUICK_START,
            "-cp",
            os.pathsep.join(map(str, class_path)),
            "net.ReadTables",
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    )
    atexit.register(process.communicate)
    return process


def parse_rows(text):
    return [[float(cell) for cell in row.rstrip(",").split(",")] for row in text.split()]


def read_with_python(model, path):
    try:
        inputs = data.load(path, create_port(model).network).inputs
    except Refusal as refusal:
        return str(refusal)
    values = np.hstack(inputs)
    return np.where(np.isnan(values), IMPUTED, values).tolist()


def read_with_cpp(model, path):
    result = subprocess.run([build_cpp(model), path], capture_output=True, check=False)
    message = result.stderr.decode(errors="replace")
    assert result.returncode in (0, 2), message
    return message if result.returncode else parse_rows(result.stdout.decode())


def read_with_java(model, path):
    process = start_java(model)
    print(path, file=process.stdin, flush=True)
    line = process.stdout.readline()
    assert line, f"the Java reader crashed on {path.read_bytes()!r}"
    return line[1:] if line.startswith("!") else parse_rows(line)


READERS = {"python": read_with_python, "cpp": read_with_cpp, "java": read_with_java}
