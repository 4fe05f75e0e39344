"""NumPy's large blocks are reused, within bounds, and given back."""

import sys

import pytest
from harness import CLIENTS, ONE_BLAS_THREAD, sanitizer_runtime


@pytest.fixture
def figure(calibrated):
    def measure(scenario, *flags, **env):
        program = [sys.executable, CLIENTS / "numpy_memory.py", scenario]
        return int(calibrated("cpu").run(program, *flags, env=ONE_BLAS_THREAD | env).stdout)

    return measure


@pytest.fixture
def real_memory():
    if sanitizer_runtime():
        pytest.skip("a sanitizer keeps memory of its own")


@pytest.mark.parametrize("scenario", ["arrays", "buffers", "scipy_buffers"])
def test_pages_are_not_faulted_in_again(figure, real_memory, scenario):
    assert 10 * figure(scenario) < figure(scenario, "--plain-numpy")


@pytest.mark.threads
@pytest.mark.parametrize("allocator", ["", "debug"])
def test_zeros_are_zeros(figure, allocator):
    assert figure("zeros", PYTHONMALLOC=allocator) == 0


def test_what_is_kept_is_bounded(figure, real_memory):
    assert figure("peak") <= 1.25 * figure("peak", "--plain-numpy") + 256


def test_idle_blocks_go_back(figure, real_memory):
    assert figure("idle") < 5


def test_the_kernel_may_take_large_blocks(figure, real_memory):
    assert figure("reclaimable") > 140


def test_a_program_fits_its_limit_as_it_does_plain(figure, real_memory):
    assert figure("limited") == 140


def test_a_fork_finds_no_thread_of_ours(figure, real_memory):
    assert figure("fork") == 1


def test_tracemalloc_sees_no_leak(figure):
    assert figure("traced") == 0
