"""The benchmark of the worker and of reuse, at a small scale. Its times mean nothing here."""

import json
import math
import sys
from pathlib import Path

import pytest
import worker
from harness import BUILD

DRIVER = [sys.executable, Path(worker.__file__).with_name("headline.py"), "worker"]
SMALL = ["--output=results", "--scale=0.03", "--pairs=1"]


def result_in(machine):
    return json.loads((machine.folder / "results/worker.json").read_text())["worker"]


@pytest.mark.long
def test_every_row_is_measured(machine):
    machine.plain([*DRIVER, *SMALL, "--against", BUILD], env={"BREAKEVEN_DEVICE": "gpu"})
    result = result_in(machine)
    for operation in "matmul", "solve":
        (run,) = result["first_call"][operation]["runs"]
        assert run["on_gpu"] == 6
        assert result["first_call"][operation]["ratio"] == run["first"] / sorted(run["warm"])[2]
    for part, counts in ("unchanged", [300, 1000]), ("rewritten", [30, 100]):
        for row, count in zip(result[part].values(), counts, strict=True):
            assert row["breakeven"][0]["on_gpu"] == count
            assert row["ratio"] == row["plain"][0]["seconds"] / row["breakeven"][0]["seconds"]
    assert [len(row["plain"]) for row in result["short"].values()] == [3, 1]
    assert len(result["against"]["ratios"]) == 6


def test_a_stale_matrix_fails_the_benchmark(machine):
    (machine.folder / "sitecustomize.py").write_text(
        "import os, numpy\n"
        "if 'BREAKEVEN_ACCOUNT' in os.environ:\n"
        "    numpy.negative = lambda part, out: out\n"
    )
    words = [*DRIVER, *SMALL, "--only=rewritten"]
    assert "under run" in machine.plain(words, status=1, env={"PYTHONPATH": machine.folder}).stderr


@pytest.mark.parametrize(("plain", "ours"), [(1, math.nan), (math.nan, 1), (math.inf, 1), (1, 1.1)])
def test_entries_that_do_not_agree(plain, ours):
    with pytest.raises(SystemExit, match="under run"):
        worker.check_entries([2, plain], [2, ours], 1e-4)
