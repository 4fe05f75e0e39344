"""What `info` says of a GPU that cannot be used, through a mock of the driver."""

import os
import subprocess

import pytest

CASES = {
    "hidden": (
        {"MOCK_START": "100", "CUDA_VISIBLE_DEVICES": "7"},
        "CUDA_VISIBLE_DEVICES is '7', which leaves no GPU",
    ),
    "upgraded": ({"MOCK_START": "803"}, "restart the machine"),
    "old GPU": ({"MOCK_CAPABILITY": "3"}, "the Mock 0 has compute capability 3.0, and cuBLAS"),
    "old driver": ({"MOCK_VERSION": "10020"}, "runs CUDA 10.2, and cuBLAS is from CUDA"),
    "full": ({"MOCK_CONTEXT": "2"}, "the Mock 0 is full"),
    "prohibited": ({"MOCK_CONTEXT": "46", "MOCK_MODE": "2"}, "prohibits all use"),
    "exclusive": ({"MOCK_CONTEXT": "46", "MOCK_MODE": "3"}, "one process at a time"),
    "exclusive, by its primary context": ({"MOCK_MODE": "3"}, "cuDevicePrimaryCtxRetain"),
    "unknown": ({}, "mock fault (CUDA error 999)"),
    "fifth rank of three GPUs": (
        {"MOCK_CONTEXT": "2", "OMPI_COMM_WORLD_LOCAL_RANK": "4"},
        "the Mock 1 is full",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_info_names_the_cause(build, case):
    plugin = build / "lib/libbreakeven_cuda.so"
    if not plugin.exists():
        pytest.skip("a build without CUDA")
    variables, cause = CASES[case]
    mock = {"BREAKEVEN_BACKEND": str(plugin), "LD_LIBRARY_PATH": str(build / "tests/mock")}
    output = subprocess.check_output(
        [build / "bin/breakeven", "info"], env=os.environ | mock | variables, text=True
    )
    (line,) = (line for line in output.splitlines() if line.startswith("GPU      none usable"))
    assert cause in line
