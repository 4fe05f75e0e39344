"""Threads, forks, faults and long runs, with the routines other than GEMM."""

import itertools
import re
import sys
import time
from pathlib import Path

import pytest
from harness import BUILD, ONE_BLAS_THREAD, ROUTINES, sanitizer_runtime

SMALL = "--largest=12"
LONGEST_START_SECONDS = 20


def resident_bytes(pid):
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.threads
def test_16_threads(routed):
    outcome = routed.run_routines("--threads=16", "--largest=30", env=ONE_BLAS_THREAD)
    assert all(outcome.counts()[routine] >= 16 for routine in ROUTINES)


@pytest.mark.threads
def test_16_threads_compete_for_the_start_and_the_gpu(eager):
    """Beside other tests, a real GPU takes seconds to start, and a round takes milliseconds. So the
    program gets more rounds until it outlasts the start."""
    flags = ["--threads=16", "--least=130", "--largest=140", "--only=s@(syrk|trsm|getrf|potrs)"]
    for power in itertools.count(1):
        outcome = eager.run_routines(*flags, f"--rounds={3**power}", env=ONE_BLAS_THREAD)
        if "gpu" in outcome.routes or outcome.report["wall_seconds"] > LONGEST_START_SECONDS:
            break
    assert "gpu" in outcome.routes, outcome.counts("reason")


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="fork may copy a lock of ASan's allocator")
@pytest.mark.parametrize("only", ["d*", "zheevd", "strsm"])
def test_fork_and_exit_while_another_thread_is_on_the_gpu(gpu, only):
    outcome = gpu.run_routines(f"--only={only}", "--forks=5", env=ONE_BLAS_THREAD)
    assert outcome.routes["gpu"] > 5


@pytest.mark.parametrize("step", range(20, 620, 50))
def test_a_fault_in_a_call_that_was_cut_to_fit(calibrated, step):
    machine = calibrated("gpu")
    only = ["dtrsm", "ztrmm", "csymm", "dsyr2k"][step // 50 % 4]
    flags = [f"--only={only}", "--least=150", "--largest=160", "--cases=3"]
    env = {"SIM_FAIL_AT": step}
    outcome = machine.run_routines(*flags, flags=["--device-memory=96KiB"], env=env)
    assert "fault" in machine.device_events()
    assert outcome.counts() == {only: 3}


def test_a_full_device_costs_only_time(calibrated):
    outcome = calibrated("gpu").run_routines("--least=20", env={"SIM_FREE_BYTES": 100})
    assert set(outcome.routes) == {"cpu"}


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="ASan holds freed memory back")
def test_10000_mixed_calls_in_flat_host_memory(calibrated):
    """The simulated device's memory is its worker's."""
    machine = calibrated("gpu")
    sizes = []
    with machine.start_routines(SMALL, "--cases=4", "--rounds=40", "--pause") as process:
        for line in process.stdout:
            sizes.append(sum(map(resident_bytes, [int(line), *machine.workers()])))
            print(file=process.stdin, flush=True)
        assert process.wait() == 0
    assert len(sizes) * 4 * len(ROUTINES) >= 10_000
    assert sizes[-1] - sizes[3] < 256 * 1024


REPEATS = """
import os
import numpy as np
rng, kept = np.random.default_rng(1), [None] * 20
for step in range(2000):
    a = kept[rng.integers(20)] = np.full((rng.integers(190, 260), 190), float(step))
    for product in [a @ np.ones(190) for _ in range(5)]:
        assert (product == 190 * step).all()
    if step % 400 == 399:
        input(f"{os.getpid()}\\n")
"""


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="ASan holds freed memory back")
def test_10000_calls_on_matrices_that_come_and_go_in_flat_memory(calibrated):
    machine = calibrated("gpu")
    run = [BUILD / "bin/breakeven", "run", "--device=gpu", "--device-memory=4MiB", "--"]
    env = {"SIM_LOGS_PEAKS": 1, **ONE_BLAS_THREAD}
    sizes = []
    with machine.start([*run, sys.executable, "-c", REPEATS], env) as process:
        for line in process.stdout:
            sizes.append(sum(map(resident_bytes, [int(line), *machine.workers()])))
            print(file=process.stdin, flush=True)
        assert process.wait() == 0
    assert len(sizes) == 5
    assert sizes[-1] - sizes[0] < 8 * 2**20
    assert machine.peak_device_bytes() <= 4 * 2**20


def test_an_idle_program_holds_no_device_memory(calibrated):
    machine = calibrated("gpu")
    with machine.start_routines("--only=dgesv", "--rounds=2", "--pause") as process:
        process.stdout.readline()
        deadline = time.monotonic() + 60
        while "empty" not in machine.device_events():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        process.communicate("\n\n")
        assert process.returncode == 0


POOL = """
import multiprocessing, sys
import numpy as np

def solve(seed):
    a = np.random.default_rng(seed).standard_normal((60, 60)) + 60 * np.eye(60)
    return abs(np.linalg.solve(a, a) - np.eye(60)).max()

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        assert np.max(pool.map(solve, range(6))) < 1e-13
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(gpu, method):
    (gpu.folder / "pool.py").write_text(POOL)
    assert gpu.run([sys.executable, "pool.py", method]).counts(route="gpu") == {"dgesv": 6}


def test_mpirun(gpu):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    if not (BUILD / "lib/libbreakeven_mpi.so").exists():
        pytest.skip("MPI is not installed")
    outcome = gpu.run_routines("--only=d@(getrf|syrk)", launcher=mpirun)
    assert outcome.counts(route="gpu") == {"dgetrf": 2, "dsyrk": 2}
