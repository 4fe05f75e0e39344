"""Physics: localisation in the three-dimensional Anderson model, by exact diagonalisation."""

import sys

import numpy as np
from scipy.linalg import eigh

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side, disorder = round(16 * scale ** (1 / 3)), 16.5
rng = np.random.default_rng(11)

site = np.arange(side**3).reshape(side, side, side)
hamiltonian = np.diag(rng.uniform(-disorder / 2, disorder / 2, site.size))
for axis in range(3):
    neighbour = np.roll(site, 1, axis)
    hamiltonian[site, neighbour] = hamiltonian[neighbour, site] = -1

energies, states = eigh(hamiltonian)
centre = np.abs(energies) < 2
gaps = np.diff(energies[centre])
ratios = np.minimum(gaps[1:], gaps[:-1]) / np.maximum(gaps[1:], gaps[:-1])

print("band width", energies[-1] - energies[0])
print("mean gap ratio", ratios.mean())
print("inverse participation ratio", np.sum(states[:, centre] ** 4, axis=0).mean())
