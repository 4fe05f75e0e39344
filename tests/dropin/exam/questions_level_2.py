"""Products with a vector, element by element against |A| |x|."""

from matrices import FACTORS
from questions_level_3 import factor, other_side
from residual_tools import op, question


def vector(case, values, **use):
    """A row, whose leading dimension is its stride. With a negative one it lies backwards."""
    direction = case.choose([1, -1])
    row = case.matrix(values[None, ::direction], **use)
    return row, (row.stored, direction * len(row.stored)), direction


@question(FACTORS)
def gemv(case, a):
    a, trans, alpha = a[: other_side(case)], case.choose("NTC"), factor(case)
    beta = factor(case) * case.limits.dtype.type(case.choose([1, 1, 0, -0.0]))
    x = case.rounded(case.noise(a.shape[1]))
    bound = abs(alpha * a) @ abs(x)
    old = case.rounded(case.noise(len(a)) * bound)
    y, y_words, direction = vector(case, old, read=beta != 0, written=True)
    stored, gaps = op(trans, a), y.stored[1:].tobytes()
    case.blas(trans, *stored.shape, alpha, case.matrix(stored), *vector(case, x)[1], beta, *y_words)
    case.expect("the gaps are not written", y.stored[1:].tobytes() == gaps)
    error = y.values[0, ::direction] - alpha * a @ x - beta * old
    case.expect_small("y's error", error, bound + abs(beta * old))
