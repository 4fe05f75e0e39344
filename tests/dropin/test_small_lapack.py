"""Tiny LAPACK through the drop-in. tests/backend/ tries its kernels at every size."""

import platform
import sys

import pytest
from harness import CLIENTS, ONE_BLAS_THREAD, SMALL_LAPACK, library_of_wheel

ONLY = "--only=?@(gesv|getrf|getrs|potrf|potrs|posv|trtrs)"


def test_settled_calls_are_right_and_counted_exactly(calibrated):
    outcome = calibrated("small").run_routines(ONLY, "--largest=32", "--cases=20", "--rounds=3")
    assert outcome.counts(route="small") == outcome.counts() == dict.fromkeys(SMALL_LAPACK, 60)


def test_both_sides_of_the_race_are_right(machine):
    outcome = machine.run_routines(ONLY, "--largest=8", "--cases=2", "--rounds=50", "--threads=2")
    assert set(outcome.counts(route="small")) == set(SMALL_LAPACK)
    assert set(outcome.counts(route="cpu")) >= set(SMALL_LAPACK)


def test_integers_of_64_bits(calibrated):
    library = [f"--library={library_of_wheel('numpy')}", "--names=scipy_?_64_", "--ilp64"]
    outcome = calibrated("small").run_routines(ONLY, *library, "--largest=32", "--rounds=12")
    assert outcome.counts(route="small") == dict.fromkeys(SMALL_LAPACK, 12)


def test_larger_calls_go_to_the_library(calibrated):
    outcome = calibrated("small").run_routines(ONLY, "--least=33", "--largest=33", "--rounds=12")
    assert all(outcome.counts(route="cpu")[routine] >= 12 for routine in SMALL_LAPACK)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes are numbered as on x86")
@pytest.mark.parametrize(
    "edge", ["lda", "ldb", "uplo", "trans", "diag", "singular", "nan", "upward", "traps"]
)
def test_an_edge_gets_the_librarys_own_bits_after_the_route_has_settled(calibrated, edge):
    machine = calibrated("small")
    program = [sys.executable, CLIENTS / "tiny_edges.py", edge]
    outcome = machine.run(program, env=ONE_BLAS_THREAD)
    assert outcome.stdout == machine.plain(program, env=ONE_BLAS_THREAD).stdout != ""
    small = outcome.counts(route="small")
    assert all(small[routine] >= 20 for routine in SMALL_LAPACK if routine[0] == "d")


def test_a_solve_in_place_is_seen_after_the_route_has_settled(calibrated):
    outcome = calibrated("small").run([sys.executable, CLIENTS / "tiny_edges.py", "overlap"])
    solves = ["dgetrs", "dgesv", "dpotrs", "dposv", "dtrtrs"]
    assert set(outcome.counts(reason="the output overlaps an input")) >= set(solves)


@pytest.mark.parametrize(("size", "has_row"), [(8, False), (32, True)])
def test_what_a_tiny_call_makes_in_turn_runs_plain(machine, size, has_row):
    sizes = [f"--least={size}", f"--largest={size}", "--rounds=20"]
    outcome = machine.run_routines("--only=d@(geqrf|trsv)", *sizes, "--cases=2")
    assert outcome.counts()["dgeqrf"] == outcome.counts()["dtrsv"] == 40
    assert ("dgemv" in outcome.counts()) == has_row
