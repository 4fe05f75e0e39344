"""Machine learning: topics in word counts, by non-negative matrix factorisation."""

import sys

import numpy as np
from sklearn.decomposition import NMF

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
documents, words, topics = int(6000 * scale), int(4000 * scale), 40
rng = np.random.default_rng(7)

shares = rng.dirichlet(np.full(topics, 0.2), documents)
vocabulary = rng.dirichlet(np.full(words, 0.1), topics)
counts = np.log1p(rng.poisson(2000 * shares @ vocabulary))

model = NMF(topics, init="random", solver="mu", max_iter=120, tol=0, random_state=0)
weights = model.fit_transform(counts)

print("reconstruction error", model.reconstruction_err_)
print("mean share of the main topic", np.mean(weights.max(axis=1) / weights.sum(axis=1)))
