"""Level 3 and LAPACK, from C and from Python, for docs/speed.md."""

from __future__ import annotations

import json
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from numpy_program import OPERATIONS

from timing import BUILD, Result, output_of, time_products, under

ROUTINES = str(BUILD / "bin" / "benchmark_routines")
NUMPY_PROGRAM = [sys.executable, str(Path(__file__).resolve().parent / "numpy_program.py")]
# Enough work to start the GPU and load cuSOLVER under automatic routing.
START_SOLVER = ["--warm=1", "--seconds=0", "dgeqrf:6000"]


def time_routines(launcher: Sequence[str], words: Sequence[str]) -> dict[str, float]:
    return time_products(launcher, words, program=ROUTINES)


def routines() -> Result:
    """Large calls from C."""
    names = [f"d{stem}:8192" for stem in ("geqrf", "syrk", "trsm", "getrf", "potrf")]
    names.append("dsyevd:4096")
    ours = time_routines(under(), ["--warm=2", "--seconds=0.5", *names])
    cpu = time_routines([], ["--warm=0", "--seconds=1.5", *names])
    for name in names:
        print(f"{name:14}{cpu[name]:8.3f} s{ours[name]:8.3f} s{cpu[name] / ours[name]:7.1f}x")
    return {"cpu": cpu, "breakeven": ours}


def compare_wheels(*groups: list[str]) -> Result:
    """Each group has a process, in which no two operations may share a routine.

    What an operation takes outside its routines is NumPy's or SciPy's own work.
    """
    result: Result = {}
    for group in groups:
        with tempfile.NamedTemporaryFile() as report:
            program = [*NUMPY_PROGRAM, "8192", *group]
            ours = json.loads(output_of([*under(f"--report={report.name}"), *program]))
            calls = json.loads(Path(report.name).read_text())["calls"]
        plain = json.loads(output_of(program))
        for name in group:
            inside = sum(row["seconds"] for row in calls if row["routine"] in OPERATIONS[name])
            before, after = min(plain[name]), min(ours[name])
            share = 1 - inside / sum(ours[name])
            print(f"{name:28}{before:8.2f} s{after:8.3f} s{before / after:7.1f}x{share:6.0%} own")
            result[name] = {"plain": plain[name], "breakeven": ours[name], "own_share": share}
    return result


def wheels() -> Result:
    """NumPy's products, and SciPy's factorisations."""
    return compare_wheels([name for name in OPERATIONS if "np.linalg" not in name])


def linalg() -> Result:
    """numpy.linalg, which copies every operand and result on one thread."""
    names = [name for name in OPERATIONS if "np.linalg" in name]
    return compare_wheels(names[::2], names[1::2])


def behind() -> Result:
    """Every routine against the plain library: in all types up to n = 128, and in double to 1024.

    Each figure is the least of its medians. One that misses is timed again, up to three times.
    """
    launchers = {"cpu": [], "breakeven": under()}
    times: dict[str, dict[str, float]] = {way: {} for way in launchers}
    doubtful = [f"*:{n}" for n in (2, 4, 8, 16, 32, 64, 128)] + [
        f"d*:{n}" for n in (256, 512, 1024)
    ]
    for _ in range(4):
        needs_gpu = any(int(name.split(":")[1]) >= 128 for name in doubtful)
        for way, launcher in launchers.items():
            start = START_SOLVER if launcher and needs_gpu else []
            found = time_routines(launcher, [*start, "--warm=4", "--seconds=0.004", *doubtful])
            for name in found.keys() - {START_SOLVER[-1]}:
                times[way][name] = min(times[way].get(name, math.inf), found[name])
        cpu, ours = times["cpu"], times["breakeven"]
        doubtful = [name for name in cpu if ours[name] > max(1.15 * cpu[name], cpu[name] + 20e-9)]
        doubtful.sort(key=lambda name: int(name.split(":")[1]))
        if not doubtful:
            break
    for name in doubtful:
        print(f"{name:14}{cpu[name] * 1e6:10.3f} us{ours[name] * 1e6:10.3f} us")
    print(f"{len(cpu) - len(doubtful)} of {len(cpu)} within 15% or 20 ns of the plain library")
    return {way: dict(sorted(row.items())) for way, row in times.items()}


def short_script() -> Result:
    """A whole NumPy script that is too short for the GPU's start to pay."""
    operations = [name for name in OPERATIONS if "scipy" not in name]
    result: Result = {}
    for n in 30, 300:
        samples: dict[str, list[float]] = {"plain": [], "breakeven": []}
        for _ in range(7):
            for way, launcher in ("plain", []), ("breakeven", under()):
                start = time.perf_counter()
                output_of([*launcher, *NUMPY_PROGRAM, str(n), *operations])
                samples[way].append(time.perf_counter() - start)
        plain, ours = map(statistics.median, samples.values())
        print(f"n = {n}: {plain:.3f} s plain, {(ours - plain) * 1e3:+.1f} ms under run")
        result[str(n)] = samples
    return result
