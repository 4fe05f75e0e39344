"""echo_state.py on CuPy."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
neurons, steps, washout, horizon = int(1600 * scale), int(6000 * scale), 100, 20
rng = np.random.default_rng(10)

history = [1.2] * 18
for _ in range(steps + horizon):
    history.append(0.9 * history[-1] + 0.2 * history[-18] / (1 + history[-18] ** 10))
series = cp.asarray(history[18:]) - 0.9

inputs = cp.asarray(rng.uniform(-0.5, 0.5, (neurons, 2)))
reservoir = cp.asarray(rng.uniform(-0.5, 0.5, (neurons, neurons)))
radius = cp.abs(cp.linalg.eigvals(reservoir)).max()
reservoir *= 0.9 / radius

drives = inputs[:, 0] + series[:steps, None] * inputs[:, 1]
states = cp.zeros((steps, neurons))
state = cp.zeros(neurons)
for t in range(steps):
    state = 0.7 * state + 0.3 * cp.tanh(drives[t] + reservoir @ state)
    states[t] = state

split = 3 * steps // 4
train, target = states[washout:split], series[washout + horizon : split + horizon]
readout = cp.linalg.solve(train.T @ train + 1e-4 * cp.eye(neurons), train.T @ target)
error = states[split:] @ readout - series[split + horizon :]

print("spectral radius", radius)
print("forecast error", cp.sqrt(cp.mean(error**2)))
