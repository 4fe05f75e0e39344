"""What a run learns about a BLAS serves the next one."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import ONE_BLAS_THREAD, REFERENCE_BLAS, steps
from test_cache import DAMAGE

RELEASED = Path(__file__).parents[1] / "promises/history-1.json"
# The reference BLAS has no profile, and this gives it one thread.
UNCALIBRATED = {**REFERENCE_BLAS, "OMP_NUM_THREADS": "1"}


def work(n=128):
    return steps(f"multiply {n} 3 sleep 700000")


def histories(machine):
    return list(machine.cache.glob("breakeven/history-*"))


def stored_calls(machine):
    return json.loads(machine.profile_path("history").read_text())["history"]


def first_route(machine, *flags, **variables):
    outcome = machine.run(steps("multiply 128 1"), *flags, env=UNCALIBRATED | variables)
    (route,) = outcome.routes
    return route


def remember_as_slow(machine, date):
    """Puts a released file in place of the stored one, with the time of a hopeless BLAS."""
    path, document = machine.profile_path("history"), json.loads(RELEASED.read_text())
    document["key"] = json.loads(path.read_text())["key"]
    for call in document["history"]:
        call.update(seconds=0.05, date=int(date))
    path.write_text(json.dumps(document))


@pytest.fixture
def taught(machine):
    machine.run(work(), env=UNCALIBRATED)
    return machine


def test_the_next_run_routes_its_first_call_by_the_stored_time(taught):
    (call,) = stored_calls(taught)
    wanted = {"routine": "dgemm", "options": "NN", "threads": 1, "m": 128, "n": 128, "k": 128}
    assert wanted.items() <= call.items()
    assert 0 < call["seconds"] < 1
    assert abs(call["date"] - time.time()) < 300

    remember_as_slow(taught, time.time())
    assert first_route(taught) != "cpu"
    assert first_route(taught, OMP_NUM_THREADS="2") == "cpu" or len(os.sched_getaffinity(0)) == 1
    by_rule = first_route(taught, "--deterministic")
    remember_as_slow(taught, time.time() - 8 * 24 * 3600)
    assert first_route(taught) == "cpu"
    assert first_route(taught, "--deterministic") == by_rule


def test_runs_add_up_and_each_blas_has_its_own(taught):
    taught.run(work(260), env=UNCALIBRATED)
    assert sorted(call["m"] for call in stored_calls(taught)) == [128, 260]
    taught.run(work(), env=ONE_BLAS_THREAD)
    assert len(histories(taught)) == 2


def test_a_damaged_history_is_ignored_and_replaced(taught):
    remember_as_slow(taught, time.time())
    path = taught.profile_path("history")
    sound = path.read_text()
    for text in [sound.replace("cores", "sockets"), *(damage(sound) for damage in DAMAGE.values())]:
        path.write_text(text)
        assert first_route(taught) == "cpu"
    assert taught.run(work(), "--quiet", env=UNCALIBRATED).stderr == ""
    assert len(stored_calls(taught)) == 1


def test_a_history_of_a_later_release_is_left_untouched(taught):
    path, later = taught.profile_path("history"), '{"format": 1000}'
    path.write_text(later)
    taught.run(work(), env=UNCALIBRATED)
    assert path.read_text() == later


def test_runs_that_end_together_leave_one_sound_file(machine):
    sizes = [128, 160, 200, 250]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: machine.run([*work(n), "sleep", 10**6], env=UNCALIBRATED), sizes))
    assert len(histories(machine)) == 1
    assert set() < {call["m"] for call in stored_calls(machine)} <= set(sizes)


def test_a_bare_preload_and_small_calls_store_nothing(machine):
    machine.preload(work(), env=UNCALIBRATED)
    machine.run(work(16), env=UNCALIBRATED)
    assert histories(machine) == []


def test_a_program_that_waited_for_its_core_stores_nothing(machine):
    bind = ["taskset", "-c", min(os.sched_getaffinity(0))]
    with machine.start([*bind, "sh", "-c", "while :; do :; done"]):
        for calls in 300, 3000, 30000:
            program = [*bind, *steps(f"multiply 128 {calls}")]
            if machine.run(program, env=UNCALIBRATED).report["blas_seconds"] > 0.6:
                break
    assert histories(machine) == []
