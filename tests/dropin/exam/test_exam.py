"""The one exam: every routine that is served, on hard matrices and every route, by residuals.

A new routine needs one function in a questions_FAMILY.py.
"""

import importlib
import json
import sys
from pathlib import Path

import pytest
from harness import (
    CLIENTS,
    HANG_SECONDS,
    ONE_BLAS_THREAD,
    ROUTINES,
    SMALL_LAPACK,
    Outcome,
    read_report,
)
from residual_tools import QUESTIONS, Case

for path in sorted(Path(__file__).parent.glob("questions_*.py")):
    importlib.import_module(path.stem)
FAMILIES = sorted({question.family for question in QUESTIONS})
SOLVERS = [family for family in FAMILIES if not family.startswith("level")]
DRIVERS = ["eigen_drivers", "general_eigen", "inverse", "least_squares", "svd"]
FAILED_CHECK = "the GPU's result failed its check"
# The values of SIM_WRONG.
WRONG = {"off": 1, "nan": 2, "vector": 3, "convention": 4, "repeated": 5}
# On a real GPU, for each routine.
MOST_FAILURES = {
    "eigen": 30,
    "eigen_drivers": 12,
    "general_eigen": 4,
    "least_squares": 4,
    "qr": 2,
    "svd": 8,
}


def routines_of(family):
    return {routine for q in QUESTIONS if q.family == family for routine in q.routines}


def answer(server, question, routine, label, size):
    """What is wrong, or None."""
    case = Case(server, routine, label, size)
    try:
        question.function(case, case.rounded(question.matrices[label](case, size)))
        case.expect("something is judged", case.marks > 1)
    except AssertionError as error:
        return f"{routine}, {label}, order {size}: {error}"
    return None


def examine(machine, family, sizes, only=None, env=None, flags=(), routines=None):
    """Returns the account, if all answers are right. The hard matrices have the first size."""
    report = machine.folder / "exam.json"
    run = [machine.build / "bin/breakeven", "run", "--device", machine.route, "--report", report]
    program = [*run, *flags, "--quiet", "--", sys.executable, "-S", CLIENTS / "call_server.py"]
    with machine.start(program, {**ONE_BLAS_THREAD, **(env or {})}, stderr=None) as server:
        faults = [
            answer(server, question, routine, label, size)
            for question in QUESTIONS
            if question.family == family
            for routine in question.routines
            if routines is None or routine in routines
            for label in only or question.matrices
            for size in (sizes if label == "random" else sizes[:1])
        ]
        server.communicate(timeout=HANG_SECONDS)
    assert faults
    assert not any(faults), "\n".join(filter(None, faults))
    assert server.returncode == 0
    return Outcome(0, "", "", read_report(report))


def test_every_routine_has_a_question():
    gemm = {f"{letter}gemm" for letter in "sdcz"}
    assert set().union(*map(routines_of, FAMILIES)) == {*ROUTINES, *gemm}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_cpu(calibrated, family):
    assert set(examine(calibrated("cpu"), family, [40, 1, 2]).routes) == {"cpu"}


@pytest.mark.parametrize("route", ["auto", "small", "hybrid"])
def test_the_other_routes_of_products(calibrated, route):
    outcome = examine(calibrated(route), "level_3", [40, 1, 2])
    assert route == "auto" or route in outcome.routes


@pytest.mark.parametrize("family", ["lu", "cholesky", "triangular"])
def test_the_small_route_of_solvers(calibrated, family):
    outcome = examine(calibrated("small"), family, [13, 1, 2, 32])
    assert set(outcome.counts(route="small")) >= routines_of(family) & set(SMALL_LAPACK)


@pytest.mark.parametrize(
    ("family", "stems"), [("svd", ["gesvd"]), ("eigen_drivers", ["syev", "heev"])]
)
def test_the_substitutes(calibrated, family, stems):
    routines = {routine for routine in routines_of(family) if routine[1:] in stems}
    outcome = examine(calibrated("substitute"), family, [60, 1, 2, 3, 19], routines=routines)
    served = outcome.counts(route="substitute")
    assert set(served) == routines
    assert min(served.values()) >= 5, served
    assert not outcome.counts(reason="the substitute had no memory, or failed its check")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_gpu(gpu, family):
    """cuSOLVER changes its ways with the order, and its faults show from a few hundred."""
    order = 333 if gpu.is_cuda and family in SOLVERS else 35 if family in DRIVERS else 70
    outcome = examine(gpu, family, [order, 1, 2, 19])
    served = outcome.counts(route="gpu")
    assert all(served.get(routine, 0) >= 9 for routine in routines_of(family)), served
    # Right results pass their check. cuSOLVER gives others: wrong eigenvectors, and where A has
    # rank one, a Q with errors of several hundred eps. LAPACK's geevx leaves a large A scaled.
    failed = outcome.counts(reason=FAILED_CHECK)
    most = (MOST_FAILURES if gpu.is_cuda else {"general_eigen": 1}).get(family, 0)
    assert all(failed.get(routine, 0) <= most for routine in routines_of(family)), failed


@pytest.mark.parametrize("family", SOLVERS)
@pytest.mark.parametrize("kind", WRONG)
def test_a_gpu_that_is_wrong(calibrated, family, kind):
    machine = calibrated("gpu")
    outcome = examine(machine, family, [20], only=["random"], env={"SIM_WRONG": WRONG[kind]})
    caught = outcome.counts(route="cpu", reason=FAILED_CHECK)
    assert bool(caught) == ("wrong" in machine.device_events())
    if kind == "off":
        assert set(caught) >= routines_of(family)


def test_lapack_reaches_the_gpu_under_automatic_routing(eager):
    """The first calls stay on the CPU, until they would have paid for loading cuSOLVER."""
    outcome = examine(eager, "eigen", [400, 400], only=["random"])
    assert set(outcome.counts(route="gpu")) & routines_of("eigen"), outcome.counts("reason")


@pytest.mark.parametrize("family", SOLVERS)
def test_every_solver_reaches_the_gpu_by_its_prediction(eager, family):
    """--deterministic believes the profile, even that the CPU is this slow. The small kernels count
    too, since a BLAS with other kernels than at the calibration is guessed from them."""
    for kind, groups in ("blas", ["one_thread", "all_threads"]), ("machine", ["small"]):
        path = eager.profile_path(kind)
        profile = json.loads(path.read_text())
        for curves in (curves for group in groups for curves in profile[kind][group].values()):
            for name, points in curves.items():
                curves[name] = [[work, seconds * 1e5] for work, seconds in points]
        path.write_text(json.dumps(profile))
    least = 512 if family == "inverse" else 128
    only = f"--only=@({'|'.join(routines_of(family))})"
    outcome = eager.run_routines(
        only,
        f"--least={least}",
        f"--largest={least + 9}",
        flags=["--deterministic"],
        env=ONE_BLAS_THREAD,
    )
    assert set(outcome.counts(route="gpu")) >= routines_of(family), outcome.counts("reason")
