"""The published figures are what benchmarks/figures.py makes of the kept run."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import figures
import pytest
from page.tables import host_variation
from page.units import duration, number, percent, times
from records import read_records

ROOT = figures.ROOT
KEPT = read_records(ROOT / figures.RUN)


@pytest.fixture
def publish(tmp_path):
    """Runs the script on some records, in a copy of the files that it reads."""
    (tmp_path / "docs/results").mkdir(parents=True)
    for name in "README.md", figures.HOSTS:
        shutil.copy(ROOT / name, tmp_path / name)

    def publish(*runs):
        paths = [tmp_path / f"{i}.jsonl" for i in range(len(runs))]
        for path, run in zip(paths, runs, strict=True):
            path.write_text("".join(record.line() for record in run))
        command = [sys.executable, figures.__file__, "--root", tmp_path, *paths]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise ValueError(done.stderr)
        return (tmp_path / "docs/speed.md").read_text() + (tmp_path / "README.md").read_text()

    return publish


def record(stage, result, **origin):
    origin = {"commit": "abc1234", "host": "first"} | origin
    return dataclasses.replace(KEPT[0], stage=stage, result=result, **origin)


def programs(**origin):
    rows = {
        "slow": {"plain": [4.0], "breakeven": [2.0], "ratio": 2.0, "port": [9.0, 1.0, 0.9]},
        "fast": {"plain": [8.0], "breakeven": [1.0], "ratio": 8.0, "port": [0.5]},
    }
    rows["slow"] |= {"blas_share": [0.75], "limit": "copies"}
    rows["fast"] |= {"blas_share": [0], "limit": "outside"}
    return record("programs", {"rows": rows}, **origin)


def routines(**origin):
    return record("routines", {"cpu": {"dgetrf:9": 3.0}, "breakeven": {"dgetrf:9": 0.02}}, **origin)


def test_the_page_the_plot_and_the_readme_are_up_to_date():
    for path, text in figures.generated_files(ROOT, KEPT).items():
        assert path.read_text() == text, "run benchmarks/figures.py"
    assert figures.keep(KEPT) == KEPT


def test_one_run_may_come_in_parts(publish):
    text = publish([programs()], [routines()])
    assert "one run, at commit `abc1234`" in text
    assert "**4.00× as fast**" in text
    assert "by hand, they run 8.00× as fast" in text
    assert "| `slow` | `copies` | 4.00 s | 2.00 s | 2.00× | 75% | 1.00 s | 4.00× |" in text
    assert "the mean speed-up would be 8.00×" in text
    assert "| `dgetrf` | 9 | 3.00 s | 20.0 ms | 150× |" in text
    assert "## Large products" not in text
    assert "## Predictions" not in text


def test_predictions_stand_beside_the_measured_times(publish):
    run = programs()
    for row in run.result["rows"].values():
        row |= {"predicted": [1.5], "predicted_ranges": [[1.2, 1.9]]}
        row["prediction_error"] = 1.5 / row["breakeven"][0] - 1
    summary = {"median_error": 0.375, "largest_error": 0.5, "share_in_range": 0}
    run.result["predictions"] = {"profile": "h100", **summary}
    times = {"predicted": [1.1, 3], "measured": [1, 2], "measured_again": [1, 2]}
    calls = {
        key: {"cpu": dict(zip(["dgemm:9", "dgesv:9"], each, strict=True))}
        for key, each in times.items()
    }
    text = publish([run, record("explain", calls | {"summary": {"cpu": {"scatter": 0.0}}})])
    assert "| `slow` | 2.00 s | 1.50 s | 1.2 s to 1.9 s | −25% |" in text
    assert "| `cpu` | 2 | 30% | 50% | 0% |" in text


def test_the_runs_host_is_set_beside_the_other_two():
    def host(plain, ours):
        name = "d:8192x8192x8192"
        return record("gemm", {"cpu": {name: plain}, "breakeven": {name: ours}})

    text = host_variation([host(3.0, 0.1), host(1.0, 0.05)], host(2.0, 0.08))
    assert "up to 3.00× with OpenBLAS, and by up to 2.00× under breakeven" in text
    assert "1.00 s (speed-up 20.0×) on the faster" in text
    assert "2.00 s (speed-up 25.0×) in this run" in text


@pytest.mark.parametrize("origin", [{"commit": "def5678"}, {"host": "second"}])
def test_the_page_says_when_it_mixes_runs(publish, origin):
    assert "2 different runs" in publish([programs(), routines(**origin)])
    assert "different runs" not in publish([programs(), routines(**origin)], [routines()])


def test_a_run_without_whole_programs_is_refused(publish, tmp_path):
    with pytest.raises(ValueError, match="lacks the stage `programs`"):
        publish([routines()])
    assert not (tmp_path / figures.RUN).exists()


def test_a_stage_is_recorded_with_its_origin(build, tmp_path):
    results = tmp_path / "rnn.json"
    results.write_text(json.dumps({"kind": "bench", "results": [{"seconds": 1.5}]}))
    command = [sys.executable, Path(figures.__file__).with_name("records.py"), results]
    for commit in "abc1234", "def5678":
        variables = os.environ | {"BREAKEVEN_BUILD": str(build)}
        subprocess.run([*command, commit, "7"], check=True, env=variables)
    first, second = read_records(tmp_path / "run.jsonl")
    assert (first.stage, first.commit, first.result) == ("rnn", "abc1234", [{"seconds": 1.5}])
    assert (second.commit, second.host) == ("def5678", first.host)
    assert "cores" in figures.machine_of(first)


def test_numbers():
    assert [number(x) for x in (37590, 9.996, 0.07868, 0)] == ["37,600", "10.0", "0.0787", "0"]
    assert [times(x) for x in (0.992, 0.998, 23.44)] == ["0.99×", "1.00×", "23.4×"]
    assert duration(-0.0039, 2) == "−3.9 ms"
    assert [percent(x) for x in (-0.001, -0.096, 0.156)] == ["0%", "−10%", "16%"]
    with pytest.raises(ValueError, match="nan"):
        number(float("nan"))
