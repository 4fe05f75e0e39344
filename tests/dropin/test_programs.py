"""Real programs give the same answers under `run`, and their calls appear in the report."""

import sys

import pytest
from harness import CLIENTS, HELPERS, REFERENCE_BLAS, sanitizer_runtime

GEMMS = ["sgemm", "dgemm", "cgemm", "zgemm"]
NUMPY_PROGRAM = CLIENTS / "through_numpy.py"
NUMPY_CALLS = {**dict.fromkeys(GEMMS, 3), "sgemm": 4}


def same_as_plain(machine, program, **options):
    outcome = machine.run(program, **options)
    assert outcome.stdout
    assert outcome.stdout == machine.plain(program, **options).stdout
    return outcome


def test_fortran(routed):
    outcome = same_as_plain(routed, [HELPERS / "client_fortran"])
    routed.expect(outcome, dict.fromkeys(GEMMS, 3))


def test_numpy_wheel(routed):
    routed.expect(same_as_plain(routed, [sys.executable, NUMPY_PROGRAM]), NUMPY_CALLS)


def test_scipy_wheel(routed):
    routed.expect(same_as_plain(routed, [sys.executable, NUMPY_PROGRAM, "scipy"]), NUMPY_CALLS)


@pytest.mark.parametrize("route", ["auto", "cpu", "small", "gpu"])
def test_debian_numpy(calibrated, route):
    machine = calibrated(route)
    machine.expect(same_as_plain(machine, ["/usr/bin/python3", NUMPY_PROGRAM]), NUMPY_CALLS)


def test_single_precision_is_not_tf32(gpu):
    size = "small" if sanitizer_runtime() and not gpu.is_cuda else "large"
    gpu.expect(gpu.run([sys.executable, NUMPY_PROGRAM, size]), NUMPY_CALLS)


@pytest.mark.parametrize("route", ["auto", "small", "gpu"])
def test_lapack_calls_back_into_blas(calibrated, route):
    source = """
import ctypes
import numpy as np
a = np.random.default_rng(1).standard_normal((300, 300))
h, tau, work, info = a.copy(), np.zeros(300), np.zeros(30000), np.ones(1, np.int32)
n, one, length = (np.array(size, np.int32) for size in (300, 1, len(work)))
arguments = n, one, n, h, n, tau, work, length, info
ctypes.CDLL("liblapack.so.3").dgehrd_(*(ctypes.c_void_p(x.ctypes.data) for x in arguments))
assert abs((np.tril(h, 1) ** 2).sum() / (a**2).sum() - 1) < 1e-12
"""
    outcome = calibrated(route).run(["/usr/bin/python3", "-c", source])
    assert outcome.counts(**({} if route == "auto" else {"route": route}))["dgemm"] > 0
    (watched,) = (row for row in outcome.report["calls"] if row["routine"] == "dgehrd")
    assert (watched["count"], watched["route"]) == (1, "cpu")
    assert outcome.report["blas_seconds"] == pytest.approx(watched["seconds"], rel=0.01)
    if route == "gpu":
        assert watched["nested_predicted_saved_seconds"] != 0


@pytest.mark.parametrize("blas", [{}, REFERENCE_BLAS], ids=["system", "reference"])
def test_bad_arguments_reach_the_programs_xerbla(routed, blas):
    outcome = same_as_plain(routed, [HELPERS / "client_bad_arguments"], env=blas)
    *complaints, calls = outcome.stdout.splitlines()
    assert len(complaints) == int(calls)
    assert outcome.routes == {"cpu": int(calls)}
