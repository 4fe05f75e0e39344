"""Whole Monte Carlo runs, for docs/speed.md and the plot in docs/dqmc.md."""

from __future__ import annotations

import itertools
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from timing import BREAKEVEN, Result, in_turn, output_of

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
EXAMPLES = Path(__file__).resolve().parent.parent / "examples/dqmc"
COOLING = EXAMPLES / "cooling.in"
DTAU, LARGEST_THETA = 0.1, 42
GROUND_STATE: dict[str, object] = {"projector": 1, "U": 3.7, "dtau": DTAU, "seed": 1, "nbin": 2}
GROUND_STATE |= {"north": 10, "nwrap": 10, "fixwrap": 1, "nwarm": 0}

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


def honeycomb(folder: str, side: int) -> dict[str, object]:
    """The keys for the ground state of side x side cells."""
    text = (EXAMPLES / "honeycomb.geom").read_text()
    path = Path(folder, f"{side}.geom")
    path.write_text(text.replace("3  0\n0  3", f"{side}  0\n0  {side}"))
    return {**GROUND_STATE, "gfile": path}


def projection(side: int, theta: float, walkers: int) -> dict[str, Any]:
    """Two sweeps of each walker: one up and one down."""
    with tempfile.TemporaryDirectory() as folder:
        keys = {**honeycomb(folder, side), "theta": theta, "npass": 2 * walkers}
        flags = ["--device=gpu", f"--walkers={walkers}", "--profile"]
        run = simulate(Path(folder, "run"), os.devnull, keys, flags)
    kept = ("sites", "slices", "walkers", "turns", "sweeps_per_second", "seconds", "wrap_error")
    print(", ".join(f"{key} {run[key]:.5g}" for key in kept))
    phases = {row["operation"]: row["seconds"] for row in run["profile"] if row["depth"] == 0}
    return {key: run[key] for key in kept} | {"phase_seconds": phases}


def first_sweep(side: int, theta: float, *, finishes: bool) -> dict[str, Any]:
    """One walker's set-up, which allocates all its matrices, and its first sweep if it `finishes`.
    That sweep also makes the first products of slices, and a checkpoint.
    """
    lines: dict[str, float] = {}
    used: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        keys = {**honeycomb(folder, side), "theta": theta, "npass": 2, "ofile": f"{folder}/run"}
        command = [BREAKEVEN, "dqmc", os.devnull, "--device=gpu", "--walkers=1"]
        command += ["--time-limit=1e-9", *(f"--set={key}={value}" for key, value in keys.items())]
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                lines[line] = time.perf_counter() - start
                if "each does" in line and not finishes:
                    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"]
                    used["gpu_mebibytes"] = int(output_of(["nvidia-smi", *query]).split()[0])
                    process.kill()

    def seconds_until(words: str) -> float:
        found = [seconds for line, seconds in lines.items() if words in line]
        if not found:
            raise SystemExit(f"the run never said '{words}':\n{''.join(lines)}")
        return found[0]

    result = used | {
        "slices": round(2 * theta / DTAU),
        "setup_seconds": seconds_until("each does"),
    }
    if finishes:
        result["sweep_seconds"] = seconds_until("stopped at sweep 1 ") - result["setup_seconds"]
    print(", ".join(f"{key} {value:.5g}" for key, value in result.items()))
    return result


def ground_states(sides: tuple[int, int] = (24, 72), walkers: int = 33) -> Result:
    """Sweeps a second of the honeycomb lattice's ground state: many walkers on 1,152 sites, and one
    on 10,368. The time includes the first products of slices, and the measurements. The larger
    lattice is timed on 40 slices, and that time is scaled to the 840 slices of the whole problem,
    which is only set up, to show that it fits.
    """
    small, large = projection(sides[0], 18, walkers), projection(sides[1], 2, 1)
    whole = first_sweep(sides[1], LARGEST_THETA, finishes=False)
    whole["scaled_sweep_seconds"] = whole["slices"] / large["slices"] / large["sweeps_per_second"]
    print(f"a whole sweep would take {whole['scaled_sweep_seconds']:.4g} s")
    return {f"{run['sites']} sites": run for run in (small, large | {"whole": whole})}


def largest_ground_state() -> Result:
    """One whole sweep of one walker on 10,368 sites."""
    return first_sweep(72, LARGEST_THETA, finishes=True)


def scan(side: int = 8, nwarm: int = NWARM, npass: int = NPASS) -> Result:
    """16 values of U as one scan, against a run for each. Every run chooses its own device and
    walkers. The separate runs take about equally long, so only every fourth is made.
    """
    values = [1 + k / 5 for k in range(16)]
    keys = {**STANDARD_LOAD, "nx": side, "ny": side, "nwarm": nwarm, "npass": npass}
    with tempfile.TemporaryDirectory() as folder:
        axis = "--scan=U=" + ",".join(map(str, values))
        together = simulate(Path(folder, "scan"), os.devnull, keys, [axis])
        alone = [simulate(Path(folder, f"{u}"), os.devnull, {**keys, "U": u}) for u in values[1::4]]
    in_all = len(values) * statistics.mean(run["seconds"] for run in alone)
    print(
        f"a scan {together['seconds']:.1f} s, with {together['side_by_side']} points at once; "
        f"in turn {in_all:.1f} s: {in_all / together['seconds']:.2f}x"
    )
    return {
        how: {"seconds": seconds, "choices": [[run["device"], run["walkers"]] for run in runs]}
        for how, seconds, runs in [
            ("scan", together["seconds"], together["points"]),
            ("in_turn", in_all, alone),
        ]
    }


def sweeps_against(against: Path | None = None, lattices: str = "16,32:walkers=66") -> Result:
    """The standard load on a full GPU, three times in turn with another build. `bench` times a
    few sweeps for each rate.
    """
    commands = {"this": BREAKEVEN} | ({"other": str(against / "bin/breakeven")} if against else {})
    rates: dict[str, dict[str, list[float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sweeps.json")
        for build in in_turn(list(commands), 3):
            choices = [f"--lattices={lattices}", "--variants=gpu_all_walkers", f"--json={path}"]
            output_of([commands[build], "bench", "dqmc", "--quick", *choices])
            for row in json.loads(path.read_text())["results"]:
                if row.get("table") == "sweeps":
                    by_build = rates.setdefault(row["lattice"], {})
                    by_build.setdefault(build, []).append(row["sweeps_per_second"])
    for lattice, by_build in rates.items():
        medians = [f"{build} {statistics.median(found):.4g}" for build, found in by_build.items()]
        print(f"{lattice}, sweeps a second:", ", ".join(medians))
    return dict(rates)
