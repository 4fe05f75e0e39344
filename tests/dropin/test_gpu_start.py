"""The GPU starts in the background, and the program may end or fork at any moment of that."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor

from harness import ONE_BLAS_THREAD, sanitizer_runtime, steps

TRIGGER = "multiply 192 2"
GPU_BUDGET_SECONDS = 25


def test_work_goes_on_during_the_start(eager):
    # A real start takes half a second alone, and much longer beside the other tests.
    waiting = " sleep 100000 multiply 192 1" * (150 if eager.is_cuda else 20)
    outcome = eager.run(steps(TRIGGER + waiting), env={"SIM_START_SECONDS": 0.4})
    assert 1 <= outcome.routes["gpu"] <= outcome.counts()["dgemm"] - 2


def test_exit_and_fork_at_random_moments(eager, capsys):
    chance = random.Random(1)
    latest_seconds = 1.5 if eager.is_cuda else 0.15
    # ASan's allocator is not safe across fork: a child may inherit a lock from the ending starter.
    endings = [""] if sanitizer_runtime() else ["", "fork multiply 192 1"]
    moments = [
        (int(1e6 * latest_seconds * chance.random() ** 2), ending)
        for _ in range(50 if sanitizer_runtime() else 200)
        for ending in endings
    ]
    deadline = time.monotonic() + (GPU_BUDGET_SECONDS if eager.is_cuda else math.inf)

    def interrupt(moment):
        if time.monotonic() > deadline:
            return None
        microseconds, ending = moment
        program = steps(f"{TRIGGER} sleep {microseconds} inspect {ending}")
        outcome = eager.preload(program, env={**ONE_BLAS_THREAD, "SIM_START_SECONDS": 0.03})
        assert outcome.stderr == ""
        return outcome

    with ThreadPoolExecutor(8 if eager.is_cuda else 4) as pool:
        outcomes = [outcome for outcome in pool.map(interrupt, moments) if outcome]
    under_way = sum("thread breakeven-start" in outcome.stdout for outcome in outcomes)
    with capsys.disabled():
        print(f"\nsurvived {len(outcomes)} exits and forks, {under_way} of them during the start")
    assert under_way > len(outcomes) / 4


def test_exit_from_another_thread_during_the_start(eager):
    for microseconds in (0, 30000, 100000, 200000, 400000):
        program = steps(f"{TRIGGER} sleep {microseconds} exit-in-thread")
        eager.preload(program, env={**ONE_BLAS_THREAD, "SIM_START_SECONDS": 0.3})
