"""Twists and magnetic fields, against closed forms and exact diagonalisation."""

import json
from pathlib import Path

import numpy as np
import pytest
from lattice_tools import EXAMPLES, hopping, load, pair_tables
from measure_runs import DEVICE, Job, long_check, on_cpu_and_gpu, run_all

EXACT = json.loads(Path(__file__).with_name("exact_ground_and_flux.json").read_text())
RINGS = {case["name"]: case for case in EXACT["flux_rings"]}
FREE = {"U": 0, "mu": -0.7, "beta": 3, "nwarm": 0, "npass": 2, "nbin": 2, "tausk": 1}


def landau_phase(nx, ny, flux, x, y, dx, dy):
    """Of a straight hop, in the gauge A = (0, B x)."""
    turns = (x + dx / 2) * dy / (nx * ny) - (x + dx) // nx * (y + dy) / ny
    return np.exp(2j * np.pi * flux * turns)


@on_cpu_and_gpu
def test_free_particles_in_a_field(tmp_path, device):
    nx, ny, flux, tp = 5, 3, 2, 0.3
    k = np.zeros((nx * ny, nx * ny), complex)
    transport = np.zeros_like(k)
    for y, x, dy, dx in np.ndindex(ny, nx, ny, nx):
        dx, dy = dx - nx // 2, dy - ny // 2
        start, end = x + nx * y, (x + dx) % nx + nx * ((y + dy) % ny)
        transport[start, end] = landau_phase(nx, ny, flux, x, y, dx, dy)
        k[end, start] = -{1: 1, 2: tp}.get(dx**2 + dy**2, 0) * transport[start, end]
    levels, states = np.linalg.eigh(k)
    filling = 1 / (1 + np.exp(FREE["beta"] * (levels - FREE["mu"])))
    green = states * (1 - filling) @ states.conj().T * transport

    job = Job(FREE | {"nx": nx, "ny": ny, "flux": flux, "tp": tp}, 2, device)
    results = job.run(tmp_path)
    means = {name: found["mean"] for name, found in results["observables"].items()}
    assert means["density"] == pytest.approx(2 * filling.mean(), abs=1e-11)
    assert means["energy"] == pytest.approx(2 * np.mean(levels * filling), abs=1e-11)
    classes, signs = pair_tables(load(job.input, *job.overrides()))
    for group, name, function in [
        ("correlations", "green", green.real),
        ("imaginary_correlations", "green", signs * green.imag),
        ("correlations", "pair", (green**2).real),
    ]:
        exact = np.bincount(classes.ravel(), function.ravel()) / np.bincount(classes.ravel())
        assert results[group][name]["mean"] == pytest.approx(exact, abs=1e-11)


@pytest.mark.parametrize(("name", "sides"), [("honeycomb", 6), ("triangular", 3), ("tilted", 4)])
def test_every_plaquette_holds_the_same_flux(name, sides):
    shown = load(EXAMPLES / f"{name}.in", "flux=2")
    plaquettes = shown["sites"] * {6: 1 / 2, 3: 2, 4: 1}[sides]
    loops = closed_paths(shown, sides)
    assert len(loops) == 2 * sides * plaquettes
    phases = [np.prod(-hopping(shown)[np.roll(loop, -1), loop]) for loop in loops]
    assert np.abs(np.angle(phases)) == pytest.approx(4 * np.pi / plaquettes)


def closed_paths(shown, length):
    """Those that do not cross themselves, or wind around the lattice."""
    steps = [(a, b, np.array(offset)) for a, b, _, offset in shown["links"]]
    steps += [(b, a, -offset) for a, b, offset in steps]
    paths = [([site], np.zeros(3)) for site in range(shown["sites"])]
    for _ in range(length):
        paths = [
            ([*path, b], way + offset)
            for path, way in paths
            for a, b, offset in steps
            if a == path[-1] and b not in path[1:]
        ]
    return [path[:-1] for path, way in paths if path[0] == path[-1] and abs(way).max() < 1e-6]


def test_a_twist_of_two_is_none():
    ring = (EXAMPLES / "small.in", "nx=6", "ny=1")
    assert load(*ring, "bcond=2") == load(*ring)
    assert load(*ring, "bcond=2.5") == load(*ring, "bcond_up=0.5", "bcond_dn=0.5")


def test_momenta_are_those_of_the_twisted_ring(tmp_path):
    results = Job(FREE | {"nx": 5, "ny": 1, "bcond_up": 0.3, "bcond_dn": -0.8}).run(tmp_path)
    for key, name, twist in [("k", "green_up", 0.3), ("k_down", "green_down", -0.8)]:
        k = np.array(results["k_classes"]["green"][key])[:, 0]
        assert np.exp(5j * k) == pytest.approx(np.full(5, np.exp(1j * np.pi * twist)))
        empty = 1 / (1 + np.exp(FREE["beta"] * (2 * np.cos(k) + FREE["mu"])))
        assert np.ravel(results["transforms"][name]["mean"]) == pytest.approx(empty)


def ring_job(name, symmetric, device, **keys):
    case = RINGS[name]
    model = {key: case[key] for key in ("nx", "ny", "U", "mu", "L", "dtau")}
    model |= {"bcond_up": 2 * case["flux_up"], "bcond_dn": 2 * case["flux_dn"]}
    return Job(model | {"symmetric": symmetric, "nwarm": 60, "nbin": 32} | keys, 32, device)


def misses(name, job, results):
    """By observable: the difference in errors, and the error."""
    exact = RINGS[name]["trotter_symmetric" if job.keys["symmetric"] else "trotter_asymmetric"]
    return {
        key: (abs(found["mean"] - exact[key]) / (found["error"] + 1e-8), found["error"])
        for key, found in results["observables"].items()
        if key in exact
    }


@on_cpu_and_gpu
@pytest.mark.parametrize(
    ("name", "channel"),
    [("4x1_U4_mu0_beta4_flux0.25_0.25", "complex"), ("6x1_U-4_mu-0.5_beta3_flux0.2_-0.2", "real")],
)
def test_threaded_rings(tmp_path, device, name, channel):
    job = ring_job(name, 1, device, npass=3000, seed=1, channel=channel)
    for key, (sigmas, error) in misses(name, job, job.run(tmp_path)).items():
        assert sigmas < 4, key
        assert error < 0.06, key


@long_check
@pytest.mark.parametrize("name", RINGS)
def test_threaded_rings_closely(tmp_path, name):
    jobs = [ring_job(name, scheme, DEVICE, npass=40000, seed=2 + scheme) for scheme in (0, 1)]

    def shortfall(job, results):
        return max(error for _, error in misses(name, job, results).values()) / 0.003

    for job, results in zip(jobs, run_all(jobs, tmp_path, shortfall), strict=True):
        sigmas = [sigma for sigma, _ in misses(name, job, results).values()]
        print(f"\n{name}: {results['npass']} sweeps, at most {max(sigmas):.1f} sigma", end="")
        assert len(sigmas) == 7
        assert all(sigma < 4 for sigma in sigmas)
