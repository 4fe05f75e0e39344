"""With its loops replaced, NumPy gives the same numbers, errors, warnings, dtypes and strides."""

import json
import os
import pickle
import sys

import numpy as np
import pytest
from harness import CLIENTS

TWO_THREADS = {"OPENBLAS_NUM_THREADS": 2}
STACKS = """
import numpy as np
a = np.eye(4) + np.full((5000, 4, 4), 0.1)
a[[7, 8, 4999]] = 0
{setup}
np.linalg.det(a)
a @ a.copy()
"""
FACTORING = """
import numpy as np
def product(a, b): return np.einsum("ik,kj", a, b)
a = np.random.default_rng(0).random((150, 150)) + 9 * np.eye(150)
q, r = np.linalg.qr(a)
factor = np.linalg.cholesky(a @ a.T)
assert np.allclose(product(q, r), a)
assert np.allclose(product(factor, factor.T), product(a, a.T))
assert np.allclose(product(np.linalg.inv(a), a), np.eye(150))
"""
INFINITE_PRODUCTS = """
import numpy as np
np.seterr(all="raise")
for n in range(2, 10):
    a = np.ones((30, n, n))
    a[-1, 0, 0] = np.inf
    expected = np.full(a.shape, float(n))
    expected[-1, 0, :] = expected[-1, :, 0] = np.inf
    assert np.array_equal(a @ a.copy(), expected)
"""


def counts_of_factoring(outcome):
    """In some wheels, the calls that LAPACK makes in turn have rows too."""
    return {outcome.counts()[name] for name in ("dgeqrf", "dorgqr", "dsyrk", "dpotrf", "dgesv")}


def outcomes(machine, launch, group, **options):
    path = machine.folder / "outcomes"
    ran = launch([sys.executable, CLIENTS / "numpy_cases.py", group, path], **options)
    return ran, pickle.loads(path.read_bytes())


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert len(expected) > 10
    for name, (manners, results) in expected.items():
        assert found[name][0] == manners, name
        for ours, theirs in zip(found[name][1], results, strict=True):
            if theirs.dtype.kind == "i":
                assert np.array_equal(ours, theirs), name
                continue
            axes = tuple(range(theirs.ndim))[-2:] if theirs.ndim > 1 else None
            scale = np.abs(theirs).max(axes, where=np.isfinite(theirs), initial=0, keepdims=True)
            with np.errstate(invalid="ignore"):
                is_near = np.abs(ours - theirs) <= 3000 * np.finfo(scale.dtype).eps * scale
            is_same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            assert (is_near | is_same).all(), name


@pytest.mark.threads
def test_stacks(machine):
    _, expected = outcomes(machine, machine.plain, "stacks")
    ran, found = outcomes(machine, machine.run, "stacks", env=TWO_THREADS)
    assert_same(found, expected)
    assert "numpy_note" not in ran.report
    for routine in "dgesv", "dgetrf", "dpotrf", "dgemm":
        assert ran.counts(route="small")[routine] > 30000


def test_an_infinity_in_a_stack_is_no_invalid_operation(calibrated):
    """OpenBLAS's AVX-512 kernels report one, as they multiply it by the zeros of idle lanes."""
    outcome = calibrated("small").run([sys.executable, "-c", INFINITE_PRODUCTS])
    assert outcome.counts(route="small") == {"dgemm": 8 * 30}


@pytest.mark.threads
def test_scipys_copies(machine):
    env = TWO_THREADS | {"NUMPY_MADVISE_HUGEPAGE": 0}
    outcome = machine.run([sys.executable, CLIENTS / "scipy_copies.py"], env=env)
    assert int(outcome.stdout) > 50 or len(os.sched_getaffinity(0)) == 1


@pytest.mark.parametrize("group", ["matrices", "large"])
def test_matrices_on_the_gpu(gpu, group):
    _, expected = outcomes(gpu, gpu.plain, group)
    ran, found = outcomes(gpu, gpu.run, group)
    assert_same(found, expected)
    assert "numpy_note" not in ran.report
    assert "the GPU's result failed its check" not in ran.counts("reason")
    routines = {"dgesv", "dgetrf", "dpotrf", "dgeqrf", "dorgqr", "dsyrk"}
    if group == "matrices":
        routines |= {"dsyevd", "zheevd", "dgesdd", "zgesdd", "dgelsd", "zgelsd", "csyrk"}
    assert routines <= set(ran.counts(route="gpu"))


def test_the_host_makes_no_copy(gpu):
    """Plain, A and the identity each have one, and the drop-in alone would back up both."""
    script = (
        "import numpy as np; a = np.eye(1200) + 1e-4; np.linalg.inv(a[:600, :600]);"
        "peak = lambda: int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]);"
        "before = peak(); np.linalg.inv(a); print((peak() - before) * 1024 / a.nbytes)"
    )
    with_loops, without = (
        float(gpu.run([sys.executable, "-c", script], *flags).stdout)
        for flags in ([], ["--plain-numpy"])
    )
    assert with_loops < without - 2


def test_after_a_wrong_result_numpys_own_loop_answers(calibrated):
    outcome = calibrated("gpu").run([sys.executable, "-c", FACTORING], env={"SIM_WRONG": 2})
    assert counts_of_factoring(outcome) == {1}
    assert outcome.counts(route="gpu") == {"dsyrk": 1}


def test_a_fault_at_any_step_leaves_the_input_whole(calibrated):
    """qr_r_raw overwrites its input, in several pieces. The steps end when the fault comes late."""
    machine = calibrated("gpu")
    script = (
        "import numpy as np; a = np.random.default_rng(0).random((14000, 10));"
        "r = np.linalg.qr(a, 'r'); assert np.allclose(r.T.dot(r), np.einsum('ki,kj', a, a))"
    )
    for step in range(5, 1000, 8):
        outcome = machine.run([sys.executable, "-c", script], env={"SIM_FAIL_AT": step})
        assert outcome.counts()["dgeqrf"] == 1
        if "dgeqrf" in outcome.counts(route="gpu"):
            break
    assert 40 < step < 900


def test_automatic_routing_counts_each_call_once(eager):
    """A real GPU is given the time to start, also on a busy host."""
    rounds, pause = (20, 0.25) if eager.is_cuda else (6, 0)
    script = f"import time\nfor _ in range({rounds}): exec({FACTORING!r}); time.sleep({pause})"
    outcome = eager.run([sys.executable, "-c", script])
    assert counts_of_factoring(outcome) == {rounds}
    assert "gpu" in outcome.routes


def test_what_does_not_fit_with_its_views_goes_in_parts(calibrated):
    outcome = calibrated("gpu").run([sys.executable, "-c", FACTORING], "--device-memory=256KiB")
    assert counts_of_factoring(outcome) == {1}
    assert "dsyrk" in outcome.counts(route="gpu")


def is_batched(outcome):
    """Calls that are made one by one are only sampled."""
    assert outcome.counts() == {"dgetrf": 5000, "dgemm": 5000}
    (row,) = (r for r in outcome.report["calls"] if r["routine"] == "dgemm" and r["count"] > 2500)
    return not row["sampled"]


def test_each_member_is_counted_once(machine):
    outcome = machine.run([sys.executable, "-c", STACKS.format(setup="")])
    assert is_batched(outcome)
    assert outcome.counts(route="small") == {"dgetrf": 4997, "dgemm": 5000}


@pytest.mark.parametrize(
    ("flags", "setup"),
    [
        (["--plain-numpy"], ""),
        (["--device=cpu"], ""),
        ([], "import ctypes; ctypes.CDLL('libm.so.6').fesetround(0x800)"),
    ],
    ids=["plain-numpy", "cpu", "rounding up"],
)
def test_where_numpy_keeps_its_loop(machine, flags, setup):
    assert not is_batched(machine.run([sys.executable, "-c", STACKS.format(setup=setup)], *flags))


def test_the_users_sitecustomize_still_runs(machine):
    (machine.folder / "sitecustomize.py").write_text("print('mine')")
    script = STACKS.format(setup="import os; print(os.environ['PYTHONPATH'])")
    outcome = machine.run([sys.executable, "-c", script], env={"PYTHONPATH": machine.folder})
    assert outcome.stdout.splitlines() == ["mine", str(machine.folder)]
    assert is_batched(outcome)


@pytest.mark.parametrize("version", [np.__version__, "1.25.2", "2.99.0", "3.0.0", "unknown"])
def test_install_knows_its_numpy(machine, version):
    setup = f"np.__version__ = '{version}'; import breakeven, json; breakeven.install()"
    outcome = machine.python(
        "-c", STACKS.format(setup=setup) + "print(json.dumps(breakeven.account()))"
    )
    outcome.report = json.loads(outcome.stdout)
    assert is_batched(outcome) == (version == np.__version__)
    assert (version in outcome.report.get("numpy_note", "")) != (version == np.__version__)
