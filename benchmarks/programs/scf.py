"""Chemistry: self-consistent charges of a boron nitride flake, in non-orthogonal tight binding."""

import sys

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side = round(28 * np.sqrt(scale))
rng = np.random.default_rng(13)

# Lengths are in angstroms, and energies in electron volts.
cells = np.indices((side, side)).reshape(2, -1).T @ np.array([[2.5, 0], [1.25, 2.165]])
atoms = np.vstack([cells, cells + np.array([1.25, 0.722])]) + rng.normal(0, 0.02, (2 * side**2, 2))
levels = np.repeat([-4.0, -9.0], side**2)
distance = cdist(atoms, atoms)
overlap = np.exp(-distance / 0.7)
core = 1.75 * overlap * (levels[:, None] + levels) / 2
np.fill_diagonal(core, levels)
coulomb = 14.4 / np.sqrt(distance**2 + (14.4 / 8) ** 2)

valence = np.repeat([0.0, 2.0], side**2)
excess = np.zeros(len(atoms))
tried, residuals = [], []
for _ in range(40):
    shift = coulomb @ excess
    energies, orbitals = eigh(core + overlap * (shift[:, None] + shift) / 2, overlap)
    occupied = orbitals[:, : side**2]
    density = 2 * occupied @ occupied.T
    residual = np.sum(density * overlap, axis=1) - valence - excess
    if np.abs(residual).max() < 1e-6:
        break
    # Pulay's mixing.
    tried.append(excess + 0.5 * residual)
    residuals.append(residual)
    weights = np.linalg.solve(np.inner(residuals, residuals), np.ones(len(tried)))
    excess = weights @ np.array(tried) / weights.sum()
else:
    sys.exit("the charges did not converge")

print("energy", np.sum(density * core) + excess @ coulomb @ excess / 2)
print("gap", energies[side**2] - energies[side**2 - 1])
print("charge on boron", excess[: side**2].mean())
