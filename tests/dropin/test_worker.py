"""The worker that holds the GPU: who shares one, what it leaves behind, and what if it fails."""

import contextlib
import itertools
import os
import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BUILD, DROPIN, ONE_BLAS_THREAD, ROUTINES, sanitizer_runtime, steps

HANG = 64
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start(machine, words, *, is_bare=False, env=None):
    env = ONE_BLAS_THREAD | (env or {})
    if is_bare:
        bare = {"LD_PRELOAD": DROPIN, "BREAKEVEN_DEVICE": machine.route}
        return machine.start(steps(words), env=env | bare)
    run = [BUILD / "bin/breakeven", "run", "--quiet", "--device", machine.route, "--"]
    return machine.start([*run, *steps(words)], env=env)


def paused(process):
    return int(process.stdout.readline().split()[1])


def test_the_program_holds_no_gpu_library_and_has_no_child(gpu):
    program = steps("multiply 300 1 childless inspect")
    for outcome in (gpu.run(program), gpu.preload(program)):
        assert "libbreakeven_blas" in outcome.stdout
        assert not re.search("libcu(da|blas|solver)|breakeven_(cuda|sim)", outcome.stdout)


@pytest.mark.parametrize("is_bare", [False, True], ids=["run", "bare"])
def test_neither_holds_a_file_of_the_other(gpu, is_bare):
    with start(gpu, "pause multiply 300 1 pause", is_bare=is_bare) as process:
        files = Path(f"/proc/{paused(process)}/fd")
        before = {os.readlink(file) for file in files.iterdir()}
        print(file=process.stdin, flush=True)
        paused(process)
        (worker,) = gpu.workers()
        assert not before & {os.readlink(file) for file in Path(f"/proc/{worker}/fd").iterdir()}
        assert os.readlink(f"/proc/{worker}/cwd") == "/"
        eventually(lambda: {os.readlink(file) for file in files.iterdir()} == before)


def test_a_program_may_close_all_descriptors(gpu):
    outcome = gpu.run(steps("multiply 300 1 close-from 0 multiply 300 2"))
    assert outcome.routes == {"gpu": 3}


@pytest.mark.parametrize("victim", ["run", "program", "bare"])
@pytest.mark.parametrize("words", ["multiply 300 1 pause", "background 300 pause"])
def test_nothing_is_left_after_sigkill(gpu, victim, words):
    with start(gpu, words, is_bare=victim == "bare") as process:
        program = paused(process)
        eventually(lambda: gpu.workers())
        os.kill(program if victim == "program" else process.pid, signal.SIGKILL)
        process.wait()
        eventually(lambda: not gpu.processes())
    assert not list(Path("/dev/shm").glob("*breakeven*"))


def test_the_exit_does_not_wait_for_a_start(machine):
    machine.run(steps("multiply 8 1 sleep 300000"), env={"SIM_START_SECONDS": 1000})
    eventually(lambda: not machine.processes())
    assert "ready" not in machine.device_events()


POOL = """
import multiprocessing, os
import numpy as np

def square(seed):
    a = np.random.default_rng(seed).integers(-9, 9, (200, 200))
    assert np.array_equal(a.astype(float) @ a.astype(float), a @ a)
    together.wait()
    return os.getpid()

together = multiprocessing.get_context("fork").Barrier(16)
with multiprocessing.get_context("fork").Pool(16) as pool:
    assert len(set(pool.map(square, range(16), 1))) == 16
    print(flush=True)
    input()
"""


@pytest.mark.skipif(bool(sanitizer_runtime()), reason="fork may copy a lock of ASan's allocator")
@pytest.mark.parametrize("is_bare", [False, True], ids=["run", "bare"])
def test_16_children_share_one_worker(gpu, is_bare):
    (gpu.folder / "pool.py").write_text(POOL)
    env = {"BREAKEVEN_DEVICE": "gpu", "LD_PRELOAD": DROPIN if is_bare else None}
    run = [] if is_bare else [BUILD / "bin/breakeven", "run", "--quiet", "--"]
    with gpu.start([*run, sys.executable, "pool.py"], env=env | ONE_BLAS_THREAD) as process:
        assert process.stdout.readline() == "\n", process.stderr.read()
        (worker,) = gpu.workers()
        assert Path(f"/proc/{worker}/maps").read_text().count("breakeven-staging") >= 16
        assert process.communicate("\n")[1] == ""
    assert gpu.is_cuda or gpu.device_events().count("open") == 1


def test_processes_in_a_row_take_over_one_seat(calibrated):
    machine = calibrated("gpu")
    script = 'for i in 1 2 3 4; do "$0" multiply 200 1; sleep 0.3; done'
    assert machine.run(["sh", "-c", script, *steps("")]).routes == {"gpu": 4}
    assert machine.device_events().count("open") == 1
    assert machine.device_events().count("added") <= 1


def test_two_jobs_have_two_workers(calibrated):
    machine = calibrated("gpu")
    with start(machine, "multiply 200 1 pause") as one, start(machine, "multiply 9 1 pause") as two:
        paused(one), paused(two)
        assert len(machine.workers()) == 2


def test_a_caller_from_outside_the_job_is_turned_away(calibrated):
    machine = calibrated("gpu")
    with start(machine, "pause multiply 200 1") as process:
        paused(process)
        (worker,) = machine.workers()
        inode = os.stat(f"/proc/{worker}/fd/3").st_ino
        name = re.search(rf" {inode} @(breakeven\S+)", Path("/proc/net/unix").read_text())[1]
        for length in range(60, 128, 4):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
                line.connect(f"\0{name}")
                line.send(bytes(length))
                assert line.recv(9999) == b""
        assert process.communicate("\n")[1] == ""
        assert process.returncode == 0


@pytest.mark.parametrize("is_bare", [False, True], ids=["run", "bare"])
def test_ranks_take_the_gpus_in_turn(calibrated, is_bare):
    if not (BUILD / "lib/libbreakeven_mpi.so").exists():
        pytest.skip("MPI is not installed")
    machine = calibrated("gpu")
    program = [*MPIRUN, "-n", "5", *steps("multiply 200 1 sleep 1500000")]
    env = {"SIM_GPUS": 3, **ONE_BLAS_THREAD}
    (machine.preload if is_bare else machine.run)(program, env=env)
    taken = [event for event in machine.device_events() if event.startswith("gpu=")]
    assert sorted(taken) == ["gpu=0", "gpu=1", "gpu=2"]


def test_each_choice_of_visible_gpus_has_a_worker(calibrated):
    machine = calibrated("gpu")
    script = 'CUDA_VISIBLE_DEVICES=1 "$0" multiply 200 1; "$0" multiply 200 1'
    assert machine.run(["sh", "-c", script, *steps("")]).routes == {"gpu": 2}
    assert machine.device_events().count("open") == 2


def test_a_gpu_in_exclusive_mode_is_taken_only_on_request(machine):
    machine.scale_gpu(1e-3)
    program, env = steps("multiply 300 1 sleep 300000 multiply 300 3"), {"SIM_EXCLUSIVE": 1}
    outcome = machine.run(program, env=env)
    assert "gpu" not in outcome.routes
    assert "exclusive mode" in outcome.report["gpu_note"]
    assert "open" not in machine.device_events()
    machine.route = "gpu"
    assert machine.run(program, env=env).routes == {"gpu": 4}


@pytest.mark.parametrize("is_bare", [False, True], ids=["run", "bare"])
def test_an_idle_worker_gives_the_gpu_back_and_returns(gpu, is_bare):
    words = "multiply 300 1 pause multiply 300 1 pause"
    with start(gpu, words, is_bare=is_bare, env={"BREAKEVEN_IDLE_SECONDS": 1}) as process:
        paused(process)
        eventually(lambda: not gpu.workers())
        print(file=process.stdin, flush=True)
        paused(process)
        assert gpu.workers()
        assert process.communicate("\n")[1] == ""
        assert process.returncode == 0


def test_an_idle_worker_sleeps(gpu):
    def switches(worker):
        texts = [path.read_text() for path in Path(f"/proc/{worker}/task").glob("*/status")]
        ours = [text for text in texts if re.match(r"Name:\s(session|watcher|breakeven)", text)]
        return [re.findall(r"ctxt_switches:\s+(\d+)|State:\s+(\w)", text) for text in ours]

    def is_still(worker):
        before = switches(worker)
        time.sleep(0.5)
        return before == switches(worker) and ("", "R") not in itertools.chain(*before)

    with start(gpu, "multiply 300 1 pause") as process:
        paused(process)
        eventually(lambda: is_still(*gpu.workers()))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_worker_lost_between_calls(gpu, number):
    with start(gpu, "multiply 300 1 pause multiply 300 2 fork multiply 300 1") as process:
        paused(process)
        os.kill(*gpu.workers(), number)
        _, complaints = process.communicate("\n", timeout=60)
        assert process.returncode == 0, complaints
    eventually(lambda: not gpu.processes())


def test_a_worker_that_hangs(calibrated):
    machine = calibrated("gpu")
    outcome = machine.run(steps("multiply 300 3"), env={"SIM_FAIL_AT": 9, "SIM_SIGNAL": HANG})
    assert outcome.routes == {"cpu": 3}
    assert "did not answer" in outcome.report["gpu_note"]
    eventually(lambda: not machine.processes())


def test_a_process_after_a_fault_gets_a_fresh_worker(calibrated):
    machine = calibrated("gpu")
    script = '"$0" multiply 300 40; sleep 0.3; "$0" multiply 64 1'
    outcome = machine.run(["sh", "-c", script, *steps("")], env={"SIM_FAIL_AT": 100})
    assert machine.device_events().count("open") == 2
    assert outcome.counts("route", size_class="64-127") == {"gpu": 1}


def test_a_run_inside_a_job_shares_its_worker(calibrated):
    machine = calibrated("gpu")
    script = '"$1" multiply 200 1; "$0" run -- "$1" multiply 200 1'
    machine.run(["sh", "-c", script, machine.build / "bin/breakeven", *steps("")])
    assert machine.device_events().count("open") == 1


@pytest.mark.parametrize("routine", ["dgemm"] + [name for name in ROUTINES if name[0] == "d"])
def test_the_worker_is_killed_and_stopped_at_every_step(calibrated, routine):
    """Until a run is over before its step comes. The program judges its own results."""
    machine = calibrated("gpu")
    if routine == "dgemm":
        program = steps("multiply 300 1")
    else:
        program = machine.recorded([f"--only={routine}", "--least=9", "--largest=12", "--cases=1"])

    def meets_signal(step, number):
        log = machine.folder / f"{step}-{number}.log"
        env = {"SIM_FAIL_AT": step, "SIM_SIGNAL": int(number), "SIM_LOG": log, **ONE_BLAS_THREAD}
        machine.preload(program, env=env | {"BREAKEVEN_JOB": log.name + str(os.getpid())})
        assert "aborted" not in log.read_text()
        return "fault" in log.read_text()

    # The first three steps are the start's. Each trial is two fresh processes, so all of them take
    # minutes, and have a step of their own in .ci/run.
    stride = 23 if sanitizer_runtime() else 1 if os.getenv("EVERY_STEP") else 5
    with ThreadPoolExecutor(16) as pool:
        span = stride * (2 if sanitizer_runtime() else 8)
        for first in itertools.count(4, span):
            trials = range(first, first + span, stride), [signal.SIGKILL, signal.SIGSTOP]
            met = list(pool.map(lambda trial: meets_signal(*trial), itertools.product(*trials)))
            if not all(met):
                break
    assert first > 4 or met[0]
    # One that was stopped as it cleared up after the program had nobody left to notice.
    for worker in machine.workers():
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)
