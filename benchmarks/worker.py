"""What the GPU worker and the reuse of unchanged matrices gain, and what they cost."""

from __future__ import annotations

import argparse
import json
import math
import operator
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy_program import OPERATIONS

from routines import NUMPY_PROGRAM, read_libraries, time_routines
from timing import (
    BUILD,
    Result,
    add_pair_options,
    in_turn,
    output_of,
    square,
    time_in_turn,
    time_products,
    under,
)

WAITING_PROGRAM = [sys.executable, str(Path(__file__).resolve().parent / "waiting_program.py")]
ACCOUNT = Path("worker-account.json")
PARTS = ["first_call", "unchanged", "rewritten", "short", "against"]


def run_waiting(launcher: Sequence[str], seconds: float, words: Sequence[object]) -> Any:
    """The program makes its first large call so many seconds from now."""
    begin = time.monotonic() + seconds
    return json.loads(output_of([*launcher, *WAITING_PROGRAM, *map(str, [begin, *words])]))


def run_served(seconds: float, words: Sequence[object], routine: str) -> Any:
    """Adds how many calls of that routine used the GPU, and the account."""
    result = run_waiting(under(f"--report={ACCOUNT}"), seconds, words)
    account = json.loads(ACCOUNT.read_text())
    ACCOUNT.unlink()
    rows = [row for row in account["calls"] if row["routine"] == routine]
    on_gpu = sum(row["count"] for row in rows if row["route"] in ("gpu", "hybrid"))
    return result | {"on_gpu": on_gpu, "account": account}


def first_call(pairs: int, scale: float) -> Result:
    """The first large call, a second after the start, against the later ones of that process."""
    result: Result = {}
    n = round(4096 * scale)
    for operation, routine in ("matmul", "dgemm"), ("solve", "dgesv"):
        runs = [run_served(min(scale, 1), ["first", operation, n], routine) for _ in range(pairs)]
        first = [run["first"] for run in runs]
        warm = [statistics.median(run["warm"]) for run in runs]
        ratio = statistics.median(map(operator.truediv, first, warm))
        print(
            f"first {operation}, n = {n}: {statistics.median(first) * 1e3:.1f} ms, "
            f"{ratio:.2f} times a warm call; {sum(run['on_gpu'] for run in runs)} of "
            f"{sum(1 + len(run['warm']) for run in runs)} calls on the GPU; began up to "
            f"{max(run['late_seconds'] for run in runs):.2f} s late"
        )
        result[operation] = {"ratio": ratio, "runs": runs}
    return result


def check_entries(plain: Sequence[float], ours: Sequence[float], tolerance: float) -> None:
    for expected, found in zip(plain, ours, strict=True):
        if not abs(found - expected) <= tolerance * abs(expected) < math.inf:
            raise SystemExit(f"a product gave {expected} plain, and {found} under run")


def loops(pairs: int, scale: float, share: float, is_rewritten: bool) -> Result:
    """Many products with one matrix, once the GPU has had a second to start."""
    result: Result = {}
    state = "rewritten" if is_rewritten else "unchanged"
    for routine, dtype, rows, side, all_calls, tolerance in (
        ("dgemv", "float64", 1, 10000, 300, 1e-12),
        ("sgemm", "float32", 64, 4096, 1000, 1e-4),
    ):
        n, calls = round(side * scale), math.ceil(all_calls * share)
        words = ["loop", dtype, rows, n, calls, state]
        plain, ours = [], []
        for way in in_turn(["plain", "breakeven"], pairs):
            if way == "plain":
                plain.append(run_waiting([], 0, words))
            else:
                ours.append(run_served(min(scale, 1), words, routine))
        for one, other in zip(plain, ours, strict=True):
            check_entries(one.pop("entries"), other.pop("entries"), tolerance)
        before, after = ([run["seconds"] for run in runs] for runs in (plain, ours))
        ratio = statistics.median(map(operator.truediv, before, after))
        print(
            f"{calls} of {routine} {rows} x {n} x {n}, {state}: {statistics.median(before):.3f} s "
            f"plain, {statistics.median(after):.3f} s under run, {ratio:.2f}x; "
            f"{statistics.median_low(run['on_gpu'] for run in ours)} calls on the GPU"
        )
        result[routine] = {"ratio": ratio, "calls": calls, "plain": plain, "breakeven": ours}
    return result


def short(pairs: int, scale: float) -> Result:
    """One script ends while the worker starts, and the other once it is ready."""
    operations = [name for name in OPERATIONS if "scipy" not in name]
    idle = f"import numpy, time; a = numpy.eye(9); a @ a; time.sleep({min(scale, 1)}); a @ a"
    result: Result = {}
    for name, script, rounds in (
        ("a short script", [*NUMPY_PROGRAM, "200", *operations], 3 * pairs),
        ("no large call", [sys.executable, "-c", idle], pairs),
    ):
        samples = time_in_turn({"plain": script, "breakeven": [*under(), *script]}, rounds)
        added = statistics.median(map(operator.sub, samples["breakeven"], samples["plain"]))
        plain = statistics.median(samples["plain"])
        print(f"{name}: {plain:.3f} s plain, {added * 1e3:+.1f} ms under run")
        result[name] = {"added_seconds": added, **samples}
    return result


def compare_builds(pairs: int, scale: float, other: Path) -> Result:
    """On the GPU route, with operands that are written before each call, and so never reused."""
    shapes = [square(round(n * scale)) for n in (16384, 8192, 4096, 2048, 1024)]
    builds = {"this": BUILD, "other": other}
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in builds}
    for name in in_turn(list(builds), pairs):
        launcher = under("--device=gpu", build=builds[name])
        # The largest needs a second, for its median to be that of five calls.
        words = ["--rewrite", f"--seconds={scale}", shapes[0], f"--seconds={0.2 * scale}"]
        words += shapes[1:]
        times = time_products(launcher, words)
        words = [f"--seconds={0.4 * scale}", f"dgetrf:{round(4096 * scale)}"]
        runs[name].append(times | time_routines(launcher, words))
    ratios = {}
    print(f"{'ms':22}{'this':>10}{'other':>10}{'this/other':>12}")
    for shape in runs["this"][0]:
        this, that = ([run[shape] for run in runs[name]] for name in builds)
        ratios[shape] = statistics.median(map(operator.truediv, this, that))
        print(
            f"{shape:22}{statistics.median(this) * 1e3:10.2f}{statistics.median(that) * 1e3:10.2f}"
            f"{ratios[shape]:12.3f}"
        )
    return {"ratios": ratios, **runs}


def worker(
    only: list[str] | None, pairs: int, scale: float, against: Path | None, all_rewrites: bool
) -> Result:
    """A first call, loops over one matrix, and short scripts. Each figure is the median pair's."""
    parts = {
        "first_call": lambda: first_call(pairs, scale),
        "unchanged": lambda: loops(pairs, scale, 1, False),
        "rewritten": lambda: loops(pairs, scale, 1 if all_rewrites else 0.1, True),
        "short": lambda: short(pairs, scale),
    }
    if against:
        parts["against"] = lambda: compare_builds(pairs, scale, against)
    read_libraries("import numpy")
    result: Result = {"scale": scale}
    for name in only or PARTS:
        if name in parts:
            result[name] = parts[name]()
        else:
            print("against another build: skipped, since --against names none")
    return result


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    def build(text: str) -> Path:
        if not Path(text, "bin/breakeven").exists():
            raise argparse.ArgumentTypeError(f"{text} has no bin/breakeven")
        return Path(text).resolve()

    add_pair_options(parser, 3)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--against", type=build, metavar="BUILD", help="another build's folder")
    parser.add_argument(
        "--all-rewrites",
        action="store_true",
        help="make as many products with a rewritten matrix as with an unchanged one, not a tenth",
    )
