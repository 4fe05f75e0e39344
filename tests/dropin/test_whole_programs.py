"""The benchmark of whole programs, at a small scale. Its times mean nothing here."""

import json
import math
import statistics
import sys

import pytest
from harness import sanitizer_runtime
from whole_programs import (
    FOLDER,
    LOOSER,
    SOURCES,
    TOLERANCE,
    Row,
    compare,
    judge_predictions,
    port_of,
)

DRIVER = [sys.executable, FOLDER.parent / "headline.py", "programs", "--output=results"]


# NumPy and SciPy stand in for CuPy.
STAND_INS = {
    "cupy.py": "from numpy import *\nasnumpy = asarray",
    "cupyx/scipy/linalg.py": "from scipy.linalg import solve_triangular",
    "cupyx/scipy/special.py": "from scipy.special import gammaln",
}


def result_in(machine):
    return json.loads((machine.folder / "results/programs.json").read_text())["programs"]


def assert_ports_agree(machine, result):
    (machine.folder / "cupyx/scipy").mkdir(parents=True)
    for path, text in STAND_INS.items():
        (machine.folder / path).write_text(text)
    env = {"PYTHONPATH": machine.folder, "OMP_NUM_THREADS": 1}
    for name, row in result["rows"].items():
        ported = machine.plain(port_of(name, result["scale"]), env=env).stdout
        compare(row["plain_output"], ported, LOOSER.get(name, TOLERANCE), f"in {name}'s port")


@pytest.mark.long
@pytest.mark.parametrize("part", range(3))
def test_each_program_is_seen_and_gives_its_plain_results_as_does_its_port(calibrated, part):
    machine, names = calibrated("native"), list(SOURCES)[part::3]
    output = machine.plain([*DRIVER, "--scale=0.08", "--costliest=2", *names]).stdout
    result = result_in(machine)
    assert list(result["rows"]) == names
    ratios = [row["plain"][0] / row["breakeven"][0] for row in result["rows"].values()]
    assert result["least"] == min(ratios)
    assert result["geometric_mean"] == pytest.approx(statistics.geometric_mean(ratios))
    for name in names:
        assert min(result["rows"][name]["peak_bytes"].values()) > 1 << 20
        account = json.loads((machine.folder / f"results/accounts/{name}.1.json").read_text())
        (share,) = result["rows"][name]["blas_share"]
        # Sampled times that run high are cut to the wall time.
        is_sampled = any(row["sampled"] for row in account["calls"])
        assert 0 < share < 1 or (is_sampled and share == pytest.approx(1))
        costliest = max(account["calls"], key=lambda row: row["seconds"])
        assert costliest["routine"] in output.partition(f"\n{name} ")[2].splitlines()[2]
    if not sanitizer_runtime():
        assert_ports_agree(machine, result)


def test_a_program_that_differs_under_run_fails_the_benchmark(calibrated):
    machine = calibrated("native")
    (machine.folder / "sitecustomize.py").write_text(
        "import os, sys, numpy\n"
        "if 'BREAKEVEN_ACCOUNT' in os.environ:\n"
        "    numpy.angle = lambda z, angle=numpy.angle: 1.00001 * angle(z)\n"
    )
    words = [*DRIVER, "--scale=0.05", "--pairs=2", "chern_number", "kalman"]
    outcome = machine.plain(words, status=1, env={"PYTHONPATH": machine.folder})
    assert "FAILED: Chern number is" in outcome.stdout
    result = result_in(machine)
    assert list(result["failures"]) == ["chern_number"]
    assert len(result["rows"]["kalman"]["breakeven"]) == 2
    assert "geometric_mean" not in result


def test_a_port_that_differs_is_reported(calibrated):
    machine = calibrated("native")
    words = [*DRIVER, "--scale=0.05", "--ports", "chern_number", "purification"]
    (machine.folder / "cupy.py").write_text("from numpy import *\nangle = imag")
    output = machine.plain(words, env={"PYTHONPATH": machine.folder}).stdout
    assert "THE PORT FAILED: Chern number is" in output
    result = result_in(machine)
    assert [len(row["port"]) for row in result["rows"].values()] == [0, 1]
    assert "ports_geometric_mean" not in result


def test_results_agree_within_a_relative_tolerance():
    difference = compare("a b 1e-20\nc 0\n", "a b 1.0000001e-20\nc 0\n", 1e-6)
    assert math.isclose(difference, 1e-7, rel_tol=1e-6)


@pytest.mark.parametrize(
    ("plain", "ours"),
    [
        ("a 1e-20", "a 1.00001e-20"),
        ("a 1", "a nan"),
        ("a nan", "a 1"),
        ("a nan", "a nan"),
        ("a inf", "a inf"),
        ("a 1\nb nan", "a 1\nb nan"),
        ("a 1", "b 1"),
        ("a 1\nb 2", "a 1"),
        ("", ""),
    ],
)
def test_results_that_do_not_agree(plain, ours):
    with pytest.raises(ValueError, match="under run"):
        compare(plain, ours, 1e-6)


@pytest.mark.parametrize(
    ("errors", "is_met"),
    [((0, -0.1, 0.39), True), ((0, 0.1, -0.41), False), ((0, 0.3, 0.3), False)],
)
def test_predictions_are_judged_by_their_median_and_their_worst(errors, is_met):
    rows = {
        str(i): Row(breakeven=[1], predicted_ranges=[(0.8 + e, 1.2 + e)], prediction_error=e)
        for i, e in enumerate(errors)
    }
    verdict = judge_predictions(rows)
    assert verdict["is_met"] == is_met
    assert verdict["share_in_range"] == sum(abs(error) < 0.2 for error in errors) / 3
