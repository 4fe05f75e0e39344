"""scattering.f90 on CuPy."""

import sys

import cupy as cp

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
n = int(4200 * scale)

modulus = 2**31 - 1
uniform = cp.asarray([19 * pow(16807, i + 1, modulus) % modulus / modulus for i in range(3 * n)])
positions = uniform.reshape(n, 3) * (n / 0.02) ** (1 / 3)
drive = cp.exp(1j * positions[:, 2])

for detuning in -1, 0, 1:
    distance = cp.sqrt(sum((axis[:, None] - axis) ** 2 for axis in positions.T)) + cp.eye(n)
    coupling = cp.exp(1j * distance) / distance
    cp.fill_diagonal(coupling, 2 * detuning + 1j)
    dipoles = cp.linalg.solve(coupling, drive)
    print(f"extinction at detuning {detuning}:", -cp.vdot(drive, dipoles).imag / n)
