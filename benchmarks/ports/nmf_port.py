"""nmf.py on CuPy, from scikit-learn's start."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
documents, words, topics = int(6000 * scale), int(4000 * scale), 40
rng = np.random.default_rng(7)

shares = rng.dirichlet(np.full(topics, 0.2), documents)
vocabulary = rng.dirichlet(np.full(words, 0.1), topics)
counts = cp.log1p(cp.asarray(rng.poisson(2000 * shares @ vocabulary), dtype=cp.float64))

state, size = np.random.RandomState(0), cp.sqrt(counts.mean() / topics)
parts = size * cp.abs(cp.asarray(state.standard_normal((topics, words))))
weights = size * cp.abs(cp.asarray(state.standard_normal((documents, topics))))
for _ in range(120):
    weights *= counts @ parts.T / cp.maximum(weights @ (parts @ parts.T), 1e-300)
    parts *= weights.T @ counts / cp.maximum(weights.T @ weights @ parts, 1e-300)

print("reconstruction error", cp.linalg.norm(counts - weights @ parts))
print("mean share of the main topic", cp.mean(weights.max(axis=1) / weights.sum(axis=1)))
