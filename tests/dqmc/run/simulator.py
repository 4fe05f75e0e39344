"""Runs `breakeven dqmc` as a user would, each run in a folder of its own."""

import json
import math
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

BUILD = Path(os.environ["BREAKEVEN_BUILD"])
SIMULATED = {"BREAKEVEN_BACKEND": str(BUILD / "tests/bin/libbreakeven_sim.so")}
CHECKPOINT = "run.checkpoint.h5"
ENDLESS = 10**9

# Doped, so that both spins are computed, and with every kind of move and measurement.
INPUT = """\
ofile = run
nx = 4
ny = 1
U = 4
mu = -0.6
L = 8
dtau = 0.125
nwarm = 20
npass = 120
tausk = 2
nbin = 4
ntry = 1
tdm = 1
north = 4
nwrap = 4
fixwrap = 1
seed = 7
HSFout = fields.txt
"""

needs_hdf5 = pytest.mark.skipif(
    not (BUILD / "lib/libbreakeven_hdf5.so").exists(), reason="a build without HDF5"
)
needs_mpi = pytest.mark.skipif(
    not (BUILD / "lib/libbreakeven_mpi.so").exists() or not shutil.which("mpirun"),
    reason="a build without MPI, or no mpirun",
)


class Run:
    """Keyword arguments become --set; `env` adds to the environment, and `ranks` means mpirun."""

    def __init__(self, folder, program=BUILD / "bin/breakeven"):
        self.folder, self.program = folder, program
        folder.mkdir(exist_ok=True)
        (folder / "run.in").write_text(INPUT)

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *options, walkers=3, env=None, ranks=0, launcher=(), stderr=None, **keys):
        environment = os.environ | (env or {})
        command = [*launcher, self.program, "dqmc", "run.in", "--json", "run.json"]
        if ranks:
            command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks, *command]
            environment |= MPI_SETTINGS
        command += ["--device", "cpu", *(["--walkers", walkers] if walkers else []), *options]
        command += [f"--set={key}={value}" for key, value in keys.items()]
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=stderr or subprocess.PIPE,
            text=True,
        )

    def wait(self, process, status):
        try:
            self.stdout, self.stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode == status, self.stderr
        return self

    def end(self, status, *options, **settings):
        return self.wait(self.start(*options, **settings), status)

    def finish(self, *options, **settings):
        self.end(0, *options, **settings)
        self.results = json.loads((self / "run.json").read_text())
        return self

    def stop_after_a_sweep(self, *options, **settings):
        return self.end(3, "--time-limit", "1e-9", *options, **settings)

    def refuse(self, *options, **settings):
        """The one line that a run is refused with. No file may change."""
        before = self.files()
        self.end(2, *options, **settings)
        assert (self.stdout, self.stderr.count("\n"), self.files()) == ("", 1, before), self.stderr
        return self.stderr

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def await_checkpoint(self, process):
        """Returns once the process has written one."""
        path = self / CHECKPOINT
        old = path.stat().st_mtime_ns if path.exists() else None
        deadline = time.monotonic() + 60
        while not path.exists() or path.stat().st_mtime_ns == old:
            assert process.poll() is None, process.communicate()
            if time.monotonic() > deadline:
                process.kill()
                pytest.fail("no checkpoint came")
            time.sleep(0.005)


# Open MPI on this machine alone, over shared memory. It frees little of what it allocates.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0",
}

PHYSICS = ["observables", "correlations", "transforms", "tau_correlations", "susceptibilities"]
CHAINS = ["walkers", "npass", "seed", "mu_up", "acceptance", "global_acceptance"]


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], f"{path}/{key}")
    else:
        yield path, value


def assert_agree(results, expected):
    ours, theirs = (
        dict(leaves({k: r[k] for k in PHYSICS + CHAINS if k in r})) for r in (results, expected)
    )
    assert ours.keys() == theirs.keys()
    assert len(ours) > 100
    for path, value in ours.items():
        assert math.isclose(value, theirs[path], rel_tol=1e-10, abs_tol=1e-10), path


def assert_same(run, other):
    """The same fields, and the same means and errors to 1e-10."""
    assert (run / "fields.txt").read_text() == (other / "fields.txt").read_text()
    assert_agree(run.results, other.results)
