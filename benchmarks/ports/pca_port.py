"""pca.py on CuPy, by the covariance's eigenvectors, which is quicker there than an SVD."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, channels, sources = int(8000 * scale), int(1800 * scale), int(200 * scale)
rng = np.random.default_rng(5)

amounts = cp.asarray(rng.standard_normal((samples, sources)) / np.sqrt(1 + np.arange(sources)))
spectra = amounts @ cp.asarray(rng.standard_normal((sources, channels)))
spectra += cp.asarray(rng.normal(0, 0.5, spectra.shape))

standard = (spectra - spectra.mean(axis=0)) / spectra.std(axis=0)
variances, vectors = cp.linalg.eigh(standard.T @ standard)
ratios = variances[::-1] / variances.sum()
components = int(cp.sum(cp.cumsum(ratios) <= 0.9)) + 1
basis = vectors[:, -components:]
residual = standard - standard @ basis @ basis.T

print("components", components)
print("share of the first", ratios[0])
print("reconstruction error", cp.sqrt(cp.mean(residual**2)))
