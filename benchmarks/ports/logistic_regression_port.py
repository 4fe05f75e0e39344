"""logistic_regression.py on CuPy, with SciPy's optimiser on the host."""

import sys
from typing import Any

import cupy as cp
import numpy as np
from draws import split
from scipy.optimize import minimize

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, features = int(30000 * scale), int(1500 * scale)
rng = np.random.default_rng(6)

x = cp.asarray(rng.standard_normal((samples, 30))) @ cp.asarray(rng.normal(0, 0.2, (30, features)))
x += cp.asarray(rng.standard_normal((samples, features)))
truth = cp.asarray(rng.normal(0, 2 / np.sqrt(features), features))
y = x @ truth + cp.asarray(rng.logistic(size=samples)) > 0
x = cp.concatenate([x, cp.ones((samples, 1))], axis=1)
train, test = split(samples, 0.25)
x_train, y_train = x[train], y[train]


def log_loss(margins: Any, labels: Any) -> float:
    return float(cp.mean(cp.logaddexp(0.0, margins) - labels * margins))


def loss(weights: Any, penalty: float) -> tuple[float, Any]:
    margins = x_train @ cp.asarray(weights)
    gradient = cp.asnumpy((1 / (1 + cp.exp(-margins)) - y_train) @ x_train) / len(train)
    penalised = np.append(weights[:-1], 0)
    value = log_loss(margins, y_train) + penalty * penalised @ penalised / 2
    return value, gradient + penalty * penalised


for c in 0.001, 0.01, 0.1:
    options = {"maxiter": 1000, "maxls": 50, "gtol": 1e-6, "ftol": 64 * np.finfo(float).eps}
    start, penalty = np.zeros(features + 1), 1 / (c * len(train))
    best = minimize(loss, start, (penalty,), "L-BFGS-B", jac=True, options=options)
    print(f"test loss at C = {c}:", log_loss(x[test] @ cp.asarray(best.x), y[test]))
