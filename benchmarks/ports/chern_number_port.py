"""chern_number.py on CuPy, with all momenta in one batch."""

import sys

import cupy as cp

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
points, q, filled = int(260 * scale), 7, 2

kx = cp.linspace(0, 2 * cp.pi / q, points + 1)[:, None, None, None]
ky = cp.linspace(0, 2 * cp.pi, points + 1)[None, :, None, None]
hop = cp.roll(cp.eye(q), 1, axis=1) * cp.exp(1j * kx)
levels = 2 * cp.cos(ky + 2 * cp.pi * cp.arange(q) / q) * cp.eye(q)
hamiltonians = -(levels + hop + hop.conj().swapaxes(2, 3))
energies, vectors = cp.linalg.eigh(hamiltonians.reshape(-1, q, q))
states = vectors.reshape(hamiltonians.shape)[..., :filled]

along_x = cp.linalg.det(states[:-1].conj().swapaxes(2, 3) @ states[1:])
along_y = cp.linalg.det(states[:, :-1].conj().swapaxes(2, 3) @ states[:, 1:])
curvature = cp.angle(along_x[:, :-1] * along_y[1:] / along_x[:, 1:] / along_y[:-1])

print("Chern number", curvature.sum() / (2 * cp.pi))
print("largest curvature", cp.abs(curvature).max() * points**2)
print("gap", energies[..., filled].min() - energies[..., filled - 1].max())
