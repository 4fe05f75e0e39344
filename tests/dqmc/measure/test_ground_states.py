"""The projector, against closed forms and exact diagonalisation."""

import json
from pathlib import Path

import numpy as np
import pytest
from exact_results import compared, exact_means
from exact_solvers import Diagonalised, Free
from lattice_tools import EXAMPLES, load
from measure_runs import DEVICE, Job, long_check, on_cpu_and_gpu, run_all

EXACT = json.loads(Path(__file__).with_name("exact_ground_and_flux.json").read_text())
RINGS = {case["name"]: case for case in EXACT["ground_states"]}


def named(model):
    return " ".join(f"{key}={value}" for key, value in model.items())


@on_cpu_and_gpu
@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("small", {"n_up": 5, "n_dn": 11}),
        ("small", {"n_up": 16, "n_dn": 0, "symmetric": 0}),
        ("small", {"n_up": 1, "n_dn": 1, "mu": -3}),
        ("small", {"nx": 5, "n_up": 7, "n_dn": 4, "bcond_up": "0.3, 0.1", "bcond_dn": "0.2, 0.7"}),
        ("honeycomb", {"bcond": "1, 0"}),
    ],
    ids=lambda value: value if isinstance(value, str) else named(value),
)
def test_free_particles(tmp_path, device, name, model):
    keys = {"projector": 1, "theta": 1, "beta": 3, "dtau": 0.1, "tdm": 1, "U": 0}
    keys |= {"nwarm": 1, "npass": 4, "nbin": 2, "tausk": 1}
    job = Job(keys | model, 2, device, EXAMPLES / f"{name}.in")
    results = job.run(tmp_path)
    shown = load(job.input, *job.overrides())
    assert results["warnings"] == []
    for at, differences, _ in compared(results, exact := exact_means(shown, Free(shown), results)):
        assert differences.max() < 1e-9 * max(1, np.abs(exact[at]).max()), at


@on_cpu_and_gpu
@pytest.mark.parametrize(
    "model",
    [
        {"U": 3},
        {"U": 3, "bcond": 0.5, "channel": "real", "symmetric": 0},
        {"U": -3, "n_up": 1, "n_dn": 1, "mu": -0.5, "channel": "real"},
        {"U": 2, "n_up": 2, "n_dn": 1, "bcond": 0.7, "mu": -0.5, "ntry": 1},
    ],
    ids=named,
)
@pytest.mark.long
def test_every_function_on_a_ring(tmp_path, device, model):
    """The first has an open shell, and the last a sign problem."""
    npass = 100000 if device == DEVICE else 2400
    keys = {"nx": 4, "ny": 1, "projector": 1, "theta": 6, "dtau": 0.125, "L": 8, "tdm": 1}
    keys |= {"nwarm": 15, "npass": npass, "tausk": 1, "nbin": 60, "seed": 3} | model
    job = Job(keys, 60, device)
    results = job.run(tmp_path)
    shown = load(job.input, *job.overrides())
    exact = exact_means(shown, Diagonalised(shown, keys.get("symmetric", 1)), results)
    for at, differences, errors in compared(results, exact):
        assert np.all(differences < 4.5 * errors + 1e-7), at
        assert np.all(errors < 8 / np.sqrt(npass) * max(1, np.max(np.abs(exact[at])))), at


@pytest.mark.parametrize("cooling", [{"projector": 1, "theta": 2, "L": 4}, {"L": 32}], ids=named)
def test_heavy_tails_at_unequal_times_are_avoided_or_warned_of(tmp_path, cooling):
    keys = {"nx": 4, "ny": 1, "U": 3, "dtau": 0.125, "tdm": 1, "seed": 1} | cooling
    keys |= {"nwarm": 20, "npass": 600, "tausk": 5}
    assert Job(keys).run(tmp_path / "default")["channel"] == "complex"
    for tdm in 0, 1:
        results = Job(keys | {"channel": "real", "tdm": tdm, "npass": 5000}).run(
            tmp_path / str(tdm)
        )
        warned = "the unequal-time correlations have rare, huge samples" in str(results["warnings"])
        assert warned == bool(tdm)


@pytest.mark.gpu
@pytest.mark.parametrize("twist", [0, 0.3])
def test_the_gpu_diagonalises_a_large_lattice(tmp_path, twist):
    """Free particles on 2,025 sites, in an open shell."""
    keys = {"nx": 45, "ny": 45, "bcond": f"{twist}, {twist}", "U": 0, "n_up": 1003, "n_dn": 1003}
    keys |= {"projector": 1, "theta": 0.2, "dtau": 0.1, "nwarm": 0, "npass": 2, "nbin": 2}
    found = Job(keys, 1, "gpu").run(tmp_path)["observables"]["energy"]["mean"]
    along = -2 * np.cos(np.pi * (2 * np.arange(45) + twist) / 45)
    assert found == pytest.approx(
        2 * np.sort(np.add.outer(along, along), None)[:1003].sum() / 2025, abs=1e-9
    )


def ring_job(name, device, **keys):
    model = {key: RINGS[name][key] for key in ("nx", "ny", "U", "n_up", "n_dn", "dtau")}
    return Job(model | {"projector": 1, "nwarm": 20, "nbin": 32, "seed": 1} | keys, 32, device)


def misses(name, results):
    """By observable: the difference in errors, and the error."""
    found = results["observables"]
    return {
        key: (abs(found[key]["mean"] - exact) / found[key]["error"], found[key]["error"])
        for key, exact in RINGS[name]["trotter_symmetric"].items()
    }


@on_cpu_and_gpu
def test_a_short_theta_is_told_from_a_long_one(tmp_path, device):
    short, enough = (
        ring_job("6x1_U4", device, theta=theta, npass=npass).run(tmp_path / str(theta))
        for theta, npass in [(0.4, 8000), (5, 2500)]
    )
    assert "theta = 0.4 may be too short" in short["warnings"][0]
    assert misses("6x1_U4", short)["spin_structure_pi"][0] > 5
    assert enough["warnings"] == []
    for key, (sigmas, error) in misses("6x1_U4", enough).items():
        assert sigmas < 4, key
        assert error < (0.15 if key == "spin_structure_pi" else 0.02), key


def test_an_open_shell_is_filled_without_a_sign_problem(tmp_path):
    """mu breaks the symmetry that spares spin down, but not that of the weights."""
    keys = {"projector": 1, "theta": 2, "dtau": 0.1, "U": 6, "mu": 0.3, "nwarm": 5, "npass": 100}
    found = Job(keys | {"nx": 4, "ny": 4, "seed": 1}).run(tmp_path)["observables"]
    assert found["sign"]["mean"] == pytest.approx(1, abs=1e-12)
    assert found["spin_structure_zero"]["mean"] == pytest.approx(0, abs=1e-9)


@long_check
@pytest.mark.parametrize("name", RINGS)
def test_rings_closely(tmp_path, name):
    job = ring_job(name, DEVICE, theta=8, beta=16, npass=20000, channel="complex")

    def shortfall(job, results):
        return max(error for _, error in misses(name, results).values()) / 0.003

    (results,) = run_all([job], tmp_path, shortfall)
    sigmas = [sigma for sigma, _ in misses(name, results).values()]
    print(f"\n{name}: {results['npass']} sweeps, at most {max(sigmas):.1f} sigma", end="")
    assert all(sigma < 4 for sigma in sigmas)
