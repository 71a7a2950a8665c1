import pickle
import warnings

import numpy as np

from core.graph import evaluate


def saved(folder, content, name="model.pkl"):
    path = folder / name
    path.write_bytes(pickle.dumps(content))
    return path


def fit(model, x, y):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(x, y)


def assert_gives(network, x, wanted, limit=1e-11):
    assert network.problems == ()
    (got,) = evaluate(network.graph, [x])
    np.testing.assert_allclose(
        got, np.reshape(wanted, got.shape), rtol=0, atol=limit * abs(wanted).max()
    )
