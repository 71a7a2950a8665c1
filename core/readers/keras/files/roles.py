"""The weights that each of Keras's own layers holds, by name and in the stored order."""

import re

from core.readers.keras.files.spec import Spec

UNTRAINED = {
    "moving_mean", "moving_variance", "moving_stddev", "renorm_mean", "renorm_stddev", "mean",
    "variance", "count", "vector_u",
}  # fmt: skip
_PLAIN = r"Dense|MaxoutDense|Conv\dD(Transpose)?|DepthwiseConv\dD|LocallyConnected\dD"
_FIXED = {
    "Embedding": ["embeddings"],
    "PReLU": ["alpha"],
    "RMSNormalization": ["scale"],
    "SpectralNormalization": ["vector_u"],
    "ParametricSoftplus": ["alpha", "beta"],
    "SReLU": ["t_left", "a_left", "t_right", "a_right"],
}


def roles(spec: Spec) -> list[str]:
    config = spec.config

    def on(key: str, *names: str, default: bool = True) -> list[str]:
        return list(names) if config.get(key, default) else []

    bias = on("use_bias", "bias")
    match spec.kind:
        case kind if re.fullmatch(_PLAIN, kind):
            return ["kernel", *bias]
        case "SeparableConv1D" | "SeparableConv2D":
            return ["depthwise_kernel", "pointwise_kernel", *bias]
        case "SimpleRNNCell" | "LSTMCell" | "GRUCell" | "ConvLSTMCell":
            return ["kernel", "recurrent_kernel", *bias]
        case "EinsumDense":
            return ["kernel", *on("bias_axes", "bias", default=False)]
        case "Highway":
            return ["kernel", "carry_kernel", *on("use_bias", "bias", "carry_bias")]
        case "BatchNormalization" | "SyncBatchNormalization":
            renorm = on("renorm", "moving_stddev", "renorm_mean", "renorm_stddev", default=False)
            learned = on("scale", "gamma") + on("center", "beta")
            return [*learned, "moving_mean", "moving_variance", *renorm]
        case "LayerNormalization" if config.get("rms_scaling"):
            return ["gamma"]
        case "LayerNormalization" | "GroupNormalization":
            return on("scale", "gamma") + on("center", "beta")
        case "Normalization":
            return ["mean", "variance", "count"] if config.get("mean") is None else []
        case "Attention":
            concat = ["concat_score_weight"] * (config.get("score_mode") == "concat")
            return on("use_scale", "scale", default=False) + concat
        case "AdditiveAttention":
            return on("use_scale", "scale")
    return _FIXED.get(spec.kind, [])


def mismatch(spec: Spec, wanted: int, found: int, has_lora: bool = False) -> str:
    if found > wanted and has_lora:
        return (
            "it has LoRA adapters, which only a .keras archive holds merged into the weights. "
            "Save the model with model.save('model.keras')"
        )
    return (
        f"Keras's {spec.kind} has {wanted} weight arrays, but the file holds {found} for it. Use "
        "the weights of this very model, or --plugin if it is a custom class with that name"
    )
