"""Every function of tau, and its susceptibility, against Trotterised exact diagonalisation."""

import numpy as np
import pytest
from exact_results import compared, exact_means
from exact_solvers import Diagonalised
from lattice_tools import load
from measure_runs import DEVICE, Job, on_cpu_and_gpu

RING = {"nx": 4, "ny": 1, "L": 12, "dtau": 0.125, "tdm": 1, "ntry": 1, "nwarm": 40, "tausk": 1}


@on_cpu_and_gpu
@pytest.mark.parametrize(
    "model",
    [
        {"U": 4, "mu": -1.2, "symmetric": 0, "channel": "real"},
        {"U": -3, "mu": -0.6, "symmetric": 1, "channel": "real"},
        {"U": -3, "mu": -0.6, "symmetric": 0, "channel": "complex"},
        {"U": 3, "mu_up": 0.4, "mu_dn": -0.4, "symmetric": 1, "channel": "complex"},
        {"U": 3, "mu": -0.3, "symmetric": 0, "channel": "complex"},
        {"U": 3, "bcond": 0.4, "symmetric": 1, "channel": "real"},
        {"U": -3, "mu": -0.6, "bcond_up": 0.6, "bcond_dn": 0.2, "symmetric": 0, "channel": "real"},
    ],
    ids=lambda model: " ".join(f"{key}={value}" for key, value in model.items()),
)
@pytest.mark.long
def test_rings(tmp_path, device, model):
    npass = 400000 if device == DEVICE else 8000
    keys = RING | model | {"npass": npass, "nbin": 100, "seed": 5}
    job = Job(keys, 100 if device == "cpu" else npass // 80, device)
    results = job.run(tmp_path)
    shown = load(job.input, *job.overrides())
    exact = exact_means(shown, Diagonalised(shown, model["symmetric"]), results)
    sigmas = []
    for at, differences, errors in compared(results, exact):
        assert np.all(differences < 4.5 * errors + 1e-7), at
        assert np.all(errors < 6 / np.sqrt(npass) * max(1, np.max(np.abs(exact[at])))), at
        sigmas += list(differences[errors > 1e-7] / errors[errors > 1e-7])
    assert len(sigmas) > 500
    print(f"\n{model}: {len(sigmas)} values, at most {max(sigmas):.1f} sigma", end="")
