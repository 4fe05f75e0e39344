"""Machine learning: a linear classifier on correlated features, at three penalties."""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
samples, features = int(30000 * scale), int(1500 * scale)
rng = np.random.default_rng(6)

x = rng.standard_normal((samples, 30)) @ rng.normal(0, 0.2, (30, features))
x += rng.standard_normal((samples, features))
y = x @ rng.normal(0, 2 / np.sqrt(features), features) + rng.logistic(size=samples) > 0
x_train, x_test, y_train, y_test = train_test_split(x, y, random_state=0)

for c in 0.001, 0.01, 0.1:
    model = LogisticRegression(C=c, tol=1e-6, max_iter=1000).fit(x_train, y_train)
    print(f"test loss at C = {c}:", log_loss(y_test, model.predict_proba(x_test)))
