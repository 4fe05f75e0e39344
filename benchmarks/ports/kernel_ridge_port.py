"""kernel_ridge.py on CuPy."""

import sys

import cupy as cp
import numpy as np
from cupyx.scipy.linalg import solve_triangular
from draws import split

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
molecules, descriptors = int(10000 * scale), 60
rng = np.random.default_rng(8)

x = cp.asarray(rng.standard_normal((molecules, descriptors)))
energy = cp.tanh(x @ cp.asarray(rng.normal(0, 0.15, (descriptors, 20)))).sum(axis=1)
energy += cp.asarray(rng.normal(0, 0.05, molecules))
train, test = split(molecules, 0.2)

norms = (x**2).sum(axis=1)
kernel = cp.exp(-0.005 * (norms[:, None] + norms[train] - 2 * x @ x[train].T))
lower = cp.linalg.cholesky(kernel[train] + 0.01 * cp.eye(len(train)))
half = solve_triangular(lower, energy[train], lower=True)
error = kernel[test] @ solve_triangular(lower.T, half) - energy[test]

print("mean absolute error", cp.abs(error).mean())
print("R squared", 1 - cp.mean(error**2) / energy[test].var())
