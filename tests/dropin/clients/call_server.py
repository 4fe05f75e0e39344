"""Makes the Fortran calls that it is sent, to the system's LAPACK and BLAS, and knows nothing else.

A request is a pickled symbol, the bytes of each argument, and the number of strings among them. The
answer is those bytes after the call.
"""

import ctypes
import pickle
import sys

ctypes.CDLL("libblas.so.3", ctypes.RTLD_GLOBAL)
ctypes.CDLL("liblapack.so.3", ctypes.RTLD_GLOBAL)
program = ctypes.CDLL(None)
while sys.stdin.buffer.peek():
    symbol, arguments, strings = pickle.load(sys.stdin.buffer)
    # OpenBLAS 0.3.21's cgemv reads one stride past its vector, which in heevd is a row of A.
    buffers = [ctypes.create_string_buffer(data, 2 * len(data) + 32) for data in arguments]
    getattr(program, symbol)(*buffers, *[ctypes.c_size_t(1)] * strings)
    pickle.dump(
        [b.raw[: len(a)] for a, b in zip(arguments, buffers, strict=True)], sys.stdout.buffer
    )
    sys.stdout.buffer.flush()
