"""Machines to run programs on. Each test gets its own copy of a calibrated cache."""

import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import SIMULATED_DEVICE, Machine  # noqa: E402

CUDA = pytest.param("cuda", marks=pytest.mark.gpu)


@pytest.fixture(scope="session")
def profiles(build, tmp_path_factory):
    """Where calibrations are kept. Test processes that run side by side share it."""
    folder = tmp_path_factory.getbasetemp()
    shared = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    return Path(os.environ.get("BREAKEVEN_TEST_PROFILES", shared / "profiles"))


@pytest.fixture
def fresh(build, tmp_path, private_cache):
    """The simulated device, and an empty cache."""
    variables = {"BREAKEVEN_BACKEND": SIMULATED_DEVICE, "SIM_LOG": tmp_path / "device.log"}
    return Machine(tmp_path, private_cache, variables)


@pytest.fixture
def calibrated(fresh, profiles):
    """Makes the machine for a name: "GPU" is the real one, and a route means the simulated one."""

    def make(name):
        native = name in ("cuda", "native")
        variables = {} if native else {"BREAKEVEN_BACKEND": SIMULATED_DEVICE}
        original = Machine(
            fresh.folder, profiles / ("native" if native else "simulated"), variables
        )
        original.command("run", "--quiet", "--", "true")
        shutil.copytree(original.cache, fresh.cache, dirs_exist_ok=True)
        fresh.route = {"cuda": "gpu", "native": "auto"}.get(name, name)
        if native:
            job = os.environ.get("BREAKEVEN_TEST_JOB")
            fresh.variables = {"BREAKEVEN_JOB": job} if job else {}
        return fresh

    return make


@pytest.fixture
def machine(calibrated):
    """Automatic routing, with the simulated device."""
    return calibrated("auto")


@pytest.fixture(params=["cpu", "small", "gpu", "hybrid", CUDA])
def forced(request, calibrated):
    return calibrated(request.param)


@pytest.fixture(params=["auto", "cpu", "small", "gpu", CUDA])
def routed(request, calibrated):
    return calibrated(request.param)


@pytest.fixture(params=["gpu", CUDA])
def gpu(request, calibrated):
    return calibrated(request.param)


@pytest.fixture
def hybrid(gpu):
    gpu.route = "hybrid"
    return gpu


@pytest.fixture
def eager(gpu):
    """Automatic routing, by a profile in which the GPU is nearly free to start and to use."""
    gpu.scale_gpu(1e-3)
    gpu.route = "auto"
    return gpu
