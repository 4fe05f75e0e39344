"""`python -m breakeven`, `install()` and `account()`."""

import json
import sys

import pytest
from harness import Outcome, sanitizer_runtime

LATE = """
import json, multiprocessing, os, subprocess, sys
import numpy as np
{imports}
import breakeven

a = np.random.default_rng(0).random((150, 150))
expected = np.linalg.solve(a, a @ a[0])
breakeven.install()
breakeven.install()
import scipy.linalg

assert np.allclose(np.linalg.solve(a, a @ a[0]), expected)
scipy.linalg.lu_factor(a)
child = "import numpy as np; np.linalg.cholesky(np.eye(150))"
subprocess.run([sys.executable, "-c", child], check=True)
subprocess.run([sys.executable, "-c", child], check=True, env=dict(os.environ))
for method in "fork", "spawn":
    with multiprocessing.get_context(method).Pool(1) as pool:
        pool.apply(np.linalg.eigh, [a])
assert os.environ["LD_PRELOAD"].count("libbreakeven") == 1
print(json.dumps(breakeven.account()))
"""
SHOWING = "import sys, numpy as np; np.eye(9) @ np.ones((9, 9)); print(sys.argv[1:]); sys.exit(3)"

only_python = pytest.mark.skipif(bool(sanitizer_runtime()), reason="it tests only Python code")


@pytest.mark.parametrize("imports", ["import scipy.linalg", ""], ids=["scipy before", "after"])
def test_install_covers_earlier_and_later_imports_and_children(gpu, imports):
    report = json.loads(gpu.python("-c", LATE.format(imports=imports)).stdout)
    wanted = {"dgemv": 1, "dgesv": 1, "dgetrf": 1, "dpotrf": 2, "dsyevd": 2}
    assert Outcome(0, "", "", report).counts(route="gpu") == wanted
    assert 0 < report["blas_seconds"] < report["wall_seconds"] < 100


@only_python
def test_the_first_install_calibrates_and_says_so(fresh):
    script = "import breakeven; breakeven.install()"
    assert "calibrating" in fresh.python("-c", script).stderr
    assert fresh.profile_path("machine").exists()


def test_under_run_the_account_is_that_of_run(machine):
    script = (
        "import breakeven, numpy as np; np.linalg.inv(np.eye(50)); breakeven.install();"
        "print(breakeven.account())"
    )
    outcome = machine.run(
        [sys.executable, "-c", script], env={"PYTHONPATH": machine.build / "python"}
    )
    assert outcome.counts() == {"dgesv": 1}
    verdict, totals, headings, row = outcome.stdout.splitlines()[:4]
    assert verdict.startswith("The program ran")
    assert "wall time" in totals
    assert headings.split()[:4] == ["routine", "size", "route", "calls"]
    assert row.split()[:4] == ["dgesv", "50x50x50", "cpu", "1"]


def test_importing_switches_nothing_on(machine):
    outcome = machine.python("-c", "import breakeven; breakeven.account()", status=1)
    assert "call breakeven.install() first" in outcome.stderr


def test_a_bad_setting_is_refused(machine):
    script = "import breakeven; breakeven.install()"
    outcome = machine.python("-c", script, env={"BREAKEVEN_THREADS": "many"}, status=1)
    assert "RuntimeError: breakeven: BREAKEVEN_THREADS" in outcome.stderr


@only_python
@pytest.mark.parametrize("program", [["show.py"], ["-m", "show"], ["-c", SHOWING]], ids=str)
@pytest.mark.parametrize(
    "options", [["--report=a.json", "--quiet"], ["--rep", "a.json", "--device", "cpu", "--"]]
)
def test_the_module_runs_a_program(machine, options, program):
    (machine.folder / "show.py").write_text(SHOWING)
    outcome = machine.python("-m", "breakeven", *options, *program, "--quiet", "a b", status=3)
    assert outcome.stdout == "['--quiet', 'a b']\n"
    assert ("wall time" in outcome.stderr) == ("--quiet" not in options)
    outcome.report = json.loads((machine.folder / "a.json").read_text())
    assert outcome.counts() == {"dgemm": 1}


@only_python
@pytest.mark.parametrize("words", ["-O -m breakeven", "-Om breakeven", "-Ombreakeven"])
def test_the_interpreter_keeps_its_flags(machine, words):
    assert machine.python(*words.split(), "-c", "print(__debug__)").stdout == "False\n"


@only_python
def test_the_modules_usage(machine):
    assert "--deterministic" in machine.python("-m", "breakeven", "--help").stdout
    assert "no script" in machine.python("-m", "breakeven", "--quiet", status=2).only_line()
    assert "--fast" in machine.python("-m", "breakeven", "--fast", "a.py", status=2).only_line()
