"""True answers: classes as text, as integers or as one-hot columns, or regression targets."""

import math
import re
from collections.abc import Sequence

import numpy as np

from core.data.arrays import sizes
from core.data.table import Table, folded
from core.errors import Refusal
from core.graph import evaluate
from core.network import Classifier, Label, Network

_MAX_TRIAL_ROWS = 64

type Answers = tuple[np.ndarray, Classifier | None]


def answer_width(network: Network) -> int:
    """How many columns the answers take when they are not one column of labels."""
    classifier = network.classifier
    return len(classifier.labels) if classifier else math.prod(sizes(network.outputs[0]))


def answers(
    table: Table, columns: Sequence[int], network: Network, inputs: Sequence[np.ndarray]
) -> Answers:
    """As `Samples.truth` and `Samples.classifier` describe them."""
    shape, classifier = sizes(network.outputs[0]), network.classifier
    # A Keras file does not say what it is for: logits may classify, and sigmoid units may not.
    open_minded = network.framework == "keras" and not network.options.classes
    if open_minded and not classifier and len(shape) == 1 and shape[0] > 1:
        classifier = Classifier("largest", tuple(range(shape[0])))
    if len(columns) == 1 and classifier:
        values, _ = table.parsed(columns[0])
        may_regress = open_minded and (shape == (1,) or not network.classifier)
        if not (may_regress and (values != np.floor(values))[~np.isnan(values)].any()):
            truth = _labelled(table, columns[0], classifier)
            if _may_count_from_one(values, truth, classifier, network):
                _require_zero_based(truth, classifier, network, inputs)
            return truth, classifier
    values = table.numbers(columns)
    for row, at in np.argwhere(np.isnan(values))[:1]:
        raise table.missing(row, columns[at])
    if classifier and len(columns) == len(classifier.labels):
        marks = values[:, _class_order(table, columns, classifier.labels)]
        is_binary = ((marks == 0) | (marks == 1)).all(1)
        is_single = is_binary & (marks.sum(1) == 1)
        if is_single.all():
            return marks.argmax(1), classifier
        if classifier.rule == "multilabel" and is_binary.all():
            return marks == 1, classifier
        if not open_minded or (network.classifier and is_binary.all()):
            row = table.cells.index[
                np.argmin(is_binary if classifier.rule == "multilabel" else is_single)
            ]
            raise Refusal(
                f"row {row} is not one-hot: one 1, and 0 for the other classes. Correct it."
            )
    if len(columns) != math.prod(shape):
        raise Refusal(
            f"--label names {len(columns)} columns, but the model's answer has "
            f"{answer_width(network)}. Name them all, separated by commas."
        )
    return values.reshape(-1, *shape), None


def _labelled(table: Table, column: int, classifier: Classifier) -> np.ndarray:
    """A cell names its class by its text, by its value or, if no class is a number, by position."""
    labels = classifier.labels
    codes, _ = table.cells[column].factorize(use_na_sentinel=False)
    _, rows = np.unique(codes, return_index=True)
    distinct = Table(table.cells[[column]].iloc[rows], {}, (), table.decimal, table.grouping)
    values = [_number(label) for label in labels]
    if all(map(math.isnan, values)):
        values = list(range(len(labels)))
    spellings = [str(label).strip() for label in labels]
    loosely = list(map(folded, spellings))
    chosen = []
    for row, text, value in zip(
        rows, distinct.text(column), distinct.parsed(column)[0], strict=True
    ):
        ways: list[tuple[Sequence[object], object]]
        ways = [(spellings, text), (values, value), (loosely, folded(text))]
        if found := [known.index(key) for known, key in ways if known.count(key) == 1]:
            chosen.append(found[0])
        elif not text:
            raise table.missing(row, column)
        else:
            nameless = labels == tuple(range(len(labels))) and math.isnan(value)
            raise Refusal(
                f"{table.place(row, column)} holds {text[:60]!r}, which is none of the model's "
                f"classes: {', '.join(spellings[:12])}{', ...' * (len(labels) > 12)}. "
                + (
                    "Name them in the model's order with --classes."
                    if nameless
                    else f"If the labels count from 1, {_suggest_numbering(labels)}."
                    if value == len(labels) and values == list(range(len(labels)))
                    else "Check --label."
                )
            )
    return np.asarray(np.take(chosen, codes))


def _may_count_from_one(
    values: np.ndarray, truth: np.ndarray, classifier: Classifier, network: Network
) -> bool:
    """Whether the labels were taken for indices from 0, although none of them is 0."""
    labels = classifier.labels
    if not (values == truth).all() or not truth.all():
        return False
    if all(math.isnan(_number(label)) for label in labels):
        return True
    # A Keras file does not record its classes. One sigmoid unit is trained on 0 and 1.
    is_unnamed = network.framework == "keras" and not network.options.classes
    return is_unnamed and classifier.rule != "threshold"


def _require_zero_based(
    truth: np.ndarray, classifier: Classifier, network: Network, inputs: Sequence[np.ndarray]
) -> None:
    """Passes only if the model's own predictions rule out that the labels count from 1."""
    if network.graph:
        rows = slice(None, None, math.ceil(len(truth) / _MAX_TRIAL_ROWS))
        with np.errstate(all="ignore"):
            predicted = classifier.choose(evaluate(network.graph, [x[rows] for x in inputs])[0])
            from_zero, from_one = ((predicted == truth[rows] - base).sum() for base in (0, 1))
            if from_zero >= max(5, len(predicted) * 2 / 3, 4 * from_one):
                return
    raise Refusal(
        f"the labels run from {truth.min()} to {truth.max()} and the model has "
        f"{len(classifier.labels)} classes, so it is ambiguous whether they count from 0 or from "
        f"1. Add a sample of the first or last class, or {_suggest_numbering(classifier.labels)}."
    )


def _suggest_numbering(labels: Sequence[Label]) -> str:
    if isinstance(labels[0], str):
        return "write the class names instead"
    numbers = ",".join(str(number) for number in range(1, len(labels) + 1)[:12])
    return f"list the classes in the model's order, as in --classes {numbers}" + ",..." * (
        len(labels) > 12
    )


def _number(label: Label) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan


def _class_order(table: Table, columns: Sequence[int], labels: Sequence[Label]) -> list[int]:
    """Columns such as "species_setosa" go by name, and others by position."""
    titles = [table.header.get(column, "") for column in columns]
    positions = list(range(len(labels)))
    matches = [_find_class_columns(titles, str(label)) for label in labels]
    readings = [matches]
    if list(labels) == positions:
        readings.append([_find_class_columns(titles, str(index + 1)) for index in positions])
    for reading in readings:
        order = [match[0] for match in reading if len(match) == 1]
        if sorted(order) == positions:
            return order
    for index, (label, match) in enumerate(zip(labels, matches, strict=True)):
        if match and index not in match and list(labels) != positions:
            raise Refusal(
                f"column {titles[match[0]]!r} names the class {label!r}, but the label columns do "
                "not name every class once. End each column's name in its class."
            )
    return positions


def _find_class_columns(titles: Sequence[str], label: str) -> list[int]:
    """The closest matches: "a_not_spam" is only a further match for "spam" beside "a_spam"."""
    if label in titles:
        return [titles.index(label)]
    pattern = rf"(.*\W)?{re.escape(folded(label))}"
    matches = [index for index, title in enumerate(titles) if re.fullmatch(pattern, folded(title))]
    shortest = min((len(titles[index]) for index in matches), default=0)
    return [index for index in matches if len(titles[index]) == shortest]
