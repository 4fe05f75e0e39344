"""Triangular systems, by their backward error."""

from matrices import DEFINITE
from questions_level_3 import triangular
from questions_lu import right_sides
from residual_tools import question


@question(DEFINITE)
def trtrs(case, a):
    options, stored, a = triangular(case, a)
    b = right_sides(case, a)
    x = case.matrix(b, written=True)
    case.expect("info is 0", case.lapack(*options, *b.shape, stored, x) == 0)
    case.expect_small_columns("the residual", a @ x.values - b, abs(a) @ abs(x.values))
