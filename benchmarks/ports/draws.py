"""The random choices of the original programs, so that a port solves the same problem."""

from typing import Any

import cupy as cp
import numpy as np


def drand48(seed: int, count: int) -> Any:
    """The C library's sequence after srand48. Each round jumps as far ahead as it has come."""
    factor, term, modulus = 0x5DEECE66D, 11, 1 << 48
    states = cp.asarray([(factor * (seed << 16 | 0x330E) + term) % modulus], dtype=cp.uint64)
    while len(states) < count:
        later = (states * np.uint64(factor) + np.uint64(term)) & np.uint64(modulus - 1)
        states = cp.concatenate([states, later])
        factor, term = factor * factor % modulus, (factor + 1) * term % modulus
    return states[:count].astype(cp.float64) / modulus


def split(samples: int, test_share: float) -> tuple[Any, Any]:
    """The training and test rows of scikit-learn's train_test_split, with random_state=0."""
    order = cp.asarray(np.random.RandomState(0).permutation(samples))
    tests = int(np.ceil(test_share * samples))
    return order[tests:], order[:tests]
