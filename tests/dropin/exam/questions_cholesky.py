"""Cholesky's factor, each element by the diagonal of its row and column."""

import numpy as np
from matrices import DEFINITE
from questions_lu import judge_solution, right_sides
from residual_tools import adjoint, question, triangle


def judge_factor(case, a, uplo, packed):
    lower = np.tril(packed.values if uplo == "L" else adjoint(packed.values))
    case.expect(
        "the diagonal is positive", (lower.diagonal().real > 0) & (lower.diagonal().imag == 0)
    )
    roots = np.sqrt(a.diagonal().real)
    case.expect_small("L L' - A", lower @ adjoint(lower) - a, np.outer(roots, roots))
    return lower


def factored(case, a):
    uplo = case.choose("UL")
    packed = case.hermitian(a, uplo, written=triangle(uplo, len(a)))
    case.expect("info is 0", case.lapack(uplo, len(a), packed, stem="potrf") == 0)
    return uplo, packed, judge_factor(case, a, uplo, packed)


@question(DEFINITE)
def potrf(case, a):
    factored(case, a)


@question(DEFINITE)
def potrs(case, a):
    uplo, packed, lower = factored(case, a)
    b = right_sides(case, a)
    x = case.matrix(b, written=True)
    case.expect("info is 0", case.lapack(uplo, *b.shape, case.matrix(packed.values), x) == 0)
    judge_solution(case, a, abs(lower) @ abs(lower).T, x.values, b)


@question(DEFINITE)
def posv(case, a):
    uplo, b = case.choose("UL"), right_sides(case, a)
    packed, x = (
        case.hermitian(a, uplo, written=triangle(uplo, len(a))),
        case.matrix(b, written=True),
    )
    case.expect("info is 0", case.lapack(uplo, *b.shape, packed, x) == 0)
    lower = judge_factor(case, a, uplo, packed)
    judge_solution(case, a, abs(lower) @ abs(lower).T, x.values, b)
