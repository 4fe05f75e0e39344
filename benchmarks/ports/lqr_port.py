"""lqr.py with its frequency response on CuPy, which has no Riccati or Lyapunov solver."""

import sys

import cupy as cp
import numpy as np
from scipy.linalg import eigvals, solve_continuous_are, solve_continuous_lyapunov

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
masses = int(170 * scale)
rng = np.random.default_rng(15)

springs = 2 * np.eye(masses) - np.eye(masses, k=1) - np.eye(masses, k=-1)
stiffness = springs / rng.uniform(0.8, 1.2, (masses, 1))
a = np.block([[np.zeros((masses, masses)), np.eye(masses)], [-stiffness, -0.02 * stiffness]])
b = np.eye(2 * masses)[:, masses::5]

cost = solve_continuous_are(a, b, np.eye(2 * masses), np.eye(b.shape[1]))
closed = a - b @ b.T @ cost
covariance = solve_continuous_lyapunov(closed, -b @ b.T)
omega = cp.logspace(-2, 1, 100)[:, None, None]
systems = 1j * omega * cp.eye(2 * masses) - cp.asarray(closed)
responses = cp.linalg.solve(systems, cp.tile(cp.asarray(b + 0j), (100, 1, 1)))[:, :masses]

print("optimal cost", np.trace(cost))
print("slowest pole", eigvals(closed).real.max())
print("H2 norm", np.sqrt(np.trace(covariance)))
print("peak gain", cp.linalg.svd(responses, compute_uv=False).max())
