"""The SVD. Vectors have a free phase, and a cluster's a free basis, so none is compared."""

import numpy as np
from matrices import GENERAL
from questions_lu import oblong
from residual_tools import Work, adjoint, column_norms, question


def expect_singular_values(case, values, a):
    """NumPy's, in double, are the judge. A zero stays well below matrix_rank's threshold."""
    true = np.linalg.svd(a, compute_uv=False)
    case.expect("the values descend to 0 or more", np.diff(values, append=0) <= 0)
    case.expect_small("the values' error", values - true, true[0])
    unit = float(case.limits.eps) * true[0]
    case.expect("the rank is kept", values[true < unit / 2] <= (8 + case.size / 4) * unit)


def decomposed(case, a, letters, jobu, jobvt, workspaces):
    (m, n), k = a.shape, min(a.shape)
    stored, values = case.matrix(a, written=True), case.reals(k)
    u = case.result(m, {"A": m, "S": k}.get(jobu))
    vt = case.result({"A": n, "S": k}.get(jobvt), n)
    case.expect("info is 0", case.lapack(*letters, m, n, stored, values, u, vt, *workspaces) == 0)
    values = values.astype(float)
    expect_singular_values(case, values, a)
    u = stored.values[:, :k] if jobu == "O" else u.values
    v = adjoint(stored.values[:k] if jobvt == "O" else vt.values)
    for job, vectors, image in (jobu, u, adjoint(a)), (jobvt, v, a):
        if job != "N":
            case.expect_orthonormal(vectors)
            lengths = column_norms(image @ vectors[:, :k])
            case.expect_small("|A v| - s", lengths - values, values[0])
    if "N" not in (jobu, jobvt):
        case.expect_small("A V - U S", column_norms(a @ v[:, :k] - u[:, :k] * values), values[0])


@question(GENERAL)
def gesdd(case, a):
    a = oblong(case, a)
    k = min(a.shape)
    rwork = [case.reals(k * (5 * k + 2 * max(a.shape) + 7))] * case.is_complex
    for jobz in case.choose("ASO"), "N":
        jobs = ("OS" if len(a) >= a.shape[1] else "SO") if jobz == "O" else 2 * jobz
        decomposed(case, a, jobz, *jobs, [Work(case.dtype), *rwork, case.integers(8 * k)])


@question(GENERAL)
def gesvd(case, a):
    a = oblong(case, a)
    jobs = case.choose([u + v for u in "ASON" for v in "ASON" if u + v != "OO"])
    rwork = [case.reals(5 * min(a.shape))] * case.is_complex
    decomposed(case, a, jobs, *jobs, [Work(case.dtype), *rwork])
