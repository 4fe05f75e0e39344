"""gaussian_process.py on CuPy, with SciPy's optimiser on the host."""

import sys
from typing import Any

import cupy as cp
import numpy as np
from cupyx.scipy.linalg import solve_triangular
from scipy.optimize import minimize

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
stations, side = int(1500 * scale), int(80 * scale)
rng = np.random.default_rng(3)

sites = cp.asarray(rng.uniform(0, 10, (stations, 2)))
readings = cp.sin(sites[:, 0]) * cp.cos(0.7 * sites[:, 1])
readings += cp.asarray(rng.normal(0, 0.2, stations))
squares, one = ((sites[:, None] - sites) ** 2).sum(axis=2), cp.eye(stations)


def factor(theta: Any) -> tuple[Any, Any]:
    """The smooth part of the kernel, and the inverse of the whole one's Cholesky factor."""
    height, length, noise = map(float, np.exp(theta))
    smooth = height * cp.exp(-squares / (2 * length**2))
    lower = cp.linalg.cholesky(smooth + (noise + 1e-10) * one)
    return smooth, solve_triangular(lower, one, lower=True)


def loss(theta: Any) -> tuple[float, Any]:
    smooth, root = factor(theta)
    inverse = root.T @ root
    weights = inverse @ readings
    inner = cp.outer(weights, weights) - inverse
    slopes = [(inner * smooth).sum(), (inner * smooth * squares).sum(), cp.trace(inner)]
    factors = np.exp([0, -2 * theta[1], theta[2]])
    value = float(readings @ weights / 2 - cp.log(root.diagonal()).sum())
    return value + stations * np.log(2 * np.pi) / 2, -factors * list(map(float, slopes)) / 2


bounds = np.log([(1e-5, 1e5)] * 3)
best = minimize(loss, np.log([1, 1, 0.1]), method="L-BFGS-B", jac=True, bounds=bounds)
height, length, noise = map(float, np.exp(best.x))
axis = cp.linspace(0, 10, side)
grid = cp.stack(cp.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
root = factor(best.x)[1]
half = root @ (height * cp.exp(-((sites[:, None] - grid) ** 2).sum(axis=2) / (2 * length**2)))

print("log likelihood", -best.fun)
print("spread of the map", (root @ readings @ half).std())
print("mean uncertainty", cp.sqrt(height + noise - (half**2).sum(axis=0)).mean())
