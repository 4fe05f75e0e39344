"""The summary and the report of `run`."""

import shlex
import signal

import pytest
from harness import steps


def test_report_has_every_field(machine):
    outcome = machine.run(steps("multiply 4 100000 multiply 300 3"))
    report = outcome.report
    assert type(report["format"]) is int
    assert report["wall_seconds"] > 0
    assert report["blas_seconds"] > 0
    assert report["blas_seconds"] == pytest.approx(
        sum(row["seconds"] for row in report["calls"]), rel=1e-3
    )
    fields = {"routine", "size_class", "route", "reason", "count", "seconds", "saved_seconds"}
    assert all(fields <= row.keys() for row in report["calls"])
    assert outcome.counts("size_class") == {"4-7": 100000, "256-511": 3}
    assert outcome.counts("sampled")[True] > 99000
    large = [row for row in report["calls"] if row["size_class"] == "256-511"]
    assert not any(row["sampled"] for row in large)
    assert all(row["reason"] for row in large if row["route"] == "cpu")


def test_summary_goes_to_standard_error(calibrated):
    outcome = calibrated("small").run(steps("multiply 4 123"))
    assert outcome.stdout == ""
    (row,) = [line.split() for line in outcome.stderr.splitlines() if line.startswith("  dgemm")]
    assert {"small", "123"} <= set(row)


def test_quiet_prints_nothing_and_still_reports(machine):
    outcome = machine.run(steps("multiply 4 5"), "--quiet")
    assert (outcome.stderr, outcome.counts()) == ("", {"dgemm": 5})


def test_no_calls_is_said(machine):
    outcome = machine.run(["true"])
    assert "no BLAS calls" in outcome.stderr
    assert outcome.report["calls"] == []


@pytest.mark.parametrize(
    ("ending", "status"),
    [("_exit 7", 7), *[(f"raise {n:d}", -n) for n in (signal.SIGKILL, signal.SIGTERM)]],
)
def test_counts_survive_a_sudden_end(machine, ending, status):
    outcome = machine.run(steps(f"multiply 4 1001 multiply 200 2 {ending}"), status=status)
    assert outcome.counts() == {"dgemm": 1003}


def test_counts_cover_forked_children(machine):
    outcome = machine.run(steps("multiply 4 1 fork multiply 4 10 fork multiply 4 100"))
    assert outcome.counts() == {"dgemm": 1 + 2 * 10 + 4 * 100}


def test_counts_cover_many_processes(machine):
    one = shlex.join(map(str, steps("multiply 4 5000")))
    script = f"for i in $(seq 20); do {one} & {one} & cd / && {one}; wait; done"
    assert machine.run(["sh", "-c", script]).counts() == {"dgemm": 60 * 5000}


def test_counts_cover_a_child_that_inherits_no_descriptors(machine):
    source = "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=True, check=True)"
    outcome = machine.run(["/usr/bin/python3", "-c", source, *steps("multiply 4 9")])
    assert outcome.counts() == {"dgemm": 9}


def test_a_child_may_outlive_run(machine):
    late = shlex.join(map(str, steps("sleep 300000 multiply 4 9 multiply 200 1")))
    outcome = machine.run(["sh", "-c", f"({late} && echo right) &"], "--quiet")
    assert (outcome.stdout, outcome.stderr) == ("right\n", "")
