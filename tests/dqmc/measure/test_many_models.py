"""Default settings, but 50 bins, against exact diagonalisation at the step that the run chose."""

import numpy as np
from exact_results import exact_observables
from measure_runs import DEVICE, Job, long_check, run_all

SEEDS = range(1, 11)

# nx, ny, U, mu, the Zeeman field, beta
WITHOUT_SIGN_PROBLEM = [
    (6, 1, -8, -0.4, 0, 16),
    (4, 1, -8, 0, 0, 8),
    (5, 1, -7, -0.3, 0, 6),
    (6, 1, -5.5, -0.5, 0, 12),
    (6, 1, -5, -0.55, 0, 24),
    (3, 2, -4, -0.2, 0, 10),
    (6, 1, -4, -0.6, 0, 24),
    (6, 1, -4, 0, 0, 20),
    (4, 1, -4, -0.5, 0, 2),
    (3, 1, -3, 0.6, 0, 24),
    (6, 1, -2, -0.9, 0, 16),
    (4, 1, -1, -0.1, 0, 24),
    (6, 1, 0, -0.9, 0.2, 24),
    (4, 1, 1, 0, 0, 24),
    (6, 1, 2, 0, 0, 12),
    (6, 1, 2, 0, 0.9, 16),
    (2, 1, 3, 0, 0.5, 20),
    (4, 1, 4, 0, 0, 3),
    (6, 1, 4, 0, 0, 24),
    (6, 1, 4, 0, 0.35, 24),
    (4, 1, 5.5, 0, 0, 8),
    (6, 1, 5.5, 0, 0, 10),
    (6, 1, 5.5, 0, 0.5, 12),
    (2, 2, 6, 0, 0.2, 16),
    (6, 1, 8, 0, 0, 4),
    (4, 1, 8, 0, 0, 24),
    (6, 1, 8, 0, 0.15, 16),
]
WITH_SIGN_PROBLEM = [
    (4, 1, -8, -0.2, 0.5, 8),
    (6, 1, -5, -0.5, 0.3, 12),
    (6, 1, -4, -0.6, 0.8, 6),
    (4, 1, -2, -0.4, 0.3, 24),
    (6, 1, 2, -1.1, 0, 16),
    (3, 1, 3, 0.5, 0, 8),
    (6, 1, 4, -1.2, 0, 4),
    (6, 1, 4, -1.3, 0.2, 12),
    (3, 2, 4, 0, 0, 6),
    (6, 1, 4, -2.5, 0, 24),
    (5, 1, 6, -2, 0.3, 5),
    (4, 1, 8, -1, 0, 10),
    (6, 1, 8, -3, 0, 3),
]


def keys_of(model):
    nx, ny, u, mu, field, beta = model
    return {"nx": nx, "ny": ny, "U": u, "mu_up": mu + field, "mu_dn": mu - field, "beta": beta}


def deviations(results, exact):
    """Of the estimates given, in errors, after an allowance of 1e-4."""
    found = results["observables"]
    return {
        name: max(abs(found[name]["mean"] - value) - 1e-4, 0) / (found[name]["error"] + 1e-300)
        for name, value in exact.items()
        if found[name]["mean"] is not None
    }


@long_check
def test_forty_models_with_ten_seeds(tmp_path):
    models = WITHOUT_SIGN_PROBLEM + WITH_SIGN_PROBLEM
    jobs = [
        Job(keys_of(model) | {"nbin": 50, "seed": 100 * k + seed}, 0, DEVICE)
        for k, model in enumerate(models)
        for seed in SEEDS
    ]
    runs = iter(run_all(jobs, tmp_path))
    everything, unanswered = [], []
    for model in models:
        exact = exact_observables(Job(keys_of(model)))
        results = [next(runs) for _ in SEEDS]
        given = [deviations(one, exact) for one in results]
        whole = sum(len(one) == len(exact) for one in given)
        found = [(value, name) for one in given for name, value in one.items()]
        worst, name = max(found, default=(0, "none"))
        print(
            f"\n{model}: {sum(one['channel'] == 'complex' for one in results)} complex, "
            f"{whole} answered, {sum(value > 3 for value, _ in found)} of {len(found)} "
            f"over 3 sigma, at most {worst:.1f} ({name})",
            end="",
        )
        everything += [value for value, _ in found]
        if model in WITHOUT_SIGN_PROBLEM and whole < len(SEEDS):
            unanswered.append(model)
    share = np.mean(np.array(everything) > 3)
    print(f"\n{share:.2%} of {len(everything)} over 3 sigma, at most {np.max(everything):.1f}")
    assert not unanswered
    assert share <= 0.03
    assert np.max(everything) <= 6
