"""Keras's own layers that are not ported, with the reason and the way out."""

_OUTSIDE = "Port the rest of the model, and do this step before calling the port"
_GROUPS = {
    f"it works on text or looks values up in a table. {_OUTSIDE}": (
        "TextVectorization", "StringLookup", "IntegerLookup", "Hashing", "HashedCrossing",
    ),
    f"it is a signal or image transform that portgui has no primitive for. {_OUTSIDE}": (
        "MelSpectrogram", "STFTSpectrogram", "Equalization", "AutoContrast",
        "ContrastLimitedAdaptiveHistogramEqualization",
    ),
    f"it works on bounding boxes or feature columns, not on tensors. {_OUTSIDE}": (
        "MaxNumBoundingBoxes", "DenseFeatures",
    ),
    "it runs a model of another framework, whose code is not in the file. Rebuild that part from "
    "Keras layers": ("TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"),
    "it is a base class, and the code of the real layer is not in the file. Describe that with "
    "--plugin FILE.py": ("Layer", "Wrapper", "AbstractRNNCell", "InputSpec"),
    "it is a layer of quantized or language models. Describe it with --plugin FILE.py": (
        "TernaryDense", "ReversibleEmbedding",
    ),
    "its mode is 'cos' or a function. Give its formula with --lambda, on the inputs x[0] and "
    "x[1]": ("Merge",),
}  # fmt: skip
REFUSED = {kind: reason for reason, kinds in _GROUPS.items() for kind in kinds}
