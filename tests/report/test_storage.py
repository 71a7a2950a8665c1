import json
import random
from dataclasses import replace

import pytest

from core.errors import Refusal
from core.report import html, load, to_json
from tests.report.sample import full_report


def test_a_report_comes_back_whole_from_strict_json(tmp_path):
    text = to_json(full_report())
    stored = json.loads(text, parse_constant=pytest.fail)
    assert stored["format"] == 1
    assert stored["targets"]["cpp"]["speed"][0] == {"batch": 1, "seconds_per_sample": 5e-8}
    assert "accuracy" not in stored["targets"]["mex"]
    (tmp_path / "r.json").write_text(json.dumps(stored | {"a later key": 1}))
    assert load(tmp_path / "r.json") == full_report()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not a portgui report"),
        ("[" * 100_000, "not a portgui report"),
        ('{"class_name": "Sequential"}', "no format"),
        ('{"format": 1, "targets": {}}', "incomplete"),
        ('{"format": 1, "targets": {"cpp": {"status": "fine"}}}', "targets.cpp.status"),
        (to_json(replace(full_report(), format=2)), "format 2.*Update portgui"),
    ],
    ids=range(6),
)
def test_other_files_are_refused(tmp_path, text, said):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(Refusal, match=said):
        load(tmp_path / "r.json")


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_a_damaged_report_is_refused_or_can_be_shown(tmp_path, rounds=300):
    chance, text, shown = random.Random(1), to_json(full_report()), 0
    for _ in range(rounds):
        stored = json.loads(text)
        holder, key = chance.choice(list(places(stored)))
        holder[key] = chance.choice([None, [], {}, "", "NaN", -1, 0, 1e-320, 1e308, 10**400])
        (tmp_path / "r.json").write_text(json.dumps(stored))
        try:
            report = load(tmp_path / "r.json")
        except Refusal:
            continue
        html.write(report, tmp_path / "r.html")
        shown += 1
    assert 0 < shown < rounds
