"""QR, each column by its own norm."""

import numpy as np
from matrices import GENERAL
from questions_lu import oblong
from residual_tools import Work, adjoint, column_norms, op, question


def product_of(packed, tau):
    """The square Q = I - V T V', by LAPACK's definition of its reflectors."""
    v = np.tril(packed[:, : len(tau)], -1) + np.eye(len(packed), len(tau))
    inverse_of_t = np.eye(len(tau)) + tau[:, None] * np.triu(adjoint(v) @ v, 1)
    return np.eye(len(packed)) - v @ np.linalg.solve(inverse_of_t, tau[:, None] * adjoint(v))


def factored(case, a):
    packed, tau = case.matrix(a, written=True), np.full(min(a.shape), np.nan, case.dtype)
    case.expect(
        "info is 0", case.lapack(*a.shape, packed, tau, Work(case.dtype), stem="geqrf") == 0
    )
    return packed.values, tau


@question(GENERAL)
def geqrf(case, a):
    a = oblong(case, a)
    packed, tau = factored(case, a)
    case.expect("tau is 0, or from 1 to 2", (tau == 0) | (abs(tau.real - 1.5) <= 0.50001))
    case.expect("R's diagonal is real", packed.diagonal().imag == 0)
    q = product_of(packed, tau)
    case.expect_orthonormal(q)
    case.expect_small("Q R - A", column_norms(q @ np.triu(packed) - a), column_norms(a))


@question(GENERAL, complex_="ungqr")
def orgqr(case, a):
    m = len(a)
    k, n = sorted(case.choose([m, 1 + m // 2, 1 + m // 5]) for _ in "kn")
    packed, tau = factored(case, a[:, :n])
    q = case.matrix(packed, read=np.tri(m, n, -1, bool) & (np.arange(n) < k), written=True)
    case.expect("info is 0", case.lapack(m, n, k, q, tau[:k], Work(case.dtype)) == 0)
    case.expect_orthonormal(q.values)
    case.expect_small("Q's error", column_norms(q.values - product_of(packed, tau[:k])[:, :n]), 1)


@question(GENERAL, complex_="unmqr")
def ormqr(case, a):
    k = case.choose([len(a), 1 + len(a) // 2])
    packed, tau = factored(case, case.rounded(case.noise(len(a), k)))
    side, trans = case.choose("LR"), case.choose("NC" if case.is_complex else "NT")
    q, c = op(trans, product_of(packed, tau)), a[:, : case.choose([len(a), 1])]
    turn = np.asarray if side == "L" else np.transpose
    stored = case.matrix(turn(c), written=True)
    arguments = [side, trans, *turn(c).shape, k, case.matrix(packed), tau, stored]
    case.expect("info is 0", case.lapack(*arguments, Work(case.dtype)) == 0)
    error = turn(stored.values) - turn(q) @ c
    case.expect_small("the product's error", column_norms(error), column_norms(c))
