"""Calibration happens once, and no state of the cache stops the program."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NETLIB, REFERENCE_BLAS, steps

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
    assert fresh.device_events().count("open") == 1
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
    assert len(list(system.parent.glob("blas-*.json"))) == 2
    assert system.read_bytes() == before


def test_info_describes_without_calibrating(fresh):
    assert "calibrate" in fresh.command("info").stdout
    assert list(fresh.cache.rglob("*.json")) == []


def test_info_names_the_card_and_the_blas(gpu):
    text = gpu.command("info").stdout
    assert ("NVIDIA" if gpu.is_card else "Simulated device") in text
    assert "OpenBLAS" in text
