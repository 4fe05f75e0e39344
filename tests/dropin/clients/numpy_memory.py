"""Usage: numpy_memory.py SCENARIO. Prints a figure that tells how NumPy's memory was treated."""

import os
import resource
import sys
import threading
import time
import warnings

import numpy as np

MIB = 1 << 20


def status(key, file="status"):
    with open(f"/proc/self/{file}") as lines:
        (line,) = (line for line in lines if line.startswith(f"{key}:"))
    return int(line.split()[1])


def touched(mebibytes):
    return np.ones(mebibytes * MIB, np.uint8)


def faults_in(work):
    work()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(5):
        work()
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


def arrays():
    faults = []
    thread = threading.Thread(target=lambda: faults.append(faults_in(lambda: touched(40))))
    thread.start()
    thread.join()
    return faults[0]


def buffers():
    a = np.ones((1_200_000, 4))
    return faults_in(lambda: np.linalg.svd(a, compute_uv=False))


def scipy_buffers():
    import scipy.linalg

    a = np.ones((1_200_000, 4))
    return faults_in(lambda: scipy.linalg.svdvals(a, check_finite=False))


def zeros():
    touched(40)
    fresh = np.zeros(40 * MIB, np.uint8)
    grown = touched(40)
    grown.resize(90 * MIB, refcheck=False)
    return int(fresh.sum()) + abs(int(grown.sum()) - 40 * MIB)


def peak():
    """Its own allocations, at the end, know nothing of what is kept."""
    for size in range(150, 420, 30):
        touched(size)
    blocks = [touched(100) for _ in range(8)]
    del blocks
    b"1" * (800 * MIB)
    return status("VmHWM") // 1024


def idle():
    before = status("VmRSS")
    touched(50)
    assert status("VmRSS") > before + 40_000
    deadline = time.monotonic() + 30
    while status("Threads") > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    return (status("VmRSS") - before) // 1024


def reclaimable():
    touched(150)
    return status("LazyFree", "smaps_rollup") // 1024


def limited():
    room = status("VmSize") * 1024 + 150 * MIB
    touched(100)
    resource.setrlimit(resource.RLIMIT_AS, (room + 80 * MIB, resource.RLIM_INFINITY))
    touched(140)
    touched(120)
    return len(bytes(140 * MIB)) // MIB


def fork():
    warnings.simplefilter("error")
    threads = 0
    for _ in range(20):
        touched(1)
        if (child := os.fork()) == 0:
            os._exit(int(touched(1).sum() != MIB))
        threads = max(threads, status("Threads"))
        assert os.waitpid(child, 0)[1] == 0
    return threads


def traced():
    import tracemalloc

    touched(40)
    tracemalloc.start()
    touched(40)
    np.linalg.inv(np.eye(500))
    now, most = tracemalloc.get_traced_memory()
    assert most >= 40 * MIB
    return now // MIB


if __name__ == "__main__":
    print(globals()[sys.argv[1]]())
