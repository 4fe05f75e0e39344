"""Control: an optimal regulator for a chain of masses, with its poles and frequency response."""

import sys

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
gains = [
    np.linalg.norm(np.linalg.solve(1j * omega * np.eye(2 * masses) - closed, b)[:masses], 2)
    for omega in np.logspace(-2, 1, 100)
]

print("optimal cost", np.trace(cost))
print("slowest pole", eigvals(closed).real.max())
print("H2 norm", np.sqrt(np.trace(covariance)))
print("peak gain", max(gains))
