"""Usage: fill_gpu.py SPARE_MEBIBYTES

Takes the rest of the first GPU's memory, says so, and holds it until its input ends.
"""

import ctypes
import sys

driver = ctypes.CDLL("libcuda.so.1")
context, address = ctypes.c_void_p(), ctypes.c_void_p()
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0


def take(size):
    return driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0


assert take((int(sys.argv[1]) + 2) << 20)
spare = ctypes.c_void_p(address.value)
for shift in range(36, 20, -1):
    while take(1 << shift):
        pass
assert driver.cuMemFree_v2(spare) == 0
print("full", flush=True)
sys.stdin.read()
