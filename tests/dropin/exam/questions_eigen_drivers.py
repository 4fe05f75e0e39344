"""The other Hermitian drivers, with subsets, and with a definite B."""

import numpy as np
from matrices import HERMITIAN, definite, graded
from residual_tools import Work, adjoint, column_norms, question, triangle


def selection(case, true):
    """A range, its four bounds, and which values it holds. An interval ends in wide gaps."""
    n, norm = len(true), abs(true).max() or 1
    kind = case.choose("AIV")
    cuts = [0, *np.flatnonzero(np.diff(true) > 1e-3 * norm) + 1, n] if kind == "V" else range(n + 1)
    first, end = (0, n) if kind == "A" else sorted(map(int, case.rng.choice(cuts, 2, False)))
    edges = np.concatenate([[-3 * norm], true[1:] / 2 + true[:-1] / 2, [3 * norm]])
    return kind, [case.real(edges[first]), case.real(edges[end]), first + 1, end], slice(first, end)


def solve(case, a, driver, is_generalised=False):
    """`driver` is the last letter of the routine's name, if that follows ev or gv."""
    n, jobz, uplo = len(a), case.choose("VVN"), case.choose("LU")
    itype = case.choose([1, 2, 3]) if is_generalised else 1
    b = case.rounded(graded(definite, 1, 1, 0.5, 0.5)(case, n)) if is_generalised else np.eye(n)
    # The problem is C Y = Y W, where Y is this times the vectors.
    lower = np.linalg.cholesky(b)
    to_y = np.linalg.inv(lower) if itype == 3 else adjoint(lower)
    side = np.linalg.inv(lower) if itype == 1 else adjoint(lower)
    c = side @ a @ adjoint(side)
    true = np.linalg.eigvalsh(c)
    norm = np.linalg.norm(side, 2) ** 2 * np.linalg.norm(a, 2)

    has_range = driver in ("r", "x")
    half = triangle(uplo, n)
    written = (jobz == "V" and not has_range) or half
    # LAPACK's heevr counts the diagonal's imaginary parts into the norm by which it scales.
    stored = case.matrix(a, half, written) if driver == "r" else case.hermitian(a, uplo, written)
    factor = case.hermitian(b, uplo, written=half)
    kind, bounds, wanted = selection(case, true) if has_range else ("", [], slice(0, n))
    count = wanted.stop - wanted.start
    values, found = case.reals(n), case.integers(1)
    z = case.matrix(np.zeros((n, n)), False, written=(np.arange(n) < count) & (jobz == "V"))
    has_supports = driver == "r" and jobz == "V" and count == n and kind != "V"
    marks = case.integers(2 * n)
    rwork = [Work(case.limits.dtype) if driver in ("r", "d") else case.reals(7 * n)]
    iwork = {"": [], "x": [case.integers(5 * n), marks]}.get(driver, [Work(np.int32)])
    arguments = [
        *[itype] * is_generalised,
        *(jobz, *kind, uplo, n, stored),
        *[factor] * is_generalised,
        *([*bounds, case.real(0), found, values, z] if has_range else [values]),
        *[marks] * (driver == "r"),
        *(Work(case.dtype), *rwork * case.is_complex, *iwork),
    ]
    case.expect("info is 0", case.lapack(*arguments) == 0)

    case.expect("all are found", found == count or not has_range)
    values = values[:count].astype(float)
    case.expect("the values ascend", values[:-1] <= values[1:])
    case.expect_small("the values' error", values - true[wanted], norm)
    if is_generalised:
        ours = np.where(half, factor.values, 0)
        case.expect_small("L's error", (ours if uplo == "L" else adjoint(ours)) - lower, 3)
    if jobz == "N":
        return
    y = to_y @ (z if has_range else stored).values[:, :count]
    # MRRR promises orthogonality only to n eps, and inverse iteration to no more.
    slack = (1 + n * has_range) * (1 + 2 * is_generalised)
    case.expect_small("Y'Y - I", column_norms(adjoint(y) @ y - np.eye(count)), slack)
    case.expect_small("C Y - Y W", column_norms(c @ y - y * values), norm * slack)
    case.expect("none has failed", driver != "x" or n == 1 or not marks[:count].any())
    # LAPACK leaves them unset where MRRR gives up, as it may on a large, hard matrix.
    if has_supports and (n < 20 or marks.min() > 0):
        first, last = marks[::2], marks[1::2]
        case.expect("the supports lie within", (first >= 1) & (first <= last) & (last <= n))


@question(HERMITIAN, complex_="heev")
def syev(case, a):
    solve(case, a, "")


@question(HERMITIAN, complex_="heevr")
def syevr(case, a):
    solve(case, a, "r")


@question(HERMITIAN, complex_="heevx")
def syevx(case, a):
    solve(case, a, "x")


@question(HERMITIAN, complex_="hegv")
def sygv(case, a):
    solve(case, a, "", is_generalised=True)


@question(HERMITIAN, complex_="hegvd")
def sygvd(case, a):
    solve(case, a, "d", is_generalised=True)


@question(HERMITIAN, complex_="hegvx")
def sygvx(case, a):
    solve(case, a, "x", is_generalised=True)
