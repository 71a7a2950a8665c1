"""Trains the built-in examples and writes their models and test rows to resources/examples."""

import joblib
import keras
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from resources.examples import EXAMPLES, Example

SEED = 0


def train_digits(example: Example) -> None:
    pixels, digits = load_digits(return_X_y=True, as_frame=True)
    x, x_test, y, y_test = train_test_split(
        pixels.astype(int), digits, test_size=0.2, stratify=digits, random_state=SEED
    )
    keras.utils.set_random_seed(SEED)
    model = keras.Sequential(
        [
            keras.Input((64,), name="pixels"),
            keras.layers.Rescaling(1 / 16, name="rescale"),
            keras.layers.Dense(64, "relu", name="hidden_1"),
            keras.layers.Dropout(0.2, name="dropout"),
            keras.layers.Dense(32, "relu", name="hidden_2"),
            keras.layers.Dense(10, "softmax", name="digit"),
        ],
        name="digits",
    )
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(x.to_numpy(), y.to_numpy(), epochs=40, verbose=0)
    model.save(example.model, include_optimizer=False)
    x_test.assign(**{example.label: y_test}).to_csv(example.data, index=False)


def train_cancer(example: Example) -> None:
    cancer = load_breast_cancer(as_frame=True)
    diagnoses = cancer.target_names[cancer.target]
    x, x_test, y, y_test = train_test_split(
        cancer.data, diagnoses, test_size=0.25, stratify=diagnoses, random_state=SEED
    )
    mlp = MLPClassifier((32, 16), alpha=0.1, max_iter=1000, random_state=SEED)
    joblib.dump(make_pipeline(StandardScaler(), mlp).fit(x, y), example.model, compress=3)
    x_test.assign(**{example.label: y_test}).to_csv(example.data, index=False)


if __name__ == "__main__":
    train_digits(EXAMPLES[0])
    train_cancer(EXAMPLES[1])
