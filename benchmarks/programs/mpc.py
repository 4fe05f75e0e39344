"""Control: predictive control of a building's heaters, with one factor for all of ADMM's solves."""

import sys

import numpy as np
from scipy.linalg import cho_factor, cho_solve, expm

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
rooms, horizon, steps, rho = int(50 * scale), 40, 15, 1.0
rng = np.random.default_rng(16)

walls = 2.2 * np.eye(rooms) - np.eye(rooms, k=1) - np.eye(rooms, k=-1)
a, b = expm(-0.25 * walls), np.diag(rng.uniform(0.2, 0.4, rooms))
powers = [np.linalg.matrix_power(a, k) for k in range(horizon + 1)]
free = np.vstack(powers[1:])
forced = np.block(
    [[powers[i - j] @ b if j <= i else 0 * b for j in range(horizon)] for i in range(horizon)]
)
factor = cho_factor(forced.T @ forced + (0.1 + rho) * np.eye(rooms * horizon))

temperature, wanted = np.zeros(rooms), rng.uniform(1, 2, rooms)
plan, dual = np.zeros(rooms * horizon), np.zeros(rooms * horizon)
energy = 0.0
for _ in range(steps):
    gradient = forced.T @ (free @ temperature - np.tile(wanted, horizon))
    for _ in range(40):
        unbounded = cho_solve(factor, rho * (plan - dual) - gradient)
        plan = np.clip(unbounded + dual, 0, 1)
        dual += unbounded - plan
    temperature = a @ temperature + b @ plan[:rooms] + rng.normal(0, 0.02, rooms)
    energy += plan[:rooms].sum()

print("energy used", energy)
print("remaining error", np.linalg.norm(temperature - wanted))
