"""The tables of docs/models.md. `python -m tests.readers.keras.layer_table` rewrites them."""

import re
from collections import defaultdict
from pathlib import Path

from core.readers.keras import activations
from core.readers.keras.files.spec import CELLS
from core.readers.keras.formulas.table import OPERATIONS
from core.readers.keras.layers.lambdas import REPLACED
from core.readers.keras.layers.refused import REFUSED
from core.readers.keras.registry import BUILT_IN

PAGE = Path(__file__).parents[3] / "docs" / "models.md"


def _code(words):
    return ", ".join(f"`{word}`" for word in words)


def _table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _grouped(mapping):
    groups = defaultdict(list)
    for key, value in mapping.items():
        groups[value].append(key)
    return groups.items()


def _layers():
    def described(kind):
        lowering = BUILT_IN[kind]
        options = lowering.options + (BUILT_IN[CELLS[kind]].options if kind in CELLS else [])
        arguments = [name for name in lowering.arguments[1:] if name != "states"]
        return lowering.function, _code(options), _code(arguments)

    kinds = [kind for kind in BUILT_IN if kind not in (REPLACED, "ConvLSTMCell")]
    groups = _grouped({kind: described(kind) for kind in kinds})
    rows = sorted([", ".join(kinds), *cells] for (_, *cells), kinds in groups)
    return _table(["Layers", "Options read", "Further call arguments"], rows)


def _operations():
    libraries = defaultdict(list)
    for library, name in sorted(spelling.split(".") for spelling in OPERATIONS):
        libraries[name].append(f"{library}.")
    groups = _grouped({name: _code(owners) for name, owners in sorted(libraries.items())})
    return _table(["After", "Operations"], sorted([key, ", ".join(names)] for key, names in groups))


def current(page):
    refused = [
        [", ".join(kinds), f"{why[0].upper()}{why[1:]}."] for why, kinds in _grouped(REFUSED)
    ]
    parts = {
        "layers": _layers(),
        "activations": _code(sorted([*activations.ALWAYS, *activations.SINCE_KERAS_3, "gelu"])),
        "refused": _table(["Layers", "Reason"], refused),
        "operations": _operations(),
    }
    return re.sub(
        r"(?s)(<!-- generated: (\w+) -->).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n\n{parts[found[2]]}\n\n{found[3]}",
        page,
    )


if __name__ == "__main__":
    PAGE.write_text(current(PAGE.read_text()))
