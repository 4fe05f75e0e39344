"""Models whose real fields stick, or have heavy tails: the defaults must be right, or silent."""

import json
from pathlib import Path

import numpy as np
import pytest
from exact_results import exact_observables
from measure_runs import Job, on_cpu_and_gpu, run_all

pytestmark = pytest.mark.long


def ring(sites, u, mu, beta, field=0, **keys):
    model = {"nx": sites, "ny": 1, "U": u, "mu_up": mu + field, "mu_dn": mu - field, "beta": beta}
    return model | {"dtau": 0.125, "seed": 1} | keys


def estimate(results, name):
    return results["observables"][name]["mean"], results["observables"][name]["error"]


def assert_right(results, name, exact, largest_error):
    mean, error = estimate(results, name)
    assert abs(mean - exact) < 4 * error < 4 * largest_error, name


# The exact values are by diagonalisation with the same step.
@pytest.mark.parametrize(
    ("keys", "name", "exact", "largest_error"),
    [
        (ring(6, -5.5, -0.5, 12), "density", 0.53237, 0.01),
        (ring(6, -4, -0.6, 12), "density", 0.53439, 0.01),
        (ring(6, -4, -0.6, 24), "density", 0.56473, 0.01),
        (ring(6, -5, -0.55, 24), "density", 0.49555, 0.01),
        (ring(6, -8, -0.4, 16), "density", 0.50034, 0.01),
        (ring(6, 5.5, 0, 10), "spin_structure_zero", 0.00529, 0.001),
        (ring(4, 5.5, 0, 8), "spin_structure_pi", 2.241, 0.02),
    ],
)
def test_a_ring_on_which_real_fields_stick(tmp_path, keys, name, exact, largest_error):
    results = Job(keys, 0).run(tmp_path)
    assert (results["channel"], results["warnings"]) == ("complex", [])
    assert_right(results, name, exact, largest_error)


@on_cpu_and_gpu
def test_twenty_walkers(tmp_path, device):
    results = Job(ring(6, -5.5, -0.5, 12, nwarm=100), 20, device).run(tmp_path)
    assert_right(results, "density", 0.53237, 0.01)


def test_a_cold_square_finds_its_closed_shell(tmp_path):
    """Real fields stay at 14 or 16 particles, by the seed. The ground state has 10."""
    keys = ring(4, -5.5, -0.4, 24, ny=4, nwarm=100, npass=500)
    runs = run_all([Job(keys | {"seed": seed}) for seed in (1, 2)], tmp_path)
    (first, first_error), (second, second_error) = (estimate(run, "density") for run in runs)
    assert 0 < abs(first - second) < 4 * np.hypot(first_error, second_error) < 0.01
    assert first == pytest.approx(10 / 16, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "channel"),
    [
        (ring(6, 4, 0, 2), "real"),
        (ring(6, -4, -0.5, 1.5), "real"),
        (ring(6, -4, -0.5, 4), "complex"),
        (ring(6, 4, -1.2, 4), "real"),
        (ring(4, 5.5, -0.1, 8), "complex"),
        (ring(6, -5, -0.5, 12, field=0.05), "complex"),
        (ring(6, 4, 0, 4, field=0.3), "complex"),
    ],
    ids=["hot", "hot, U < 0", "pair tail", "doped", "mild phase", "weak field", "xx tail"],
)
def test_the_choice_of_channel(tmp_path, keys, channel):
    job = Job(keys | {"nwarm": 400, "npass": 2500, "nbin": 50})
    results = job.run(tmp_path)
    assert (results["channel"], results["warnings"]) == (channel, [])
    for name, exact in exact_observables(job).items():
        mean, error = estimate(results, name)
        assert abs(mean - exact) < 4.5 * error + 1e-9, name


@pytest.mark.parametrize(
    ("keys", "walkers", "words"),
    [
        (ring(6, -5.5, -0.5, 12, channel="real"), 1, "set channel = complex"),
        (ring(6, -5.5, -0.5, 12, channel="real", ntry=0, nwarm=100), 20, "set channel = complex"),
        (ring(4, 8, -2.3, 16), 1, "lower beta"),
    ],
)
def test_a_chain_that_sticks_gives_no_estimates(tmp_path, keys, walkers, words):
    results = Job(keys, walkers).run(tmp_path)
    assert results["sectors"]["stuck"]
    assert estimate(results, "density") == estimate(results, "energy") == (None, None)
    assert set(results["correlations"]["spin_zz"]["mean"]) == {None}
    assert "changed in only" in results["warnings"][0]
    assert words in results["warnings"][0]
    assert "no estimate" in (tmp_path / "run.stdout").read_text()


def test_a_number_that_a_gap_holds_still_has_an_error(tmp_path):
    """In a Mott insulator N rightly stays put. Only a symmetry gives an error of 0."""
    job = Job(ring(4, 8, -1, 5))
    results = job.run(tmp_path)
    assert results["sectors"]["N"]["changes"] < 100
    assert_right(results, "density", exact_observables(job)["density"], 0.004)
    assert estimate(results, "density")[1] > 1e-4
    assert estimate(Job(ring(4, 8, 0, 5)).run(tmp_path), "density") == pytest.approx((1, 0))


def test_complex_fields_move_in_an_empty_band(tmp_path):
    """The sizes of these weights favour no particles at all, and their phases cancel."""
    results = Job(ring(6, 4, -1.8, 8, channel="complex", nwarm=50, npass=1000)).run(tmp_path)
    assert estimate(results, "density") == (None, None)
    assert "cannot be told from 0" in results["warnings"][0]


def test_real_fields_with_heavy_tails_are_warned_of(tmp_path):
    results = Job(ring(6, -4, -0.5, 3, channel="real")).run(tmp_path)
    assert "the pair correlations have rare, huge samples" in results["warnings"][0]


@pytest.mark.parametrize(
    "keys",
    [ring(6, 5.5, 0, 10), ring(6, 8, 0, 3, channel="real"), ring(6, 4, -1.2, 4)],
    ids=["complex", "real", "doped"],
)
def test_no_sample_swamps_the_spin_correlations(tmp_path, keys):
    """With an infinite variance, the error follows the largest sample so far, and so differs widely
    between seeds. One measurement in each sweep, and a bin for each, show that best."""
    single = {"every_wrap": 0, "nwarm": 100, "npass": 2500, "nbin": 2500}
    runs = run_all([Job(keys | single | {"seed": seed}) for seed in range(1, 7)], tmp_path)
    for name in ("spin_structure_pi", "spin_xx_structure_pi", "spin_average_structure_pi"):
        errors = [estimate(run, name)[1] for run in runs]
        assert max(errors) < 1.25 * min(errors), name


def test_mu_is_tuned_at_a_low_temperature(tmp_path):
    """The density climbs from 1/3 to 2/3 within 0.1 of mu."""
    job = Job(ring(6, -5.5, 0, 24, density=0.53))
    results = job.run(tmp_path)
    exact = exact_observables(Job(ring(6, -5.5, results["mu_up"], 24)))["density"]
    assert exact == pytest.approx(0.53, abs=0.03)
    assert_right(results, "density", exact, 0.01)


@pytest.mark.parametrize("step", [{}, {"dtau": 0.1}])
def test_the_step_suits_u_and_its_error_is_estimated(tmp_path, step):
    cases = json.loads(Path(__file__).with_name("exact_thermal.json").read_text())["cases"]
    continuum = next(c for c in cases if c["name"] == "6x1_U8_mu0_beta4")["continuum"]["energy"]
    job = Job({"nx": 6, "ny": 1, "U": 8, "beta": 4, "seed": 1} | step)
    results = job.run(tmp_path)
    true_error = abs(exact_observables(job)["energy"] - continuum)
    assert (true_error < 0.02 * abs(continuum)) == (not step)
    assert results["trotter_error"] == pytest.approx(true_error, rel=0.3)
    assert "its Trotter error is about" in (tmp_path / "run.stdout").read_text()
