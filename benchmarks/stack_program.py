"""Usage: stack_program.py MEMBERS OPERATION...

An ordinary NumPy program on tiny matrices. It prints each operation's least seconds and the sum of
its result's moduli, as JSON.
"""

import json
import sys
import timeit

import numpy as np

# The capitals are stacks of 4 × 4 matrices, and the others single ones of 3 × 3.
STACKS = ["np.linalg.solve(A, X)", "np.linalg.inv(A)", "np.linalg.cholesky(S)", "A @ B"]
SINGLES = ["a @ b", "np.linalg.solve(a, x)"]


def main(members: int, operations: list[str]) -> None:
    rng = np.random.default_rng(1)
    many, one = rng.standard_normal((2, members, 4, 4)), rng.standard_normal((2, 3, 3))
    names = {"np": np, "A": many[0], "B": many[1], "X": many[1, :, :, :1].copy()}
    names |= {"S": np.einsum("...ik,...jk", many[0], many[0]) + np.eye(4)}
    names |= {"a": one[0], "b": one[1], "x": one[1, 0]}
    figures = {}
    for operation in operations:
        calls, repeats = (2000, 25) if operation in SINGLES else (1, 3)
        seconds = min(timeit.repeat(operation, number=calls, repeat=repeats, globals=names)) / calls
        figures[operation] = seconds, np.abs(eval(operation, names)).sum()
    print(json.dumps(figures))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
