"""`breakeven bench dqmc`. No test here asserts a speed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from test_bench import Bench, variants

sys.path.append(str(Path(__file__).parents[1] / "report"))
from report_tools import assert_sound, conclusions, figures

VARIANTS = {"cpu_one_core", "cpu_all_cores", "gpu_one_walker", "gpu_all_walkers"}
PHASES = {"wrap", "local moves", "products of slices", "stabilisation", "recomputation"}


@pytest.fixture
def bench(build, tmp_path):
    return Bench(build, tmp_path)


def simulated(bench, **settings):
    backend = bench.helper("breakeven_sim")
    return bench.simulated(BREAKEVEN_BACKEND=backend, SIM_MEMORY_BYTES="1e7", **settings)


def test_every_variant_has_its_rate_and_its_phases(bench):
    lattices = "4:walkers=3,5:tp=-0.25:L=20:walkers=2"
    bench.run("dqmc", "--quick", "--lattices", lattices, env=simulated(bench))
    for lattice, sites, walkers in [("4x4", 16, 3), ("5x5 tp=-0.25:L=20", 25, 2)]:
        rows = bench.timed(table="sweeps", lattice=lattice, n=sites)
        assert variants(rows) == VARIANTS
        for row in rows:
            own = {"cpu_all_cores": bench.document["machine"]["cores"], "gpu_all_walkers": walkers}
            assert row["batch"] == own.get(row["variant"], 1)
            assert row["sweeps_per_second"] == pytest.approx(row["batch"] / row["seconds"])
            assert 0.55 < row["acceptance"] < 0.75
            assert 0 < row["error"] < 1e-4
            assert f"sweeps/s, acceptance {row['acceptance']:.3f}" in bench.stdout
            phases = bench.timed(table="phases", lattice=lattice, variant=row["variant"])
            assert {phase["phase"] for phase in phases} >= PHASES
            bounds = [phase.get("bound_seconds", 0) for phase in phases]
            assert sum(bounds) == pytest.approx(row["bound_seconds"])
    # Both spins, 80 slices, and two products of a 16 x 16 matrix with 16 + 1 terms each.
    (wrap,) = bench.timed(lattice="4x4", variant="cpu_one_core", phase="wrap")
    assert wrap["flops"] == 2 * 80 * 2 * 2 * 17 * 16**2
    assert bench.timed(variant="cpu_one_core")[0]["dgemms"] > 1
    assert "the full GPU does" in bench.document["conclusions"]["dqmc"]
    assert_sound(bench.html)
    plots = figures(bench.html)
    assert "the most sweeps a second are" in conclusions(plots["Sweeps against sites"])[0]
    assert "its bound" in conclusions(plots["The phases of one sweep of all walkers 4x4"])[0]


def test_it_runs_the_chain_of_the_simulator(bench, build, tmp_path):
    """With U = 0 every flip is accepted; and the standard load has the command's acceptance."""
    bench.run("dqmc", "--quick", "--lattices", "4:U=0,4", "--variants", "cpu_one_core")
    assert variants(bench.rows()) == {"cpu_one_core"}
    free, standard = bench.timed(table="sweeps")
    assert free["acceptance"] == 1
    load = "nx=4 ny=4 U=4 mu=-0.1 dtau=0.1 L=80 nwarm=10 npass=100 seed=1 channel=real"
    (tmp_path / "load.in").write_text(load.replace(" ", "\n"))
    command = [build / "bin/breakeven", "dqmc", "load.in", "--device", "cpu", "--json", "run.json"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    run = json.loads((tmp_path / "run.json").read_text())
    assert standard["acceptance"] == pytest.approx(run["acceptance"], abs=0.05)


def test_a_green_function_that_has_drifted_gets_no_time(bench):
    """The errors are near 0.02. Far larger ones may end in NaN, as the processor rounds."""
    arguments = ["--lattices", "4:nwrap=20:north=10:difflim=1e-6", "--variants", "cpu_one_core"]
    bench.run("dqmc", "--quick", *arguments, status=1)
    (row,) = bench.rows()
    assert row["seconds"] is None
    assert row["note"].startswith("failed: wrong result, with wrap errors")


def test_a_fault_of_the_gpu_spares_the_cpu(bench):
    env = simulated(bench, SIM_FAIL_AT="3000")
    bench.run("dqmc", "--quick", "--lattices", "4:walkers=2,3:walkers=2", env=env, status=1)
    assert variants(bench.timed(lattice="3x3")) == {"cpu_one_core", "cpu_all_cores"}
    assert bench.rows(variant="gpu_all_walkers")[0]["note"].startswith("failed: on the GPU")


def test_the_gpu_takes_the_walkers_that_fit(bench):
    arguments = ["--lattices", "8:L=10,32", "--variants", "gpu_all_walkers"]
    bench.run("dqmc", "--quick", *arguments, env=simulated(bench))
    assert 1 < bench.timed(lattice="8x8 L=10")[0]["batch"] < 100
    assert "of the GPU's memory" in bench.rows(lattice="32x32")[0]["note"]


def test_what_the_host_cannot_hold_is_skipped(bench):
    bench.run("dqmc", "--lattices", "8,128", "--host-memory", "200K", "--variants", "cpu_one_core")
    assert [row["status"] for row in bench.rows()] == ["skipped"] * 2
    assert all("of host memory" in row["note"] for row in bench.rows())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dqmc", "--lattices", "8x8"], "'8x8' is not a whole number from 2 to 128"),
        (["dqmc", "--lattices", "8,"], "'' is not a whole number"),
        (["dqmc", "--lattices", "8:tq=1"], "unknown key 'tq'"),
        (["dqmc", "--lattices", "8:ny=4"], "always a square"),
        (["dqmc", "--lattices", "8:walkers=0"], "'0' is not a whole number from 1"),
        (["dqmc", "--lattices", "8:U=" + "1" * 200], "127 letters"),
        (["dqmc", "--lattices", ",".join("4" * 13)], "at most 12"),
        (["dqmc", "--variants", "gpu"], "'gpu' is not one of cpu_one_core"),
        (["gemm", "--variants", "cpu_one_core"], "for the suite dqmc"),
    ],
)
def test_bad_choices_are_refused(bench, arguments, words):
    bench.run(*arguments, status=2)
    assert bench.stdout == ""
    assert words in bench.stderr
