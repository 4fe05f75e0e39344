"""Machine learning: a few epochs of a multilayer perceptron, in single precision."""

import sys
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
images, pixels, width = int(24000 * scale), 784, int(1024 * scale)
rng = np.random.default_rng(9)

labels = rng.integers(10, size=images)
templates = rng.normal(0, 0.07, (10, pixels))
x = (templates[labels] + rng.standard_normal((images, pixels))).astype(np.float32)
held = images // 6

warnings.simplefilter("ignore", ConvergenceWarning)
network = MLPClassifier(
    (width, width // 2), activation="tanh", batch_size=500, max_iter=3, random_state=0
)
network.fit(x[held:], labels[held:])

print("training loss", network.loss_)
print("test loss", log_loss(labels[:held], network.predict_proba(x[:held])))
