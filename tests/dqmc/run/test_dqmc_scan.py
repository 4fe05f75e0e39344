"""`--scan`: a run for each point of a grid."""

import subprocess

import numpy as np
import pytest
from scipy import stats
from simulator import BUILD, ENDLESS, SIMULATED, Run, needs_hdf5, needs_mpi

GRID = ["--scan", "U=2,4.5", "--scan", "mu=-0.6,0.1"]
STEPS = ["--scan", "dtau=0.25,0.125,0.1,0.0625"]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("scan")).finish(*GRID, env={"OMP_NUM_THREADS": "1"})


def assert_same_points(run, other):
    for ours, theirs in zip(run.results["points"], other.results["points"], strict=True):
        assert ours["parameters"] == theirs["parameters"]
        for name, estimate in ours["observables"].items():
            assert estimate == pytest.approx(theirs["observables"][name], abs=1e-10)


def test_a_point_is_the_run_with_its_keys(scanned, tmp_path):
    points = scanned.results["points"]
    assert [point["parameters"] for point in points] == [
        {"U": u, "mu": mu} for u in (2, 4.5) for mu in (-0.6, 0.1)
    ]
    alone = Run(tmp_path).finish(U=4.5, mu=-0.6)
    assert points[2]["observables"] == alone.results["observables"]
    assert (scanned / "fields.txt_U=4.5_mu=-0.6").read_text() == (alone / "fields.txt").read_text()
    assert (scanned / f"{points[2]['ofile']}.out").read_text() == (alone / "run.out").read_text()
    assert f"{points[2]['observables']['energy']['mean']:.2f}"[:-1] in scanned.stdout.split("\n")[3]


@pytest.mark.threads
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_points_side_by_side_make_no_difference(scanned, tmp_path, device):
    run = Run(tmp_path).finish(*GRID, "--device", device, env=SIMULATED)
    assert {point["device"] for point in run.results["points"]} == {device}
    assert_same_points(run, scanned)


@needs_hdf5
@pytest.mark.threads
def test_points_with_the_same_workload_share_their_trials(tmp_path):
    h5py = pytest.importorskip("h5py")
    axes = ["--scan", "nx=4,6", "--scan", "U=2,4.5"]
    run = Run(tmp_path).finish(*axes, "--device", "gpu", walkers=None, env=SIMULATED)
    times = []
    for point in run.results["points"]:
        with h5py.File(run / f"{point['ofile']}.h5") as file:
            times.append([trial["sweeps_per_second"][()] for trial in file["trials"].values()])
    assert times[0] == times[1] != times[2] == times[3]


@pytest.mark.gpu
def test_points_on_a_real_gpu_make_no_difference(scanned, tmp_path):
    assert_same_points(Run(tmp_path).finish(*GRID, "--device", "gpu"), scanned)


@needs_hdf5
def test_a_scan_goes_on_where_it_stopped(scanned, tmp_path):
    run = Run(tmp_path).finish("--scan", "U=2", *GRID[2:])
    run.stop_after_a_sweep(*GRID[:1], "U=4.5", *GRID[2:])
    run.finish(*GRID)
    assert [point["resumed_at_sweep"] for point in run.results["points"]][:3] == [60, 60, 1]
    assert_same_points(run, scanned)
    changed = run.finish(*GRID, nwarm=10).results["points"]
    assert not any(point["resumed_at_sweep"] for point in changed)


@needs_hdf5
def test_a_time_limit_stops_every_point(tmp_path):
    run = Run(tmp_path).end(3, *GRID, "--time-limit", "0.3", npass=ENDLESS)
    assert "U=2 mu=-0.6: stopped at sweep" in run.stderr
    assert not (run / "run.json").exists()


@needs_mpi
def test_ranks_make_no_difference(scanned, tmp_path):
    assert_same_points(Run(tmp_path).finish(*GRID, ranks=2), scanned)


def test_keys_may_go_together_and_twists_have_colons(tmp_path):
    run = Run(tmp_path).finish("--scan", "nx,ny=3,4", "--scan", "bcond=0.5:1", tdm=0, npass=12)
    assert [(point["sites"], point["parameters"]) for point in run.results["points"]] == [
        (side**2, {"nx": side, "ny": side, "bcond": "0.5:1"}) for side in (3, 4)
    ]
    assert "twist / pi: 1 up" in (run / "run_nx=3_ny=3_bcond=0.5:1.geometry").read_text()


@pytest.fixture(scope="module")
def extrapolated(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("steps")).finish(*GRID[:2], *STEPS, tdm=0, npass=600)


def test_steps_are_extrapolated_at_one_temperature(extrapolated):
    points, fits = (extrapolated.results[key] for key in ("points", "extrapolations"))
    assert [point["beta"] for point in points] == pytest.approx([1] * 8)
    assert len({point["seed"] for point in points}) == 4
    assert [fit["parameters"] for fit in fits] == [{"U": 2}, {"U": 4.5}]
    x = np.array([point["parameters"]["dtau"] for point in points[4:]]) ** 2
    y, errors = np.transpose(
        [list(point["observables"]["energy"].values()) for point in points[4:]]
    )
    line, covariance = np.polyfit(x, y, 1, w=1 / errors, cov="unscaled")
    chi_squared = np.sum(((np.polyval(line, x) - y) / errors) ** 2)
    assert fits[1]["observables"]["energy"] == pytest.approx(
        {
            "mean": line[1],
            "error": np.sqrt(covariance[1, 1]),
            "slope": line[0],
            "chi_squared": chi_squared,
            "p_value": stats.chi2.sf(chi_squared, 2),
        }
    )
    assert f"chi^2/dof = {chi_squared:.1f}/2" in extrapolated.stdout


def test_steps_that_are_too_long_get_a_warning(tmp_path):
    keys = {"tdm": 0, "mu": 0, "U": 6, "nbin": 20, "npass": 4000, "nwrap": 1, "north": 1}
    run = Run(tmp_path).finish("--scan", "dtau=1,0.5,0.125", **keys)
    assert "does not follow a straight line" in run.results["warnings"][0]
    fit = run.results["extrapolations"][0]["observables"]["double_occupancy"]
    assert fit["p_value"] == pytest.approx(stats.chi2.sf(fit["chi_squared"], 1), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        (["U"], "KEY=V1,V2"),
        (["U=1,,2"], "KEY=V1,V2"),
        (["U=1,1"], "each value once"),
        (["U=1,2", "u=3"], "gives u twice"),
        (["ofile=a,b"], "cannot be scanned"),
        (["UU=1,2"], "did you mean U?"),
        (["U=1,x"], "U=x: --set: U = x is not a number"),
        (["dtau=0.125,0.3"], "not a whole number of steps"),
        ([f"{key}={','.join(map(str, range(1, 30)))}" for key in ("U", "mu", "t")], "10000 points"),
    ],
)
def test_a_bad_scan_is_refused_before_any_run(tmp_path, axes, words):
    assert words in Run(tmp_path).refuse(*[f"--scan={axis}" for axis in axes])


def report(run, *options):
    command = [BUILD / "bin/breakeven", "report", "run.json", *options]
    return subprocess.run(command, cwd=run.folder, capture_output=True, text=True)


def test_any_observable_is_plotted_against_any_key(extrapolated):
    assert report(extrapolated, "--html", "all.html", "--svg", "default.svg").returncode == 0
    page = (extrapolated / "all.html").read_text()
    for name in extrapolated.results["points"][0]["observables"]:
        assert f"{name} against U" in page
        assert f"{name} against dtau²" in page
    mean = extrapolated.results["extrapolations"][0]["observables"]["energy"]["mean"]
    assert f"U = 2: from {mean:.3f}"[:-1] in (extrapolated / "default.svg").read_text()
    assert report(extrapolated, "--svg", "one.svg", "--plot", "density:U").returncode == 0
    assert "density against U" in (extrapolated / "one.svg").read_text()
    refused = report(extrapolated, "--svg", "none.svg", "--plot", "density:mu")
    assert (refused.returncode, "parameters: U dtau" in refused.stderr) == (2, True)
