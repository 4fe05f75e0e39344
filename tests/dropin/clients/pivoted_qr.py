"""QR with column pivoting in each type, small and large. Prints the pivots."""

import numpy as np
import scipy.linalg

for dtype in np.float32, np.float64, np.complex64, np.complex128:
    for n in 5, 140:
        noise = np.random.default_rng(n).standard_normal((n + 3, n))
        a = (noise * 1.3 ** (7 * np.arange(n) % n * 40 / n)).astype(dtype)
        r, pivots = scipy.linalg.qr(a, mode="r", pivoting=True)
        norms = np.linalg.norm(a[:, pivots], axis=0)
        assert np.allclose(np.linalg.norm(r, axis=0), norms, rtol=1e-4)
        print(pivots)
