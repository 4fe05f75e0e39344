"""poisson_glm.py on CuPy, with the normal equations in place of statsmodels."""

import sys

import cupy as cp
import numpy as np
from cupyx.scipy.special import gammaln

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
policies, factors = int(50000 * scale), int(150 * scale)
rng = np.random.default_rng(2)

risk = rng.standard_normal((policies, factors)) + 0.5 * rng.standard_normal((policies, 1))
exposure = rng.uniform(0.2, 1, policies)
claims = rng.poisson(exposure * np.exp(-1 + risk @ rng.normal(0, 0.04, factors)))

x = cp.concatenate([cp.ones((policies, 1)), cp.asarray(risk)], axis=1)
y, offset = cp.asarray(claims, dtype=cp.float64), cp.log(cp.asarray(exposure))
rate, deviances = (y + y.mean()) / 2, [np.inf, 0.0]
while abs(deviances[-1] - deviances[-2]) > 1e-8 and len(deviances) < 100:
    covariance = cp.linalg.inv(x.T * rate @ x)
    parameters = covariance @ (x.T @ (rate * (cp.log(rate) - offset) + y - rate))
    rate = cp.exp(x @ parameters + offset)
    deviances.append(2 * float(cp.sum(y * cp.log(cp.maximum(y, 1) / rate) - y + rate)))

print("intercept", parameters[0])
print("its standard error", cp.sqrt(covariance[0, 0]))
print("deviance", deviances[-1])
print("AIC", 2 * (factors + 1) - 2 * cp.sum(y * cp.log(rate) - rate - gammaln(y + 1)))
