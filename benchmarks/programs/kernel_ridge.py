"""Machine learning: energies from descriptors, by kernel ridge regression."""

import sys

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import train_test_split

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
molecules, descriptors = int(10000 * scale), 60
rng = np.random.default_rng(8)

x = rng.standard_normal((molecules, descriptors))
energy = np.tanh(x @ rng.normal(0, 0.15, (descriptors, 20))).sum(axis=1)
energy += rng.normal(0, 0.05, molecules)
x_train, x_test, y_train, y_test = train_test_split(x, energy, test_size=0.2, random_state=0)

model = KernelRidge(kernel="rbf", gamma=0.005, alpha=0.01).fit(x_train, y_train)
predicted = model.predict(x_test)

print("mean absolute error", mean_absolute_error(y_test, predicted))
print("R squared", r2_score(y_test, predicted))
