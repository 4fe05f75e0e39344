"""The hybrid route, pinned memory, and the precisions that must be asked for."""

import json
import sys

import pytest
from harness import CLIENTS, NETLIB, ONE_BLAS_THREAD, sanitizer_runtime, steps

OTHER_PRECISIONS = {"SIM_TF32_FLOPS": 1e15, "SIM_EMULATED_FLOPS": 1e15}


def line(latency, rate):
    return [[1, latency], [1000 * rate, latency + 1000]]


def restate(machine, gpu_flops, emulated_flops=None):
    """Gives the profiles round numbers: a BLAS of 1 GFLOP/s, and a GPU that is free to reach."""

    def fill(groups, rate):
        return {group: dict.fromkeys(curves, line(1e-6, rate)) for group, curves in groups.items()}

    path = machine.profile_path("machine")
    profile = json.loads(path.read_text())
    gpu = profile["machine"]["gpu"]
    gpu.pop("emulated_fp64", None)
    gpu.update(start_seconds=1e-6, launch_seconds=1e-6, link=fill(gpu["link"], 1e12))
    gpu["resident"] = fill(gpu["resident"], gpu_flops)
    if emulated_flops:
        gpu["emulated_fp64"] = fill(gpu["resident"], emulated_flops)
    profile["machine"]["small"] = fill(profile["machine"]["small"], 1e6)
    path.write_text(json.dumps(profile))

    path = machine.profile_path("blas")
    profile = json.loads(path.read_text())
    blas = profile["blas"]
    blas["one_thread"] = blas["all_threads"] = fill(blas["all_threads"], 1e9)
    blas["corrections"] = {routine: [0] * 125 for routine in blas["corrections"]}
    path.write_text(json.dumps(profile))


def test_threads_and_signals(hybrid):
    hybrid.expect(hybrid.run(steps("tick 500 threads 130 5 4 multiply 200 9")), {"dgemm": 29})


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="instrumented code needs more stack")
def test_a_thread_with_a_small_stack(hybrid):
    hybrid.expect(hybrid.run(steps("stack 200 3 128"), env=ONE_BLAS_THREAD), {"dgemm": 3})


def test_edge_tiles_in_little_device_memory(hybrid):
    hybrid.run_ctypes("tiles", NETLIB / "libblas.so.3", flags=["--device-memory", "1M"])


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="fork may copy a lock of ASan's allocator")
def test_fork_and_exit_while_another_thread_shares_a_product(hybrid):
    program = steps("multiply 64 1 background 300" + " sleep 7000 fork multiply 64 1" * 4)
    routes = hybrid.run(program, env=ONE_BLAS_THREAD).routes
    assert routes["hybrid"] >= 9


def test_a_fault_costs_only_time(calibrated):
    machine = calibrated("hybrid")
    outcome = machine.run(steps("threads 300 20 1"), env={"SIM_FAIL_AT": 100})
    assert outcome.counts() == {"dgemm": 20}
    assert outcome.routes["hybrid"] > 0
    assert outcome.counts("reason")["the GPU failed"] > 0


def test_without_a_gpu_it_is_refused(calibrated):
    options = {"env": {"SIM_OPEN_FAILS": 1}, "status": 1}
    refusal = calibrated("auto").command("run", "--device=hybrid", "true", **options)
    assert "cannot use the GPU" in refusal.only_line()


def test_deterministic_shares_by_the_profile_whatever_the_clock_says(gpu):
    gpu.route = "auto"
    restate(gpu, 1e9)
    outcomes = [
        gpu.run(
            steps("bits 400 " * 3),
            "--deterministic",
            env={"SIM_SEED": seed, "SIM_DOUBLE_FLOPS": rate, **ONE_BLAS_THREAD},
        )
        for seed, rate in enumerate([0, 2e9])
    ]
    assert [outcome.routes for outcome in outcomes] == [{"hybrid": 3}] * 2
    assert len({word for outcome in outcomes for word in outcome.stdout.split()}) == 1


def test_auto_gives_up_a_hybrid_that_loses(machine):
    """By the profile both sides are equal. In truth each use of the GPU takes a long time."""
    restate(machine, 1e9)
    program = steps("multiply 200 1 sleep 200000 multiply 200 60")
    routes = machine.run(program, env={"SIM_LINK_BYTES": 5e6, **ONE_BLAS_THREAD}).routes
    assert 1 <= routes.get("hybrid", 0) + routes.get("gpu", 0) <= 12


@pytest.mark.gpu
@pytest.mark.parametrize("route", ["gpu", "hybrid"])
def test_memory_that_the_program_has_pinned(calibrated, route):
    gpu = calibrated("cuda")
    gpu.route = route
    gpu.run_ctypes("pinned", "libblas.so.3")


@pytest.mark.parametrize(
    ("flags", "variables", "emulated_flops", "used"),
    [
        ([], {}, 1e12, set()),
        (["--tf32"], {}, 1e12, {"tf32"}),
        (["--emulate-fp64=auto"], {}, 1e12, {"emulated"}),
        (["--emulate-fp64=auto"], {}, 1e9, set()),
        (["--emulate-fp64=auto"], {}, None, set()),
        ([], {"BREAKEVEN_EMULATE_FP64": "always", "BREAKEVEN_TF32": 1}, None, {"tf32", "emulated"}),
    ],
)
def test_another_precision_is_used_only_on_request(
    calibrated, flags, variables, emulated_flops, used
):
    machine = calibrated("gpu")
    restate(machine, 1e10, emulated_flops)
    program = [sys.executable, CLIENTS / "through_numpy.py", "small"]
    machine.run(program, *flags, env={**OTHER_PRECISIONS, **variables})
    assert {"tf32", "emulated"} & set(machine.device_events()) == used


def test_a_precision_that_the_gpu_lacks_is_noted(calibrated):
    outcome = calibrated("gpu").run(steps("multiply 100 2"), "--emulate-fp64=always")
    assert outcome.routes == {"gpu": 2}
    assert "no emulated FP64" in outcome.report["gpu_note"]


def test_a_wrong_word_is_refused(fresh):
    refusal = fresh.command("run", "--emulate-fp64=yes", "true", status=2)
    assert "never, auto, always" in refusal.only_line()
