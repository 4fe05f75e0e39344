"""What all black-box tests share: the build folder, a private cache and the `gpu` mark."""

import functools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BREAKEVEN_BUILD", ROOT / "build")).resolve()
os.environ["BREAKEVEN_BUILD"] = str(BUILD)
TEST_SETTINGS = {
    f"BREAKEVEN_{name}" for name in ("BUILD", "REQUIRE_GPU", "TEST_JOB", "TEST_PROFILES", "WHEEL")
}


@functools.cache
def has_gpu():
    if not (BUILD / "lib/libbreakeven_cuda.so").exists() or not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True)
    return listing.stdout.startswith("GPU")


def pytest_configure():
    # Under nohup the programs that we start would ignore it.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    for name in list(os.environ):
        if name.startswith(("BREAKEVEN_", "SIM_")) and name not in TEST_SETTINGS:
            del os.environ[name]


def pytest_collection_modifyitems(items):
    if os.environ.get("BREAKEVEN_REQUIRE_GPU") == "1" or has_gpu():
        return
    for item in items:
        if item.get_closest_marker("gpu"):
            item.add_marker(pytest.mark.skip(reason="no GPU, or a build without CUDA"))


@pytest.fixture(scope="session")
def build():
    """The build folder."""
    assert (BUILD / "bin/breakeven").exists(), f"nothing is built in {BUILD}; run scripts/build"
    return BUILD


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps fixtures that outlive a test away from the user's own profiles."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def private_cache(session_cache, tmp_path_factory, monkeypatch):
    """An empty folder, which is $XDG_CACHE_HOME for this test alone."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder
