"""gaussian_mixture.py on CuPy, but for the k-means that starts it."""

import sys

import cupy as cp
import numpy as np
from sklearn.cluster import KMeans

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
cells, markers, populations = int(3000 * scale), 64, 10
rng = np.random.default_rng(4)

groups = []
for _ in range(populations):
    mixing = np.eye(markers) + rng.normal(0, 0.04, (markers, markers))
    groups.append(rng.normal(0, 0.3, markers) + rng.standard_normal((cells, markers)) @ mixing)
labels = KMeans(populations, n_init=1, random_state=0).fit(np.vstack(groups)).labels_
data = cp.asarray(np.vstack(groups))

shares = cp.eye(populations)[cp.asarray(labels)].T
history: list[float] = []
# scikit-learn makes one more step after the one that changed little.
while len(history) < 3 or (len(history) <= 100 and abs(history[-2] - history[-3]) >= 1e-3):
    sizes = shares.sum(axis=1)
    centred = data - (shares @ data / sizes[:, None])[:, None]
    spread = (shares[:, :, None] * centred).swapaxes(1, 2) @ centred / sizes[:, None, None]
    factors = cp.linalg.cholesky(spread + 1e-6 * cp.eye(markers))
    whitened = centred @ cp.linalg.inv(factors).swapaxes(1, 2)
    heights = cp.log(sizes / len(data)) - cp.log(factors.diagonal(0, 1, 2)).sum(axis=1)
    logs = heights[:, None] - ((whitened**2).sum(axis=2) + markers * np.log(2 * np.pi)) / 2
    top = logs.max(axis=0)
    likelihoods = top + cp.log(cp.exp(logs - top).sum(axis=0))
    shares = cp.exp(logs - likelihoods)
    history.append(float(likelihoods.mean()))
freedoms = populations * (markers * (markers + 1) / 2 + markers + 1) - 1

print("log likelihood", history[-1])
print("BIC", -2 * history[-1] * len(data) + freedoms * np.log(len(data)))
print("largest weight", sizes.max() / len(data))
