"""A report in which every figure has something to show."""

from core.network import Signal
from core.report import (
    Confusion,
    Fit,
    Histogram,
    LayerError,
    LayerRow,
    Machine,
    ModelSummary,
    Points,
    Reference,
    Report,
    Speed,
    TargetReport,
    WorstSample,
)
from tests.fakes import ODD


def speeds(*seconds):
    return tuple(map(Speed, (1, 16, 256), seconds, strict=True))


def full_report():
    confusion = Confusion(tuple(ODD[3:6]), ((40, 1, 0), (2, 50, 3), (0, 0, 58)))
    points = Points((0.0, 0.25, 0.9), (0.0, 0.25, 0.9))
    measured = {
        "toolchain": "g++ 12.2.0",
        "weight_bytes": 884,
        "scratch_bytes": 2048,
        "snippet": "#include <net.hpp>",
        "accuracy": 0.961,
        "confusion": confusion,
        "fit": Fit(0.1, 0.2, 0.9, points),
        "scatter": points,
        "histogram": Histogram((1e-9, 1e-8, 1e-7, 1e-6), (3, 90, 11), exact=50),
        "worst": (WorstSample(7, 0, 2, 0.5, 0.5000001, 1e-7),),
        "layer_shares": {ODD[3]: 0.75, ODD[4]: 0.25},
    }
    signal = Signal(ODD[0], (None, 8), tuple(ODD), categories={1: (0.0, 2.0)})
    layers = tuple(LayerRow(name, "Dense", "relu", (), ((8,),), 72, 64, 1 / 8, "") for name in ODD)
    model = ModelSummary(
        ODD[6], "Keras 3", "float32", (signal,), (signal,), tuple(ODD), False, 576, 512, 2304, (),
        (), layers,
    )  # fmt: skip
    diverging = (LayerError("a", 1e-7), LayerError(ODD[3], 0.1), LayerError("c", float("inf")))
    return Report(
        name="net",
        output="out",
        command=f"python -m core.export '{ODD[3]}'",
        precision="float32",
        samples=154,
        data="pima.csv",
        tolerance=1e-4,
        machine=Machine("Some CPU", "Linux"),
        reference=Reference(
            "keras 3.16.0", True, "", 0.961, confusion,
            speed=speeds(1e-4, 1e-5, 1e-6), predict_speed=speeds(4e-2, 3e-3, 2e-4),
        ),
        targets={
            "cpp": TargetReport(
                "agrees", error=7e-8, labels_changed=0, speed=speeds(5e-8, 2e-8, 1e-8), **measured
            ),
            "mex": TargetReport("failed", ODD[3]),
            "java": TargetReport(
                "disagrees", error=float("inf"), labels_changed=3, layer_errors=diverging,
                speed=speeds(1e-6, 1e-6, 2e-6), **measured,
            ),
        },
        model=model,
    )  # fmt: skip
