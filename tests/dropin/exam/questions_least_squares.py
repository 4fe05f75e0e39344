"""Least squares. A solution is exact for a matrix near A, and the shortest of its rank."""

import numpy as np
from matrices import GENERAL, INVERTIBLE
from questions_lu import oblong
from questions_svd import expect_singular_values
from residual_tools import Work, adjoint, column_norms, question


def right_sides(case, a):
    """The rows that only the solution needs are not read."""
    b = case.rounded(case.noise(max(a.shape), case.choose([1, 5])) * (abs(a).max() or 1))
    return b[: len(a)], case.matrix(b, np.arange(len(b))[:, None] < len(a), written=True)


def expect_solution(case, a, b, stored, rank):
    """In the bases of the true singular vectors, where first-order bounds are plain to write."""
    unit = abs(a).max() or 1
    a, b, x = a / unit, b / unit, stored.values[: a.shape[1]]
    u, s, vt = np.linalg.svd(a)
    dropped = s[rank] if rank < len(s) else 0
    s, y, c = s[:rank, None], vt @ x, adjoint(u) @ b
    length = column_norms(x)
    if rank == 0:
        case.expect("X is 0", x == 0)
        return
    gaps = s - dropped
    rest = column_norms(np.vstack([c[rank:], 0 * c[:1]]))
    size = s[0] * (length + rest / gaps) + column_norms(b)
    case.expect_small("S V' X - U' B", s * y[:rank] - c[:rank], size)
    if rank < len(y):
        size = (length + rest / gaps[-1]) * s[0] / gaps[-1]
        case.expect_small("X in the null space", column_norms(y[rank:]), size)
    if rank == len(y) < len(a):
        kept = column_norms(stored.values[rank:] / unit)
        case.expect_small("the residual that is kept", kept - rest, s[0] * length + column_norms(b))


@question({name: make for name, make in INVERTIBLE.items() if name != "steeply graded"})
def gels(case, a):
    """Whole rows or columns of an invertible matrix have full rank."""
    a = oblong(case, a)
    trans = case.choose("NC" if case.is_complex else "NT")
    system = a if trans == "N" else adjoint(a)
    b, x = right_sides(case, system)
    stored = case.matrix(a, written=True)
    case.expect(
        "info is 0", case.lapack(trans, *a.shape, b.shape[1], stored, x, Work(case.dtype)) == 0
    )
    expect_solution(case, system, b, x, min(a.shape))
    tall, packed = (a, stored.values) if len(a) >= a.shape[1] else map(adjoint, (a, stored.values))
    r, unit = np.triu(packed) / abs(a).max(), abs(a).max()
    gram = adjoint(tall / unit) @ (tall / unit)
    case.expect_small("R' R - A' A", adjoint(r) @ r - gram, abs(gram).max())


def solved(case, a, workspaces):
    rcond = case.choose([1e-3, 200 * float(case.limits.eps)])
    b, x = right_sides(case, a)
    stored, values, rank = case.matrix(a, written=True), case.reals(min(a.shape)), case.integers(1)
    arguments = [*a.shape, b.shape[1], stored, x, values, case.real(rcond), rank]
    case.expect("info is 0", case.lapack(*arguments, Work(case.dtype), *workspaces) == 0)
    values = values.astype(float)
    expect_singular_values(case, values, a)
    case.expect("the rank counts the large values", rank == (values > rcond * values[0]).sum())
    expect_solution(case, a, b, x, rank[0])
    return stored.values, values


@question(GENERAL)
def gelsd(case, a):
    a = oblong(case, a)
    room = 2000 + 200 * max(a.shape)
    solved(case, a, [*[case.reals(room)] * case.is_complex, case.integers(room)])


@question(GENERAL)
def gelss(case, a):
    """LAPACK itself leaves no vectors in an A that is wide, or 0."""
    a = oblong(case, a)
    stored, values = solved(case, a, [case.reals(5 * min(a.shape))] * case.is_complex)
    if len(a) >= a.shape[1] and a.any():
        v = adjoint(stored[: len(values)])
        case.expect_orthonormal(v)
        case.expect_small("|A v| - s", column_norms(a @ v) - values, values[0])
