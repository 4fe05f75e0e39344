"""Usage: waiting_program.py BEGIN first OPERATION N
          waiting_program.py BEGIN loop TYPE ROWS N CALLS [rewritten]

An ordinary NumPy program that makes no large call until time.monotonic() reaches BEGIN. It prints
its times as JSON.
"""

from __future__ import annotations

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

THREADS = len(os.sched_getaffinity(0))
WARM_CALLS = 5


def wait_until(moment: float) -> float:
    """Returns by how many seconds that was missed."""
    time.sleep(max(0, moment - time.monotonic()))
    return time.monotonic() - moment


def time_first_call(begin: float, operation: str, n: int) -> dict[str, object]:
    """Each call has operands of its own, so that the warm ones find none on the GPU."""
    rng = np.random.default_rng(1)
    a, b, probe = rng.random((n, n)) - 0.5, rng.random((n, n)), rng.random(n)
    b = b if operation == "matmul" else b[:, 0]
    times, late_seconds = [], 0.0
    for call in range(1 + WARM_CALLS):
        left, right = a.copy(), b.copy()
        if call == 0:
            late_seconds = wait_until(begin)
        start = time.perf_counter()
        result = left @ right if operation == "matmul" else np.linalg.solve(left, right)
        times.append(time.perf_counter() - start)
        # einsum calls no BLAS, and so leaves the account to the calls above.
        if operation == "matmul":
            found, wanted = np.einsum("j,j", result[-1], probe), np.einsum("i,ij", a[-1], b) @ probe
        else:
            found, wanted = np.einsum("j,j", a[-1], result), b[-1]
        if not abs(found - wanted) <= 1e-6 * abs(wanted):
            sys.exit(f"{operation} gave {found} for {wanted}")
    return {"first": times[0], "warm": times[1:], "late_seconds": late_seconds}


def time_loop(
    begin: float, dtype: str, rows: int, n: int, calls: int, is_rewritten: bool
) -> dict[str, object]:
    """The whole loop counts, since a write to a matrix may cost more once the GPU has a copy."""
    matrix = np.empty((n, n), dtype)
    parts = np.array_split(matrix, THREADS)
    x = np.random.default_rng(0).random(n if rows == 1 else (rows, n)).astype(dtype)
    entries = []
    with ThreadPoolExecutor(THREADS) as pool:
        generators = map(np.random.default_rng, range(THREADS))
        list(pool.map(lambda rng, part: rng.random(out=part, dtype=dtype), generators, parts))
        wait_until(begin)
        start = time.perf_counter()
        for _ in range(calls):
            if is_rewritten:
                list(pool.map(lambda part: np.negative(part, out=part), parts))
            x += 0.125
            y = matrix @ x if rows == 1 else x @ matrix
            entries += [float(y.flat[0]), float(y.flat[-1])]
        seconds = time.perf_counter() - start
    return {"seconds": seconds, "entries": entries}


def main(begin: float, task: str, name: str, words: list[str]) -> None:
    if task == "first":
        result = time_first_call(begin, name, int(words[0]))
    else:
        rows, n, calls = map(int, words[:3])
        result = time_loop(begin, name, rows, n, calls, "rewritten" in words)
    print(json.dumps(result))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
