"""Damaged model.json files. PORTGUI_FUZZ_CASES makes the run longer."""

import os

from core.graph import Graph, Tensor, ops
from core.graph.primitives import CheckRange
from core.network import Classifier
from core.targets.java.model_json import write_model
from tests.targets.java import graphs
from tests.targets.java.ports import java, make_port, mlp, output_of, program


def small_windows():
    x = ops.placeholder((8, 7, 2))
    y = graphs.depthwise(graphs.conv(x, (2, 2), 2, padding="same"), (1, 2), padding="same")
    y = Tensor(CheckRange(-1e30, 1e30), (y,), y.shape)
    pooled = ops.pool("max", y, 2, 2, "same")
    return Graph((x,), (ops.matmul(pooled, pooled[:, :2]), ops.reduce("sum", y, 1)))


def test_a_damaged_model_is_refused_or_runs_soundly(jar_for, tmp_path):
    ports = [make_port(make()) for make in (small_windows, graphs.layouts, graphs.loops)]
    ports.append(make_port(graphs.stateful()))
    ports.append(make_port(mlp(3, 2, 2), classifier=Classifier("largest", ("é", '"'))))
    seeds = [tmp_path / f"seed{at}.json" for at in range(len(ports))]
    for port, seed in zip(ports, seeds, strict=True):
        write_model(port, seed)
    cases = int(os.environ.get("PORTGUI_FUZZ_CASES", 3000))
    arguments = program("Fuzz.java", tmp_path), "1", str(cases), *seeds
    printed = output_of(java("-Xmx256m", "-cp", jar_for(), *arguments, cwd=tmp_path))
    print(printed)
    refused, ran, _ = map(int, printed.split()[1::2])
    assert refused + ran == cases
    assert min(refused, ran) > cases // 20
