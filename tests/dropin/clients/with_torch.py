"""Usage: with_torch.py before|after

NumPy's calls take turns with PyTorch's own, on the GPU and in the MKL that PyTorch brings.
"""

import sys

import numpy as np

a = np.random.default_rng(1).standard_normal((300, 300)) + 300 * np.eye(300)


def check(inverse):
    assert abs(np.einsum("ik,kj", a, inverse) - np.eye(300)).max() < 1e-12


if sys.argv[1] == "after":
    check(np.linalg.inv(a))
import torch  # noqa: E402

on_gpu = torch.from_numpy(a).cuda()
for _ in range(3):
    queued = torch.linalg.inv(on_gpu) @ on_gpu @ torch.linalg.inv(on_gpu)
    check(np.linalg.inv(a))
    check(queued.cpu().numpy())
    check(torch.linalg.inv(on_gpu.cpu()).numpy())
