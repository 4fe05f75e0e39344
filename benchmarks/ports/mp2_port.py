"""mp2.py on CuPy."""

import sys

import cupy as cp
import numpy as np
from cupyx.scipy.linalg import solve_triangular

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
occupied, orbitals, auxiliary = int(40 * scale), int(320 * scale), int(900 * scale)
virtual = orbitals - occupied
rng = np.random.default_rng(14)

energies = cp.concatenate([cp.linspace(-2, -0.4, occupied), cp.linspace(0.1, 4, virtual)])
coefficients = cp.linalg.qr(cp.asarray(rng.standard_normal((orbitals, orbitals))))[0]
index = cp.arange(orbitals)
decay = cp.exp(-cp.abs(index[:, None] - index) / 20)
integrals = cp.asarray(rng.normal(0, 0.003, (auxiliary, orbitals, orbitals))) * decay
integrals = integrals + integrals.transpose(0, 2, 1)
centres = cp.arange(auxiliary)
metric = 1 / cp.sqrt(1.0 + (centres[:, None] - centres) ** 2)

fitted = coefficients[:, :occupied].T @ integrals @ coefficients[:, occupied:]
fitted = solve_triangular(cp.linalg.cholesky(metric), fitted.reshape(auxiliary, -1), lower=True)

gaps = energies[:occupied, None] - energies[occupied:]
direct = exchange = 0.0
for i in range(occupied):
    block = fitted[:, i * virtual : (i + 1) * virtual].T @ fitted
    block = block.reshape(virtual, occupied, virtual)
    amplitudes = block / (gaps[i][:, None, None] + gaps)
    direct += float(cp.sum(amplitudes * block))
    exchange += float(cp.sum(amplitudes * block.transpose(2, 1, 0)))

print("opposite-spin energy", direct)
print("correlation energy", 2 * direct - exchange)
