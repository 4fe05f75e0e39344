"""The program cannot tell that the drop-in is there."""

import json
import re

import pytest
from harness import HELPERS, ONE_BLAS_THREAD, REFERENCE_BLAS, steps

TRACES = HELPERS / "client_traces"


def libraries(outcome):
    return {line.split("/")[-1] for line in outcome.stdout.splitlines() if "library" in line}


@pytest.mark.parametrize("exceptions", ["clear", "raised", "trapped"])
def test_flags_errno_and_signals_are_unchanged(routed, exceptions):
    outcome = routed.run([TRACES, exceptions], env=ONE_BLAS_THREAD)
    routed.expect(outcome, {"dgemm": 1146})


def test_the_rounding_mode_is_unchanged(machine):
    assert machine.run([TRACES, "rounded"], env=ONE_BLAS_THREAD).routes == {"cpu": 1146}


@pytest.mark.parametrize("blas", [{}, REFERENCE_BLAS], ids=["calibrated", "unknown"])
def test_nor_does_a_bare_preload_change_them(machine, blas):
    machine.preload([TRACES, "trapped"], env={**ONE_BLAS_THREAD, **blas})


def test_nor_does_a_start_in_the_background(eager):
    eager.preload([TRACES, "trapped"], env=ONE_BLAS_THREAD)


def test_infinities_raise_no_invalid_flag_in_the_small_kernels(calibrated):
    calibrated("small").run([TRACES, "clear", "infinities"], env=ONE_BLAS_THREAD)


def test_bare_preload_prints_and_writes_nothing(fresh):
    env = {"HOME": fresh.folder, "TMPDIR": fresh.folder, "SIM_LOG": None}
    outcome = fresh.preload(steps("multiply 8 1000 multiply 400 5"), env=env)
    assert (outcome.stdout, outcome.stderr) == ("", "")
    assert [*fresh.folder.iterdir(), *fresh.cache.iterdir()] == []


def test_bare_preload_leaves_the_profiles_alone(machine):
    def contents():
        return {path: path.read_bytes() for path in machine.cache.rglob("*") if path.is_file()}

    before = contents()
    outcome = machine.preload(steps("multiply 8 1000 multiply 300 5"), env=REFERENCE_BLAS)
    assert (outcome.stdout, outcome.stderr) == ("", "")
    assert contents() == before


@pytest.mark.parametrize("words", ["", "multiply 4 1000 multiply 24 100"], ids=["none", "tiny"])
def test_a_program_without_large_calls_loads_and_starts_nothing(gpu, words):
    gpu.route = "auto"
    program = steps(f"{words} sleep 100000 inspect")
    plain, outcome = gpu.plain(program, env=ONE_BLAS_THREAD), gpu.run(program, env=ONE_BLAS_THREAD)
    assert re.findall("(?m)^thread (.*)", outcome.stdout) == ["client_steps"]
    assert libraries(outcome) - libraries(plain) == {"libbreakeven_blas.so"}
    if not gpu.is_cuda:
        events = gpu.device_events()
        gpu.preload(program, env=ONE_BLAS_THREAD)
        assert gpu.device_events() == events


def test_bare_preload_takes_its_settings_from_variables(forced):
    outcome = forced.preload(steps("multiply 50 7"), env={"BREAKEVEN_REPORT": "bare.json"})
    outcome.report = json.loads((forced.folder / "bare.json").read_text())
    assert outcome.routes == {forced.route: 7}


@pytest.mark.parametrize(
    "name", ["BREAKEVEN_DEVICE", "BREAKEVEN_DEVICE_MEMORY", "BREAKEVEN_THREADS"]
)
def test_a_bad_variable_is_named_once(machine, name):
    program, env = steps("multiply 8 3 multiply 100 3"), {name: "plenty"}
    for outcome in (
        machine.preload(program, env=env),
        machine.command("run", "--", *program, env=env, status=2),
    ):
        assert name in outcome.only_line()
        assert "plenty" in outcome.stderr
