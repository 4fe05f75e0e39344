"""Usage: through_ctypes.py SCENARIO ARGUMENT...

Checks its own answers, and prints as JSON how many calls it made. Libraries are loaded locally, as
Python always does, and are given as PATH, BITS.
"""

import ctypes
import json
import mmap
import sys

import gemm_cases as cases
import numpy as np

process = ctypes.CDLL(None)
MAP_NORESERVE = 0x4000


def routines(library, patterns, bits):
    return [
        cases.Routine(library, pattern.replace("?", letter), int(bits))
        for pattern in patterns.split()
        for letter in cases.TYPES
    ]


def names(*triples):
    """PATH BITS PATTERNS...: every type under each name, found in the library's own handle."""
    for path, bits, patterns in zip(*[iter(triples)] * 3, strict=True):
        for routine in routines(ctypes.CDLL(path), patterns, bits):
            cases.check_random_products(routine, 20)


def tiles(path):
    """Products that are long in one or two directions, with sizes that no tile divides."""
    library = ctypes.CDLL(path)
    for routine in routines(library, "?gemm_ cblas_?gemm", 32):
        for sizes in [(701, 523, 3), (5, 613, 419), (587, 7, 431), (3, 2, 70001), (131, 127, 113)]:
            cases.check_product(routine, sizes)


def far_apart(path):
    """Columns 2^31 - 1 elements apart, in memory that is touched only where they lie."""
    library = ctypes.CDLL(path)
    stride = 2**31 - 1
    memory = mmap.mmap(-1, 4 * 2 * stride + 4096, flags=mmap.MAP_PRIVATE | MAP_NORESERVE)
    a, b, c = (np.ndarray((3, 3), np.float32, memory, 64 * i, (4, 4 * stride)) for i in range(3))
    a[:], b[:] = np.arange(18).reshape(2, 3, 3)
    at_a, at_b, at_c = (ctypes.c_void_p(x.ctypes.data) for x in (a, b, c))
    for ops in ("NN", "TT"):
        c[:] = 1
        routine = cases.Routine(library, "sgemm_", 32)
        routine(False, ops, (3, 3, 3), 1, at_a, stride, at_b, stride, 1, at_c, stride)
        assert np.array_equal(c, np.einsum("ik,kj" if ops == "NN" else "ki,jk", a, b) + 1)


def pinned(path):
    """Matrices in memory that the program's own CUDA has pinned."""
    library = ctypes.CDLL(path)
    n, size = 400, ctypes.c_size_t(3 * 8 * 400 * 400)
    driver, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuMemAllocHost_v2(ctypes.byref(address), size) == 0
    memory = (ctypes.c_char * size.value).from_address(address.value)
    a, b, c = np.frombuffer(memory).reshape(3, n, n)
    a[:], b[:] = np.random.default_rng(1).integers(-9, 9, (2, n, n))
    at_a, at_b, at_c = (ctypes.c_void_p(x.ctypes.data) for x in (a, b, c))
    c[:] = np.nan
    routine = cases.Routine(library, "dgemm_", 32)
    for beta, times in [(0, 1), (2, 3)]:
        routine(False, "NN", (n, n, n), 1, at_a, n, at_b, n, beta, at_c, n)
        assert np.array_equal(c, times * np.einsum("ik,kj", b, a))


def unread(path):
    """With alpha = 0 or k = 0, A and B are not read. With m = 0 or n = 0, nothing is."""
    library = ctypes.CDLL(path)
    nowhere = ctypes.c_void_p(8)
    for routine in routines(library, "?gemm_ cblas_?gemm", 32):
        for alpha, sizes in [(0, (5, 5, 5)), (0, (300, 300, 300)), (1, (5, 5, 0))]:
            n = sizes[0]
            c = np.ones((n, n), cases.TYPES[routine.letter])
            at_c = ctypes.c_void_p(c.ctypes.data)
            routine(False, "NN", sizes, alpha, nowhere, n, nowhere, n, 2, at_c, n)
            assert np.all(c == 2)
        for sizes in [(0, 5, 5), (5, 0, 5)]:
            routine(False, "NN", sizes, 1, nowhere, 5, nowhere, 5, 2, nowhere, 5)


def callers(kind, loading, *pairs):
    """call|tail, early|late, PATH BITS...: takes turns between libraries built from caller.c."""
    loaded = []

    def take_turns():
        for name in [f"{kind}_dgemm_", f"{kind}_cblas_dgemm"] * 5:
            for library, bits in loaded:
                sizes = [1 + cases.random_size(70) for _ in "mnk"]
                cases.check_product(cases.Routine(library, name, bits), sizes, alpha=-1.5)

    for path, bits in zip(pairs[::2], pairs[1::2], strict=True):
        loaded.append((ctypes.CDLL(path), int(bits)))
        if loading == "late":
            take_turns()
    take_turns()
    return [library.toy_calls() for library, _ in loaded if hasattr(library, "toy_calls")]


def pivots(*pairs):
    """PATH BITS...: factors a matrix whose rows are in reverse order, in each library in turn."""
    libraries = [ctypes.CDLL(path) for path in pairs[::2]]
    for library, bits in 2 * list(zip(libraries, pairs[1::2], strict=True)):
        a = np.eye(6)[::-1].copy()
        n, rows, info = (np.array(values, f"int{bits}") for values in ([6], [-1] * 12, [-1] * 2))
        library.call_dgetrf_(*(ctypes.c_void_p(x.ctypes.data) for x in (n, a, rows, info)))
        assert (list(rows), list(info)) == ([6, 5, 4, 4, 5, 6] + [-1] * 6, [0, -1])


def negative_ilp64_size(path):
    """A size that is bad as a whole, though its low half is 2. C must stay as it is."""
    library = ctypes.CDLL(path)
    c = np.ones((2, 2))
    at_c = ctypes.c_void_p(c.ctypes.data)
    for name in ("dgemm_", "cblas_dgemm"):
        routine = cases.Routine(library, name, 64)
        routine(False, "NN", (2 - 2**32, 2, 2), 1, c.tobytes(), 2, c.tobytes(), 2, 0, at_c, 2)
    assert np.all(c == 1)


def unloaded(first, second):
    """The program closes one BLAS, and goes on with another."""
    for path in (first, second):
        library = ctypes.CDLL(path)
        cases.check_random_products(cases.Routine(library, "call_dgemm_", 32), 5)
        assert process.dlclose(ctypes.c_void_p(library._handle)) == 0


if __name__ == "__main__":
    result = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps({"products": cases.products, "idle": cases.idle_calls, "result": result}))
