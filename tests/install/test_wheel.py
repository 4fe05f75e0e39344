"""The wheel, in a fresh environment outside the checkout.

It is packed from the build under test, or is the one that BREAKEVEN_WHEEL names."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
PROGRAM = """
import numpy as np
a = np.arange(1.0, 10).reshape(3, 3)
for _ in range(999):
    x = np.linalg.solve(a + np.eye(3), a @ a)
assert np.allclose((a + np.eye(3)) @ x, a @ a)
"""


def output(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(build, tmp_path_factory):
    if "BREAKEVEN_WHEEL" in os.environ:
        return Path(os.environ["BREAKEVEN_WHEEL"])
    if b"san.so" in (build / "bin/breakeven").read_bytes():
        pytest.skip("a sanitizer's runtime is no part of a wheel")
    folder = tmp_path_factory.mktemp("wheel")
    packing = ["wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", folder, ROOT]
    output(*PIP, *packing, SKBUILD_CMAKE_SOURCE_DIR=ROOT / "tests/install/built")
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    """It has the wheel, and links to our NumPy."""
    folder = tmp_path_factory.mktemp("environment") / "my [new] one"
    output(sys.executable, "-m", "venv", "--without-pip", folder)
    output(*PIP, "--python", folder / "bin/python", "install", "--no-index", wheel)
    (packages,) = folder.glob("lib/python*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    return folder


def test_one_wheel_serves_every_python(wheel):
    assert wheel.name.split("-")[2:4] == ["py3", "none"]
    with zipfile.ZipFile(wheel) as archive:
        assert "breakeven/py.typed" in archive.namelist()


def test_it_needs_only_the_c_library(environment):
    for name in "bin/breakeven", "lib/breakeven-worker", "lib/libbreakeven_blas.so":
        for line in output("ldd", environment / name).splitlines():
            library = Path(line.split()[0]).name
            is_libc = library.startswith(("linux-vdso", "ld-linux", "libc.", "libm."))
            assert is_libc or f"=> {environment}/" in line


def test_each_way_runs_a_program(environment, tmp_path):
    python, command = environment / "bin/python", environment / "bin/breakeven"
    (tmp_path / "program.py").write_text(PROGRAM)
    installing = (
        "import breakeven, json; breakeven.install(); import program;"
        "json.dump(breakeven.account(), open('2.json', 'w'))"
    )
    output(command, "run", "--report=0.json", "--", python, "program.py", cwd=tmp_path)
    output(python, "-m", "breakeven", "--report=1.json", "program.py", cwd=tmp_path)
    output(python, "-c", installing, cwd=tmp_path)
    for way in range(3):
        calls = json.loads((tmp_path / f"{way}.json").read_text())["calls"]
        assert sum(row["count"] for row in calls if row["routine"] == "dgesv") == 999
    assert "H100" in output(command, "explain", "dgemm", "9", "9", "9", "--profile=h100")


@pytest.mark.parametrize("folder", ["cu13", "cublas"])
def test_cublas_comes_from_nvidias_wheel(environment, build, folder):
    """An empty library stands in for it, which `info` then finds to be lacking."""
    plugin = environment / "lib/libbreakeven_cuda.so"
    if not plugin.exists() or not (build / "tests/mock").exists():
        pytest.skip("a build without CUDA")
    mock = {"BREAKEVEN_BACKEND": plugin, "LD_LIBRARY_PATH": build / "tests/mock"}
    assert "cuBLAS lacks" not in output(environment / "bin/breakeven", "info", **mock)
    (packages,) = environment.glob("lib/python*/site-packages")
    libraries = packages / "nvidia" / folder / "lib"
    libraries.mkdir(parents=True)
    for major in range(11, 15):
        shutil.copy(build / "tests/mock/libcuda.so.1", libraries / f"libcublas.so.{major}")
    assert "cuBLAS lacks" in output(environment / "bin/breakeven", "info", **mock)
    shutil.rmtree(packages / "nvidia")
