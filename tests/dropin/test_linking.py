"""Each call reaches the library that it would have reached plain, however that was loaded."""

import itertools
import json
import re
import sys

import pytest
from harness import (
    BUILD,
    CLIENTS,
    DROPIN,
    HELPERS,
    output_of,
    sanitizer_runtime,
    steps,
    through_ctypes,
    toy,
)


def callers(blas, *widths):
    bits = {"lp64": 32, "ilp64": 64}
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
    code = output_of("objdump", f"--disassemble=tail_{name}", HELPERS / "libcaller_toy_ilp64.so")
    assert re.search(rf"\b(jmp|b)\b.*<{name}@plt>", code)


@pytest.mark.parametrize("kind", ["call", "tail"])
def test_ctypes_through_a_client_library(routed, kind):
    routed.run_ctypes("callers", kind, "early", *callers("system", "lp64"))


def as_plain(machine, *arguments, **options):
    """Runs a scenario of loading.py, which must see what it sees in a plain run."""
    program = [sys.executable, CLIENTS / "loading.py", *arguments]
    outcome, plain = machine.run(program, "--quiet", **options), machine.plain(program, **options)
    assert (outcome.stdout, outcome.stderr) == (plain.stdout, plain.stderr)
    return outcome


@pytest.mark.parametrize("library", ["lp64", "suffixed"])
def test_only_the_programs_own_names_exist(machine, library):
    assert "True" in as_plain(machine, "names", toy(library)).stdout


@pytest.mark.parametrize("binding", ["now", "lazy", "deep"])
def test_the_loader_chooses_among_libraries(calibrated, binding):
    if binding == "deep" and sanitizer_runtime():
        pytest.skip("the sanitizers refuse RTLD_DEEPBIND")
    libraries = [toy("lp64"), HELPERS / "libcaller_toy_ilp64.so"]
    outcome = as_plain(calibrated("cpu"), "global_first", *libraries, binding)
    assert outcome.stdout.endswith("0, 5)\n" if binding == "deep" else "5, 0)\n")
    assert outcome.counts() == {"dgemm": 5}


def test_an_unloaded_library_is_forgotten(calibrated):
    libraries = [toy(width) for width in ("lp64", "ilp64")]
    assert as_plain(calibrated("cpu"), "reloaded", *libraries).counts() == {"dgemm": 40}


def test_libraries_beyond_the_twelfth_run_plain(calibrated):
    outcome = as_plain(calibrated("cpu"), "many", toy("lp64"), 14)
    assert outcome.counts() == {"dgemm": 12}


def test_pages_keep_their_protection(machine):
    outcome = as_plain(machine, "protections", HELPERS / "libcaller_toy_lp64.so")
    assert "r--p" in outcome.stdout


@pytest.mark.threads
def test_a_constructor_may_call_from_threads(routed):
    outcome = as_plain(routed, "constructor", HELPERS / "libconstructor.so")
    assert outcome.counts() == {"dgemm": 12}
    assert routed.route != "gpu" or outcome.routes == {"gpu": 12}


def test_a_first_call_needs_no_lock_of_the_loader(machine):
    """A child that is forked at such a moment finds the lock taken for ever."""
    outcome = as_plain(machine, "listing", HELPERS / "libcaller_system_lp64.so")
    assert outcome.counts() == {"dgemm": 1}


def test_routines_return_zero_as_openblas_does(routed):
    assert as_plain(routed, "returned", "libopenblas.so.0").stdout == "{0}\n"


@pytest.mark.parametrize("front", ["plain", "switch"])
def test_a_call_that_one_library_hands_to_another_counts_once(forced, front):
    program = [sys.executable, CLIENTS / "same_bits.py", HELPERS / f"libfront_{front}.so"]
    env = {"FRONT_BACKEND": "libopenblas.so.0", "OPENBLAS_NUM_THREADS": 1}
    outcome = forced.run([*program, "default", 1], env=env)
    assert outcome.counts() == dict.fromkeys(["dgemm", "dsyrk", "dtrsm", "dgetrf", "dpotrf"], 22)


@pytest.mark.parametrize("loading", ["early", "late"])
@pytest.mark.parametrize("widths", [("lp64", "ilp64"), ("ilp64", "lp64")], ids="-".join)
def test_each_caller_reaches_its_own_blas(calibrated, widths, loading):
    arguments = ["callers", "call", loading, *callers("toy", *widths)]
    machine = calibrated("cpu")
    plain = json.loads(machine.plain(through_ctypes(*arguments)).stdout)
    assert min(plain["result"]) > 0
    assert machine.run_ctypes(*arguments)["result"] == plain["result"]


@pytest.mark.parametrize("kind", ["call", "tail"])
@pytest.mark.parametrize("widths", [("lp64", "ilp64"), ("ilp64", "lp64")], ids="-".join)
def test_two_integer_widths_in_one_process(routed, widths, kind):
    blas = "toy" if routed.is_cuda else "system"
    routed.run_ctypes("callers", kind, "late", *callers(blas, *widths))


@pytest.mark.parametrize("route", ["small", "gpu"])
def test_ilp64_sizes_are_read_whole(calibrated, route):
    outcome = calibrated(route).run(through_ctypes("negative_ilp64_size", "libopenblas64.so.0"))
    assert outcome.routes == {"cpu": 2}


def test_the_program_may_unload_its_blas(calibrated):
    first, second = (HELPERS / f"libcaller_{blas}_lp64.so" for blas in ("toy", "system"))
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
    env = {"LD_PRELOAD": "libtoy_lp64.so libblas.so.3", "LD_LIBRARY_PATH": HELPERS}
    outcome = machine.run(["/usr/bin/python3", "-c", source], env=env)
    assert (outcome.stdout, outcome.routes) == ("1\n", {"cpu": 1})


def test_preloaded_twice_it_never_calls_itself(machine):
    """`run` inside `run`."""
    inner = [BUILD / "bin/breakeven", "run", "--device", "cpu", "--report", "inner.json", "--"]
    machine.run([*inner, *steps("multiply 40 3")])
    calls = json.loads((machine.folder / "inner.json").read_text())["calls"]
    assert sum(row["count"] for row in calls) == 3
