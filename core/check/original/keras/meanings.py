"""Where the installed Keras would compute something else than the version that wrote the file.

The reader knows how the versions differ. So the file is lowered a second time, as if the installed
version had written it, and the two graphs are compared.
"""

from dataclasses import replace

from core.check.samples import Arrays, graph_of
from core.check.tolerance import TOLERANCES, compute_max_error
from core.graph import Graph, evaluate
from core.network import Network
from core.readers import keras
from core.readers.front import Front
from core.readers.keras.comparison import find_first_difference
from core.readers.keras.files.writer import Writer


def other_meaning(network: Network, inputs: Arrays, version: str, framework: str) -> str:
    """The reason, if the difference shows on these samples."""
    saved, registry = keras.load(network.path, network.options)
    writer = f"Keras {saved.version}"
    if (backend := saved.writer.backend) not in ("", "tensorflow"):
        writer += f" on {backend.capitalize()}"
    flipped = next((x for x in saved.model.walk() if "Conv" in x.kind), None)
    if flipped and backend == "theano":
        return f"{writer} flips the kernel of layer {flipped.name!r}; {framework} does not."
    today = replace(saved, writer=Writer(version, "tensorflow"))
    again = keras.lower(network.path, today, network.options, registry, Front(network.options))
    graph = graph_of(network)
    if again.graph is None:
        layer = again.problems[0].layer
    else:
        changed = find_first_difference(graph, again.graph)
        if changed is None or _gives_same_outputs(network, again.graph, inputs):
            return ""
        layer = changed.layer
    return f"{framework} computes the model differently from {writer}, from layer {layer!r} on."


def _gives_same_outputs(network: Network, graph: Graph, inputs: Arrays) -> bool:
    if [y.shape for y in graph_of(network).outputs] != [y.shape for y in graph.outputs]:
        return False
    error = compute_max_error(graph_of(network), inputs, evaluate(graph, inputs))
    return error <= TOLERANCES[network.precision] / 100
