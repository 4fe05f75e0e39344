"""Eigenproblems of any matrix. Errors are small beside the norm of the balanced one."""

import numpy as np
from matrices import NONSYMMETRIC
from residual_tools import Work, column_norms, question


def solved(case, a, balanc=None, jobvr="V"):
    """Returns complex values and vectors, and geevx's other results."""
    n = len(a)
    stored, vr = case.matrix(a, written=True), case.result(n, n if jobvr == "V" else None)
    parts = [np.full(n, np.nan, case.dtype) for _ in range(2 - case.is_complex)]
    others = [case.integers(1), case.integers(1), case.reals(n), case.reals(1)]
    arguments = [n, stored, *parts, case.result(n, None), vr]
    if balanc:
        arguments = [balanc, "N", jobvr, "N", *arguments, *others, case.reals(n), case.reals(n)]
    else:
        arguments = ["N", jobvr, *arguments]
    last = [case.reals(2 * n)] if case.is_complex else [case.integers(2 * n)] * bool(balanc)
    case.expect("info is 0", case.lapack(*arguments, Work(case.dtype), *last) == 0)
    values, v = parts[0].astype(complex), vr.values.astype(complex)
    if not case.is_complex:
        values += 1j * parts[1].astype(float)
        first = np.flatnonzero(values.imag > 0)
        case.expect(
            "conjugates are paired", np.array_equal(first + 1, np.flatnonzero(values.imag < 0))
        )
        case.expect("conjugates are exact", values[first + 1] == values[first].conj())
        if jobvr == "V":
            v[:, first] += 1j * v[:, first + 1]
            v[:, first + 1] = v[:, first].conj()
    return values, v, stored.values, others


def expect_eigenpairs(case, a, values, v, factors):
    """`factors` balance A."""
    case.expect_small("the vectors' norms", column_norms(v) - 1, 1)
    is_largest = abs(v) >= abs(v).max(0) * (1 - 16 * float(case.limits.eps))
    case.expect("a largest element is real", (is_largest & (v.imag == 0)).any(0))
    b, y = a * (factors / factors[:, None]), v / factors[:, None]
    y /= column_norms(y)
    norm = np.linalg.norm(b, 2)
    case.expect_small("A V - V W", column_norms(b @ y - y * values), norm)
    case.expect_small("the sum of the values", values.sum() - b.trace(), norm * len(a) ** 0.5)
    unit = norm or 1
    squares = ((values / unit) ** 2).sum() - (b / unit * (b.T / unit)).sum()
    case.expect_small("the sum of their squares", squares, len(a))


def balancing(case, others):
    """The order of the balanced matrix's rows, and the factor of each of A's."""
    (ilo,), (ihi,), scale, _ = others
    n = len(scale)
    case.expect("ilo and ihi are in order", 1 <= ilo <= ihi <= n)
    order, factors = np.arange(n), np.ones(n)
    for j in [*range(n - 1, ihi - 1, -1), *range(ilo - 1)]:
        order[[j, int(scale[j]) - 1]] = order[[int(scale[j]) - 1, j]]
    factors[order[ilo - 1 : ihi]] = scale[ilo - 1 : ihi]
    return order, factors


def gebal(case, a, job):
    """By the program's LAPACK, which is not served."""
    others = [case.integers(1), case.integers(1), case.reals(len(a)), None]
    case.lapack(job, len(a), case.matrix(a, written=True), *others[:3], stem="gebal")
    return others


@question(NONSYMMETRIC)
def geev(case, a):
    values, v, *_ = solved(case, a)
    factors = balancing(case, gebal(case, a, "B"))[1]
    expect_eigenpairs(case, a, values, v, factors)
    if len(a) < 30:
        b = a * (factors / factors[:, None])
        shifted = [b - value * np.eye(len(a)) for value in solved(case, a, jobvr="N")[0]]
        least = np.linalg.svd(shifted, compute_uv=False)[:, -1]
        case.expect_small("the values alone", least, np.linalg.norm(b, 2))


@question(NONSYMMETRIC)
def geevx(case, a):
    job = case.choose("BBNPS")
    values, v, schur, others = solved(case, a, job)
    order, factors = balancing(case, others)
    expect_eigenpairs(case, a, values, v, factors)
    case.expect(
        "it balances as gebal does", list(map(np.array_equal, others, gebal(case, a, job)[:3]))
    )
    b = (a * (factors / factors[:, None]))[order][:, order]
    norm = abs(b).sum(0).max()
    case.expect_small("abnrm's error", others[3] - norm, norm)
    corners = np.diag((values.imag[:-1] > 0) & (not case.is_complex), -1)
    case.expect("A is in Schur's form", (np.tril(schur, -1) != 0) == corners)
    # LAPACK leaves it scaled, if it had to scale A.
    if abs(np.log2(norm or 1)) < case.by_precision(30, 400):
        ours, true = np.linalg.svd([schur, b], compute_uv=False)
        case.expect_small("its singular values", ours - true, true[0])
