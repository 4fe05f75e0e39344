"""NumPy on a stack of a million tiny matrices, and on one. No GPU takes part."""

import json
import math
import os
import statistics
import sys
from pathlib import Path

from stack_program import SINGLES, STACKS

from timing import Result, in_turn, output_of, under

PROGRAM = [sys.executable, str(Path(__file__).resolve().parent / "stack_program.py")]


def compare(launcher: list[str], members: int, operations: list[str], pairs: int) -> Result:
    ways = {"plain": launcher, "breakeven": [*launcher, *under()]}
    runs: dict[str, list[dict[str, list[float]]]] = {way: [] for way in ways}
    for way in in_turn(list(ways), pairs):
        runs[way].append(json.loads(output_of([*ways[way], *PROGRAM, str(members), *operations])))
    result: Result = {}
    for name in operations:
        plain, ours = ([run[name][0] for run in runs[way]] for way in ways)
        sums = [run[name][1] for way in ways for run in runs[way]]
        if not all(math.isclose(each, sums[0], rel_tol=1e-6) for each in sums):
            raise SystemExit(f"{name} differs under run: {sums}")
        gain = statistics.median(a / b for a, b in zip(plain, ours, strict=True))
        before, after = statistics.median(plain), statistics.median(ours)
        print(f"  {name:24}{before * 1e6:12.2f} us{after * 1e6:12.2f} us{gain:7.2f}x")
        result[name] = {"plain": plain, "breakeven": ours, "gain": gain}
    return result


def stacks(pairs: int, scale: float) -> Result:
    """NumPy on a stack of 4 × 4 matrices, with all cores and with one; and on one of 3 × 3."""
    members = max(1, round(1e6 * scale))
    one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    parts = {
        "all cores": ([], members, STACKS),
        "one core": (one_core, members, STACKS),
        "one matrix": (one_core, 1, SINGLES),
    }
    result: Result = {"members": members, "cores": len(os.sched_getaffinity(0))}
    for label, (launcher, count, operations) in parts.items():
        print(f"{label:26}{'plain':>15}{'under run':>15}{'gain':>8}", flush=True)
        result[label] = compare(launcher, count, operations, pairs)
    return result
