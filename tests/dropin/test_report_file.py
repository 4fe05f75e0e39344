"""The file of --report: one for each rank, and replaced without losing anything."""

import json
import os
import shutil
import sys

import pytest
from harness import BUILD, steps

LAUNCHERS = {
    "Open MPI": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    "MPICH": ("PMI_RANK", "PMI_SIZE"),
    "Slurm": ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
}
HAS_AN_ALLOCATOR = """
import ctypes
abort = ctypes.CDLL(None).abort
ctypes.CDLL("libjansson.so.4", ctypes.RTLD_GLOBAL).json_set_alloc_funcs(abort, abort)
import numpy
numpy.ones((100, 100)) @ numpy.eye(100)
"""


def accounts(machine):
    return {path.name: json.loads(path.read_text()) for path in machine.folder.glob("r*.json")}


def calls(account):
    return sum(row["count"] for row in account["calls"])


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_each_rank_writes_its_own(machine, launcher):
    variables = LAUNCHERS[launcher]
    first, second = (dict(zip(variables, (rank, 2), strict=True)) for rank in (0, 1))
    told = machine.command("run", "--report=r.json", *steps("multiply 8 10"), env=first).stderr
    machine.preload(steps("multiply 8 20"), env={**second, "BREAKEVEN_REPORT": "r.json"})
    assert "r.rank0.json" in told
    found = {name: (it["rank"], it["ranks"], calls(it)) for name, it in accounts(machine).items()}
    assert found == {"r.rank0.json": (0, 2, 10), "r.rank1.json": (1, 2, 20)}


def test_a_batch_script_is_no_rank(machine):
    machine.command("run", "--report=r.json", "true", env={"SLURM_PROCID": 0, "SLURM_NTASKS": 8})
    assert list(accounts(machine)) == ["r.json"]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")
def test_mpirun_inside_and_outside(machine):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    run = [BUILD / "bin/breakeven", "run", "--report"]
    machine.plain([*mpirun, *run, "r1.json", *steps("multiply 8 10")])
    machine.plain([*run, "r2.json", *mpirun, *steps("multiply 8 10")])
    found = {name: calls(account) for name, account in accounts(machine).items()}
    assert found == {"r1.rank0.json": 10, "r1.rank1.json": 10, "r2.json": 20}


def test_a_rank_that_cannot_reach_run_keeps_its_account(machine):
    far_away = ["env", "BREAKEVEN_ACCOUNT=/none", "PMI_RANK=1", "PMI_SIZE=2"]
    machine.command("run", "--report=r.json", *far_away, *steps("multiply 8 10"))
    found = {name: calls(account) for name, account in accounts(machine).items()}
    assert found == {"r.json": 0, "r.rank1.json": 10}


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_owner_and_links(machine, mode):
    path = machine.folder / "kept"
    path.touch()
    path.chmod(mode)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    (machine.folder / "link").symlink_to("kept")
    before = path.stat()
    machine.command("run", "--report=link", "true", umask=0o022)
    after = path.stat()
    assert json.loads(path.read_text())["kind"] == "run"
    assert (after.st_mode, after.st_uid, after.st_gid) == (
        before.st_mode,
        before.st_uid,
        before.st_gid,
    )


def test_a_new_file_follows_the_umask_and_a_link_to_it(machine):
    (machine.folder / "link").symlink_to("new")
    machine.command("run", "--report=link", "true", umask=0o027)
    assert (machine.folder / "new").stat().st_mode & 0o777 == 0o640


def test_the_programs_jansson_is_left_alone(machine):
    machine.preload([sys.executable, "-c", HAS_AN_ALLOCATOR], env={"BREAKEVEN_REPORT": "r.json"})
    assert calls(accounts(machine)["r.json"]) > 0
