"""Where the program has asked its BLAS for particular bits, or relies on them, it gets those."""

import os
import platform
import sys

import pytest
from harness import CLIENTS, HELPERS, ONE_BLAS_THREAD, REFERENCE_BLAS, sanitizer_runtime, steps

ROUNDS = 3
PROBLEMS = 21 * ROUNDS + 1
FLOAT_MODE = "the program changed the floating-point mode"


def same_bits(machine, library, mode, env=None):
    program = [sys.executable, CLIENTS / "same_bits.py", library, mode, ROUNDS]
    env = {**ONE_BLAS_THREAD, **(env or {})}
    outcome = machine.run(program, env=env)
    assert outcome.stdout == machine.plain(program, env=env).stdout
    assert set(outcome.routes) == {"cpu"}
    return outcome


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes are numbered as on x86")
@pytest.mark.parametrize(
    "mode", ["upward", "downward", "toward-zero", "flush-to-zero", "denormals-are-zero"]
)
def test_a_floating_point_mode_keeps_calls_on_the_cpu(calibrated, mode):
    outcome = same_bits(calibrated("gpu" if "ward" in mode else "small"), "libopenblas.so.0", mode)
    assert outcome.counts(reason=FLOAT_MODE)["dgemm"] == PROBLEMS
    assert outcome.counts(reason=FLOAT_MODE)["dsyrk"] == PROBLEMS
    assert outcome.counts(reason=FLOAT_MODE)["dgetrf"] >= 1


def test_the_mode_counts_after_a_route_has_settled(routed):
    program = steps("multiply 8 300 multiply 200 3 upward bits 8 bits 200")
    outcome = routed.run(program, env=ONE_BLAS_THREAD)
    assert outcome.stdout == routed.plain(program, env=ONE_BLAS_THREAD).stdout
    assert outcome.counts(reason=FLOAT_MODE)["dgemm"] >= 1 + (routed.route in ("small", "gpu"))


def test_an_output_that_is_also_an_input_stays_on_the_cpu(routed):
    outcome = same_bits(routed, "libopenblas.so.0", "in-place")
    assert outcome.counts() == dict.fromkeys(["dgemm", "dsyrk", "dtrsm"], PROBLEMS)


def test_a_product_in_place_is_seen_after_its_route_has_settled(calibrated):
    outcome = calibrated("small").run(steps("multiply 8 300 in-place 8"))
    assert outcome.counts(reason="the output overlaps an input") == {"dgemm": 1}


@pytest.mark.parametrize("route", ["auto", "small", "gpu"])
@pytest.mark.parametrize("is_real", [False, True], ids=["stand-in", "mkl"])
def test_mkl_cbwr_is_honoured(calibrated, route, is_real):
    library = os.getenv("MKL_LIBRARY") if is_real else HELPERS / "libfront_mkl.so"
    if not library:
        pytest.skip("MKL_LIBRARY names no libmkl_rt.so")
    env = {"MKL_CBWR": "COMPATIBLE", "MKL_NUM_THREADS": 1, "FRONT_BACKEND": "libopenblas.so.0"}
    outcome = same_bits(calibrated(route), library, "default", env)
    assert outcome.counts(reason="the BLAS was asked for reproducible results")["dgemm"] == PROBLEMS


@pytest.mark.parametrize("route", ["auto", "small", "gpu"])
def test_a_thread_with_32_kib_of_stack(calibrated, route):
    """A side of 128 makes the small kernels pack their largest panel."""
    kib = 256 if sanitizer_runtime() else 32
    outcome = calibrated(route).run(steps(f"stack 128 4 {kib}"), env=REFERENCE_BLAS)
    assert outcome.counts() == {"dgemm": 4}
