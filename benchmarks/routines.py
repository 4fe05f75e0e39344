"""Level 3 and LAPACK, from C and from Python, for docs/speed.md."""

from __future__ import annotations

import json
import operator
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from numpy_program import OPERATIONS

from timing import BUILD, Result, has_gpu, output_of, time_in_turn, time_products, under

ROUTINES = str(BUILD / "bin" / "benchmark_routines")
NUMPY_PROGRAM = [sys.executable, str(Path(__file__).resolve().parent / "numpy_program.py")]
# Enough work to start the GPU and load cuSOLVER under automatic routing.
START_SOLVER = ["--warm=1", "--seconds=0", "dgeqrf:6000"]
# The same from NumPy, through a routine that no operation uses.
START_SOLVER_IN_NUMPY = "np.linalg.eigh(a[:3000, :3000] + 0j)"


def time_routines(launcher: Sequence[str], words: Sequence[str]) -> dict[str, float]:
    return time_products(launcher, words, program=ROUTINES)


def read_libraries(imports: str) -> None:
    """Brings Python's and CUDA's into the page cache, or a first run would pay for the disk."""
    output_of([sys.executable, "-c", imports])
    if has_gpu():
        output_of([*under("--device=gpu"), ROUTINES, "--seconds=0", "dgetrf:512", "dsyevd:512"])


def routines() -> Result:
    """Large calls from C."""
    names = [f"d{stem}:8192" for stem in ("geqrf", "syrk", "trsm", "getrf", "potrf")]
    names.append("dsyevd:4096")
    ours = time_routines(under(), ["--warm=2", "--seconds=0.5", *names])
    cpu = time_routines([], ["--warm=0", "--seconds=1.5", *names])
    for name in names:
        print(f"{name:14}{cpu[name]:8.3f} s{ours[name]:8.3f} s{cpu[name] / ours[name]:7.1f}x")
    return {"cpu": cpu, "breakeven": ours}


def drivers() -> Result:
    """The SVD, least squares, eigenproblems, inverses and conditions from C. Those of order 2000
    have 40,000 rows."""
    square = ("dgesdd", "dsyevr", "dsygvd", "dgeev", "dpotri", "dtrtri", "dgecon", "dpocon")
    words = [f"{name}:4096" for name in square]
    words += ["--m=40000", "--k=1", "dgesdd:2000", "dgelsd:2000", "dgels:2000"]
    ours = time_routines(under(), ["--warm=1", "--seconds=0.5", *words])
    cpu = time_routines([], ["--warm=0", "--seconds=1", *words])
    for name in cpu:
        print(f"{name:14}{cpu[name]:8.3f} s{ours[name]:8.3f} s{cpu[name] / ours[name]:7.1f}x")
    return {"cpu": cpu, "breakeven": ours}


def checks() -> Result:
    """What the check of a result adds to each solver's call, at n = 4096."""
    program = str(BUILD / "bin" / "benchmark_checks")
    result: Result = {}
    for right_sides, pattern in ("4096", "*"), ("1", "?@(getrs|gesv|potrs|posv)"):
        lines = output_of([program, "4096", right_sides, pattern]).splitlines()
        rows = result[right_sides] = [json.loads(line) for line in lines]
        print(f"Solves have {right_sides} right-hand sides:")
        for row in rows:
            plain, added = row["seconds"], row["check_seconds"]
            print(f"{row['routine']:14}{plain * 1e3:8.2f} ms{added * 1e3:+8.3f} ms", end="")
            print(f"{added / plain:7.1%}")
    return result


def compare_wheels(*groups: list[str], n: int = 8192) -> Result:
    """Each group has a process, in which no two operations may share a routine.

    What an operation takes outside its routines is NumPy's or SciPy's own work.
    """
    program = [*NUMPY_PROGRAM, str(n)]
    result: Result = {"versions": {name: version(name) for name in ("numpy", "scipy")}}
    for group in groups:
        with tempfile.NamedTemporaryFile() as report:
            launcher = under(f"--report={report.name}")
            ours = json.loads(output_of([*launcher, *program, START_SOLVER_IN_NUMPY, *group]))
            calls = json.loads(Path(report.name).read_text())["calls"]
        plain = json.loads(output_of([*program, *group]))
        for name in group:
            rows = [row for row in calls if row["routine"] in OPERATIONS[name]]
            before, after = min(plain[name]), min(ours[name])
            share = 1 - sum(row["seconds"] for row in rows) / sum(ours[name])
            print(f"{name:32}{before:8.2f} s{after:8.3f} s{before / after:7.1f}x{share:6.0%} own")
            result[name] = {
                "n": n,
                "plain": plain[name],
                "breakeven": ours[name],
                "own_share": share,
                "routes": sorted({row["route"] for row in rows}),
            }
    return result


def wheels() -> Result:
    """NumPy's products, and SciPy's factorisations: as they come, and in place."""
    names = [name for name in OPERATIONS if "np.linalg" not in name]
    in_place = [name for name in names if "in_place" in name]
    return compare_wheels([name for name in names if name not in in_place], in_place)


def linalg() -> Result:
    """numpy.linalg on C-ordered doubles: eigh and svd at n = 4096, and the rest at 8192."""
    spectral = [name for name in OPERATIONS if "eigh" in name or "svd" in name]
    names = [name for name in OPERATIONS if "np.linalg" in name and name not in spectral]
    return compare_wheels(names[::2], names[1::2]) | compare_wheels(spectral, n=4096)


@contextmanager
def on_call(launcher: Sequence[str]) -> Iterator[Callable[..., dict[str, float]]]:
    """A benchmark that is frozen between questions, so that its BLAS's idle threads cannot spin."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*launcher, ROUTINES], stdin=pipe, stdout=pipe, text=True, start_new_session=True
    ) as process:

        def ask(*words: str) -> dict[str, float]:
            assert process.stdout
            os.killpg(process.pid, signal.SIGCONT)
            print(*words, sep="\n", file=process.stdin, flush=True)
            rows = []
            for _ in words:
                rows += [json.loads(line) for line in iter(process.stdout.readline, "\n")]
            os.killpg(process.pid, signal.SIGSTOP)
            return {row["shape"]: row["seconds"] for row in rows}

        try:
            yield ask
        finally:
            os.killpg(process.pid, signal.SIGCONT)


def excess(pair: tuple[float, float]) -> float:
    """Of our time over the plain one, in allowances of 10% or 20 ns."""
    cpu, ours = pair
    return (ours - cpu) / max(0.1 * cpu, 20e-9)


def behind() -> Result:
    """Every routine against the plain library: in all types up to n = 128, and in double to 1024.

    A shared host's speed can halve from one second to the next. So the two processes take turns,
    and the figure is the median pair. A case gets 3 pairs, and up to 15 while that median misses.
    One pair is enough for a long call that gains threefold, which no noise explains.
    """
    figures = {}
    with on_call([]) as cpu, on_call(under()) as ours:
        ours(*START_SOLVER)
        stems = [name.split(":")[0] for name in cpu("--seconds=0", "*:1")]
        for n in 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024:
            # The threads of a process that was frozen take some milliseconds to find their cores.
            seconds = 0.001 if n < 64 else 0.02
            for name in (f"{stem}:{n}" for stem in stems if n <= 128 or stem[0] == "d"):
                pairs: list[tuple[float, float]] = []
                ours("--warm=3", "--seconds=0", name)
                words = [f"--warm={int(n < 1024)}", f"--seconds={seconds}", name]
                for count in range(1, 16):
                    pairs.append((cpu(*words)[name], ours(*words)[name]))
                    figures[name] = sorted(pairs, key=excess)[count // 2]
                    is_clear = pairs[0][0] > max(3 * pairs[0][1], 0.01)
                    if (count >= 3 or is_clear) and excess(figures[name]) <= 1:
                        break
            missed = sum(not excess(pair) <= 1 for pair in figures.values())
            print(f"up to n = {n}: {missed} of {len(figures)} are behind", flush=True)
    misses = {name: pair for name, pair in figures.items() if not excess(pair) <= 1}
    for name, (before, after) in misses.items():
        print(f"{name:14}{before * 1e6:10.3f} us{after * 1e6:10.3f} us")
    print(
        f"{len(figures) - len(misses)} of {len(figures)} within 10% or 20 ns of the plain library"
    )
    return {
        way: {name: pair[side] for name, pair in figures.items()}
        for side, way in enumerate(["cpu", "breakeven"])
    }


def small_lapack() -> Result:
    """Tiny LAPACK on one core. Two processes take turns, and each figure is the median pair."""
    one_thread = ["env", "OPENBLAS_NUM_THREADS=1"]
    stems = ["gesv", "getrf", "getrs", "potrf", "potrs", "posv", "trtrs"]
    result: Result = {}
    print("Speed-up, geometric mean over n = 2...16, and at n = 32")
    print(" " * 16 + "".join(f"{letter:>12}" for letter in "sdcz"))
    with on_call(one_thread) as cpu, on_call([*one_thread, *under()]) as ours:

        def speed_up(name: str, right_sides: str) -> float:
            k = f"--k={right_sides.replace('n', '0')}"
            ours(k, "--seconds=0", f"--warm={100 if name.endswith(':32') else 6}", name)
            words = [k, "--warm=1", "--seconds=0.0002", name]
            pairs = [(cpu(*words)[name], ours(*words)[name]) for _ in range(5)]
            before, after = sorted(pairs, key=lambda pair: pair[0] / pair[1])[2]
            result[f"{name}:{right_sides}"] = {"cpu": before, "breakeven": after}
            return before / after

        for stem in stems:
            for right_sides in "n" if stem.endswith("trf") else "1n":
                line = stem if stem.endswith("trf") else f"{stem}, nrhs = {right_sides}"
                print(f"{line:16}", end="")
                for letter in "sdcz":
                    *small, largest = (
                        speed_up(f"{letter}{stem}:{n}", right_sides) for n in [*range(2, 17), 32]
                    )
                    print(f"{statistics.geometric_mean(small):7.2f}{largest:5.1f}", end="")
                print()
    return result


def binding() -> Result:
    """What binding adds to the start of programs that load many libraries, in pairs."""
    preload = ["env", f"LD_PRELOAD={BUILD / 'lib' / 'libbreakeven_blas.so'}"]
    programs = {
        "SciPy": [sys.executable, "-c", "import scipy.linalg, scipy.optimize, scipy.sparse"],
        "Octave": ["octave-cli", "--norc", "--no-history", "--eval", "1;"],
    }
    result: Result = {}
    for name, program in programs.items():
        if not shutil.which(program[0]):
            print(f"{name}: skipped, since it is not installed")
            continue
        samples = time_in_turn({"plain": ["env", *program], "bound": [*preload, *program]}, 61)
        added = map(operator.sub, samples["bound"], samples["plain"])
        low, middle, high = (1e3 * seconds for seconds in statistics.quantiles(added))
        plain = statistics.median(samples["plain"])
        print(f"{name}: {plain:.3f} s plain, {middle:+.1f} ms ({low:+.1f} to {high:+.1f}) bound")
        result[name] = samples
    return result
