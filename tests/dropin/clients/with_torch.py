"""Usage: with_torch.py before|after|child

NumPy's calls take turns with PyTorch's own, on the GPU and in the MKL that PyTorch brings. PyTorch
is imported before NumPy's first call, after it, or after it in a forked child.
"""

import os
import sys

import numpy as np

a = np.random.default_rng(1).standard_normal((300, 300)) + 300 * np.eye(300)


def check(inverse):
    assert abs(np.einsum("ik,kj", a, inverse) - np.eye(300)).max() < 1e-12


if sys.argv[1] != "before":
    check(np.linalg.inv(a))
if sys.argv[1] == "child" and os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
import torch  # noqa: E402

on_gpu = torch.from_numpy(a).cuda()
for _ in range(3):
    queued = torch.linalg.inv(on_gpu) @ on_gpu @ torch.linalg.inv(on_gpu)
    check(np.linalg.inv(a))
    check(queued.cpu().numpy())
    check(torch.linalg.inv(on_gpu.cpu()).numpy())
