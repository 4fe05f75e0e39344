"""LU, with errors measured against |L| |U|, as partial pivoting promises."""

import numpy as np
from matrices import GENERAL, INVERTIBLE
from residual_tools import Work, op, question


def oblong(case, a):
    """Square, tall or flat."""
    short = 1 + 2 * len(a) // 3
    return case.choose([a, a[:, :short], a[:short]])


def right_sides(case, a):
    """Each has a scale of its own."""
    count = case.choose([1, 3, len(a) + 2])
    return case.rounded(a @ case.noise(len(a), count) * 2.0 ** case.rng.integers(-8, 8, count))


def judge_factors(case, a, packed, pivots):
    """Returns the product of the factors, and its bound, with their rows in A's order."""
    (m, _), k = a.shape, len(pivots)
    case.expect("pivots name later rows", (np.arange(k) < pivots) & (pivots <= m))
    lower, upper = np.tril(packed[:, :k], -1) + np.eye(m, k), np.triu(packed[:k])
    case.expect(
        "pivots are the largest", abs(lower) <= 1.00001 * (2**0.5 if case.is_complex else 1)
    )
    for i in reversed(range(k)):
        lower[[i, pivots[i] - 1]] = lower[[pivots[i] - 1, i]]
    product, bound = lower @ upper, abs(lower) @ abs(upper)
    case.expect_small_columns("L U - P A", product - a, bound)
    return product, bound


def factored(case, a):
    packed, pivots = case.matrix(a, written=True), np.zeros(min(a.shape), np.int32)
    info = case.lapack(*a.shape, packed, pivots, stem="getrf")
    zeros = np.flatnonzero(packed.values.diagonal() == 0)
    case.expect("info names the first zero pivot", info == (zeros[0] + 1 if len(zeros) else 0))
    return packed.values, pivots, *judge_factors(case, a, packed.values, pivots)


def judge_solution(case, a, bound, x, b):
    case.expect_small_columns("A X - B", a @ x - b, bound @ abs(x))


@question(GENERAL)
def getrf(case, a):
    factored(case, oblong(case, a))


@question(INVERTIBLE)
def getrs(case, a):
    packed, pivots, a, bound = factored(case, a)
    trans = case.choose("NTC")
    b = right_sides(case, op(trans, a))
    x = case.matrix(b, written=True)
    case.expect("info is 0", case.lapack(trans, *b.shape, case.matrix(packed), pivots, x) == 0)
    judge_solution(case, op(trans, a), op(trans, bound), x.values, b)


@question(INVERTIBLE)
def gesv(case, a):
    b, pivots = right_sides(case, a), np.zeros(len(a), np.int32)
    packed, x = case.matrix(a, written=True), case.matrix(b, written=True)
    case.expect("info is 0", case.lapack(*b.shape, packed, pivots, x) == 0)
    judge_solution(case, a, judge_factors(case, a, packed.values, pivots)[1], x.values, b)


@question(INVERTIBLE)
def getri(case, a):
    packed, pivots, a, bound = factored(case, a)
    x = case.matrix(packed, written=True)
    case.expect("info is 0", case.lapack(len(a), x, pivots, Work(case.dtype)) == 0)
    case.expect_small_columns("X A - I", x.values @ a - np.eye(len(a)), abs(x.values) @ bound)
