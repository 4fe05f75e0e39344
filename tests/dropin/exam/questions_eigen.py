"""Eigenproblems. Vectors have a free phase, and a cluster's a free basis, so none is compared."""

import numpy as np
from matrices import HERMITIAN
from residual_tools import Work, column_norms, question, triangle


def solved(case, a, jobz, uplo):
    stored = case.hermitian(a, uplo, written=jobz == "V" or triangle(uplo, len(a)))
    values = np.full(len(a), np.nan, case.limits.dtype)
    types = [case.dtype, case.limits.dtype, np.int32] if case.is_complex else [case.dtype, np.int32]
    case.expect(
        "info is 0", case.lapack(jobz, uplo, len(a), stored, values, *map(Work, types)) == 0
    )
    case.expect("the values ascend", values[:-1] <= values[1:])
    return values.astype(float), stored.values


@question(HERMITIAN, complex_="heevd")
def syevd(case, a):
    """Values that come with vectors are proved by them, and so can judge those that come alone."""
    for uplo in "LU":
        values, vectors = solved(case, a, "V", uplo)
        norm = abs(values).max()
        case.expect_orthonormal(vectors)
        case.expect_small("A V - V W", column_norms(a @ vectors - vectors * values), norm)
        case.expect_small("the values alone", solved(case, a, "N", uplo)[0] - values, norm)
