"""Whole simulations against exact diagonalisation with the same Trotter step."""

import json
import math
from pathlib import Path

import pytest
from measure_runs import DEVICE, Job, long_check, on_cpu_and_gpu, run_all

CASES = {
    case["name"]: case
    for case in json.loads(Path(__file__).with_name("exact_thermal.json").read_text())["cases"]
}
SCHEMES = ["trotter_asymmetric", "trotter_symmetric"]


def job_for(name, symmetric, device, walkers, **keys):
    model = {key: CASES[name][key] for key in ("nx", "ny", "U", "mu", "L", "dtau")}
    run = {"symmetric": symmetric, "nwarm": 100, "tausk": 1, "nbin": 64, "seed": 1}
    return Job(model | run | keys, walkers, device)


def misses(name, job, results):
    """By observable: the difference over 4 sigma + 1e-7, and the error over its limit."""
    found = {}
    for key, exact in CASES[name][SCHEMES[job.keys["symmetric"]]].items():
        if exact is None or key == "log_Z" or (key == "g_local_half_beta" and not job.keys["tdm"]):
            continue
        mean, error = (results["observables"][key][part] for part in ("mean", "error"))
        limit = 0.02 if key == "spin_structure_pi" else 0.002
        found[key] = abs(mean - exact) / (4 * error + 1e-7), error / limit
    return found


@on_cpu_and_gpu
@pytest.mark.parametrize(
    ("name", "symmetric", "keys"),
    [
        ("4x1_U4_mu0_beta2", 0, {"ntry": 0, "tdm": 1, "npass": 6000}),
        ("4x1_U-4_mu-0.5_beta4", 1, {"ntry": 1, "tdm": 0, "npass": 8000}),
        ("3x3_U6_mu-1_beta4", 1, {"ntry": 0, "tdm": 0, "npass": 20000}),
    ],
)
@pytest.mark.long
def test_a_few_cases(tmp_path, device, name, symmetric, keys):
    job = job_for(name, symmetric, device, 32, nbin=32, nwarm=50, **keys)
    for key, (difference, error) in misses(name, job, job.run(tmp_path)).items():
        assert difference < 1, key
        assert error < 20, key


@pytest.mark.long
def test_they_would_notice_a_lambda_that_is_off_by_a_twentieth(tmp_path):
    name = "4x1_U4_mu0_beta2"
    dtau, u = CASES[name]["dtau"], CASES[name]["U"]
    wrong_u = 2 / dtau * math.log(math.cosh(1.05 * math.acosh(math.exp(dtau * u / 2))))
    keys = {"nbin": 32, "nwarm": 50, "ntry": 0, "tdm": 1, "npass": 6000, "channel": "real"}
    job = job_for(name, 0, "cpu", 32, U=wrong_u, **keys)
    assert misses(name, job, job.run(tmp_path))["double_occupancy"][0] > 2


@long_check
@pytest.mark.parametrize("name", CASES)
def test_every_case(tmp_path, name):
    """A run is extended until its errors are small enough, whatever its means are."""
    jobs = [
        job_for(
            name,
            symmetric,
            DEVICE,
            64 if DEVICE == "cpu" else 2048,
            ntry=ntry,
            tdm=1,
            npass=30000,
            seed=1 + symmetric + 2 * ntry,
        )
        for symmetric in (0, 1)
        for ntry in ((1,) if CASES[name]["U"] == 8 else (0, 1))
    ]

    def shortfall(job, results):
        return max(error for _, error in misses(name, job, results).values())

    for job, results in zip(jobs, run_all(jobs, tmp_path, shortfall), strict=True):
        differences, errors = zip(*misses(name, job, results).values(), strict=True)
        print(
            f"\n{name}, symmetric = {job.keys['symmetric']}, ntry = {job.keys['ntry']}: "
            f"{results['npass']} sweeps, at most {4 * max(differences):.1f} sigma",
            end="",
        )
        assert all(difference < 1 for difference in differences)
        assert all(error < 1 for error in errors)
