"""Machine learning: the principal components that explain 90% of a set of spectra."""

import sys

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, channels, sources = int(8000 * scale), int(1800 * scale), int(200 * scale)
rng = np.random.default_rng(5)

amounts = rng.standard_normal((samples, sources)) / np.sqrt(1 + np.arange(sources))
spectra = amounts @ rng.standard_normal((sources, channels))
spectra += rng.normal(0, 0.5, spectra.shape)

standard = StandardScaler().fit_transform(spectra)
pca = PCA(n_components=0.9)
scores = pca.fit_transform(standard)
residual = standard - pca.inverse_transform(scores)

print("components", pca.n_components_)
print("share of the first", pca.explained_variance_ratio_[0])
print("reconstruction error", np.sqrt(np.mean(residual**2)))
