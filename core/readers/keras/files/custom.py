"""Tells a user's class from the class of Keras that has the same name.

Recent files record the module. In the others, a class is the user's if the writer had no class of
that name, or if its config lacks a key that Keras's class writes in every version.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from core.readers.keras.files.writer import Writer

MODEL_CLASSES = ("Sequential", "Functional", "Model", "Network", "Container", "Pipeline")

_KERAS_PACKAGES = ("keras", "tf_keras", "tensorflow")
# Patterns of class names, and the first release that has them.
_FIRST_RELEASES = {
    r"Add|Multiply|Average|Maximum|Concatenate|Dot|Conv\dD|Conv2DTranspose|SeparableConv2D": (2,),
    r"Subtract|Minimum|AlphaDropout|Conv3DTranspose|RNN|.*Cells?|DepthwiseConv2D": (2, 0, 5),
    r"Softmax|SeparableConv1D": (2, 1, 3),
    r"ReLU": (2, 1, 6),
    r"MultiHeadAttention|Conv1DTranspose|EinsumDense|TFOpLambda|SlicingOpLambda": (2, 4),
    r"ConvLSTM[13]D": (2, 5),
    r"DepthwiseConv1D": (2, 7),
    r"RandomBrightness|UnitNormalization": (2, 9),
    r"GroupNormalization": (2, 11),
    r"Identity": (2, 12),
    r"SpectralNormalization": (2, 13),
    r"GroupedQueryAttention": (3,),
    r"Solarization|Pipeline": (3, 6),
    r"MixUp|RandAugment|Random(Color.*|Grayscale|Hue|Posterization|Saturation|Sh.*)": (3, 8),
    r"AugMix|CutMix|RMSNormalization|Random(Erasing|GaussianBlur|Invert|Perspective)": (3, 9),
    r"RandomElasticTransform": (3, 10),
    r"Adaptive.*Pooling\dD": (3, 13),
    r"Mosaic": (3, 16),
}
_REMOVED_IN = {
    r"SReLU|ParametricSoftplus": (2,),
    r"Highway|MaxoutDense": (2, 4),
    r"LocallyConnected\dD|SyncBatchNormalization|TFOpLambda|SlicingOpLambda": (3,),
}
_NOT_IN_STANDALONE = (
    r"(Additive)?Attention|(Layer|SyncBatch|)Normalization|Random.*|Res(izing|caling)|CenterCrop"
    r"|CategoryEncoding|Discretization"
)
_DENSE = "activation use_bias bias_initializer"
_WINDOW = f"kernel_size strides padding {_DENSE}"
_RECURRENT = f"{_DENSE} kernel_initializer recurrent_initializer dropout recurrent_dropout"
_AFFINE = "axis epsilon center scale beta_initializer gamma_initializer"
# From which release on the classes write which keys.
_REQUIRED_KEYS: tuple[tuple[tuple[int, ...], str, str], ...] = (
    ((2,), r".*", "name"),
    ((2,), r"Activation", "activation"),
    ((2,), r"ReLU", "max_value"),
    ((2,), r"PReLU", "alpha_initializer shared_axes"),
    ((2,), r"ThresholdedReLU", "theta"),
    ((2,), r"Softmax|Concatenate|(Unit)?Normalization", "axis"),
    ((2,), r"Dense", f"units kernel_initializer {_DENSE}"),
    ((2,), r"EinsumDense", "equation output_shape bias_axes activation kernel_initializer"),
    ((2,), r"Embedding", "input_dim output_dim mask_zero embeddings_initializer"),
    ((2,), r"MultiHeadAttention", "num_heads key_dim value_dim attention_axes output_shape"),
    ((2,), r"GroupedQueryAttention", "head_dim num_query_heads num_key_value_heads"),
    ((2,), r"(MultiHead|GroupedQuery)Attention", "dropout use_bias kernel_initializer"),
    ((2,), r"(Additive)?Attention", "use_scale"),
    ((2,), r"Conv\dD(Transpose)?|LocallyConnected\dD", f"filters kernel_initializer {_WINDOW}"),
    ((2,), r"(Depthwise|Separable)Conv\dD", f"depth_multiplier depthwise_initializer {_WINDOW}"),
    ((2,), r"Conv\dD|ConvLSTM\dD", "dilation_rate"),
    ((2,), r"(SimpleRNN|LSTM|GRU)(Cell)?", f"units {_RECURRENT}"),
    ((2,), r"ConvLSTM\dD", f"filters kernel_size strides padding {_RECURRENT}"),
    ((2,), r"(LSTM|GRU)(Cell)?|ConvLSTM\dD", "recurrent_activation"),
    ((2,), r"(Simple)?RNN|LSTM|GRU|ConvLSTM\dD", "return_sequences go_backwards stateful"),
    ((2,), r"RNN", "cell"),
    ((2,), r"StackedRNNCells", "cells"),
    ((2,), r"Bidirectional", "layer merge_mode"),
    ((2,), r"TimeDistributed|SpectralNormalization", "layer"),
    ((2,), r"(Sync)?BatchNormalization", f"momentum {_AFFINE}"),
    ((2,), r"LayerNormalization", _AFFINE),
    ((2,), r"GroupNormalization", f"groups {_AFFINE}"),
    ((2,), r"RMSNormalization", "axis epsilon"),
    ((2,), r"(Max|Average)Pooling\dD", "pool_size strides padding"),
    ((2,), r"Adaptive.*", "output_size data_format"),
    ((2,), r"(.*Pooling|.*Conv|UpSampling|ZeroPadding|Cropping)[23]D(Transpose)?", "data_format"),
    ((2,), r"UpSampling\dD", "size"),
    ((2,), r"Dot", "axes normalize"),
    ((2,), r"Rescaling", "scale"),
    ((2,), r"Resizing", "height width interpolation"),
    ((2,), r"CategoryEncoding", "output_mode"),
    ((2,), r"RandomFlip", "mode"),
    ((2,), r"Random(Zoom|Translation)", "height_factor width_factor"),
    ((2,), r"Random(Rotation|Contrast|Brightness|Height|Width|Grayscale|Hue|Invert)", "factor"),
    ((2,), r"Random(Saturation|Sharpness|Erasing|GaussianBlur|Perspective)", "factor"),
    ((2,), r"RandAugment|AugMix|CutMix|Random(ElasticTransform|ColorDegeneration)", "factor"),
    ((2,), r"RandomColorJitter|Solarization", "value_range"),
    ((2,), r"RandomShear", "x_factor y_factor"),
    ((2,), r"MixUp", "alpha"),
    ((2,), r"Mosaic", "offset"),
    ((2,), r"(Alpha|Gaussian|Spatial)?Dropout(\dD)?", "rate"),
    ((2,), r"GaussianNoise", "stddev"),
    ((2,), r"ActivityRegularization", "l1 l2"),
    ((2,), r"Masking", "mask_value"),
    ((2, 3), r"ReLU", "negative_slope threshold"),
    ((2, 3), r"Flatten|Global.*Pooling1D", "data_format"),
    ((2, 4), r"UpSampling2D", "interpolation"),
    ((2, 4), r"Rescaling", "offset"),
    ((2, 6), r"Global.*Pooling\dD", "keepdims"),
    ((2, 6), r"Normalization", "mean variance"),
    ((2, 9), r"Attention", "score_mode dropout"),
)


def is_foreign_module(module: Any) -> bool:
    """Keras records no module for `__main__`."""
    return str(module).partition(".")[0] not in _KERAS_PACKAGES


def explain_custom_class(
    entry: Mapping[str, Any], kind: str, writer: Writer, is_operation: bool
) -> str:
    """Why the class of `entry` is not Keras's `kind`. Empty if nothing shows that."""
    if ">" in (registered_name := str(entry.get("registered_name"))):
        return f"its class is registered as {registered_name!r:.60}"
    if "module" in entry:
        if not is_foreign_module(module := entry["module"]):
            return ""
        return f"its class is from the module {module or '__main__'!r:.60}"
    if is_operation or kind == "InputLayer":
        return ""
    if not _has_class(writer, kind):
        return f"Keras {writer.version} has no {kind}"
    if missing := [key for key in list_required_keys(writer, kind) if key not in entry["config"]]:
        return f"its config lacks {missing[0]!r}, which Keras's {kind} always writes"
    return ""


@cache
def _has_class(writer: Writer, kind: str) -> bool:
    if writer.is_standalone and re.fullmatch(_NOT_IN_STANDALONE, kind):
        return False
    return all(
        writer.since(*release) == is_added
        for is_added, releases in ((True, _FIRST_RELEASES), (False, _REMOVED_IN))
        for pattern, release in releases.items()
        if re.fullmatch(pattern, kind)
    )


@cache
def list_required_keys(writer: Writer, kind: str) -> list[str]:
    if kind in MODEL_CLASSES:
        return []
    keys = [
        key
        for release, pattern, names in _REQUIRED_KEYS
        if writer.since(*release) and re.fullmatch(pattern, kind)
        for key in names.split()
    ]
    if kind in ("LeakyReLU", "ELU") and writer.generation < 3:
        return [*keys, "alpha"]
    return [*keys, "negative_slope"] if kind == "LeakyReLU" else keys
