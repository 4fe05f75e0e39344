"""mpc.py on CuPy, where a product with the inverse is quicker than two triangular solves."""

import sys

import cupy as cp
import numpy as np
from scipy.linalg import expm

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
rooms, horizon, steps, rho = int(50 * scale), 40, 15, 1.0
rng = np.random.default_rng(16)

walls = 2.2 * np.eye(rooms) - np.eye(rooms, k=1) - np.eye(rooms, k=-1)
a, b = expm(-0.25 * walls), np.diag(rng.uniform(0.2, 0.4, rooms))
powers = [np.linalg.matrix_power(a, k) for k in range(horizon + 1)]
blocks = [[powers[i - j] @ b if j <= i else 0 * b for j in range(horizon)] for i in range(horizon)]
free, forced = cp.asarray(np.vstack(powers[1:])), cp.asarray(np.block(blocks))
inverse = cp.linalg.inv(forced.T @ forced + (0.1 + rho) * cp.eye(rooms * horizon))

temperature, wanted = np.zeros(rooms), rng.uniform(1, 2, rooms)
plan, dual = cp.zeros(rooms * horizon), cp.zeros(rooms * horizon)
energy = 0.0
for _ in range(steps):
    gradient = forced.T @ (free @ cp.asarray(temperature) - cp.asarray(np.tile(wanted, horizon)))
    for _ in range(40):
        unbounded = inverse @ (rho * (plan - dual) - gradient)
        plan = cp.clip(unbounded + dual, 0, 1)
        dual += unbounded - plan
    heat = cp.asnumpy(plan[:rooms])
    temperature = a @ temperature + b @ heat + rng.normal(0, 0.02, rooms)
    energy += heat.sum()

print("energy used", energy)
print("remaining error", np.linalg.norm(temperature - wanted))
