"""The benchmark of `explain`, at a small scale. Its times mean nothing here."""

import json
import sys

import pytest
from harness import ROUTINES
from predictions import draw_cases, judge
from whole_programs import FOLDER


def test_every_served_routine_is_drawn():
    assert {case.routine for case in draw_cases(1)} == {*ROUTINES, "sgemm", "dgemm"}


def test_calls_are_timed_and_predicted(machine):
    words = ["explain", "--output=results", "--scale=0.01", "--seconds=1e-5", "dge[lm]*"]
    output = machine.plain([sys.executable, FOLDER.parent / "headline.py", *words]).stdout
    result = json.loads((machine.folder / "results/explain.json").read_text())["explain"]
    for route in "cpu", "gpu":
        names = result["measured"][route].keys()
        assert names == result["predicted"][route].keys() == result["measured_again"][route].keys()
        assert {name.split(":")[0] for name in names} == {
            "dgemm",
            "dgemv",
            "dgels",
            "dgelsd",
            "dgelss",
        }
        assert f"{route}: median error {result['summary'][route]['median_error']:.1%}" in output


@pytest.mark.parametrize(
    ("predicted", "again", "is_met"), [(1.05, 1, True), (1.2, 1, False), (1.5, 1.6, True)]
)
def test_an_error_passes_within_the_goal_or_the_scatter(predicted, again, is_met):
    verdict = judge("gpu", *({"a": seconds, "b": 2 * seconds} for seconds in (predicted, 1, again)))
    assert verdict["is_met"] == is_met
    assert verdict["scatter"] == pytest.approx(again - 1)
