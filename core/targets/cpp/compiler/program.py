"""What the compiler hands to the rest of the C++ target."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Program:
    layers: str  # the list of kernel calls, which portgui/engine.hpp includes once per CPU kind
    headers: tuple[str, ...]  # the files of cpp_runtime/portgui that it needs
    weights: np.ndarray  # flat and packed, in the port's precision
    scratch: int  # values of working memory
    state: int  # values that a stateful model keeps between calls
    tile: int  # samples computed together; cutting a batch at its multiples changes no answer
    steps: tuple[str, ...]  # the source layer of each step that PORTGUI_STEP marks
