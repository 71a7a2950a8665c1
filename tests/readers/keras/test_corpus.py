"""Files that old versions of Keras wrote, against the outputs that those versions computed."""

import pytest

from core.readers import read
from tests.readers.keras.build import opened
from tests.readers.keras.cases import CORPUS, Case

CASES = [Case(path) for path in sorted(CORPUS.iterdir()) if "--sklearn-" not in path.name]
# Their case.json allows a refusal, but portgui follows their writer.
HONOURED = ("conv2d-transpose-same--torch-3.12",)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.folder.name)
def test_matches_its_writer_or_is_refused_by_name(case):
    if "refused" in case.facts and case.folder.name not in HONOURED:
        assert case.facts["refused"] in str(read(case.model, case.options).problems[0])
    else:
        assert case.error() < (1e-9 if "float64" in case.folder.name else 1e-4)


def test_precision_is_that_of_the_weights():
    assert opened(Case(CORPUS / "float64--keras-2.4").model).precision == "float64"
    assert opened(Case(CORPUS / "gru--keras-2.4").model).precision == "float32"


def test_nested_layers_have_rows_of_their_own():
    network = opened(Case(CORPUS / "nested--keras-2.2.4").model)
    names = [layer.name for layer in network.layers]
    assert len(set(names)) == len(names)
    assert max(name.count("/") for name in names) == 2
    assert {tensor.layer for tensor in network.graph.tensors} <= set(names)
    assert all(source in names[:at] for at, x in enumerate(network.layers) for source in x.sources)
