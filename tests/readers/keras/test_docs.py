import re

import numpy as np
from numpy.testing import assert_allclose

from tests.readers.keras.build import layer, numbers, predict, sequential
from tests.readers.keras.layer_table import PAGE, current


def test_the_tables_are_current():
    page = PAGE.read_text()
    assert "Conv1D, Conv2D, Conv3D" in page
    assert page == current(page), "run python -m tests.readers.keras.layer_table"


def test_the_example_plugin_works(file, tmp_path):
    page = PAGE.with_name("adding-a-layer.md").read_text()
    (plugin := tmp_path / "snake.py").write_text(re.findall(r"(?s)```python\n(.*?)```", page)[1])
    frequency, x = numbers(3), numbers(2, 3)
    sequential(file, [3], layer("Snake", frequency, gain=0.5))
    wanted = x + 0.5 * np.sin(frequency * x) ** 2
    assert_allclose(predict(file, x, plugins=(plugin,)), wanted, atol=1e-6)
