"""Statistics: kriging of a noisy field, with the kernel fitted by maximum likelihood."""

import sys

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
stations, side = int(1500 * scale), int(80 * scale)
rng = np.random.default_rng(3)

sites = rng.uniform(0, 10, (stations, 2))
readings = np.sin(sites[:, 0]) * np.cos(0.7 * sites[:, 1]) + rng.normal(0, 0.2, stations)

process = GaussianProcessRegressor(1.0 * RBF(1.0) + WhiteKernel(0.1)).fit(sites, readings)
axis = np.linspace(0, 10, side)
grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
mean, deviation = process.predict(grid, return_std=True)

print("log likelihood", process.log_marginal_likelihood_value_)
print("spread of the map", mean.std())
print("mean uncertainty", deviation.mean())
