"""The two installed generations of Keras, and how each builds a model from a sanitised config."""

from types import ModuleType
from typing import Any

from core.check.original.keras.config import OPERATION
from core.errors import Refusal
from core.readers.keras.files.spec import Config


def installed(generation: int) -> tuple[ModuleType, str]:
    """The library for a file of that generation, and its name."""
    if generation == 3:
        import keras

        return keras, "Keras"
    import tf_keras

    return tf_keras, "tf-keras"


def build(keras: ModuleType, config: Config, names: set[str], own: dict[str, type]) -> Any:
    """`names` are the classes that the config uses, and `own` those that are not Keras's."""
    if keras.__name__ == "tf_keras":
        from tf_keras.src.saving.legacy.serialization import SharedObjectLoadingScope

        with SharedObjectLoadingScope(), keras.utils.custom_object_scope(own):
            return keras.layers.deserialize(config, use_legacy_format=True)
    from keras.src.saving.serialization_lib import ObjectSharingScope

    classes = {name: own.get(name) or _keras_3_class(name) for name in names}
    with ObjectSharingScope():
        model = keras.saving.deserialize_keras_object(config, classes, safe_mode=True)
    if not model.built:  # a Sequential
        model.build(config["config"]["layers"][0]["config"]["batch_shape"])
    return model


def _keras_3_class(name: str) -> type:
    from keras import layers
    from keras.src import models
    from keras.src.legacy import layers as retired
    from keras.src.ops import core, image, linalg, math, nn, numpy

    operations = [numpy, nn, math, core, image, linalg]
    for home in operations if name.startswith(OPERATION) else [layers, retired, models]:
        if isinstance(found := getattr(home, name.removeprefix(OPERATION), None), type):
            return found
    raise Refusal(f"The installed Keras has no {name.removeprefix(OPERATION)}.")
