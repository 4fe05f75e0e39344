"""Usage: numpy_cases.py GROUP FILE. Pickles what NumPy does with seeded problems.

That is each one's results, their types and strides, its warnings and its error."""

import pickle
import sys
import warnings

import numpy as np
from numpy import linalg

rng = np.random.default_rng(20)


class Subclass(np.ndarray):
    pass


def in_records(a):
    """With steps that are no multiple of a complex element."""
    records = np.zeros(a.shape, [("gap", "f8"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


LAYOUTS = {
    "C": np.ascontiguousarray,
    "transposed": lambda a: np.ascontiguousarray(a.swapaxes(-1, -2)).swapaxes(-1, -2),
    "F": np.asfortranarray,
    "padded": lambda a: np.concatenate([a, a * np.nan], axis=-1)[..., : a.shape[-1]],
    "spread": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "records": in_records,
    "subclass": lambda a: a.view(Subclass),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
}


def random(dtype, *shape):
    real, imaginary = rng.standard_normal((2, *shape))
    return (real + 1j * imaginary if dtype in "FD" else real).astype(dtype)


def general(dtype, *shape):
    """Well conditioned, and in need of pivoting."""
    n = shape[-1]
    return rng.permutation(random(dtype, *shape) + 3 * n**0.5 * np.eye(n, dtype=dtype), axis=-1)


def definite(dtype, *shape):
    a = general(dtype, *shape)
    return a @ a.conj().swapaxes(-1, -2)


def lower_only(a):
    return np.where(np.tri(a.shape[-1], dtype=bool), a, np.nan).astype(a.dtype)


def upper_cholesky(a):
    return linalg.cholesky(a, upper=True) if np.__version__ >= "2" else None


def solvers(name, dtype, shape, lay, columns):
    a, h = lay(general(dtype, *shape)), lower_only(definite(dtype, *shape))
    yield f"solve {name}", linalg.solve, a, lay(random(dtype, *shape[:-1], columns))
    yield f"solve1 {name}", linalg._umath_linalg.solve1, a, random(dtype, shape[-1])
    for function in linalg.inv, linalg.det, linalg.slogdet:
        yield f"{function.__name__} {name}", function, a
    yield f"cholesky {name}", linalg.cholesky, lay(h)
    yield f"upper cholesky {name}", upper_cholesky, lay(h.swapaxes(-1, -2))


def spoilt(a):
    """Copies in which the last matrix has one flaw each."""
    n = a.shape[-1]
    for name, place, value in [
        ("zero", np.s_[:, :], 0),
        ("ones", np.s_[:, :], 1),
        ("negative", np.s_[-1, -1], -1e3),
        ("nan", np.s_[-1, 0], np.nan),
        ("nan above", np.s_[0, -1], np.nan),
        ("infinite", np.s_[0, 0], np.inf),
        ("huge", np.s_[:, :], 1e200 * np.eye(n)),
        ("tiny", np.s_[:, :], 1e-200 * np.eye(n)),
    ]:
        copy = a.copy()
        copy.reshape(-1, n, n)[-1][place] = value
        yield name, copy


def raising(function):
    def call(*operands):
        with np.errstate(all="raise"):
            return function(*operands)

    return call


def in_place(gufunc):
    return lambda *operands: gufunc(*operands, out=operands[-1])


def stacks():
    for dtype in "dDf":
        for n in 1, 2, 3, 4, 5, 8, 9, 16, 17, 33:
            yield from solvers(f"{dtype} {n}", dtype, (19, n, n), LAYOUTS["C"], 1 + n % 10)
    for name, lay in LAYOUTS.items():
        for dtype, n in ("d", 4), ("D", 3), ("d", 10):
            yield from solvers(f"{dtype} {n} {name}", dtype, (3, 13, n, n), lay, 2)
    for dtype in "fdFD":
        for name, lay in LAYOUTS.items():
            for m, k, n in rng.choice([1, 1, 2, 3, 4, 7, 16, 20], (6, 3)):
                a, b = random(dtype, 21, m, k), random(dtype, 21, k, n)
                case = f"{dtype} {name} {m} {k} {n}"
                yield f"matmul {case}", np.matmul, lay(a), b
                yield f"matmul by one {case}", np.matmul, a, lay(b)[0]
                yield f"matmul of a vector {case}", np.matmul, a[0, 0], lay(b)
                yield f"matmul into {case}", np.matmul, a, b, lay(random(dtype, 21, m, n))
        a = random(dtype, 40, 5, 3)
        yield f"symmetry {dtype}", lambda c: c - c.swapaxes(1, 2), a @ a.swapaxes(1, 2)
    for dtype, n in ("d", 4), ("D", 4), ("d", 8), ("d", 9):
        sound = definite(dtype, 30, n, n)
        for name, a in spoilt(sound):
            for function in linalg.inv, linalg.det, linalg.slogdet, linalg.cholesky:
                yield f"{function.__name__} {name} {dtype} {n}", function, a
            yield f"quiet inv {name} {dtype} {n}", linalg._umath_linalg.inv, a
            yield f"solve for {name} {dtype} {n}", linalg.solve, sound, a
            # Whether a complex infinity turns into NaN depends on the BLAS's kernel. So does the
            # warning for a real one, unless a row fills the lanes of an AVX-512 vector.
            if (dtype == "d" or name != "huge") and (n == 8 or name != "infinite"):
                yield f"matmul {name} {dtype} {n}", np.matmul, a, a.copy()
                yield f"strict matmul {name} {dtype} {n}", raising(np.matmul), a, a.copy()
        yield f"inv in place {dtype} {n}", in_place(linalg._umath_linalg.inv), sound.copy()
        yield f"matmul in place {dtype} {n}", in_place(np.matmul), sound, sound.copy()
    yield "empty", linalg.inv, np.ones((20, 0, 0))
    yield "empty product", np.matmul, np.ones((20, 3, 0)), np.ones((20, 0, 3))
    yield from solvers("for threads", "d", (30001, 4, 4), LAYOUTS["C"], 1)
    yield from solvers("for threads, in turn", "D", (301, 20, 20), LAYOUTS["C"], 3)
    yield "matmul for threads", np.matmul, *random("d", 2, 50001, 4, 4)


def with_phases_fixed(vectors):
    """Each column has a positive first element. In place, so the layout stays."""
    vectors /= vectors[..., :1, :] / np.abs(vectors[..., :1, :])
    return vectors


def eigh(a, uplo):
    values, vectors = linalg.eigh(a, uplo)
    return values, with_phases_fixed(vectors)


def svd(a, full_matrices):
    """Its factors are not unique, so they are judged by their products."""
    u, s, vh = linalg.svd(a, full_matrices)
    k = s.shape[-1]
    product = u[..., :k] * s[..., None, :] @ vh[..., :k, :]
    squares = (x.conj().swapaxes(-1, -2) @ x for x in (u, vh.swapaxes(-1, -2)))
    return product, s, *squares, np.array(u.strides + vh.strides, float)


def factorisations(name, dtype, shape, lay):
    h = definite(dtype, *shape[:-1], shape[-2]) + np.diag(50.0 * np.arange(shape[-2]))
    h = lower_only(h.astype(dtype))
    for uplo, triangle in ("L", lay(h)), ("U", lay(h.swapaxes(-1, -2))):
        yield f"eigh {uplo} {name}", eigh, triangle, uplo
        yield f"eigvalsh {uplo} {name}", linalg.eigvalsh, triangle, uplo
    a = lay(random(dtype, *shape))
    for mode in "reduced", "complete", "r", "raw":
        yield f"qr {mode} {name}", linalg.qr, a, mode
    for is_full in False, True:
        yield f"svd {is_full} {name}", svd, a, is_full
    yield f"singular values {name}", linalg.svd, a, True, False
    yield f"gram {name}", np.matmul, a, a.swapaxes(-1, -2)
    if a.ndim == 2:
        yield f"lstsq {name}", linalg.lstsq, a, lay(random(dtype, len(a), 3)), None
        yield f"lstsq of a vector {name}", linalg.lstsq, a, random(dtype, len(a)), None


def matrices():
    for dtype in "dD":
        for name, lay in LAYOUTS.items():
            yield from solvers(f"{dtype} {name}", dtype, (23, 23), lay, 5)
            for shape in (21, 9), (9, 21):
                yield from factorisations(f"{dtype} {name} {shape}", dtype, shape, lay)
        for shape in (1, 1), (1, 5), (5, 1), (3, 12, 7):
            yield from factorisations(f"{dtype} {shape}", dtype, shape, LAYOUTS["C"])
        for shape in (1, 1), (3, 12, 12):
            yield from solvers(f"{dtype} {shape}", dtype, shape, LAYOUTS["C"], 1)
        low = random(dtype, 20, 3) @ random(dtype, 3, 8)
        yield f"lstsq of low rank {dtype}", linalg.lstsq, low, random(dtype, 20), 1e-8
        yield (
            f"det that overflows {dtype}",
            lambda a: abs(linalg.det(a)),
            1e20 * general(dtype, 20, 20),
        )
        for name, a in spoilt(definite(dtype, 3, 12, 12)):
            a = a[[0, 2, 1]]
            for function in linalg.inv, linalg.slogdet, linalg.cholesky:
                yield f"{function.__name__} {name} {dtype}", function, a
            yield f"quiet inv {name} {dtype}", linalg._umath_linalg.inv, a
    for dtype in "fF":
        yield from factorisations(dtype, dtype, (21, 9), LAYOUTS["C"])


def large():
    """Sizes that cross the link in several pieces."""
    for name in "C", "padded":
        yield from solvers(name, "d", (400, 400), LAYOUTS[name], 350)
        a = LAYOUTS[name](random("d", 500, 280))
        yield f"qr {name}", linalg.qr, a
        yield f"gram {name}", np.matmul, a, a.T


def outcome_of(function, *operands):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            results = function(*operands)
        except (linalg.LinAlgError, FloatingPointError) as error:
            return {"error": repr(error)}, []
    results = results if isinstance(results, tuple) else [] if results is None else [results]
    return {
        "warnings": [str(warning.message) for warning in caught],
        "kinds": [(type(r).__name__, r.dtype.str, r.shape, r.strides) for r in results],
    }, [np.array(result) for result in results]


if __name__ == "__main__":
    outcomes = {name: outcome_of(*case) for name, *case in globals()[sys.argv[1]]()}
    with open(sys.argv[2], "wb") as file:
        pickle.dump(outcomes, file)
