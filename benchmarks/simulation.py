"""Whole Monte Carlo runs, for docs/dqmc-speed.md and the plot in docs/dqmc.md."""

from __future__ import annotations

import itertools
import json
import math
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from timing import BREAKEVEN, Result, output_of

NWARM, NPASS = 1000, 5000
STANDARD_LOAD: dict[str, object] = {
    "U": 4,
    "mu": -0.1,
    "dtau": 0.1,
    "L": 80,
    "north": 10,
    "nwrap": 10,
    "seed": 1,
}
STANDARD_LOAD |= {"channel": "real", "ntry": 0, "tausk": 10}
COOLING = Path(__file__).resolve().parent.parent / "examples/dqmc/cooling.in"

Setting = tuple[str, int]


def simulate(
    stem: Path, source: str, keys: Mapping[str, object], flags: Sequence[str] = ()
) -> dict[str, Any]:
    """The results, which are also in STEM.json, and the seconds from start to exit."""
    settings = [f"--set={key}={value}" for key, value in {**keys, "ofile": stem}.items()]
    start = time.perf_counter()
    output_of([BREAKEVEN, "dqmc", source, "--quiet", f"--json={stem}.json", *settings, *flags])
    seconds = time.perf_counter() - start
    return {**json.loads(Path(f"{stem}.json").read_text()), "seconds": seconds}


def most_promising(folder: Path, side: int) -> Setting:
    """By the time of a few sweeps: all cores, or the GPU with 4 to 1024 walkers."""
    counts = [4 << power for power in range(9) if (4 << power) * side**2 <= 1 << 15]
    lattices = ",".join(f"{side}:walkers={count}" for count in counts)
    rows = []
    for variant, cases in ("cpu_all_cores", str(side)), ("gpu_all_walkers", lattices):
        path = folder / "sweeps.json"
        choices = [f"--lattices={cases}", f"--variants={variant}", f"--json={path}"]
        output_of([BREAKEVEN, "bench", "dqmc", "--quick", *choices])
        rows += json.loads(path.read_text())["results"]
    best = min(
        (row for row in rows if row.get("table") == "sweeps" and row["seconds"]),
        key=lambda row: row["seconds"] * (NWARM + math.ceil(NPASS / row["batch"])),
    )
    return best["variant"][:3], best["batch"]


def whole_runs(sides: Sequence[int] = (4, 6, 8, 12, 16)) -> Result:
    """The automatic choice of device and walkers, against fixed ones: the best of a search, and
    its own.
    """
    result: Result = {}
    for side in sides:
        keys = {**STANDARD_LOAD, "nx": side, "ny": side, "nwarm": NWARM, "npass": NPASS, "tausk": 1}
        with tempfile.TemporaryDirectory() as name:
            runs = {"automatic": simulate(Path(name, "automatic"), os.devnull, keys)}
            own = runs["automatic"]["device"], runs["automatic"]["walkers"]
            for device, walkers in {own, most_promising(Path(name), side)}:
                flags = [f"--device={device}", f"--walkers={walkers}"]
                how = "repeated" if (device, walkers) == own else "searched"
                runs[how] = simulate(Path(name, how), os.devnull, keys, flags)
        kept = ("device", "walkers", "seconds", "choice_seconds", "nwrap", "wrap_error", "trials")
        result[f"{side}x{side}"] = {how: {k: run[k] for k in kept} for how, run in runs.items()}
        print(
            f"{side}x{side}:",
            "; ".join(
                f"{how} {run['seconds']:.2f} s, {run['device']} with {run['walkers']} walkers"
                for how, run in runs.items()
            ),
        )
    return result


def cooling() -> Result:
    """The antiferromagnetic structure factor against beta. Writes cooling.svg too."""
    result: Result = {}
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for side, beta in itertools.product((4, 8, 12, 16), (1, 2, 4, 6, 8, 12)):
            stem = Path(folder, f"{side}-{beta}")
            keys = {"nx": side, "ny": side, "beta": beta}
            found = simulate(stem, str(COOLING), keys, ["--device=gpu", "--walkers=60"])
            files.append(f"{stem}.json")
            name, value = f"{side}x{side}, beta = {beta}", found["observables"]["spin_structure_pi"]
            result[name] = {**value, "seconds": found["seconds"], "warnings": found["warnings"]}
            print(f"{name}: {value['mean']:.3f} +- {value['error']:.3f}")
        output_of([BREAKEVEN, "report", *files, "--svg", "cooling.svg"])
    return result
