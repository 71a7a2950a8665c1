from pathlib import Path

import pytest

from core.errors import Refusal
from core.targets.names import check_java_package, check_name, default_name


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("keras_model.h5", "keras_model_net"),
        ("class.h5", "class_net"),
        ("2 layers (final).h5", "model_2_layers_final_net"),
        ("模型.h5", "model_net"),
        ("__café__.weights.h5", "cafe_weights_net"),
        ("x" * 52 + "_y.h5", "x" * 52 + "_net"),
    ],
)
def test_default_names_are_valid(file, name):
    assert default_name(Path(file)) == name
    check_name(name)


@pytest.mark.parametrize(
    "name",
    ["main", "Main", "std", "portgui", "keras_model", "java", "class", "end", "exp", "NUL",
     "a__b", "a_", "_a", "1a", "a b", "é", "a\n", "x" * 58],
)  # fmt: skip
def test_names_that_cannot_work_are_refused(name):
    with pytest.raises(Refusal, match="--name"):
        check_name(name)


@pytest.mark.parametrize("package", ["", "a..b", "a.int", "java.util", "a/b", "a.1"])
def test_java_packages_that_cannot_work_are_refused(package):
    with pytest.raises(Refusal, match="--java-package"):
        check_java_package(package)
