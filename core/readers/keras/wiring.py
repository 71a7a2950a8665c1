"""Walks a model, lowering each call of a layer, and keeps going past what cannot be ported."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from core import limits
from core.errors import InternalError, Refusal, create_internal_error
from core.graph import Tensor, in_layer, ops
from core.network import Layer, Problem, ReadOptions
from core.readers.keras import review
from core.readers.keras.call import Call, Session
from core.readers.keras.files.container import SavedModel
from core.readers.keras.files.nodes import Port, leaves, mapped
from core.readers.keras.files.plan import Plan
from core.readers.keras.files.spec import Spec
from core.readers.keras.layers import lambdas
from core.readers.keras.recorded_shapes import ShapeChecker
from core.readers.keras.registry import Registry
from core.readers.keras.streams import keeps_steps_apart


class Unknown:
    """The output of a layer that could not be lowered, or an input with an open size."""


UNKNOWN = Unknown()
type Sourced = tuple[Any, str]  # a value, and the row of the layer table that it comes from


@contextmanager
def reporting_defects(subject: str) -> Iterator[None]:
    """Input is validated before it is lowered, so any other exception is portgui's own fault."""
    try:
        yield
    except Refusal, InternalError, MemoryError:
        raise
    except Exception as error:
        raise create_internal_error(f"lowering {subject}", error) from error


class Wiring:
    def __init__(self, saved: SavedModel, options: ReadOptions, registry: Registry) -> None:
        self.session = Session(saved, options, registry, self._wrapped)
        self.rows: dict[str, Layer] = {}
        self.problems: list[Problem] = []
        self.replaced: set[str] = set()  # the names in --lambda that were found
        self._calls: Counter[str] = Counter()
        self._listed: set[int] = set()
        self._steps = 0
        self._shapes = ShapeChecker(self.problems, is_enabled=not options.stateful)

    def run(self, inputs: list[Sourced]) -> list[Sourced]:
        return self._model(Call(self.session.saved.model, self.session), inputs, "")

    def _name(self, wanted: str) -> str:
        """A shared layer has a row for each call: dense, dense#2."""
        name = wanted
        while name in self.rows:
            self._calls[wanted] += 1
            name = f"{wanted}#{self._calls[wanted] + 1}"
        return name

    def _model(self, call: Call, inputs: list[Sourced], prefix: str | None) -> list[Sourced]:
        """`prefix` starts the names of its rows; a model inside a wrapper gets no rows."""
        spec = call.spec
        if spec.outputs:
            return self._functional(call, inputs, prefix)
        layers = [layer for layer in spec.layers if layer.kind != "InputLayer"]
        for layer, following in zip_longest(layers, layers[1:]):
            values = [_guessed(value, layer.built_for) for value, _ in inputs]
            first = values[0] if len(values) == 1 else values
            sources = [source for _, source in inputs]
            inner = replace(call, spec=layer, shares_input=call.shares_input and layer is layers[0])
            inputs = self._layer(inner, [first], {}, sources, prefix)
            if following and len(inputs) == 1:
                y, row = inputs[0]
                self._shapes.check_sequential_step(
                    layer, first, y, following, row or self.session.row
                )
        return inputs

    def _functional(self, call: Call, inputs: list[Sourced], prefix: str | None) -> list[Sourced]:
        spec = call.spec
        if len(inputs) != len(spec.inputs):
            raise Refusal(f"{spec.name!r} takes {len(spec.inputs)} inputs, but gets {len(inputs)}")
        plan = Plan(spec, self.session.saved.generation)
        results = {(port.layer, 0): [x] for port, x in zip(spec.inputs, inputs, strict=True)}

        if spec is not self.session.saved.model:
            for port, (x, _) in zip(spec.inputs, inputs, strict=True):
                self._shapes.note_nested_input(x, spec, port.layer)

        def look_up(port: Port) -> Sourced:
            outputs = results[plan.call_of(port)]
            if outputs and outputs[0][0] is UNKNOWN:
                return outputs[0]
            if not 0 <= port.index < len(outputs):
                raise Refusal(f"layer {port.layer!r} has no output {port.index}")
            return outputs[port.index]

        def filled(leaf: Any) -> Any:
            if not isinstance(leaf, Port):
                return leaf
            x, row = look_up(leaf)
            self._shapes.check_output(x, leaf.shape, row or self.session.row)
            return _guessed(x, leaf.shape)

        calls = list(plan.ordered())
        use_counts = Counter([*plan.outputs, *(port for *_, node in calls for port in node.ports)])
        for layer, index, node in calls:
            is_shared = any(use_counts[port] > 1 for port in node.ports[:1])
            inner = replace(call, spec=layer, shares_input=is_shared)
            sources = [look_up(port)[1] for port in node.ports]
            arguments = mapped(filled, node.args), mapped(filled, node.kwargs)
            results[layer.name, index] = self._layer(inner, *arguments, sources, prefix)
        return [look_up(port) for port in plan.outputs]

    def _layer(
        self,
        call: Call,
        args: list[Any],
        kwargs: dict[str, Any],
        sources: list[str],
        prefix: str | None,
    ) -> list[Sourced]:
        self._steps += 1
        if self._steps > 10 * limits.LAYERS or len(self.rows) > limits.LAYERS + 1:
            raise Refusal(f"it is past the limit of {limits.LAYERS:,} layers")
        spec = call.spec
        training = kwargs.pop("training", None)
        call = replace(call, training=call.training or not _is_inference(training))
        name = f"{prefix}{spec.name}"
        if spec.is_model and not spec.fault:
            first = list(leaves(args[0] if args else kwargs.get("inputs", [])))
            for at, mask in zip(range(len(first)), leaves(kwargs.get("mask")), strict=False):
                if isinstance(mask, Tensor) and isinstance(first[at], Tensor):
                    first[at] = self.session.attach(first[at], mask)
            inputs = list(zip(first, sources + [""] * len(first), strict=False))
            return self._model(call, inputs, None if prefix is None else f"{self._folder(name)}/")
        if prefix is None:
            return [(x, "") for x in _listed(self._lower(call, args, kwargs))]
        return self._row(call, args, kwargs, sources, name)

    def _folder(self, name: str) -> str:
        self._calls[f"{name}/"] += 1
        return name if (count := self._calls[f"{name}/"]) == 1 else f"{name}#{count}"

    def _row(
        self, call: Call, args: list[Any], kwargs: dict[str, Any], sources: list[str], path: str
    ) -> list[Sourced]:
        name, outputs = self._name(path), [UNKNOWN]
        own, self.session.row = call.spec, name
        self._shapes.note_layer(own)
        call = self._with_expressions(call, name)
        try:
            with reporting_defects(f"layer {name!r} ({own.kind})"):
                objections = list(review.objections(call))
                if not objections and not any(x is UNKNOWN for x in leaves([args, kwargs])):
                    with in_layer(name):
                        outputs = _listed(self._lower(call, args, kwargs))
        except Refusal as refusal:
            objections = [str(refusal)]
        except InternalError as defect:
            if not any(self.session.registry.plugged(x) for x in review.list_code_names(own)):
                raise
            error = defect.__cause__
            objections = [f"its plugin failed ({type(error).__name__}: {str(error)[:200]})"]
        self.problems += (Problem(name, f"{own.kind}: {text.rstrip('.')}.") for text in objections)
        weights = {k: v for k, v in own.all_weights().items() if id(v) not in self._listed}
        self._listed.update(map(id, weights.values()))
        self.rows[name] = Layer(
            name,
            own.kind,
            tuple(dict.fromkeys(filter(None, sources))),
            review.activation_name(own),
            review.settings(call),
            weights,
            tuple(x for x in outputs if isinstance(x, Tensor)),
            own.compute_dtype,
        )
        return [(x, name) for x in outputs]

    def _with_expressions(self, call: Call, row: str) -> Call:
        """Applies --lambda to the layer, or to one that it wraps."""
        given = self.session.options.lambdas

        def rewritten(spec: Spec, *names: str) -> Spec:
            if name := next((name for name in names if name in given), None):
                self.replaced.add(name)
                config = {"expression": given[name]}
                return replace(
                    spec,
                    kind=lambdas.REPLACED,
                    module="",
                    custom_reason="",
                    config=config,
                    nodes=[],
                )
            parts = {role: rewritten(part, part.name) for role, part in spec.parts.items()}
            layers = [rewritten(layer, layer.name) for layer in spec.layers]
            is_same = parts == spec.parts and layers == spec.layers
            return spec if is_same else replace(spec, parts=parts, layers=layers)

        return call.inner(rewritten(call.spec, row, call.spec.name)) if given else call

    def _lower(self, call: Call, args: list[Any], kwargs: dict[str, Any]) -> Any:
        lowering = self.session.registry.find(call.spec)
        assert lowering, "review.objections names a layer without one"
        is_formula = lowering.function.__module__ == lambdas.__name__ or call.kind == "EinsumDense"
        if (
            call.streams
            and is_formula
            and not keeps_steps_apart(
                lambda given: call.lower(lowering, given[0], dict(given[1])), [args, kwargs]
            )
        ):
            call.refuse_streaming()
        return call.lower(lowering, args, kwargs)

    def _wrapped(self, call: Call, args: list[Any], kwargs: dict[str, Any]) -> Any:
        outputs = [x for x, _ in self._layer(call, args, kwargs, [], None)]
        return outputs[0] if len(outputs) == 1 else outputs


def _is_inference(training: Any) -> bool:
    return training is None or (isinstance(training, int) and not training)


def _listed(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


def _guessed(value: Any, shape: Any) -> Any:
    """Past a layer that cannot be ported, the recorded shape lets the later ones be examined."""
    match shape:
        case [_, *sizes] if value is UNKNOWN and all(type(n) is int and n > 0 for n in sizes):
            return ops.placeholder(sizes)
    return value
