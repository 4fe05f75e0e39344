"""Physics: the Berry curvature of a Hofstadter band, from one tiny eigenproblem a momentum."""

import sys

import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
points, q, filled = int(260 * scale), 7, 2


def hamiltonian(kx: float, ky: float) -> np.ndarray:
    hop = np.roll(np.eye(q), 1, axis=1) * np.exp(1j * kx)
    h: np.ndarray = np.diag(2 * np.cos(ky + 2 * np.pi * np.arange(q) / q)) + hop + hop.conj().T
    return -h


energies = np.empty((points + 1, points + 1, q))
states = np.empty((points + 1, points + 1, q, filled), dtype=complex)
for i, kx in enumerate(np.linspace(0, 2 * np.pi / q, points + 1)):
    for j, ky in enumerate(np.linspace(0, 2 * np.pi, points + 1)):
        energies[i, j], vectors = np.linalg.eigh(hamiltonian(kx, ky))
        states[i, j] = vectors[:, :filled]

along_x = np.linalg.det(states[:-1].conj().swapaxes(2, 3) @ states[1:])
along_y = np.linalg.det(states[:, :-1].conj().swapaxes(2, 3) @ states[:, 1:])
curvature = np.angle(along_x[:, :-1] * along_y[1:] / along_x[:, 1:] / along_y[:-1])

print("Chern number", curvature.sum() / (2 * np.pi))
print("largest curvature", np.abs(curvature).max() * points**2)
print("gap", energies[..., filled].min() - energies[..., filled - 1].max())
