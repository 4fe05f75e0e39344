"""Products with a vector, element by element against |A| |x|, and solves by backward error."""

from matrices import DEFINITE, FACTORS
from questions_level_3 import factor, other_side, triangular
from residual_tools import adjoint, op, question


def vector(case, values, **use):
    """A row, whose leading dimension is its stride. With a negative one it lies backwards."""
    direction = case.choose([1, -1])
    row = case.matrix(values[None, ::direction], **use)
    return row, (row.stored, direction * len(row.stored)), direction


def result_of(case, arguments, old, read=True):
    """The call's last vector."""
    y, y_words, direction = vector(case, old, read=read, written=True)
    gaps = y.stored[1:].tobytes()
    case.blas(*arguments, *y_words)
    case.expect("the gaps are not written", y.stored[1:].tobytes() == gaps)
    return y.values[0, ::direction]


def judge_product(case, a, leading_arguments, stored):
    alpha, x = factor(case), case.rounded(case.noise(a.shape[1]))
    beta = factor(case) * case.limits.dtype.type(case.choose([1, 1, 0, -0.0]))
    bound = abs(alpha * a) @ abs(x)
    old = case.rounded(case.noise(len(a)) * bound)
    arguments = *leading_arguments, alpha, stored, *vector(case, x)[1], beta
    error = result_of(case, arguments, old, read=beta != 0) - alpha * a @ x - beta * old
    case.expect_small("y's error", error, bound + abs(beta * old))


@question(FACTORS)
def gemv(case, a):
    a, trans = a[: other_side(case)], case.choose("NTC")
    judge_product(case, a, (trans, *op(trans, a).shape), case.matrix(op(trans, a)))


@question(FACTORS, complex_="hemv")
def symv(case, a):
    a, uplo = case.rounded(a + adjoint(a)), case.choose("UL")
    judge_product(case, a, (uplo, len(a)), case.hermitian(a, uplo))


@question(DEFINITE)
def trsv(case, a):
    options, stored, a = triangular(case, a)
    b = case.rounded(case.noise(len(a)))
    x = result_of(case, (*options, len(a), stored), b)
    case.expect_small("the residual", a @ x - b, abs(a) @ abs(x))
