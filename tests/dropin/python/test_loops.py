"""With its loops replaced, NumPy gives the same numbers, errors, warnings, dtypes and strides."""

import json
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


def outcomes(machine, launch, group, **options):
    path = machine.folder / "outcomes"
    ran = launch([sys.executable, CLIENTS / "numpy_cases.py", group, path], **options)
    return ran, pickle.loads(path.read_bytes())


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    assert len(expected) > 100
    for name, (manners, results) in expected.items():
        assert found[name][0] == manners, name
        for ours, theirs in zip(found[name][1], results, strict=True):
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
