import csv
import io
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from core.report import TargetReport, html, tables, terminal
from core.report.figures import COLOURS
from core.report.scales import covering
from core.report.sections import sections
from core.report.verdicts import verdicts
from tests.fakes import ODD
from tests.report.sample import full_report

REPORT = full_report()
FIGURES = {figure.title: figure for each in sections(REPORT).values() for figure in each}


def test_verdicts_say_with_what_by_how_much_and_how_much_faster():
    cpp, mex, java = verdicts(REPORT)
    assert cpp.text == (
        "Agrees with keras 3.16.0: error 7.0e-08 (limit 1.0e-04), 0 of 154 labels changed."
        " 2,000× faster for one sample, 100× faster in batches of 256."
    )
    assert (cpp.tone, mex.tone, java.tone) == ("good", "bad", "bad")
    assert f"The first layer to diverge is {ODD[3]}." in java.text
    assert "2× slower in batches of 256" in java.text


def test_charts_hold_the_reports_figures():
    bars = FIGURES["Time for one sample"]
    assert [series.x for series in bars.series] == [(4e-2,), (1e-4,), (5e-8,), (1e-6,)]
    assert (bars.series[2].colour, bars.series[2].texts) == (
        COLOURS["cpp"],
        ("50 ns, 2,000× faster",),
    )
    assert FIGURES["Throughput"].series[2].y == pytest.approx((2e7, 5e7, 1e8))
    errors = FIGURES["Distribution of errors"]
    assert (errors.limit.value, errors.series[0].y) == (1e-4, (0, 3, 3, 90, 90, 11, 11, 0))
    assert FIGURES["Confusion matrix: Original, C++, Java"].counts[1] == (2, 50, 3)


def test_an_unchecked_report_shows_no_empty_figure():
    report = replace(REPORT, reference=None, targets={"cpp": TargetReport("built", "", "g++")})
    assert list(sections(report)) == ["Builds"]


def test_csv_holds_raw_figures_and_no_formula():
    assert '"C++",5e-08,"C++"' in FIGURES["Time for one sample"].csv()
    figures = [*FIGURES.values(), tables.layer_table(REPORT.model)]
    cells = {c for f in figures for row in csv.reader(io.StringIO(f.csv())) for c in row}
    assert {"'=1+1", ODD[0], ODD[5]} <= cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    tags, attributes, texts = [], set(), []

    class Page(HTMLParser):
        handle_data = staticmethod(texts.append)

        def handle_starttag(self, tag, attrs):
            tags.append(tag)
            attributes.update(dict(attrs))

    html.write(REPORT, tmp_path / "r.html")
    Page().feed((tmp_path / "r.html").read_text("utf-8"))
    assert "script" not in tags
    assert not attributes & {"src", "href"}
    assert tags.count("svg") == 9
    assert {*FIGURES, ODD[3], ODD[7]} <= set(texts)


def test_the_terminal_obeys_nothing_in_a_name(capsys):
    terminal.print_model(REPORT.model)
    terminal.print_report(REPORT)
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert ODD[7] in printed
    assert verdicts(REPORT)[0].text in printed


@pytest.mark.parametrize(
    ("values", "log", "ticks"),
    [
        ([0, 0.961], False, (0, 0.2, 0.4, 0.6, 0.8, 1)),
        ([1, 3], False, (1, 2, 3)),
        ([0.0], False, (-1, -0.5, 0, 0.5, 1)),
        ([3e-8, 2e-6], True, (1e-8, 1e-7, 1e-6, 1e-5)),
        ([1], True, (1, 10)),
    ],
)
def test_scales_end_at_round_values(values, log, ticks):
    assert covering(values, log).ticks == pytest.approx(ticks)
