"""tebd.py on CuPy."""

import sys

import cupy as cp
import numpy as np
from scipy.linalg import expm

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
most_states, dt, steps = int(200 * scale), 0.1, int(45 * np.sqrt(scale))

x, z, one = np.array([[0, 1], [1, 0]]), np.diag([1, -1]), np.eye(2)
field = 1.05 * x + 0.5 * z
bond = np.kron(z, z) - (np.kron(field, one) + np.kron(one, field)) / 2
gate = cp.asarray(expm(-1j * dt * bond).reshape(2, 2, 2, 2))

tensors = [cp.asarray([1, 0], dtype=complex).reshape(1, 2, 1) for _ in range(2)]
schmidt = [cp.ones(1), cp.ones(1)]
for _ in range(steps):
    for a, b in (0, 1), (1, 0):
        pair = cp.tensordot(tensors[a], tensors[b], (2, 0))
        pair = cp.tensordot(pair, gate, ((1, 2), (2, 3))).transpose(0, 2, 3, 1)
        theta = (schmidt[a][:, None, None, None] * pair).reshape(2 * len(pair), -1)
        _, values, right = cp.linalg.svd(theta, full_matrices=False)
        kept = min(most_states, int(cp.sum(values > 1e-12)))
        norm = cp.linalg.norm(values[:kept])
        schmidt[b] = values[:kept] / norm
        tensors[b] = right[:kept].reshape(kept, 2, -1)
        tensors[a] = cp.tensordot(pair, tensors[b].conj(), ((2, 3), (1, 2))) / norm

weights = cp.abs(schmidt[0][:, None, None] * tensors[0]) ** 2
print("probability of spin up", weights[:, 0].sum())
print("entanglement entropy", -cp.sum(schmidt[0] ** 2 * cp.log(schmidt[0] ** 2)))
