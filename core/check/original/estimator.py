"""A pickled scikit-learn model, run by scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import sklearn

from core.check.original.messages import Answer
from core.check.original.timing import Call, Calls
from core.check.samples import Arrays
from core.network import Network
from core.precision import choose_precision
from core.readers.sklearn.original import load_model


class Estimator:
    def __init__(self, network: Network) -> None:
        self._network, self._dtype = network, choose_precision(network)
        self.about = Answer(f"scikit-learn {sklearn.__version__}", precision=network.precision)

    def other_meaning(self, samples: Arrays) -> str:
        return ""  # `load_model` refuses such files

    def load(self, inputs: Arrays) -> None:
        self._model = load_model(self._network.path)

    def run(self, inputs: Arrays) -> Arrays:
        return [np.asarray(self._model(inputs[0].astype(self._dtype)))]

    def layers(self, inputs: Arrays) -> dict[str, Arrays]:
        return {}

    def calls(self, inputs: Arrays) -> Calls:
        """At its best it gets a bare array, and skips the checks of its input."""
        model, x = self._model, inputs[0].astype(self._dtype)
        predict = getattr(model.estimator, model.method)
        named = pd.DataFrame(x, columns=model.features) if model.features else x

        def trusting(given: object) -> None:
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                predict(given)

        try:
            trusting(x)
            tuned: list[Call] = [partial(trusting, x)]
        except ValueError:  # it picks columns by name
            tuned = [partial(trusting, named)]
        if forward := getattr(model.estimator, "_forward_pass_fast", None):
            tuned.append(partial(forward, x, check_input=False))
        return Calls(len(x), partial(predict, named), tuned)
