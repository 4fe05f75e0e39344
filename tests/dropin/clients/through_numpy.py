"""Usage: through_numpy.py [scipy] [large]

An ordinary NumPy program. Its products are of whole numbers, so every route prints the same.
"""

import hashlib
import sys

import numpy as np

numbers = np.random.default_rng(1)


def whole_numbers(dtype, *shape):
    real, imaginary = numbers.integers(-4, 5, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def multiply_in_scipy(a, b):
    from scipy.linalg import get_blas_funcs

    return get_blas_funcs("gemm", (a, b))(1, a, b)


def main(multiply):
    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        for m, n, k in [(3, 4, 5), (33, 17, 9), (150, 130, 70)]:
            a, b = whole_numbers(dtype, m, k + 2)[:, :k], whole_numbers(dtype, n, k).T
            c = multiply(a, b)
            assert np.array_equal(c, np.einsum("ik,kj", a, b))
            # Adding zero makes every zero positive.
            print(hashlib.sha256((c + 0).tobytes()).hexdigest())

    # TF32 keeps 11 bits, and 1024.5 needs 12.
    identity = np.eye(2048 if "large" in sys.argv else 64, dtype=np.float32)
    assert np.array_equal(multiply(1024.5 * identity, identity), 1024.5 * identity)


main(multiply_in_scipy if "scipy" in sys.argv else np.matmul)
