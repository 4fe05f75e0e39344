"""The command: its options, its output, and what it refuses."""

import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from simulator import BUILD, CHECKPOINT, ENDLESS, SIMULATED, Run, assert_same, leaves, needs_hdf5

SUM_OF_SIGN, SUM_OF_DENSITY = 1, 4


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


def test_a_run_prints_a_table_and_writes_its_files(run):
    results = run.finish("--profile").results
    assert (results["format"], results["kind"], results["device"]) == (1, "dqmc", "cpu")
    assert (results["walkers"], results["npass"], results["measurements"]) == (3, 120, 60)
    assert results["sweeps_per_second"] > 0
    assert 0.3 < results["acceptance"] < 1
    assert 0 < results["wrap_error"] < 1e-8
    assert 0.7 < results["observables"]["density"]["mean"] < 1
    assert {"run.out", "run.tdm.out", "run.geometry"} <= run.files().keys()
    assert "double_occupancy" in run.stdout
    assert "rounded" not in run.stdout
    assert results["profile"]
    for row in results["profile"]:
        assert row["operation"] in run.stdout.split("Time by operation")[1]


@pytest.mark.parametrize(("walkers", "npass", "rounded"), [(7, 120, 126), (1, 1, 8), (9, 1, 18)])
def test_npass_is_rounded_up_and_the_output_says_so(run, walkers, npass, rounded):
    assert run.finish(walkers=walkers, npass=npass).results["npass"] == rounded
    assert f"npass = {rounded} in all, rounded up from {npass}\n" in run.stdout
    assert ("bins of whole walkers" in run.stdout) == (walkers >= 4)


@needs_hdf5
def test_a_bin_is_a_walker(run):
    """A walker does not depend on the others, and two bins give half their distance as the error,
    but for their slightly different weights."""
    h5py = pytest.importorskip("h5py")

    def sums(walkers):
        run.finish(walkers=walkers, npass=40 * walkers, nbin=2, tdm=0)
        with h5py.File(run / CHECKPOINT) as file:
            return file["sums"][:].sum(0)

    alone, both = sums(1), sums(2)
    assert both[0] == pytest.approx(alone[0], abs=1e-10)
    first, second = both[:, SUM_OF_DENSITY] / both[:, SUM_OF_SIGN]
    error = run.results["observables"]["density"]["error"]
    assert error == pytest.approx(abs(first - second) / 2, rel=0.02)


def test_without_a_seed_one_is_drawn_and_repeats_the_run(tmp_path):
    first, second = (Run(tmp_path / name).finish(seed=0) for name in "ab")
    assert first.results["seed"] != second.results["seed"]
    assert_same(first, second.finish(seed=first.results["seed"]))


def test_threads_follow_the_affinity_and_omp_num_threads(run):
    cores = sorted(os.sched_getaffinity(0))
    free = run.finish(walkers=None, env={"OMP_NUM_THREADS": "2"}).results
    assert free["threads"] == free["walkers"] == min(2, len(cores))
    assert run.finish(env={"OMP_NUM_THREADS": "1"}).results["threads"] == 1
    assert run.finish(launcher=["taskset", "-c", cores[0]]).results["threads"] == 1


@pytest.mark.parametrize(("u", "density"), [(0, 0.7), (4, 0.8), (-4, 1.3)])
def test_mu_is_tuned_for_a_density(run, u, density):
    settings = {"U": u, "nwarm": 500, "npass": 1500, "tausk": 1, "tdm": 0, "nbin": 10}
    results = run.finish(density=density, **settings).results
    assert results["observables"]["density"]["mean"] == pytest.approx(
        density, abs=0.03 if u else 1e-5
    )
    assert f"mu = {results['mu_up']:.6f}, tuned" in run.stdout
    if u == 0:
        fixed = run.finish(mu=results["mu_up"], **settings).results["observables"]
        for name in ("density", "energy", "energy_H"):
            assert fixed[name]["mean"] == pytest.approx(results["observables"][name]["mean"])


def test_a_large_wrap_error_is_warned_of(run):
    run.finish("--quiet", difflim=1e-18)
    assert "the wrap error was above difflim" in run.stderr
    assert any("difflim" in line for line in run.results["warnings"])
    assert "walkers on" not in run.stderr


@pytest.mark.parametrize("source", ["fields.txt", pytest.param(CHECKPOINT, marks=needs_hdf5)])
def test_a_run_starts_from_the_fields_of_another(tmp_path, source):
    first = Run(tmp_path / "first").finish(walkers=2)
    saved = (first / "fields.txt").read_text()
    # As QUEST saves it on Windows, with its generator's state after the fields.
    (first / "quest.txt").write_bytes(
        (saved + "  12  34\n 0.0  5  6\n").replace("\n", "\r\n").encode()
    )
    short = {"nwarm": 0, "npass": 1, "tausk": 1, "seed": 8}
    by_flag = Run(tmp_path / "flag").finish("--start-from", first / source, **short)
    by_key = Run(tmp_path / "key").finish(HSF=1, HSFin=first / "quest.txt", **short)
    assert_same(by_flag, by_key)
    assert "has fields for 2 of the 3 walkers" in by_flag.stderr
    assert (Run(tmp_path / "random").finish(**short) / "fields.txt").read_text() != (
        by_flag / "fields.txt"
    ).read_text()
    assert "slices of 4 sites" in by_flag.refuse("--start-from", first / source, L=12)


@pytest.mark.parametrize("source", ["fields.txt", pytest.param(CHECKPOINT, marks=needs_hdf5)])
@pytest.mark.parametrize(("channel", "other"), [("real", "complex"), ("complex", "real")])
def test_fields_that_are_read_stay_in_their_channel(tmp_path, source, channel, other):
    """Real ones are in QUEST's format. Left alone, this model takes complex ones."""
    model = {"U": -6, "L": 16, "tdm": 0}
    start = ["--start-from", Run(tmp_path / "first").finish(channel=channel, **model) / source]
    run = Run(tmp_path / "second")
    assert run.finish(*start, **model).results["channel"] == channel
    assert run.finish(*start, channel=other, **model).results["channel"] == other
    assert f"has {channel} fields, so with channel = {other} they need" in run.stderr


@needs_hdf5
def test_a_checkpoint_is_not_resumed_in_the_other_channel(run):
    run.stop_after_a_sweep(channel="real", mu=0)
    assert "channel" in run.refuse(channel="complex", mu=0)


def test_progress_is_a_bar_on_a_terminal_and_absent_from_a_short_log(run):
    assert "%" not in run.finish().stderr.split("warning")[0]
    ours, theirs = pty.openpty()
    run.wait(run.start(stderr=theirs), 0)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "\r[" in shown
    assert "% warming up, 0:00:0" in shown


@pytest.mark.parametrize(
    ("options", "keys", "words"),
    [
        (["--walkers", "0"], {}, "--walkers: '0' is not a whole number"),
        (["--device", "tpu"], {}, "not one of auto, cpu, gpu"),
        (["--time-limit", "1,5h"], {}, "is not a time"),
        (["--time-limit", "10:00"], {}, "is not a time"),
        (["--checkpoint-every", "nan"], {}, "is not a time"),
        (["--resume", "--restart"], {}, "exclude each other"),
        (["other.in"], {}, "unexpected argument 'other.in'"),
        (["--json", "run.in"], {}, "would overwrite an input"),
        (["--json", "./run.out"], {}, "named for two outputs"),
        (["--json", "absent/run.json"], {}, "cannot write absent/run.json"),
        (["--start-from", "absent"], {}, "cannot read absent"),
        (["--start-from", "run.in"], {}, "holds no fields"),
        ([], {"ofile": "absent/run"}, "cannot write absent/run.out"),
        ([], {"nwarn": 5}, "nwarm"),
        ([], {"density": 0.9, "nwarm": 5}, "must be at least 20"),
        ([], {"nx": 48, "ny": 48, "L": 100000, "tdm": 0}, "too large for memory: 2304 sites"),
        (
            ["--walkers", 2**20],
            {"nx": 20, "ny": 20, "L": 10000, "tdm": 0, "north": 5000, "nwrap": 5000},
            "take fewer walkers",
        ),
    ],
)
def test_bad_usage_is_refused_before_any_work(run, options, keys, words):
    assert words in run.refuse(*options, **keys)


def test_a_nan_stops_the_run_with_advice(run):
    run.end(1, U=400, dtau=1, L=40, north=40, nwrap=40)
    assert "north" in run.stderr.splitlines()[-1]
    assert list(run.files()) == ["run.in"]


def test_a_short_run_never_loads_the_gpu_and_a_broken_gpu_is_passed_over(run):
    log = run / "gpu.log"
    run.finish("--device", "auto", walkers=None, env=SIMULATED | {"SIM_LOG": str(log)})
    assert not log.exists()
    broken = SIMULATED | {"SIM_OPEN_FAILS": "1"}
    assert "cannot use the GPU" in run.end(1, "--device", "gpu", env=broken).stderr
    assert "too large for the GPU's memory" in run.refuse(
        "--device", "gpu", env=SIMULATED | {"SIM_MEMORY_BYTES": "1000"}
    )


@needs_hdf5
@pytest.mark.parametrize("is_broken", [0, 1])
@pytest.mark.long
def test_a_long_run_tries_the_gpu_and_passes_over_a_broken_one(run, is_broken):
    gpu = SIMULATED | {"SIM_OPEN_FAILS": str(is_broken), "SIM_LOG": str(run / "gpu.log")}
    run.stop_after_a_sweep("--device", "auto", walkers=None, npass=ENDLESS, env=gpu)
    assert (run / "gpu.log").exists()
    assert ("running on the CPU" in run.stderr) == is_broken


def test_the_gpus_walkers_are_chosen_by_trials(run):
    chosen = run.finish("--device", "gpu", walkers=None, env=SIMULATED).results
    assert chosen["walkers"] in {trial["walkers"] for trial in chosen["trials"]}


@needs_hdf5
def test_the_hdf5_file_holds_what_the_json_does(run):
    h5py = pytest.importorskip("h5py")
    expected = run.finish("--profile").results

    def plain(node):
        if isinstance(node, h5py.Group):
            return {name: plain(member) for name, member in node.items()}
        return np.asarray((node.asstr() if node.dtype == object else node)[()]).tolist()

    with h5py.File(run / "run.h5") as file:
        assert file["tau_correlations/green/mean"].shape == (3, 9)
        own = ("bins", "jackknife", "allowances", "covariances")
        shared = {name: plain(member) for name, member in file.items() if name not in own}
        stored = {path: None if x != x else x for path, x in leaves(shared)}
    assert stored == dict(leaves(expected))


def test_a_build_without_hdf5_or_mpi_says_what_it_lacks(tmp_path):
    (tmp_path / "bin").mkdir()
    run = Run(tmp_path / "work", shutil.copy(BUILD / "bin/breakeven", tmp_path / "bin"))
    assert "there will be no checkpoints and no run.h5" in run.finish().stderr
    assert not [name for name in run.files() if name.endswith(".h5")]
    assert "install libhdf5-dev" in run.end(1, "--time-limit", "1h").stderr
    launched = {"OMPI_COMM_WORLD_SIZE": "2"}
    assert "2 ranks were started, but this build has no" in run.end(1, env=launched).stderr
    assert run.finish("--no-mpi", env=launched).results["ranks"] == 1


@pytest.mark.parametrize("name", ["bin/breakeven", "lib/libbreakeven_blas.so"])
def test_neither_the_command_nor_the_drop_in_links_hdf5_or_mpi(name):
    linked = subprocess.run(["ldd", BUILD / name], capture_output=True, text=True, check=True)
    assert "libc.so" in linked.stdout
    assert not [word for word in ("hdf5", "libmpi", "blas", "cuda") if word in linked.stdout]
