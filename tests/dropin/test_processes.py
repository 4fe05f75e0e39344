"""Threads, fork, device faults and repeatable bits."""

import pytest
from harness import ONE_BLAS_THREAD, sanitizer_runtime, steps


@pytest.mark.threads
def test_threads(routed):
    outcome = routed.run(steps("threads 7 100 8 threads 130 5 8"))
    routed.expect(outcome, {"dgemm": 840})


@pytest.mark.threads
@pytest.mark.parametrize("route", ["auto", "small"])
def test_no_count_is_lost_between_threads(calibrated, route):
    machine = calibrated(route)
    machine.expect(machine.run(steps("threads 2 20000 8 threads 2 10 64")), {"dgemm": 160640})


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="instrumented code needs more stack")
def test_a_thread_with_a_small_stack(routed):
    """128 KiB is what musl gives, and what servers with many threads ask for."""
    outcome = routed.run(steps("stack 200 3 128 stack 20 100 128"), env=ONE_BLAS_THREAD)
    routed.expect(outcome, {"dgemm": 103})


def test_signals_during_a_call(routed):
    routed.expect(routed.run(steps("tick 500 threads 200 9 2 multiply 200 9")), {"dgemm": 27})


@pytest.mark.parametrize("before", ["", "multiply 200 1"], ids=["first", "later"])
def test_a_call_from_an_exit_handler(gpu, before):
    assert gpu.run(steps(f"at-exit 200 {before}")).counts() == {"dgemm": 1 + bool(before)}


@pytest.mark.parametrize("before", ["", "multiply 200 1"], ids=["first", "later"])
@pytest.mark.parametrize("fork", ["fork", "bare-fork"])
def test_a_forked_child_uses_the_gpu(gpu, before, fork):
    if fork == "bare-fork" and sanitizer_runtime():
        pytest.skip("a sanitizer needs its fork handlers")
    outcome = gpu.run(steps(f"{before} {fork} multiply 200 2"), env=ONE_BLAS_THREAD)
    assert outcome.routes == {"gpu": 4 + bool(before)}


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="fork may copy a lock of ASan's allocator")
def test_fork_and_exit_while_another_thread_is_on_the_gpu(gpu):
    program = steps("multiply 64 1 background 300" + " sleep 7000 fork multiply 64 1" * 4)
    assert gpu.run(program, env=ONE_BLAS_THREAD).routes["gpu"] >= 5


def test_a_fault_costs_only_time(calibrated):
    machine = calibrated("gpu")
    outcome = machine.run(steps("threads 300 20 1"), env={"SIM_FAIL_AT": 100})
    assert "fault" in machine.device_events()
    assert outcome.counts() == {"dgemm": 20}
    assert outcome.routes["cpu"] > 0


def test_a_full_device_costs_only_time(calibrated):
    machine = calibrated("gpu")
    outcome = machine.run(steps("multiply 300 2"), env={"SIM_FREE_BYTES": 1000})
    assert outcome.routes == {"cpu": 2}


def test_deterministic_gives_the_same_bits(eager):
    """The runs differ in how long the start takes, and in the order in which queues advance."""
    program = steps("bits 9 bits 100" + " bits 400" * 3)
    outcomes = [
        eager.run(program, "--deterministic", env={"SIM_SEED": i, "SIM_START_SECONDS": i / 10})
        for i in range(3)
    ]
    assert len({outcome.stdout for outcome in outcomes}) == 1
    assert len(set(outcomes[0].stdout.split()[2:])) == 1
    assert all(outcome.routes == outcomes[0].routes for outcome in outcomes)
    assert outcomes[0].routes["gpu"] >= 3


def test_our_threads_do_not_keep_the_process_alive(gpu):
    program = steps("multiply 600 1 pthread_exit")
    assert gpu.run(program, "--threads", "4", env=ONE_BLAS_THREAD).routes == {"gpu": 1}
