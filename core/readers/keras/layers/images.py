"""Up-sampling, resizing and cropping, and the augmentation layers."""

from core.errors import Refusal
from core.graph import Tensor, ops
from core.readers.keras import backend_rules
from core.readers.keras.call import Call
from core.readers.keras.formulas.resizing import resized
from core.readers.keras.layers.spatial import (
    Format,
    Sizes,
    channels_last,
    check_rank,
    family,
    is_first,
    per_axis,
)
from core.readers.keras.registry import lowering
from core.readers.keras.validation import Count, Image

AUGMENTATIONS = (
    "AugMix", "CutMix", "MixUp", "Mosaic", "RandAugment", "RandomBrightness",
    "RandomColorDegeneration",
    "RandomColorJitter", "RandomContrast", "RandomElasticTransform", "RandomErasing", "RandomFlip",
    "RandomGaussianBlur", "RandomGrayscale", "RandomHeight", "RandomHue", "RandomInvert",
    "RandomPerspective", "RandomPosterization", "RandomRotation", "RandomSaturation",
    "RandomSharpness", "RandomShear", "RandomTranslation", "RandomWidth", "RandomZoom",
    "Solarization",
)  # fmt: skip
_OF_TRAINING = (
    "factor", "value_range", "mode", "fill_mode", "fill_value", "interpolation", "data_format",
    "height_factor", "width_factor", "x_factor", "y_factor", "scale", "kernel_size", "sigma",
    "alpha", "num_ops", "num_chains", "chain_depth", "all_ops", "brightness_factor",
    "contrast_factor", "saturation_factor", "hue_factor", "addition_factor", "threshold_factor",
    "bounding_box_format", "offset",
)  # fmt: skip


@lowering(*AUGMENTATIONS, ignores=_OF_TRAINING)
def augmentation(layer: Call, x: Tensor) -> Tensor:
    _refuse_training(layer)
    return x


def _refuse_training(layer: Call) -> None:
    """Up to 3.15, Keras 3 stores these layers' default, training=True, and overrides it later."""
    if layer.since(3, 16) or not layer.since(3):
        layer.refuse_training()


def _resize(
    layer: Call, x: Tensor, sizes: list[int], method: str, antialias: bool, half_pixels: bool = True
) -> Tensor:
    backend_rules.check_resizing(layer, method, antialias, [*zip(x.shape, sizes, strict=False)])
    return resized(x, sizes, method, antialias, half_pixels)


@lowering(*family("UpSampling{}D"))
def up_sampling(
    layer: Call,
    x: Tensor,
    *,
    size: Sizes = 2,
    interpolation: str = "nearest",
    data_format: Format = None,
) -> Tensor:
    check_rank(layer, x)
    x, restore = channels_last(x, data_format)
    factors = per_axis(size, x)
    if interpolation == "nearest":
        return restore(ops.repeat(x, [*factors, 1]))
    backend_rules.check_up_sampling(layer)
    if is_first(data_format) and layer.since(3) and not layer.since(3, 4):
        raise Refusal("Keras 3 first mixed up its axes. Save the model with Keras 3.4 or later")
    sizes = [length * factor for length, factor in zip(x.shape, factors, strict=False)]
    half_pixels = layer.session.saved.writer.has_half_pixels
    return restore(_resize(layer, x, sizes, interpolation, False, half_pixels))


def _middle(x: Tensor, height: int, width: int) -> Tensor:
    top, left = (x.shape[0] - height) // 2, (x.shape[1] - width) // 2
    return x[top : top + height, left : left + width]


def _aspect(x: Tensor, height: int, width: int) -> tuple[int, int]:
    """The height that suits the image's width, and the width that suits its height."""
    return x.shape[1] * height // width, x.shape[0] * width // height


def _cropped_to_aspect(x: Tensor, height: int, width: int) -> Tensor:
    rows, columns = _aspect(x, height, width)
    return _middle(x, max(1, min(rows, x.shape[0])), max(1, min(columns, x.shape[1])))


@lowering("Resizing", ignores=("bounding_box_format",), fixed={"fill_mode": "constant"})
def resizing(
    layer: Call,
    x: Image,
    *,
    height: Count,
    width: Count,
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_value: float = 0.0,
    data_format: Format = None,
) -> Tensor:
    x, restore = channels_last(x, data_format)
    if crop_to_aspect_ratio:
        x = _cropped_to_aspect(x, height, width)
    elif pad_to_aspect_ratio:
        sizes = zip(_aspect(x, height, width), x.shape, strict=False)
        x = ops.pad(x, [*([max(0, new - old) // 2] * 2 for new, old in sizes), (0, 0)], fill_value)
    return restore(_resize(layer, x, [height, width], interpolation, antialias))


@lowering("CenterCrop", ignores=("bounding_box_format",))
def center_crop(
    layer: Call, x: Image, *, height: Count, width: Count, data_format: Format = None
) -> Tensor:
    x, restore = channels_last(x, data_format)
    if height <= x.shape[0] and width <= x.shape[1]:
        return restore(_middle(x, height, width))
    return restore(resized(_cropped_to_aspect(x, height, width), [height, width]))


@lowering("RandomCrop", ignores=("bounding_box_format",))
def random_crop(
    layer: Call, x: Image, *, height: Count, width: Count, data_format: Format = None
) -> Tensor:
    """What it does at inference changed three times."""
    _refuse_training(layer)
    if layer.since(3, 8):
        return x
    x, restore = channels_last(x, data_format)
    if layer.since(3, 6):
        raise Refusal("Keras 3.6 and 3.7 crop off centre at inference. Save it with a later Keras")
    if layer.since(2, 7):
        return restore(resized(_cropped_to_aspect(x, height, width), [height, width]))
    rows, columns = x.shape[:2]
    is_tall = rows / height > columns / width
    covering = [width * rows // columns, width] if is_tall else [height, height * columns // rows]
    return restore(_middle(resized(x, covering), height, width))
