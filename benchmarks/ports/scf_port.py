"""scf.py on CuPy, which has no generalised eigenproblem, so the overlap is factored once."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side = round(28 * np.sqrt(scale))
rng = np.random.default_rng(13)

cells = np.indices((side, side)).reshape(2, -1).T @ np.array([[2.5, 0], [1.25, 2.165]])
atoms = np.vstack([cells, cells + np.array([1.25, 0.722])]) + rng.normal(0, 0.02, (2 * side**2, 2))
x, y = cp.asarray(atoms).T
levels = cp.asarray(np.repeat([-4.0, -9.0], side**2))
distance = cp.hypot(x[:, None] - x, y[:, None] - y)
overlap = cp.exp(-distance / 0.7)
core = 1.75 * overlap * (levels[:, None] + levels) / 2
cp.fill_diagonal(core, levels)
coulomb = 14.4 / cp.sqrt(distance**2 + (14.4 / 8) ** 2)
root = cp.linalg.inv(cp.linalg.cholesky(overlap))

valence = cp.asarray(np.repeat([0.0, 2.0], side**2))
excess = cp.zeros(len(atoms))
tried, residuals = [], []
for _ in range(40):
    shift = coulomb @ excess
    fock = core + overlap * (shift[:, None] + shift) / 2
    energies, orbitals = cp.linalg.eigh(root @ fock @ root.T)
    occupied = root.T @ orbitals[:, : side**2]
    density = 2 * occupied @ occupied.T
    residual = cp.sum(density * overlap, axis=1) - valence - excess
    if cp.abs(residual).max() < 1e-6:
        break
    tried.append(excess + 0.5 * residual)
    residuals.append(residual)
    weights = cp.linalg.solve(cp.stack(residuals) @ cp.stack(residuals).T, cp.ones(len(tried)))
    excess = weights @ cp.stack(tried) / weights.sum()
else:
    sys.exit("the charges did not converge")

print("energy", cp.sum(density * core) + excess @ coulomb @ excess / 2)
print("gap", energies[side**2] - energies[side**2 - 1])
print("charge on boron", excess[: side**2].mean())
