from functools import cache

import pytest

from core.network import Classifier
from tests.targets.java.ports import export, make_port, mlp


@pytest.fixture(scope="session")
def jar_for(tmp_path_factory):
    """The jar of a 3-7-3 classifier named `net`. It can load any model of its precision."""

    @cache
    def build(precision="float32"):
        classifier = Classifier("largest", (0, 2, 5))
        port = make_port(mlp(3, 7, 3), precision=precision, classifier=classifier)
        return export(port, tmp_path_factory.mktemp("é 模型"))

    return build
