"""Chemistry: the MP2 correlation energy, with density fitting, from model integrals."""

import sys

import numpy as np
from scipy.linalg import cholesky, solve_triangular

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
occupied, orbitals, auxiliary = int(40 * scale), int(320 * scale), int(900 * scale)
virtual = orbitals - occupied
rng = np.random.default_rng(14)

energies = np.concatenate([np.linspace(-2, -0.4, occupied), np.linspace(0.1, 4, virtual)])
coefficients = np.linalg.qr(rng.standard_normal((orbitals, orbitals)))[0]
index = np.arange(orbitals)
decay = np.exp(-np.abs(index[:, None] - index) / 20)
integrals = rng.normal(0, 0.003, (auxiliary, orbitals, orbitals)) * decay
integrals = integrals + integrals.transpose(0, 2, 1)
centres = np.arange(auxiliary)
metric = 1 / np.sqrt(1 + (centres[:, None] - centres) ** 2)

c_occupied, c_virtual = coefficients[:, :occupied], coefficients[:, occupied:]
fitted = np.einsum("Pmn,mi,na->Pia", integrals, c_occupied, c_virtual, optimize=True)
fitted = solve_triangular(cholesky(metric, lower=True), fitted.reshape(auxiliary, -1), lower=True)

gaps = energies[:occupied, None] - energies[occupied:]
direct = exchange = 0.0
for i in range(occupied):
    block = fitted[:, i * virtual : (i + 1) * virtual].T @ fitted
    block = block.reshape(virtual, occupied, virtual)
    amplitudes = block / (gaps[i][:, None, None] + gaps)
    direct += np.einsum("ajb,ajb", amplitudes, block)
    exchange += np.einsum("ajb,bja", amplitudes, block)

print("opposite-spin energy", direct)
print("correlation energy", 2 * direct - exchange)
