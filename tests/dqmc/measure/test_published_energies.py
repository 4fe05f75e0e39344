"""One command for each energy that is known at dtau = 0."""

import pytest
from measure_runs import DEVICE, Job, long_check

GROUND = {"U": 4, "projector": 1, "theta": 8, "beta": 16, "nx": 4, "ny": 4}
STEPS = "0.05,0.1,0.125"

# The model, its steps, the sweeps to start with, and the energy of a site.
CASES = {
    # Dagotto et al., Phys. Rev. B 45, 10741
    "half filled 4x4": (GROUND, STEPS, 20000, -0.851366),
    # Husslein et al., cond-mat/9705026
    "10 electrons on 4x4": (
        GROUND | {"n_up": 5, "n_dn": 5, "theta": 4, "beta": 8},
        STEPS,
        15000,
        -1.223808,
    ),
    # Qin, Shi and Zhang, Phys. Rev. B 94, 085103
    "half filled 8x8": (GROUND | {"nx": 8, "ny": 8, "theta": 12}, STEPS, 3000, -0.86036),
    # Exact diagonalisation
    "ring at beta 4": (
        {"nx": 6, "ny": 1, "U": 8, "beta": 4, "symmetric": 1},
        "0.04,0.0625,0.08,0.1",
        60000,
        -0.2796,
    ),
}


@long_check
@pytest.mark.parametrize("name", CASES)
def test_extrapolated_energy(tmp_path, name):
    """The scan is extended until its error is small enough, whatever its mean is."""
    model, steps, npass, published = CASES[name]
    keys = model | {"nwarm": 100, "npass": npass, "nbin": 40, "seed": 1}
    job = Job(keys, 1 if DEVICE == "cpu" else 200, DEVICE)
    while True:
        (fit,) = job.run(tmp_path, f"--scan=dtau={steps}")["extrapolations"]
        energy = fit["observables"]["energy"]
        if energy["error"] < 0.001:
            break
        job.keys["npass"] = int(job.keys["npass"] * min(4, 1.2 * (energy["error"] / 0.001) ** 2))
    print(f"\n{name}: {energy['mean']:.5f} +- {energy['error']:.5f}, {job.keys['npass']} sweeps")
    assert abs(energy["mean"] - published) < 3 * energy["error"]
