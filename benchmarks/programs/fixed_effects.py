"""Statistics: a wage regression with firm and year effects, and errors clustered by firm."""

import sys

import numpy as np
import statsmodels.api as sm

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

dummies = [np.eye(firms)[firm][:, 1:], np.eye(years)[year][:, 1:]]
design = np.column_stack([np.ones(workers), schooling, experience, experience**2, *dummies])
fit = sm.OLS(log_wage, design).fit(cov_type="cluster", cov_kwds={"groups": firm})

print("return to schooling", fit.params[1])
print("its standard error", np.sqrt(fit.cov_params()[1, 1]))
print("R squared", fit.rsquared)
