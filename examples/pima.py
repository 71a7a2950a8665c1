"""Trains the classic Keras network on the Pima diabetes table, ports it and prints the comparison.

The CSV file holds 8 features and then the outcome, with or without a header.
"""

import argparse
import tempfile
from pathlib import Path

import keras
import numpy as np
from sklearn.model_selection import train_test_split

import core
from core.report.terminal import print_report

SEED = 7
TEST_ROWS = 154  # the check also times all of them in one call


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("pima_port"))
    arguments = parser.parse_args()

    table = np.genfromtxt(arguments.csv, delimiter=",")
    table = table[1:] if np.isnan(table[0]).all() else table
    train, test = train_test_split(table, test_size=TEST_ROWS, random_state=SEED)

    keras.utils.set_random_seed(SEED)
    model = keras.Sequential(
        [
            keras.Input((8,)),
            keras.layers.Dense(12, "relu"),
            keras.layers.Dense(8, "relu"),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.compile("sgd", "binary_crossentropy")
    model.fit(train[:, :8], train[:, 8], epochs=15, batch_size=10, verbose=0)

    with tempfile.TemporaryDirectory() as folder:
        np.save(data := Path(folder, "test_rows.npy"), test)
        report = core.port(model, arguments.output, name="pima", data=data, label=-1)
    print_report(report)
    return int(report.failed)


if __name__ == "__main__":
    raise SystemExit(main())
