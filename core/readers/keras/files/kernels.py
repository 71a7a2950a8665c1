"""Rearranges the kernels of Keras 1, Theano and cuDNN into today's layout."""

import re

import numpy as np

from core.errors import Refusal
from core.readers.keras.files.spec import Spec

_FLIPPED = r"Conv\dD|Conv2DTranspose|ConvLSTMCell"


def modernise(spec: Spec, is_keras_1: bool, backend: str) -> None:
    is_convolution = re.fullmatch(_FLIPPED, spec.kind)
    if is_convolution and not backend:
        raise Refusal(
            "it does not tell whether Theano or TensorFlow trained it, and their convolutions "
            "differ. Give --keras-backend theano or --keras-backend tensorflow"
        )
    for name, kernel in spec.weights.items():
        if name.endswith("kernel") and (is_convolution or spec.kind == "SeparableConv2D"):
            kernel = _from_keras_1(spec, kernel) if is_keras_1 else kernel
            if is_convolution and backend == "theano":
                kernel = np.flip(kernel, tuple(range(kernel.ndim - 2)))
            spec.weights[name] = np.ascontiguousarray(kernel)
    if spec.kind in ("LSTMCell", "GRUCell") and "bias" in spec.weights:
        gates = 4 if spec.kind == "LSTMCell" else 3
        if spec.weights["bias"].shape == (2 * spec.weights["kernel"].shape[-1],):
            spec.weights |= _from_cudnn(gates, **spec.weights)


def _from_keras_1(spec: Spec, kernel: np.ndarray) -> np.ndarray:
    if spec.kind == "Conv1D" and kernel.ndim == 4:
        size, filters = np.ravel(spec.config["kernel_size"])[0], spec.config["filters"]
        if (*kernel.shape[:2], kernel.shape[3]) != (size, 1, filters):  # before Keras 1.1
            kernel = kernel.transpose(2, 3, 1, 0)
        return kernel[:, 0]
    if spec.config.get("data_format") == "channels_first":
        kernel = kernel.transpose(*range(2, kernel.ndim), 1, 0)
    return kernel.swapaxes(-1, -2) if spec.kind == "Conv2DTranspose" else kernel


def _from_cudnn(
    gates: int, kernel: np.ndarray, recurrent_kernel: np.ndarray, bias: np.ndarray
) -> dict[str, np.ndarray]:
    """cuDNN reads each gate's block as a transposed matrix, and has two biases."""
    blocks = [block.T.reshape(block.shape, order="F") for block in np.hsplit(kernel, gates)]
    return {
        "kernel": np.hstack(blocks),
        "recurrent_kernel": np.hstack([block.T for block in np.hsplit(recurrent_kernel, gates)]),
        "bias": bias.reshape(2, -1).sum(0) if gates == 4 else bias.reshape(2, -1),
    }
