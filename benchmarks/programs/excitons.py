"""Physics: the lowest excitons of a disordered film of dipoles, by the Lanczos method."""

import sys

import numpy as np
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side = round(80 * np.sqrt(scale))
rng = np.random.default_rng(12)

positions = np.indices((side, side)).reshape(2, -1).T + rng.normal(0, 0.03, (side**2, 2))
distance = cdist(positions, positions)
np.fill_diagonal(distance, 1)
hamiltonian = -1 / distance**3
np.fill_diagonal(hamiltonian, rng.normal(0, 0.5, side**2))

energies, states = eigsh(hamiltonian, k=10, which="SA", v0=np.ones(side**2))

print("lowest energy", energies[0])
print("tenth energy", energies[-1])
print("oscillator strength", np.sum(states.sum(axis=0) ** 2))
