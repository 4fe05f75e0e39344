"""Runs `breakeven dqmc` for the checks of its physics.

DQMC_CHECK=cpu or gpu turns the long checks on, for that device. scripts/dqmc-check sets it.
"""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

DEVICE = os.environ.get("DQMC_CHECK")
long_check = pytest.mark.skipif(not DEVICE, reason="a long check: run scripts/dqmc-check")
on_cpu_and_gpu = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]
)


@dataclass
class Job:
    """Without an input file, the keys say everything. 0 walkers leaves them to the program."""

    keys: dict
    walkers: int = 1
    device: str = "cpu"
    input: Path = field(default=Path(os.devnull))

    def overrides(self):
        return [f"{key}={value}" for key, value in self.keys.items()]

    def run(self, folder, *options):
        """The results; the other files are `folder`/run.*."""
        folder.mkdir(exist_ok=True)
        command = [Path(os.environ["BREAKEVEN_BUILD"]) / "bin/breakeven", "dqmc", self.input]
        command += ["--quiet", "--json=run.json", "--set=ofile=run", *options]
        command += [f"--device={self.device}", *[f"--walkers={self.walkers}"] * (self.walkers > 0)]
        command += [f"--set={override}" for override in self.overrides()]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        (folder / "run.stdout").write_text(done.stdout)
        return json.loads((folder / "run.json").read_text())


def run_all(jobs, folder, shortfall=lambda job, results: 0):
    """One on each core. Job k runs in `folder`/k, and is extended while its errors are `shortfall`
    times too large."""

    def run(k):
        results = jobs[k].run(folder / str(k))
        while (factor := shortfall(jobs[k], results)) >= 1:
            jobs[k].keys["npass"] = int(results["npass"] * min(4, 1.2 * factor**2))
            results = jobs[k].run(folder / str(k), "--resume")
        return results

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(run, range(len(jobs))))
