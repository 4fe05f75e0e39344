"""Products, element by element against |A| |B|, and triangular solves by their backward error."""

import numpy as np
from matrices import DEFINITE, FACTORS
from residual_tools import adjoint, op, question, triangle


def factor(case, is_real=False):
    """alpha or beta."""
    value = case.choose([1, -0.75] if is_real or not case.is_complex else [1, 0.5 - 1.25j])
    return np.array(value, case.limits.dtype if is_real else case.dtype)


def other_side(case):
    return int(case.rng.integers(1, case.size + 1))


def update(case, call, terms, part=True, is_hermitian=False):
    """Judges C = beta C + the sum of each term's alpha X Y. call(beta, C) makes the call.

    With a beta of 0, of either sign, C holds NaN.
    """
    want = sum(alpha * x @ y for alpha, x, y in terms)
    bound = sum(abs(alpha * x) @ abs(y) for alpha, x, y in terms)
    beta = factor(case, is_hermitian) * case.limits.dtype.type(case.choose([1, 1, 0, -0.0]))
    old = case.rounded(case.noise(*want.shape) * bound)
    c = case.matrix(old, read=part & (beta != 0), written=part)
    call(beta, c)
    if is_hermitian:
        np.fill_diagonal(old, old.diagonal().real)
        case.expect("C's diagonal is real", c.values.diagonal().imag == 0)
    error = np.where(part, c.values - want - beta * old, 0)
    case.expect_small("C's error", error, bound + abs(beta * old))


@question(FACTORS)
def gemm(case, a):
    a = a[: other_side(case)]
    (m, k), n = a.shape, other_side(case)
    b, alpha, transposes = (
        case.rounded(case.noise(k, n)),
        factor(case),
        (case.choose("NTC"), case.choose("NTC")),
    )
    stored = [case.matrix(op(trans, x)) for trans, x in zip(transposes, (a, b), strict=True)]
    update(case, lambda *c: case.blas(*transposes, m, n, k, alpha, *stored, *c), [(alpha, a, b)])


def beside(case, a):
    """A side, a B for it, and a function that puts two factors in that order."""
    side, shape = case.choose("LR"), (len(a), other_side(case))
    b = case.rounded(case.noise(*(shape if side == "L" else shape[::-1])))
    return side, b, lambda x, y: (x, y) if side == "L" else (y, x)


@question(FACTORS, real="", complex_="hemm")
@question(FACTORS)
def symm(case, a):
    is_hermitian, uplo, alpha = "he" in case.routine, case.choose("UL"), factor(case)
    a = case.rounded(a + op("C" if is_hermitian else "T", a))
    stored = case.hermitian(a, uplo) if is_hermitian else case.matrix(a, triangle(uplo, len(a)))
    side, b, ordered = beside(case, a)
    arguments = side, uplo, *b.shape, alpha, stored, case.matrix(b)
    update(case, lambda *c: case.blas(*arguments, *c), [(alpha, *ordered(a, b))])


@question(FACTORS, real="", complex_="her2k")
@question(FACTORS, real="syr2k", complex_="syr2k")
@question(FACTORS, real="", complex_="herk")
@question(FACTORS)
def syrk(case, a):
    is_hermitian, has_b = "he" in case.routine, "2" in case.routine
    turn, uplo = "C" if is_hermitian else "T", case.choose("UL")
    trans, alpha = case.choose("N" + turn), factor(case, is_hermitian and not has_b)
    a = a[:, : other_side(case)]
    b = case.rounded(case.noise(*a.shape)) if has_b else a
    terms = [(alpha, a, op(turn, b)), (alpha.conj() if is_hermitian else alpha, b, op(turn, a))]
    stored = [case.matrix(op(trans, x)) for x in (a, b)[: 1 + has_b]]
    arguments = uplo, trans, *a.shape, alpha, *stored
    part = triangle(uplo, len(a))
    update(case, lambda *c: case.blas(*arguments, *c), terms[: 1 + has_b], part, is_hermitian)


def triangular(case, a):
    """A Cholesky factor, which is as ill-conditioned as the triangles that programs have."""
    uplo, trans, diag = case.choose("UL"), case.choose("NTC"), case.choose("NU")
    a = np.linalg.cholesky(a)
    a = a / a.diagonal() if diag == "U" else a * (0.6 + 0.8j if case.is_complex else 1)
    a = case.rounded(a if uplo == "L" else adjoint(a))
    stored = case.matrix(a, triangle(uplo, len(a), diagonal=diag == "N"))
    return (uplo, trans, diag), stored, op(trans, a)


@question(DEFINITE, real="trsm", complex_="trsm")
@question(DEFINITE)
def trmm(case, a):
    (options, stored, a), alpha = triangular(case, a), factor(case)
    side, b, ordered = beside(case, a)
    result = case.matrix(b, written=True)
    case.blas(side, *options, *b.shape, alpha, stored, result)
    if "trsm" in case.routine:
        (x, y), product = ordered(a, result.values), alpha * b
    else:
        (x, y), product = ordered(alpha * a, b), result.values
    case.expect_small("the residual", x @ y - product, abs(x) @ abs(y))
