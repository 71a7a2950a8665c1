"""Input scaling and --preprocess, computed by NumPy and the real scikit-learn objects."""

from collections.abc import Callable

import numpy as np

from core.check.samples import Arrays
from core.network import Network
from core.readers.front import preprocessed_input
from core.readers.sklearn.columns import names_of
from core.readers.sklearn.contents import contents_of
from core.readers.sklearn.preprocessor import Preprocessor, read_transformers
from core.readers.sklearn.steps import Step


def create_preprocessing(network: Network) -> Callable[[Arrays], Arrays]:
    """What the training script did to the samples, in float64."""
    options, position = network.options, preprocessed_input(network)
    if position is not None:
        preprocess = _load_chain(network)

    def enter(inputs: Arrays) -> Arrays:
        entered = [
            x if signal.vocabulary else x.astype(float) * options.input_scale + options.input_offset
            for x, signal in zip(inputs, network.inputs, strict=True)
        ]
        if position is not None:
            entered[position] = preprocess(entered[position])
        return entered

    return enter


def _load_chain(network: Network) -> Callable[[np.ndarray], np.ndarray]:
    from core.readers.sklearn.original import load_preprocessor

    paths, model_names = network.options.preprocess, tuple[str, ...]()
    if network.framework == "sklearn":
        model_names = names_of(Step("", contents_of(network.path).model()))
    chain = Preprocessor(read_transformers(paths), model_names)
    transforms = [load_preprocessor(path) for path in paths]

    def apply_chain(x: np.ndarray) -> np.ndarray:
        rows = x.reshape(-1, chain.input_width or x.shape[-1])
        for transform, selection in zip(transforms, chain.selections[1:], strict=True):
            rows = transform(rows).astype(float)[:, selection or slice(None)]
        return rows.reshape(x.shape if rows.size == x.size else (*x.shape[:-1], -1))

    return apply_chain
