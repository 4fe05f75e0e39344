"""anderson.py on CuPy."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
side, disorder = round(16 * scale ** (1 / 3)), 16.5
rng = np.random.default_rng(11)

site = cp.arange(side**3).reshape(side, side, side)
hamiltonian = cp.diag(cp.asarray(rng.uniform(-disorder / 2, disorder / 2, site.size)))
for axis in range(3):
    neighbour = cp.roll(site, 1, axis)
    hamiltonian[site, neighbour] = hamiltonian[neighbour, site] = -1

energies, states = cp.linalg.eigh(hamiltonian)
centre = cp.abs(energies) < 2
gaps = cp.diff(energies[centre])
ratios = cp.minimum(gaps[1:], gaps[:-1]) / cp.maximum(gaps[1:], gaps[:-1])

print("band width", energies[-1] - energies[0])
print("mean gap ratio", ratios.mean())
print("inverse participation ratio", cp.sum(states[:, centre] ** 4, axis=0).mean())
