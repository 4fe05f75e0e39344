"""Errors are honest if runs with other seeds scatter by as much."""

import numpy as np
import pytest
from measure_runs import DEVICE, Job, long_check, run_all

# Local moves alone stick in this model.
STICKY = {"nx": 6, "ny": 1, "U": 8, "L": 40, "dtau": 0.1, "ntry": 1, "tausk": 1, "nbin": 20}
WATCHED = ["double_occupancy", "hopping_energy", "energy", "spin_zz_nn", "spin_structure_pi"]


@long_check
@pytest.mark.parametrize("walkers", [1, 256])
def test_the_scatter_of_forty_seeds(tmp_path, walkers):
    device = DEVICE if walkers > 1 else "cpu"
    keys = STICKY | {"nwarm": 100, "npass": 25600}
    runs = run_all([Job(keys | {"seed": seed}, walkers, device) for seed in range(1, 41)], tmp_path)
    ratios = {}
    for name in WATCHED:
        means, errors = (
            [run["observables"][name][part] for run in runs] for part in ("mean", "error")
        )
        ratios[name] = np.std(means, ddof=1) / np.sqrt(np.mean(np.square(errors)))
    print(
        f"\n{walkers} walkers:",
        ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items()),
        end="",
    )
    assert all(abs(ratio - 1) < 0.3 for ratio in ratios.values())
