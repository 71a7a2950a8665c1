"""A multilabel port gives the label sets of scikit-learn's `predict`, on every target."""

import json
import pickle
import warnings

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.graph import Graph, evaluate, ops
from core.network import Classifier, ReadOptions, Signal
from core.readers import read
from core.targets import TARGETS
from tests.targets.cpp.ports import WARNINGS, against_library, exported, run
from tests.targets.java.ports import java, output_of

LABELS = ("red", "green", "blue")
# The sigmoid of 0 is exactly 0.5, which is not above the threshold.
LOGITS = [[2, -1, 3], [-20, -18, -19], [0, 1, 0], [1, 3, 2], [1, float("nan"), 1]]
EXPECTED_SETS = [["red", "blue"], [], ["green"], list(LABELS), None]
ROW_LITERALS = ", ".join("{" + ", ".join(map(str, row)) + "}" for row in LOGITS)


def multilabel(_):
    x = ops.placeholder((3,))
    graph = Graph((x,), (ops.apply("sigmoid", x),))
    return graph, [Signal("x", x.shape)], Classifier("multilabel", LABELS)


@pytest.mark.parametrize("label_count", [2, 4])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(model, {"alpha": [0.1]}, cv=2),
    ],
)
def test_threshold_reproduces_scikit_learn_predict(wrap, label_count, tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 4))
    model = wrap(MLPClassifier((6,), solver="lbfgs", max_iter=20, random_state=0))
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, (x[:, :label_count] > 0.3).astype(int))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(model))
    network = read(tmp_path / "model.pkl", ReadOptions())
    expected = model.predict(x)
    assert {0, 1, 2} <= set(expected.sum(1))
    assert network.classifier == Classifier("multilabel", tuple(range(label_count)))
    np.testing.assert_array_equal(evaluate(network.graph, [x])[0] > 0.5, expected)


def test_cpp_and_c_give_label_sets(tmp_path):
    source = r"""
        #include <cmath>
        #include <cstdio>
        #include "multilabel_net.hpp"

        void print_labels(int count, const int* indices) {
          if (count < 0) std::printf("NaN");
          for (int i = 0; i < count; ++i) std::printf("%s ", multilabel_net_get_label(indices[i]));
          std::puts("");
        }

        int main() {
          multilabel_net::Model model;
          const float rows[][3] = {ROWS};
          int indices[multilabel_net_LABEL_COUNT];
          for (const float* x : rows) {
            float y[3];
            model.predict(x, y);
            print_labels(multilabel_net::select_labels(y, indices), indices);
            print_labels(multilabel_net_select_labels(y, indices), indices);
            print_labels(model.predict_labels(x, indices), indices);
          }
          return model.classify(rows[1]) != 1 || model.predict_labels(rows[0], nullptr) != -1 ||
                 multilabel_net_get_label(3) || multilabel_net_get_label(-1);
        }
    """.replace("ROWS", ROW_LITERALS.replace("nan", "NAN"))
    built = exported(multilabel)
    lines = run(against_library(source, tmp_path, built)).stdout.splitlines()
    actual = [None if line == "NaN" else line.split() for line in lines]
    assert actual == [labels for labels in EXPECTED_SETS for _ in range(3)]
    snippet = TARGETS["cpp"].snippet(built.port)
    assert run(against_library(snippet, tmp_path, built)).stdout.split() == ["0.5"] * 3
    run("gcc", "-std=c99", *WARNINGS, "-fsyntax-only", built.folder / "multilabel_net.h")


def test_mex_gives_an_indicator_matrix():
    built = exported(multilabel, "mex")
    indicators = [
        [float("nan") if labels is None else int(label in labels) for label in LABELS]
        for labels in EXPECTED_SETS
    ]
    logits, expected = (json.dumps(rows).replace("],", "];") for rows in (LOGITS, indicators))
    code = f"""
        {TARGETS["mex"].snippet(built.port)}
        [y, label] = multilabel_net({logits});
        assert(label, {{'blue'; 'green'; 'green'; 'green'; ''}});
        multilabel_net('threads', 2);
        for copies = [1 40000]
          [~, ~, label_set] = multilabel_net(repmat({logits}, copies, 1));
          assert(isequaln(label_set, repmat({expected}, copies, 1)));
        end
    """
    run(*built.toolchain.command, code, cwd=built.folder)


def test_java_gives_label_sets(tmp_path):
    built = exported(multilabel, "java")
    calls = f"""
        float[][] rows = {{{ROW_LITERALS.replace("nan", "Float.NaN")}}};
        System.out.println(java.util.Arrays.deepToString(model.predictLabels(rows)));
        System.out.println(java.util.Arrays.toString(model.selectLabels(model.predict(rows[0]))));
        System.out.println(model.classify(rows)[1] + " " + model.isMultilabel());
    """
    snippet = TARGETS["java"].snippet(built.port)
    (tmp_path / "Example.java").write_text(snippet.replace("    }\n}", calls + "}}"))
    result = java("-cp", built.folder / "multilabel_net.jar", tmp_path / "Example.java")
    assert output_of(result).splitlines()[1:] == [
        "labels: []",
        "[[red, blue], [], [green], [red, green, blue], null]",
        "[red, blue]",
        "green true",
    ]
