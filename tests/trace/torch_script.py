"""A PyTorch script for the tracer: `products` keeps the GPU busy, and `copies` does not."""

import sys

import torch

size = 4096
matrix = torch.eye(size, device="cuda")
if sys.argv[1] == "products":
    result = matrix
    for _ in range(200):
        result = matrix @ result
else:
    result = torch.eye(size)
    for _ in range(20):
        result = (result.cuda() * matrix).cpu()
print(int(result.sum().item()))
