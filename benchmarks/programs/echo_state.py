"""Machine learning: an echo state network that forecasts the Mackey-Glass series."""

import sys

import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
neurons, steps, washout, horizon = int(1600 * scale), int(6000 * scale), 100, 20
rng = np.random.default_rng(10)

history = [1.2] * 18
for _ in range(steps + horizon):
    history.append(0.9 * history[-1] + 0.2 * history[-18] / (1 + history[-18] ** 10))
series = np.array(history[18:]) - 0.9

inputs = rng.uniform(-0.5, 0.5, (neurons, 2))
reservoir = rng.uniform(-0.5, 0.5, (neurons, neurons))
radius = np.abs(np.linalg.eigvals(reservoir)).max()
reservoir *= 0.9 / radius

states = np.zeros((steps, neurons))
state = np.zeros(neurons)
for t in range(steps):
    state = 0.7 * state + 0.3 * np.tanh(inputs @ [1, series[t]] + reservoir @ state)
    states[t] = state

split = 3 * steps // 4
train, target = states[washout:split], series[washout + horizon : split + horizon]
readout = np.linalg.solve(train.T @ train + 1e-4 * np.eye(neurons), train.T @ target)
error = states[split:] @ readout - series[split + horizon :]

print("spectral radius", radius)
print("forecast error", np.sqrt(np.mean(error**2)))
