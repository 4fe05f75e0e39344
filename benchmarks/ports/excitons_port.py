"""excitons.py with the matrix on CuPy, and ARPACK on the host."""

import sys

import cupy as cp
import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side = round(80 * np.sqrt(scale))
rng = np.random.default_rng(12)

positions = np.indices((side, side)).reshape(2, -1).T + rng.normal(0, 0.03, (side**2, 2))
x, y = cp.asarray(positions).T
distance = cp.hypot(x[:, None] - x, y[:, None] - y)
cp.fill_diagonal(distance, 1)
hamiltonian = -1 / distance**3
cp.fill_diagonal(hamiltonian, cp.asarray(rng.normal(0, 0.5, side**2)))

operator = LinearOperator(
    hamiltonian.shape, lambda v: cp.asnumpy(hamiltonian @ cp.asarray(v)), dtype=float
)
energies, states = eigsh(operator, k=10, which="SA", v0=np.ones(side**2))

print("lowest energy", energies[0])
print("tenth energy", energies[-1])
print("oscillator strength", np.sum(states.sum(axis=0) ** 2))
