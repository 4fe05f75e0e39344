"""What NumPy and SciPy make of matrices whose small singular values matter. A line for each."""

import sys

import numpy as np
import scipy.linalg

n = int(sys.argv[1])
rng = np.random.default_rng(3)
dummies = np.eye(n // 4)[rng.integers(n // 4, size=2 * n)]
deficient = [
    rng.standard_normal((n, n // 3)) @ rng.standard_normal((n // 3, n)),
    rng.standard_normal((n // 2, 5)) @ (rng.standard_normal((5, n)) * 1j + 1),
    rng.standard_normal((2 * n, n)) * (np.arange(n) % 7 > 0),
    np.column_stack([np.ones(2 * n), dummies]),
]
for a in deficient:
    x, _, rank, _ = np.linalg.lstsq(a, np.cos(np.arange(len(a))))
    inverses = np.linalg.pinv(a, 1e-14), scipy.linalg.pinv(a)
    print(np.linalg.matrix_rank(a), rank, *map(np.linalg.norm, [x, *inverses]))
for decades in 3, 12, 30:
    columns = rng.standard_normal((2 * n, n)) * np.logspace(0, -decades, n)
    diagonal = np.diag(np.logspace(0, -decades, n))
    print(*map(np.linalg.cond, [columns, diagonal]), np.linalg.matrix_rank(diagonal))
print(np.linalg.cond(np.diag(np.arange(n))))
