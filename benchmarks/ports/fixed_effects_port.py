"""fixed_effects.py on CuPy, with a QR in place of statsmodels."""

import sys

import cupy as cp
import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
workers, firms, years = int(40000 * scale), int(700 * scale), 20
rng = np.random.default_rng(1)

firm = rng.integers(firms, size=workers)
year = rng.integers(years, size=workers)
quality = rng.normal(0, 0.3, firms)
schooling = rng.normal(12 + 3 * quality[firm], 2)
experience = rng.uniform(0, 4, workers)
log_wage = 0.08 * schooling + 0.3 * experience - 0.05 * experience**2
log_wage += quality[firm] + 0.02 * year + rng.normal(0, 0.4, workers)

y = cp.asarray(log_wage)
in_firm, in_year = cp.eye(firms)[cp.asarray(firm)], cp.eye(years)[cp.asarray(year)]
terms = cp.asarray(np.column_stack([np.ones(workers), schooling, experience, experience**2]))
design = cp.concatenate([terms, in_firm[:, 1:], in_year[:, 1:]], axis=1)
q, r = cp.linalg.qr(design)
pseudoinverse = cp.linalg.inv(r) @ q.T
parameters = pseudoinverse @ y
residual = y - design @ parameters
scores = (pseudoinverse[1] * residual) @ in_firm
correction = firms / (firms - 1) * (workers - 1) / (workers - design.shape[1])

print("return to schooling", parameters[1])
print("its standard error", cp.sqrt(correction * cp.sum(scores**2)))
print("R squared", 1 - cp.mean(residual**2) / y.var())
