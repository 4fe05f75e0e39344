"""Tests that watch or fill the GPU's memory, so nothing else may use it meanwhile."""

import math
import sys
import time

import pytest
from harness import CLIENTS, ROUTINES, output_of

pytestmark = pytest.mark.gpu


def used_mebibytes():
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, output_of("nvidia-smi", *query).split()))


def test_10000_mixed_calls_in_flat_device_memory(calibrated):
    sizes = []
    cases = math.ceil(1000 / len(ROUTINES))
    flags = ["--largest=40", f"--cases={cases}", "--rounds=10", "--pause"]
    with calibrated("cuda").start_routines(*flags) as process:
        for _ in process.stdout:
            sizes.append(used_mebibytes())
            print(file=process.stdin, flush=True)
        assert process.wait() == 0
    assert len(sizes) * cases * len(ROUTINES) >= 10_000
    assert max(sizes) == sizes[0]


def test_an_idle_program_gives_its_matrices_back(calibrated):
    flags = ["--only=dpotrf", "--least=3000", "--largest=3000", "--pause"]
    with calibrated("cuda").start_routines(*flags) as process:
        process.stdout.readline()
        busy = used_mebibytes()
        deadline = time.monotonic() + 30
        while used_mebibytes() > busy - 64:
            assert time.monotonic() < deadline
            time.sleep(0.2)


@pytest.mark.parametrize("spare_mebibytes", [0, 650])
def test_a_gpu_that_another_process_has_filled(calibrated, spare_mebibytes):
    """Too little for a context; and about enough for that, but not for all of the matrices."""
    machine = calibrated("cuda")
    with machine.start([sys.executable, CLIENTS / "fill_gpu.py", spare_mebibytes]) as filler:
        assert filler.stdout.readline() == "full\n"
        flags = ["--only=d@(trsm|syrk|gesv|potrf)", "--least=1500", "--largest=2000"]
        machine.run_routines(*flags, is_bare=True)
