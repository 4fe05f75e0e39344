"""Statistics: a Poisson regression of insurance claims, by iteratively reweighted least squares."""

import sys

import numpy as np
import statsmodels.api as sm

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
policies, factors = int(50000 * scale), int(150 * scale)
rng = np.random.default_rng(2)

risk = rng.standard_normal((policies, factors)) + 0.5 * rng.standard_normal((policies, 1))
exposure = rng.uniform(0.2, 1, policies)
claims = rng.poisson(exposure * np.exp(-1 + risk @ rng.normal(0, 0.04, factors)))

model = sm.GLM(claims, sm.add_constant(risk), family=sm.families.Poisson(), exposure=exposure)
fit = model.fit()

print("intercept", fit.params[0])
print("its standard error", fit.bse[0])
print("deviance", fit.deviance)
print("AIC", fit.aic)
