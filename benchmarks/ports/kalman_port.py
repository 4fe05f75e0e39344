"""kalman.c on CuPy, with all tracks in one batch."""

import sys

import cupy as cp
from draws import drand48

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
tracks, states, sensors, steps = int(1200 * scale), 9, 3, 1000
dt, jerk, noise = 0.1, 0.05, 2

radial, angular = drand48(18, 2 * tracks * (states + 2 * sensors * steps)).reshape(-1, 2).T
normal = (cp.sqrt(-2 * cp.log(1 - radial)) * cp.cos(2 * cp.pi * angular)).reshape(tracks, -1)
kicks = normal[:, states:].reshape(tracks, steps, sensors, 2)
f = cp.eye(states) + dt * cp.eye(states, k=sensors)
q = cp.diag(jerk**2 * (cp.arange(states) >= states - sensors))
r = noise**2 * cp.eye(sensors)

truth, x = normal[:, :states], cp.zeros((tracks, states))
p = cp.tile(cp.eye(states), (tracks, 1, 1))
squared_error = variance = cp.zeros(tracks)
for step in range(steps):
    truth = truth @ f.T
    truth[:, -sensors:] += jerk * kicks[:, step, :, 0]
    z = truth[:, :sensors] + noise * kicks[:, step, :, 1]
    x, p = x @ f.T, f @ p @ f.T + q
    gain = cp.linalg.solve(p[:, :sensors, :sensors] + r, p[:, :sensors])
    x = x + ((z - x[:, :sensors])[:, :, None] * gain).sum(axis=1)
    p = p - gain.swapaxes(1, 2) @ p[:, :sensors]
    p = (p + p.swapaxes(1, 2)) / 2
    squared_error = squared_error + (x[:, 0] - truth[:, 0]) ** 2
    variance = variance + p[:, 0, 0]

print("position error", cp.sqrt(squared_error.mean() / steps))
print("expected error", cp.sqrt(variance.mean() / steps))
