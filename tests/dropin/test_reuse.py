"""A matrix that has not changed stays on the GPU, and one that has is never taken from there."""

import sys

import pytest
from harness import HELPERS, ONE_BLAS_THREAD, steps

MIB = 2**20


def reused(outcome):
    if "userfaultfd" in (note := outcome.report.get("gpu_note", "")) or "Linux 6.7" in note:
        pytest.skip(note)
    return outcome.report["reused_bytes"]


def change(machine, *arguments, flags=()):
    program = [HELPERS / "client_changing", *arguments]
    outcome = machine.run(program, *flags, env=ONE_BLAS_THREAD, status=None)
    if outcome.status == 77:
        pytest.skip("this system has no such memory")
    assert outcome.status == 0, outcome.stderr
    assert set(outcome.routes) == {"gpu"}
    return outcome


def python(machine, script, *flags, **options):
    program = [
        sys.executable,
        "-c",
        f"import numpy as np\nrng = np.random.default_rng(1)\n{script}",
    ]
    return machine.run(program, *flags, **{"env": ONE_BLAS_THREAD, **options})


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
@pytest.mark.parametrize(("home", "changes"), [("mapped", 250), ("heap", 100), ("huge", 50)])
def test_every_change_is_seen(gpu, home, changes, seed):
    assert reused(change(gpu, home, seed, changes)) > changes * MIB / 4


@pytest.mark.parametrize("home", ["shared", "file"])
def test_memory_that_others_can_change_is_always_uploaded(gpu, home):
    """The test's own triangle is private, and is reused."""
    outcome = change(gpu, home, 1, 100)
    assert reused(outcome) <= outcome.counts().get("dtrmm", 0) * MIB


def test_a_process_with_pinned_pages_reuses_nothing(calibrated):
    outcome = change(calibrated("gpu"), "pinned", 1, 20, "alone")
    assert reused(outcome) == 0
    assert "a device may write" in outcome.report["gpu_note"]


def test_without_userfaultfd_everything_is_uploaded(gpu):
    outcome = change(gpu, "mapped", 1, 100, "refuse")
    assert outcome.report["reused_bytes"] == 0
    assert "userfaultfd was refused" in outcome.report["gpu_note"]


@pytest.mark.parametrize("mebibytes", [0.75, 1.5, 3])
def test_mirrors_keep_within_the_limit(calibrated, mebibytes):
    machine = calibrated("gpu")
    machine.variables["SIM_LOGS_PEAKS"] = 1
    flags = [f"--device-memory={int(mebibytes * 1024)}KiB"]
    assert reused(change(machine, "mapped", 5, 100, "alone", flags=flags)) > 0
    assert mebibytes * MIB / 4 < machine.peak_device_bytes() <= mebibytes * MIB


LOOP = """
a = rng.integers(-9, 9, (512, 512)).astype(float)
for i in range({calls}):
    {between}
    x = rng.integers(-9, 9, 512).astype(float)
    assert np.array_equal(a @ x, np.einsum("ij,j", a, x))
"""


@pytest.mark.parametrize(
    ("between", "most_uploads"),
    [("pass", 2.2), ("a[i] += 1", 4), ("a += 1", 21), ("a *= 1", 21)],
    ids=["unchanged", "one row", "rewritten", "rewritten alike"],
)
def test_only_what_has_changed_goes_up(gpu, between, most_uploads):
    outcome = python(gpu, LOOP.format(calls=20, between=between))
    uploads = outcome.report["uploaded_bytes"] / (2 * MIB)
    assert 20 <= uploads + reused(outcome) / (2 * MIB) < 21
    assert uploads < most_uploads
    assert (reused(outcome) == 0) == (most_uploads == 21)


def test_a_matrix_that_is_rewritten_alike_is_seldom_watched(calibrated):
    """Each time that it is, its next rewrite takes a fault on every page."""
    script = LOOP.format(calls=100, between="a *= 1; faults.append(getrusage(0).ru_minflt)")
    script = f"from resource import getrusage\nfaults = []\n{script}"
    outcome = python(calibrated("gpu"), script + "print(sum(np.diff(faults) > 400))")
    assert reused(outcome) == 0
    assert 1 <= int(outcome.stdout) <= 4


def test_a_page_table_that_was_freed(gpu):
    """Most of this matrix's tables lie between the samples that the drop-in takes."""
    script = """
import mmap
memory = mmap.mmap(-1, 8 * 4096**2, mmap.MAP_PRIVATE)
a, x = np.frombuffer(memory).reshape(4096, 4096), np.ones(4096)
a[:, 0] = 1
assert all((a @ x).all() for _ in range(3))
memory.madvise(mmap.MADV_DONTNEED, 2**22, 2**23)
assert (a @ x).sum() == 4096 - 256
"""
    assert reused(python(gpu, script)) > 200 * MIB


def test_a_result_that_the_next_call_reads_stays(gpu):
    script = """
turn = np.roll(np.eye(300), 1, 0)
a = b = rng.integers(-9, 9, (300, 300)).astype(float)
for _ in range(20):
    b = turn @ b
assert np.array_equal(b, np.roll(a, 20, 0))
"""
    outcome = python(gpu, script)
    assert reused(outcome) > 30 * 8 * 300**2
    assert outcome.report["uploaded_bytes"] < 8 * 8 * 300**2


@pytest.mark.parametrize("method", ["lu", "cho"])
def test_a_factor_stays_for_many_solves(gpu, method):
    script = f"""
from scipy.linalg import {method}_factor as factor, {method}_solve as solve
a = rng.random((300, 300))
for shift in (300, 400, 500):
    s = a + a.T + shift * np.eye(300)
    factors, rest = factor(s)
    factors = np.asfortranarray(factors), rest
    for b in a[:10]:
        assert abs(np.einsum("ij,j", s, solve(factors, b)) - b).max() < 1e-12
"""
    # Where SciPy hands over a copy of the factor, its first two solves upload it.
    assert reused(python(gpu, script)) > 3 * 8 * (8 * 300**2 - 8192)


def test_repeats_pay_for_an_upload(machine):
    """By this profile the GPU is fast, and its link so slow that no single call gains."""
    machine.scale_gpu(1e-3, link_rate=2e9)
    wait = "if i == 30: __import__('time').sleep(0.5)"
    outcome = python(machine, LOOP.format(calls=300, between=wait).replace("512", "1024"))
    assert reused(outcome) > 0
    assert outcome.routes["cpu"] >= 2
    outcome = python(machine, LOOP.format(calls=100, between="a += 1").replace("512", "1024"))
    assert outcome.report["reused_bytes"] == 0


def test_two_options_turn_reuse_off(gpu):
    for option in "--deterministic", "--no-reuse":
        assert gpu.run(steps("multiply 300 4"), option).report["reused_bytes"] == 0
    assert reused(gpu.run(steps("multiply 300 4"))) > 0
