"""SciPy's wrappers copy matrices into Fortran's order. Each copy must have every bit right.
Prints the page faults of other threads, which show that they took a share."""

from resource import RUSAGE_SELF, RUSAGE_THREAD, getrusage

import numpy as np
from scipy.linalg import get_lapack_funcs


def faults_of_other_threads():
    return getrusage(RUSAGE_SELF).ru_minflt - getrusage(RUSAGE_THREAD).ru_minflt


before = faults_of_other_threads()
noise = np.random.default_rng(4).bytes(20 << 20)
no_swaps = np.zeros(1, np.int32)
for letter, shrink in zip("fdFD", (1, 2, 2, 4), strict=True):
    laswp = get_lapack_funcs("laswp", dtype=letter)
    for sides in (1027, 1025), (16, 65603), (65603, 17), (40, 30):
        # All but the last are just over the 4 MiB from which breakeven makes the copy.
        rows, columns = shape = [n // shrink + 1 if n == max(sides) else n for n in sides]
        size = np.dtype(letter).itemsize
        bits = np.frombuffer(noise, np.uint8, 4 * rows * columns * size + 1)
        whole = bits[:-1].view(letter).reshape(2 * rows, 2 * columns)
        other_order = whole.reshape(2 * columns, 2 * rows).T
        sources = [
            whole[:rows, :columns].copy(),
            whole[:rows, :columns].copy("F"),
            whole[3 : 3 + rows, 1 : 1 + columns],
            other_order[3 : 3 + rows, 1 : 1 + columns],
            whole[::2, :columns],
            whole[::2, ::2],
            whole[:rows, :columns][::-1],
            whole[:rows, :columns].view(np.dtype(letter).newbyteorder()),
            bits[1:].view(letter).reshape(whole.shape)[:rows, :columns],
            np.broadcast_to(whole[0, :columns], shape),
            np.arange(rows * columns).reshape(shape),
            whole[:rows, :columns].view(np.matrix),
        ]
        for number, source in enumerate(sources):
            copied = laswp(source, no_swaps)
            assert copied.flags.f_contiguous
            assert copied.tobytes() == source.astype(letter).tobytes(), (letter, shape, number)

print(faults_of_other_threads() - before)
