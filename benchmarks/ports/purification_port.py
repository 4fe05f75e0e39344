"""purification.c on CuPy."""

import sys

import cupy as cp
from draws import drand48

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
n = 2 * int(2000 * scale)

sites = cp.arange(n) - 0.08 * (cp.arange(n) % 2)
h = -2.5 / (sites[:, None] - sites + cp.eye(n)) ** 4
cp.fill_diagonal(h, 0.2 * (drand48(17, n) - 0.5))
p = 0.5 * cp.eye(n) - 0.5 * h / cp.abs(h).sum(axis=1).max()

for _ in range(100):
    square = p @ p
    error = cp.abs(square - p).max()
    p = 3 * square - 2 * square @ p
    if error <= 1e-9:
        break

print("electrons", 2 * cp.trace(p))
print("band energy", 2 * cp.sum(p * h))
print("first bond order", 2 * p[0, 1])
