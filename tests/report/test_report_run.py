"""A run's page and printed account: nested calls, a job's ranks, and a shortage of memory."""

import json
import random
import re
import subprocess

import pytest
import report_samples as samples
from report_tools import assert_sound, command, figures, plain, render, save

ESTIMATES = (
    "saved (estimate from this",
    "saved (estimate from the",
    "overhead",
    "plain (estimate)",
)


def page_of_ranks(build, folder, *jobs):
    """Each job is (stem, the ranks whose files are given, its count of ranks)."""
    names = []
    for stem, ranks, count in jobs:
        for rank in ranks:
            names.append(f"{stem}.rank{rank}.json")
            own = {"rank": rank, "ranks": count, "wall_seconds": 10.0 + rank}
            own |= {"predicted_wall_seconds": 7 + rank, "prediction": {"gpu": f"<GPU {rank}>"}}
            (folder / names[-1]).write_text(json.dumps(samples.run() | own))
    result = command(build, folder, "report", *names, "--html=page.html")
    assert (result.returncode, result.stderr) == (0, "")
    assert_sound(folder / "page.html")
    return plain((folder / "page.html").read_text())


def test_a_nested_call_counts_once(build, tmp_path):
    run = samples.run()
    inner, outer = run["calls"]
    inner |= {"seconds": 2.0, "nested_seconds": 1.0}
    outer |= {"routine": "dgesdd", "seconds": 3.0}
    assert "time in BLAS, 75%, went to dgesdd" in plain(render(build, tmp_path, run).read_text())


def test_ranks_add_up_under_one_name(build, tmp_path):
    text = page_of_ranks(build, tmp_path, ("job", range(40), 40))
    assert "job.json" in text
    assert "ranks 40 wall time 49 s in BLAS 160 s saved (estimate from this run) 30 s" in text
    assert re.search("dgemm 4096-8191 gpu 1,?600 120 s", text)
    assert "BLAS took 13.6% of the ranks' wall time" in text


def test_jobs_stay_apart_and_a_missing_rank_is_told(build, tmp_path):
    text = page_of_ranks(build, tmp_path, ("one", [0, 1], 2), ("other", [0, 2], 3))
    assert "ranks 2 wall time 11 s" in text
    assert "ranks only 2 of 3 wall time 12 s" in text


def test_short_of_memory_the_page_is_whole_or_untouched(build, tmp_path):
    program = build / "bin/breakeven"
    if b"san.so" in program.read_bytes():
        pytest.skip("a sanitizer reserves terabytes")
    rows = [samples.row("vector", "cpu", n, n=n, bytes=n) for n in range(1, 1500)]
    page = render(build, tmp_path, samples.bench() | {"results": rows})
    whole = page.read_text()
    statuses = set()
    for kib in range(6000, 22000, 500):
        limited = ["prlimit", f"--as={kib << 10}", program]
        # With too little for the libraries, the dynamic loader fails or crashes before main.
        if subprocess.run([*limited, "--version"], capture_output=True).returncode:
            continue
        page.write_text("old")
        words = [*limited, "report", "result0.json", "--html", page]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        statuses.add(done.returncode)
        assert page.read_text() == ("old" if done.returncode else whole)
        assert done.returncode != 1 or "out of memory" in done.stderr
    assert statuses == {0, 1}


def test_the_routines_and_the_rest_add_up_to_the_whole(build, tmp_path):
    run = samples.run() | {"saved_seconds": 9.0}
    inner, outer = run["calls"]
    inner |= {"seconds": 2.0, "nested_seconds": 1.0, "saved_seconds": 4.0}
    outer |= {"routine": "dgesdd", "saved_seconds": 5.0, "nested_saved_seconds": 2.0}
    figure = figures(render(build, tmp_path, run))["Time plain and now, by routine"]
    assert plain(figure.split("<tbody>")[1]) == (
        "whole program, plain estimated 19 s whole program, now 10 s outside BLAS and LAPACK 6 s "
        "dgesdd, plain estimated 10 s dgesdd, now 3 s dgemm, plain estimated 3 s dgemm, now 1 s"
    )


def test_an_oversubscribed_run_has_no_plain_time(build, tmp_path):
    run = samples.run() | {"predicted_saved_seconds": 0.0, "overhead_seconds": 0.0}
    assert all(word in plain(render(build, tmp_path, run).read_text()) for word in ESTIMATES)
    page = render(build, tmp_path, run | {"oversubscribed": True})
    assert "gain cannot be estimated" in page.read_text()
    assert "Time plain and now, by routine" not in figures(page)
    assert not any(word in plain(page.read_text()) for word in ESTIMATES)


def test_one_oversubscribed_rank_leaves_the_job_without_estimates(build, tmp_path):
    names = ["job.rank0.json", "job.rank1.json"]
    for rank, name in enumerate(names):
        own = {"rank": rank, "ranks": 2, "overhead_seconds": 0.1, "oversubscribed": rank == 1}
        (tmp_path / name).write_text(json.dumps(samples.run() | own))
    printed = command(build, tmp_path, "report", *names).stdout
    assert "gain cannot be estimated" in printed
    assert "saved" not in printed
    assert command(build, tmp_path, "report", *names, "--html=page.html").returncode == 0
    assert not any(word in plain((tmp_path / "page.html").read_text()) for word in ESTIMATES)


def test_the_ranks_of_a_job_are_printed_with_one_verdict(build, tmp_path):
    page = page_of_ranks(build, tmp_path, ("job", [0, 1], 2))
    assert "with <GPU 1> beside this CPU, this program would take about 8.00 s" in page
    printed = command(build, tmp_path, "report", "job.rank0.json", "job.rank1.json").stdout
    heading, verdict, totals = printed.splitlines()[:3]
    assert heading == "job.json, 2 ranks:"
    assert "an estimated 3.7 times as fast" in verdict
    assert "64% of its time is now outside" in verdict
    assert totals.startswith("  11.0 s wall time, 8.00 s in BLAS and LAPACK (summed over threads)")


def test_a_printed_account_holds_no_escapes_and_no_nan(build, tmp_path):
    generator = random.Random(2)
    runs = [samples.with_odd_numbers(samples.run(), generator) for _ in range(20)]
    runs[0]["gpu_note"] = runs[0]["calls"][0]["routine"] = "\x1b[2J" + "é" * 1000
    result = command(build, tmp_path, "report", "--verbose", *save(tmp_path, *runs))
    assert (result.returncode, result.stdout.count("breakeven: The program")) == (0, 20)
    assert not re.search(r"\x1b|\ufffd|\b(nan|inf)\b", result.stdout)
