"""neural_network.py on CuPy, with scikit-learn's start, order and Adam."""

import sys
from typing import Any

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
images, pixels, width = int(24000 * scale), 784, int(1024 * scale)
rng = np.random.default_rng(9)

labels = cp.asarray(rng.integers(10, size=images))
templates = cp.asarray(rng.normal(0, 0.07, (10, pixels)))
x = (templates[labels] + cp.asarray(rng.standard_normal((images, pixels)))).astype(cp.float32)
y, held = cp.eye(10, dtype=cp.float32)[labels], images // 6

state = np.random.RandomState(0)
parameters = []
for shape in (pixels, width), (width, width // 2), (width // 2, 10):
    bound = np.sqrt(6 / sum(shape))
    parameters += [cp.asarray(state.uniform(-bound, bound, s), "f") for s in (shape, shape[1])]
weights, biases = parameters[::2], parameters[1::2]


def forward(inputs: Any) -> list[Any]:
    first = cp.tanh(inputs @ weights[0] + biases[0])
    second = cp.tanh(first @ weights[1] + biases[1])
    odds = cp.exp(second @ weights[2] + biases[2])
    return [inputs, first, second, odds / odds.sum(axis=1, keepdims=True)]


means, squares = ([cp.zeros_like(p) for p in parameters] for _ in range(2))
order, t = np.arange(held, images), 0
for _ in range(3):
    order, total = order[state.permutation(len(order))], 0
    for first in range(0, len(order), 500):
        rows, t = cp.asarray(order[first : first + 500]), t + 1
        layers = forward(x[rows])
        total += 0.5e-4 * sum((w**2).sum() for w in weights) - (y[rows] * cp.log(layers[3])).sum()
        delta, gradients = layers[3] - y[rows], list[Any]()
        for i in 2, 1, 0:
            gradients[:0] = (layers[i].T @ delta + 1e-4 * weights[i]) / len(rows), delta.mean(0)
            delta = delta @ weights[i].T * (1 - layers[i] ** 2) if i else None
        rate = 1e-3 * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t)
        for p, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            p -= rate * mean / (cp.sqrt(square) + 1e-8)

print("training loss", total / len(order))
print("test loss", -(y[:held] * cp.log(forward(x[:held])[3])).sum() / held)
