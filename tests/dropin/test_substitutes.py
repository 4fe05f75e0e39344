"""When gesdd and syevd stand in for gesvd and syev. The exam in exam/ judges their accuracy."""

import sys

import pytest
from harness import CLIENTS, HELPERS, ONE_BLAS_THREAD, library_of_wheel

BOTH = {"dgesvd": 1, "dsyev": 1}
ACCURATE = "graded, banded or extreme, and its own driver is more accurate"
FAILED = "the substitute had no memory, or failed its check"
WRONG_LAPACK = HELPERS / "libwrong_lapack.so"


def plain_and_under_run(machine, library, matrix="random", order=30, flags=(), **variables):
    program = [sys.executable, CLIENTS / "slow_drivers.py", library, matrix, order]
    env = {**ONE_BLAS_THREAD, **variables}
    return machine.plain(program, env=env), machine.run(program, *flags, env=env)


@pytest.mark.parametrize("flags", [[], ["--deterministic"]], ids=["learnt", "by-rule"])
def test_the_first_large_call_takes_it_and_is_counted_once(calibrated, flags):
    machine, env = calibrated("native"), {"CUDA_VISIBLE_DEVICES": ""}
    _, outcome = plain_and_under_run(machine, "libopenblas.so.0", order=300, flags=flags, **env)
    assert outcome.counts(route="substitute") == BOTH
    assert not {"dgesdd", "dsyevd"} & set(outcome.counts())
    rows = [row for row in outcome.report["calls"] if row["route"] == "substitute"]
    assert all(row["predicted_saved_seconds"] != 0 for row in rows)
    assert " substitute " in outcome.stderr


def test_it_also_stands_in_for_a_gpu_that_was_wrong(machine):
    """gesdd applies its reflectors with ormqr, where gesvd forms them with orgqr."""
    machine.scale_gpu(1e-3)
    _, outcome = plain_and_under_run(
        machine, "libopenblas.so.0", order=300, flags=["--deterministic"], SIM_WRONG=2
    )
    assert outcome.counts(reason="the GPU's result failed its check").items() >= BOTH.items()
    assert {"dormqr", "dorgqr"} & set(outcome.counts()) == {"dormqr"}


def test_the_cpu_route_keeps_the_programs_driver(calibrated):
    plain, outcome = plain_and_under_run(calibrated("cpu"), "libopenblas.so.0", order=130)
    assert outcome.stdout == plain.stdout


@pytest.mark.parametrize("matrix", ["graded rows", "graded columns", "bidiagonal", "huge"])
def test_the_more_accurate_driver_is_kept(calibrated, matrix):
    plain, outcome = plain_and_under_run(calibrated("substitute"), "libopenblas.so.0", matrix)
    assert outcome.stdout == plain.stdout
    assert outcome.counts(route="cpu", reason=ACCURATE) == BOTH


@pytest.mark.parametrize("fault", ["info", "nan", "value", "vector", "order", "length"])
def test_a_wrong_substitute_is_caught(calibrated, fault):
    plain, outcome = plain_and_under_run(calibrated("substitute"), WRONG_LAPACK, WRONG=fault)
    assert outcome.stdout == plain.stdout
    assert outcome.counts(route="cpu", reason=FAILED) == BOTH


def test_a_right_one_leaves_info_and_the_best_length(calibrated):
    plain, outcome = plain_and_under_run(calibrated("substitute"), WRONG_LAPACK, WRONG="none")
    assert outcome.counts(route="substitute") == BOTH
    for ours, theirs in zip(outcome.stdout.splitlines(), plain.stdout.splitlines(), strict=True):
        assert ours.split()[:2] == theirs.split()[:2]


def test_a_library_without_one(calibrated):
    plain, outcome = plain_and_under_run(calibrated("substitute"), HELPERS / "libpartial_lapack.so")
    assert outcome.stdout == plain.stdout
    assert set(outcome.routes) == {"cpu"}


def test_integers_of_64_bits(calibrated):
    library = [f"--library={library_of_wheel('numpy')}", "--names=scipy_?_64_", "--ilp64"]
    only = "--only=?@(gesvd|syev|heev)"
    outcome = calibrated("substitute").run_routines(only, *library, "--cases=8")
    assert len(outcome.counts(route="substitute")) == 8
