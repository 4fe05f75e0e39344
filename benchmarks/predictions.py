"""Sets the times that `explain` predicts for every served routine against measured ones."""

from __future__ import annotations

import argparse
import json
import random
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from routines import ROUTINES, read_libraries
from timing import BREAKEVEN, PRODUCTS, Result, add_scale_option, in_turn, output_of, shape, under

# A call that is predicted to take longer on the CPU is made smaller, to keep the stage short.
LONGEST_SECONDS = 0.25
PRODUCT_COUNT = 16
GOALS = {"cpu": 0.15, "gpu": 0.10}


@dataclass(frozen=True)
class Case:
    routine: str
    sizes: dict[str, int]  # under netlib's names, and in its order

    def name(self) -> str:
        return f"{self.routine}:{'x'.join(map(str, self.sizes.values()))}"

    def is_product(self) -> bool:
        return self.routine.endswith("gemm")

    def words(self) -> list[str]:
        """For benchmark_products or benchmark_routines."""
        if self.is_product():
            return [shape(self.routine[0], *self.sizes.values())]
        third = self.sizes.get("k", self.sizes.get("nrhs", 0))
        return [
            f"--m={self.sizes.get('m', 0)}",
            f"--k={third}",
            f"{self.routine}:{self.sizes['n']}",
        ]

    def scaled(self, factor: float) -> Case:
        """Odd sizes are none that a calibration has seen."""
        return Case(
            self.routine, {key: round(size * factor) | 1 for key, size in self.sizes.items()}
        )


def rows_of(command: Sequence[str]) -> list[dict[str, str]]:
    return [json.loads(line) for line in output_of(command).splitlines() if line.startswith("{")]


def draw_cases(seed: int) -> list[Case]:
    """Some products, and each other routine once in each type, on square or tall matrices."""
    draw = random.Random(seed)
    cases = [
        Case(f"{'sd'[i % 2]}gemm", {key: round(2 ** draw.uniform(7, 13)) for key in "mnk"})
        for i in range(PRODUCT_COUNT)
    ]
    for row in rows_of([ROUTINES, "--seconds=0", "*:1"]):
        n = round(2 ** draw.uniform(8, 12))
        third = round(n * 2 ** draw.uniform(-6, 0))
        sizes = {"m": round(n * 2 ** draw.uniform(0, 2)), "n": n, "k": third, "nrhs": third}
        routine = row["shape"].split(":")[0]
        if routine[1:] in ("orgqr", "ungqr"):
            sizes["k"] = n
        cases.append(Case(routine, {key: sizes[key] for key in row["sizes"].split()}))
    return cases


def predict(case: Case) -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as answer:
        sizes = map(str, case.sizes.values())
        output_of([BREAKEVEN, "explain", case.routine, *sizes, "--json", answer.name])
        seconds = json.loads(Path(answer.name).read_text())["seconds"]
    if seconds["gpu"] is None:
        raise SystemExit(f"explain has no time on the GPU for {case.name()}; see 'breakeven info'")
    return {route: seconds[route] for route in GOALS}


def shorten(case: Case) -> tuple[Case, dict[str, float]]:
    while (seconds := predict(case))["cpu"] > LONGEST_SECONDS:
        case = case.scaled(0.95 * (LONGEST_SECONDS / seconds["cpu"]) ** (1 / 3))
    return case, seconds


def time_cases(launcher: Sequence[str], cases: Sequence[Case], seconds: float) -> dict[str, float]:
    """A first call under a launcher loads the GPU's kernels, so it is not counted."""
    times: dict[str, float] = {}
    for program, warm in (
        (PRODUCTS, f"--warm={seconds}"),
        (ROUTINES, f"--warm={int(bool(launcher))}"),
    ):
        chosen = [case for case in cases if case.is_product() == (program == PRODUCTS)]
        if not chosen:
            continue
        words = [word for case in chosen for word in case.words()]
        rows = rows_of([*launcher, program, warm, f"--seconds={seconds}", *words])
        times |= {
            case.name(): float(row["seconds"]) for case, row in zip(chosen, rows, strict=True)
        }
    return times


def errors_of(found: Mapping[str, float], expected: Mapping[str, float]) -> dict[str, float]:
    return {name: found[name] / seconds - 1 for name, seconds in expected.items()}


def judge(
    route: str,
    predicted: Mapping[str, float],
    first: Mapping[str, float],
    second: Mapping[str, float],
) -> Result:
    """The scatter is the error that one measurement has as a prediction of the other."""
    errors = errors_of(predicted, first), errors_of(predicted, second)
    sizes = [abs(error) for each in errors for error in each.values()]
    deciles = statistics.quantiles(sizes, n=10, method="inclusive")
    scatter = statistics.median(map(abs, errors_of(second, first).values()))
    is_met = deciles[4] <= max(GOALS[route], scatter)
    print(
        f"{route}: median error {deciles[4]:.1%}, 90th percentile {deciles[8]:.1%}; "
        f"the stopwatch's scatter {scatter:.1%}; "
        f"{'within' if is_met else 'NOT within'} {GOALS[route]:.0%} or that scatter"
    )
    worst = sorted(first, key=lambda name: -min(abs(each[name]) for each in errors))[:6]
    print("  furthest off: " + ", ".join(f"{name} {errors[0][name]:+.0%}" for name in worst))
    return {
        "median_error": deciles[4],
        "ninth_decile": deciles[8],
        "scatter": scatter,
        "is_met": is_met,
    }


def explain(seed: int, scale: float, seconds: float, pattern: str) -> Result:
    """The error of `explain` over all served routines. Each is timed in two processes a route."""
    wanted = [case for case in draw_cases(seed) if fnmatch(case.routine, pattern)]
    if not wanted:
        raise SystemExit(f"no served routine matches '{pattern}'")
    shortened = [shorten(case.scaled(scale)) for case in wanted]
    cases = [case for case, _ in shortened]
    predicted = {route: {case.name(): each[route] for case, each in shortened} for route in GOALS}
    read_libraries("")
    times: dict[str, list[dict[str, float]]] = {route: [] for route in GOALS}
    with tempfile.NamedTemporaryFile() as report:
        # Nothing is reused under --deterministic, so every call copies, as `explain` assumes.
        launchers = {
            "cpu": [],
            "gpu": under("--device=gpu", "--deterministic", f"--report={report.name}"),
        }
        for route in in_turn(list(GOALS), 2):
            times[route].append(time_cases(launchers[route], cases, seconds))
        calls = json.loads(Path(report.name).read_text())["calls"]
    refused = sorted(
        {f"{row['routine']}: {row['reason']}" for row in calls if row["route"] != "gpu"}
    )
    print(f"{len(cases)} calls" + "".join(f"\n  not on the GPU: {line}" for line in refused))
    return {
        "seed": seed,
        "summary": {route: judge(route, predicted[route], *times[route]) for route in GOALS},
        "refused": refused,
        "predicted": predicted,
        "measured": {route: times[route][0] for route in GOALS},
        "measured_again": {route: times[route][1] for route in GOALS},
    }


def add_explain_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", default="*", help="routines, like 'd*'")
    # The cost model was fitted to the sizes of seeds 1 and 2.
    parser.add_argument("--seed", type=int, default=3, help="draws the sizes")
    parser.add_argument("--seconds", type=float, default=0.015, help="to time each call for")
    add_scale_option(parser)
