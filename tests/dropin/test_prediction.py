"""`run --profile`. The programs' own times vary, so these tests check how they are added up."""

import json
import sys

import pytest
from harness import BUILD, HELPERS, ONE_BLAS_THREAD, steps

SHIPPED = BUILD / "share/breakeven/profiles/h100.json"
MATRIX_BYTES = 8 * 1500**2


@pytest.fixture
def predict(machine):
    """By default with an H100 that starts at once, beside a CPU that keeps every call."""
    profile = json.loads(SHIPPED.read_text())
    profile["machine"]["gpu"]["start_seconds"] = 1e-9
    (machine.folder / "ready.json").write_text(json.dumps(profile))

    def run(program, profile="ready.json", route="cpu"):
        if isinstance(program, str):
            program = [sys.executable, "-c", f"import numpy as np\n{program}"]
        machine.route = route
        outcome = machine.run(program, f"--profile={profile}", env=ONE_BLAS_THREAD)
        report, details = outcome.report, outcome.report["prediction"]
        least, most = details["least_wall_seconds"], details["most_wall_seconds"]
        assert 0 < least <= report["predicted_wall_seconds"] <= most
        assert details["text"] in outcome.stderr
        return outcome

    return run


def saving(outcome):
    return outcome.report["wall_seconds"] - outcome.report["predicted_wall_seconds"]


def test_only_the_moved_calls_change_the_wall_time(predict, machine):
    outcome = predict(steps("multiply 600 5 multiply 8 1000"))
    details = outcome.report["prediction"]
    large = max(outcome.report["calls"], key=lambda row: row["seconds"])
    assert outcome.routes == {"cpu": 1005}
    assert (details["calls"], details["bound"]) == (5, False)
    assert details["seconds_here"] == pytest.approx(large["seconds"], rel=1e-3)
    assert saving(outcome) == pytest.approx(large["seconds"] - details["gpu_seconds"], rel=1e-3)
    assert "A prediction, not a measurement: with NVIDIA H100" in outcome.stderr
    (stored,) = machine.folder.glob("report-*.json")
    assert details["text"] in machine.command("report", stored).stdout


def test_a_moved_call_takes_what_explain_says(predict, machine):
    details = predict(steps("multiply 600 1")).report["prediction"]
    profile = json.loads((machine.folder / "ready.json").read_text())
    profile["blas"]["threads"] = 1
    (machine.folder / "alone.json").write_text(json.dumps(profile))
    words = ["dgemm", "600", "600", "600", "--profile=alone.json", "--gpu=ready.json"]
    machine.command("explain", *words, "--json=answer.json")
    answer = json.loads((machine.folder / "answer.json").read_text())
    assert details["gpu_seconds"] == pytest.approx(answer["seconds"]["gpu"], rel=1e-3)


def test_a_program_of_small_calls_gains_nothing(predict):
    outcome = predict(steps("multiply 16 1000"), route="auto")
    assert saving(outcome) == 0
    assert "None of its calls would go to that GPU" in outcome.stderr


def test_no_call_is_moved_before_the_gpu_has_started(predict, machine):
    machine.command("explain", "dgemm", "9", "9", "9", "--profile=h100", "--json=answer.json")
    start = json.loads((machine.folder / "answer.json").read_text())["gpu"]["start_seconds"]
    report = predict(steps("multiply 1000 20"), profile="h100").report
    assert report["prediction"]["calls"] > 0
    assert report["predicted_wall_seconds"] > 0.9 * start


@pytest.mark.parametrize(("change", "least", "most"), [("pass", 30, 39), ("a += 1", 0, 0)])
def test_an_unchanged_matrix_is_reused(predict, change, least, most):
    program = f"a = np.random.rand(1500, 1500)\nfor _ in range(40):\n a @ a[0].copy(); {change}"
    reused_bytes = predict(program).report["prediction"]["reused_bytes"]
    assert least <= reused_bytes / MATRIX_BYTES <= most


def test_numpys_copies_belong_to_the_call_and_its_inner_calls_vanish(predict):
    outcome = predict("np.linalg.eigh(np.random.rand(700, 700))")
    details = outcome.report["prediction"]
    (outer,) = (row for row in outcome.report["calls"] if row["routine"] == "dsyevd")
    assert (details["calls"], outer["count"]) == (1, 1)
    assert any(row["nested_seconds"] > 0 for row in outcome.report["calls"])
    assert details["seconds_here"] == pytest.approx(outer["seconds"], rel=1e-3)


def test_an_ill_conditioned_svd_takes_the_gpu_longer(predict):
    plain, graded = (
        predict(f"np.linalg.svd(np.random.rand(500, 500) * np.logspace(0, {power}, 500))").report[
            "prediction"
        ]
        for power in (0, -12)
    )
    assert plain["calls"] == graded["calls"] == 1
    assert graded["gpu_seconds"] > 2 * plain["gpu_seconds"]


def test_a_problem_that_the_gpu_would_give_back_gains_nothing(predict):
    outcome = predict("import scipy.linalg.lapack as l\nl.dgetrf(np.ones((900, 900)))")
    assert outcome.report["prediction"]["calls"] == 0
    assert saving(outcome) < 0


def test_child_processes_are_counted(predict):
    client = HELPERS / "client_steps"
    outcome = predict(["sh", "-c", f"'{client}' multiply 600 2; '{client}' multiply 600 3"])
    details = outcome.report["prediction"]
    assert details["calls"] == 5
    assert saving(outcome) == pytest.approx(details["seconds_here"] - details["gpu_seconds"], 1e-3)


def test_threads_side_by_side_save_their_time_once(predict):
    outcome = predict(steps("threads 600 4 2"))
    details, concurrency = outcome.report["prediction"], outcome.report["concurrency"]
    assert details["calls"] == 8
    summed = details["seconds_here"] - details["gpu_seconds"]
    assert saving(outcome) == pytest.approx(summed / concurrency, rel=1e-3)


def test_this_machines_own_gpu_is_still_used(predict):
    outcome = predict(steps("multiply 600 3"), route="gpu")
    assert outcome.routes == {"gpu": 3}
    assert outcome.report["prediction"]["calls"] == 3


def test_a_data_sheet_gives_a_bound(predict):
    outcome = predict(steps("multiply 1000 10"), profile="fp64=60,fp32=60,link=64")
    report, details = outcome.report, outcome.report["prediction"]
    assert details["bound"]
    assert details["least_wall_seconds"] == report["predicted_wall_seconds"]
    assert "A bound from a data sheet" in outcome.stderr
    assert "would take at least" in outcome.stderr


def test_without_the_option_nothing_is_predicted(machine):
    assert not {"prediction", "predicted_wall_seconds"} & machine.run(["true"]).report.keys()


@pytest.mark.parametrize(("profile", "cause"), [("a100", "h100"), ("fp64=1,link=9", "lacks fp32")])
def test_a_bad_profile_is_refused_before_the_program_starts(machine, profile, cause):
    outcome = machine.command("run", f"--profile={profile}", "--", "echo", "ran", status=2)
    assert cause in outcome.only_line()
