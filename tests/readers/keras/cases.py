"""A case is a folder: model.*, perhaps model.json, case.json, and expected.npz (x0..., y0...)."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.graph import evaluate
from core.network import ReadOptions
from core.readers import read

CORPUS = Path(__file__).parents[2] / "corpus"


@dataclass
class Case:
    folder: Path

    @property
    def model(self):
        return next(path for path in self.folder.glob("model.*") if path.suffix != ".json")

    @property
    def facts(self):
        return json.loads((self.folder / "case.json").read_text())

    def arrays(self, letter):
        with np.load(self.folder / "expected.npz") as stored:
            return [stored[f"{letter}{i}"] for i in range(sum(k[0] == letter for k in stored))]

    @property
    def options(self):
        architecture = self.folder / "model.json"
        return ReadOptions(
            architecture=architecture if architecture.exists() else None,
            shapes=tuple(x.shape[1:] for x in self.arrays("x") if self.facts.get("open_sizes")),
        )

    def error(self, **options):
        """The worst difference from the writer's outputs, each column on its own scale."""
        network = read(self.model, replace(self.options, **options))
        assert network.problems == ()
        errors = []
        for got, wanted in zip(
            evaluate(network.graph, self.arrays("x")), self.arrays("y"), strict=True
        ):
            assert got.shape == wanted.shape
            columns = np.abs(wanted).max(axis=tuple(range(max(1, wanted.ndim - 1))))
            errors.append(
                np.max(np.abs(got - wanted) / np.maximum(columns, min(1, columns.max()) or 1))
            )
        return np.max(errors)
