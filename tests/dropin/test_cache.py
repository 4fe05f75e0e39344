"""Calibration happens once, and no state of the cache stops the program."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NETLIB, REFERENCE_BLAS, library_of_wheel, sanitizer_runtime, steps, toy

WORK = steps("multiply 8 10 multiply 200 2")
KINDS = ["machine", "blas"]


def is_sound(path):
    return type(json.loads(path.read_text())["format"]) is int


def map_numbers(value, change):
    if isinstance(value, dict):
        return {k: v if k == "format" else map_numbers(v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [map_numbers(item, change) for item in value]
    return change(value) if type(value) in (int, float) else value


def with_numbers(change):
    return lambda text: json.dumps(map_numbers(json.loads(text), change))


DAMAGE = {
    "empty": lambda text: "",
    "truncated": lambda text: text[: len(text) // 2],
    "binary": lambda text: "\0\x01\x7f" * 1000,
    "foreign": lambda text: '{"name": "something else", "version": [1, 2]}',
    "nested": lambda text: "[" * 100000,
    "hollow": lambda text: json.dumps({"format": json.loads(text)["format"]}),
    "zeros": with_numbers(lambda number: 0),
    "negative": with_numbers(lambda number: -number),
    "huge": with_numbers(lambda number: 1e308),
    "words": with_numbers(str),
}


@pytest.mark.long
def test_first_runs_calibrate_once_and_say_so(fresh):
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: fresh.run(WORK), range(3)))
    assert sum("calibrating" in outcome.stderr for outcome in outcomes) == 1
    assert all(outcome.counts() == {"dgemm": 12} for outcome in outcomes)
    # Each worker chooses its GPU before it opens it, and a calibration does not.
    assert fresh.device_events().count("open") <= 1 + fresh.device_events().count("gpu=0")
    assert all(is_sound(fresh.profile_path(kind)) for kind in KINDS)
    assert "calibrating" not in fresh.run(WORK).stderr


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", KINDS)
def test_the_drop_in_ignores_a_damaged_profile(machine, kind, damage):
    path = machine.profile_path(kind)
    path.write_text(DAMAGE[damage](path.read_text()))
    assert machine.preload(WORK).stderr == ""


def test_run_replaces_damaged_profiles(machine):
    for kind, damage in zip(KINDS, ["truncated", "foreign"], strict=True):
        path = machine.profile_path(kind)
        path.write_text(DAMAGE[damage](path.read_text()))
    outcome = machine.run(WORK, "--quiet")
    assert (outcome.stderr, outcome.counts()) == ("", {"dgemm": 12})
    assert all(is_sound(machine.profile_path(kind)) for kind in KINDS)


def test_profiles_of_a_later_release_are_left_untouched(machine):
    paths = [machine.profile_path(kind) for kind in KINDS]
    later = '{"format": 1000, "curves": "in some new form"}'
    for path in paths:
        path.write_text(later)
    assert machine.run(WORK).counts() == {"dgemm": 12}
    machine.preload(WORK)
    machine.command("info")
    assert [path.read_text() for path in paths] == [later, later]


def test_an_unwritable_cache_does_not_stop_the_program(fresh):
    # Permissions do not stop root, but a file in place of a folder does.
    (fresh.cache / "breakeven").write_text("in the way")
    outcome = fresh.run(WORK)
    assert outcome.counts() == {"dgemm": 12}
    assert str(fresh.cache) in outcome.stderr
    assert fresh.preload(WORK).stderr == ""


def run_after(machine, prelude, *words):
    """Runs breakeven from a shell that has first done `prelude`."""
    words = words or ["run", "--", "true"]
    script = f'{prelude}; exec "$@"'
    return machine.plain(["sh", "-c", script, "sh", machine.build / "bin/breakeven", *words], None)


@pytest.mark.parametrize("limit", ["-v 300000", "-d 300000", "-f 1"])
def test_a_limit_that_calibration_cannot_meet_is_found_at_once(fresh, limit):
    if sanitizer_runtime():
        pytest.skip("a sanitizer cannot start under such limits")
    outcome = run_after(fresh, f"ulimit {limit}")
    assert outcome.status == 0
    assert "ulimit" in outcome.stderr
    assert "calibrating" not in outcome.stderr
    assert "ulimit" in run_after(fresh, f"ulimit {limit}", "calibrate").only_line()
    assert run_after(fresh, f"ulimit {limit}", "info").status == 0
    assert list(fresh.cache.rglob("*.json")) == []


def test_a_full_disk_is_found_before_measuring(machine):
    path = machine.profile_path("machine")
    path.unlink()
    path.with_suffix(".json.trial").symlink_to("/dev/full")
    outcome = machine.run(WORK)
    assert outcome.counts() == {"dgemm": 12}
    assert "No space left" in outcome.stderr
    assert "calibrating" not in outcome.stderr


@pytest.mark.long
def test_a_calibration_that_fails_is_not_repeated_by_every_run(fresh):
    first, second = (run_after(fresh, "ulimit -c 0; ulimit -t 1") for _ in range(2))
    assert (first.status, second.status) == (0, 0)
    assert "did not finish" in first.stderr
    assert "calibrating" not in second.stderr
    assert "breakeven calibrate" in second.stderr


@pytest.mark.long
def test_a_profile_from_one_busy_core_serves_only_until_there_are_more(fresh):
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("needs two cores")
    bind = ["taskset", "-c", min(cores)]
    bound_run = [*bind, fresh.build / "bin/breakeven", "run", "--", "true"]

    def stored(kind):
        return json.loads(fresh.profile_path(kind).read_text())[kind]

    with fresh.start([*bind, "sh", "-c", "while :; do :; done"]):
        assert "calibrating" in fresh.plain(bound_run).stderr
    assert stored("machine")["usable_cores"] == 1
    assert "calibrating" not in fresh.plain(bound_run).stderr
    assert "on 1 of these" in fresh.command("info").stdout
    assert "calibrating" in fresh.run(WORK).stderr
    assert stored("machine")["usable_cores"] == len(cores)
    assert "calibrating" not in fresh.plain(bound_run).stderr


def slow_down(machine, names, factor):
    """Makes the profile say that the BLAS takes `factor` times as long."""
    path = machine.profile_path("blas")
    profile = json.loads(path.read_text())
    for name in names:
        for curves in profile["blas"][name].values():
            for shape, points in curves.items():
                curves[shape] = [[work, seconds * factor] for work, seconds in points]
    path.write_text(json.dumps(profile))


def test_stored_outliers_are_not_believed(machine):
    def predicted():
        machine.command("explain", "dgemm", 2048, 2048, 2048, "--json", "answer.json")
        return json.loads((machine.folder / "answer.json").read_text())["seconds"]["cpu"]

    sound = predicted()
    slow_down(machine, ["all_threads"], 8500)
    assert predicted() < 10 * sound


def test_a_wrong_profile_neither_misleads_nor_counts_as_saved(machine):
    slow_down(machine, ["one_thread", "all_threads"], 100000)
    machine.scale_gpu(100)
    outcome = machine.run(steps("multiply 600 2"))
    assert outcome.counts() == {"dgemm": 2}
    assert "gpu" not in outcome.routes
    assert outcome.report["saved_seconds"] + outcome.report["predicted_saved_seconds"] < 10

    machine.route = "small"
    report = machine.run(steps("multiply 4 5000 multiply 600 1")).report
    assert report["saved_seconds"] == 0
    assert report["predicted_saved_seconds"] > 10


def test_no_home_does_not_stop_the_program(fresh):
    assert fresh.preload(WORK, env={"HOME": None, "XDG_CACHE_HOME": None}).stderr == ""


def test_a_blas_not_met_before_needs_no_calibration(machine):
    outcome = machine.run(WORK, env=REFERENCE_BLAS)
    assert outcome.counts() == {"dgemm": 12}


@pytest.mark.long
def test_calibrate_keeps_each_blas_apart(machine):
    system = machine.profile_path("blas")
    before = system.read_bytes()
    outcome = machine.command("calibrate", "--quick", "--blas", NETLIB / "libblas.so.3")
    assert outcome.stderr, "no progress was shown"
    (other,) = set(system.parent.glob("blas-*.json")) - {system}
    assert system.read_bytes() == before
    # The reference BLAS has no LAPACK.
    timed = json.loads(other.read_text())["blas"]["routines"]
    assert timed
    assert "dgetrf" not in timed


@pytest.mark.long
@pytest.mark.parametrize("wheel", ["numpy", "scipy"])
def test_calibrate_times_the_routines_of_a_blas_with_renamed_symbols(fresh, wheel):
    fresh.command("calibrate", "--quick", "--blas", library_of_wheel(wheel))
    assert json.loads(fresh.profile_path("blas").read_text())["blas"]["routines"]


@pytest.mark.long
def test_calibrate_takes_a_blas_that_has_only_mkls_ilp64_names(fresh):
    fresh.command("calibrate", "--quick", "--blas", toy("mkl64"))
    assert "libtoy_mkl64.so" in fresh.profile_path("blas").read_text()


def test_info_describes_without_calibrating(fresh):
    assert "calibrate" in fresh.command("info").stdout
    assert list(fresh.cache.rglob("*.json")) == []


def test_info_names_the_gpu_and_the_blas(gpu):
    text = gpu.command("info").stdout
    assert ("NVIDIA" if gpu.is_cuda else "Simulated device") in text
    assert "OpenBLAS" in text
