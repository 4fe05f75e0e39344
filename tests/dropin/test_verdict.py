"""The verdict on a program of each kind of limit, its rows, and the cause when there is no call."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import HELPERS, ONE_BLAS_THREAD, steps

RELEASED = Path(__file__).parents[1] / "promises/run-1.json"
HAS_DRIVER = any(Path(path).exists() for path in ("/proc/driver/nvidia", "/dev/nvidiactl"))


def python(source):
    return [sys.executable, "-c", f"import numpy as np; {source}"]


def one_call(routine):
    return [f"--only={routine}", "--least=300", "--largest=300", "--cases=1"]


def printed(machine, report, *flags):
    path = machine.folder / "stored.json"
    path.write_text(json.dumps(report))
    return machine.command("report", *flags, path).stdout


def verdict_on(machine, outcome, limit):
    """The verdict had the program spent 90% of its time in its calls. A busy machine can stretch
    the rest at will, so the run's own verdict must name `limit` only if the calls took most."""
    report = outcome.report
    assert outcome.stderr.startswith(f"breakeven: {report['verdict']}\n")
    is_mostly_calls = report["blas_seconds"] > 0.6 * report["wall_seconds"]
    assert report["limit"] in ({limit} if is_mostly_calls else {limit, "outside"})
    return printed(machine, report | {"wall_seconds": report["blas_seconds"] / 0.9}).split("\n")[0]


def set_gpu(machine, single, double, link):
    """Rewrites the GPU's profile with these rates, per second."""
    machine.scale_gpu(1, link_rate=link)
    path = machine.profile_path("machine")
    profile = json.loads(path.read_text())
    for routine, curves in profile["machine"]["gpu"]["resident"].items():
        rate = double if routine[0] in "dz" else single
        for shape, points in curves.items():
            curves[shape] = [[work, work / rate] for work, _ in points]
    path.write_text(json.dumps(profile))


def test_time_outside_linear_algebra(machine):
    report = machine.run(steps("multiply 4 1 sleep 200000")).report
    assert report["limit"] == "outside" or report["blas_seconds"] > 0.2
    verdict = printed(machine, report | {"wall_seconds": 10 * report["blas_seconds"]})
    assert re.search(
        "90% of its time is (now )?outside BLAS and LAPACK.* profile the rest", verdict
    )


def test_a_routine_that_is_not_served(machine):
    outcome = machine.run(python("import scipy.linalg as s; s.qr(np.eye(300), 0, None, 'raw', 1)"))
    verdict = verdict_on(machine, outcome, "unserved")
    assert (
        "does not serve, above all dgeqp3 (300x300). If it does the job, use QR without pivoting"
        in verdict
    )


def test_sizes_too_small(machine):
    verdict = verdict_on(machine, machine.run(steps("multiply 6 100000")), "too_small")
    assert "in calls that are too small for a GPU, such as dgemm (6x6x6)" in verdict


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ("auto", "such as dgetrf (300x300), whose copies would cost more than the GPU saves"),
        ("gpu", "in copies to and from the GPU, above all for dgetrf (300x300)"),
    ],
)
def test_copies(calibrated, route, words):
    machine = calibrated(route)
    set_gpu(machine, single=1e13, double=1e13, link=1e3)
    assert words in verdict_on(machine, machine.run_routines(*one_call("dgetrf")), "copies")


@pytest.mark.parametrize("route", ["auto", "gpu"])
def test_cut_fp64(calibrated, route):
    machine = calibrated(route)
    set_gpu(machine, single=64e4, double=1e4, link=1e10)
    verdict = verdict_on(machine, machine.run_routines(*one_call("dgetrf")), "cut_fp64")
    assert "64 times slower than single because its FP64 is cut. Use single" in verdict


def test_a_cut_gpu_is_not_blamed_for_single_precision(calibrated):
    machine = calibrated("gpu")
    set_gpu(machine, single=64e4, double=1e4, link=1e10)
    verdict = verdict_on(machine, machine.run_routines(*one_call("sgetrf")), "gpu_arithmetic")
    assert "in the GPU's own arithmetic" in verdict


@pytest.mark.skipif(HAS_DRIVER, reason="this machine has an NVIDIA driver")
def test_a_missing_driver(calibrated):
    machine = calibrated("native")
    outcome = machine.run_routines(*one_call("dgetrf"))
    verdict = verdict_on(machine, outcome, "no_gpu")
    assert re.search("no NVIDIA driver is loaded.*install its driver.*run --profile h100", verdict)
    mostly_outside = outcome.report | {"wall_seconds": outcome.report["blas_seconds"] / 0.3}
    assert "A GPU could shorten the 30% in large calls" in printed(machine, mostly_outside)


def test_waiting_for_a_core_is_not_taken_for_a_loss(machine):
    one_core = {min(os.sched_getaffinity(0))}
    outcome = machine.run(
        steps("threads 400 12 8"),
        env=ONE_BLAS_THREAD,
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    assert outcome.report["oversubscribed"]
    assert outcome.report["saved_seconds"] == outcome.report["predicted_saved_seconds"] == 0
    for text in outcome.stderr, printed(machine, outcome.report):
        assert "With more threads than cores, the program's gain cannot be estimated" in text
        assert "an estimate" not in text


def row(routine, seconds, route="cpu", reason="", size=1000, **more):
    sizes = {"size_class": "512-1023", "sizes": [size, size], "count": 1}
    return {"routine": routine, "seconds": seconds, "route": route, "reason": reason} | sizes | more


def account(*rows, **more):
    blas = sum(row["seconds"] - row.get("nested_seconds", 0) for row in rows)
    totals = {"wall_seconds": 10, "blas_seconds": blas, "calls": rows}
    return {"format": 1, "kind": "run"} | totals | more


SLOWER = "the GPU is slower at this size and type"
INVENTED = {
    "ran an estimated 3.5 times as fast": account(
        row("dgemm", 1, "gpu"), saved_seconds=20, predicted_saved_seconds=5
    ),
    "ran about as fast": account(row("dgemm", 1, "gpu"), saved_seconds=0.3),
    "took an estimated 2.0 times as long": account(row("dgemm", 6, "gpu"), saved_seconds=-5),
    "gain on its small matrices cannot be estimated": account(row("dgesv", 1, "small", size=3)),
    "as without breakeven, or more": account(row("dgesv", 1, "small", size=3), saved_seconds=5),
    "70% of its time is outside": account(row("dgemm", 12, "gpu"), concurrency=4),
    "80% of its time is in routines that breakeven does not serve": account(
        row("dgees", 8, reason="only the calls that it makes are served"),
        row("dgemm", 7, size=9, nested_seconds=7),
    ),
    "that waited for the GPU to start": account(row("dgemm", 9, "gpu", start_seconds=8)),
    "the GPU had not started": account(row("dgemm", 9, reason="the GPU was still starting")),
    "too small for a GPU": account(row("dsyevd", 9, reason=SLOWER), fp64_ratio=2),
    "slower than the CPU": account(row("dsyevd", 9, reason=SLOWER, size=5000), fp64_ratio=2),
    "found no usable GPU": account(row("dgemm", 9, reason="no usable GPU"), gpu_note="in use"),
    "no NVIDIA driver": account(row("dgemm", 9, "small"), gpu_note="no NVIDIA driver is loaded"),
    "install its driver; with an H100, the predicted wall time is about 2.00 s.": account(
        row("dgemm", 9, reason="no usable GPU"),
        gpu_note="no NVIDIA driver is loaded",
        predicted_wall_seconds=2,
        prediction={"gpu": "an H100"},
    ),
    "Leave out --device": account(row("dgemm", 9, reason="forced")),
    "(forked after the GPU started)": account(
        row("dgemm", 9, reason="forked after the GPU started")
    ),
}


@pytest.mark.parametrize("words", INVENTED)
def test_the_verdict_on_invented_times(fresh, words):
    assert words in printed(fresh, INVENTED[words]).split("\n")[0]


@pytest.mark.parametrize("crowded", [0, 1])
def test_no_saving_is_known_since_or_until_an_oversubscribed_account(machine, crowded):
    rows = [row("dgemm", n, "gpu", count=n, sampled=False, saved_seconds=n) for n in (1, 2)]
    both = [account(one, wall_seconds=one["seconds"], saved_seconds=one["seconds"]) for one in rows]
    both[crowded] |= {"oversubscribed": True, "saved_seconds": 0}
    source = f"from breakeven import Account; print(Account({both[1]}).since(Account({both[0]})))"
    text = machine.python("-c", source).stdout
    assert "dgemm" in text
    assert "an estimate" not in text


def rows_in(text):
    return re.findall(r"(?m)^  [sdcz]\w+ .* (?:cpu|small|gpu) .*", text)


def test_the_ten_longest_rows_are_printed_and_nested_calls_marked(fresh):
    rows = [row("dgemm", seconds / 100, size=seconds) for seconds in range(1, 14)]
    rows[-1] |= {"nested_seconds": 0.13, "sizes_vary": True, "saved_seconds": 1}
    rows[-2] |= {"nested_seconds": 0.03}
    text = printed(fresh, account(*rows))
    brief = [" ".join(line.split()) for line in rows_in(text)]
    assert brief[:3] == [
        "dgemm up to 13x13 cpu 1 130 ms 1.13 s nested",
        "dgemm 12x12 cpu 1 120 ms - 25% nested",
        "dgemm 11x11 cpu 1 110 ms -",
    ]
    assert len(brief) == 10
    assert "plain: an estimate" in text
    assert "--verbose shows 3 more rows" in text
    assert len(rows_in(printed(fresh, account(*rows), "--verbose"))) == 13


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_a_stored_account_is_printed_as_its_run_did(calibrated, flags):
    machine = calibrated("cpu")
    outcome = machine.run_routines("--only=d*", "--largest=9", "--cases=1", flags=flags)
    assert len(outcome.report["calls"]) > 10
    assert len(rows_in(outcome.stderr)) == (len(outcome.report["calls"]) if flags else 10)
    stored = printed(machine, outcome.report, *flags)
    # The file rounds times to nine digits, which may tip a printed digit.
    times = re.compile(r" *~?[\d.]+ [num]?s\b")
    assert times.sub("", stored) == times.sub("", outcome.stderr)


def test_an_account_of_the_first_release_is_printed(fresh):
    text = fresh.command("report", RELEASED).stdout
    assert "99% of its time is outside BLAS and LAPACK" in text
    assert [line.split()[:4] for line in rows_in(text)] == [["dgemm", "8-15", "cpu", "1"]]


def test_sizes_are_the_programs_own_and_a_workspace_query_is_no_call(calibrated):
    source = """import scipy.linalg as s
np.ones((70, 30)) @ np.ones((30, 50))
np.linalg.solve(np.eye(40), np.ones((40, 3)))
np.linalg.cholesky(np.eye(40)), np.linalg.cholesky(np.eye(50))
s.lapack.dgesdd_lwork(300, 200), s.lapack.dsyevr_lwork(9), s.lapack.dgelsy_lwork(9, 9, 1, 0)
s.eigh([[1.0]])"""
    outcome = calibrated("cpu").run(python(source))
    calls = {row["routine"]: (row["sizes"], row["sizes_vary"]) for row in outcome.report["calls"]}
    assert calls == {
        "dgemm": ([70, 50, 30], False),
        "dgesv": ([40, 40, 3], False),
        "dpotrf": ([50, 50], True),
        "dsyevr": ([1, 1], False),
    }
    assert not outcome.counts(reason="bad arguments")


def cause_for(machine, program):
    report = machine.run(program).report
    assert (report["limit"], report["calls"]) == ("no_calls", [])
    assert printed(machine, report).startswith(f"breakeven: {report['verdict']}\n")
    return report["verdict"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_no_call_from_rs_lm(machine):
    cause = cause_for(machine, ["Rscript", "--default-packages=stats", "-e", "lm(c(1, 3) ~ 1)"])
    assert re.search(r"`R` loaded lib.*level 1 BLAS.* as lm", cause)
    assert not re.search("static|sudo|LD_PRELOAD", cause)


def test_no_call_without_a_blas_or_behind_a_launcher(machine):
    assert "`true` loaded no BLAS" in cause_for(machine, ["true"])
    assert "level 1" in cause_for(machine, ["sh", "-c", f"'{HELPERS}/client_steps'; /bin/true"])
    hidden = ["env", "-u", "LD_PRELOAD", *steps("multiply 4 1")]
    assert "only the launcher `env`" in cause_for(machine, hidden)


@pytest.mark.parametrize(
    ("flags", "text", "cause"),
    [
        (["-static"], "", "`own` is linked statically"),
        ([], "DGEMM ", "`own` seems to have its BLAS linked in statically"),
        ([], "_gfortran_matmul_r8", "Compile it with -fexternal-blas"),
    ],
)
def test_no_call_from_a_static_program(machine, flags, text, cause):
    source = f'const char *name = "{text}"; int main(void) {{ return 0; }}'
    build = ["cc", *flags, "-xc", "-", "-o", machine.folder / "own"]
    subprocess.run(build, input=source, text=True, check=True)
    assert cause in cause_for(machine, ["./own"])
