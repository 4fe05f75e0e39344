"""What a residual function works with: one routine in one type, called in another process.

The residuals are computed here, without the drop-in, so the candidate has no part in its marks.
"""

import pickle
import zlib
from dataclasses import dataclass

import numpy as np

TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
QUESTIONS = []


@dataclass
class Question:
    family: str
    routines: list
    matrices: dict
    function: object


def question(matrices, real=None, complex_=None):
    """Registers function(case, a), for each of the matrices and in each type.

    The routine's stem is the function's name, unless others are given; "" leaves those types out.
    """

    def register(function):
        stems = [function.__name__ if stem is None else stem for stem in (real, complex_)]
        routines = [t + stems[t in "cz"] for t in TYPES if stems[t in "cz"]]
        family = function.__module__.removeprefix("questions_")
        QUESTIONS.append(Question(family, routines, matrices, function))
        return function

    return register


@dataclass
class Work:
    """A workspace and its length, which a query finds."""

    dtype: type


class Matrix:
    """A matrix and its leading dimension. What is outside `read` is NaN, and so are the gaps."""

    def __init__(self, case, values, read=True, written=False):
        rows, columns = values.shape
        self.stored = np.full((rows + case.rng.integers(3), columns), np.nan, case.dtype, "F")
        self.stored[:rows] = np.where(read, values, np.nan)
        self.kept = np.ones(self.stored.shape, bool)
        self.kept[:rows] = np.logical_not(written)
        self.rows = rows

    @property
    def values(self):
        return in_double(self.stored[: self.rows])


def in_double(a):
    return np.asarray(a, np.result_type(a, np.float64))


def adjoint(a):
    return a.conj().T


def op(trans, a):
    return {"N": a, "T": a.T, "C": adjoint(a)}[trans]


def triangle(uplo, n, diagonal=True):
    lower = np.tri(n, k=0 if diagonal else -1, dtype=bool)
    return lower if uplo == "L" else lower.T


def column_norms(a):
    """Without overflow or underflow."""
    unit = np.maximum(abs(a).max(0), np.finfo(float).tiny)
    return unit * np.linalg.norm(abs(a) / unit, axis=0)


class Case:
    def __init__(self, server, routine, label, size):
        self.server, self.routine, self.size = server, routine, size
        self.dtype = TYPES[routine[0]]
        self.limits = np.finfo(self.dtype)
        self.is_complex = routine[0] in "cz"
        self.rng = np.random.default_rng(zlib.crc32(f"{routine} {label} {size}".encode()))
        self.marks = 0
        # Roundings add up like a random walk, except those of equal elements, which do not cancel.
        # LAPACK's own testers allow 50 n.
        self.most_roundings = max(16 * (8 + size) ** 0.5, 2 * size * (label == "ones"))

    def by_precision(self, single, double):
        return single if self.routine[0] in "sc" else double

    def choose(self, options):
        return options[self.rng.integers(len(options))]

    def noise(self, *shape):
        real, imaginary = self.rng.standard_normal((2, *shape))
        return real + 1j * imaginary if self.is_complex else real

    def rounded(self, a):
        """In double, with the values that the type can hold."""
        return in_double(np.asarray(a, self.dtype))

    def matrix(self, values, read=True, written=False):
        return Matrix(self, values, read, written)

    def result(self, rows, columns):
        """Room for a matrix that is only written. With a size of None, it must be left alone."""
        is_wanted = None not in (rows, columns)
        return self.matrix(np.zeros((rows, columns) if is_wanted else (1, 1)), False, is_wanted)

    def real(self, value):
        return np.full(1, value, self.limits.dtype)

    def reals(self, count):
        return np.full(count, np.nan, self.limits.dtype)

    def integers(self, count):
        return np.full(count, -99, np.int32)

    def hermitian(self, values, uplo, written=False):
        """Only the triangle, with imaginary parts on the diagonal that must be ignored."""
        litter = 7j * np.eye(len(values)) if self.is_complex else 0
        return self.matrix(values + litter, triangle(uplo, len(values)), written)

    def blas(self, *arguments, stem=None):
        """Arrays and matrices are updated. Strings and integers go by reference."""
        words = []
        for value in arguments:
            if isinstance(value, Matrix):
                words += [value.stored, np.int32(len(value.stored))]
            else:
                words.append(np.int32(value) if isinstance(value, int) else value)
        sent = [w.encode() if isinstance(w, str) else np.asarray(w).tobytes("F") for w in words]
        symbol = f"{self.routine[0]}{stem or self.routine[1:]}_"
        pickle.dump(
            (symbol, sent, sum(isinstance(w, str) for w in words)), self.server.stdin.buffer
        )
        self.server.stdin.buffer.flush()
        matrices = [value for value in arguments if isinstance(value, Matrix)]
        before = [matrix.stored[matrix.kept].tobytes() for matrix in matrices]
        for word, data in zip(words, pickle.load(self.server.stdout.buffer), strict=True):
            if isinstance(word, np.ndarray):
                word[...] = np.frombuffer(data, word.dtype).reshape(word.shape, order="F")
        after = [matrix.stored[matrix.kept].tobytes() for matrix in matrices]
        self.expect("nothing else is written", before == after)

    def lapack(self, *arguments, stem=None):
        """Adds info, and returns it."""
        info = np.full(1, -99, np.int32)
        best = {i: np.zeros(1, w.dtype) for i, w in enumerate(arguments) if isinstance(w, Work)}

        def call(workspace):
            groups = [workspace(best[i]) if i in best else [w] for i, w in enumerate(arguments)]
            self.blas(*[word for group in groups for word in group], info, stem=stem)

        if best:
            call(lambda length: [length, -1])
        call(lambda length: [np.zeros(int(length[0].real), length.dtype), int(length[0].real)])
        return int(info[0])

    def expect(self, what, holds):
        self.marks += 1
        if not np.all(holds):
            raise AssertionError(f"not so: {what}")

    def expect_small(self, what, error, size):
        """`error` is what rounding leaves of numbers as large as `size`. NaN is not."""
        self.expect(f"the size of {what} is finite", np.isfinite(size))
        roundings = np.max(abs(error) / (size + float(self.limits.tiny))) / float(self.limits.eps)
        limit = self.most_roundings
        self.expect(f"{what} is within {limit:.0f} eps, at {roundings:.3g}", roundings <= limit)

    def expect_small_columns(self, what, error, bound):
        self.expect_small(what, abs(error).max(0), bound.max(0))

    def expect_orthonormal(self, q):
        self.expect_small("Q'Q - I", column_norms(adjoint(q) @ q - np.eye(q.shape[1])), 1)
