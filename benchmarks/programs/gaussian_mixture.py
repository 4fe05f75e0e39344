"""Statistics: overlapping populations, separated by expectation maximisation."""

import sys

import numpy as np
from sklearn.mixture import GaussianMixture

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
cells, markers, populations = int(3000 * scale), 64, 10
rng = np.random.default_rng(4)

groups = []
for _ in range(populations):
    mixing = np.eye(markers) + rng.normal(0, 0.04, (markers, markers))
    groups.append(rng.normal(0, 0.3, markers) + rng.standard_normal((cells, markers)) @ mixing)
data = np.vstack(groups)

mixture = GaussianMixture(populations, random_state=0).fit(data)

print("log likelihood", mixture.score(data))
print("BIC", mixture.bic(data))
print("largest weight", mixture.weights_.max())
