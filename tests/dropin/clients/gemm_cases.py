"""Random GEMM calls through ctypes, checked against extended precision without any BLAS."""

import collections
import ctypes
import mmap
import random
from dataclasses import dataclass

import numpy as np

TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
ROW_MAJOR, COLUMN_MAJOR, NO_TRANSPOSE = 101, 102, 111
PROT_NONE = 0

libc = ctypes.CDLL(None)
chance = random.Random(1)
numbers = np.random.default_rng(1)
# The calls made so far, by routine. Those with nothing to multiply are counted apart.
products, idle_calls = collections.Counter(), collections.Counter()


class Matrix:
    """Random values with NaN between the columns, and a page that faults at either end."""

    def __init__(self, dtype, shape, row_major):
        length, runs = shape[::-1] if row_major else shape
        self.stride = max(length, 1) + chance.choice([0, 0, 1, 3, 16])
        count = self.stride * (runs - 1) + length if length and runs else 0
        size = np.dtype(dtype).itemsize
        self.bytes = -(-count * size // mmap.PAGESIZE) * mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, self.bytes + 2 * mmap.PAGESIZE), dtype)
        self.first_page = memory.ctypes.data + mmap.PAGESIZE
        offset = mmap.PAGESIZE + chance.choice([0, self.bytes - count * size])
        self.address = ctypes.c_void_p(memory.ctypes.data + offset)
        self.surroundings = memory[mmap.PAGESIZE // size : -mmap.PAGESIZE // size]
        self.surroundings[:] = np.nan
        strides = (self.stride * size, size) if row_major else (size, self.stride * size)
        self.values = np.ndarray(shape, dtype, memory, offset, strides if count else None)
        self.values[:] = numbers.uniform(-1, 1, shape)
        if np.iscomplexobj(self.values):
            self.values.imag = numbers.uniform(-1, 1, shape)
        for page in (memory.ctypes.data, self.first_page + self.bytes):
            assert libc.mprotect(ctypes.c_void_p(page), mmap.PAGESIZE, PROT_NONE) == 0

    def protect(self, access):
        assert libc.mprotect(ctypes.c_void_p(self.first_page), self.bytes, access) == 0

    def precise(self, op="N"):
        values = self.values.astype(np.result_type(self.values, np.longdouble))
        return {"N": values, "T": values.T, "C": values.T.conj()}[op]


@dataclass
class Routine:
    """A GEMM under any of its names, and the width of its integers."""

    library: ctypes.CDLL
    name: str
    bits: int

    @property
    def letter(self):
        return self.name[self.name.index("gemm") - 1]

    def __call__(self, row_major, ops, sizes, alpha, a, lda, b, ldb, beta, c, ldc):
        cblas = "cblas" in self.name

        def integer(value):
            # What follows a narrow integer is not the callee's to read.
            word = ctypes.c_int64(
                value if self.bits == 64 else value & 0xFFFFFFFF | 0x5A5A5A5A << 32
            )
            if not cblas:
                return ctypes.byref(word)
            return word if self.bits == 64 else ctypes.c_int32(value)

        def scalar(value):
            if cblas and self.letter in "sd":
                return (ctypes.c_float if self.letter == "s" else ctypes.c_double)(value)
            return np.array([value], TYPES[self.letter]).tobytes()

        arguments = [*map(integer, sizes), scalar(alpha), a, integer(lda), b, integer(ldb)]
        arguments += [scalar(beta), c, integer(ldc)]
        if cblas:
            options = [NO_TRANSPOSE + "NTC".index(op) for op in ops]
            arguments = [ROW_MAJOR if row_major else COLUMN_MAJOR, *options, *arguments]
        else:
            options = [chance.choice([op, op.lower()]).encode() for op in ops]
            arguments = [*options, *arguments, ctypes.c_size_t(1), ctypes.c_size_t(1)]
        getattr(self.library, self.name)(*arguments)
        (products if min(sizes) > 0 and alpha else idle_calls)[f"{self.letter}gemm"] += 1


def random_size(largest):
    return chance.choice([chance.randint(0, 9), chance.randint(1, 35), chance.randint(1, largest)])


def check_product(routine, sizes, alpha=None):
    m, n, k = sizes
    dtype = TYPES[routine.letter]
    row_major = "cblas" in routine.name and chance.random() < 0.5
    ops = chance.choices("NTC", k=2)
    general = [0.75 - 0.5j, 1.5j, 1 + 2j] if routine.letter in "cz" else [0.75, -1.5]
    alpha = alpha or chance.choice([0, 1, 1, -1, *general, *general])
    beta = chance.choice([0, 0, 1, *general])
    case = (routine.name, row_major, ops, sizes, alpha, beta)

    a = Matrix(dtype, (m, k) if ops[0] == "N" else (k, m), row_major)
    b = Matrix(dtype, (k, n) if ops[1] == "N" else (n, k), row_major)
    c = Matrix(dtype, (m, n), row_major)
    left, right = a.precise(ops[0]), b.precise(ops[1])
    expected = alpha * (left @ right) + beta * c.precise()
    scale = abs(alpha) * np.outer(norms(left, 1), norms(right, 0)) + abs(beta * c.precise())
    if beta == 0:
        c.values[:] = np.nan
    a.protect(mmap.PROT_READ if alpha else 0)
    b.protect(mmap.PROT_READ if alpha else 0)

    operands = [a.address, a.stride, b.address, b.stride]
    routine(row_major, ops, sizes, alpha, *operands, beta, c.address, c.stride)

    tolerance = 2 * (k**0.5 + 4) * np.finfo(dtype).eps * scale
    assert np.all(abs(c.precise() - expected) <= tolerance), f"wrong result: {case}"
    c.values[:] = np.nan
    untouched = np.full_like(c.surroundings, np.nan)
    assert c.surroundings.tobytes() == untouched.tobytes(), f"wrote outside C: {case}"


def norms(matrix, axis):
    return np.sqrt((abs(matrix) ** 2).sum(axis))


def check_random_products(routine, count, largest=70):
    for _ in range(count):
        check_product(routine, [random_size(largest) for _ in "mnk"])
