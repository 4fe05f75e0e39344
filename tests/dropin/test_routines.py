"""Every routine but GEMM gives each library's own answers, through each of its names, and where
it is cut to fit or fails. The exam in exam/ judges their accuracy."""

import os
import sys
from pathlib import Path

import pytest
from harness import (
    CLIENTS,
    HELPERS,
    LEVEL_3,
    NETLIB,
    ONE_BLAS_THREAD,
    ROUTINES,
    library_of_wheel,
    through_ctypes,
)

LEVEL_3_GLOB = "?@(symm|hemm|syrk|herk|syr2k|her2k|trmm|trsm)"
FACTORISATIONS = "?@(getrf|gesv|getri|potrf|posv)"


def assert_routed(machine, outcome, routines, count):
    """Nested calls may add to what the program made."""
    taken = outcome.counts(**({"route": "gpu"} if machine.route == "gpu" else {}))
    assert all(taken.get(routine, 0) >= count for routine in routines), taken


@pytest.mark.parametrize(
    ("wheel", "names", "width"),
    [
        ("numpy", "scipy_?_64_", ["--ilp64"]),
        ("numpy", "scipy_cblas_?64_", ["--ilp64"]),
        ("scipy", "scipy_?_", []),
        ("scipy", "scipy_cblas_?", []),
    ],
)
def test_the_wheels_names_and_widths(gpu, wheel, names, width):
    only, routines = (LEVEL_3_GLOB, LEVEL_3) if "cblas" in names else ("*", ROUTINES)
    flags = [f"--library={library_of_wheel(wheel)}", f"--names={names}", f"--only={only}", *width]
    assert_routed(gpu, gpu.run_routines(*flags), routines, 1)


def test_pivots_have_the_width_of_the_callers_library(calibrated):
    callers = [HELPERS / f"libcaller_lapack_{width}.so" for width in ("lp64", "ilp64")]
    outcome = calibrated("gpu").run(through_ctypes("pivots", callers[0], 32, callers[1], 64))
    assert outcome.counts(route="gpu") == {"dgetrf": 4}


def test_the_reference_cblas_is_counted_once(forced):
    flags = [f"--library={NETLIB / 'libblas.so.3'}", "--names=cblas_?", f"--only={LEVEL_3_GLOB}"]
    assert forced.run_routines(*flags).counts() == dict.fromkeys(LEVEL_3, 1)


@pytest.mark.parametrize("route", ["auto", "small"])
def test_small_syrk(calibrated, route):
    outcome = calibrated(route).run_routines("--only=?syrk", "--largest=40", "--cases=300")
    assert sum(outcome.counts().values()) == 1200
    assert set(outcome.counts(route="small")) == {f"{letter}syrk" for letter in "sdcz"}


def test_matrices_that_cross_in_several_steps(gpu):
    flags = ["--least=520", "--largest=600"] if gpu.is_cuda else ["--least=260", "--largest=280"]
    only = "[dc]*" if gpu.is_cuda else "s@(syrk|trsm|posv|syevd)"
    outcome = gpu.run_routines(*flags, f"--only={only}")
    assert set(outcome.routes) == {"gpu"}


def test_level_3_is_cut_to_fit(gpu):
    flags = [f"--only={LEVEL_3_GLOB}", "--least=100", "--largest=150", "--cases=2"]
    outcome = gpu.run_routines(*flags, flags=["--device-memory=96KiB"])
    assert outcome.counts(route="gpu") == outcome.counts() == dict.fromkeys(LEVEL_3, 2)


def test_lapack_that_does_not_fit_stays_on_the_cpu(gpu):
    flags = ["--only=d@(getrf|potrf)", "--least=150", "--largest=150"]
    outcome = gpu.run_routines(*flags, flags=["--device-memory=96KiB"])
    assert outcome.counts(route="cpu") == {"dgetrf": 1, "dpotrf": 1}


@pytest.mark.parametrize("number", ["nan", "inf"])
def test_numbers_that_are_not_finite_reach_what_they_should(gpu, number):
    """The reference BLAS multiplies by no zero of its own, so it shows what that is."""
    flags = [f"--library={NETLIB / 'libblas.so.3'}", f"--only={LEVEL_3_GLOB}", "--cases=2"]
    gpu.run_routines(*flags, f"--spoil={number}")


@pytest.mark.parametrize("number", ["nan", "inf", "0", "-1"])
def test_factorisations_fail_as_on_the_cpu(gpu, number):
    outcome = gpu.run_routines(
        f"--only={FACTORISATIONS}", "--least=9", "--cases=3", f"--spoil={number}"
    )
    assert outcome.counts(route="cpu")["dpotrf"] >= 3
    if number in ("nan", "inf"):
        assert set(outcome.routes) == {"cpu"}


def test_empty_sizes_get_the_librarys_answers(gpu):
    """LAPACK sets results even then, such as a rank of 0 and an rcond of 1. Its gelsd refuses
    nrhs = 0."""
    outcome = gpu.run_routines("--only=!(?gelsd)", "--least=0", "--largest=1", "--cases=4")
    assert {"dgesdd", "zgelss"} <= set(outcome.counts(reason="nothing to compute"))


@pytest.mark.skipif(not os.getenv("MKL_LIBRARY"), reason="MKL_LIBRARY names no libmkl_rt.so")
@pytest.mark.parametrize("names", ["?_", "?_64_", "cblas_?", "cblas_?_64"])
@pytest.mark.parametrize("route", ["auto", "gpu"])
def test_mkl(calibrated, route, names):
    only, routines = (LEVEL_3_GLOB, LEVEL_3) if "cblas" in names else ("*", ROUTINES)
    flags = [f"--library={os.environ['MKL_LIBRARY']}", f"--names={names}", f"--only={only}"]
    machine = calibrated(route)
    assert_routed(
        machine, machine.run_routines(*flags, *["--ilp64"] * ("64" in names)), routines, 1
    )


@pytest.mark.parametrize("variable", ["MKL_LIBRARY", "FLEXIBLAS_LIBRARY", "LBT_LIBRARY"])
@pytest.mark.parametrize("route", ["cpu", "gpu"])
def test_a_library_that_loads_another_counts_once(calibrated, route, variable):
    if not os.getenv(variable):
        pytest.skip(f"{variable} names no library")
    program = [sys.executable, CLIENTS / "same_bits.py", os.environ[variable], "default", 1]
    env = {"LBT_DEFAULT_LIBS": "libopenblas.so.0", **ONE_BLAS_THREAD}
    machine = calibrated(route)
    outcome = machine.run(program, env=env)
    made = dict.fromkeys(["dgemm", "dsyrk", "dtrsm", "dgetrf", "dpotrf"], 22)
    assert outcome.counts(route=route) == outcome.counts() == made
    assert route == "gpu" or outcome.stdout == machine.plain(program, env=env).stdout
    assert_routed(machine, machine.run_routines(f"--library={program[2]}", env=env), ROUTINES, 1)


@pytest.mark.parametrize("blas", ["blas", "blis-pthread"])
@pytest.mark.parametrize("route", ["auto", "gpu"])
def test_the_reference_lapack_on_another_blas(calibrated, route, blas):
    (lapack,) = Path("/usr/lib").glob("*/lapack/liblapack.so.3")
    env = {"LD_LIBRARY_PATH": f"{lapack.parent}:{lapack.parents[1] / blas}"}
    machine = calibrated(route)
    assert_routed(machine, machine.run_routines("--cases=2", env=env), ROUTINES, 2)


def test_a_routine_that_is_only_timed_is_listed(machine):
    program = [sys.executable, CLIENTS / "pivoted_qr.py"]
    outcome = machine.run(program)
    assert outcome.stdout == machine.plain(program).stdout
    listed = outcome.counts(route="cpu")
    large = outcome.counts(reason="only the calls that it makes are served")
    assert [listed[f"{letter}geqp3"] for letter in "sdcz"] == [2] * 4
    assert large == {f"{letter}geqp3": 1 for letter in "sdcz"}
