"""Inverses of triangles and of definite matrices, and estimates of condition numbers."""

import numpy as np
from matrices import DEFINITE, INVERTIBLE
from residual_tools import adjoint, question, triangle


def cholesky_factor(case, a, uplo):
    lower = np.linalg.cholesky(a)
    return case.rounded(lower if uplo == "L" else adjoint(lower))


def triangle_of(case, a):
    """Its letters, its values, and the part of it that is stored."""
    uplo, diag = case.choose("LU"), case.choose("NU")
    t = cholesky_factor(case, a, uplo)
    if diag == "U":
        t = t / t.diagonal() if uplo == "L" else t / t.diagonal()[:, None]
    return (uplo, diag), case.rounded(t), triangle(uplo, len(a), diag == "N")


def true_inverse(t):
    """By substitution, which an upper triangle gets from LU without any interchange."""
    return np.linalg.inv(t) if not np.tril(t, -1).any() else np.linalg.inv(t.T).T


def bound_on_inverse(t):
    """On the error of each element, whichever side's residual is small."""
    x = abs(true_inverse(t))
    return x @ abs(t) @ x


@question(DEFINITE)
def trtri(case, a):
    letters, t, part = triangle_of(case, a)
    stored = case.matrix(t, part, written=part)
    case.expect("info is 0", case.lapack(*letters, len(a), stored) == 0)
    error = np.where(part, stored.values - true_inverse(t), 0)
    case.expect_small_columns("the inverse's error", error, bound_on_inverse(t))


@question(DEFINITE)
def potri(case, a):
    uplo = case.choose("LU")
    t, part = cholesky_factor(case, a, uplo), triangle(uplo, len(a))
    stored = case.matrix(t, part, written=part)
    case.expect("info is 0", case.lapack(uplo, len(a), stored) == 0)
    u = t if uplo == "U" else adjoint(t)
    x = true_inverse(u)
    bound = bound_on_inverse(u) @ abs(x).T
    error = np.where(part, stored.values - x @ adjoint(x), 0)
    case.expect_small_columns("the inverse's error", error, bound + bound.T)


def norm_of(letter, a):
    return abs(a).sum(1 if letter == "I" else 0).max()


def expect_estimate(case, arguments, true):
    """It is never too small, and in practice within a small factor."""
    rcond, n = case.reals(1), case.size
    last = case.reals(2 * n) if case.is_complex else case.integers(n)
    case.expect("info is 0", case.lapack(*arguments, rcond, np.zeros(4 * n, case.dtype), last) == 0)
    if true > 100 * float(case.limits.eps):
        case.expect(f"{rcond[0]:.4g} estimates {true:.4g}", 0.97 * true <= rcond[0] <= 10 * true)
    else:
        case.expect("it is nearly singular", 0 <= rcond[0] < 1000 * float(case.limits.eps))


@question(INVERTIBLE)
def gecon(case, a):
    n, letter = len(a), case.choose("1OI")
    factors = case.matrix(a, written=True)
    case.lapack(n, n, factors, case.integers(n), stem="getrf")
    lower, upper = np.tril(factors.values, -1) + np.eye(n), np.triu(factors.values)
    true = 1 / norm_of(letter, true_inverse(upper) @ true_inverse(lower)) / norm_of(letter, a)
    arguments = [letter, n, case.matrix(factors.values), case.real(norm_of(letter, a))]
    expect_estimate(case, arguments, true)


@question(DEFINITE)
def pocon(case, a):
    uplo = case.choose("LU")
    t = cholesky_factor(case, a, uplo)
    x = true_inverse(t if uplo == "U" else adjoint(t))
    arguments = [uplo, len(a), case.matrix(t, triangle(uplo, len(a))), case.real(norm_of("O", a))]
    expect_estimate(case, arguments, 1 / norm_of("O", x @ adjoint(x)) / norm_of("O", a))


@question(DEFINITE)
def trcon(case, a):
    letter, (letters, t, part) = case.choose("1OI"), triangle_of(case, a)
    true = 1 / norm_of(letter, true_inverse(t)) / norm_of(letter, t)
    expect_estimate(case, [letter, *letters, len(a), case.matrix(t, part)], true)
