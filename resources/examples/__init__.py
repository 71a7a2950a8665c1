"""The built-in examples. scripts/train_examples.py makes them; README.md credits the data."""

from dataclasses import dataclass
from pathlib import Path

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    model: Path
    data: Path  # samples that the model was not trained on
    label: str  # the column of true answers


EXAMPLES = (
    Example(
        "Handwritten digits",
        "A Keras classifier for images of 8 × 8 pixels",
        _FOLDER / "digits.h5",
        _FOLDER / "digits.csv",
        "digit",
    ),
    Example(
        "Breast cancer",
        "A scikit-learn pipeline: a scaler and an MLP on 30 measurements",
        _FOLDER / "cancer.joblib",
        _FOLDER / "cancer.csv",
        "diagnosis",
    ),
)
