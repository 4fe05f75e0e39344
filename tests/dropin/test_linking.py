"""The drop-in finds the program's own BLAS, however that was loaded."""

import itertools
import json
import re

import pytest
from harness import BUILD, DROPIN, HELPERS, output_of, steps, through_ctypes


def callers(blas, *widths):
    bits = {"narrow": 32, "wide": 64}
    pairs = [(HELPERS / f"libcaller_{blas}_{width}.so", bits[width]) for width in widths]
    return list(itertools.chain(*pairs))


@pytest.mark.parametrize(
    ("file", "unwanted"),
    [(DROPIN, "blas|blis|mkl|jansson|cuda"), (BUILD / "bin/breakeven", "blas|blis|mkl|cuda")],
    ids=["drop-in", "command"],
)
def test_links_no_blas_or_cuda(file, unwanted):
    libraries = [line.split()[0] for line in output_of("ldd", file).splitlines()]
    assert "libc.so.6" in libraries
    assert [library for library in libraries if re.search(unwanted, library)] == []


@pytest.mark.parametrize("name", ["dgemm_", "cblas_dgemm"])
def test_the_tail_calls_are_real(name):
    code = output_of("objdump", f"--disassemble=tail_{name}", HELPERS / "libcaller_toy_wide.so")
    assert re.search(rf"\b(jmp|b)\b.*<{name}@plt>", code)


@pytest.mark.parametrize("kind", ["call", "tail"])
def test_ctypes_through_a_client_library(routed, kind):
    routed.run_ctypes("callers", kind, "early", *callers("system", "narrow"))


def test_lookup_in_the_blas_itself_still_works(calibrated):
    outcome = calibrated("gpu").run(through_ctypes("own_handle", "libblas.so.3"))
    assert json.loads(outcome.stdout)["products"]


@pytest.mark.parametrize("loading", ["early", "late"])
@pytest.mark.parametrize("widths", [("narrow", "wide"), ("wide", "narrow")], ids="-".join)
def test_each_caller_reaches_its_own_blas(calibrated, widths, loading):
    arguments = ["callers", "call", loading, *callers("toy", *widths)]
    machine = calibrated("cpu")
    plain = json.loads(machine.plain(through_ctypes(*arguments)).stdout)
    assert min(plain["result"]) > 0
    assert machine.run_ctypes(*arguments)["result"] == plain["result"]


@pytest.mark.parametrize("kind", ["call", "tail"])
@pytest.mark.parametrize("widths", [("narrow", "wide"), ("wide", "narrow")], ids="-".join)
def test_two_integer_widths_in_one_process(routed, widths, kind):
    blas = "toy" if routed.is_card else "system"
    routed.run_ctypes("callers", kind, "late", *callers(blas, *widths))


@pytest.mark.parametrize("route", ["small", "gpu"])
def test_wide_sizes_are_read_whole(calibrated, route):
    outcome = calibrated(route).run(through_ctypes("negative_wide_size", "libopenblas64.so.0"))
    assert outcome.routes == {"cpu": 2}


def test_the_program_may_unload_its_blas(calibrated):
    first, second = (HELPERS / f"libcaller_{blas}_narrow.so" for blas in ("toy", "system"))
    calibrated("cpu").run_ctypes("unloaded", first, second)


def test_another_preloaded_blas_keeps_its_place(calibrated):
    """The user's own LD_PRELOAD stands in front of the BLAS that the program was linked to."""
    source = """
import ctypes, sys
process = ctypes.CDLL(None)
one, size = ctypes.byref(ctypes.c_double(1)), ctypes.byref(ctypes.c_int(1))
process.dgemm_(b"N", b"N", size, size, size, one, one, size, one, size, one, one, size)
print(process.toy_calls())
"""
    machine = calibrated("cpu")
    env = {"LD_PRELOAD": "libtoy_narrow.so libblas.so.3", "LD_LIBRARY_PATH": HELPERS}
    outcome = machine.run(["/usr/bin/python3", "-c", source], env=env)
    assert (outcome.stdout, outcome.routes) == ("1\n", {"cpu": 1})


def test_preloaded_twice_it_never_calls_itself(machine):
    """`run` inside `run`."""
    inner = [BUILD / "bin/breakeven", "run", "--device", "cpu", "--report", "inner.json", "--"]
    machine.run([*inner, *steps("multiply 40 3")])
    calls = json.loads((machine.folder / "inner.json").read_text())["calls"]
    assert sum(row["count"] for row in calls) == 3
